/* The ranks of a job side by side: who holds the others back, and why. Times are in nanoseconds, and
 * KEY_NULL when unknown. Ranks are compared only within one step and one pipeline stage.
 *
 *     const Ranking *ranking = ranking_get(catalog, scope.steps, job);
 *     ...
 *     ranking_release(ranking);
 */
#pragma once

#include "model/tables/digest.h"
#include "table/turns.h"

/* The limits of the rules. Shares and ratios are in thousandths. */
enum {
    SLOW_RANK_SHARE = 50,
    LATE_RANK_SHARE = 30,
    TIE_SHARE = 10, /* of a step: a smaller difference tells no two ranks apart */
    STAGE_IMBALANCE_SHARE = 50,
    BUBBLE_SHARE = 100,
    EXPERT_IMBALANCE_SHARE = 30,
    EXPERT_IMBALANCE_RATIO = 1200,
    SLOW_LINK_RATIO = 800,
    SLOW_LINK_BYTES = 1000000,
};

/* Bandwidths are kept in millionths of a GB/s, like any measure. */
enum {
    BANDWIDTH_SCALE = 1000000,
};

#define NO_RANK SIZE_MAX
#define NO_PROFILE (SIZE_MAX - 1)

typedef struct RankRecord RankRecord;

typedef enum { DIGEST_STEPS, DIGEST_PLACE, DIGEST_CALLS, DIGEST_LINKS, DIGEST_PART_COUNT } DigestPart;

/* Of a pipeline stage's mean step. */
typedef enum { PASS_FORWARD, PASS_BACKWARD, PASS_MICRO_BATCHES, PASS_BUBBLE, PASS_FIGURES } PassFigure;

/* What slow-rank found in the steps that blame one rank, summed over those steps. */
typedef struct {
    size_t steps;
    int64_t stake, whole;
    int64_t spreads[FIGURE_COUNT]; /* max - min, for compute, exposed and idle time */
} Lag;

/* Ranks that share collectives, directly or through others, are aligned with the lowest of them. */
typedef struct {
    size_t base;    /* that rank; NO_RANK when it shares none that has a time */
    int64_t offset; /* how far its clock is ahead of the base's; 0 without one */
    int64_t error;  /* either way; KEY_NULL without a base */
} RankClock;

#define UNALIGNED_CLOCK ((RankClock){NO_RANK, 0, KEY_NULL})

typedef struct {
    int64_t number, stage_number;
    size_t stage;        /* in Ranking.stages; NO_RANK when it is not compared */
    size_t profile;      /* its own, or NO_PROFILE */
    size_t holder;       /* where its findings go: that profile, else the one with the cluster's files */
    const char *fault;   /* why it has no figures, or NULL */
    char *const *faults; /* by DigestPart: why its own could not be read, or NULL; NULL without a profile */
    size_t steps;
    int64_t means[FIGURE_COUNT];
    int64_t own_time, usual_time; /* not spent waiting: its own, and its stage's median; summed over steps */
    int64_t passes[PASS_FIGURES];
    Lag lag;
    int64_t charge;           /* longest - shortest, over the collectives at which it arrived last */
    size_t last_at;           /* how many those are */
    size_t compared, matched; /* the steps and the collectives that it shares with others of its stage */
    int64_t step_delay, call_delay; /* how much less it waited in those than the others; negative when more */
    bool slow, late;
    bool follows; /* it comes late, but only passes on a slow rank's delay */
    RankClock clock;
    size_t incomplete; /* steps that are left out for that */
    bool is_idle;      /* it marks no steps while its peers do, as when it runs only dummy batches */
    bool is_shifted;   /* it marks no steps, and recorded other collectives than its peers */
    bool starts_late,
        ends_early; /* so that its first or last step is left out, though not known to be incomplete */
    bool by_device, by_host; /* the causes of `slow` */

    /* Private. */
    const RankRecord *of_steps, *of_calls, *of_links;
    const Frame *frames; /* by DigestFrame; NULL without a profile */
    size_t first_call;   /* in Ranking.arrival_of_call */
} Rank;

typedef struct {
    int64_t number;
    int64_t first_rank; /* the lowest number */
    size_t ranks;
    size_t typical;                  /* the rank with the median time outside communication */
    size_t steps, compared, crossed; /* all; those of several ranks; those over slow-rank's limit */
    int64_t periods;                 /* each step's mean period, summed */
    int64_t whole;                   /* the same for compute + exposed + idle, over the compared steps */
    int64_t spreads[FIGURE_COUNT];   /* summed over the compared steps */
    int64_t medians[FIGURE_COUNT];   /* of its ranks' means */
    int64_t passes[PASS_FIGURES];    /* the same */
    size_t matched;                  /* collectives */
} Stage;

typedef struct {
    size_t rank, stage;
    int64_t step;
    int64_t times[FIGURE_COUNT];
    int64_t usual_time;     /* the stage's median time outside communication, in this step */
    int64_t delay;          /* how far it is behind the median rank; 0 when it is not compared */
    bool is_first, is_last; /* of its rank */
    bool left_out;
    bool is_unlike; /* its batch is not that of its peers, so it is not compared */
    int64_t phase, tokens;
} RankStep;

/* One collective, as the loaded ranks saw it. */
typedef struct {
    int64_t step;
    const char *name, *group, *operation;
    size_t stage;             /* NO_RANK when its ranks are of several */
    size_t turn;              /* among the step's collectives of that name and group, from 0 */
    size_t ranks, last, tied; /* `last` has the shortest duration, and `tied` ranks have nearly that */
    int64_t shortest, longest;
    int64_t stake; /* the longest wait for `last` within its own stage */
    Wide total;
} Arrival;

typedef struct {
    int64_t source, destination;
    const char *group; /* when the ends are only positions in this group; else NULL */
    const char *transport;
    Transfer transfer;
    int64_t bandwidth, median; /* in millionths of a GB/s; the median is of the transport's larger links */
    int64_t stake;             /* KEY_NULL unless the link is slow */
    size_t holder;
} JobLink;

/* A rank's collectives of one parallel dimension. */
typedef struct {
    size_t rank;
    const char *dimension; /* NULL for those of none that is known */
    const char *label;     /* of the group with most time, or NULL */
    bool is_inferred;
    int64_t count, total, exposed, wait, transit;
    Transfer moved;         /* of those that have a size */
    int64_t exposed_a_step; /* over the steps that count */
    int64_t longest;        /* the time behind `label` */
} DimensionUse;

/* The time of a rank's experts in one layer of one step. */
typedef struct {
    size_t rank;
    int64_t step, layer, time;
    int64_t mean; /* of the ranks that share its experts; KEY_NULL without another */
} ExpertLoad;

/* Of the ranks that share experts, those with most to gain from even loads. Sums are over steps and layers.
 */
typedef struct {
    size_t busiest; /* the rank most over the mean; NO_RANK when none were compared */
    size_t ranks;
    int64_t most, mean, excess; /* the longest of each layer; its mean; the busiest rank's time beyond that */
    bool is_uneven, is_device_slow; /* the second in place of the first, where that explains it */
} ExpertBalance;

typedef struct {
    Rank *ranks; /* by number; in the order of the profiles when `apart` */
    size_t rank_count, loaded;
    size_t only; /* the one profile that it is of, and then not what the tables show; or NO_PROFILE */
    int64_t world_size;
    char *apart; /* why these are not compared as the ranks of one job, or NULL */
    Stage *stages;
    size_t stage_count;
    size_t heaviest, lightest; /* stages, by compute; NO_RANK without two to compare */
    bool imbalanced;
    RankStep *steps; /* by stage, step and rank */
    size_t step_count;
    Arrival *arrivals;
    size_t arrival_count;
    size_t clock_base; /* the lowest rank that is the base of a clock, or NO_RANK */
    JobLink *links;    /* without copies inside a device */
    size_t link_count;
    DimensionUse *uses; /* by rank */
    size_t use_count;
    int64_t degrees[DIMENSION_COUNT]; /* the layout; 0 where unknown */
    int64_t micro_batches;            /* of the pipeline's step */
    int64_t schedule_bubble;          /* of a step, if the stages were even */
    int64_t bubble_stake;             /* over all steps; 0 unless pipeline-bubble fires */
    ExpertLoad *loads;                /* by rank */
    size_t load_count;
    ExpertBalance experts;

    /* Private. */
    Mesh mesh; /* the groups that no profile lists, by the ranks that were seen in them */
    const Profiles *profiles;
    uint32_t *arrival_of_call; /* by rank, then by call; NO_INDEX for one that no other rank shares */
    const Dict *texts;
    StepRange range;
    atomic_uint holders;
} Ranking;

/* Registers ranks, rank_steps, rank_links and arrivals. The result must outlive the catalogue. */
typedef struct RankStore RankStore;
NEVER_NULL RankStore *ranks_register(Profiles *profiles, Catalog *catalog);
void rank_store_free(RankStore *store);

/* Whether it is plain, without reading anything, that there is no other rank. */
bool rank_is_alone(const Profile *profile);
/* Reads each rank once in a session, and shares the result between those who ask for the same steps. */
const Ranking *ranking_get(Catalog *catalog, StepRange steps, Job *job);
/* Reads one profile for it now, while its tables are at hand. */
void ranking_read_profile(Catalog *catalog, size_t profile, Job *job);
/* As ranking_get, but the cluster's files of one job among those of others are compared on their own. */
const Ranking *ranking_around(const Profile *profile, StepRange steps, Job *job);
void ranking_release(const Ranking *shared);

/* What is known of a profile while ranking_get is under way on another thread. */
typedef struct {
    bool read, rough; /* `rough`: the figures are the vendor's, until the kernels are read */
    int64_t means[FIGURE_COUNT];
} RankGlimpse;

RankGlimpse ranking_glimpse(Catalog *catalog, size_t profile, StepRange steps);

/* compute + idle, or else period - exposed. */
int64_t time_outside_communication(const int64_t times[FIGURE_COUNT]);
/* (own - usual) / usual, as a key of UNIT_PERCENT. */
int64_t deviation_percent(int64_t own, int64_t usual);

static inline bool rank_is_blamed(const Rank *rank) {
    return rank->slow || rank->late;
}

/* Whether its clock is tied to the job's. */
static inline bool rank_is_aligned(const Ranking *ranking, const Rank *rank) {
    return rank->clock.base != NO_RANK && rank->clock.base == ranking->clock_base;
}

static inline int64_t rank_stake(const Rank *rank) {
    return MAX(rank->slow ? rank->lag.stake : 0, rank->late ? rank->charge : 0);
}

static inline bool link_is_judged(const JobLink *link) {
    return link->bandwidth > 0 && link->transfer.size >= SLOW_LINK_BYTES;
}

/* The summed period of the steps, by which the stakes in a profile are weighed. */
int64_t ranking_period(const Ranking *ranking, size_t profile);

/* Whether rank numbers do not tell its rows apart. */
bool ranking_needs_names(const Ranking *ranking);

/* The blamed rank with the largest stake, or NO_RANK. */
size_t ranking_slowest(const Ranking *ranking);
/* The rank to compare one with: its stage's typical rank, or the next nearest. NO_RANK without one that has a
 * profile. */
size_t ranking_peer(const Ranking *ranking, size_t rank);
/* The profiles in which a rule about the job fires, largest stake first. The caller frees the list. */
size_t *ranking_blamed_profiles(const Ranking *ranking, size_t *count);
/* What evening them out takes off the heaviest stage: half its compute beyond the lightest's, over all steps.
 */
int64_t ranking_imbalance(const Ranking *ranking);

/* A profile's part in a collective. */
typedef struct {
    int64_t step;
    const char *name;
    const Arrival *arrival; /* NULL when no other rank shares it */
} Attendance;

/* The place of a profile's own rank, or NO_RANK. */
size_t ranking_rank_of(const Ranking *ranking, size_t profile);
/* arrivals.c: a rank's collectives by their starts, without sends and receives. */
size_t ranking_attendance_count(const Ranking *ranking, size_t rank);
Attendance ranking_attendance(const Ranking *ranking, size_t rank, size_t place);

/* For matching it with the rows of a table that has those `names`. */
static inline TurnKind attendance_kind(const Attendance *call, const Column *names) {
    return (TurnKind){call->step, call->name ? column_find_text(names, call->name) : KEY_NULL, 0};
}

/* dimensions.c: adds what the job tells of a group that a profile does not list. */
GroupFacts ranking_complete_facts(const Ranking *ranking, GroupFacts facts, const char *group,
                                  const char *operation);
/* All that is known of the group of an arrival. */
GroupFacts ranking_arrival_facts(const Ranking *ranking, const Arrival *arrival);
/* "PP 2 x DP 2. Exposed a step: pp 193.0 ms, dp 70.1 ms", of the mean rank; or NULL. The caller frees it. */
char *ranking_layout_text(const Ranking *ranking);
/* pipeline.c: a number that the ranks of one pipeline share: how far each is from the first of its stage.
 * KEY_NULL without stages. */
int64_t ranking_pipeline_of(const Ranking *ranking, const Rank *rank);
/* The stage in whose typical rank pipeline-bubble fires. */
const Stage *ranking_bubble_stage(const Ranking *ranking);

/* words.c. The caller frees each. */
/* "rank 5", "device 2" or the profile's name. */
NEVER_NULL char *rank_label(const Ranking *ranking, size_t at);
/* "device", "host", "device and host" or "unclear"; static. */
const char *rank_cause(const Rank *rank);
/* Why it is slow, has no figures, or is not compared in full; else NULL. */
char *rank_reason(const Ranking *ranking, size_t at);
NEVER_NULL char *link_label(const JobLink *link);
/* In GB/s, without the unit. */
NumberText bandwidth_text(int64_t bandwidth);
/* "Stage 1 computes for 400.0 ms a step and stage 0 for 231.0 ms", and what the latter waits. */
NEVER_NULL char *ranking_imbalance_text(const Ranking *ranking);
/* "2 of 128 ranks are loaded" */
NEVER_NULL char *ranking_coverage(const Ranking *ranking);
/* A wait for a rank that is not loaded, which a rule found in a loaded one's trace. Ready when zeroed. */
typedef struct {
    const Frame *findings; /* NULL until one is found */
    size_t row, profile;
} PeerWait;
/* Keeps in `longest` the longest such wait among a profile's findings, if no blamed rank has as much at
 * stake. The frame has PEER_WAIT_COLUMNS. */
void ranking_find_peer_wait(const Ranking *ranking, size_t profile, const Frame *findings, PeerWait *longest);
#define PEER_WAIT_COLUMNS "peer estimate"
/* A sentence or two on who holds the job back. */
NEVER_NULL char *ranking_headline(const Ranking *ranking, PeerWait wait);

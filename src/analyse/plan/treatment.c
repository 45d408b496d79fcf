#include "analyse/plan/treatment.h"

#include <stdlib.h>
#include <string.h>

#include "analyse/findings/findings.h"
#include "analyse/findings/outlook.h"
#include "analyse/graph/account.h"
#include "base/budget.h"
#include "base/parallel.h"
#include "model/profile/trace_cache.h"
#include "table/narrow.h"

static void add_mark(Sighting *sighting, Mark mark, Job *job) {
    BUDGET_APPEND(sighting->marks, sighting->mark_count, job, mark);
}

static char *main_source(const Column *sources, const Column *stakes, Job *job) {
    size_t count = sources && column_is_text(sources) ? dict_size(sources->encoding.dict) : 0, best = 0;
    Wide *sums = count > 0 ? budget_zeroed(count, sizeof *sums, job) : NULL;
    for (size_t row = 0; sums && row < sources->rows; row++) {
        int64_t code = column_key(sources, row);
        if (code != KEY_NULL && (sums[code] += MAX(column_key(stakes, row), 0)) > sums[best])
            best = (size_t)code;
    }
    char *source =
        sums && sums[best] > 0 ? mem_text(dict_text(sources->encoding.dict, (int64_t)best).bytes) : NULL;
    budget_free(sums);
    return source;
}

/* False when its rows have no place in time, as the vendor's sums have none. */
static bool read_marks(Sighting *sighting, Table *evidence, Job *job) {
    const Timing *timing = timing_of(&evidence->schema);
    if (!timing || !timing->length)
        return false;
    Frame frame;
    frame_init(&frame, evidence);
    frame_want(&frame, "stake " KERNEL_ROW_COLUMN);
    frame_want(&frame, timing->start);
    frame_want(&frame, timing->length);
    frame_want(&frame, sighting->actor->graph->records_stacks ? "source" : "");
    bool loaded = frame_load(&frame, job) && !column_is_all_null(frame_column(&frame, timing->start));
    const Column *stakes = frame_column(&frame, "stake"), *rows = frame_column(&frame, KERNEL_ROW_COLUMN),
                 *starts = frame_column(&frame, timing->start),
                 *lengths = frame_column(&frame, timing->length);
    for (size_t row = 0; loaded && row < frame.rows; row++) {
        if (column_key(stakes, row) == KEY_NULL)
            continue;
        Mark mark = {column_key(starts, row), column_key(lengths, row), column_key(stakes, row),
                     rows ? (uint32_t)column_key(rows, row) : NO_INDEX, NO_INDEX};
        add_mark(sighting, mark, job);
        if (!rows)
            intervals_add(&sighting->marked, mark.start, mark.duration, job);
    }
    intervals_merge(&sighting->marked);
    sighting->source = loaded ? main_source(frame_column(&frame, "source"), stakes, job) : NULL;
    frame_free(&frame);
    return loaded;
}

/* Marks half of each kernel whose operator begins in the marked time. */
static void mark_launched(Sighting *sighting, Job *job) {
    const Graph *graph = sighting->actor->graph;
    Trace *trace = graph->task_of_row ? trace_acquire(profile_trace_source(sighting->profile), job) : NULL;
    sighting->mark_count = 0;
    for (uint32_t row = 0; trace && row < graph->row_count; row++) {
        uint32_t owner =
            graph->task_of_row[row] == NO_INDEX ? NO_INDEX : trace->tasks[graph->task_of_row[row]].owner;
        int64_t start = owner == NO_INDEX ? KEY_NULL : trace->spans[owner].start;
        if (start >= 0 && graph->node_of_row[row] != NO_INDEX &&
            intervals_within(&sighting->marked, (Interval){start, start + 1}) > 0)
            add_mark(sighting,
                     (Mark){.stake = graph->nodes[graph->node_of_row[row]].duration / 2, .kernel = row}, job);
    }
    trace_release(trace);
}

/* The last to start by then, of those that last as long. The files' clocks can differ a little. */
static uint32_t collective_around(const Graph *graph, const Mark *mark) {
    enum { TOLERANCE = 1000, MOST_AT_ONCE = 16 };
    size_t at = mark->start < 0 ? 0 : graph_collectives_before(graph, mark->start + TOLERANCE);
    for (size_t stop = at - MIN(at, (size_t)MOST_AT_ONCE); at-- > stop;)
        if (graph->nodes[graph->collectives[at].arrival + 1].start + TOLERANCE >=
            mark->start + MAX(mark->duration, 0))
            return (uint32_t)at;
    return NO_INDEX;
}

/* False when the kernels lack the collectives that the marks are of. */
static bool place_in_collectives(Sighting *sighting) {
    size_t placed = 0;
    for (size_t i = 0; i < sighting->mark_count; i++) {
        sighting->marks[placed] = sighting->marks[i];
        sighting->marks[placed].collective = collective_around(sighting->actor->graph, &sighting->marks[i]);
        placed += sighting->marks[placed].collective != NO_INDEX;
    }
    sighting->mark_count = placed;
    return placed > 0;
}

static bool gather_marks(Sighting *sighting, const Rule *rule, StepRange steps, Job *job) {
    Job part = job_part(job);
    Table *evidence = evidence_as_marked((Profile *)sighting->profile, rule,
                                         (Scope){sighting->profile->number, .steps = steps}, &part);
    bool marked = evidence && read_marks(sighting, evidence, &part);
    if (marked && rule->fix.kind == FIX_OPERATORS)
        mark_launched(sighting, &part);
    if (marked && (rule->fix.kind == FIX_TRANSFERS || rule->fix.kind == FIX_WAITS))
        marked = place_in_collectives(sighting);
    table_release(evidence);
    marked &= part.error == ERROR_NONE;
    job_free_optional(&part, NULL, NULL);
    return marked;
}

static bool has_stage_apart(const Cast *cast) {
    for (size_t i = 1; cast->ranking && i < cast->count; i++)
        if (actor_stage(cast, &cast->actors[i]) != actor_stage(cast, cast->actors))
            return true;
    return false;
}

static bool is_blamed_beside(const Ranking *ranking, size_t last, size_t rank) {
    return last == rank || (last != NO_RANK && rank_is_blamed(&ranking->ranks[last]) &&
                            ranking->ranks[last].stage == ranking->ranks[rank].stage);
}

/* A rank is no longer waited for by those of its own stage, so the replay needs one of them. Of ranks that
 * are equally slow, another may always be the very last. */
static bool has_peer(const Cast *cast, const Sighting *sighting) {
    size_t rank = cast->ranking ? ranking_rank_of(cast->ranking, sighting->profile->number) : NO_RANK;
    for (const Actor *actor = cast->actors; rank != NO_RANK && actor < cast->actors + cast->count; actor++)
        if (actor_stage(cast, actor) == cast->ranking->ranks[rank].stage &&
            !rank_is_blamed(&cast->ranking->ranks[actor->rank]))
            for (size_t i = 0; i < actor->graph->collective_count; i++)
                if (is_blamed_beside(cast->ranking, actor->crossings[i].last_rank, rank))
                    return true;
    return false;
}

static bool prepare(Sighting *sighting, const Rule *rule, const Cast *cast, StepRange steps, Job *job) {
    switch (rule->fix.kind) {
    case FIX_NONE:
    case FIX_SCHEDULE:
        return false;
    case FIX_EXPERTS:
        return sighting->actor != NULL;
    case FIX_RANK:
        return has_peer(cast, sighting);
    case FIX_STAGES:
        return has_stage_apart(cast);
    default:
        break;
    }
    const Graph *graph = sighting->actor ? sighting->actor->graph : NULL;
    if (!graph || graph->streams_conflict)
        return false;
    bool needs_marks = rule->fix.kind != FIX_IDLE && rule->fix.kind != FIX_OVERLAP;
    bool marked = (needs_marks || graph->records_stacks) && gather_marks(sighting, rule, steps, job);
    bool needs_host =
        (rule->fix.kind == FIX_HOST && sighting->marked.count > 0) || rule->fix.kind == FIX_SYNCS;
    return (marked || !needs_marks) && (!needs_host || graph->knows_host || graph->row_count == 0);
}

static void add_sighting(Treatment *treatment, Sighting sighting) {
    for (size_t i = 0; i < treatment->count; i++)
        if (treatment->sightings[i].profile == sighting.profile)
            return;
    sighting.title = mem_text(sighting.title);
    sighting.source = mem_text(sighting.source);
    ARRAY_APPEND(treatment->sightings, treatment->count, sighting);
    for (size_t i = treatment->count - 1; i > 0 && treatment->sightings[i - 1].estimate < sighting.estimate;
         i--) {
        treatment->sightings[i] = treatment->sightings[i - 1];
        treatment->sightings[i - 1] = sighting;
    }
}

/* A summary cannot be replayed, but it keeps what came of that. Alone, it took its waits for transfers, so
 * how its fixes of communication overlap is not known. */
static void take_stored(Sighting *sighting, const Rule *rule, const Frame *outlook) {
    for (size_t row = 0; row < outlook->rows; row++) {
        if (text_equal(frame_text(outlook, "rule", row), rule->id) &&
            frame_key(outlook, "saving", row) != KEY_NULL) {
            int64_t share = MAX(frame_key(outlook, "share", row), 0);
            sighting->is_stored = FIX_TRAITS[rule->fix.kind].family != FAMILY_COMMUNICATION;
            sighting->estimate = frame_key(outlook, "saving", row);
            sighting->stored_gain =
                number_divide((Wide)frame_key(outlook, "periods", row) * share, percent_key(1, 1));
            sighting->lacks_launches =
                text_equal(frame_text(outlook, "title", row), rule->fix.action_without_launches);
            sighting->source = (char *)frame_text(outlook, "source", row);
        }
        Strings symptoms = {0};
        strings_split(&symptoms,
                      frame_text(outlook, "symptoms", row) ? frame_text(outlook, "symptoms", row) : "", ',');
        const Rule *cause =
            strings_contain(&symptoms, rule->id) ? rule_find(frame_text(outlook, "rule", row)) : NULL;
        sighting->symptom_of = cause ? cause : sighting->symptom_of;
        strings_free(&symptoms);
    }
    if (sighting->symptom_of && FIX_TRAITS[sighting->symptom_of->fix.kind].family == FAMILY_COMMUNICATION) {
        sighting->symptom_of = NULL;
        sighting->is_stored = false;
    }
}

/* Once a rank is no longer waited for, the slowest of the others sets the pace. KEY_NULL when that is no
 * faster. */
static int64_t lead_over_peers(const Ranking *ranking, size_t profile) {
    int64_t lead = KEY_NULL;
    for (size_t stage = 0; stage < ranking->stage_count; stage++) {
        int64_t own = KEY_NULL, others = KEY_NULL;
        for (const Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++) {
            int64_t *most = !rank_is_blamed(rank) ? &others : rank->holder == profile ? &own : NULL;
            if (most && rank->stage == stage && rank->compared > 0)
                *most = MAX(*most, rank->own_time - rank->usual_time);
        }
        lead = MAX(lead, key_between(others, own));
    }
    return lead > 0 ? lead : KEY_NULL;
}

/* The exposed time that is no wait for others, over the steps, on the rank of that stage which has least; or
 * KEY_NULL. */
static int64_t exposed_transfers(const Ranking *ranking, size_t stage, const char *dimension) {
    int64_t least = KEY_NULL;
    for (const DimensionUse *use = ranking->uses, *end = use + ranking->use_count; use < end;) {
        size_t rank = use->rank;
        int64_t time = KEY_NULL;
        bool knows_waits = false;
        for (; use < end && use->rank == rank; use++) {
            if (dimension && !text_equal(use->dimension, dimension))
                continue;
            key_add(&time, MIN(use->exposed, use->total - MAX(use->wait, 0)));
            knows_waits |= use->wait != KEY_NULL;
        }
        if (knows_waits && time != KEY_NULL && ranking->ranks[rank].stage == stage &&
            (least == KEY_NULL || time < least))
            least = time;
    }
    return least;
}

/* What comparing the ranks tells of a fix that cannot be replayed. */
static void bound_estimate(Sighting *sighting, const Rule *rule, const Ranking *ranking) {
    for (const Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++)
        if (rule->fix.kind == FIX_WAITS && rank->number == sighting->peer && rank_is_blamed(rank))
            sighting->awaited = ranking->profiles->items[rank->holder];
    size_t rank = ranking_rank_of(ranking, sighting->profile->number);
    size_t awaited = sighting->awaited ? ranking_rank_of(ranking, sighting->awaited->number) : NO_RANK;
    sighting->awaited_idles =
        awaited != NO_RANK && ranking->ranks[awaited].by_host && !ranking->ranks[awaited].by_device;
    bool hides = (rule->fix.kind == FIX_OVERLAP || rule->fix.dimension) && rank != NO_RANK;
    int64_t most = sighting->awaited ? lead_over_peers(ranking, sighting->awaited->number)
                   : hides ? exposed_transfers(ranking, ranking->ranks[rank].stage, rule->fix.dimension)
                           : KEY_NULL;
    sighting->is_of_transfers = rule->fix.kind == FIX_TRANSFERS || (hides && most != KEY_NULL);
    sighting->estimate = most == KEY_NULL ? sighting->estimate : MIN(sighting->estimate, most);
}

static bool is_blamed(const Cast *cast, const Profile *profile) {
    size_t rank = cast->ranking ? ranking_rank_of(cast->ranking, profile->number) : NO_RANK;
    return rank != NO_RANK && rank_is_blamed(&cast->ranking->ranks[rank]);
}

/* 0 where the finding's share is too small to tell. */
static int64_t time_checked(const Frame *findings, size_t row) {
    int64_t share = frame_key(findings, "share", row), stake = frame_key(findings, "time_at_stake", row);
    return share >= percent_key(1, 1000) ? number_divide((Wide)MAX(stake, 0) * percent_key(1, 1), share) : 0;
}

static void collect(Treatment *by_rule, const Cast *cast, const Profile *profile, StepRange steps, Job *job) {
    const Profiles *all = catalog_context(profile->catalog, "findings");
    Job part = job_part(job);
    Table *estimates = findings_estimated(profile->catalog, (Scope){profile->number, .steps = steps},
                                          cast->ranking ? TIER_JOB : TIER_TRACE, &part);
    Frame frame = {0}, stored = {0};
    Job probe = job_part(job);
    if (profile->summary && cast->ranking)
        catalog_load(profile->catalog, OWN_OUTLOOK, (Scope){profile->number, .steps = steps},
                     "rule title saving periods share source symptoms", &stored, &probe);
    job_free_probe(&probe);
    const Ranking *ranking = cast->ranking ? ranking_around(profile, steps, job) : NULL;
    if (estimates)
        frame_open(&frame, estimates, "rule title time_at_stake share peer other_profile", &part);
    for (size_t row = 0; row < frame.rows && !job_stopped(&part); row++) {
        size_t rule = rule_place(frame_text(&frame, "rule", row));
        int64_t elsewhere = frame_key(&frame, "other_profile", row);
        const Profile *holder = elsewhere == KEY_NULL ? profile : all->items[elsewhere];
        if (rule >= RULE_COUNT || RULES[rule]->weighs_bytes)
            continue;
        Sighting sighting = {holder,
                             cast_actor(cast, holder->number),
                             (char *)frame_text(&frame, "title", row),
                             frame_key(&frame, "time_at_stake", row),
                             frame_key(&frame, "peer", row),
                             .checked = time_checked(&frame, row),
                             .is_on_blamed = is_blamed(cast, holder),
                             .awaited = RULES[rule]->fix.kind == FIX_RANK ? holder : NULL};
        take_stored(&sighting, RULES[rule], &stored);
        if (ranking && !sighting.actor)
            bound_estimate(&sighting, RULES[rule], ranking);
        add_sighting(&by_rule[rule], sighting);
    }
    ranking_release(ranking);
    frame_free(&stored);
    frame_free(&frame);
    table_release(estimates);
    job_free_optional(&part, NULL, NULL);
}

static void treatment_free(Treatment *treatment) {
    for (Sighting *sighting = treatment->sightings;
         sighting && sighting < treatment->sightings + treatment->count; sighting++) {
        free(sighting->title);
        free(sighting->source);
        budget_free(sighting->marks);
        intervals_free(&sighting->marked);
    }
    free(treatment->sightings);
}

typedef struct {
    const Treatments *treatments;
    const Cast *cast;
    StepRange steps;
    Job *job;
} Preparing;

static bool prepare_all(void *context, size_t item) {
    const Preparing *preparing = context;
    Treatment *treatment = &preparing->treatments->items[item];
    for (Sighting *own = treatment->sightings;
         own < treatment->sightings + treatment->count && !job_stopped(preparing->job); own++) {
        own->is_replayed = prepare(own, treatment->rule, preparing->cast, preparing->steps, preparing->job);
        treatment->is_replayed |= own->is_replayed;
    }
    return true;
}

bool treatments_find(Treatments *treatments, const Cast *cast, const Profile *const *profiles, size_t count,
                     StepRange steps, const Rule *only, Job *job) {
    *treatments = (Treatments){mem_alloc(RULE_COUNT, sizeof(Treatment)), 0};
    for (size_t i = 0; i < count && !job_stopped(job); i++)
        collect(treatments->items, cast, profiles[i], steps, job);
    for (size_t i = 0; i < RULE_COUNT; i++) {
        Treatment treatment = treatments->items[i];
        treatment.rule = RULES[i];
        if (treatment.count == 0 || (only && only != treatment.rule)) {
            treatment_free(&treatment);
            continue;
        }
        treatments->items[treatments->count++] = treatment;
    }
    return parallel_run(treatments->count, prepare_all, &(Preparing){treatments, cast, steps, job}, job);
}

void treatments_free(Treatments *treatments) {
    for (size_t i = 0; i < treatments->count; i++)
        treatment_free(&treatments->items[i]);
    free(treatments->items);
    *treatments = (Treatments){0};
}

/* A rule of triage, and what its check may ask and answer. Times are in nanoseconds.
 *
 * A rule is a `const Rule` beside its check, and a line in rules.def: see docs/dev/extending.md.
 * A check that neither fires nor skips has passed. */
#pragma once

#include "analyse/findings/fix.h"
#include "analyse/time/sweep.h"
#include "model/kernel/kernel_class.h"
#include "model/profile/profile.h"

typedef enum {
    LIMIT_NONE,
    LIMIT_TIME,
    LIMIT_COUNT,
    LIMIT_BYTES,
    LIMIT_SHARE,     /* thousandths, shown in percent */
    LIMIT_RATIO,     /* thousandths, shown as a fraction */
    LIMIT_BANDWIDTH, /* thousandths of a GB/s */
} LimitKind;

typedef struct {
    LimitKind kind;
    int64_t value;
} Limit;

/* clang-format off */
#define US(count) {LIMIT_TIME, (count) * INT64_C(1000)}
#define MS(count) {LIMIT_TIME, (count) * INT64_C(1000000)}
#define COUNT(count) {LIMIT_COUNT, (count)}
#define BYTES(count) {LIMIT_BYTES, (count)}
#define PERCENT(count) {LIMIT_SHARE, (count) * INT64_C(10)}
#define MB_PER_S(count) {LIMIT_BANDWIDTH, (count)}
#define THOUSANDTHS(count) {LIMIT_RATIO, (count)}
/* clang-format on */

/* What a rule has to wait for. Screens show the findings of each tier as soon as it is checked. */
typedef enum {
    TIER_KERNELS, /* the kernel table and small files */
    TIER_TRACE,
    TIER_JOB, /* every rank; it fires in the profile that it blames */
    TIER_COUNT,
} Tier;

/* The rows that show a finding, and how their screen opens. Lists are space-separated; all are static. */
typedef struct {
    const char *table;
    const char *columns; /* to show first; NULL for the table's own choice */
    const char *group;   /* or NULL */
    const char *sort;    /* as for --sort; NULL for the largest stake first */
} Exhibit;

#define KERNELS_BY_TYPE                                                            \
    {                                                                              \
        "kernels", "op_type count stake total_time input_shapes input_data_types", \
            "op_type input_shapes input_data_types", NULL                          \
    }

/* Columns of one of the profile's tables. Without the table, the rule is not checked. */
typedef struct {
    const char *table, *columns;
    bool only_with_rows; /* a table without a row in the whole profile was not recorded */
} Reads;

/* What the device did in the steps that count. Without kernels it has only the sums. */
typedef struct {
    bool is_timed;                        /* they have a place on the clock */
    Intervals gaps;                       /* when it was idle in them */
    int64_t period, not_overlapped, idle; /* summed over the steps */
    int64_t compute_time;                 /* summed over the compute kernels, those without a start too */
} Activity;

/* A rule's input. */
typedef struct {
    const char *input;
    Recording recording;
} Need;

/* A setting that advice can name. remedies.c has its words, and what shows it to be in force. */
typedef enum {
    REMEDY_WORKERS = 1 << 0,
    REMEDY_PINNED_MEMORY = 1 << 1,
    REMEDY_FUSED_ATTENTION = 1 << 2,
    REMEDY_PRECOMPILED = 1 << 3,
    REMEDY_PUBLIC_FORMATS = 1 << 4,
    REMEDY_ASYNC_LAUNCHES = 1 << 5,
    REMEDY_COMPILE = 1 << 6,
    REMEDY_GRAPHS = 1 << 7,
    REMEDY_NO_STACKS = 1 << 8,
    REMEDY_OPERATOR_CACHE = 1 << 9,
    REMEDY_HOST_CACHE = 1 << 10,
    REMEDY_EXPANDABLE_SEGMENTS = 1 << 11,
} Remedy;

typedef struct Inspection Inspection;
enum { RULE_LIMITS = 6 };

typedef struct {
    const char *id;
    Tier tier;
    bool starts_first; /* it takes long, so it does not wait for its turn */
    bool deepens;      /* a rule of the kernel tier that is checked again in the next, to say more */
    bool weighs_bytes; /* its stake and marks are bytes, so it has no place in the plan */
    Vendor only_on;    /* zero when it applies to every vendor */
    Reads reads; /* into Inspection.input; zero if it reads only what all share, or chooses as it goes */
    void (*check)(Inspection *inspection);
    const char *fires_when; /* for the manual; {0}, {1}... stand for the limits */
    Limit limits[RULE_LIMITS];
    const char *stake; /* for the manual: how it is estimated where there is no replay */
    Fix fix;
    Need needs;
    const char *advice;
    const char *mindspore_advice; /* NULL when `advice` fits it too */
    const char *gpu_advice;       /* the same */
    unsigned remedies;            /* named after the advice, which itself names none of them */
    Exhibit exhibit;
} Rule;

static inline bool rule_applies(const Rule *rule, Vendor vendor) {
    return rule->only_on == VENDOR_UNKNOWN || rule->only_on == vendor;
}

#define TIMED_KERNELS "kernels with start times", RECORD_KERNELS

typedef enum { STATUS_PASSED, STATUS_FIRED, STATUS_NOT_CHECKED } RuleStatus;

typedef struct {
    RuleStatus status;
    int64_t stake;
    int64_t stays;        /* the part of the stake that its fix is known to leave */
    const char *severity; /* static; a rule that weighs bytes gives it */
    char *title;          /* one plain sentence, without a full stop, of at most about 60 characters */
    char *measure;        /* the figure beside its limit; or why it was not checked */
    char *advice;         /* the rule's, which a check may replace or add to */
    unsigned remedies;    /* the same */
    Exhibit exhibit;      /* the same */
    int64_t peer;         /* the rank that this one waits for, or KEY_NULL */
    size_t base, other;   /* when they differ: the profiles whose diff by shape shows it, instead of rows */
} Verdict;

struct Inspection {
    const Rule *rule;
    Tier tier;
    bool marking; /* the evidence was asked for, so work done only for inspection_mark is not wasted */
    Catalog *catalog;
    Profile *profile;
    Scope scope;
    Scope kernel_scope; /* that, without the kernels before and after the steps that count */
    bool on_gpu;        /* or on any other device than an Ascend NPU */
    /* Without a kernel table, and in TIER_JOB, `kernels` has no table and `activity` only the sums of
     * `steps`. */
    const Frame *kernels; /* with step, CLASS_COLUMNS and SWEEP_COLUMNS */
    const Activity *activity;
    Frame *input; /* what the rule `reads`; a column that the table lacks is NULL */
    Job *job;

    /* Private. */
    Verdict verdict;
    int64_t *stakes;
    size_t marked;
};

static inline Limit rule_limit(const Inspection *inspection, size_t number) {
    return inspection->rule->limits[number];
}

static inline Scope inspection_scope(const Inspection *inspection, const char *table) {
    return text_equal(table, "kernels") ? inspection->kernel_scope : inspection->scope;
}

/* For a share or a ratio. */
static inline int limit_compare_share(Limit limit, Wide part, Wide whole) {
    return number_compare_share(part, whole, limit.value);
}

/* "20 us", "10%", "0.8", "16 MiB" */
NumberText limit_text(Limit limit);
/* "74.7%" */
NumberText share_text(Wide part, Wide whole);

/* Loads columns of another of the profile's tables, in scope. False if the profile lacks it. Needs frame_free
 * either way. */
bool inspection_peek(Inspection *inspection, const char *table, const char *columns, Frame *frame);
/* inspection_peek in another scope, which may be another profile's. */
bool inspection_peek_at(const Inspection *inspection, Scope scope, const char *table, const char *columns,
                        Frame *frame);
/* inspection_peek, but false for a table without a row in the whole profile: such events were not recorded.
 */
bool inspection_peek_if_any(Inspection *inspection, const char *table, const char *columns, Frame *frame);
/* Whether the kernel table says which core ran its compute kernels. If not, the rule is skipped. */
bool inspection_knows_cores(Inspection *inspection);
/* Makes a row of the exhibit's table, in scope, part of the evidence, and adds to the row's stake. It costs
 * nothing unless the evidence was asked for. */
void inspection_mark(Inspection *inspection, size_t row, int64_t stake);
/* For marks that are weights, or were rounded: scales them to add up to `stake`. */
void inspection_apportion(Inspection *inspection, int64_t stake);

/* Says what was measured, whether or not the rule fires. Later calls add to it, after a semicolon. */
PRINTF_LIKE(2, 3) void verdict_measure(Inspection *inspection, const char *format, ...);
PRINTF_LIKE(3, 4) void verdict_fire(Inspection *inspection, int64_t stake, const char *title_format, ...);
/* Adds a sentence to the advice; with `replace`, in place of it and of its remedies. */
PRINTF_LIKE(3, 4) void verdict_advise(Inspection *inspection, bool replace, const char *format, ...);
/* Not checked. `reason` is NULL for what the rule `needs`. */
void verdict_skip(Inspection *inspection, const char *reason);

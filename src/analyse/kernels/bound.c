#include "analyse/kernels/bound.h"

#include <stdlib.h>
#include <string.h>

#include "analyse/kernels/derivation.h"
#include "base/vectorise.h"
#include "table/values.h"

enum { BOUND, BOUND_RATIO, COUNTER_FAULT };

static const ColumnSpec COLUMNS[] = {
    [BOUND] = {"bound", "Bound", UNIT_TEXT, COLUMN_ON_REQUEST,
               "The pipe that is busy for over 0.8 of the cycles, the busiest if several are; else none",
               NULL},
    [BOUND_RATIO] = {"busiest_ratio", "Busiest pipe", UNIT_RATIO, COLUMN_ON_REQUEST,
                     "The largest of its pipe ratios", NULL},
    [COUNTER_FAULT] = {"counter_fault", "Counter fault", UNIT_TEXT, COLUMN_ON_REQUEST,
                       "Why its counters cannot be true; they are then left out of bound, flops and findings",
                       NULL},
};

static const struct {
    const char *units;
    const char *advice;
} PIPES[] = {
    {"mac cube vec", "arithmetic: do less, or use lower precision"},
    {"mte1 mte2 mte3 fixpipe", "data movement: fuse, or use narrower types"},
    {"scalar", "control: use larger tiles, fewer branches"},
};

/* For [aic_|aiv_]<unit>[_exe]<suffix>, the advice on that unit; else NULL. */
static const char *advice_on_pipe(const char *name, const char *suffix) {
    const char *unit = name + (text_starts_with(name, "aic_") || text_starts_with(name, "aiv_") ? 4 : 0);
    const char *rest = unit + strcspn(unit, "_"), *advice = NULL;
    if (!text_equal(rest + (text_starts_with(rest, "_exe") ? strlen("_exe") : 0), suffix))
        return NULL;
    char *word = mem_text_part(unit, (size_t)(rest - unit));
    for (size_t i = 0; i < COUNT_OF(PIPES); i++)
        advice = text_among(word, PIPES[i].units) ? PIPES[i].advice : advice;
    free(word);
    return advice;
}

Slice pipe_of_ratio(const char *column) {
    return (Slice){column, advice_on_pipe(column, "_ratio") ? strlen(column) - strlen("_ratio") : 0};
}

const char *bound_advice(const char *bound, double mfu) {
    if (mfu * 10 >= NEAR_PEAK_THOUSANDTHS)
        return "near peak: do less, or use lower precision";
    const char *advice = advice_on_pipe(bound, "");
    return advice ? advice : "no pipe is kept busy: enlarge, fuse or retune it";
}

/* The most that a counter can be: `fixed` + `per_duration` x the kernel's duration. Times come from cycles
 * and a nominal clock, so they get some slack. */
typedef struct {
    double fixed, per_duration;
    const char *excess;
} Ceiling;

static const Ceiling *ceiling_of(const char *column) {
    static const Ceiling RATIO = {1, 0, "above 1"}, UTILIZATION = {110, 0, "far above 100%"},
                         TIME = {1, 2, "far above the duration"};
    if (pipe_of_ratio(column).length > 0)
        return &RATIO;
    if (text_among(column, "aicore_time aiv_time") || advice_on_pipe(column, "_time"))
        return &TIME;
    return text_equal(column, "cube_utilization") ? &UTILIZATION : NULL;
}

bool bound_reads(const char *column) {
    return ceiling_of(column) != NULL;
}

typedef struct {
    const Column *column;
    const Ceiling *ceiling;
    int64_t pipe;                /* its key in `bound`, or KEY_NULL when it is no pipe's ratio */
    int64_t negative, excessive; /* keys in `counter_fault` */
} Counter;

static int64_t fault_key(const Builder *faults, const char *column, const char *fault) {
    char *text = mem_format("%s is %s", column, fault);
    int64_t key = dict_intern(faults->encoding.dict, slice_of(text), faults->job);
    free(text);
    return key;
}

static Counter *list_counters(const Frame *kernels, const Builder *out, size_t *count, Job *job) {
    Counter *counters = NULL;
    for (size_t i = 0; i < frame_width(kernels); i++) {
        const char *name = frame_spec(kernels, i)->name;
        const Ceiling *ceiling = ceiling_of(name);
        Slice pipe = pipe_of_ratio(name);
        if (ceiling && !column_is_all_null(kernels->columns[i]))
            ARRAY_APPEND(
                counters, *count,
                (Counter){kernels->columns[i], ceiling,
                          pipe.length > 0 ? dict_intern(out[BOUND].encoding.dict, pipe, job) : KEY_NULL,
                          fault_key(&out[COUNTER_FAULT], name, "negative"),
                          fault_key(&out[COUNTER_FAULT], name, ceiling->excess)});
    }
    return counters;
}

/* Of a block of rows: the busiest pipe of each so far, and its first fault. */
typedef struct {
    double ratios[BLOCK_ROWS];
    int64_t pipes[BLOCK_ROWS], faults[BLOCK_ROWS];
} Readings;

VECTORISED static void take_counter(Readings *restrict readings, Counter counter, const double *values,
                                    const double *spans, size_t count) {
    const Ceiling ceiling = *counter.ceiling;
    for (size_t i = 0; i < count; i++) {
        double most = ceiling.fixed + ceiling.per_duration * spans[i];
        int64_t fault = values[i] > most ? counter.excessive : KEY_NULL;
        fault = values[i] < 0 ? counter.negative : fault;
        readings->faults[i] = readings->faults[i] == KEY_NULL ? fault : readings->faults[i];
    }
    if (counter.pipe == KEY_NULL)
        return;
    for (size_t i = 0; i < count; i++) {
        readings->pipes[i] = values[i] > readings->ratios[i] ? counter.pipe : readings->pipes[i];
        readings->ratios[i] = values[i] > readings->ratios[i] ? values[i] : readings->ratios[i];
    }
}

/* Of the block of rows from `first`. Returns how many it has. */
static size_t read_counters(const Counter *counters, size_t counter_count, const Column *durations,
                            size_t first, Readings *readings) {
    static const double NO_SPANS[BLOCK_ROWS]; /* a ceiling that needs no duration holds without one too */
    double spans[BLOCK_ROWS], values[BLOCK_ROWS];
    size_t count = column_read_values(durations, NULL, first, spans);
    for (size_t i = 0; i < count; i++) {
        readings->ratios[i] = 0;
        readings->pipes[i] = readings->faults[i] = KEY_NULL;
    }
    for (size_t at = 0; at < counter_count; at++) {
        column_read_values(counters[at].column, NULL, first, values);
        take_counter(readings, counters[at], values,
                     counters[at].ceiling->per_duration > 0 ? spans : NO_SPANS, count);
    }
    return count;
}

static void derive_bound(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    for (size_t i = 0; i < frame_width(kernels); i++)
        kernels->wanted[i] = bound_reads(frame_spec(kernels, i)->name);
    if (!derivation_load(kernels, "task_duration", job))
        return;
    size_t count = 0;
    Counter *counters = list_counters(kernels, out, &count, job);
    const Column *durations = frame_column(kernels, "task_duration");
    int64_t none = dict_intern(out[BOUND].encoding.dict, slice_of("none"), job);
    Notice faulty = {SEVERITY_WARNING, profile->path, .count = 0};
    int64_t first_fault = KEY_NULL;
    Readings block;
    for (size_t first = 0; first < kernels->rows && !job_stopped(job); first += BLOCK_ROWS) {
        for (size_t i = 0, rows = read_counters(counters, count, durations, first, &block); i < rows; i++) {
            bool counted = block.pipes[i] != KEY_NULL && block.faults[i] == KEY_NULL;
            builder_add_key(&out[BOUND], !counted                                     ? KEY_NULL
                                         : block.ratios[i] <= BOUND_THOUSANDTHS / 1e3 ? none
                                                                                      : block.pipes[i]);
            builder_add_key(&out[BOUND_RATIO], counted ? measure_key(block.ratios[i]) : KEY_NULL);
            builder_add_key(&out[COUNTER_FAULT], block.faults[i]);
            if (block.faults[i] != KEY_NULL && faulty.count++ == 0)
                first_fault = block.faults[i];
        }
    }
    if (faulty.count > 0 && !job_stopped(job))
        notices_add(job->notices, faulty,
                    "counters that cannot be true are left out of bound, flops and findings (first: %s); "
                    "the filter `counter_fault is not null` lists their kernels",
                    dict_text(out[COUNTER_FAULT].encoding.dict, first_fault).bytes);
    free(counters);
}

const Derivation BOUND_DERIVATION = {COLUMNS, COUNT_OF(COLUMNS), derive_bound};

/* The rules on kinds of kernel: those on the AI CPU, of dynamic shape, and those that only convert data. */
#include <stdlib.h>
#include <string.h>

#include "opscope/analyse/findings/checks.h"
#include "opscope/base/budget.h"
#include "opscope/base/demangle.h"

static int64_t duration_at(const Column *durations, size_t row) {
    return MAX(column_key(durations, row), 0);
}

void check_aicpu(Inspection *inspection) {
    const Frame *kernels = inspection->kernels;
    if (!inspection_knows_cores(inspection))
        return;
    const Column *cores = frame_column(kernels, "task_type"),
                 *durations = frame_column(kernels, "task_duration");
    int64_t aicpu = column_find_text(cores, "AI_CPU");
    size_t count = 0, longest = 0;
    Wide total = 0;
    for (size_t row = 0; aicpu >= 0 && row < kernels->rows; row++) {
        if (column_key(cores, row) != aicpu)
            continue;
        longest =
            count++ == 0 || duration_at(durations, row) > duration_at(durations, longest) ? row : longest;
        total += duration_at(durations, row);
        inspection_mark(inspection, row, duration_at(durations, row));
    }
    if (count == 0) {
        verdict_measure(inspection, "no kernel runs on the AI CPU");
        return;
    }
    const char *type = frame_text(kernels, "op_type", longest);
    verdict_measure(inspection, "the longest of %s on the AI CPU, %s, takes %s (the limit is %s)",
                    number_format_count(count).text, type ? demangled(type) : "of no type",
                    number_format_time(duration_at(durations, longest)).text,
                    limit_text(rule_limit(inspection, 0)).text);
    if (duration_at(durations, longest) >= rule_limit(inspection, 0).value)
        verdict_fire(inspection, (int64_t)MIN(total, NUMBER_LIMIT - 1), "%s kernel%s on the slow AI CPU",
                     number_format_count(count).text, count == 1 ? " runs" : "s run");
}

static void count_states(Inspection *inspection, const Column *states) {
    WorkKeys keys = work_keys(inspection->kernels);
    int64_t dynamic = column_find_text(states, "dynamic"), fixed = column_find_text(states, "static");
    size_t dynamics = 0, statics = 0;
    for (size_t row = 0; row < inspection->kernels->rows; row++) {
        int64_t state = work_of(&keys, row) == WORK_COMPUTE ? column_key(states, row) : KEY_NULL;
        dynamics += state == dynamic;
        statics += state == fixed;
        if (state == dynamic)
            inspection_mark(inspection, row, 0);
    }
    verdict_measure(inspection, "%s of %s compute kernels are dynamic (the limit is all)",
                    number_format_count(dynamics).text, number_format_count(dynamics + statics).text);
    if (dynamics + statics == 0)
        verdict_skip(inspection, NULL);
    else if (statics == 0)
        verdict_fire(inspection, 0, "No kernel is compiled for a fixed shape");
}

void check_dynamic_shape(Inspection *inspection) {
    Frame frame;
    const Column *states =
        inspection_load(inspection, "kernels", "op_state", &frame) ? frame_column(&frame, "op_state") : NULL;
    if (states && column_is_text(states))
        count_states(inspection, states);
    else
        verdict_skip(inspection, NULL);
    frame_free(&frame);
}

static const char *const CONVERSIONS[] = {"TransData", "Cast", "Transpose", "nchwToNhwc", "nhwcToNchw"};
enum { NO_CONVERSION = COUNT_OF(CONVERSIONS) };

/* BroadcastTo holds "cast", and converts nothing. */
static uint8_t conversion_in(const char *text, bool whole) {
    uint8_t kind = 0;
    while (kind < NO_CONVERSION &&
           !(whole ? text_equal(text, CONVERSIONS[kind])
                   : strcasestr(text, CONVERSIONS[kind]) &&
                         !(text_equal(CONVERSIONS[kind], "Cast") && strcasestr(text, "broadcast"))))
        kind++;
    return kind;
}

/* Which conversion each text of a column stands for. */
typedef struct {
    const Column *texts;
    uint8_t *kinds; /* by code; NULL for a column that does not count */
} Labels;

static Labels classify(const Inspection *inspection, const char *column, bool whole) {
    const Column *texts = frame_column(inspection->kernels, column);
    size_t count = dict_size(texts->encoding.dict);
    uint8_t *kinds = budget_alloc(count, sizeof *kinds, inspection->job);
    for (size_t code = 0; kinds && code < count; code++) {
        const char *label = dict_text(texts->encoding.dict, (int64_t)code).bytes;
        /* A scope in a graph kernel's name is no part of what it does. */
        const char *slash = strrchr(label, '/');
        kinds[code] = conversion_in(slash ? slash : label, whole);
    }
    return (Labels){texts, kinds};
}

static uint8_t conversion_at(Labels labels, size_t row) {
    int64_t code = labels.kinds ? column_key(labels.texts, row) : KEY_NULL;
    return code == KEY_NULL ? NO_CONVERSION : labels.kinds[code];
}

void check_conversion(Inspection *inspection) {
    const Frame *kernels = inspection->kernels;
    int64_t compute = inspection->activity->compute_time;
    if (!kernels->table || compute == 0) {
        verdict_skip(inspection, NULL);
        return;
    }
    const Column *shapes = frame_column(kernels, "input_shapes"),
                 *durations = frame_column(kernels, "task_duration");
    /* A profile without shapes may have no types of its own either, only those derived from the names. A GPU
     * kernel's derived type is its name without the template arguments, which say nothing about what it does.
     */
    bool by_name = !inspection->on_gpu && shapes && column_is_all_null(shapes);
    Labels types = classify(inspection, "op_type", !inspection->on_gpu),
           names = by_name ? classify(inspection, "op_name", false) : (Labels){0};
    WorkKeys keys = work_keys(kernels);
    size_t counts[NO_CONVERSION] = {0};
    Wide total = 0;
    for (size_t row = 0; row < kernels->rows; row++) {
        uint8_t kind = conversion_at(types, row);
        kind = kind == NO_CONVERSION ? conversion_at(names, row) : kind;
        if (kind == NO_CONVERSION || work_of(&keys, row) != WORK_COMPUTE)
            continue;
        counts[kind]++;
        total += duration_at(durations, row);
        inspection_mark(inspection, row, duration_at(durations, row));
    }
    budget_free(types.kinds);
    budget_free(names.kinds);
    Buffer tally = {0};
    for (size_t kind = 0; kind < NO_CONVERSION; kind++)
        if (counts[kind] > 0)
            buffer_format(&tally, "%s%s %s", tally.length > 0 ? ", " : ": ",
                          number_format_count(counts[kind]).text, CONVERSIONS[kind]);
    verdict_measure(inspection, "conversions take %s of the compute time (the limit is %s)%s",
                    share_text(total, compute).text, limit_text(rule_limit(inspection, 0)).text,
                    buffer_text(&tally));
    buffer_free(&tally);
    if (limit_compare_share(rule_limit(inspection, 0), total, compute) >= 0)
        verdict_fire(inspection, (int64_t)MIN(total, compute),
                     "Converting types and layouts takes %s of compute", share_text(total, compute).text);
}

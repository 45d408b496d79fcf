/* The rule on costly matmuls that run far below the fastest shape of their data type. */
#include "analyse/findings/slow_matmuls.h"

#include <string.h>

#include "analyse/kernels/bound.h"
#include "analyse/kernels/flops.h"
#include "analyse/kernels/shapes.h"
#include "base/budget.h"
#include "query/partition.h"

enum { LEAST_OF_SPAN, OF_PEER, NEAR_PEAK };

extern const Rule LOW_MFU_RULE;

/* The matmuls of one shape and data type. */
typedef struct {
    double flops, mfu_time;
    double memory_time; /* that its bytes take at the peak bandwidth; 0 when unknown */
    int64_t time;
    size_t kind; /* its first input's type: the peers have the same */
    double lost; /* the share of its time that is at stake; 0 unless it is flagged */
} Matmuls;

typedef struct {
    const Frame *frame;
    Rows rows;
    Partition partition;
    Matmuls *shapes;
    size_t *fastest;                   /* a shape for each kind */
    int64_t matmul_time, unknown_time; /* of all matmuls; of those whose work is not known */
} Survey;

static double rate_of(const Matmuls *shape) {
    return tflops_of(shape->flops, (double)shape->time);
}

static const char *text_of(const Survey *survey, const char *column, size_t shape) {
    const char *text = frame_text(survey->frame, column, rows_at(&survey->partition.firsts, shape));
    return text ? text : "";
}

static void add_up(Survey *survey) {
    const Column *flops = frame_column(survey->frame, SHAPE_FLOPS),
                 *memory = frame_column(survey->frame, ROOF_MEMORY),
                 *mfu = frame_column(survey->frame, "mfu"),
                 *durations = frame_column(survey->frame, "task_duration");
    for (size_t i = 0; i < survey->rows.count; i++) {
        size_t row = rows_at(&survey->rows, i);
        Matmuls *shape = &survey->shapes[survey->partition.group_of[i]];
        shape->flops += (double)column_key(flops, row);
        shape->mfu_time += cell_value(mfu, row) * (double)column_key(durations, row);
        if (column_key(memory, row) != KEY_NULL)
            shape->memory_time += cell_value(memory, row) / 100 * (double)column_key(durations, row);
        shape->time = MIN(shape->time + column_key(durations, row), NUMBER_LIMIT - 1);
    }
}

static bool find_fastest(Survey *survey, Job *job) {
    Dict *kinds = dict_new();
    for (size_t i = 0; i < survey->partition.firsts.count; i++) {
        const char *types = text_of(survey, "input_data_types", i);
        size_t known = dict_size(kinds);
        int64_t kind = dict_intern(kinds, (Slice){types, strcspn(types, ";")}, job);
        if (kind < 0)
            break;
        survey->shapes[i].kind = (size_t)kind;
        if ((size_t)kind == known ||
            rate_of(&survey->shapes[i]) > rate_of(&survey->shapes[survey->fastest[kind]]))
            survey->fastest[kind] = i;
    }
    dict_release(kinds);
    return !job_stopped(job);
}

/* Its rate over that of its fastest peer. */
static double standing(const Survey *survey, size_t shape) {
    return rate_of(&survey->shapes[shape]) /
           rate_of(&survey->shapes[survey->fastest[survey->shapes[shape].kind]]);
}

static void measure_shape(Inspection *inspection, const Survey *survey, size_t shape) {
    size_t peer = survey->fastest[survey->shapes[shape].kind];
    verdict_measure(inspection, "%s runs at %.1f TFLOPS, %.0f%% of the %.1f of %s (the limit is %s)",
                    text_of(survey, "input_shapes", shape), rate_of(&survey->shapes[shape]),
                    100 * standing(survey, shape), rate_of(&survey->shapes[peer]),
                    text_of(survey, "input_shapes", peer), limit_text(rule_limit(inspection, OF_PEER)).text);
}

static bool is_costly(const Inspection *inspection, const Matmuls *shape) {
    int64_t period =
        inspection->activity->period > 0 ? inspection->activity->period : inspection->activity->compute_time;
    return limit_compare_share(LOW_MFU_RULE.limits[LEAST_OF_SPAN], shape->time, period) >= 0;
}

/* No rate of arithmetic makes a shape faster than its bytes allow. */
static void flag(const Inspection *inspection, const Survey *survey) {
    for (size_t i = 0; i < survey->partition.firsts.count; i++) {
        Matmuls *shape = &survey->shapes[i];
        bool near_peak =
            shape->mfu_time / (double)shape->time * 10 >= (double)LOW_MFU_RULE.limits[NEAR_PEAK].value;
        double needed = MAX(standing(survey, i), shape->memory_time / (double)shape->time);
        if (is_costly(inspection, shape) && !near_peak &&
            needed * 1000 < (double)LOW_MFU_RULE.limits[OF_PEER].value)
            shape->lost = 1 - needed;
    }
}

static void advise_padding(Inspection *inspection, const char *shapes) {
    int multiple = inspection->on_gpu ? 64 : 256;
    bool is_padded = true;
    for (Shape shape; shape_next(&shapes, &shape);)
        if (shape.count >= 2)
            is_padded &=
                shape.sizes[shape.count - 1] % multiple == 0 && shape.sizes[shape.count - 2] % multiple == 0;
    if (!is_padded)
        verdict_advise(inspection, false, "Pad its dimensions to multiples of %d.", multiple);
}

static void judge(Inspection *inspection, const Survey *survey) {
    size_t flagged = 0, worst = SIZE_MAX;
    double stake = 0, most = -1;
    for (size_t i = 0; i < survey->partition.firsts.count; i++) {
        const Matmuls *shape = &survey->shapes[i];
        if (!is_costly(inspection, shape))
            continue;
        flagged += shape->lost > 0;
        stake += shape->lost * (double)shape->time;
        /* Any stake ranks above the mere shortfall, under 1, of a shape that passes. */
        double rank = shape->lost > 0 ? 1 + shape->lost * (double)shape->time : 1 - standing(survey, i);
        worst = rank > most ? i : worst;
        most = MAX(most, rank);
    }
    if (worst == SIZE_MAX && survey->unknown_time > survey->matmul_time / 2)
        verdict_skip(inspection, "the shapes do not tell the work of most of its matmuls");
    else if (worst == SIZE_MAX)
        verdict_measure(inspection, "no shape of matmul that arithmetic limits takes %s of the step",
                        limit_text(rule_limit(inspection, LEAST_OF_SPAN)).text);
    else
        measure_shape(inspection, survey, worst);
    if (flagged > 0)
        advise_padding(inspection, text_of(survey, "input_shapes", worst));
    if (flagged > 0)
        verdict_fire(inspection, (int64_t)MIN(stake + 0.5, (double)NUMBER_LIMIT / 2),
                     "%s shape%s of matmul run%s far slower than the fastest",
                     flagged == 1 ? "A" : number_format_count(flagged).text, text_plural(flagged),
                     flagged == 1 ? "s" : "");
}

static void mark_rows(Inspection *inspection, const Survey *survey) {
    const Column *durations = frame_column(survey->frame, "task_duration");
    for (size_t i = 0; inspection->marking && i < survey->rows.count; i++) {
        size_t row = rows_at(&survey->rows, i);
        double lost = survey->shapes[survey->partition.group_of[i]].lost;
        if (lost > 0)
            inspection_mark(inspection, row, (int64_t)(lost * (double)column_key(durations, row) + 0.5));
    }
    inspection_apportion(inspection, inspection->verdict.stake);
}

/* Rates of arithmetic compare only where arithmetic is the limit. One that is fused with a collective also
 * waits for other ranks. */
static bool select_comparable(Survey *survey, Job *job) {
    const Frame *frame = survey->frame;
    Rows *rows = &survey->rows;
    const Column *bases = frame_column(frame, SHAPE_BASIS), *limits = frame_column(frame, ROOF_LIMIT),
                 *flops = frame_column(frame, SHAPE_FLOPS), *bytes = frame_column(frame, SHAPE_BYTES),
                 *durations = frame_column(frame, "task_duration");
    int64_t compute = column_find_text(limits, LIMITED_BY_COMPUTE);
    KernelKind *kinds = kernels_classify(frame, job);
    *rows = (Rows){0, kinds ? budget_alloc(frame->rows, sizeof *rows->index, job) : NULL};
    for (size_t row = 0; rows->index && row < frame->rows; row++) {
        if (kinds[row].class == CLASS_MATMUL) {
            key_add(&survey->matmul_time, column_key(durations, row));
            key_add(&survey->unknown_time,
                    column_key(flops, row) == KEY_NULL ? column_key(durations, row) : 0);
        }
        if (column_key(bases, row) != BASIS_MATMUL || column_key(durations, row) <= 0 ||
            kinds[row].variety == VARIETY_WITH_COLLECTIVE)
            continue;
        int64_t limit = column_key(limits, row);
        if (limit != KEY_NULL ? limit == compute
                              : !(cell_value(flops, row) < LEAST_RIDGE * cell_value(bytes, row)))
            rows->index[rows->count++] = (uint32_t)row;
    }
    budget_free(kinds);
    return !job_stopped(job);
}

/* The survey needs survey_free whatever the outcome. */
static bool survey_take(Survey *survey, const Inspection *inspection) {
    const Frame *frame = inspection->input;
    Job *job = inspection->job;
    Column *keys[] = {frame_column(frame, "input_shapes"), frame_column(frame, "input_data_types")};
    *survey = (Survey){.frame = frame};
    if (!select_comparable(survey, job) ||
        !partition_rows(&survey->partition, &survey->rows, keys, keys[1] ? 2 : 1, job) ||
        !(survey->shapes = budget_zeroed(survey->partition.firsts.count, sizeof *survey->shapes, job)) ||
        !(survey->fastest = budget_zeroed(survey->partition.firsts.count, sizeof *survey->fastest, job)))
        return false;
    add_up(survey);
    if (find_fastest(survey, job))
        flag(inspection, survey);
    return !job_stopped(job);
}

static void survey_free(Survey *survey) {
    budget_free(survey->fastest);
    budget_free(survey->shapes);
    partition_free(&survey->partition);
    rows_free(&survey->rows);
}

bool *slow_matmul_rows(Inspection *inspection) {
    Survey survey;
    bool *slow = survey_take(&survey, inspection)
                     ? budget_zeroed(inspection->input->rows, sizeof *slow, inspection->job)
                     : NULL;
    for (size_t i = 0; slow && i < survey.rows.count; i++)
        slow[rows_at(&survey.rows, i)] = survey.shapes[survey.partition.group_of[i]].lost > 0;
    survey_free(&survey);
    return slow;
}

static void check_low_mfu(Inspection *inspection) {
    Frame *frame = inspection->input;
    bool lacks_outputs = !inspection->on_gpu && schema_find(&frame->table->schema, "output_shapes") < 0;
    if (lacks_outputs || column_is_all_null(frame_column(frame, "input_shapes"))) {
        verdict_skip(inspection, NULL);
        return;
    }
    Survey survey;
    if (survey_take(&survey, inspection)) {
        judge(inspection, &survey);
        mark_rows(inspection, &survey);
    }
    survey_free(&survey);
}

const Rule LOW_MFU_RULE = {
    .id = "low-mfu",
    .reads = {.table = "kernels", .columns = SLOW_MATMUL_COLUMNS},
    .check = check_low_mfu,
    .fires_when = "A shape of matmul that arithmetic limits takes {0} or more of the step, and runs at under "
                  "{1} of the TFLOPS of "
                  "the fastest shape of its data type and under {2} of the peak",
    .limits = {PERCENT(1), PERCENT(50), PERCENT(NEAR_PEAK_THOUSANDTHS / 10)},
    .stake = "the time saved at the rate of that fastest shape",
    .fix = {FIX_KERNELS, "Reshape the slow matmuls"},
    .needs = {"shapes", RECORD_SHAPES},
    .advice =
        "cube_utilization can read 100% all the same. If it has few rows, batch more. Try the other layout "
        "of the weight.",
    .gpu_advice = "If it has few rows, batch more. Try the other layout of the weight.",
    .exhibit = {"kernels", "input_shapes count stake tflops mfu total_time input_data_types",
                "input_shapes input_data_types", NULL},
};

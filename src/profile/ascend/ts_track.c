/* The raw ts_track.data, from which the exporter builds step_trace.db. */
#include <stdlib.h>

#include "opscope/base/budget.h"
#include "opscope/profile/ascend/device_clock.h"
#include "opscope/profile/ascend/providers.h"
#include "opscope/read/input.h"

enum { RECORD_SIZE = 40, KIND_STEP_MARK = 10 };
enum { AT_KIND = 1, AT_SIZE = 2, AT_TICKS = 8, AT_MODEL = 24, AT_TAG = 36 };
enum { TAG_MODEL_START = 0, TAG_MODEL_END = 1, TAG_ITERATION_END = 4 };

typedef struct {
    int64_t model_id, ticks;
    size_t order; /* in the stream */
    uint16_t tag;
} Mark;

static uint64_t field(const unsigned char *record, size_t offset, size_t size) {
    uint64_t value = 0;
    for (size_t i = size; i-- > 0;)
        value = value << 8 | record[offset + i];
    return value;
}

/* The slices end to end; a record may span two. */
static unsigned char *read_stream(const Strings *files, size_t *length, Job *job) {
    unsigned char *bytes = NULL;
    *length = 0;
    for (size_t i = 0; i < files->count && !job_stopped(job); i++) {
        Input input;
        if (input_open(&input, files->items[i], job) &&
            BUDGET_RESERVE(bytes, *length + (size_t)input.size, job) &&
            input_read(&input, 0, bytes + *length, (size_t)input.size, job))
            *length += (size_t)input.size;
        input_free(&input);
    }
    return bytes;
}

/* Old slices are deleted at the front and a killed run is cut at the back, so the first record can start
 * anywhere. It is where the most records hold their own size. */
static size_t find_alignment(const unsigned char *bytes, size_t length, size_t *sound) {
    size_t best = 0;
    *sound = 0;
    for (size_t start = 0; start < RECORD_SIZE; start++) {
        size_t count = 0;
        for (size_t at = start; at + RECORD_SIZE <= length; at += RECORD_SIZE)
            count += field(bytes + at, AT_SIZE, 2) == RECORD_SIZE;
        best = count > *sound ? start : best;
        *sound = MAX(*sound, count);
    }
    return best;
}

static int compare_marks(const void *left, const void *right) {
    const Mark *a = left, *b = right;
    if (a->model_id != b->model_id)
        return a->model_id < b->model_id ? -1 : 1;
    return a->ticks != b->ticks ? (a->ticks < b->ticks ? -1 : 1)
                                : (a->order > b->order) - (a->order < b->order);
}

/* An iteration-end mark closes one iteration and opens the next; after it, model-end marks are ignored. */
static void pair_marks(const Mark *marks, size_t count, Iterations *iterations, Job *job) {
    int64_t opened = KEY_NULL, index = 0;
    bool looping = false;
    for (size_t i = 0; i < count; i++) {
        const Mark *mark = &marks[i];
        if (i == 0 || mark->model_id != marks[i - 1].model_id) {
            opened = KEY_NULL;
            index = 0;
            looping = false;
        }
        bool closes = mark->tag == TAG_ITERATION_END || (mark->tag == TAG_MODEL_END && !looping);
        if (closes && opened != KEY_NULL)
            iterations_add(iterations,
                           (Iteration){mark->model_id, ++index, KEY_NULL, opened, mark->ticks - opened}, job);
        if (mark->tag == TAG_MODEL_START || mark->tag == TAG_ITERATION_END) {
            opened = mark->ticks;
            looping = mark->tag == TAG_ITERATION_END;
        } else if (closes) {
            opened = KEY_NULL;
        }
    }
}

/* Returns whether the files hold any record. */
static bool read_iterations(const Source *source, Iterations *iterations, Job *job) {
    size_t length, sound, count = 0;
    unsigned char *bytes = read_stream(&source->files, &length, job);
    Mark *marks = job_stopped(job) ? NULL : budget_alloc(length / RECORD_SIZE, sizeof *marks, job);
    for (size_t at = find_alignment(bytes, length, &sound); marks && at + RECORD_SIZE <= length;
         at += RECORD_SIZE) {
        const unsigned char *record = bytes + at;
        uint64_t model_id = field(record, AT_MODEL, 8), ticks = field(record, AT_TICKS, 8);
        if (record[AT_KIND] == KIND_STEP_MARK && field(record, AT_SIZE, 2) == RECORD_SIZE &&
            model_id < NUMBER_LIMIT && ticks < NUMBER_LIMIT)
            marks[count++] =
                (Mark){(int64_t)model_id, (int64_t)ticks, at, (uint16_t)field(record, AT_TAG, 2)};
    }
    if (marks && sound * RECORD_SIZE < length)
        notices_add(job->notices, (Notice){.severity = SEVERITY_WARNING, .file = source->files.items[0]},
                    "%zu bytes are not part of a whole record and are skipped", length - sound * RECORD_SIZE);
    if (count > 0) {
        qsort(marks, count, sizeof *marks, compare_marks);
        pair_marks(marks, count, iterations, job);
    }
    budget_free(marks);
    budget_free(bytes);
    return sound > 0;
}

void ts_track_witness(Profile *profile, const Source *source, Evidence *evidence, Job *job) {
    (void)profile;
    Iterations iterations = {0};
    evidence->found = evidence->exact = read_iterations(source, &iterations, job);
    evidence->remark = evidence->found ? NULL : "holds no record";
    iterations_witness(&iterations, evidence);
    iterations_free(&iterations);
}

Table *ts_track_open(Profile *profile, const Source *source, const char *table, Job *job) {
    (void)profile;
    (void)table;
    Iterations iterations = {0};
    if (!read_iterations(source, &iterations, job))
        job_set_error(job, ERROR_NO_DATA, "%s holds no record", source->files.items[0]);
    iterations_order(&iterations);
    device_clock_convert(&iterations, source->files.items[0], job);
    return iterations_table(&iterations, job);
}

/* Sorts the lists of a trace. Its items are large, so each sort reads its keys from them once. */
#include "base/budget.h"
#include "base/parallel.h"
#include "model/trace/trace.h"
#include "query/sort.h"

typedef struct {
    const char *first;
    size_t item_size;
    bool narrow, descending;
} Field;

static int64_t key_of(Field field, size_t item) {
    const void *own = field.first + item * field.item_size;
    int64_t key = field.narrow ? *(const uint32_t *)own : *(const int64_t *)own;
    return field.descending ? ~key : key;
}

bool trace_sort(Rows *rows, const void *items, size_t item_size, size_t offset, bool narrow, bool descending,
                Job *job) {
    enum { FETCHED_AHEAD = 32 };
    if (rows->count == 0)
        return !job_stopped(job);
    const Field field = {(const char *)items + offset, item_size, narrow, descending};
    size_t ordered = 1, count = rows->count;
    while (ordered < count &&
           key_of(field, rows_at(rows, ordered - 1)) <= key_of(field, rows_at(rows, ordered)))
        ordered++;
    KeyedRow *keyed = ordered < count ? budget_alloc(count, sizeof *keyed, job) : NULL;
    for (size_t i = 0; keyed && i < count; i++) {
        __builtin_prefetch(field.first + rows_at(rows, MIN(i + FETCHED_AHEAD, count - 1)) * item_size);
        keyed[i] = (KeyedRow){key_of(field, rows_at(rows, i)), (uint32_t)rows_at(rows, i)};
    }
    if (keyed && sort_keyed(keyed, count, job) && BUDGET_RESERVE(rows->index, count, job))
        for (size_t i = 0; i < count; i++)
            rows->index[i] = keyed[i].row;
    budget_free(keyed);
    return !job_stopped(job);
}

typedef struct {
    KeyedRow *spans; /* keyed by start */
    size_t count;
    size_t first; /* in the trace's order */
} LaneSpans;

typedef struct {
    Trace *trace;
    LaneSpans *lanes;
    Job *job;
} Ordering;

static bool contains_first(const Span *a, const Span *b) {
    return a->duration != b->duration ? a->duration > b->duration : a->kind < b->kind;
}

/* Few spans share a lane and a start, so those are put in order one by one, within a bound on the work. */
static bool order_lane(void *context, size_t number) {
    enum { FARTHEST_MOVE = 256 };
    const Ordering *ordering = context;
    const LaneSpans *lane = &ordering->lanes[number];
    const Span *spans = ordering->trace->spans;
    uint32_t *order = ordering->trace->order.index + lane->first;
    if (!sort_keyed(lane->spans, lane->count, ordering->job))
        return false;
    for (size_t i = 0; i < lane->count; i++) {
        KeyedRow moving = lane->spans[i];
        size_t at = i;
        for (; at > 0 && lane->spans[at - 1].key == moving.key && i - at < FARTHEST_MOVE &&
               contains_first(&spans[moving.row], &spans[order[at - 1]]);
             at--)
            order[at] = order[at - 1];
        order[at] = moving.row;
    }
    return true;
}

bool trace_order_spans(Trace *trace, Job *job) {
    LaneSpans *lanes = budget_zeroed(trace->lane_count, sizeof *lanes, job);
    if (!lanes)
        return false;
    for (uint32_t i = 0; i < trace->span_count && job->error == ERROR_NONE; i++) {
        const Span *span = &trace->spans[i];
        if (span->kind < SPAN_IGNORED && span->start != KEY_NULL && span->duration != KEY_NULL)
            BUDGET_APPEND(lanes[span->lane].spans, lanes[span->lane].count, job, (KeyedRow){span->start, i});
    }
    size_t count = 0;
    for (size_t i = 0; i < trace->lane_count; count += lanes[i++].count)
        lanes[i].first = count;
    trace->order.index = budget_alloc(count, sizeof *trace->order.index, job);
    if (parallel_run(trace->lane_count, order_lane, &(Ordering){trace, lanes, job}, job))
        trace->order.count = count;
    for (size_t i = 0; i < trace->lane_count; i++)
        budget_free(lanes[i].spans);
    budget_free(lanes);
    return !job_stopped(job);
}

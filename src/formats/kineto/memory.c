/* `[memory]` instants. Each is a sample, and allocates or frees a block for the operator around it. An
 * `[OutOfMemory]` instant is a sample too. */
#include "model/tables/memory.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/budget.h"
#include "formats/kineto/kineto.h"
#include "model/profile/trace_cache.h"
#include "model/trace/stack_writer.h"
#include "table/id_map.h"

/* By lane and start, the longer first, so that an operator comes after those around it. */
static bool list_operators(const Trace *trace, Rows *operators, Job *job) {
    *operators = (Rows){0, budget_alloc(trace->span_count, sizeof *operators->index, job)};
    for (uint32_t i = 0; operators->index && i < trace->span_count; i++)
        if (trace->spans[i].kind == SPAN_OPERATOR && trace->spans[i].start != KEY_NULL &&
            trace->spans[i].duration != KEY_NULL)
            operators->index[operators->count++] = i;
    return operators->count > 0 && SORT_DESCENDING_BY(operators, trace->spans, duration, job) &&
           SORT_BY(operators, trace->spans, start, job) && SORT_BY(operators, trace->spans, lane, job);
}

static bool has_begun(const Span *span, const MemoryEvent *event) {
    return span->lane != event->lane ? span->lane < event->lane : span->start <= event->time;
}

static bool has_ended(const Span *span, const MemoryEvent *event) {
    return span->lane != event->lane || span->start + span->duration < event->time;
}

/* By event: the innermost operator under way on its thread. NULL without operators; else from
 * budget_alloc. */
static uint32_t *find_owners(const Trace *trace, const Rows *by_time, Job *job) {
    Rows operators, events = {0};
    bool ordered = list_operators(trace, &operators, job) && rows_copy(&events, by_time, job) &&
                   SORT_BY(&events, trace->memory_events, lane, job);
    uint32_t *owners = ordered ? budget_alloc(events.count, sizeof *owners, job) : NULL;
    /* The operators already passed are needed no more, so their places hold the stack of those begun. */
    uint32_t *stack = operators.index;
    for (size_t i = 0, next = 0, depth = 0; owners && i < events.count; i++) {
        const MemoryEvent *event = &trace->memory_events[rows_at(&events, i)];
        while (next < operators.count && has_begun(&trace->spans[stack[next]], event))
            stack[depth++] = stack[next++];
        while (depth > 0 && has_ended(&trace->spans[stack[depth - 1]], event))
            depth--;
        owners[rows_at(&events, i)] = depth > 0 ? stack[depth - 1] : NO_INDEX;
    }
    rows_free(&operators);
    rows_free(&events);
    return owners;
}

static const MemoryEvent *event_at(const Trace *trace, const Rows *events, size_t i) {
    return &trace->memory_events[rows_at(events, i)];
}

static int64_t device_of(const MemoryEvent *event) {
    return event->device_type == TORCH_CPU ? KEY_NULL : event->device;
}

static int64_t change_of(const MemoryEvent *event) {
    return event->failed || event->change == KEY_NULL ? 0 : event->change;
}

static bool lacks_totals(const Trace *trace) {
    for (size_t i = 0; i < trace->memory_event_count; i++)
        if (trace->memory_events[i].allocated != KEY_NULL)
            return false;
    return true;
}

/* Before 1.10, PyTorch wrote only sizes. By place in `events`: the least that its device can have held then,
 * or KEY_NULL for the host. From budget_alloc. */
static int64_t *add_up_totals(const Trace *trace, const Rows *events, Job *job) {
    struct {
        int64_t sum, lowest;
    } *series = NULL;
    size_t count = 0;
    IdMap places = {0};
    int64_t *totals = budget_alloc(events->count, sizeof *totals, job);
    for (size_t i = 0; totals && i < events->count; i++) {
        const MemoryEvent *event = event_at(trace, events, i);
        totals[i] = KEY_NULL;
        if (event->device_type == TORCH_CPU)
            continue;
        uint32_t place = id_map_offer(&places, MAX(event->device, 0), (uint32_t)count, job);
        if (place == NO_INDEX || !BUDGET_RESERVE(series, count + 1, job))
            break;
        if (place == count) {
            series[place].sum = series[place].lowest = 0;
            count++;
        }
        Wide sum = (Wide)series[place].sum + change_of(event);
        totals[i] = series[place].sum = (int64_t)MAX(MIN(sum, NUMBER_LIMIT / 4), -NUMBER_LIMIT / 4);
        series[place].lowest = MIN(series[place].lowest, totals[i]);
    }
    for (size_t i = 0; series && totals && job->error == ERROR_NONE && i < events->count; i++)
        if (totals[i] != KEY_NULL)
            totals[i] -= series[id_map_get(&places, MAX(event_at(trace, events, i)->device, 0))].lowest;
    id_map_free(&places);
    budget_free(series);
    return totals;
}

/* `at_least` stands in for a missing total, unless it is KEY_NULL. */
static void add_event(MemoryRows *rows, const MemoryEvent *event, const char *owner, int64_t at_least) {
    char component[NUMBER_TEXT_SIZE + sizeof COMPONENT_AT_LEAST] = COMPONENT_HOST;
    if (event->device_type != TORCH_CPU)
        snprintf(component, sizeof component, "%s:%" PRId64 "%s",
                 event->device_type == TORCH_CUDA ? "CUDA" : "device", MAX(event->device, 0),
                 at_least == KEY_NULL ? "" : COMPONENT_AT_LEAST);
    MemorySample after = {component,       event->time, at_least == KEY_NULL ? event->allocated : at_least,
                          event->reserved, KEY_NULL,    device_of(event)};
    memory_add_event(rows, after, owner, event->address, change_of(event));
}

static Table *open_rows(const Profile *profile, const Source *source, const char *table, const Trace *trace,
                        const Rows *events, Job *job) {
    MemoryRows rows;
    memory_rows_init(&rows, profile, table, job);
    uint32_t *owners = events->count > 0 && rows.of_blocks ? find_owners(trace, events, job) : NULL;
    int64_t *totals = events->count > 0 && lacks_totals(trace) ? add_up_totals(trace, events, job) : NULL;
    for (size_t i = 0; i < events->count && job->error == ERROR_NONE; i++) {
        uint32_t owner = owners ? owners[rows_at(events, i)] : NO_INDEX;
        add_event(&rows, event_at(trace, events, i),
                  owner == NO_INDEX ? NULL : trace_text(trace, trace->spans[owner].name),
                  totals ? totals[i] : KEY_NULL);
    }
    budget_free(totals);
    budget_free(owners);
    return memory_rows_finish(&rows, source->files.items[0]);
}

static Table *open_failures(const Profile *profile, const Trace *trace, const Rows *events, Job *job) {
    Sheet sheet;
    memory_failures_init(&sheet, job);
    StackWriter writer;
    stack_writer_init(&writer, trace, job);
    uint32_t *owners = NULL;
    int64_t sample = 0;
    for (size_t i = 0; i < events->count && job->error == ERROR_NONE; i++) {
        const MemoryEvent *event = event_at(trace, events, i);
        if (!profile_owns_device(profile, device_of(event)))
            continue;
        sample++;
        if (!event->failed)
            continue;
        owners = owners ? owners : find_owners(trace, events, job);
        uint32_t owner = owners ? owners[rows_at(events, i)] : NO_INDEX;
        int64_t stack = owner == NO_INDEX ? KEY_NULL : stack_writer_stack(&writer, owner);
        memory_add_failure(&sheet,
                           (MemoryFailure){sample, event->change, KEY_NULL, KEY_NULL, event->allocated,
                                           event->reserved, event->time,
                                           stack == KEY_NULL ? NULL : dict_text(writer.texts, stack).bytes});
    }
    budget_free(owners);
    stack_writer_free(&writer);
    return memory_failures_finish(&sheet, profile, job);
}

Table *kineto_memory_open(Profile *profile, const Source *source, const char *table, Job *job) {
    Trace *trace = trace_acquire(source, job);
    Rows events = {trace ? trace->memory_event_count : 0, NULL};
    Table *opened = NULL;
    if (trace && SORT_BY(&events, trace->memory_events, time, job))
        opened = events.count > 0 && text_equal(table, OOM_TABLE)
                     ? open_failures(profile, trace, &events, job)
                     : open_rows(profile, source, table, trace, &events, job);
    rows_free(&events);
    trace_release(trace);
    return opened;
}

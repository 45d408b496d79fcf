/* `[memory]` instants. Each is a sample, and allocates or frees a block for the operator around it. */
#include "opscope/profile/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "opscope/base/budget.h"
#include "opscope/profile/kineto/events.h"
#include "opscope/profile/trace/trace.h"

enum { ARG_BYTES = FIRST_ARG, ARG_ADDRESS, ARG_DEVICE_TYPE, ARG_DEVICE, ARG_ALLOCATED, ARG_RESERVED };
static const char *const ARG_NAMES[] = {"Bytes",           "Addr",          "Device Type", "Device Id",
                                        "Total Allocated", "Total Reserved"};

enum { DEVICE_CPU, DEVICE_CUDA };

/* What operators and instants start with. */
typedef struct {
    int64_t time, length;
    size_t order;            /* in the file */
    int64_t thread, op_name; /* codes */
} Moment;

typedef struct {
    Moment at;
    int64_t change, address, device_type, device, allocated, reserved;
} Instant;

typedef struct {
    KinetoScan scan;
    bool with_operators;
    Moment *operators;
    size_t operator_count;
    Instant *instants;
    size_t instant_count;
} Reading;

static void take_event(void *context, const TraceEvent *event) {
    Reading *reading = context;
    KinetoScan *scan = &reading->scan;
    Slice category = event_text(event, FIELD_CAT);
    if (slice_is(event_text(event, FIELD_NAME), "[memory]")) {
        if (BUDGET_RESERVE(reading->instants, reading->instant_count + 1, scan->job)) {
            Moment at = {event_nanoseconds(event, FIELD_TS), 0, reading->instant_count,
                         kineto_intern(scan, event, FIELD_TID), -1};
            reading->instants[reading->instant_count++] = (Instant){at,
                                                                    event_integer(event, ARG_BYTES),
                                                                    event_integer(event, ARG_ADDRESS),
                                                                    event_integer(event, ARG_DEVICE_TYPE),
                                                                    event_integer(event, ARG_DEVICE),
                                                                    event_integer(event, ARG_ALLOCATED),
                                                                    event_integer(event, ARG_RESERVED)};
        }
    } else if (reading->with_operators && (slice_is(category, "cpu_op") || slice_is(category, "Operator"))) {
        Moment call = {event_nanoseconds(event, FIELD_TS), event_nanoseconds(event, FIELD_DUR),
                       reading->operator_count, kineto_intern(scan, event, FIELD_TID),
                       kineto_intern(scan, event, FIELD_NAME)};
        if (call.time != KEY_NULL && call.length >= 0 &&
            BUDGET_RESERVE(reading->operators, reading->operator_count + 1, scan->job))
            reading->operators[reading->operator_count++] = call;
    }
}

/* The longer first, so that an operator comes after those around it. */
static int by_time(const void *left, const void *right) {
    const Moment *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->length != b->length)
        return a->length > b->length ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static int by_thread(const void *left, const void *right) {
    const Moment *a = left, *b = right;
    return a->thread != b->thread ? (a->thread < b->thread ? -1 : 1) : by_time(a, b);
}

/* Gives each instant the innermost operator under way on its thread. */
static void find_owners(Reading *reading) {
    qsort(reading->operators, reading->operator_count, sizeof(Moment), by_thread);
    qsort(reading->instants, reading->instant_count, sizeof(Instant), by_thread);
    /* The operators already passed are needed no more, so their places hold the stack of those begun. */
    Moment *stack = reading->operators;
    size_t next = 0, depth = 0;
    for (size_t i = 0; i < reading->instant_count; i++) {
        Moment *at = &reading->instants[i].at;
        while (next < reading->operator_count &&
               (stack[next].thread < at->thread ||
                (stack[next].thread == at->thread && stack[next].time <= at->time)))
            stack[depth++] = stack[next++];
        while (depth > 0 && (stack[depth - 1].thread != at->thread ||
                             stack[depth - 1].time + stack[depth - 1].length < at->time))
            depth--;
        at->op_name = depth > 0 ? stack[depth - 1].op_name : -1;
    }
}

static void add_instant(MemoryRows *rows, const KinetoScan *scan, const Instant *instant) {
    char component[NUMBER_TEXT_SIZE] = COMPONENT_HOST;
    bool on_host = instant->device_type == DEVICE_CPU;
    if (!on_host)
        snprintf(component, sizeof component, "%s:%" PRId64,
                 instant->device_type == DEVICE_CUDA ? "CUDA" : "device", MAX(instant->device, 0));
    MemorySample after = {component,          trace_time_from_base(instant->at.time, scan->base),
                          instant->allocated, instant->reserved,
                          KEY_NULL,           on_host ? KEY_NULL : instant->device};
    memory_add_event(rows, after, kineto_text(scan, instant->at.op_name), instant->address, instant->change);
}

Table *kineto_memory_open(Profile *profile, const Source *source, const char *table, Job *job) {
    MemoryRows rows;
    memory_rows_init(&rows, profile, table, job);
    Reading reading = {.with_operators = rows.of_blocks};
    TraceSink sink = {ARG_NAMES, COUNT_OF(ARG_NAMES), take_event, .context = &reading};
    if (kineto_scan(source, sink, job) && reading.instant_count > 0) {
        if (reading.operator_count > 0)
            find_owners(&reading);
        qsort(reading.instants, reading.instant_count, sizeof(Instant), by_time);
        for (size_t i = 0; i < reading.instant_count; i++)
            add_instant(&rows, &reading.scan, &reading.instants[i]);
    }
    budget_free(reading.operators);
    budget_free(reading.instants);
    dict_release(reading.scan.texts);
    return memory_rows_finish(&rows, source->files.items[0]);
}

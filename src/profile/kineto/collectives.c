/* NCCL's kernels. Since 2024 their arguments name the operation, its group and its input. */
#include <string.h>

#include "opscope/base/budget.h"
#include "opscope/profile/communication.h"
#include "opscope/profile/kineto/events.h"
#include "opscope/profile/trace/trace.h"

enum { ARG_TYPE = FIRST_ARG, ARG_GROUP, ARG_DATA_TYPE, ARG_ELEMENTS, ARG_GROUP_SIZE };
static const char *const ARG_NAMES[] = {"Collective name", "Process Group Name", "dtype", "In msg nelems",
                                        "Group size"};

typedef struct {
    int64_t name, type, group, data_type; /* codes */
    int64_t start, duration, elements, group_size;
} Kernel;

typedef struct {
    KinetoScan scan;
    Kernel *kernels;
    size_t count;
} Reading;

static void take_event(void *context, const TraceEvent *event) {
    Reading *reading = context;
    KinetoScan *scan = &reading->scan;
    Slice name = event_text(event, FIELD_NAME);
    if (!slice_is_any_case(event_text(event, FIELD_CAT), "kernel") ||
        !(event_has(event, ARG_TYPE) || (name.length > 4 && memcmp(name.bytes, "nccl", 4) == 0)) ||
        !BUDGET_RESERVE(reading->kernels, reading->count + 1, scan->job))
        return;
    reading->kernels[reading->count++] =
        (Kernel){kineto_intern(scan, event, FIELD_NAME), kineto_intern(scan, event, ARG_TYPE),
                 kineto_intern(scan, event, ARG_GROUP),  kineto_intern(scan, event, ARG_DATA_TYPE),
                 event_nanoseconds(event, FIELD_TS),     event_nanoseconds(event, FIELD_DUR),
                 event_integer(event, ARG_ELEMENTS),     event_integer(event, ARG_GROUP_SIZE)};
}

static void add_kernel(CommunicationRows *rows, const KinetoScan *scan, const Kernel *kernel) {
    Collective collective = collective_blank();
    collective.name = kernel->name < 0 ? "" : kineto_text(scan, kernel->name);
    collective.type = kineto_text(scan, kernel->type);
    collective.group = kineto_text(scan, kernel->group);
    collective.data_type = kineto_text(scan, kernel->data_type);
    collective.start = trace_time_from_base(kernel->start, scan->base);
    collective.times[TIME_ELAPSED] = kernel->duration < 0 ? KEY_NULL : kernel->duration;
    collective.elements = kernel->elements;
    collective.group_size = kernel->group_size;
    communication_add_collective(rows, &collective);
}

Table *kineto_collectives_open(Profile *profile, const Source *source, const char *table, Job *job) {
    Reading reading = {0};
    CommunicationRows rows;
    communication_rows_init(&rows, table, job);
    bool scanned = kineto_scan(
        source, (TraceSink){ARG_NAMES, COUNT_OF(ARG_NAMES), take_event, .context = &reading}, job);
    for (size_t i = 0; scanned && i < reading.count; i++)
        add_kernel(&rows, &reading.scan, &reading.kernels[i]);
    budget_free(reading.kernels);
    dict_release(reading.scan.texts);
    return collectives_with_steps(communication_rows_finish(&rows, source->files.items[0]), profile, job);
}

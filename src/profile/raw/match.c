/* Finds the host's launch of each execution on the device. */
#include "opscope/profile/raw/capture.h"

enum { STREAM_COUNT = 1 << 16 };

int raw_compare_tasks(const void *left, const void *right) {
    const TaskId *a = left, *b = right;
    return a->ticks != b->ticks ? COMPARE(a->ticks, b->ticks) : COMPARE(a->batch, b->batch);
}

/* Batches that share their low bits are still matched in turn. */
int64_t raw_task_key(uint16_t stream, uint16_t task, uint32_t context, uint32_t batch) {
    enum { CONTEXT_BITS = 17, BATCH_BITS = 14 };
    uint64_t own_context =
        context == NO_CONTEXT ? 0 : MIN((uint64_t)context + 1, (UINT64_C(1) << CONTEXT_BITS) - 1);
    uint64_t uses = (uint64_t)(batch % (1 << BATCH_BITS)) << CONTEXT_BITS | own_context;
    return (int64_t)(uses << 32 | (uint64_t)stream << 16 | task);
}

static TaskId *task_at(void *tasks, size_t size, size_t index) {
    return (TaskId *)((char *)tasks + index * size);
}

void raw_give_batches(const RawCapture *capture, void *tasks, size_t count, size_t size, Flips *flips) {
    struct {
        uint32_t batch, after_latest; /* one more than the index of its latest task since a flip */
    } *streams = budget_zeroed(STREAM_COUNT, sizeof *streams, capture->job);
    uint32_t *after_previous = streams ? budget_alloc(count, sizeof *after_previous, capture->job) : NULL;
    LIST_SORT(*flips, raw_compare_tasks);
    size_t flip_count = capture->settings.batched ? flips->count : 0;
    for (size_t i = 0, next_flip = 0; after_previous && i <= count; i++) {
        for (; next_flip < flip_count &&
               (i == count || flips->items[next_flip].id.ticks <= task_at(tasks, size, i)->ticks);
             next_flip++) {
            const Flip *flip = &flips->items[next_flip];
            uint32_t batch = ++streams[flip->id.stream].batch;
            /* The ids can wrap some tasks before the flip is recorded. */
            for (uint32_t after = streams[flip->id.stream].after_latest;
                 flip->number != STREAM_DESTROYED && after > 0 &&
                 task_at(tasks, size, after - 1)->task < flip->id.task;
                 after = after_previous[after - 1])
                task_at(tasks, size, after - 1)->batch = batch;
            streams[flip->id.stream].after_latest = 0;
        }
        if (i == count)
            break;
        TaskId *task = task_at(tasks, size, i);
        task->batch = streams[task->stream].batch;
        after_previous[i] = streams[task->stream].after_latest;
        streams[task->stream].after_latest = (uint32_t)i + 1;
    }
    budget_free(after_previous);
    budget_free(streams);
}

static void add_kernel(RawCapture *capture, const Execution *execution, uint32_t launch) {
    LIST_ADD(capture->kernels, capture->job,
             (RawKernel){execution->id.ticks, execution->end, launch, {NO_INDEX, NO_INDEX}});
}

/* Without the host's records, the queue that a task ran from still says whether it is a kernel. */
static void take_unnamed(RawCapture *capture) {
    static const char *const CORES[] = {"AI_CORE", "AI_CPU", "AI_VECTOR_CORE"};
    uint32_t name = raw_text(capture, "(unnamed)");
    for (const Execution *execution = capture->executions.items;
         execution && execution < capture->executions.items + capture->executions.count; execution++) {
        if (execution->context != NO_CONTEXT || execution->sqe_type >= COUNT_OF(CORES))
            continue;
        add_kernel(capture, execution, (uint32_t)capture->launches.count);
        LIST_ADD(capture->launches, capture->job,
                 (Launch){execution->id.stream, execution->id.task, NO_CONTEXT, 0, name, name,
                          raw_text(capture, CORES[execution->sqe_type]), NO_INDEX, NO_INDEX, NO_INDEX,
                          NO_INDEX, .repeats = false});
    }
    raw_note(
        capture, SEVERITY_WARNING, capture->kernels.count,
        "host/data names no kernel of this device: they are unnamed, and vector kernels may read AI_CORE");
}

/* The launches of one key form a chain from the first, which also keeps the place of the next to be used. */
typedef struct {
    uint32_t next, cursor;
} Link;

static void match_in_turn(RawCapture *capture, Link *links) {
    IdMap firsts = {0};
    for (uint32_t i = 0; i < capture->launches.count && capture->job->error == ERROR_NONE; i++) {
        const Launch *launch = &capture->launches.items[i];
        uint32_t first =
            id_map_offer(&firsts, raw_task_key(launch->stream, launch->task, launch->context, launch->batch),
                         i, capture->job);
        links[i] = (Link){NO_INDEX, i};
        if (first != i && first != NO_INDEX)
            links[first].cursor = links[links[first].cursor].next = i;
    }
    for (uint32_t i = 0; i < capture->launches.count; i++)
        links[i].cursor = i;
    size_t used = 0;
    for (size_t i = 0; i < capture->executions.count && capture->job->error == ERROR_NONE; i++) {
        const Execution *execution = &capture->executions.items[i];
        uint32_t first = id_map_get(&firsts, raw_task_key(execution->id.stream, execution->id.task,
                                                          execution->context, execution->id.batch));
        if (first == NO_INDEX)
            continue;
        uint32_t turn = links[first].cursor;
        if (turn != NO_INDEX) {
            links[first].cursor = links[turn].next;
            add_kernel(capture, execution, turn);
            used++;
        } else if (capture->launches.items[first].repeats && links[first].next == NO_INDEX) {
            add_kernel(capture, execution, first);
        }
    }
    id_map_free(&firsts);
    raw_note(capture, SEVERITY_INFO, capture->launches.count - used,
             "kernels that were launched and are not in the task log are left out");
}

void raw_match(RawCapture *capture) {
    Link *links = budget_zeroed(capture->launches.count, sizeof *links, capture->job);
    if (capture->launches.count == 0)
        take_unnamed(capture);
    else if (links)
        match_in_turn(capture, links);
    budget_free(links);
    LIST_FREE(capture->executions);
}

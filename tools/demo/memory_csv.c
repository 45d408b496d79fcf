#include "memory_csv.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    KB = 1024,
    MB = KB * KB,
    BLOCK_UNIT = 512,
    SEGMENT = 20 * MB,
    RUNTIME_BYTES = 600 * MB, /* what the process takes besides the allocator */
    STATE_PER_WEIGHT = 6,     /* a weight, its gradient, and two moments of twice the width */
};

typedef struct {
    const Span *owner;
    int64_t size, start_ns, end_ns, total_after;
} Block;

typedef struct {
    int64_t time_ns, change;
    Block *block;
} Event;

void memory_csv_open(MemoryCsv *csv, const char *folder, int device) {
    *csv = (MemoryCsv){.device = device};
    output_open(&csv->samples, folder, SAMPLES_FILE_NAME);
    output_open(&csv->blocks, folder, BLOCKS_FILE_NAME);
    fputs("Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type\r\n",
          csv->samples.stream);
    fputs("Name,Size(KB),Allocation Time(us),Release Time(us),Duration(us),Allocation Total Allocated(MB),"
          "Device Type\r\n",
          csv->blocks.stream);
}

static int64_t round_up(int64_t bytes, int64_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

/* An activation lives until its gradient has been computed; anything else, as long as its operator. */
static int64_t release_ns(const Step *step, const Span *owner) {
    for (const Span *node = owner; node < step->spans + step->span_count; node++)
        if (node->forward == owner)
            return node->end_ns;
    return owner->end_ns;
}

static int compare_times(const void *left, const void *right) {
    const Event *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static void write_sample(MemoryCsv *csv, int64_t time_ns, int64_t allocated) {
    int64_t reserved = MAX(csv->reserved, round_up(allocated, SEGMENT));
    if (reserved > csv->reserved)
        fprintf(csv->samples.stream, "APP," MILLI_FORMAT "\t,,%" PRId64 ",NPU:%d\r\n", MILLI(time_ns),
                (reserved + RUNTIME_BYTES) / MB, csv->device);
    csv->reserved = reserved;
    fprintf(csv->samples.stream, "PTA," MILLI_FORMAT "\t,%.17g,%" PRId64 ",NPU:%d\r\n", MILLI(time_ns),
            (double)allocated / MB, reserved / MB, csv->device);
}

void memory_csv_write_step(MemoryCsv *csv, const Step *step) {
    Block blocks[MAX_TASKS];
    Event events[2 * MAX_TASKS] = {0};
    size_t count = 0;
    int64_t allocated = 0; /* at first, the model's state, which is older than the capture */
    for (const Task *task = step->tasks; task < step->tasks + step->task_count; task++) {
        const Operator *row = task->launcher->row;
        const Span *owner = task->launcher->parent;
        int64_t size = round_up(tensors_bytes(row->outputs), BLOCK_UNIT);
        allocated += row->core == COLLECTIVE ? tensors_bytes(row->inputs) * STATE_PER_WEIGHT : 0;
        if (size == 0 || row->phase == UPDATE || row->phase == ACCUMULATE) /* those two work in place */
            continue;
        Block *block = &blocks[count];
        *block = (Block){owner, size, task->launcher->start_ns, release_ns(step, owner), 0};
        events[2 * count] = (Event){block->start_ns, size, block};
        events[2 * count++ + 1] = (Event){block->end_ns, -size, NULL};
    }
    qsort(events, 2 * count, sizeof *events, compare_times);
    for (const Event *event = events; event < events + 2 * count; event++) {
        allocated += event->change;
        write_sample(csv, event->time_ns, allocated);
        if (event->block)
            event->block->total_after = allocated;
    }
    for (const Block *block = blocks; block < blocks + count; block++)
        fprintf(csv->blocks.stream,
                "%s,%.17g," MILLI_FORMAT "\t," MILLI_FORMAT "\t," MILLI_FORMAT "\t,%.17g,NPU:%d\r\n",
                block->owner->name, (double)block->size / KB, MILLI(block->start_ns), MILLI(block->end_ns),
                MILLI(block->end_ns - block->start_ns), (double)block->total_after / MB, csv->device);
}

void memory_csv_close(MemoryCsv *csv) {
    output_close(&csv->samples);
    output_close(&csv->blocks);
}

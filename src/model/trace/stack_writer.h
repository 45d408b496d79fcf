/* Puts a trace's stacks into words, once for each distinct one. */
#pragma once

#include "model/trace/trace.h"

typedef struct {
    const Trace *trace;
    Dict *texts; /* the results are codes of this */
    Dict *asked;
    uint32_t *answers;
    IdMap frame_codes; /* parts of `texts`, by a name and whether it is a layer's */
    uint32_t *parts;   /* of the stack at hand */
    size_t part_count;
    Buffer scratch;
    Job *job;
} StackWriter;

typedef enum { ORIGIN_NONE, ORIGIN_OWN, ORIGIN_FORWARD } StackOrigin;

void stack_writer_init(StackWriter *writer, const Trace *trace, Job *job);
void stack_writer_free(StackWriter *writer);

/* The span whose stack is the task's, or NO_INDEX. */
uint32_t task_anchor(const Trace *trace, const DeviceTask *task);
/* Each takes a span, or NO_INDEX. */
StackOrigin stack_origin(const Trace *trace, uint32_t span);
int64_t stack_writer_stack(StackWriter *writer, uint32_t span);
/* KEY_NULL when no module contains it, nor its forward operator. */
int64_t stack_writer_layer(StackWriter *writer, uint32_t span);

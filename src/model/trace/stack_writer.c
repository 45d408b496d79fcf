#include "model/trace/stack_writer.h"

#include <stdlib.h>
#include <string.h>

#include "base/budget.h"
#include "model/trace/frames.h"

/* All that a text depends on. */
typedef struct {
    uint32_t call_stack, forward_path, path, is_layer, has_python;
} Question;

void stack_writer_init(StackWriter *writer, const Trace *trace, Job *job) {
    *writer = (StackWriter){trace, dict_new_for_paths(), dict_new(), .job = job};
}

void stack_writer_free(StackWriter *writer) {
    dict_release(writer->texts);
    dict_release(writer->asked);
    budget_free(writer->parts);
    id_map_free(&writer->frame_codes);
    budget_free(writer->answers);
    buffer_free(&writer->scratch);
}

uint32_t task_anchor(const Trace *trace, const DeviceTask *task) {
    return task->captured != NO_INDEX ? task->captured : trace->launches_nest ? task->launch : task->owner;
}

static uint32_t call_stack_of(const Trace *trace, const Span *span) {
    if (span->kind != SPAN_API)
        return span->kind == SPAN_MSTX ? NO_INDEX : span->detail;
    return span->parent != NO_INDEX ? trace->spans[span->parent].detail : NO_INDEX;
}

static bool has_python(const Trace *trace, const Span *span) {
    return span->under_python || call_stack_of(trace, span) != NO_INDEX;
}

StackOrigin stack_origin(const Trace *trace, uint32_t span) {
    if (span == NO_INDEX)
        return ORIGIN_NONE;
    uint32_t forward = trace->spans[span].forward;
    if (has_python(trace, &trace->spans[span]))
        return ORIGIN_OWN;
    return forward != NO_INDEX && has_python(trace, &trace->spans[forward]) ? ORIGIN_FORWARD : ORIGIN_NONE;
}

static void add_part(StackWriter *writer, int64_t part) {
    if (part >= 0)
        BUDGET_APPEND(writer->parts, writer->part_count, writer->job, (uint32_t)part);
}

static void add_frames(StackWriter *writer, const char *stack) {
    for (; *stack; stack += *stack == ';') {
        Slice frame = {stack, strcspn(stack, ";")};
        add_part(writer, dict_part(writer->texts, frame, writer->job));
        stack += frame.length;
    }
}

/* Each name is tidied once. A blank one is no frame. */
static void add_name(StackWriter *writer, uint32_t name, size_t skipped) {
    const uint32_t blank = NO_INDEX - 1;
    int64_t key = (int64_t)name * 2 + (skipped > 0);
    uint32_t part = id_map_get(&writer->frame_codes, key);
    if (part == NO_INDEX) {
        Buffer *frame = &writer->scratch;
        buffer_truncate(frame, 0);
        stack_add_frame(frame, slice_of(trace_text(writer->trace, name) + skipped));
        part = frame->length > 0 ? (uint32_t)dict_part(writer->texts, slice_of(frame->data), writer->job)
                                 : blank;
        id_map_offer(&writer->frame_codes, key, part, writer->job);
    }
    add_part(writer, part < blank ? (int64_t)part : -1);
}

/* A path is no deeper than spans are nested. */
static void add_path(StackWriter *writer, uint32_t node, size_t skipped) {
    if (node == NO_INDEX)
        return;
    add_path(writer, writer->trace->nodes[node].parent, skipped);
    add_name(writer, writer->trace->nodes[node].name, skipped);
}

static void list_parts(StackWriter *writer, Question question) {
    writer->part_count = 0;
    if (!question.is_layer && !question.has_python && writer->trace->has_python)
        add_frames(writer, NO_STACK);
    if (question.call_stack != NO_INDEX) {
        buffer_truncate(&writer->scratch, 0);
        stack_add_call_stack(&writer->scratch, dict_text(writer->trace->texts, question.call_stack));
        add_frames(writer, buffer_text(&writer->scratch));
    }
    add_path(writer, question.forward_path, 0);
    if (question.forward_path != NO_INDEX)
        add_frames(writer, BACKWARD_MARK);
    add_path(writer, question.path, question.is_layer ? strlen(MODULE_PREFIX) : 0);
    if (writer->part_count == 0)
        add_frames(writer, NO_STACK);
}

static int64_t answer(StackWriter *writer, Question question) {
    size_t known = dict_size(writer->asked);
    int64_t asked =
        dict_intern(writer->asked, (Slice){(const char *)&question, sizeof question}, writer->job);
    if (asked < 0 || !BUDGET_RESERVE(writer->answers, known + 1, writer->job))
        return KEY_NULL;
    if ((size_t)asked == known) {
        list_parts(writer, question);
        writer->answers[asked] =
            (uint32_t)dict_intern_parts(writer->texts, writer->parts, writer->part_count, writer->job);
    }
    return writer->answers[asked] == NO_INDEX ? KEY_NULL : (int64_t)writer->answers[asked];
}

int64_t stack_writer_stack(StackWriter *writer, uint32_t span) {
    const Trace *trace = writer->trace;
    StackOrigin origin = stack_origin(trace, span);
    Question question = {NO_INDEX, NO_INDEX, NO_INDEX, false, origin != ORIGIN_NONE};
    if (span != NO_INDEX) {
        const Span *own = &trace->spans[span];
        const Span *forward =
            origin != ORIGIN_OWN && own->forward != NO_INDEX ? &trace->spans[own->forward] : NULL;
        question.call_stack = call_stack_of(trace, forward ? forward : own);
        question.forward_path = forward ? forward->path : NO_INDEX;
        question.path = own->path;
    }
    return answer(writer, question);
}

int64_t stack_writer_layer(StackWriter *writer, uint32_t span) {
    const Span *own = span != NO_INDEX ? &writer->trace->spans[span] : NULL;
    uint32_t layer = own ? own->layer : NO_INDEX;
    if (own && layer == NO_INDEX && own->forward != NO_INDEX)
        layer = writer->trace->spans[own->forward].layer;
    return layer == NO_INDEX ? KEY_NULL : answer(writer, (Question){NO_INDEX, NO_INDEX, layer, true, false});
}

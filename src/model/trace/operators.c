#include "model/trace/operators.h"

#include <stdlib.h>

#include "base/budget.h"
#include "model/kernel/collective_kind.h"

void operator_write_shapes(Slice dims, Buffer *out) {
    int depth = 0;
    for (size_t i = 0; i < dims.length; i++) {
        char byte = dims.bytes[i];
        depth += (byte == '[') - (byte == ']');
        if (is_digit(byte) || byte == '-')
            buffer_add_char(out, byte);
        else if (byte == ',')
            buffer_add_char(out, dims.bytes[i - 1] == ']' || depth <= 1 ? ';' : ',');
    }
}

typedef enum { FORWARD, BACKWARD, ENGINE } Direction;

static Direction direction_of(const char *name) {
    if (text_starts_with(name, "autograd::"))
        return text_starts_with(name, "autograd::engine") ? ENGINE : BACKWARD;
    return strstr(name, "Backward") ? BACKWARD : FORWARD;
}

static int64_t sequence_id(const Trace *trace, uint32_t span) {
    return trace_id_within(trace, trace->spans[span].lane, (uint64_t)trace->spans[span].link);
}

/* Operators that record no gradient leave the number unused, so of those that have it, the last is the one.
 */
void trace_pair_by_sequence(Trace *trace, Job *job) {
    size_t texts = dict_size(trace->texts);
    uint8_t *directions = budget_alloc(texts, sizeof *directions, job);
    bool has_backward = false;
    for (uint32_t code = 0; directions && code < texts; code++)
        has_backward |= (directions[code] = (uint8_t)direction_of(trace_text(trace, code))) == BACKWARD;
    IdMap forwards = {0};
    Rows backwards = {0};
    for (size_t i = has_backward ? trace->order.count : 0; i-- > 0;) {
        uint32_t index = trace->order.index[i];
        const Span *span = &trace->spans[index];
        if (span->kind != SPAN_OPERATOR || span->link < 0 || span->name == NO_INDEX)
            continue;
        if (directions[span->name] == FORWARD)
            id_map_offer(&forwards, sequence_id(trace, index), index, job);
        else if (directions[span->name] == BACKWARD)
            BUDGET_APPEND(backwards.index, backwards.count, job, index);
    }
    for (size_t i = 0; i < backwards.count; i++)
        trace->spans[backwards.index[i]].forward =
            id_map_get(&forwards, sequence_id(trace, backwards.index[i]));
    rows_free(&backwards);
    id_map_free(&forwards);
    budget_free(directions);
}

/* What follows ", KEY = " among the suffixes, or NULL. */
static const char *suffix_value(const char *suffixes, const char *key) {
    const char *found = strstr(suffixes, key);
    return found ? found + strlen(key) : NULL;
}

static char *find_suffixes(char *text) {
    for (char *at = text; (at = strstr(at, ", ")); at++)
        if (text_starts_with(at, ", op_id = ") || text_starts_with(at, ", seq = ") ||
            text_starts_with(at, ", sizes = "))
            return at;
    return NULL;
}

/* The list that starts at `open`, with its brackets. */
static Slice list_at(const char *open) {
    size_t length = 0;
    for (int depth = 0; open[length] && (length == 0 || depth > 0); length++)
        depth += (open[length] == '[') - (open[length] == ']');
    return (Slice){open, length};
}

/* record_function's ranges have the same suffixes as operators, but no sequence number and no namespace. */
static bool names_operator(const char *name) {
    return text_starts_with(name, "autograd::") || text_equal(name, "record_param_comms") ||
           (strstr(name, "::") && !strchr(name, ' ') && !text_starts_with(name, "FSDP::"));
}

void operator_read_range(Trace *trace, Buffer *text, Span *span, Job *job) {
    char *suffixes = text->data ? find_suffixes(text->data) : NULL;
    const char *sequence = suffixes ? suffix_value(suffixes, ", seq = ") : NULL,
               *sizes = suffixes ? suffix_value(suffixes, ", sizes = ") : NULL;
    int64_t number = sequence ? strtoll(sequence, NULL, 10) : -1;
    span->link = number >= 0 && number < NUMBER_LIMIT ? number : KEY_NULL;
    if (sizes && *sizes == '[' && list_at(sizes).length > strlen("[]")) {
        Buffer shapes = {0};
        operator_write_shapes(list_at(sizes), &shapes);
        span->shapes = trace_intern(trace, slice_of(buffer_text(&shapes)), job);
        buffer_free(&shapes);
    }
    if (suffixes)
        buffer_truncate(text, (size_t)(suffixes - text->data));
    const char *name = buffer_text(text);
    bool is_operator =
        span->link != KEY_NULL || (suffixes && names_operator(name)) || name_is_nccl_call(name);
    span->kind = is_operator ? SPAN_OPERATOR : SPAN_RANGE;
    span->name = trace_intern(trace, (Slice){name, text->length}, job);
}

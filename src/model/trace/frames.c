#include "model/trace/frames.h"

#include <stdlib.h>
#include <string.h>

StackFrame frame_parse(Slice text) {
    enum { LINE_DIGITS = 9 };
    StackFrame frame = {slice_starts_with(text, "<built-in")     ? FRAME_BUILT_IN
                        : slice_starts_with(text, MODULE_PREFIX) ? FRAME_MODULE
                                                                 : FRAME_OPERATOR,
                        .text = text};
    const char *end = text.bytes + text.length;
    for (const char *close = end;
         frame.kind == FRAME_OPERATOR && (close = memrchr(text.bytes, ')', (size_t)(close - text.bytes)));) {
        const char *digits = close;
        while (digits > text.bytes && is_digit(digits[-1]))
            digits--;
        if (end - close < 3 || close[1] != ':' || close[2] != ' ' || digits == close ||
            close - digits > LINE_DIGITS || digits == text.bytes || digits[-1] != '(')
            continue;
        frame = (StackFrame){FRAME_CODE,
                             text,
                             {text.bytes, (size_t)(digits - 1 - text.bytes)},
                             {close + 3, (size_t)(end - close - 3)},
                             strtoll(digits, NULL, 10)};
    }
    return frame;
}

StackFrame *stack_frames(const char *stack, size_t *count) {
    StackFrame *frames = NULL;
    for (*count = 0; *stack; stack += *stack == ';') {
        Slice text = {stack, strcspn(stack, ";")};
        ARRAY_APPEND(frames, *count, frame_parse(text));
        stack += text.length;
    }
    return frames;
}

bool frame_is_library(const StackFrame *frame, Pattern *library, Job *job) {
    return frame->kind == FRAME_BUILT_IN ||
           (frame->kind == FRAME_CODE && pattern_match(library, frame->file, job));
}

ptrdiff_t stack_source(const StackFrame *frames, size_t count, Pattern *library, Job *job) {
    ptrdiff_t innermost = -1;
    for (size_t i = count; i-- > 0;) {
        if (frames[i].kind != FRAME_CODE)
            continue;
        bool in_library = frame_is_library(&frames[i], library, job);
        if ((in_library && innermost >= 0) || frame_dispatches(&frames[i], in_library))
            continue;
        if (!in_library)
            return (ptrdiff_t)i;
        innermost = (ptrdiff_t)i;
    }
    return innermost;
}

void stack_add_frame(Buffer *stack, Slice frame) {
    static const char ADDRESS[] = " at 0x";
    frame = slice_trim(frame);
    if (frame.length == 0)
        return;
    const char *address =
        *frame.bytes == '<' ? memmem(frame.bytes, frame.length, ADDRESS, strlen(ADDRESS)) : NULL;
    buffer_separate(stack, ";");
    size_t start = stack->length;
    buffer_add_bytes(stack, frame.bytes, address ? (size_t)(address - frame.bytes) : frame.length);
    buffer_add(stack, address ? ">" : "");
    for (char *at = stack->data + start; (at = strpbrk(at, ";\r\n"));)
        *at = *at == ';' ? ',' : ' ';
}

void stack_add_call_stack(Buffer *stack, Slice call_stack) {
    /* Where frames end in a line break, a semicolon elsewhere belongs to its frame. */
    char separator = memchr(call_stack.bytes, '\n', call_stack.length) ? '\n' : ';';
    while (call_stack.length > 0) {
        const char *mark = memrchr(call_stack.bytes, separator, call_stack.length),
                   *start = mark ? mark + 1 : call_stack.bytes;
        Slice frame = slice_trim((Slice){start, (size_t)(call_stack.bytes + call_stack.length - start)});
        frame.length -= frame.length > 0 && frame.bytes[frame.length - 1] == ';';
        stack_add_frame(stack, frame);
        call_stack.length = mark ? (size_t)(mark - call_stack.bytes) : 0;
    }
}

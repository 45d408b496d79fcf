/* A file's bytes from start to end, inflated if it is gzip (concatenated members included). */
#ifndef OPSCOPE_READ_STREAM_H
#define OPSCOPE_READ_STREAM_H

#include "opscope/read/input.h"

typedef struct {
    const Input *input;
    uint64_t consumed; /* of the file itself */
    struct z_stream_s *inflater;
    unsigned char *packed;
    bool inside_member;
    bool ended;
    bool damaged; /* the gzip stream stops early or is corrupt; what came before is sound */

    /* The text at hand, followed by INPUT_PADDING zeros. `window.offset` counts inflated bytes. */
    Window window;
} Stream;

/* Needs stream_close whatever the outcome. */
bool stream_open(Stream *stream, const Input *input, Job *job);
/* Drops the window's first `used` bytes, and adds up to `more`. Fewer only at the end. */
bool stream_advance(Stream *stream, size_t used, size_t more, Job *job);
/* Leaves the last `length` bytes, or more, in the window. For gzip that takes a pass over the file. */
bool stream_skip_to_tail(Stream *stream, size_t length, Job *job);
void stream_close(Stream *stream);

#endif

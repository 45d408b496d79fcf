/* A file of Chrome trace events, for the formats that write one. */
#pragma once

#include "model/profile/profile.h"
#include "read/stream.h"

typedef enum { NO_TRACE, SOME_TRACE, ASCEND_TRACE, KINETO_TRACE } TraceForm;

/* The head of a file. */
typedef struct {
    Input input;
    Stream stream;
} Peek;

/* By its first bytes, whatever it is called. */
TraceForm chrome_form(const char *path, Job *job);
/* False too when it does not start like a trace. Needs peek_close whatever the outcome. */
bool peek_open(Peek *peek, const char *path, Job *job);
void peek_close(Peek *peek);

/* `base` is added to every time unless the file names its own. It may be KEY_NULL. */
bool chrome_read(const Source *source, int64_t base, Trace *trace, Job *job);
/* The plain twin, which defines the result: one thread takes each event as it comes to it. */
bool chrome_read_plainly(const Source *source, int64_t base, Trace *trace, Job *job);
/* As Provider.find_step, for torch_npu's marks. It reads no further than the mark. */
int64_t chrome_step_start(const Source *source, int64_t step, Job *job);
bool chrome_mentions(const Source *source, const char *const *texts, Job *job);
/* Whether a pid, as written, carries the label or the rank that a merger gave it. */
bool chrome_pid_is_labelled(const char *pid);

/* Finds where one step starts on the host. The first ones lie near the top of even a huge trace. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/chrome/chrome_file.h"
#include "model/trace/frames.h"
#include "read/trace_scan.h"

typedef struct {
    char *name;
    int64_t start;
    Job *job;
} Search;

static void take_event(void *context, const TraceEvent *event) {
    Search *search = context;
    if (search->start != KEY_NULL || !slice_is(event_text(event, FIELD_NAME), search->name) ||
        !slice_is(event_text(event, FIELD_CAT), "cpu_op"))
        return;
    search->start = event_nanoseconds(event, FIELD_TS);
    job_set_error(search->job, ERROR_NO_DATA, "found");
}

static void take_member(void *context, Slice key, Slice value) {
    (void)context, (void)key, (void)value;
}

int64_t chrome_step_start(const Source *source, int64_t step, Job *job) {
    Job part = job_part(job);
    part.notices = notices_new();
    Search search = {mem_format(STEP_FRAME "#%" PRId64, step), KEY_NULL, &part};
    Input input;
    if (input_open(&input, source->files.items[0], &part))
        trace_scan_plain(&input, &(TraceSink){NULL, 0, take_event, take_member, .context = &search}, &part);
    input_free(&input);
    free(search.name);
    notices_free(part.notices);
    job_free_probe(&part);
    return search.start;
}

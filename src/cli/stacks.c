/* `opscope stacks`: folded stacks, as flame graph tools read them. */
#include <inttypes.h>

#include "opscope/analyse/stacks.h"
#include "opscope/cli/commands.h"
#include "opscope/cli/messages.h"

static void print_folded(FILE *stream, const Frame *lines) {
    Buffer line = {0};
    for (size_t row = 0; row < lines->rows; row++) {
        buffer_truncate(&line, 0);
        text_add_printable(&line, frame_text(lines, "stack", row), false);
        fprintf(stream, "%s %" PRId64 "\n", buffer_text(&line), frame_key(lines, "weight", row));
    }
    buffer_free(&line);
}

bool stacks_run(const Invocation *invocation) {
    const Options *options = invocation->options;
    Job *job = invocation->job;
    Samples samples;
    SampleRequest request = {{ALL_PROFILES, options->steps}, options->weight, &options->query.where, false};
    bool loaded = samples_load(&samples, invocation->session, &request, job);
    Table *folded =
        loaded ? samples_fold(&samples, options->weight, invocation->session->profiles.count > 1, job) : NULL;
    Result result = {0};
    bool ready = folded && query_run(folded, &(Query){0}, &result, job);
    progress_stop();
    if (ready && options->format == FORMAT_TABLE)
        print_folded(invocation->stream, &result.frame);
    else if (ready)
        output_document(invocation->stream, &result, options->format, job);
    result_free(&result);
    table_release(folded);
    result_free(&samples.groups);
    return !job_stopped(job);
}

#include "model/tables/engine_kernels.h"

#include <stdlib.h>

#include "model/profile/trace_cache.h"
#include "model/tables/match.h"

typedef struct {
    Table *kernels;
    const Profile *profile;
    Table *steps; /* keeps that one column, once it is worked out; NULL in its own state */
} Renumbered;

bool profile_may_serve(const Profile *profile, Job *job) {
    const Source *source = profile_trace_source(profile);
    Job part = job_part(job);
    bool may =
        source && source->provider->mentions && source->provider->mentions(source, ENGINE_MARK_HINTS, &part);
    job_free_probe(&part);
    return may;
}

static Column *steps_of_engine(Frame *kernels, const Source *source, Job *job) {
    Trace *trace = trace_acquire(source, job);
    frame_want(kernels, MATCH_COLUMNS);
    Column *steps = trace && trace->steps_are_engines && frame_load(kernels, job)
                        ? trace_match_steps(trace, kernels, source->files.items[0], job)
                        : NULL;
    trace_release(trace);
    return steps;
}

static bool load_steps(void *state, Frame *frame, Job *job) {
    const Renumbered *table = state;
    Frame kernels;
    if (frame_open(&kernels, table->kernels, "step", job) && profile_may_serve(table->profile, job)) {
        Job part = job_part(job);
        frame->columns[0] = steps_of_engine(&kernels, profile_trace_source(table->profile), &part);
        job_free_optional(&part, table->profile->name, "the kernels do without the engine's iterations");
    }
    if (!frame->columns[0] && !job_stopped(job))
        frame->columns[0] = column_hold(frame_column(&kernels, "step"));
    frame_free(&kernels);
    return frame->columns[0] != NULL;
}

/* The table's own steps come first, so that one pass over its file gives all that is wanted. */
static bool load_kernels(void *state, Frame *frame, Job *job) {
    const Renumbered *table = state;
    size_t step = (size_t)schema_find(&frame->table->schema, "step");
    bool lacks_step = frame_lacks(frame, step);
    if (!frame_fill_from(frame, table->kernels, job))
        return false;
    if (!lacks_step)
        return true;
    Column *own = frame->columns[step];
    frame->columns[step] = NULL;
    bool loaded = frame_fill_from(frame, table->steps, job);
    column_release(own);
    return loaded;
}

static Upstream upstream_of_renumbered(const Table *table, void *state, const char *column) {
    (void)table;
    return (Upstream){text_equal(column, "step") ? NULL : ((const Renumbered *)state)->kernels, NULL};
}

static void release_renumbered(void *state) {
    Renumbered *table = state;
    table_release(table->kernels);
    table_release(table->steps);
    free(table);
}

Table *kernels_in_iterations(Table *kernels, const Profile *profile) {
    static const TableSource STEPS = {load_steps, release_renumbered, .forwards = false},
                             KERNELS = {load_kernels, release_renumbered, .forwards = true,
                                        .upstream = upstream_of_renumbered};
    const Source *trace = profile_trace_source(profile);
    ptrdiff_t step = schema_find(&kernels->schema, "step");
    if (!trace || trace == profile_source(profile, "kernels") || step < 0)
        return kernels;
    Schema one = {0}, all = {0};
    schema_add(&one, kernels->schema.columns[step]);
    schema_add_all(&all, kernels->schema.columns, kernels->schema.count);
    Renumbered state = {table_hold(kernels), profile, NULL};
    state.steps = table_new(one, kernels->noun, &STEPS, mem_copy(&state, 1, sizeof state));
    return table_new(all, kernels->noun, &KERNELS, mem_copy(&state, 1, sizeof state));
}

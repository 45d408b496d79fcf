#include "model/tables/kernel_repairs.h"

#include <stdlib.h>

#include "model/profile/trace_cache.h"
#include "model/tables/match.h"
#include "model/trace/late_ends.h"
#include "table/compose.h"

typedef struct {
    const Profile *profile;
    bool from_trace; /* which has mended its own ends, and has its own steps */
    bool cut_short;
} Repairs;

static const char *file_of(const Profile *profile) {
    const Source *source = profile_source(profile, "kernels");
    return source ? source->files.items[0] : profile->path;
}

/* A reader tells of a cut only in a notice. */
static bool load_watching(Repairs *repairs, Frame *kernels, Job *job) {
    Job part = job_part(job);
    part.notices = notices_new();
    bool loaded = frame_load(kernels, &part);
    repairs->cut_short |= notices_worst_loss(part.notices) == LOSS_END;
    notices_pass_on(part.notices, job->notices);
    notices_free(part.notices);
    job_end(&part, false);
    return loaded;
}

/* NULL when the trace marks no step. */
static Column *steps_in_trace(Repairs *repairs, Frame *kernels, const Source *source, Job *job) {
    Trace *trace = trace_acquire(source, job);
    frame_want(kernels, trace && trace->mark_count > 0 ? MATCH_COLUMNS : "");
    bool marked = trace && trace->mark_count > 0 && load_watching(repairs, kernels, job);
    Column *steps = marked ? trace_match_steps(trace, kernels, source->files.items[0], job) : NULL;
    if (steps) {
        repairs->cut_short |= notices_worst_loss(trace->notices) == LOSS_END;
        job_inform(job, file_of(repairs->profile), "it names no steps, so they come from the trace");
    }
    trace_release(trace);
    return steps;
}

static Column *find_steps(Repairs *repairs, Frame *kernels, Job *job) {
    Column *own = frame_column(kernels, "step"), *steps = NULL;
    const Source *source = profile_trace_source(repairs->profile);
    if (!source || kernels->rows == 0 || !column_is_all_null(own))
        return column_hold(own);
    Job part = job_part(job);
    steps = steps_in_trace(repairs, kernels, source, &part);
    job_end_local(&part, source->files.items[0], "it gives the kernels no steps");

    return steps || job_stopped(job) ? steps : column_hold(own);
}

static Column *finish_column(Repairs *repairs, Frame *kernels, const char *name, Job *job) {
    if (text_equal(name, CUT_SHORT_COLUMN))
        return column_constant(unit_encoding(UNIT_ID), repairs->cut_short, kernels->rows, job);
    if (!repairs->from_trace && text_equal(name, "step"))
        return find_steps(repairs, kernels, job);
    if (!repairs->from_trace && text_equal(name, "task_duration"))
        return durations_without_late_ends(kernels, file_of(repairs->profile), job);
    return column_hold(frame_column(kernels, name));
}

static bool load_repaired(void *state, Frame *frame, Job *job) {
    Repairs *repairs = state;
    Frame kernels;
    frame_init_lacking(&kernels, frame->table->base, frame);
    if (!repairs->from_trace &&
        frame_lacks(frame, (size_t)schema_find(&frame->table->schema, "task_duration")))
        frame_want(&kernels, LATE_END_COLUMNS);
    bool loaded = load_watching(repairs, &kernels, job);
    for (size_t i = 0; loaded && i < frame_width(frame); i++)
        if (frame_lacks(frame, i))
            loaded = (frame->columns[i] =
                          finish_column(repairs, &kernels, frame_spec(frame, i)->name, job)) != NULL;
    frame_free(&kernels);
    return loaded;
}

static Upstream upstream_of_repaired(const Table *table, void *state, const char *column) {
    (void)state;
    return (Upstream){text_among(column, "step task_duration " CUT_SHORT_COLUMN) ? NULL : table->base, NULL};
}

Table *kernels_repaired(Table *kernels, const Profile *profile) {
    static const TableSource SOURCE = {load_repaired, free, .forwards = false,
                                       .upstream = upstream_of_repaired};
    Schema schema = schema_from(kernels->schema.columns, kernels->schema.count);
    schema_add(&schema, (ColumnSpec){.name = CUT_SHORT_COLUMN, .unit = UNIT_ID, .flags = COLUMN_INTERNAL});
    Repairs repairs = {profile, schema_find(&schema, TASK_INDEX) >= 0, false};
    return table_over(kernels, schema, &SOURCE, mem_copy(&repairs, 1, sizeof repairs));
}

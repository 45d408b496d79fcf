/* One profile's part of a slice: its kernels and copies, and the links to their launches.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "analyse/slice/cut.h"
#include "analyse/time/sweep.h"
#include "base/budget.h"
#include "model/profile/trace_cache.h"
#include "model/tables/match.h"

static const EventLane *device_lane(Cut *cut, int64_t stream, bool communicates, Interval time) {
    enum { MOST_BESIDE = 16 };
    int beside = 0;
    for (DeviceLane *own = cut->lanes; own && own < cut->lanes + cut->lane_count; own++) {
        if (own->stream != stream || (stream == KEY_NULL && own->communicates != communicates))
            continue;
        if (own->end <= time.start || ++beside > MOST_BESIDE) {
            own->end = MAX(own->end, time.end);
            return &own->lane;
        }
    }
    if (!BUDGET_RESERVE(cut->lanes, cut->lane_count + 1, cut->job))
        return NULL;
    DeviceLane *own = &cut->lanes[cut->lane_count++];
    *own = (DeviceLane){{cut->device, ""}, stream, time.end, communicates};
    /* A number in the thread's id would be read as a stream. */
    char *name = stream == KEY_NULL ? mem_text(communicates ? "communication" : "kernels")
                                    : mem_format("stream %" PRId64, stream);
    if (stream != KEY_NULL && beside == 0)
        snprintf(own->lane.thread, sizeof own->lane.thread, "%" PRId64, stream);
    else
        snprintf(own->lane.thread, sizeof own->lane.thread, "\"%s%.*s\"", name, beside, "++++++++++++++++");
    writer_describe(cut->writer, &own->lane, "thread_name", "name", name);
    free(name);
    return &own->lane;
}

/* Ends the task's event, with the arrow from its launch. */
static void end_with_launch(Cut *cut, const DeviceTask *task, const EventLane *lane, int64_t start) {
    uint32_t span = task ? trace_launch_site(cut->trace, task) : NO_INDEX;
    const Span *launch = span == NO_INDEX ? NULL : &cut->trace->spans[span];
    bool is_linked = launch && is_timed(launch->start, launch->duration);
    writer_number(cut->writer, "device", MAX(cut->profile->device, 0));
    writer_number(cut->writer, "correlation", is_linked ? (int64_t)span + 1 : KEY_NULL);
    writer_end(cut->writer);
    if (!is_linked)
        return;
    EventLane from = cut_host_lane(cut, launch);
    writer_arrow(cut->writer, "ac2g", &from, launch->start, lane, start);
    cut->launches[span] = true;
    intervals_add(&cut->wanted, launch->start, 1, cut->job);
}

/* A slice has one header for all its ranks, so each collective describes its own group. */
static void add_group(const Cut *cut, const CollectiveArguments *given) {
    const char *key = trace_text(cut->trace, given->group);
    const RankGroup *group = mesh_find_group(&cut->mesh, key);
    int64_t first = group && group->members ? strtoll(group->members, NULL, 10) : 0;
    char *ranks = group && group->stride > 0
                      ? mem_format("[%" PRId64 ", %" PRId64 ", ...]", first, first + group->stride)
                      : mem_text(trace_text(cut->trace, given->ranks));
    writer_text(cut->writer, "Process Group Name", key);
    writer_text(cut->writer, "Process Group Description", group ? group->name : NULL);
    writer_text(cut->writer, "Process Group Ranks", ranks);
    writer_number(cut->writer, "Group size",
                  group && group->size != KEY_NULL ? group->size : given->group_size);
    free(ranks);
}

static void add_collective(const Cut *cut, const CollectiveArguments *given) {
    writer_text(cut->writer, "Collective name", trace_text(cut->trace, given->type));
    add_group(cut, given);
    writer_text(cut->writer, "dtype", trace_text(cut->trace, given->data_type));
    writer_number(cut->writer, "In msg nelems", given->elements);
    writer_number(cut->writer, "Out msg nelems", given->elements_out);
}

static void write_kernel(Cut *cut, const Run *run) {
    TraceWriter *writer = cut->writer;
    const Frame *kernels = &cut->kernels;
    int64_t stream = frame_key(kernels, "stream_id", run->row);
    const EventLane *lane = device_lane(cut, stream, run->work == WORK_COMMUNICATION, run->time);
    if (!lane)
        return;
    const DeviceTask *task =
        cut->tasks && cut->tasks[run->row] != NO_INDEX ? &cut->trace->tasks[cut->tasks[run->row]] : NULL;
    writer_begin(writer, lane, "kernel", frame_text(kernels, "op_name", run->row), run->time);
    writer_number(writer, "stream", stream);
    writer_number(writer, "step", frame_key(kernels, "step", run->row));
    writer_text(writer, "op_type", frame_text(kernels, "op_type", run->row));
    writer_text(writer, "task_type", frame_text(kernels, "task_type", run->row));
    writer_shapes(writer, "Input Dims", frame_text(kernels, "input_shapes", run->row));
    if (task && task->arguments != NO_INDEX)
        add_collective(cut, &cut->trace->arguments[task->arguments]);
    end_with_launch(cut, task, lane, run->time.start);
    cut->extent = (Interval){MIN(cut->extent.start, run->time.start), MAX(cut->extent.end, run->time.end)};
}

static size_t write_kernels(Cut *cut) {
    Runs runs;
    size_t written = 0;
    bool opened = runs_open(&runs, &cut->kernels, cut->job);
    for (size_t i = 0; opened && i < runs.order.count && (i % BLOCK_ROWS != 0 || !job_stopped(cut->job));
         i++) {
        Run run;
        if (run_at(&runs, i, &run)) {
            write_kernel(cut, &run);
            written++;
        }
    }
    runs_free(&runs);
    if (!job_stopped(cut->job))
        job_warn_of(cut->job, cut->kernels.rows - written, cut->profile->name,
                    "kernels without a start time or duration are not in the slice");
    return written;
}

/* The window, within the chosen steps on the device and on the host. */
static Interval chosen_time(const Cut *cut) {
    Interval time = cut->scope.steps.narrowed ? cut->extent : (Interval){0, INT64_MAX};
    for (size_t i = 0; cut->scope.steps.narrowed && i < cut->trace->mark_count; i++) {
        const StepMark *mark = &cut->trace->marks[i];
        if (cut_writes_mark(cut, mark->number) && is_timed(mark->start, mark->duration))
            time = (Interval){MIN(time.start, mark->start), MAX(time.end, mark->start + mark->duration)};
    }
    TimeWindow window = cut->scope.window;
    return window.narrowed ? (Interval){MAX(time.start, window.start), MIN(time.end, window.end)} : time;
}

static void write_copies(Cut *cut, Interval time) {
    const Trace *trace = cut->trace;
    for (size_t i = 0; i < trace->device_tasks.count && cut->job->error == ERROR_NONE; i++) {
        const DeviceTask *task = &trace->tasks[rows_at(&trace->device_tasks, i)];
        if (task->is_kernel || !is_timed(task->start, task->duration) || task->start >= time.end ||
            task->start + MAX(task->duration, 1) <= time.start ||
            !profile_owns_device(cut->profile, task->device) ||
            core_named(trace_text(trace, task->core)) != CORE_COPY ||
            (task->step != KEY_NULL && !catalog_split(cut->profile->catalog) &&
             !steps_include(cut->scope.steps, task->step)))
            continue;
        Interval own = {task->start, task->start + task->duration};
        const EventLane *lane = device_lane(cut, task->stream, false, own);
        if (!lane)
            return;
        writer_begin(cut->writer, lane,
                     text_equal(trace_text(trace, task->core), "MEMSET") ? "gpu_memset" : "gpu_memcpy",
                     trace_text(trace, task->name), own);
        writer_number(cut->writer, "stream", task->stream);
        writer_number(cut->writer, "bytes", task->copied);
        end_with_launch(cut, task, lane, own.start);
    }
}

static bool load(Cut *cut) {
    const Profile *profile = cut->profile;
    const Source *source = profile->summary ? NULL : profile_trace_source(profile);
    if ((profile->summary || catalog_offers(profile->catalog, "kernels", profile->number, cut->job)) &&
        !catalog_load(profile->catalog, "kernels", cut->scope,
                      SWEEP_COLUMNS " step op_type input_shapes " MATCH_COLUMNS, &cut->kernels, cut->job))
        return false;
    if (source && (cut->trace = trace_acquire(source, cut->job))) {
        cut->launches = budget_zeroed(cut->trace->span_count, sizeof *cut->launches, cut->job);
        if (cut->trace->arguments_count > 0)
            mesh_read(&cut->mesh, profile, cut->job);
        if (cut->kernels.table)
            cut->tasks = trace_match(cut->trace, &cut->kernels, source->files.items[0], cut->job);
    }
    if (!source && !cut->kernels.table && !job_stopped(cut->job))
        job_warn(cut->job, profile->name, "left out of the slice: it has no kernel table and no trace");
    return !job_stopped(cut->job) && (source || cut->kernels.table);
}

static void name_process(const Cut *cut, const char *process, const char *label, const char *name) {
    char *whole = mem_format("%s%s%s", label ? label : "", label ? " " : "", name);
    EventLane lane = {process, "0"};
    writer_describe(cut->writer, &lane, "process_name", "name", whole);
    writer_describe(cut->writer, &lane, "process_labels", "labels", cut->profile->name);
    free(whole);
}

size_t cut_write(TraceWriter *writer, const Profile *profile, Scope scope, const char *label) {
    char *host = label ? mem_format("\"[%s] 1\"", label) : mem_text("1"),
         *device = label ? mem_format("\"[%s] 2\"", label) : mem_text("2");
    Cut cut = {writer, profile, scope, host, device, .extent = {INT64_MAX, 0}, .job = writer->job};
    size_t kernels = 0;
    if (load(&cut)) {
        name_process(&cut, device, label, "device");
        if (cut.kernels.table)
            kernels = write_kernels(&cut);
        if (cut.trace && !job_stopped(cut.job)) {
            name_process(&cut, host, label, "host");
            Interval time = chosen_time(&cut);
            write_copies(&cut, time);
            cut_write_host(&cut, time);
        }
    }
    frame_free(&cut.kernels);
    mesh_free(&cut.mesh);
    trace_release(cut.trace);
    budget_free(cut.tasks);
    budget_free(cut.launches);
    budget_free(cut.lanes);
    intervals_free(&cut.wanted);
    free(host);
    free(device);
    return kernels;
}

/* Finds the kernels of a PyTorch trace that communicate by their arguments or by what launched them. */
#include "base/budget.h"
#include "model/kernel/collective_kind.h"
#include "model/kernel/core.h"
#include "model/trace/trace.h"

typedef struct {
    Trace *trace;
    IdMap places; /* in `verdicts`, by a text's code and its use */
    CollectiveKind *verdicts;
    Job *job;
} Finder;

/* Each distinct text is judged once. */
static CollectiveKind kind_of(Finder *finder, uint32_t text, bool launches) {
    uint32_t known = (uint32_t)finder->places.size;
    uint32_t at = text != NO_INDEX && BUDGET_RESERVE(finder->verdicts, (size_t)known + 1, finder->job)
                      ? id_map_offer(&finder->places, (int64_t)text * 2 + launches, known, finder->job)
                      : NO_INDEX;
    if (at == known)
        finder->verdicts[at] = (launches ? collective_kind_of_launcher
                                         : collective_kind_in_name)(trace_text(finder->trace, text));
    return at == NO_INDEX ? (CollectiveKind){ROLE_UNKNOWN, NULL} : finder->verdicts[at];
}

/* Only the operator that made the launch counts: a copy under aten::copy_ is none of the collective's around
 * that. If it names no operation, as record_param_comms, the one around it may. */
static CollectiveKind kind_of_launch(Finder *finder, uint32_t span) {
    CollectiveKind launch = {ROLE_UNKNOWN, NULL};
    for (; span != NO_INDEX && !launch.operation; span = finder->trace->spans[span].parent) {
        CollectiveKind kind = kind_of(finder, finder->trace->spans[span].name, true);
        if (kind.role != ROLE_COLLECTIVE)
            break;
        launch = kind;
    }
    return launch;
}

bool trace_mark_collectives(Trace *trace, const char *file, Job *job) {
    Finder finder = {trace, .job = job};
    uint64_t disputed = 0;
    bool has_clues = trace->launches_nest && (trace->calls.count > 0 || trace->arguments);
    for (size_t i = 0; has_clues && i < trace->kernels.count && job->error == ERROR_NONE; i++) {
        DeviceTask *task = trace_task_in_turn(trace, &trace->kernels, i);
        CollectiveArguments *given = task->arguments != NO_INDEX ? &trace->arguments[task->arguments] : NULL;
        CollectiveKind launch = kind_of_launch(&finder, task->owner);
        if ((!given && launch.role != ROLE_COLLECTIVE) ||
            core_work(core_named(trace_text(trace, task->core))) == WORK_OTHER ||
            kind_of(&finder, task->name, false).role == ROLE_LOCAL)
            continue;
        if (trace->names_decide && kind_of(&finder, task->name, false).role < ROLE_COLLECTIVE) {
            disputed++;
            continue;
        }
        task->core = trace_intern(trace, slice_of(COMMUNICATION), job);
        if (!launch.operation || (given && kind_of(&finder, given->type, false).operation))
            continue;
        uint32_t operation = trace_intern(trace, slice_of(launch.operation), job);
        if (given)
            given->type = operation;
        else
            task->arguments = trace_add_arguments(trace, &ARGUMENTS_OF_TYPE(operation), job);
    }
    job_warn_of(job, disputed, file,
                "a kernel that a collective launched counts as compute, since its name does not say that it "
                "communicates");
    id_map_free(&finder.places);
    budget_free(finder.verdicts);
    return !job_stopped(job);
}

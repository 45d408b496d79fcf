/* Finishes a trace that has only the outlines of its tasks. */
#include "base/budget.h"
#include "model/trace/late_ends.h"
#include "model/trace/trace.h"

bool trace_list_outlines(Trace *trace, const char *file, Job *job) {
    size_t count = trace->outline_count;
    Rows by_start = {count, NULL}, *kernels = &trace->kernels, *tasks = &trace->device_tasks;
    bool sorted = trace_mend_late_ends(trace, file, job) && SORT_BY(&by_start, trace->outlines, start, job) &&
                  BUDGET_RESERVE(kernels->index, count, job) && BUDGET_RESERVE(tasks->index, count, job);
    for (size_t i = 0; sorted && i < count; i++) {
        uint32_t task = (uint32_t)rows_at(&by_start, i);
        if (trace->outlines[task].is_kernel)
            kernels->index[kernels->count++] = task;
        if (trace->outlines[task].is_task)
            tasks->index[tasks->count++] = task;
    }
    rows_free(&by_start);
    return sorted;
}

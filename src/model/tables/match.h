/* Finds, for each row of a kernel table, the same execution in the trace. */
#pragma once

#include "model/tables/kernels.h"
#include "model/trace/trace.h"

#define MATCH_COLUMNS "op_name task_start_time stream_id task_id " TASK_INDEX

/* A task, or NO_INDEX, for each row; from budget_alloc. Rows without one are a notice about `file`. */
uint32_t *trace_match(const Trace *trace, const Frame *kernels, const char *file, Job *job);
/* The steps of those tasks. NULL when the job fails. */
Column *trace_match_steps(const Trace *trace, const Frame *kernels, const char *file, Job *job);

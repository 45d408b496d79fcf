/* Spreads work over threads. Nested calls share one allowance, so --jobs holds for the process. */
#pragma once

#include "base/job.h"

typedef bool (*ParallelWork)(void *context, size_t item);

/* The cores that this process may use, at most JOB_DEFAULT_THREADS. */
size_t parallel_default_threads(void);
void parallel_set_threads(size_t threads);
size_t parallel_threads(void);
/* Runs `work` on items 0 to count - 1, started in order, until the job stops. */
bool parallel_run(size_t count, ParallelWork work, void *context, Job *job);
/* job_lock, for a lock whose holder may want more threads: it can use this one meanwhile. */
bool parallel_lock(Job *job, pthread_mutex_t *mutex);
/* Within `work`: a number below JOB_MAX_THREADS that no other call under way in its run has. */
size_t parallel_worker(void);

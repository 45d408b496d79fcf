#include "base/parallel.h"

#include "base/allowance.h"

/* Threads that may still be started, beside those that call parallel_run. Negative while one that was lent is
 * back at work. */
static atomic_long spare_threads;
static size_t all_threads = 1;
static _Thread_local size_t current_worker;

typedef struct {
    size_t count;
    ParallelWork work;
    void *context;
    Job *job;
    atomic_size_t next;
    atomic_size_t running; /* threads, with the caller's */
} Batch;

typedef struct {
    Batch *batch;
    size_t index;
    pthread_t thread;
} Worker;

size_t parallel_default_threads(void) {
    size_t cores = allowance_cores();
    return MIN(cores, (size_t)JOB_DEFAULT_THREADS);
}

void parallel_set_threads(size_t threads) {
    all_threads = MIN(threads, (size_t)JOB_MAX_THREADS);
    spare_threads = (long)all_threads - 1;
}

size_t parallel_threads(void) {
    return all_threads;
}

static bool claim_thread(void) {
    long spare = spare_threads;
    while (spare > 0 && !atomic_compare_exchange_weak(&spare_threads, &spare, spare - 1))
        continue;
    return spare > 0;
}

/* False when nothing is left to do. */
static bool run_one(Batch *batch, size_t worker) {
    size_t item = batch->next++, outer = current_worker;
    current_worker = worker;
    bool worked = item < batch->count && !job_stopped(batch->job) && batch->work(batch->context, item);
    current_worker = outer;
    return worked;
}

size_t parallel_worker(void) {
    return current_worker;
}

/* The caller goes on in the place of the thread that ends last, so while it waits other work can use its own.
 */
static void leave(Batch *batch) {
    if (--batch->running > 0)
        spare_threads++;
}

static void *run_worker(void *argument) {
    const Worker *worker = argument;
    while (spare_threads >= 0 && run_one(worker->batch, worker->index))
        continue;
    leave(worker->batch);
    return NULL;
}

bool parallel_lock(Job *job, pthread_mutex_t *mutex) {
    if (pthread_mutex_trylock(mutex) == 0)
        return true;
    spare_threads++;
    bool locked = job_lock(job, mutex);
    spare_threads--;
    return locked;
}

bool parallel_run(size_t count, ParallelWork work, void *context, Job *job) {
    Batch batch = {.count = count, .work = work, .context = context, .job = job, .running = 1};
    Worker workers[JOB_MAX_THREADS];
    size_t started = 1;
    do {
        /* Asked before every item, to take over threads that other work has let go. */
        while (started < JOB_MAX_THREADS && batch.next + started < count && claim_thread()) {
            workers[started] = (Worker){.batch = &batch, .index = started};
            batch.running++;
            if (pthread_create(&workers[started].thread, NULL, run_worker, &workers[started]) != 0) {
                leave(&batch);
                break;
            }
            started++;
        }
    } while (run_one(&batch, 0));
    leave(&batch);
    for (size_t i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
    return !job_stopped(job);
}

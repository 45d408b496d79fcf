/* Allocation that grows with the input, counted against --max-memory.
 * Past the limit it fails the job, instead of waking the OOM killer beside a training run. */
#pragma once

#include "base/job.h"

/* Half of what the host and the process's cgroups have available, in bytes. */
size_t budget_default_limit(void);
void budget_set_limit(size_t bytes);
enum { BUDGET_RECLAIMERS = 4 };
/* `reclaim` is called, on any thread, before an allocation is refused. */
void budget_on_pressure(void (*reclaim)(void));
/* Calls them now: the caches drop what nothing holds. */
void budget_reclaim(void);
size_t budget_used(void);
size_t budget_peak(void);

void *budget_alloc(size_t count, size_t size, Job *job);
void *budget_zeroed(size_t count, size_t size, Job *job);
/* Makes the block at `*slot` (a pointer variable, maybe NULL) hold `count` items, keeping its content.
 * On failure the block stays as it was. */
bool budget_reserve(void *slot, size_t count, size_t size, Job *job);
void budget_free(void *block);
/* Counts, and stops counting, bytes that the caller allocates in another way. */
bool budget_charge(size_t bytes, Job *job);
/* Counts bytes that could not be refused. Past the limit, the next allocation fails for them. */
void budget_note(size_t bytes);
void budget_refund(size_t bytes);
/* Fails the job, since the system has refused bytes that the budget allowed. */
void budget_fail_refused(size_t bytes, Job *job);

/* Precedes every block. With the C library's own 16 bytes it fills a cache line, so that the items of a large
 * block start on one. */
typedef union {
    size_t bytes;
    char line[48];
    max_align_t alignment;
} BudgetHeader;

static inline bool budget_holds(const void *block, size_t count, size_t size) {
    size_t needed;
    return !__builtin_mul_overflow(count, size, &needed) &&
           needed <= ((const BudgetHeader *)block - 1)->bytes;
}

/* As budget_reserve, without a call while there is room. `block` is what `slot` points to. */
static inline bool budget_make_room(const void *block, void *slot, size_t count, size_t size, Job *job) {
    return (block && budget_holds(block, count, size)) || budget_reserve(slot, count, size, job);
}

#define BUDGET_RESERVE(items, count, job) budget_make_room((items), &(items), (count), sizeof *(items), (job))
/* As ARRAY_APPEND. A failure stays in the job. */
#define BUDGET_APPEND(items, count, job, ...) \
    (BUDGET_RESERVE(items, (count) + 1, job) ? (void)((items)[count] = __VA_ARGS__, (count)++) : (void)0)

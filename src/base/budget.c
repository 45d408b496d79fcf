#include "base/budget.h"

#include <stdlib.h>
#include <string.h>

#include "base/allowance.h"
#include "base/number.h"

static size_t limit = SIZE_MAX;
static atomic_size_t used, peak;
static void (*_Atomic reclaimers[BUDGET_RECLAIMERS])(void);

size_t budget_default_limit(void) {
    return allowance_memory() / 2;
}

void budget_set_limit(size_t bytes) {
    limit = bytes;
}

void budget_on_pressure(void (*reclaim)(void)) {
    for (size_t i = 0; i < BUDGET_RECLAIMERS; i++) {
        void (*held)(void) = NULL;
        if (atomic_compare_exchange_strong(&reclaimers[i], &held, reclaim) || held == reclaim)
            return;
    }
}

void budget_reclaim(void) {
    for (size_t i = 0; i < BUDGET_RECLAIMERS && reclaimers[i]; i++)
        reclaimers[i]();
}

size_t budget_used(void) {
    return used;
}

size_t budget_peak(void) {
    return peak;
}

static bool try_charge(size_t bytes) {
    size_t before = used;
    do {
        if (bytes > limit || before > limit - bytes)
            return false;
    } while (!atomic_compare_exchange_weak(&used, &before, before + bytes));
    size_t highest = peak;
    while (before + bytes > highest && !atomic_compare_exchange_weak(&peak, &highest, before + bytes))
        continue;
    return true;
}

bool budget_charge(size_t bytes, Job *job) {
    if (try_charge(bytes))
        return true;
    budget_reclaim();
    if (try_charge(bytes))
        return true;
    return job_fail(job, ERROR_MEMORY,
                    "this needs more than the memory budget of %s: raise --max-memory, or ask "
                    "for fewer profiles or columns",
                    number_format_size(limit).text);
}

void budget_note(size_t bytes) {
    used += bytes;
}

void budget_refund(size_t bytes) {
    used -= bytes;
}

void budget_fail_refused(size_t bytes, Job *job) {
    job_set_error(job, ERROR_MEMORY, "out of memory: the system refused %s", number_format_size(bytes).text);
}

/* Grows `block`, which may be NULL, to `count` items. */
static void *grow(void *block, size_t count, size_t size, bool zeroed, Job *job) {
    BudgetHeader *header = block ? (BudgetHeader *)block - 1 : NULL;
    size_t before = header ? header->bytes : 0, bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        bytes = SIZE_MAX / 2;
    if (!budget_charge(bytes - before, job))
        return NULL;
    header = zeroed ? calloc(1, sizeof *header + bytes) : realloc(header, sizeof *header + bytes);
    if (!header) {
        used -= bytes - before;
        budget_fail_refused(bytes, job);
        return NULL;
    }
    header->bytes = bytes;
    return header + 1;
}

void *budget_alloc(size_t count, size_t size, Job *job) {
    return grow(NULL, count, size, false, job);
}

void *budget_zeroed(size_t count, size_t size, Job *job) {
    return grow(NULL, count, size, true, job);
}

bool budget_reserve(void *slot, size_t count, size_t size, Job *job) {
    void *block;
    memcpy(&block, slot, sizeof block);
    if (block && budget_holds(block, count, size))
        return true;
    size_t bytes = block ? ((BudgetHeader *)block - 1)->bytes : 0;
    block = grow(block, MAX(count, bytes / size * 3 / 2 + 8), size, false, job);
    if (block)
        memcpy(slot, &block, sizeof block);
    return block != NULL;
}

void budget_free(void *block) {
    if (!block)
        return;
    BudgetHeader *header = (BudgetHeader *)block - 1;
    used -= header->bytes;
    free(header);
}

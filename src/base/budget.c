#include "opscope/base/budget.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opscope/base/number.h"
#include "opscope/base/path.h"
#include "opscope/base/text.h"

/* Precedes every block. */
typedef union {
    size_t bytes;
    max_align_t alignment;
} Header;

static size_t limit = SIZE_MAX;
static atomic_size_t used, peak;
static void (*_Atomic reclaimers[BUDGET_RECLAIMERS])(void);

/* The rest of the first line of a file that holds `label`, or NULL. */
static char *read_labelled(const char *path, const char *label) {
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char line[1024], *value = NULL;
    while (!value && fgets(line, sizeof line, file)) {
        const char *found = strstr(line, label);
        if (found) {
            Slice rest = slice_trim(slice_of(found + strlen(label)));
            value = mem_text_part(rest.bytes, rest.length);
        }
    }
    fclose(file);
    return value;
}

static size_t read_size(const char *folder, const char *name, const char *label, size_t otherwise) {
    char *path = path_join(folder, name), *text = read_labelled(path, label);
    size_t bytes;
    if (!text || !number_parse_size(text, &bytes))
        bytes = otherwise;
    free(text);
    free(path);
    return bytes;
}

/* The least room left in this process's cgroup and those above it. File cache counts as room. */
static size_t cgroup_room(void) {
    static const struct {
        const char *mount, *membership, *limit_file, *usage_label;
    } VERSIONS[] = {{"/sys/fs/cgroup", "0::", "memory.max", "anon "},
                    {"/sys/fs/cgroup/memory", ":memory:", "memory.limit_in_bytes", "total_rss "}};
    size_t room = SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(VERSIONS); i++) {
        char *group = read_labelled("/proc/self/cgroup", VERSIONS[i].membership);
        char *folder = mem_format("%s%s", VERSIONS[i].mount, group ? group : "");
        while (text_starts_with(folder, VERSIONS[i].mount)) {
            size_t allowed = read_size(folder, VERSIONS[i].limit_file, "", SIZE_MAX);
            size_t taken = read_size(folder, "memory.stat", VERSIONS[i].usage_label, 0);
            room = MIN(room, allowed - MIN(taken, allowed));
            mem_replace(&folder, path_parent(folder));
        }
        free(folder);
        free(group);
    }
    return room;
}

size_t budget_default_limit(void) {
    size_t host = read_size("/proc", "meminfo", "MemAvailable:", SIZE_MAX), cgroup = cgroup_room();
    return MIN(host, cgroup) / 2;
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
    for (size_t i = 0; i < BUDGET_RECLAIMERS && reclaimers[i]; i++)
        reclaimers[i]();
    if (try_charge(bytes))
        return true;
    job->starved = true;
    return job_fail(job, ERROR_LIMIT,
                    "this needs more than the memory budget of %s: raise --max-memory, or ask "
                    "for fewer profiles or columns",
                    number_format_size(limit).text);
}

void budget_refund(size_t bytes) {
    used -= bytes;
}

void budget_fail_refused(size_t bytes, Job *job) {
    job->starved = true;
    job_set_error(job, ERROR_LIMIT, "out of memory: the system refused %s", number_format_size(bytes).text);
}

/* Grows `block`, which may be NULL, to `count` items. */
static void *grow(void *block, size_t count, size_t size, bool zeroed, Job *job) {
    Header *header = block ? (Header *)block - 1 : NULL;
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
    size_t bytes = block ? ((Header *)block - 1)->bytes : 0, needed;
    if (block && !__builtin_mul_overflow(count, size, &needed) && needed <= bytes)
        return true;
    block = grow(block, MAX(count, bytes / size * 3 / 2 + 8), size, false, job);
    if (block)
        memcpy(slot, &block, sizeof block);
    return block != NULL;
}

void budget_free(void *block) {
    if (!block)
        return;
    Header *header = (Header *)block - 1;
    used -= header->bytes;
    free(header);
}

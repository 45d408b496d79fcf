#include "analyse/findings/repeats.h"

#include "base/budget.h"
#include "table/id_map.h"

/* What followed a run the last time. It mostly does again, which saves the look-up. */
typedef struct {
    uint32_t item, longer;
    uint32_t times; /* since it last changed */
    bool is_frequent;
} Sequel;

static void settle(Repeats *repeats, Sequel *sequel) {
    if (sequel->times > 0)
        repeats->runs[sequel->longer].times += sequel->times;
    sequel->times = 0;
}

static bool follow(Repeats *repeats, IdMap *known, Sequel *sequel, uint32_t run, uint32_t item, Job *job) {
    if (repeats->count == NO_INDEX)
        return job_fail(job, ERROR_LIMIT, "there are too many distinct runs of kernels");
    settle(repeats, sequel);
    sequel->item = item;
    sequel->longer =
        id_map_offer(known, (int64_t)((uint64_t)run << 32 | item), (uint32_t)repeats->count, job);
    if (sequel->longer == repeats->count)
        BUDGET_APPEND(repeats->runs, repeats->count, job, (Repeat){run, repeats->runs[run].length + 1, 0});
    return sequel->longer < repeats->count;
}

/* Makes the frequent runs from `first` on, which are the longest so far, one item longer. */
static void extend(Repeats *repeats, size_t first, const uint32_t *items, size_t count, size_t rare,
                   Job *job) {
    size_t runs = repeats->count - first, length = repeats->runs[first].length;
    Sequel *sequels = budget_alloc(runs, sizeof *sequels, job);
    if (!sequels)
        return;
    for (size_t i = 0; i < runs; i++)
        sequels[i] = (Sequel){NO_INDEX, .is_frequent = repeats->runs[first + i].times > rare};
    IdMap known = {0};
    uint32_t *longest = repeats->longest;
    for (size_t i = 0; i + 1 < count; i++) {
        /* A run is no more frequent than the one that starts an item later, and ends with the new item. */
        size_t own = longest[i] - first, next = longest[i + 1] - first;
        if (own >= runs || next >= runs || !sequels[own].is_frequent || !sequels[next].is_frequent)
            continue;
        Sequel *sequel = &sequels[own];
        if (sequel->item != items[i + length] &&
            !follow(repeats, &known, sequel, longest[i], items[i + length], job))
            break;
        sequel->times++;
        longest[i] = sequel->longer;
    }
    for (size_t i = 0; i < runs; i++)
        settle(repeats, &sequels[i]);
    budget_free(sequels);
    id_map_free(&known);
}

bool repeats_find(Repeats *repeats, const uint32_t *items, size_t count, size_t kinds, size_t most_items,
                  size_t rare, Job *job) {
    *repeats =
        (Repeats){budget_alloc(kinds, sizeof(Repeat), job), kinds, budget_alloc(count, sizeof *items, job)};
    if (!repeats->runs || !repeats->longest)
        return false;
    for (size_t kind = 0; kind < kinds; kind++)
        repeats->runs[kind] = (Repeat){NO_INDEX, 1, 0};
    for (size_t i = 0; i < count; i++)
        if ((repeats->longest[i] = items[i]) != NO_INDEX)
            repeats->runs[items[i]].times++;
    for (size_t length = 1, first = 0; length < most_items && first < repeats->count && !job_stopped(job);
         length++) {
        size_t end = repeats->count;
        extend(repeats, first, items, count, rare, job);
        first = end;
    }
    return !job_stopped(job);
}

void repeats_free(Repeats *repeats) {
    budget_free(repeats->runs);
    budget_free(repeats->longest);
}

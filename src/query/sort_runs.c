/* A merge sort of the runs that are in order already. A profiler writes each kind of event in turn, by start
 * or by end, so its runs are long once near neighbours have changed places. Threads share the pieces. */
#include "query/sort.h"

#include <string.h>

#include "base/budget.h"
#include "base/parallel.h"

/* Each waiting run is over twice as long as the next. */
enum { FARTHEST_INSERTION = 32, MOST_WAITING = 64, FIRST_PIECE = 1 << 16 };

/* Puts in order the items from `first` on that need not move far. Returns where they end. */
static size_t make_run(KeyedRow *items, size_t first, size_t count) {
    size_t end = first + 1;
    for (; end < count; end++) {
        KeyedRow item = items[end];
        if (item.key >= items[end - 1].key)
            continue;
        if (end - first > FARTHEST_INSERTION && item.key < items[end - FARTHEST_INSERTION].key)
            break;
        size_t at = end;
        for (; at > first && item.key < items[at - 1].key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
    return end;
}

/* Only the part in which the two overlap moves. */
static bool merge(KeyedRow *items, size_t first, size_t split, size_t end, KeyedRow **spare, Job *job) {
    size_t overlap_end = split;
    BISECT(overlap_end, end, items[middle].key < items[split - 1].key);
    size_t left = split, right = overlap_end - split;
    if (!BUDGET_RESERVE(*spare, right, job))
        return false;
    const KeyedRow *later = memcpy(*spare, items + split, right * sizeof *items);
    while (left > first && right > 0) {
        bool takes_left = items[left - 1].key > later[right - 1].key;
        items[left + right - 1] = *(takes_left ? &items[left - 1] : &later[right - 1]);
        left -= takes_left;
        right -= !takes_left;
    }
    memcpy(items + first, later, right * sizeof *items);
    return !job_stopped(job);
}

static bool sort_piece(KeyedRow *items, size_t count, Job *job) {
    size_t starts[MOST_WAITING], waiting = 0;
    KeyedRow *spare = NULL;
    bool sorted = true;
    for (size_t end = 0; sorted && end < count;) {
        starts[waiting++] = end;
        end = make_run(items, end, count);
        for (; sorted && waiting > 1; waiting--) {
            size_t first = starts[waiting - 2], split = starts[waiting - 1];
            if (end < count && split - first > 2 * (end - split))
                break;
            sorted = merge(items, first, split, end, &spare, job);
        }
    }
    budget_free(spare);
    return sorted;
}

typedef struct {
    KeyedRow *items;
    size_t count;
    size_t width; /* of the pieces that are being put in order */
    Job *job;
} Pieces;

/* The halves of a piece that is wider than the first are in order. */
static bool order_piece(void *context, size_t number) {
    const Pieces *pieces = context;
    KeyedRow *items = pieces->items + number * pieces->width, *spare = NULL;
    size_t count = MIN(pieces->width, pieces->count - number * pieces->width), half = pieces->width / 2;
    bool sorted = pieces->width == FIRST_PIECE
                      ? sort_piece(items, count, pieces->job)
                      : count <= half || merge(items, 0, half, count, &spare, pieces->job);
    budget_free(spare);
    return sorted;
}

bool sort_keyed(KeyedRow *items, size_t count, Job *job) {
    Pieces pieces = {items, count, FIRST_PIECE, job};
    while (parallel_run((count + pieces.width - 1) / pieces.width, order_piece, &pieces, job) &&
           pieces.width < count)
        pieces.width *= 2;
    return !job_stopped(job);
}

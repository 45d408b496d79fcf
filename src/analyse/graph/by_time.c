/* Nodes in the order of a time, which most have already: only the others are sorted, and then merged in. */
#include "analyse/graph/draft.h"
#include "base/budget.h"

typedef struct {
    int64_t time;
    uint32_t node;
} Timed;

/* KEY_NULL leaves the node out. */
typedef int64_t TimeOf(const Draft *draft, uint32_t node);

static inline Rows sort_nodes(const Draft *draft, size_t count, TimeOf *time_of) {
    Rows rows = {0, budget_alloc(count, sizeof *rows.index, draft->job)}, order = {0};
    if (!rows.index)
        return rows;
    Timed *late = NULL; /* those after which comes an earlier one; the last node first */
    size_t next = count;
    int64_t earliest = INT64_MAX;
    for (uint32_t node = (uint32_t)count; node-- > 0;) {
        int64_t time = time_of(draft, node);
        if (time > earliest) {
            BUDGET_APPEND(late, order.count, draft->job, (Timed){time, node});
        } else if (time != KEY_NULL) {
            earliest = time;
            rows.index[--next] = node;
        }
    }
    /* Descending, so that from its end it ascends in both time and node. */
    bool sorted = late && SORT_DESCENDING_BY(&order, late, time, draft->job);
    for (size_t i = order.count; sorted && i-- > 0;) {
        Timed own = late[rows_at(&order, i)];
        /* One of the same time that stayed in place is a later node: an earlier would be late too. */
        for (; next < count && time_of(draft, rows.index[next]) < own.time; next++)
            rows.index[rows.count++] = rows.index[next];
        rows.index[rows.count++] = own.node;
    }
    while (next < count)
        rows.index[rows.count++] = rows.index[next++];
    rows_free(&order);
    budget_free(late);
    return rows;
}

static int64_t end_of(const Draft *draft, uint32_t node) {
    return node == 0 || draft->graph->nodes[node].kind == NODE_FINISH ? KEY_NULL : draft_end(draft, node);
}

static int64_t start_of(const Draft *draft, uint32_t node) {
    return draft->graph->nodes[node].start;
}

void draft_sort_by_end(Draft *draft) {
    draft->by_end = sort_nodes(draft, draft->device_end, end_of);
}

Rows draft_nodes_by_start(const Draft *draft) {
    return sort_nodes(draft, draft->graph->node_count, start_of);
}

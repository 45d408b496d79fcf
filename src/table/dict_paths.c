/* Texts with ";" between their parts, held as a tree in which they share their beginnings. */
#include <stdlib.h>
#include <string.h>

#include "base/budget.h"
#include "base/number.h"
#include "table/dict.h"

enum { ROOT = 0, FIRST_SLOTS = 64 };
#define NO_CODE UINT32_MAX

/* A node comes after its parent. Most come right after it, and those need no slot. */
typedef struct {
    uint32_t parent, part;
    uint32_t code; /* of the text that ends here, or NO_CODE */
} PathNode;

typedef struct {
    char *_Atomic spelled; /* once someone has asked for it */
    uint32_t node;
} Path;

typedef struct {
    size_t end; /* of the part in the text */
    uint32_t node;
} Footstep;

struct Paths {
    Dict *parts;
    PathNode *nodes;
    size_t node_count;
    uint32_t *slots; /* nodes by parent and part: open addressing, at most half full, ROOT when empty */
    size_t slot_count, slots_used;
    Path *paths; /* by code */
    size_t size;
    /* The text that was added last. The next usually begins as it does. */
    Buffer last;
    Footstep *trail;
    size_t trail_length;
};

Paths *paths_new(void) {
    Paths *paths = mem_alloc(1, sizeof *paths);
    paths->parts = dict_new();
    paths->node_count = 1;
    return paths;
}

void paths_free(Paths *paths) {
    if (!paths)
        return;
    for (size_t code = 0; code < paths->size; code++) {
        budget_refund(paths->paths[code].spelled ? strlen(paths->paths[code].spelled) : 0);
        free(paths->paths[code].spelled);
    }
    dict_release(paths->parts);
    budget_free(paths->nodes);
    budget_free(paths->slots);
    budget_free(paths->paths);
    budget_free(paths->trail);
    buffer_free(&paths->last);
    free(paths);
}

size_t paths_size(const Paths *paths) {
    return paths->size;
}

/* The slot that holds the node, or the empty one where it belongs. */
static uint32_t *slot_for(const Paths *paths, uint32_t parent, uint32_t part) {
    for (size_t at = (((uint64_t)parent << 32 | part) * 0x9E3779B97F4A7C15) >> 32;; at++) {
        uint32_t *slot = &paths->slots[at & (paths->slot_count - 1)];
        if (*slot == ROOT || (paths->nodes[*slot].parent == parent && paths->nodes[*slot].part == part))
            return slot;
    }
}

static bool grow_slots(Paths *paths, Job *job) {
    size_t count = MAX(paths->slot_count * 2, (size_t)FIRST_SLOTS);
    uint32_t *slots = budget_zeroed(count, sizeof *slots, job);
    if (!slots)
        return false;
    budget_free(paths->slots);
    paths->slots = slots;
    paths->slot_count = count;
    for (uint32_t node = 1; node < paths->node_count; node++)
        if (paths->nodes[node].parent != node - 1)
            *slot_for(paths, paths->nodes[node].parent, paths->nodes[node].part) = node;
    return true;
}

/* ROOT when there is none. */
static uint32_t find_child(const Paths *paths, uint32_t parent, uint32_t part) {
    uint32_t next = parent + 1;
    if (next == paths->node_count)
        return ROOT;
    if (paths->nodes[next].parent == parent && paths->nodes[next].part == part)
        return next;
    return paths->slots ? *slot_for(paths, parent, part) : ROOT;
}

/* ROOT when the job fails. */
static uint32_t child_of(Paths *paths, uint32_t parent, int64_t part, Job *job) {
    uint32_t child = part < 0 ? ROOT : find_child(paths, parent, (uint32_t)part);
    if (part < 0 || child != ROOT)
        return child;
    if (!BUDGET_RESERVE(paths->nodes, paths->node_count + 1, job) ||
        (paths->slots_used * 2 >= paths->slot_count && !grow_slots(paths, job)))
        return ROOT;
    child = (uint32_t)paths->node_count++;
    paths->nodes[child] = (PathNode){parent, (uint32_t)part, NO_CODE};
    if (child != parent + 1) {
        *slot_for(paths, parent, (uint32_t)part) = child;
        paths->slots_used++;
    }
    return child;
}

int64_t paths_part(Paths *paths, Slice name, Job *job) {
    return dict_intern(paths->parts, name, job);
}

static int64_t code_at(Paths *paths, uint32_t node, Job *job) {
    if (node == ROOT)
        return -1;
    if (paths->nodes[node].code == NO_CODE) {
        if (!BUDGET_RESERVE(paths->paths, paths->size + 1, job))
            return -1;
        paths->paths[paths->size] = (Path){NULL, node};
        paths->nodes[node].code = (uint32_t)paths->size++;
    }
    return paths->nodes[node].code;
}

int64_t paths_intern_parts(Paths *paths, const uint32_t *parts, size_t count, Job *job) {
    uint32_t node = ROOT;
    for (size_t i = 0; i < count && (i == 0 || node != ROOT); i++)
        node = child_of(paths, node, parts[i], job);
    return code_at(paths, node, job);
}

static Slice part_at(Slice text, size_t start) {
    const char *mark = start < text.length ? memchr(text.bytes + start, ';', text.length - start) : NULL;
    return start < text.length
               ? (Slice){text.bytes + start, mark ? (size_t)(mark - text.bytes) - start : text.length - start}
               : slice_of("");
}

/* Keeps of the trail the parts that `text` begins with, and goes on from. Returns where its next part starts.
 */
static size_t retrace(Paths *paths, Slice text) {
    size_t kept = 0, start = 0;
    for (; kept + 1 < paths->trail_length; start = paths->trail[kept++].end + 1) {
        size_t end = paths->trail[kept].end;
        if (end >= text.length || memcmp(text.bytes + start, paths->last.data + start, end + 1 - start) != 0)
            break;
    }
    paths->trail_length = kept;
    buffer_truncate(&paths->last, start);
    if (start < text.length)
        buffer_add_bytes(&paths->last, text.bytes + start, text.length - start);
    return start;
}

int64_t paths_intern(Paths *paths, Slice text, Job *job) {
    size_t start = retrace(paths, text);
    uint32_t node = paths->trail_length > 0 ? paths->trail[paths->trail_length - 1].node : ROOT;
    while (start <= text.length) {
        Slice part = part_at(text, start);
        node = child_of(paths, node, paths_part(paths, part, job), job);
        if (node == ROOT || !BUDGET_RESERVE(paths->trail, paths->trail_length + 1, job))
            return -1;
        paths->trail[paths->trail_length++] = (Footstep){start + part.length, node};
        start += part.length + 1;
    }
    return code_at(paths, node, job);
}

bool paths_copy_tree(Paths *paths, const Paths *stems, Job *job) {
    if (!stems->nodes)
        return true;
    for (size_t part = 0; part < dict_size(stems->parts); part++)
        if (paths_part(paths, dict_text(stems->parts, (int64_t)part), job) < 0)
            return false;
    if (!(paths->slots = budget_alloc(stems->slot_count, sizeof *paths->slots, job)) ||
        !(paths->nodes = budget_alloc(stems->node_count + stems->size, sizeof *paths->nodes, job)))
        return false;
    memcpy(paths->slots, stems->slots, stems->slot_count * sizeof *paths->slots);
    for (size_t node = ROOT + 1; node < stems->node_count; node++)
        paths->nodes[node] = (PathNode){stems->nodes[node].parent, stems->nodes[node].part, NO_CODE};
    paths->node_count = stems->node_count;
    paths->slot_count = stems->slot_count;
    paths->slots_used = stems->slots_used;
    return true;
}

int64_t paths_intern_beyond(Paths *paths, const Paths *stems, int64_t stem, Slice rest, Job *job) {
    uint32_t node = stems->paths[stem].node;
    for (size_t start = 0; node != ROOT && rest.length > 0 && start <= rest.length;) {
        Slice part = part_at(rest, start);
        node = child_of(paths, node, paths_part(paths, part, job), job);
        start += part.length + 1;
    }
    return code_at(paths, node, job);
}

int64_t paths_find(const Paths *paths, Slice text) {
    uint32_t node = ROOT;
    for (size_t start = 0; start <= text.length;) {
        Slice name = part_at(text, start);
        int64_t part = dict_find(paths->parts, name);
        node = part < 0 ? ROOT : find_child(paths, node, (uint32_t)part);
        if (node == ROOT)
            return -1;
        start += name.length + 1;
    }
    return paths->nodes[node].code == NO_CODE ? -1 : (int64_t)paths->nodes[node].code;
}

Slice paths_spell(const Paths *paths, int64_t code, Buffer *scratch) {
    size_t length = 0;
    for (uint32_t node = paths->paths[code].node; node != ROOT; node = paths->nodes[node].parent)
        length += dict_text(paths->parts, paths->nodes[node].part).length + 1;
    buffer_truncate(scratch, 0);
    char *at = buffer_extend(scratch, length) + length;
    for (uint32_t node = paths->paths[code].node; node != ROOT; node = paths->nodes[node].parent) {
        Slice part = dict_text(paths->parts, paths->nodes[node].part);
        *--at = ';';
        at -= part.length;
        memcpy(at, part.bytes, part.length);
    }
    buffer_truncate(scratch, length - 1);
    return (Slice){scratch->data, scratch->length};
}

Slice paths_text(Paths *paths, int64_t code) {
    char *_Atomic *spelled = &paths->paths[code].spelled;
    if (!*spelled) {
        Buffer scratch = {0};
        char *text = mem_text(paths_spell(paths, code, &scratch).bytes), *none = NULL;
        buffer_free(&scratch);
        if (atomic_compare_exchange_strong(spelled, &none, text))
            budget_note(strlen(text));
        else
            free(text);
    }
    return slice_of(*spelled);
}

/* A node stands twice among its siblings: for its own text, and for all that go on from it. */
typedef struct {
    int64_t order;   /* its parent, then the rank of its part; first, for number_compare */
    uint32_t *first; /* where its first rank goes */
    uint32_t size;
} Branch;

/* Code 2n is part n, and 2n + 1 the same with the mark after it. */
static Dict *parts_with_marks(const Paths *paths, Job *job) {
    Dict *keys = dict_new();
    Buffer marked = {0};
    for (size_t part = 0; part < dict_size(paths->parts) && !job_stopped(job); part++) {
        buffer_truncate(&marked, 0);
        buffer_format(&marked, "%s;", dict_text(paths->parts, (int64_t)part).bytes);
        dict_intern(keys, (Slice){marked.data, marked.length - 1}, job);
        dict_intern(keys, (Slice){marked.data, marked.length}, job);
    }
    buffer_free(&marked);
    return keys;
}

/* Gives each branch its first rank among those of its parent: a node's own text in `ranks`, and those that go
 * on from it in `below`, which until then counts them. Most are their parent's only branch, and need no
 * sorting. */
static void rank_among_siblings(const Paths *paths, const uint32_t *key_ranks, uint32_t *below,
                                uint32_t *ranks, Job *job) {
    Branch *branches = NULL;
    size_t count = 0;
    for (size_t node = paths->node_count; --node > ROOT;) {
        const PathNode *own = &paths->nodes[node];
        for (size_t goes_on = 0; goes_on < 2; goes_on++) {
            uint32_t size = goes_on ? below[node] : own->code != NO_CODE;
            if (size == 0)
                continue;
            uint32_t *first = goes_on ? &below[node] : &ranks[own->code];
            *first = 0;
            if (size < below[own->parent])
                BUDGET_APPEND(
                    branches, count, job,
                    (Branch){(int64_t)own->parent << 32 | key_ranks[(size_t)own->part * 2 + goes_on], first,
                             size});
        }
    }
    if (branches)
        qsort(branches, count, sizeof *branches, number_compare);
    for (size_t i = 1; i < count; i++)
        if (branches[i].order >> 32 == branches[i - 1].order >> 32)
            *branches[i].first = *branches[i - 1].first + branches[i - 1].size;
    budget_free(branches);
}

bool paths_order(const Paths *paths, uint32_t *ranks, Job *job) {
    Dict *keys = parts_with_marks(paths, job);
    const uint32_t *key_ranks = job_stopped(job) ? NULL : dict_ranks(keys, job);
    uint32_t *below = key_ranks ? budget_zeroed(paths->node_count, sizeof *below, job) : NULL;
    if (below) {
        for (size_t node = paths->node_count; --node > ROOT;)
            below[paths->nodes[node].parent] += below[node] + (paths->nodes[node].code != NO_CODE);
        rank_among_siblings(paths, key_ranks, below, ranks, job);
        below[ROOT] = 0;
        for (size_t node = ROOT + 1; node < paths->node_count; node++) {
            const PathNode *own = &paths->nodes[node];
            below[node] += below[own->parent];
            if (own->code != NO_CODE)
                ranks[own->code] += below[own->parent];
        }
    }
    budget_free(below);
    dict_release(keys);
    return !job_stopped(job);
}

/* PYTORCH_CALLCHAINS has a row for each frame of each operator, and is the export's largest table. Few of its
 * chains differ, so each is kept only as the number of its list of frames. */
#include <string.h>

#include "base/budget.h"
#include "formats/ascend/export/export_db.h"
#include "model/trace/trace.h"

typedef struct {
    int64_t chain, depth;
    uint32_t text;
} ChainFrame;

typedef struct {
    DbStacks *stacks;
    const Database *database;
    const DbStrings *strings;
    ChainFrame last;
    Buffer list; /* the text codes of the chain under way */
} Folder;

static void end_chain(Folder *folder) {
    Job *job = folder->database->job;
    if (folder->list.length > 0)
        id_map_offer(&folder->stacks->list_of_chain, folder->last.chain,
                     (uint32_t)dict_intern(folder->stacks->lists,
                                           (Slice){folder->list.data, folder->list.length}, job),
                     job);
    buffer_truncate(&folder->list, 0);
}

/* False when the frame shows that a chain's rows are apart, or out of order. */
static bool fold(Folder *folder, ChainFrame frame) {
    bool goes_on = frame.chain == folder->last.chain;
    if (!goes_on)
        end_chain(folder);
    if (goes_on ? frame.depth < folder->last.depth
                : id_map_get(&folder->stacks->list_of_chain, frame.chain) != NO_INDEX)
        return false;
    if (frame.text != NO_INDEX)
        buffer_add_bytes(&folder->list, (const char *)&frame.text, sizeof frame.text);
    folder->last = frame;
    return true;
}

static KeyScan *select_frames(const Folder *folder) {
    return key_scan_new(folder->database, "PYTORCH_CALLCHAINS", "id, stackDepth, stack");
}

static bool next_frame(const Folder *folder, KeyScan *scan, ChainFrame *frame) {
    for (const int64_t *row; (row = key_scan_next(scan));) {
        *frame = (ChainFrame){row[0], row[1], db_string_of(folder->strings, row[2])};
        if (frame->chain != KEY_NULL)
            return true;
    }
    return false;
}

/* The fast path, for rows as the exporter writes them. */
static bool fold_as_written(Folder *folder) {
    ChainFrame frame;
    for (KeyScan *scan = select_frames(folder); next_frame(folder, scan, &frame);) {
        if (!fold(folder, frame)) {
            key_scan_free(scan);
            return false;
        }
    }
    return true;
}

static void fold_sorted(Folder *folder) {
    Job *job = folder->database->job;
    ChainFrame *frames = NULL, frame;
    Rows order = {0};
    for (KeyScan *scan = select_frames(folder); next_frame(folder, scan, &frame);)
        BUDGET_APPEND(frames, order.count, job, frame);
    bool sorted = frames && SORT_BY(&order, frames, depth, job) && SORT_BY(&order, frames, chain, job);
    for (size_t i = 0; sorted && i < order.count; i++)
        fold(folder, frames[rows_at(&order, i)]);
    rows_free(&order);
    budget_free(frames);
}

void db_stacks_read(DbStacks *stacks, const char *path, const DbStrings *strings, Job *job) {
    Database database;
    Folder folder = {stacks, &database, strings, .last.chain = KEY_NULL};
    *stacks = (DbStacks){.lists = dict_new()};
    if (database_open(&database, path, job) && !fold_as_written(&folder)) {
        db_stacks_free(stacks);
        *stacks = (DbStacks){.lists = dict_new()};
        folder.last.chain = KEY_NULL;
        buffer_truncate(&folder.list, 0);
        fold_sorted(&folder);
    }
    end_chain(&folder);
    buffer_free(&folder.list);
    database_close(&database);
}

/* The text that a Chrome trace's "Call stack" would hold. */
static uint32_t intern_list(Trace *trace, Slice list, Job *job) {
    Buffer stack = {0};
    for (size_t at = 0; at < list.length; at += sizeof(uint32_t)) {
        uint32_t text;
        memcpy(&text, list.bytes + at, sizeof text);
        buffer_add(&stack, trace_text(trace, text));
        buffer_add(&stack, ";\n");
    }
    uint32_t code = trace_intern(trace, (Slice){stack.data, stack.length}, job);
    buffer_free(&stack);
    return code;
}

void db_stacks_attach(const DbStacks *stacks, Trace *trace, Job *job) {
    size_t count = dict_size(stacks->lists);
    uint32_t *texts = budget_alloc(count, sizeof *texts, job);
    for (uint32_t list = 0; texts && list < count; list++)
        texts[list] = intern_list(trace, dict_text(stacks->lists, list), job);
    trace->has_call_stacks = count > 0;
    for (Span *span = trace->spans; texts && span && span < trace->spans + trace->span_count; span++) {
        if (span->kind != SPAN_OPERATOR)
            continue;
        uint32_t list = id_map_get(&stacks->list_of_chain, span->link);
        span->detail = list != NO_INDEX ? texts[list] : NO_INDEX;
        span->link = KEY_NULL;
    }
    budget_free(texts);
}

void db_stacks_free(DbStacks *stacks) {
    dict_release(stacks->lists);
    id_map_free(&stacks->list_of_chain);
}

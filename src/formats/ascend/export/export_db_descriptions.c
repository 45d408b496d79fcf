/* COMPUTE_TASK_INFO. A static graph is described once and run many times, so several tasks can share one
 * description. */
#include "base/budget.h"
#include "formats/ascend/export/export_db.h"
#include "model/trace/trace.h"

typedef struct DbDescription {
    int64_t record, blocks;
    uint32_t name, type, core, shapes;
} DbDescription;

#define OUTLINE "opType, globalTaskId, name, taskType"

static void make_brief(void *strings, const int64_t *row, void *item) {
    *(DbDescription *)item = (DbDescription){.record = row[1],
                                             .blocks = KEY_NULL,
                                             .name = db_string_of(strings, row[2]),
                                             .type = db_string_of(strings, row[0]),
                                             .core = db_string_of(strings, row[3]),
                                             .shapes = NO_INDEX};
}

static void make_detailed(void *strings, const int64_t *row, void *item) {
    DbDescription *description = item;
    make_brief(strings, row, item);
    description->shapes = db_string_of(strings, row[4]);
    description->blocks = row[5];
}

void db_descriptions_read(DbDescriptions *descriptions, const Database *database, DbStrings *strings,
                          bool detailed) {
    size_t count = 0;
    key_scan_append(key_scan_new(database, "COMPUTE_TASK_INFO",
                                 detailed ? OUTLINE ", inputShapes, blockNum|blockDim|block_dim" : OUTLINE),
                    KEY_ITEMS(descriptions->items, count, detailed ? make_detailed : make_brief, strings));
    for (size_t i = 0; i < count; i++)
        if (descriptions->items[i].record != KEY_NULL)
            id_map_offer(&descriptions->by_record, descriptions->items[i].record, (uint32_t)i, database->job);
}

void db_descriptions_apply(const DbDescriptions *descriptions, DeviceTask *task) {
    uint32_t found = id_map_get(&descriptions->by_record, task->record);
    if (found == NO_INDEX)
        return;
    const DbDescription *description = &descriptions->items[found];
    task->name = description->name;
    task->type = description->type;
    task->core = description->core;
    task->shapes = description->shapes;
    task->blocks = description->blocks;
    task->is_kernel = true;
}

void db_descriptions_free(DbDescriptions *descriptions) {
    budget_free(descriptions->items);
    id_map_free(&descriptions->by_record);
}

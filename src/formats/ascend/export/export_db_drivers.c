/* COMMUNICATION_SCHEDULE_TASK_INFO: the AI CPU tasks that drive collectives, those of the MC2 stream among
 * them. The text export lists them as kernels, and the kernel table keeps those without a partner. */
#include "formats/ascend/export/export_db.h"
#include "model/tables/kernels.h"
#include "model/trace/trace.h"

void db_drivers_read(DbDrivers *drivers, const Database *database, const DbStrings *strings, Trace *trace) {
    Job *job = database->job;
    EACH_ROW (database, "COMMUNICATION_SCHEDULE_TASK_INFO", "globalTaskId, name, opType") {
        if (database_key(row, 0) == KEY_NULL)
            continue;
        id_map_offer(&drivers->names, database_key(row, 0), db_string(strings, row, 1), job);
        id_map_offer(&drivers->types, database_key(row, 0), db_string(strings, row, 2), job);
    }
    drivers->core = drivers->names.size > 0 ? trace_intern(trace, slice_of(DRIVER_CORE), job) : NO_INDEX;
}

void db_drivers_apply(const DbDrivers *drivers, DeviceTask *task) {
    uint32_t name = id_map_get(&drivers->names, task->record);
    if (name == NO_INDEX)
        return;
    task->name = name;
    task->type = id_map_get(&drivers->types, task->record);
    task->core = drivers->core;
    task->is_kernel = true;
}

void db_drivers_free(DbDrivers *drivers) {
    id_map_free(&drivers->names);
    id_map_free(&drivers->types);
}

/* What the readers of ascend_*_profiler.db and msprof_*.db share. */
#pragma once

#include "model/profile/provider.h"
#include "model/trace/trace.h"
#include "read/database_keys.h"
#include "table/id_map.h"
#include "table/schema.h"

/* STRING_IDS. One string can have several ids, so they are mapped to the codes of a dictionary. */
typedef struct {
    IdMap codes;
    Dict *texts; /* borrowed */
} DbStrings;

/* Shapes lose the quotes around them, and N/A is left out. Needs id_map_free whatever the outcome. */
bool db_strings_read(DbStrings *strings, const Database *database, Dict *texts);
/* The same for one of the ENUM_* tables, which may be absent. */
bool db_enum_read(DbStrings *strings, const Database *database, const char *table, Dict *texts);
/* The code of the string whose id the cell holds, or NO_INDEX. */
uint32_t db_string(const DbStrings *strings, sqlite3_stmt *row, int column);
/* The same for an id. */
static inline uint32_t db_string_of(const DbStrings *strings, int64_t id) {
    return id_map_get(&strings->codes, id);
}
/* That string, or NULL. */
const char *db_text(const DbStrings *strings, sqlite3_stmt *row, int column);

/* export_db_descriptions.c: the names, types and shapes that make tasks kernels. Ready to use when zeroed. */
typedef struct {
    struct DbDescription *items;
    IdMap by_record;
} DbDescriptions;

/* Shapes and blocks only if `detailed`. Needs db_descriptions_free whatever the outcome. */
void db_descriptions_read(DbDescriptions *descriptions, const Database *database, DbStrings *strings,
                          bool detailed);
void db_descriptions_apply(const DbDescriptions *descriptions, DeviceTask *task);
void db_descriptions_free(DbDescriptions *descriptions);

/* export_db_drivers.c: names the tasks that drive collectives, and makes them kernels. Ready to use when
 * zeroed. */
typedef struct {
    IdMap names, types; /* by record */
    uint32_t core;
} DbDrivers;

/* Needs db_drivers_free whatever the outcome. */
void db_drivers_read(DbDrivers *drivers, const Database *database, const DbStrings *strings, Trace *trace);
void db_drivers_apply(const DbDrivers *drivers, DeviceTask *task);
void db_drivers_free(DbDrivers *drivers);

/* export_db_stacks.c: the operators' Python stacks. */
typedef struct {
    Dict *lists; /* of frames, each the bytes of a code among the strings */
    IdMap list_of_chain;
} DbStacks;

/* On a connection of its own, and it adds no string, so it can run beside the rest. Needs db_stacks_free
 * whatever the outcome. */
void db_stacks_read(DbStacks *stacks, const char *path, const DbStrings *strings, Job *job);
/* Gives each operator the stack of the chain in its `link`, and clears that. */
void db_stacks_attach(const DbStacks *stacks, Trace *trace, Job *job);
void db_stacks_free(DbStacks *stacks);

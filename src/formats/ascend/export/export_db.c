/* The profiler's SQLite export: knowing one, and what it says of its run. */
#include "formats/ascend/export/export_db.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "formats/ascend/export/providers.h"

bool db_enum_read(DbStrings *strings, const Database *database, const char *table, Dict *texts) {
    *strings = (DbStrings){.texts = texts};
    Buffer valid = {0};
    EACH_ROW (database, table, "id, value|name") {
        Slice text = database_text(row, 1);
        if (text.length >= 2 && text.bytes[0] == '"' && !memchr(text.bytes + 1, '"', text.length - 2) &&
            text.bytes[text.length - 1] == '"')
            text = (Slice){text.bytes + 1, text.length - 2};
        else if (text.length == 0)
            continue;
        buffer_truncate(&valid, 0);
        text_add_valid(&valid, text);
        if (!slice_is(text, "N/A") && database_key(row, 0) != KEY_NULL)
            id_map_offer(&strings->codes, database_key(row, 0),
                         (uint32_t)dict_intern(texts, (Slice){valid.data, valid.length}, database->job),
                         database->job);
    }
    buffer_free(&valid);
    return !job_stopped(database->job);
}

bool db_strings_read(DbStrings *strings, const Database *database, Dict *texts) {
    return db_enum_read(strings, database, "STRING_IDS", texts);
}

uint32_t db_string(const DbStrings *strings, sqlite3_stmt *row, int column) {
    return db_string_of(strings, database_key(row, column));
}

const char *db_text(const DbStrings *strings, sqlite3_stmt *row, int column) {
    uint32_t code = db_string(strings, row, column);
    return code == NO_INDEX ? NULL : dict_text(strings->texts, code).bytes;
}

bool export_db_recognise(const char *path, bool named, Job *job) {
    (void)named;
    Database database;
    bool known = database_open(&database, path, job) && database_has(&database, "STRING_IDS", "value") &&
                 (database_has(&database, "TASK", "startNs") ||
                  database_has(&database, "PYTORCH_API", NULL) || database_has(&database, "CANN_API", NULL));
    database_close(&database);
    return known || job_fail(job, ERROR_INPUT,
                             "%s: not a profiler's database, which has the tables STRING_IDS and TASK", path);
}

bool export_db_list_devices(const Source *source, Devices *devices, Job *job) {
    enum { MAX_DEVICES = 1024 };
    Database database;
    bool named =
        database_open(&database, source->files.items[0], job) && database_has(&database, "TASK", "deviceId");
    int64_t previous = KEY_NULL;
    sqlite3_stmt *first = named ? database_query(&database, "SELECT deviceId FROM TASK LIMIT 1") : NULL;
    while (database_next(&database, first))
        if ((previous = database_key(first, 0)) >= 0)
            devices_add(devices, previous);
    KeyScan *scan = named ? key_scan_new(&database, "TASK", "deviceId") : NULL;
    /* Mostly there is only that one. */
    char *others = mem_format("deviceId IS NOT %" PRId64, MAX(previous, -1));
    key_scan_only(scan, others);
    free(others);
    for (const int64_t *row; (row = key_scan_next(scan)); previous = *row)
        if (*row != previous && *row >= 0 && devices->count < MAX_DEVICES)
            devices_add(devices, *row);
    database_close(&database);
    return named;
}

static void learn_from_tables(Profile *profile, const Database *database) {
    EACH_ROW (database, "RANK_DEVICE_MAP", "rankId, deviceId") {
        if (profile->shares_files && database_key(row, 1) != profile->device)
            continue;
        profile_learn_id(&profile->rank, database_key(row, 0));
        profile_learn_id(&profile->device, database_key(row, 1));
    }
    EACH_ROW (database, "HOST_INFO", "hostName")
        profile_learn_text(&profile->host, database_text(row, 0).bytes);
    EACH_ROW (database, "NPU_INFO", "name")
        profile_learn_text(&profile->chip, database_text(row, 0).bytes);
}

/* A fault shows when a table is read. */
void export_db_identify(Profile *profile, const Source *source, Job *job) {
    const char *path = source->files.items[0], *numbered = strstr(path_name(path), "_profiler_");
    if (numbered && strchr("0123456789", numbered[strlen("_profiler_")]))
        profile_learn_id(&profile->rank, strtoll(numbered + strlen("_profiler_"), NULL, 10));
    Job part = job_part(job);
    Database database;
    if (database_open(&database, path, &part))
        learn_from_tables(profile, &database);
    database_close(&database);
    job_free(&part);
}

bool export_db_mentions(const Source *source, const char *const *texts, Job *job) {
    Database database;
    bool found = false;
    if (database_open(&database, source->files.items[0], job))
        EACH_ROW (&database, "STRING_IDS", "value")
            for (const char *const *text = texts; *text && !found; text++)
                found = strstr(database_text(row, 0).bytes, *text) != NULL;
    database_close(&database);
    return found;
}

void export_db_witness(Profile *profile, const Source *source, Evidence *evidence, Job *job) {
    if (source != profile_source(profile, "kernels"))
        return;
    Database database;
    bool has_ids =
        database_open(&database, source->files.items[0], job) && database_has(&database, "TASK", "modelId") &&
        database_has(&database, "TASK", "deviceId") && database_has(&database, "COMPUTE_TASK_INFO", NULL);
    sqlite3_stmt *row =
        has_ids
            ? database_query(&database, "SELECT DISTINCT modelId, deviceId FROM TASK WHERE modelId >= 0 AND "
                                        "globalTaskId IN (SELECT globalTaskId FROM COMPUTE_TASK_INFO)")
            : NULL;
    while (database_next(&database, row))
        if (!profile->shares_files || database_key(row, 1) == profile->device)
            evidence_add_model(evidence, database_key(row, 0));
    database_close(&database);
    evidence->found = evidence->has_ge || evidence->has_graph;
}

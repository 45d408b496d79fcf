/* Threads read ranges of rowids, a wave of them at a time, each on a connection of its own. An aggregate
 * function takes the cells, which costs half as much as stepping to each row and asking for each cell. */
#include "read/database_keys.h"

#include <stdlib.h>
#include <string.h>

#include "base/budget.h"
#include "base/parallel.h"

/* A range is counted in cells, so that a wave of few columns also lasts long enough to spread over the cores.
 */
enum { RANGE_CELLS = 1 << 14, WAVE_RANGES = 32, LEAST_ROW_BYTES = 16 };
enum { FIRST_WAVE_RANGES = 8 }; /* of key_scan_next, whose caller may stop early */

typedef struct {
    int64_t *cells;
    size_t count, room;
    size_t place; /* for key_scan_append: that of its first row among the items */
} Range;

typedef struct {
    Database database;
    sqlite3_stmt *statement;
    Range *filling;
    size_t real;
} Worker;

struct KeyScan {
    const Database *database;
    char *statement;
    size_t width, real;                /* the column of reals, or SIZE_MAX */
    Wide next_rowid, last_rowid, span; /* `span` rowids make a range */
    Range wave[WAVE_RANGES];
    size_t wave_size, range, cell; /* the last two are the place of the next row */
    Worker workers[WAVE_RANGES];
};

static void take_row(sqlite3_context *context, int count, sqlite3_value **cells) {
    const Worker *worker = sqlite3_user_data(context);
    Range *range = worker->filling;
    if (range->count + (size_t)count > range->room) {
        size_t room = range->count + (size_t)count + RANGE_CELLS;
        if (!BUDGET_RESERVE(range->cells, room, worker->database.job)) {
            sqlite3_result_error_nomem(context);
            return;
        }
        range->room = room;
    }
    int64_t *keys = range->cells + range->count;
    range->count += (size_t)count;
    for (int i = 0; i < count; i++)
        keys[i] = (size_t)i != worker->real ? database_value_key(cells[i])
                  : sqlite3_value_type(cells[i]) == SQLITE_NULL
                      ? KEY_NULL
                      : key_from_real(sqlite3_value_double(cells[i]));
}

static void give_nothing(sqlite3_context *context) {
    (void)context;
}

static bool start_worker(Worker *worker, const KeyScan *scan) {
    if (!database_open(&worker->database, scan->database->path, scan->database->job))
        return false;
    sqlite3_create_function(worker->database.handle, "take_row", -1, SQLITE_UTF8, worker, NULL, take_row,
                            give_nothing);
    /* No page is read twice, and a small cache stays within the processor's. */
    sqlite3_exec(worker->database.handle, "PRAGMA cache_size = 32", NULL, NULL, NULL);
    worker->real = scan->real;
    worker->statement = database_query(&worker->database, "%s", scan->statement);
    return worker->statement != NULL;
}

static bool read_range(void *context, size_t item) {
    KeyScan *scan = context;
    Worker *worker = &scan->workers[parallel_worker()];
    if (!worker->statement && !start_worker(worker, scan))
        return false;
    Wide first = scan->next_rowid + scan->span * (Wide)item;
    Range range = {scan->wave[item].cells,
                   .room = scan->wave[item].room}; /* off its neighbours' cache line */
    worker->filling = &range;
    sqlite3_bind_int64(worker->statement, 1, (int64_t)first);
    sqlite3_bind_int64(worker->statement, 2, (int64_t)MIN(first + scan->span - 1, scan->last_rowid));
    bool read = database_step(&worker->database, worker->statement);
    sqlite3_reset(worker->statement);
    worker->filling = NULL;
    scan->wave[item] = range;
    return read;
}

static size_t next_wave_size(const KeyScan *scan) {
    Wide left = scan->last_rowid - scan->next_rowid;
    return left < 0 ? 0 : (size_t)MIN(left / scan->span + 1, WAVE_RANGES);
}

static bool read_wave(KeyScan *scan) {
    size_t most = scan->wave_size == 0 ? FIRST_WAVE_RANGES : WAVE_RANGES, left = next_wave_size(scan);
    if ((scan->wave_size = MIN(left, most)) == 0)
        return false;
    scan->range = scan->cell = 0;
    bool read = parallel_run(scan->wave_size, read_range, scan, scan->database->job);
    scan->next_rowid += scan->span * (Wide)scan->wave_size;
    return read;
}

/* False for a view or a table without rowids, and for an empty one. Those are one range. */
static bool cut_ranges(KeyScan *scan, const char *table) {
    char *sql = mem_format("SELECT (SELECT min(_rowid_) FROM %s), (SELECT max(_rowid_) FROM %s), "
                           "page_count * page_size FROM pragma_page_count, pragma_page_size",
                           table, table);
    sqlite3_stmt *row = NULL;
    bool ranged = !database_has(scan->database, table, "_rowid_") &&
                  sqlite3_prepare_v2(scan->database->handle, sql, -1, &row, NULL) == SQLITE_OK &&
                  sqlite3_step(row) == SQLITE_ROW && sqlite3_column_type(row, 0) == SQLITE_INTEGER &&
                  sqlite3_column_int64(row, 0) <= sqlite3_column_int64(row, 1);
    if (ranged) {
        scan->next_rowid = sqlite3_column_int64(row, 0);
        scan->last_rowid = sqlite3_column_int64(row, 1);
        /* Rowids can lie far apart, so the file's size bounds the ranges. */
        Wide rows = RANGE_CELLS / scan->width,
             most = sqlite3_column_int64(row, 2) / LEAST_ROW_BYTES / rows + 1;
        scan->span = MAX((scan->last_rowid - scan->next_rowid) / most + 1, rows);
    }
    sqlite3_finalize(row);
    free(sql);
    return ranged;
}

KeyScan *key_scan_new(const Database *database, const char *table, const char *columns) {
    char *list = database_column_list(database, table, columns);
    if (!list)
        return NULL;
    KeyScan *scan = MEM_NEW(KeyScan, database, .width = 1, .real = SIZE_MAX, .span = 1);
    for (const char *at = columns; *at; at++)
        scan->width += *at == ',';
    scan->statement = mem_format("SELECT take_row(%s) FROM %s WHERE %s", list, table,
                                 cut_ranges(scan, table) ? "_rowid_ BETWEEN ?1 AND ?2" : "1");
    free(list);
    return scan;
}

void key_scan_only(KeyScan *scan, const char *condition) {
    if (scan)
        mem_replace(&scan->statement, mem_format("%s AND (%s)", scan->statement, condition));
}

void key_scan_real(KeyScan *scan, size_t column) {
    if (scan)
        scan->real = column;
}

const int64_t *key_scan_next(KeyScan *scan) {
    while (scan && scan->database->job->error == ERROR_NONE &&
           (scan->range < scan->wave_size || read_wave(scan))) {
        const Range *range = &scan->wave[scan->range];
        if (scan->cell < range->count) {
            scan->cell += scan->width;
            return range->cells + scan->cell - scan->width;
        }
        scan->range++;
        scan->cell = 0;
    }
    key_scan_free(scan);
    return NULL;
}

typedef struct {
    KeyScan *scan;
    KeyItems items;
    size_t reading; /* ranges of the next wave */
} Appending;

/* A range's place is known only once its whole wave is read, so its items are made during the next. */
static bool turn_over_range(void *context, size_t item) {
    const Appending *appending = context;
    KeyScan *scan = appending->scan;
    const KeyItems items = appending->items;
    const Range range = scan->wave[item];
    char *block;
    memcpy(&block, items.slot, sizeof block);
    for (size_t row = 0, rows = range.count / scan->width; row < rows; row++)
        items.make(items.context, range.cells + row * scan->width, block + (range.place + row) * items.size);
    scan->wave[item].count = 0;
    return item >= appending->reading || read_range(scan, item);
}

void key_scan_append(KeyScan *scan, KeyItems items) {
    for (size_t count = *items.count; scan; scan->next_rowid += scan->span * WAVE_RANGES) {
        Job *job = scan->database->job;
        Appending appending = {scan, items, next_wave_size(scan)};
        if (!parallel_run(MAX(scan->wave_size, appending.reading), turn_over_range, &appending, job))
            break;
        *items.count = count;
        scan->wave_size = appending.reading;
        for (size_t i = 0; i < scan->wave_size; i++) {
            scan->wave[i].place = count;
            count += scan->wave[i].count / scan->width;
        }
        if (count > ROWS_LIMIT)
            job_set_error(job, ERROR_LIMIT, "%s: a table holds at most %s rows", scan->database->path,
                          number_format_count(ROWS_LIMIT).text);
        if (scan->wave_size == 0 || (count > 0 && !budget_reserve(items.slot, count, items.size, job)))
            break;
    }
    key_scan_free(scan);
}

void key_scan_free(KeyScan *scan) {
    if (!scan)
        return;
    for (size_t i = 0; i < WAVE_RANGES; i++) {
        sqlite3_finalize(scan->workers[i].statement);
        database_close(&scan->workers[i].database);
        budget_free(scan->wave[i].cells);
    }
    free(scan->statement);
    free(scan);
}

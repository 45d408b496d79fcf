/* The fast path for a large table's integers. EACH_ROW with database_key is its plain twin.
 *
 *     EACH_KEY_ROW (&database, "TASK", "startNs, endNs")
 *         total += row[1] - row[0];
 */
#pragma once

#include "read/database.h"

typedef struct KeyScan KeyScan;

/* `columns` as for database_select; SQLite is a tenth faster if the one stored last comes first. NULL for an
 * absent table, and once the job has stopped. */
KeyScan *key_scan_new(const Database *database, const char *table, const char *columns);
/* Before the first row: leaves out those for which an SQL condition of our own is not true. */
void key_scan_only(KeyScan *scan, const char *condition);
/* The same: the cells of that one column come as key_from_real of their doubles. */
void key_scan_real(KeyScan *scan, size_t column);
/* The cells of the next row in the order of rowids, valid until the next call. At the end, or once the job
 * has stopped, it frees the scan and returns NULL. */
const int64_t *key_scan_next(KeyScan *scan);

/* An array from the budget, and how a row becomes an item of it. */
typedef struct {
    void *slot; /* as for budget_reserve */
    size_t *count, size;
    void (*make)(void *context, const int64_t *row, void *item); /* on several threads at once */
    void *context;
} KeyItems;

#define KEY_ITEMS(items, count, make, context) \
    ((KeyItems){&(items), &(count), sizeof *(items), make, context})

/* In place of key_scan_next: appends an item for each row, in the same order, and frees the scan. */
void key_scan_append(KeyScan *scan, KeyItems items);
/* To leave before the end. */
void key_scan_free(KeyScan *scan);

/* Not to be left by `break` or `return`. */
#define EACH_KEY_ROW(database, table, columns)                                      \
    for (KeyScan *scan = key_scan_new(database, table, columns); scan; scan = NULL) \
        for (const int64_t *row; (row = key_scan_next(scan));)

/* Which rows a cursor visits, and in what order.
 *
 * SQLite builds no index on a virtual table, so a join would be quadratic. A plan that is asked for rows a
 * second time sorts them by its constrained fields, and from then on searches them. It may give too many
 * rows, since SQLite tests each again. It also does the sorting of ORDER BY, GROUP BY and windows, at no more
 * than 20 bytes a row where SQLite's sorter would copy every cell. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/budget.h"
#include "query/partition.h"
#include "query/sort.h"
#include "query/sql_bridge.h"

/* Tables are planned before they are loaded, so all count as this large. */
#define ASSUMED_ROWS 1e6

typedef struct {
    int field;
    int op;          /* SQLITE_INDEX_CONSTRAINT_*, in a constraint */
    bool descending; /* in an order */
} Term;

struct SqlPlan {
    Term *constraints; /* equalities, then the bounds of one field; each has a value in xFilter */
    size_t constraint_count;
    Term *order;
    size_t order_count;
    bool used;
    Rows index; /* sorted by the constrained fields, once the plan is used again */
};

void sql_plan_free(SqlPlan *plan) {
    free(plan->constraints);
    free(plan->order);
    rows_free(&plan->index);
    free(plan);
}

static bool is_equality(int op) {
    return op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_IS;
}

static bool is_lower_bound(int op) {
    return op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE;
}

static bool is_upper_bound(int op) {
    return op == SQLITE_INDEX_CONSTRAINT_LT || op == SQLITE_INDEX_CONSTRAINT_LE;
}

static bool is_constant(sqlite3_index_info *info, int i) {
#if SQLITE_VERSION_NUMBER >= 3038000
    sqlite3_value *value;
    return sqlite3_vtab_rhs_value(info, i, &value) == SQLITE_OK;
#else
    return (void)info, (void)i, false;
#endif
}

static bool is_searchable(sqlite3_index_info *info, int i, bool (*suits)(int op)) {
    if (!info->aConstraint[i].usable || !suits(info->aConstraint[i].op))
        return false;
#if SQLITE_VERSION_NUMBER >= 3038000
    /* SQLite asks for each item of an IN by itself, and would then have to do the sorting. */
    if (info->nOrderBy > 0 && sqlite3_vtab_in(info, i, -1))
        return false;
#endif
    return strcasecmp(sqlite3_vtab_collation(info, i), "BINARY") == 0;
}

/* A bound of that field, preferably one that comes from another table; or -1. */
static int find_bound(sqlite3_index_info *info, int field, bool (*suits)(int op)) {
    int found = -1;
    for (int i = 0; i < info->nConstraint; i++)
        if (info->aConstraint[i].iColumn == field && is_searchable(info, i, suits) &&
            (found < 0 || is_constant(info, found)))
            found = i;
    return found;
}

static int worth_of_bound(sqlite3_index_info *info, int i) {
    return i < 0 ? 0 : is_constant(info, i) ? 1 : 3;
}

/* A constant does not lower the cost: it is looked up once, by a scan. */
static void take(SqlPlan *plan, sqlite3_index_info *info, int i, double selectivity) {
    if (i < 0)
        return;
    ARRAY_APPEND(plan->constraints, plan->constraint_count,
                 (Term){info->aConstraint[i].iColumn, info->aConstraint[i].op, false});
    info->aConstraintUsage[i].argvIndex = (int)plan->constraint_count;
    bool constant = is_constant(info, i);
    info->estimatedRows = (sqlite3_int64)((double)info->estimatedRows * (constant ? 0.5 : selectivity)) + 1;
    info->estimatedCost = constant ? info->estimatedCost : info->estimatedCost * selectivity + 20;
}

void sql_plan_choose(SqlTable *table, sqlite3_index_info *info) {
    SqlPlan *plan = mem_alloc(1, sizeof *plan);
    info->idxNum = (int)table->plan_count;
    ARRAY_APPEND(table->plans, table->plan_count, plan);
    info->estimatedCost = ASSUMED_ROWS;
    info->estimatedRows = (sqlite3_int64)ASSUMED_ROWS;

    int lower = -1, upper = -1;
    for (int i = 0; i < info->nConstraint; i++) {
        if (is_searchable(info, i, is_equality))
            take(plan, info, i, 0.001);
        int field = info->aConstraint[i].iColumn;
        int low = find_bound(info, field, is_lower_bound), high = find_bound(info, field, is_upper_bound);
        if (worth_of_bound(info, low) + worth_of_bound(info, high) >
            worth_of_bound(info, lower) + worth_of_bound(info, upper)) {
            lower = low;
            upper = high;
        }
    }
    take(plan, info, lower, upper < 0 ? 0.5 : 0.05);
    take(plan, info, upper, lower < 0 ? 0.5 : 0.05);

    for (int i = 0; i < info->nOrderBy; i++)
        ARRAY_APPEND(plan->order, plan->order_count,
                     (Term){info->aOrderBy[i].iColumn, 0, info->aOrderBy[i].desc});
    info->orderByConsumed = info->nOrderBy > 0;
}

/* The sort is stable, so the last term goes first. */
static bool sort_by_each(Column *const *keys, const Term *terms, size_t count, Rows *rows, Job *job) {
    for (size_t i = count; i-- > 0;)
        if (!sort_rows(rows, keys[i], terms[i].descending, job))
            return false;
    return true;
}

/* The same for rows that have no index yet. Only the first of each group is sorted, and the rest follow it.
 */
static bool sort_by_groups(Column *const *keys, const Term *terms, size_t count, Rows *rows, Job *job) {
    Partition groups;
    bool sorted = partition_rows(&groups, rows, keys, count, job) &&
                  sort_by_each(keys, terms, count, &groups.firsts, job) &&
                  BUDGET_RESERVE(rows->index, rows->count, job);
    uint32_t *places = sorted ? budget_zeroed(groups.firsts.count, sizeof *places, job) : NULL;
    if (places) {
        for (size_t row = 0; row < rows->count; row++)
            places[groups.group_of[row]]++;
        for (uint32_t i = 0, end = 0; i < groups.firsts.count; i++) {
            uint32_t *place = &places[groups.group_of[groups.firsts.index[i]]];
            end += *place;
            *place = end - *place;
        }
        for (uint32_t row = 0; row < rows->count; row++)
            rows->index[places[groups.group_of[row]]++] = row;
    }
    budget_free(places);
    partition_free(&groups);
    return places != NULL;
}

static bool sort_by(SqlTable *table, const Term *terms, size_t count, Rows *rows) {
    Column **keys = mem_alloc(count, sizeof(Column *));
    double most_groups = 1;
    size_t loaded = 0;
    for (; loaded < count && (keys[loaded] = sql_field_column(table, terms[loaded].field)); loaded++) {
        KeyRange range = keys[loaded]->range;
        most_groups *= MAX((double)range.max - (double)range.min + 1, 0) + range.has_nulls;
    }
    bool has_few_groups = count > 1 && !rows->index && most_groups <= (double)rows->count / 2;
    bool sorted = loaded == count &&
                  (has_few_groups ? sort_by_groups : sort_by_each)(keys, terms, count, rows, table->sql->job);
    free(keys);
    return sorted;
}

#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

/* Exact, as SQLite's own: a long double holds every 64-bit integer on x86-64 and aarch64. */
static long double number_of(SqlValue value) {
    return value.type == SQLITE_INTEGER ? (long double)value.integer : value.real;
}

/* Both are text or both numbers, unless one is null. */
static int compare(SqlValue a, SqlValue b) {
    if (a.type == SQLITE_NULL || b.type == SQLITE_NULL)
        return ORDER_OF(a.type != SQLITE_NULL, b.type != SQLITE_NULL);
    if (a.text && b.text)
        return strcmp(a.text, b.text);
    if (a.type == SQLITE_INTEGER && b.type == SQLITE_INTEGER)
        return ORDER_OF(a.integer, b.integer);
    return ORDER_OF(number_of(a), number_of(b));
}

/* The first position from `low` to `high` whose cell is past `value` or, unless `past`, equal to it. */
static size_t search(const SqlTable *table, const SqlPlan *plan, int field, SqlValue value, bool past,
                     size_t low, size_t high) {
    BISECT(low, high,
           compare(sql_field_value(table, field, rows_at(&plan->index, middle)), value) < (past ? 1 : 0));
    return low;
}

/* False when SQLite may convert the value or the cells before it compares them, as with '7' and 7. */
static bool read_value(sqlite3_value *given, const Column *column, SqlValue *value) {
    *value = (SqlValue){.type = sqlite3_value_type(given)};
    if (value->type == SQLITE_NULL)
        return true;
    if (value->type == SQLITE_TEXT && (column_is_text(column) || column_is_all_null(column))) {
        value->text = (const char *)sqlite3_value_text(given);
        return value->text && strlen(value->text) == (size_t)sqlite3_value_bytes(given);
    }
    if (value->type == SQLITE_INTEGER)
        value->integer = sqlite3_value_int64(given);
    else if (value->type == SQLITE_FLOAT)
        value->real = sqlite3_value_double(given);
    else
        return false;
    return !column_is_text(column) || column_is_all_null(column);
}

/* Narrows the positions `*low` up to `*high` of the index, one constraint after another. */
static void narrow(SqlTable *table, const SqlPlan *plan, sqlite3_value **values, size_t *low, size_t *high) {
    for (size_t i = 0; i < plan->constraint_count; i++) {
        int field = plan->constraints[i].field, op = plan->constraints[i].op;
        SqlValue value;
        if (!read_value(values[i], sql_field_column(table, field), &value))
            return;
        if (value.type == SQLITE_NULL && op != SQLITE_INDEX_CONSTRAINT_IS)
            *high = *low;
        if (!is_upper_bound(op))
            *low = search(table, plan, field, value, op == SQLITE_INDEX_CONSTRAINT_GT, *low, *high);
        if (!is_lower_bound(op))
            *high = search(table, plan, field, value, op != SQLITE_INDEX_CONSTRAINT_LT, *low, *high);
    }
}

bool sql_plan_rows(SqlTable *table, SqlPlan *plan, sqlite3_value **values, Rows *own, Rows *rows,
                   size_t *first) {
    *rows = (Rows){.count = table->frame.rows};
    *first = 0;
    if (plan->used && plan->constraint_count > 0 && rows->count > 0) {
        if (plan->index.count == 0) {
            plan->index.count = rows->count;
            if (!sort_by(table, plan->constraints, plan->constraint_count, &plan->index))
                return false;
        }
        *rows = plan->index;
        narrow(table, plan, values, first, &rows->count);
    }
    plan->used = true;
    if (plan->order_count == 0 || rows->count - *first < 2)
        return true;

    own->count = rows->count - *first;
    bool all_in_order = !rows->index && *first == 0;
    if (!all_in_order && !(own->index = budget_alloc(own->count, sizeof *own->index, table->sql->job)))
        return false;
    for (size_t i = 0; own->index && i < own->count; i++)
        own->index[i] = (uint32_t)rows_at(rows, *first + i);
    bool sorted = sort_by(table, plan->order, plan->order_count, own);
    *rows = *own;
    *first = 0;
    return sorted;
}

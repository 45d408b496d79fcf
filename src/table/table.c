#include "table/table.h"

#include <stdlib.h>
#include <string.h>

/* Guards every table's cache, and the list of tables. Never held while loading or allocating data. */
static pthread_mutex_t caches = PTHREAD_MUTEX_INITIALIZER;
static Table *tables;

Table *table_new(Schema schema, const char *noun, const TableSource *source, void *state) {
    Table *table =
        MEM_NEW(Table, .schema = schema, .noun = noun, .source = source, .state = state, .holders = 1);
    table->cache = mem_alloc(schema.count, sizeof *table->cache);
    pthread_mutex_init(&table->loading, NULL);
    pthread_mutex_lock(&caches);
    table->next = tables;
    if (tables)
        tables->previous = table;
    tables = table;
    pthread_mutex_unlock(&caches);
    return table;
}

Table *table_over(Table *base, Schema schema, const TableSource *source, void *state) {
    Table *table = table_new(schema, base->noun, source, state);
    table->base = base;
    return table;
}

Table *table_from_columns(Schema schema, const char *noun, Column *const *columns) {
    Table *table = table_new(schema, noun, NULL, NULL);
    for (size_t i = 0; i < schema.count; i++)
        table->cache[i] = columns[i];
    return table;
}

Table *table_hold(Table *table) {
    table->holders++;
    return table;
}

static void uncache(Table *table, size_t column) {
    if (table->cache[column] && table->source)
        table->cache[column]->caches--;
    column_release(table->cache[column]);
    table->cache[column] = NULL;
}

void table_release(Table *table) {
    if (!table || --table->holders > 0)
        return;
    pthread_mutex_lock(&caches);
    *(table->previous ? &table->previous->next : &tables) = table->next;
    if (table->next)
        table->next->previous = table->previous;
    for (size_t i = 0; i < table->schema.count; i++)
        uncache(table, i);
    pthread_mutex_unlock(&caches);
    if (table->source && table->source->release)
        table->source->release(table->state);
    table_release(table->base);
    pthread_mutex_destroy(&table->loading);
    schema_free(&table->schema);
    free(table->cache);
    free(table);
}

void table_drop_unused(void) {
    pthread_mutex_lock(&caches);
    for (Table *table = tables; table; table = table->next)
        for (size_t i = 0; table->source && i < table->schema.count; i++)
            if (table->cache[i] && table->cache[i]->holders == table->cache[i]->caches)
                uncache(table, i);
    pthread_mutex_unlock(&caches);
}

void frame_init(Frame *frame, Table *table) {
    *frame = (Frame){.table = table_hold(table)};
    frame->wanted = mem_alloc(table->schema.count, sizeof *frame->wanted);
    frame->columns = mem_alloc(table->schema.count, sizeof *frame->columns);
}

void frame_want(Frame *frame, const char *names) {
    while (names && *names) {
        Slice name = {names, strcspn(names, " ")};
        for (size_t i = 0; i < frame_width(frame); i++)
            if (frame_spec(frame, i)->name[0] == *names && slice_is(name, frame_spec(frame, i)->name))
                frame->wanted[i] = true;
        names += name.length + (names[name.length] == ' ');
    }
}

void frame_want_all_but(Frame *frame, unsigned flags) {
    for (size_t i = 0; i < frame_width(frame); i++)
        frame->wanted[i] |= !(frame_spec(frame, i)->flags & flags);
}

void frame_want_only_loaded(Frame *frame) {
    for (size_t i = 0; i < frame_width(frame); i++)
        frame->wanted[i] = frame->columns[i] != NULL;
}

void frame_init_lacking(Frame *own, Table *source, const Frame *frame) {
    frame_init(own, source);
    for (size_t i = 0; i < frame_width(frame); i++) {
        ptrdiff_t there =
            frame_lacks(frame, i) ? schema_find(&source->schema, frame_spec(frame, i)->name) : -1;
        if (there >= 0)
            own->wanted[there] = true;
    }
}

/* Puts what the frame holds into the cache, and takes from it what the frame lacks.
 * Returns whether the frame now has all that it wants. */
static bool trade_with_cache(Frame *frame) {
    Table *table = frame->table;
    bool complete = true, keeps = table->source && !table->source->forwards;
    pthread_mutex_lock(&caches);
    for (size_t i = 0; i < table->schema.count; i++) {
        if (keeps && frame->columns[i] && !table->cache[i]) {
            table->cache[i] = column_hold(frame->columns[i]);
            table->cache[i]->caches++;
        }
        if (frame_lacks(frame, i))
            frame->columns[i] = column_hold(table->cache[i]);
        if (frame->columns[i])
            frame->rows = frame->columns[i]->rows;
        complete &= !frame_lacks(frame, i);
    }
    pthread_mutex_unlock(&caches);
    return complete;
}

static ptrdiff_t first_wanted(const Frame *frame) {
    for (size_t i = 0; i < frame_width(frame); i++)
        if (frame->wanted[i])
            return (ptrdiff_t)i;
    return -1;
}

/* Rows are counted by loading a column: the cost, which is wanted soon anyway, else the first. */
static void want_something(Frame *frame) {
    ptrdiff_t cost = schema_find_flagged(&frame->table->schema, COLUMN_COST);
    if (first_wanted(frame) < 0)
        frame->wanted[MAX(cost, 0)] = true;
}

bool frame_load(Frame *frame, Job *job) {
    Table *table = frame->table;
    want_something(frame);
    if (trade_with_cache(frame))
        return true;
    bool exclusive = !table->source->forwards;
    if (exclusive && !job_lock(job, &table->loading))
        return false;
    /* What a stopped job loaded may be incomplete, and is not kept. */
    bool loaded = trade_with_cache(frame) || (table->source->load(table->state, frame, job) &&
                                              !job_stopped(job) && trade_with_cache(frame));
    if (exclusive)
        pthread_mutex_unlock(&table->loading);
    return loaded;
}

bool frame_fill_from(Frame *frame, Table *source, Job *job) {
    Frame from;
    frame_init_lacking(&from, source, frame);
    bool loaded = first_wanted(&from) < 0 || frame_load(&from, job);
    for (size_t i = 0; loaded && i < frame_width(frame); i++)
        if (frame_lacks(frame, i))
            frame->columns[i] = column_hold(frame_column(&from, frame_spec(frame, i)->name));
    frame_free(&from);
    return loaded;
}

bool frame_open(Frame *frame, Table *table, const char *names, Job *job) {
    frame_init(frame, table);
    frame_want(frame, names);
    return frame_load(frame, job);
}

bool frame_take(Frame *frame, Table *table, const char *names, Job *job) {
    *frame = (Frame){0};
    bool loaded = table && frame_open(frame, table, names, job);
    table_release(table);
    return loaded;
}

Frame frame_copy(const Frame *frame) {
    Frame copy;
    frame_init(&copy, frame->table);
    copy.rows = frame->rows;
    for (size_t i = 0; i < frame_width(frame); i++) {
        copy.wanted[i] = frame->wanted[i];
        copy.columns[i] = column_hold(frame->columns[i]);
    }
    return copy;
}

void frame_free(Frame *frame) {
    for (size_t i = 0; frame->table && i < frame_width(frame); i++)
        column_release(frame->columns[i]);
    free(frame->columns);
    free(frame->wanted);
    table_release(frame->table);
    *frame = (Frame){0};
}

Column *frame_column(const Frame *frame, const char *name) {
    ptrdiff_t column = frame->table ? schema_find(&frame->table->schema, name) : -1;
    return column >= 0 ? frame->columns[column] : NULL;
}

int64_t frame_key(const Frame *frame, const char *name, size_t row) {
    const Column *column = frame_column(frame, name);
    return column ? column_key(column, row) : KEY_NULL;
}

const char *frame_text(const Frame *frame, const char *name, size_t row) {
    const Column *column = frame_column(frame, name);
    return column ? column_text(column, row) : NULL;
}

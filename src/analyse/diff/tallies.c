#include "analyse/diff/tallies.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/budget.h"
#include "model/kernel/kernel_schema.h"
#include "query/aggregate.h"
#include "query/filter.h"
#include "table/compose.h"

enum { MOST_COLUMNS = 13 };

typedef struct {
    const char *source;
    const char *filter; /* NULL for the copies on the compute streams */
    const char *keys;   /* space-separated, like the next two */
    const char *time;   /* the column that is counted and timed; NULL to take the greatest of `extras` */
    const char *extras;
    bool rated;         /* it has TALLY_RATES */
    const char *summed; /* the table of groups that stands in for a missing source; or NULL */
} Recipe;

#define RATE(column, its_unit) \
    { .name = (column), .unit = (its_unit), .flags = COLUMN_ON_REQUEST }

static const ColumnSpec RATES[] = {RATE("tflops", UNIT_MEASURE), RATE("tflops_time", UNIT_COUNT),
                                   RATE("mfu", UNIT_PERCENT), RATE("mfu_time", UNIT_COUNT),
                                   RATE("idle_before", UNIT_DURATION)};

/* A table that is put together column by column. */
typedef struct {
    const Frame *source;
    const Rows *rows;
    Partition groups;
    const Tally *tallies; /* of the column that is being aggregated, or NULL */
    Schema schema;
    Column *columns[MOST_COLUMNS];
    Job *job;
} Draft;

static void add_column(Draft *draft, const char *name, Unit unit, Column *column) {
    draft->columns[draft->schema.count] = column;
    schema_add(&draft->schema, (ColumnSpec){.name = name, .unit = unit});
}

static void add_aggregate(Draft *draft, const char *name, Unit unit, Aggregate kind, const char *from) {
    AggregateInput input = {.rows = draft->rows,
                            .partition = &draft->groups,
                            .values = frame_column(draft->source, from),
                            .weights = frame_column(draft->source, "task_duration"),
                            .tallies = draft->tallies};
    add_column(draft, name, unit,
               input.values
                   ? aggregate(kind, &input, draft->job)
                   : column_constant(unit_encoding(unit), KEY_NULL, draft->groups.firsts.count, draft->job));
}

/* A key that the source lacks is null throughout. */
static bool add_keys(Draft *draft, const char *names) {
    Strings keys = {0};
    strings_add(&keys, "step");
    strings_split(&keys, names, ' ');
    Column *cells[MOST_COLUMNS] = {0};
    for (size_t i = 0; i < keys.count; i++) {
        Column *given = frame_column(draft->source, keys.items[i]);
        cells[i] = given ? column_hold(given)
                   : i == 0
                       ? column_constant(unit_encoding(UNIT_ID), KEY_NULL, draft->source->rows, draft->job)
                       : column_constant_text(NULL, draft->source->rows, draft->job);
    }
    bool grouped = !job_stopped(draft->job) &&
                   partition_rows(&draft->groups, draft->rows, cells, keys.count, draft->job);
    for (size_t i = 0; i < keys.count; i++) {
        if (grouped)
            add_column(draft, keys.items[i], i == 0 ? UNIT_ID : UNIT_TEXT,
                       column_gather(cells[i], &draft->groups.firsts, draft->job));
        column_release(cells[i]);
    }
    strings_free(&keys);
    return grouped;
}

/* Of a column that a recipe sums. */
static Unit unit_of(const char *column) {
    return text_ends_with(column, "size") || text_among(column, "allocated reserved") ? UNIT_BYTES
                                                                                      : UNIT_DURATION;
}

static void add_figures(Draft *draft, const Recipe *recipe, bool summed_already) {
    if (recipe->time) {
        Unit unit = unit_of(recipe->time);
        add_aggregate(draft, "count", UNIT_COUNT, summed_already ? AGGREGATE_SUM : AGGREGATE_COUNT,
                      summed_already ? "count" : recipe->time);
        const Column *times = summed_already ? NULL : frame_column(draft->source, recipe->time);
        AggregateInput input = {.rows = draft->rows, .partition = &draft->groups, .values = times};
        Tally *tallies =
            times && times->encoding.storage == STORE_FIXED ? aggregate_tallies(&input, draft->job) : NULL;
        draft->tallies = tallies;
        add_aggregate(draft, "time", unit, AGGREGATE_SUM, summed_already ? "total_time" : recipe->time);
        add_aggregate(draft, "min_time", unit, AGGREGATE_MIN, recipe->time);
        add_aggregate(draft, "max_time", unit, AGGREGATE_MAX, recipe->time);
        draft->tallies = NULL;
        budget_free(tallies);
    }
    Strings extras = {0};
    strings_split(&extras, recipe->extras, ' ');
    for (size_t i = 0; i < extras.count; i++)
        add_aggregate(draft, extras.items[i], unit_of(extras.items[i]),
                      recipe->time ? AGGREGATE_SUM : AGGREGATE_MAX, extras.items[i]);
    strings_free(&extras);
}

static void add_rates(Draft *draft) {
    add_aggregate(draft, "tflops", UNIT_MEASURE, AGGREGATE_WEIGHTED_MEAN, "tflops");
    add_aggregate(draft, "tflops_time", UNIT_COUNT, AGGREGATE_WEIGHT, "tflops");
    add_aggregate(draft, "mfu", UNIT_PERCENT, AGGREGATE_WEIGHTED_MEAN, "mfu");
    add_aggregate(draft, "mfu_time", UNIT_COUNT, AGGREGATE_WEIGHT, "mfu");
    add_aggregate(draft, "idle_before", UNIT_DURATION, AGGREGATE_SUM, "idle_before");
}

/* A profile of summaries alone has types, but no kernels. NULL when it has nothing to tally. */
static const char *source_of_tally(const TableRequest *request, Job *job) {
    const Recipe *recipe = request->kind->detail;
    const char *source = recipe->source;
    if (catalog_offers(request->catalog, source, request->scope.profile, job))
        return source;
    return recipe->summed && catalog_offers(request->catalog, recipe->summed, request->scope.profile, job)
               ? recipe->summed
               : NULL;
}

/* Copies on other streams are the parts of collectives, or run beside the kernels. */
static char *filter_for_copies(const TableRequest *request, Frame *tasks, Job *job) {
    Frame kernels;
    Rows compute = {0};
    Partition streams = {0};
    Buffer ids = {0};
    if (catalog_load(request->catalog, "kernels", request->scope, "stream_id", &kernels, job) &&
        filter_select(IS_COMPUTE, &kernels, &compute, job))
        partition_rows(&streams, &compute, (Column *[]){frame_column(&kernels, "stream_id")}, 1, job);
    if (!job_stopped(job) && frame_load(tasks, job) && tasks->rows < compute.count)
        job_set_error(job, ERROR_NO_DATA,
                      "the trace lacks some of the kernels, so its copies are incomplete");
    for (size_t i = 0; i < streams.firsts.count; i++) {
        int64_t id = frame_key(&kernels, "stream_id", rows_at(&streams.firsts, i));
        if (id != KEY_NULL)
            buffer_format(&ids, "%s%" PRId64, ids.length > 0 ? ", " : "", id);
    }
    char *filter =
        ids.length > 0 ? mem_format(IS_COPY " and stream_id in (%s)", buffer_text(&ids)) : mem_text(IS_COPY);
    buffer_free(&ids);
    partition_free(&streams);
    rows_free(&compute);
    frame_free(&kernels);
    return filter;
}

/* The keys, with either the rates or the other figures. The rows are the same both ways. */
static Table *make_tally(const TableRequest *request, bool rates, Job *job) {
    const Recipe *recipe = request->kind->detail;
    bool summed_already = recipe->summed && text_equal(source_of_tally(request, job), recipe->summed);
    Table *source = catalog_open_part(request->catalog, summed_already ? recipe->summed : recipe->source,
                                      request->scope, job);
    if (!source)
        return NULL;
    Frame frame;
    frame_init(&frame, source);
    const char *const wanted[] = {"step", recipe->keys, recipe->time ? recipe->time : "", recipe->extras,
                                  summed_already ? "count total_time"
                                  : rates        ? TALLY_RATES
                                                 : ""};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        frame_want(&frame, wanted[i]);
    Rows rows = {0};
    Draft draft = {&frame, &rows, .job = job};
    char *filter = recipe->filter ? mem_text(recipe->filter) : filter_for_copies(request, &frame, job);
    if (!job_stopped(job) && filter_select(filter, &frame, &rows, job) && add_keys(&draft, recipe->keys)) {
        if (rates)
            add_rates(&draft);
        else
            add_figures(&draft, recipe, summed_already);
    }
    Table *table = table_from_columns(draft.schema, source->noun, draft.columns);
    free(filter);
    partition_free(&draft.groups);
    rows_free(&rows);
    frame_free(&frame);
    table_release(source);
    if (!job_stopped(job))
        return table;
    table_release(table);
    return NULL;
}

static bool load_rates(void *request, Frame *frame, Job *job) {
    Table *rates = make_tally(request, true, job);
    bool loaded = rates && frame_fill_from(frame, rates, job);
    table_release(rates);
    return loaded;
}

static Table *open_tally(const TableRequest *request, Job *job) {
    static const TableSource SOURCE = {load_rates, free, .forwards = false};
    Table *tally = make_tally(request, false, job);
    if (!tally || !((const Recipe *)request->kind->detail)->rated)
        return tally;
    Schema schema = {0};
    schema_add_all(&schema, RATES, COUNT_OF(RATES));
    return table_beside(tally,
                        table_new(schema, tally->noun, &SOURCE, mem_copy(request, 1, sizeof *request)));
}

static void describe_columns(Schema *schema, const char *names, Unit unit) {
    Strings list = {0};
    strings_split(&list, names, ' ');
    for (size_t i = 0; i < list.count; i++)
        schema_add(schema, (ColumnSpec){.name = list.items[i], .unit = unit});
    strings_free(&list);
}

void tally_describe(const TableKind *kind, Schema *schema) {
    const Recipe *recipe = kind->detail;
    describe_columns(schema, "step", UNIT_ID);
    describe_columns(schema, recipe->keys, UNIT_TEXT);
    if (recipe->time) {
        describe_columns(schema, "count", UNIT_COUNT);
        describe_columns(schema, "time min_time max_time", unit_of(recipe->time));
    }
    Strings extras = {0};
    strings_split(&extras, recipe->extras, ' ');
    for (size_t i = 0; i < extras.count; i++)
        describe_columns(schema, extras.items[i], unit_of(extras.items[i]));
    strings_free(&extras);
    if (recipe->rated)
        schema_add_all(schema, RATES, COUNT_OF(RATES));
}

static char *origin_of_tally(const TableRequest *request, Job *job) {
    return mem_text(source_of_tally(request, job));
}

static char *origin_of_keyed(const TableRequest *request, Job *job) {
    return catalog_origin(request->catalog, "kernels", request->scope.profile, job);
}

#define TALLY(table, ...)                                                                  \
    {                                                                                      \
        .name = (table), .flags = TABLE_INTERNAL | TABLE_TAKES_WINDOW, .open = open_tally, \
        .origin = origin_of_tally, .detail = &(const Recipe) {                             \
            .source = __VA_ARGS__                                                          \
        }                                                                                  \
    }
#define OF_COMPUTE(table, keys) \
    TALLY(table, KEYED_KERNELS, IS_COMPUTE, keys, "task_duration", "", .rated = true)

static const TableKind KINDS[] = {
    {.name = KEYED_KERNELS, .flags = TABLE_INTERNAL, .open = keyed_kernels_open, .origin = origin_of_keyed},
    TALLY("tally_categories", KEYED_KERNELS, IS_COMPUTE, "category own_category", "task_duration", ""),
    TALLY("tally_classes", KEYED_KERNELS, "", "class", "task_duration", "", .rated = true,
          .summed = "op_classes"),
    TALLY("tally_types", KEYED_KERNELS, IS_COMPUTE, "op_type task_type name_type", "task_duration", "",
          .rated = true, .summed = "op_types"),
    OF_COMPUTE("tally_names", "op_name"),
    OF_COMPUTE("tally_shapes", "op_type input_shapes"),
    OF_COMPUTE("tally_operators", "host_op input_shapes"),
    OF_COMPUTE("tally_sources", "source"),
    OF_COMPUTE("tally_ranges", "range"),
    TALLY("tally_collectives", KEYED_KERNELS, IS_COMMUNICATION, "collective", "task_duration", ""),
    TALLY("tally_transfers", "collectives", "", "", "duration", "transit_time wait_time idle_time"),
    TALLY("tally_bandwidth", "collectives", "", "", "duration", "sdma_size sdma_time rdma_size rdma_time"),
    TALLY("tally_comm_tasks", "communication_tasks", "", "task_name transport", "duration", ""),
    TALLY("tally_allocations", "allocations", "allocation_time is not null", "op_name component", "size", ""),
    TALLY("tally_copies", "tasks", NULL, "", "task_duration", ""),
    TALLY("tally_host_ops", "host_calls", "", "op_name", "host_total", "host_self device_total"),
    TALLY("peak_memory", "memory", "", "component", NULL, "allocated reserved"),
};

void tallies_register(Profiles *profiles, Catalog *catalog) {
    catalog_register(catalog, KINDS, COUNT_OF(KINDS), profiles);
}

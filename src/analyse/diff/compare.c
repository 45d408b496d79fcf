/* The tables of a comparison, and how their rows are matched when the sides record different things. */
#include <stdlib.h>

#include "analyse/diff/ledger.h"
#include "analyse/diff/tallies.h"
#include "model/kernel/core.h"
#include "model/kernel/kernel_schema.h"
#include "query/partition.h"
#include "table/compose.h"

#define CHANGES " delta_time delta_percent change base_time new_time base_count new_count"

const DiffKind DIFF_KINDS[DIFF_BY_COUNT] = {
    [DIFF_BY_CATEGORY] = {"category", "Overall",
                          "category base_time new_time delta_time delta_percent change"},
    [DIFF_BY_CAUSE] = {"cause", "The step by cause",
                       "cause delta_time delta_percent change base_time new_time", "critical_path"},
    [DIFF_BY_CLASS] = {"class", "By class", "class" CHANGES},
    [DIFF_BY_TYPE] = {"type", "By type", "op_type" CHANGES},
    [DIFF_BY_NAME] = {"name", "By name", "op_name" CHANGES},
    [DIFF_BY_SHAPE] = {"shape", "By shape", "op_name op_type input_shapes" CHANGES},
    [DIFF_BY_OPERATOR] = {"operator", "By launching operator and shape", "host_op input_shapes" CHANGES},
    [DIFF_BY_SOURCE] = {"source", "By source line", "source delta_size" CHANGES},
    [DIFF_BY_RANGE] = {"range", "By range", "range" CHANGES, .on_request = true},
    [DIFF_BY_HOST_OP] = {"host_op", "Host operators", "op_name" CHANGES, "host_calls"},
    [DIFF_BY_COLLECTIVE] = {"collective", "Communication", "op_type" CHANGES},
    [DIFF_BY_COMM_TASK] = {"comm_task", "Parts of the collectives", "task_name transport" CHANGES,
                           "communication_tasks", .on_request = true},
    [DIFF_BY_ALLOCATION] = {"allocation", "Memory allocated, by operator",
                            "op_name delta_size delta_percent change base_size new_size component",
                            "allocations", .on_request = true},
    [DIFF_BY_MEMORY] = {"memory", "Peak memory", NULL},
    [DIFF_BY_SETTING] = {"setting", "Settings that differ", "name base_value new_value change"},
    [DIFF_BY_RANK] = {"rank", "Ranks", "rank delta_percent delta_own_time cause delta_cause verdict",
                      .on_request = true},
};

#define KEY(name, title, help, alias) \
    { name, title, UNIT_TEXT, COLUMN_KEY | COLUMN_LABEL, help, alias }
#define TYPE KEY("op_type", "Type", "The operator's type", "type")
#define LAUNCHER KEY("host_op", "Operator", "The innermost operator around the launches", NULL)
#define SHAPES KEY("input_shapes", "Input shapes", "Dimensions of each input", "shapes")
#define CORE KEY("task_type", "Core", "The kind of core; missing when a side does not record it", "core")

typedef struct {
    const char *tally;
    const char *keys[LEDGER_KEYS]; /* its columns */
    ColumnSpec shown[LEDGER_KEYS];
    const char *noun;
    const char *within; /* the filter that the rows behind it pass too, or NULL */
} Matching;

static const Matching MATCHINGS[DIFF_BY_COUNT] = {
    [DIFF_BY_CLASS] =
        {"tally_classes", {"class"}, {KEY("class", "Class", "The kernels' main work", NULL)}, "class", NULL},
    [DIFF_BY_TYPE] = {"tally_types", {"op_type", "task_type"}, {TYPE, CORE}, "type", NULL},
    [DIFF_BY_NAME] = {"tally_names",
                      {"op_name"},
                      {KEY("op_name", "Name", "The kernel's name", "name")},
                      "name",
                      IS_COMPUTE},
    [DIFF_BY_SHAPE] = {"tally_shapes", {"op_type", "input_shapes"}, {TYPE, SHAPES}, "shape", IS_COMPUTE},
    [DIFF_BY_OPERATOR] =
        {"tally_operators", {"host_op", "input_shapes"}, {LAUNCHER, SHAPES}, "operator", IS_COMPUTE},
    [DIFF_BY_SOURCE] = {"tally_sources",
                        {"source"},
                        {KEY("source", "Source",
                             "The line that launched the kernels; missing without a stack", NULL)},
                        "line",
                        IS_COMPUTE},
    [DIFF_BY_RANGE] = {"tally_ranges",
                       {"range"},
                       {KEY("range", "Range",
                            "The innermost annotation around the launches; missing outside all", NULL)},
                       "range",
                       IS_COMPUTE},
    [DIFF_BY_HOST_OP] = {"tally_host_ops",
                         {"op_name"},
                         {KEY("op_name", "Operator", "The framework's operator at any depth, or a range",
                              "name")},
                         "operator",
                         NULL},
    [DIFF_BY_COLLECTIVE] = {"tally_collectives",
                            {"collective"},
                            {KEY("op_type", "Operation", "Such as allreduce", "type")},
                            "operation",
                            NULL},
    [DIFF_BY_COMM_TASK] = {"tally_comm_tasks",
                           {"task_name", "transport"},
                           {KEY("task_name", "Task", "Such as Memcpy or Notify_Wait", "name"),
                            KEY("transport", "Transport", "SDMA, RDMA or LOCAL", NULL)},
                           "task",
                           NULL},
    [DIFF_BY_ALLOCATION] = {"tally_allocations",
                            {"op_name", "component"},
                            {KEY("op_name", "Operator", "The operator that allocated the blocks", "name"),
                             KEY("component", "Component", "The allocator, as in `memory`", NULL)},
                            "operator",
                            "allocation_time is not null"},
};

static const Matching OPERATORS_ALONE = {
    "tally_operators", {"host_op"}, {LAUNCHER, SHAPES}, "operator", IS_COMPUTE};
static const Matching TYPES_BY_NAME = {"tally_types", {"name_type"}, {TYPE, CORE}, "type", NULL};

bool diff_by_parse(const char *name, DiffBy *by, Job *job) {
    Buffer names = {0};
    for (*by = 0; *by < DIFF_BY_COUNT && !text_equal(name, DIFF_KINDS[*by].name); ++*by) {
        buffer_separate(&names, *by + 1 < DIFF_BY_COUNT ? ", " : " or ");
        buffer_add(&names, DIFF_KINDS[*by].name);
    }
    if (*by == DIFF_BY_COUNT)
        job_set_error(job, ERROR_USAGE, "--by is %s, not \"%s\"", buffer_text(&names), name);
    buffer_free(&names);
    return *by < DIFF_BY_COUNT;
}

typedef struct {
    bool has_kernels, on_gpu;
    bool has_cores;
    bool has_own_types; /* some type is not the one that the name implies */
} Traits;

static Traits traits_of(const DiffSide *side, Job *job) {
    Traits traits = {0};
    Frame types = {0};
    Partition kinds = {0};
    if (catalog_offers(side->catalog, "tally_types", side->scope.profile, job) &&
        catalog_load(side->catalog, "tally_types", scope_whole(side->scope.profile),
                     "op_type task_type name_type", &types, job) &&
        partition_rows(&kinds, &(Rows){types.rows, NULL},
                       (Column *[]){frame_column(&types, "op_type"), frame_column(&types, "task_type"),
                                    frame_column(&types, "name_type")},
                       3, job)) {
        for (size_t i = 0; i < kinds.firsts.count; i++) {
            size_t row = rows_at(&kinds.firsts, i);
            const char *core = frame_text(&types, "task_type", row);
            traits.has_kernels = true;
            traits.on_gpu |= text_equal(core, GPU_CORE);
            traits.has_cores |= core != NULL;
            traits.has_own_types |=
                !text_equal(frame_text(&types, "op_type", row), frame_text(&types, "name_type", row));
        }
    }
    partition_free(&kinds);
    frame_free(&types);
    return traits;
}

bool diff_is_between_gpus(const Diff *diff, Job *job) {
    return traits_of(&diff->sides[BASE], job).on_gpu && traits_of(&diff->sides[NEW], job).on_gpu;
}

bool diff_is_comparable(const Diff *diff, DiffBy by, Job *job) {
    if (by != DIFF_BY_TYPE && by != DIFF_BY_NAME && by != DIFF_BY_SHAPE && by != DIFF_BY_OPERATOR)
        return true;
    Traits base = traits_of(&diff->sides[BASE], job), other = traits_of(&diff->sides[NEW], job);
    return !base.has_kernels || !other.has_kernels || base.on_gpu == other.on_gpu;
}

/* A side that has kernels, and no value of that key for any. */
static bool lacks(const DiffSide *side, const char *tally, const char *key, Job *job) {
    return side_knows(side, tally, "count", job) && !side_knows(side, tally, key, job);
}

/* Level0 records names alone. So does a trace, which also may not tell the cores apart. */
static bool has_names_alone(const DiffSide *side, const DiffSide *other, Job *job) {
    Traits own = traits_of(side, job), others = traits_of(other, job);
    return own.has_kernels && !own.on_gpu &&
           (own.has_cores ? !own.has_own_types && lacks(side, "tally_shapes", "input_shapes", job) &&
                                side_knows(other, "tally_shapes", "input_shapes", job)
                          : others.has_cores) &&
           side_knows(other, "tally_types", "name_type", job);
}

static const Matching *choose_matching(const Diff *diff, DiffBy by, Strings *remarks, Job *job) {
    for (DiffSideId id = BASE; id < SIDE_COUNT; id++) {
        const DiffSide *side = &diff->sides[id], *other = &diff->sides[id == BASE ? NEW : BASE];
        const char *name = DIFF_SIDE_NAMES[id];
        if (by == DIFF_BY_TYPE && has_names_alone(side, other, job)) {
            strings_adopt(remarks,
                          mem_format("The %s side records only kernel names, as Level0 does, so types are "
                                     "matched by what the names imply",
                                     name));
            return &TYPES_BY_NAME;
        }
        if (by == DIFF_BY_SHAPE && lacks(side, "tally_shapes", "input_shapes", job)) {
            strings_adopt(remarks,
                          mem_format("The %s side records no shapes, so kernels are matched by name", name));
            return &MATCHINGS[DIFF_BY_NAME];
        }
        if (by == DIFF_BY_OPERATOR && lacks(side, "tally_operators", "host_op", job))
            job_set_error(job, ERROR_NO_DATA,
                          "the %s side does not record the operators that launched its kernels", name);
        if (by == DIFF_BY_SOURCE && lacks(side, "tally_sources", "source", job))
            job_set_error(job, ERROR_NO_DATA,
                          "the %s side has no Python stacks; with_stack=True records them", name);
        if (by == DIFF_BY_RANGE && lacks(side, "tally_ranges", "range", job))
            job_set_error(job, ERROR_NO_DATA,
                          "the %s side launches no kernel in a range; record_function or mstx marks them",
                          name);
        if (by == DIFF_BY_COMM_TASK && !side_knows(side, "tally_comm_tasks", "count", job) &&
            side_knows(side, "tally_collectives", "count", job))
            job_set_error(job, ERROR_NO_DATA,
                          "the %s side does not record the parts of its collectives; Ascend does from Level1",
                          name);
    }
    for (DiffSideId id = BASE; by == DIFF_BY_OPERATOR && id < SIDE_COUNT && !job_stopped(job); id++) {
        if (lacks(&diff->sides[id], "tally_operators", "input_shapes", job)) {
            strings_adopt(
                remarks, mem_format("The %s side records no shapes, so kernels are matched by operator alone",
                                    DIFF_SIDE_NAMES[id]));
            return &OPERATORS_ALONE;
        }
    }
    return &MATCHINGS[by];
}

static Table *tabulate(const Diff *diff, DiffBy by, const Matching *matching, Job *job) {
    Ledger ledger;
    ledger_init(&ledger, diff, job);
    /* The text export writes this before the graph engine's operators, and the database does not. */
    ledger.prefix = by == DIFF_BY_ALLOCATION ? "cann::" : NULL;
    for (DiffSideId side = BASE; side < SIDE_COUNT && !job_stopped(job); side++) {
        TallyRows tally;
        if (tally_load(&tally, diff, side, matching->tally, job))
            ledger_add_tally(&ledger, side, &tally, matching->keys, matching->within);
        tally_free(&tally);
    }
    Table *table =
        diff->with_rates ? ledger_rates(&ledger) : ledger_table(&ledger, by, matching->shown, matching->noun);
    ledger_free(&ledger);
    return table;
}

/* What it takes to compare again when a rate is asked for, which may be after the Diff is closed. */
typedef struct {
    Diff diff;
    DiffBy by;
    const Matching *matching;
} Rerun;

static bool load_rates(void *state, Frame *frame, Job *job) {
    const Rerun *rerun = state;
    Table *rates = tabulate(&rerun->diff, rerun->by, rerun->matching, job);
    bool loaded = rates && frame_fill_from(frame, rates, job);
    table_release(rates);
    return loaded;
}

static void release_rerun(void *state) {
    diff_close(&((Rerun *)state)->diff);
    free(state);
}

static Table *compare_tallies(const Diff *diff, DiffBy by, Strings *remarks, Job *job) {
    static const TableSource SOURCE = {load_rates, release_rerun, .forwards = false};
    Rerun rerun = {*diff, by, choose_matching(diff, by, remarks, job)};
    Table *table = tabulate(diff, by, rerun.matching, job);
    if (!table || by > DIFF_BY_RANGE)
        return table;
    rerun.diff.with_rates = true;
    for (DiffSideId side = BASE; side < SIDE_COUNT; side++)
        if (diff->sides[side].steps.table)
            rerun.diff.sides[side].steps = frame_copy(&diff->sides[side].steps);
    return table_beside(
        table, table_new(ledger_rates_schema(), table->noun, &SOURCE, mem_copy(&rerun, 1, sizeof rerun)));
}

Table *diff_table(const Diff *diff, DiffBy by, Strings *remarks, Job *job) {
    if (!diff_is_comparable(diff, by, job))
        strings_add(remarks, DIFF_PLATFORMS_DIFFER);
    if (by == DIFF_BY_SOURCE && diff_is_of_snapshots(diff))
        return diff_holders(diff, remarks, job);
    if (by == DIFF_BY_COLLECTIVE)
        diff_remark_on_bandwidth(diff, remarks, job);
    return by == DIFF_BY_CATEGORY  ? diff_categories(diff, remarks, job)
           : by == DIFF_BY_CAUSE   ? diff_causes(diff, remarks, job)
           : by == DIFF_BY_MEMORY  ? diff_memory(diff, job)
           : by == DIFF_BY_SETTING ? diff_settings(diff, remarks, job)
                                   : compare_tallies(diff, by, remarks, job);
}

void diff_order_for_people(DiffBy by, Query *query) {
    if (by != DIFF_BY_CATEGORY || query->sort || query->group.count > 0)
        return;
    query->sort = mem_text(DIFF_OUTLINE_COLUMN);
    query->ascending = query->hides_sort = true;
}

static Table *rows_of_side(const DiffSide *side, const char *name, Job *job) {
    Table *all = catalog_open_part(side->catalog, name, side->scope, job);
    if (!all || !side->marked || schema_find(&all->schema, "step") < 0)
        return all;
    Frame frame;
    Rows rows = {0};
    if (frame_open(&frame, all, "step", job) && !column_is_all_null(frame_column(&frame, "step")))
        side_keep_rows(side, &frame, &rows, job);
    frame_free(&frame);
    Table *kept = rows.index ? table_subset(all, rows) : table_hold(all);
    table_release(all);
    return kept;
}

Table *diff_rows_behind(const Diff *diff, DiffBy by, Job *job) {
    UnionPart parts[SIDE_COUNT] = {0};
    for (DiffSideId id = BASE; id < SIDE_COUNT && !job_stopped(job); id++) {
        const DiffSide *side = &diff->sides[id];
        parts[id] = (UnionPart){
            rows_of_side(side, DIFF_KINDS[by].behind ? DIFF_KINDS[by].behind : KEYED_KERNELS, job),
            DIFF_SIDE_NAMES[id], catalog_profile_rank(side->catalog, side->scope.profile)};
    }
    Table *both = job_stopped(job) ? NULL : table_union(parts, SIDE_COUNT, true);
    for (DiffSideId id = BASE; id < SIDE_COUNT; id++)
        table_release(parts[id].table);
    return both;
}

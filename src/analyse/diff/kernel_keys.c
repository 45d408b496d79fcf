/* The keys by which kernels are matched between two profiles, beyond the columns that they have anyway. */
#include <stdlib.h>

#include "analyse/diff/categories.h"
#include "analyse/diff/ledger.h"
#include "analyse/diff/tallies.h"
#include "analyse/kernels/derivation.h"
#include "base/budget.h"
#include "model/kernel/kernel_schema.h"
#include "model/kernel/op_type.h"
#include "model/tables/trace_tables.h"
#include "query/partition.h"
#include "table/builder.h"
#include "table/compose.h"

/* CLASS_COLUMNS without the operator. */
#define OWN_COLUMNS "op_name op_type task_type"

typedef enum { KEY_CATEGORY, KEY_OWN_CATEGORY, KEY_NAME_TYPE, KEY_COLLECTIVE, KEY_COLUMNS } KeyColumn;

static const ColumnSpec COLUMNS[KEY_COLUMNS] = {
    {"category", "Category", UNIT_TEXT, COLUMN_ON_REQUEST,
     "By the operator that launched it; missing when the profile records no operators", NULL},
    {"own_category", "Own category", UNIT_TEXT, COLUMN_ON_REQUEST, "By its name, type and core alone", NULL},
    {"name_type", "Type by name", UNIT_TEXT, COLUMN_ON_REQUEST, "The type that its name implies", NULL},
    {"collective", "Collective", UNIT_TEXT, COLUMN_ON_REQUEST, "The operation, such as allreduce", NULL},
};

typedef struct {
    Table *kernels;
    Catalog *catalog;
    size_t profile;
    const char
        *vague_file; /* that the kernels are from, if it says AI_CORE of vector kernels too; else NULL */
    bool types_are_operators; /* no launcher has a say, so the kinds that `kernels` keeps serve every key */
} Keyed;

static void add_key(Builder *builder, KeyColumn column, KernelFacts kernel, const char *operation) {
    bool communicates = kernel.kind.class == CLASS_COMMUNICATION;
    if (communicates != (column == KEY_COLLECTIVE) || (column >= KEY_NAME_TYPE && !kernel.name)) {
        builder_add_text(builder, NULL);
    } else if (column == KEY_COLLECTIVE) {
        builder_add_text(builder, operation ? operation : kernel.type);
    } else if (column == KEY_NAME_TYPE) {
        Buffer type = {0};
        op_type_from_name(kernel.name, kernel.core == CORE_GPU, &type);
        builder_add_text(builder, buffer_text(&type));
        buffer_free(&type);
    } else {
        builder_add_text(builder, kernel_category(kernel));
    }
}

/* Each distinct kernel is judged once. */
static Column *derive(const Keyed *keyed, const Frame *kernels, KeyColumn column, Job *job) {
    Column *facts[] = {frame_column(kernels, "op_name"), frame_column(kernels, "op_type"),
                       frame_column(kernels, "task_type"),
                       column == KEY_CATEGORY ? frame_column(kernels, "stack")
                                              : frame_column(kernels, OPERATION_COLUMN)};
    Partition distinct;
    Builder builder;
    builder_init(&builder, unit_encoding(UNIT_TEXT), job);
    Cores cores = cores_of(kernels);
    KernelKind *kinds =
        partition_rows(&distinct, &(Rows){kernels->rows, NULL}, facts, COUNT_OF(facts) - !facts[3], job)
            ? kernels_classify(kernels, job)
            : NULL;
    for (size_t i = 0; kinds && i < distinct.firsts.count && !job_stopped(job); i++) {
        size_t row = rows_at(&distinct.firsts, i);
        bool vague = keyed->vague_file && text_equal(column_text(facts[2], row), "AI_CORE");
        if (vague && column == KEY_OWN_CATEGORY)
            notices_add(job->notices, (Notice){.severity = SEVERITY_INFO, .file = keyed->vague_file},
                        "among its AI_CORE kernels, the categories tell cube from vector by name");
        const char *detail = facts[3] ? column_text(facts[3], row) : NULL;
        add_key(&builder, column,
                (KernelFacts){kinds[row], vague ? CORE_UNKNOWN : core_at(&cores, row),
                              column_text(facts[0], row), column_text(facts[1], row),
                              column == KEY_CATEGORY ? detail : NULL},
                detail);
    }
    Column *keys = builder_finish(&builder);
    Column *derived = keys ? column_gather(keys, &(Rows){kernels->rows, distinct.group_of}, job) : NULL;
    column_release(keys);
    budget_free(kinds);
    partition_free(&distinct);
    return derived;
}

/* Whether some kernel is known to have been launched by an operator. Loads the stacks if so. */
static bool load_launchers(const Keyed *keyed, Frame *kernels, Job *job) {
    Job part = job_part(job);
    bool known = catalog_offers(keyed->catalog, "host_steps", keyed->profile, &part) &&
                 derivation_load(kernels, "stack host_op", &part) &&
                 !column_is_all_null(frame_column(kernels, "host_op"));
    job_free_optional(&part, catalog_profile_name(keyed->catalog, keyed->profile),
                      "categories ignore the launching operators");
    return known;
}

static Column *load_key(const Keyed *keyed, KeyColumn column, Job *job) {
    Frame kernels;
    Column *keys = NULL;
    frame_init(&kernels, keyed->kernels);
    frame_want(&kernels, column == KEY_CATEGORY || keyed->types_are_operators ? CLASS_COLUMNS : OWN_COLUMNS);
    if (derivation_load(&kernels, column == KEY_COLLECTIVE ? OPERATION_COLUMN : "", job))
        keys = column == KEY_CATEGORY && !load_launchers(keyed, &kernels, job)
                   ? column_constant_text(NULL, kernels.rows, job)
                   : derive(keyed, &kernels, column, job);
    frame_free(&kernels);
    return keys;
}

static bool load_keys(void *state, Frame *frame, Job *job) {
    for (KeyColumn column = 0; column < KEY_COLUMNS && !job_stopped(job); column++)
        if (frame_lacks(frame, column))
            frame->columns[column] = load_key(state, column, job);
    return !job_stopped(job);
}

static void release_keyed(void *state) {
    table_release(((Keyed *)state)->kernels);
    free(state);
}

static const char *vague_file_of(const Profile *profile) {
    const Source *source = profile_source(profile, "kernels");
    return source && source->provider->vague_cores ? source->files.items[0] : NULL;
}

Table *keyed_kernels_open(const TableRequest *request, Job *job) {
    static const TableSource SOURCE = {load_keys, release_keyed, .forwards = false};
    Keyed keyed = {catalog_open_part(request->catalog, "kernels", request->scope, job), request->catalog,
                   request->scope.profile, vague_file_of(requested_profile(request)),
                   profile_vendor(requested_profile(request)) == VENDOR_ASCEND};
    if (!keyed.kernels)
        return NULL;
    Schema schema = {0};
    schema_add_all(&schema, COLUMNS, KEY_COLUMNS);
    Table *keys = table_new(schema, keyed.kernels->noun, &SOURCE, mem_copy(&keyed, 1, sizeof keyed));
    return table_beside(table_hold(keyed.kernels), keys);
}

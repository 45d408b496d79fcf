/* Compute kernels grouped by type, name or shape. Communication overlaps them in time, so it is left out. */
#include <stdlib.h>

#include "opscope/analyse/analysers.h"
#include "opscope/profile/kernel_schema.h"
#include "opscope/query/filter.h"
#include "opscope/query/group.h"

#define IS_COMPUTE "task_type != " COMMUNICATION " or task_type is null"

typedef struct {
    const char *keys; /* space-separated */
    const char *noun;
} Grouping;

static Table *open_groups(const TableRequest *request, Job *job) {
    const Grouping *grouping = request->kind->detail;
    Table *kernels = catalog_open_part(request->catalog, "kernels", request->scope, job), *groups = NULL;
    if (!kernels)
        return NULL;
    Strings keys = {0};
    strings_split(&keys, grouping->keys, ' ');
    Frame frame;
    Rows rows = {0};
    frame_init(&frame, kernels);
    if (group_want(&frame, &keys, job) && filter_select(IS_COMPUTE, &frame, &rows, job))
        groups = group_table(kernels, rows, &keys, grouping->noun, job);
    else
        rows_free(&rows);
    frame_free(&frame);
    strings_free(&keys);
    table_release(kernels);
    return groups;
}

static char *origin_in_kernels(const TableRequest *request, Job *job) {
    return catalog_offers(request->catalog, "kernels", request->scope.profile, job) ? mem_text("kernels")
                                                                                    : NULL;
}

static char *only_compute(const Frame *frame, size_t row) {
    (void)frame;
    (void)row;
    return mem_text(IS_COMPUTE);
}

#define OF_KERNELS \
    .flags = TABLE_TAKES_STEPS, .open = open_groups, .origin = origin_in_kernels, .sums_up = "kernels"

static const TableKind KINDS[] = {
    {.name = "op_types",
     .help = "Compute time by operator type and core",
     OF_KERNELS,
     .lead = "op_type count total_time share task_type",
     .detail = &(const Grouping){"op_type task_type", "type"}},
    {.name = "op_names",
     .help = "Compute time by kernel name",
     OF_KERNELS,
     .narrow = only_compute,
     .detail = &(const Grouping){"op_name", "name"}},
    {.name = "op_shapes",
     .help = "Compute time by operator type and input shapes",
     OF_KERNELS,
     .narrow = only_compute,
     .detail = &(const Grouping){"op_type input_shapes", "shape"}},
};

void op_groups_register(Catalog *catalog) {
    catalog_register(catalog, KINDS, COUNT_OF(KINDS), NULL);
}

#include "analyse/kernels/derived_columns.h"

#include "analyse/kernels/flops.h"
#include "analyse/kernels/roofline.h"

extern const Derivation KERNEL_ROW_DERIVATION, CRITICAL_TIME_DERIVATION, LAUNCHER_DERIVATION, KIND_DERIVATION,
    CLASS_DERIVATION, MODULE_DERIVATION, BOUND_DERIVATION, IDLE_DERIVATION, LAUNCH_DERIVATION,
    UNLAUNCHED_DERIVATION, SHAPE_WORK_DERIVATION, FLOPS_DERIVATION, MFU_DERIVATION, TRAFFIC_DERIVATION,
    ROOF_DERIVATION, EFFICIENCY_DERIVATION, READABLE_NAME_DERIVATION, PHASE_DERIVATION;

/* Each may read the columns of those before it. */
static const Derivation *const OF_KERNELS[] = {
    &LAUNCHER_DERIVATION,      &KIND_DERIVATION,       &CLASS_DERIVATION,         &MODULE_DERIVATION,
    &BOUND_DERIVATION,         &IDLE_DERIVATION,       &LAUNCH_DERIVATION,        &UNLAUNCHED_DERIVATION,
    &SHAPE_WORK_DERIVATION,    &FLOPS_DERIVATION,      &MFU_DERIVATION,           &TRAFFIC_DERIVATION,
    &ROOF_DERIVATION,          &EFFICIENCY_DERIVATION, &READABLE_NAME_DERIVATION, &PHASE_DERIVATION,
    &CRITICAL_TIME_DERIVATION, &KERNEL_ROW_DERIVATION};

static Table *extend_kernels(Table *kernels, const TableRequest *request) {
    for (size_t i = 0; i < COUNT_OF(OF_KERNELS); i++)
        kernels = derive_beside(kernels, OF_KERNELS[i], request);
    return kernels;
}

static Table *extend_tasks(Table *tasks, const TableRequest *request) {
    return derive_beside(tasks, &LAUNCH_DERIVATION, request);
}

void derivations_register(Catalog *catalog) {
    catalog_extend(catalog, "kernels", extend_kernels);
    catalog_extend(catalog, "tasks", extend_tasks);
    roofline_register(catalog);
    step_work_register(catalog);
}

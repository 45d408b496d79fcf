/* The internal columns that hold each kernel's work and bytes, as its shapes and types give them. */
#include <stdlib.h>
#include <string.h>

#include "analyse/kernels/derivation.h"
#include "analyse/kernels/work.h"
#include "base/budget.h"
#include "query/partition.h"

enum { FLOPS, BASIS, BYTES, PRECISION };

/* A figure that no cache delivers, in bytes a nanosecond, shows that only a part of some tensor was read. */
enum { FASTEST_CACHE = 30000 };

static void add_work(Builder *out, ShapeWork work, int64_t duration) {
    int64_t flops = whole_key(work.flops);
    bool has_bytes = (flops != KEY_NULL || work.basis == BASIS_NONE) &&
                     (duration <= 0 || work.bytes / (double)duration < FASTEST_CACHE);
    builder_add_key(&out[FLOPS], flops);
    builder_add_key(&out[BASIS], flops != KEY_NULL ? work.basis : BASIS_NONE);
    builder_add_key(&out[BYTES], has_bytes ? whole_key(work.bytes) : KEY_NULL);
    builder_add_key(&out[PRECISION], flops != KEY_NULL ? (int64_t)work.precision : KEY_NULL);
}

static ShapeWork work_in_row(const Frame *kernels, size_t row, KernelKind kind) {
    ShapeWork work = work_of_kernel(&(KernelTensors){
        frame_text(kernels, "op_type", row), frame_text(kernels, "input_shapes", row),
        frame_text(kernels, "input_formats", row), frame_text(kernels, "output_shapes", row),
        frame_text(kernels, "output_formats", row), frame_text(kernels, "input_data_types", row),
        frame_text(kernels, "output_data_types", row), kind});
    if (work.precision == PRECISION_FP32 && text_equal(frame_text(kernels, "hf32_eligible", row), "YES"))
        work.precision = PRECISION_TF32;
    return work;
}

/* Kernels repeat, so each distinct description is read once. */
static void add_from_tensors(Frame *kernels, Builder *out, Job *job) {
    KernelKind *kinds = derivation_load(kernels, "task_duration " TENSOR_COLUMNS " " CLASS_COLUMNS, job)
                            ? kernels_classify(kernels, job)
                            : NULL;
    Column **keys = mem_alloc(frame_width(kernels), sizeof *keys);
    size_t key_count = 0;
    for (size_t i = 0; i < frame_width(kernels); i++)
        if (text_among(frame_spec(kernels, i)->name, "op_type task_type " TENSOR_COLUMNS))
            keys[key_count++] = kernels->columns[i];
    Partition alike = {0};
    ShapeWork *work = kinds && partition_rows(&alike, &(Rows){kernels->rows, NULL}, keys, key_count, job)
                          ? budget_alloc(alike.firsts.count, sizeof *work, job)
                          : NULL;
    for (size_t group = 0; work && group < alike.firsts.count; group++)
        work[group] =
            work_in_row(kernels, rows_at(&alike.firsts, group), kinds[rows_at(&alike.firsts, group)]);
    const Column *durations = frame_column(kernels, "task_duration");
    for (size_t row = 0; work && row < kernels->rows; row++)
        add_work(out, work[alike.group_of[row]], column_key(durations, row));
    budget_free(work);
    budget_free(kinds);
    free(keys);
    partition_free(&alike);
}

/* Only its name tells that a kernel multiplies 32-bit floats on the tensor cores. */
static bool rounds_to_tf32(const char *name) {
    return name && (strcasestr(name, "tf32") || strcasestr(name, "xf32") || strstr(name, "tensorop") ||
                    strstr(name, "nvjet"));
}

static void derive_shape_work(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    if (schema_find(&kernels->table->schema, "output_shapes") >= 0) {
        add_from_tensors(kernels, out, job);
        return;
    }
    ShapeWork *work = derivation_load(kernels, "task_duration", job)
                          ? budget_zeroed(kernels->rows, sizeof *work, job)
                          : NULL;
    if (work && profile_vendor(profile) == VENDOR_GPU)
        work_of_operators(kernels, profile, work, job);
    const Column *durations = frame_column(kernels, "task_duration"),
                 *names = frame_column(kernels, "op_name");
    for (size_t row = 0; work && row < kernels->rows; row++) {
        if (work[row].precision == PRECISION_FP32 && rounds_to_tf32(column_text(names, row)))
            work[row].precision = PRECISION_TF32;
        add_work(out, work[row], column_key(durations, row));
    }
    budget_free(work);
}

static const ColumnSpec COLUMNS[] = {
    [FLOPS] = INTERNAL_DERIVED(SHAPE_FLOPS, UNIT_COUNT),
    [BASIS] = INTERNAL_DERIVED(SHAPE_BASIS, UNIT_ID),
    [BYTES] = INTERNAL_DERIVED(SHAPE_BYTES, UNIT_BYTES),
    [PRECISION] = INTERNAL_DERIVED(SHAPE_PRECISION, UNIT_ID),
};

const Derivation SHAPE_WORK_DERIVATION = {COLUMNS, COUNT_OF(COLUMNS), derive_shape_work};

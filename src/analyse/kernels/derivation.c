#include "analyse/kernels/derivation.h"

#include <stdlib.h>

#include "table/compose.h"

typedef struct {
    const Derivation *derivation;
    Table *kernels;
    const Profile *profile;
} Derived;

bool derivation_load(Frame *kernels, const char *names, Job *job) {
    frame_want(kernels, names);
    return frame_load(kernels, job);
}

char *origin_in_kernel_table(const TableRequest *request, Job *job) {
    return catalog_offers(request->catalog, "kernels", request->scope.profile, job) ? mem_text("kernels")
                                                                                    : NULL;
}

int64_t measure_key(double value) {
    double scaled = value * (double)POWERS_OF_TEN[MEASURE_DECIMALS];
    return scaled >= 0 && scaled < (double)NUMBER_LIMIT ? (int64_t)(scaled + 0.5) : KEY_NULL;
}

static bool load_derived(void *state, Frame *frame, Job *job) {
    const Derived *derived = state;
    Builder *builders = mem_alloc(frame_width(frame), sizeof *builders);
    for (size_t i = 0; i < frame_width(frame); i++) {
        builder_init(&builders[i], unit_encoding(frame_spec(frame, i)->unit), job);
        builders[i].packs = true;
    }
    Frame kernels;
    frame_init(&kernels, derived->kernels);
    derived->derivation->derive(&kernels, derived->profile, builders, job);
    frame_free(&kernels);
    for (size_t i = 0; i < frame_width(frame); i++) {
        Column *column = builder_finish(&builders[i]);
        if (!frame->columns[i])
            frame->columns[i] = column_hold(column);
        column_release(column);
    }
    free(builders);
    return !job_stopped(job);
}

static void release_derived(void *state) {
    table_release(((Derived *)state)->kernels);
    free(state);
}

Table *derive_beside(Table *kernels, const Derivation *derivation, const TableRequest *request) {
    static const TableSource SOURCE = {load_derived, release_derived, .forwards = false};
    Schema schema = {0};
    schema_add_all(&schema, derivation->columns, derivation->column_count);
    Derived derived = {derivation, table_hold(kernels), requested_profile(request)};
    return table_beside(kernels,
                        table_new(schema, kernels->noun, &SOURCE, mem_copy(&derived, 1, sizeof derived)));
}

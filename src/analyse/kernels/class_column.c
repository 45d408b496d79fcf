/* What work each kernel does, and the operator that has a say in that. */
#include "analyse/kernels/derivation.h"
#include "base/budget.h"
#include "model/kernel/kernel_class.h"
#include "model/profile/trace_cache.h"
#include "model/tables/match.h"

static const ColumnSpec LAUNCHER[] = {INTERNAL_DERIVED(LAUNCHER_COLUMN, UNIT_TEXT)};
static const ColumnSpec KIND[] = {INTERNAL_DERIVED(KIND_COLUMN, UNIT_ID)};
static const ColumnSpec CLASS[] = {CLASS_COLUMN};

static bool is_named(const Trace *trace, uint32_t span, const char *name) {
    return span != NO_INDEX && text_equal(trace_text(trace, trace->spans[span].name), name);
}

/* The innermost operator. Tensor.to runs the same one as any other copy, so there its caller counts. */
static uint32_t launcher_of(const Trace *trace, const DeviceTask *task) {
    uint32_t span = task->owner;
    while (span != NO_INDEX && trace->spans[span].kind != SPAN_OPERATOR)
        span = trace->spans[span].parent;
    if (is_named(trace, span, "aten::copy_") && is_named(trace, trace->spans[span].parent, "aten::_to_copy"))
        span = trace->spans[span].parent;
    return span != NO_INDEX ? trace->spans[span].name : NO_INDEX;
}

/* CANN's types are operators already, so no trace is read for them. */
static void derive_launcher(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    const Source *source = profile_vendor(profile) != VENDOR_ASCEND ? profile_trace_source(profile) : NULL;
    if (!derivation_load(kernels, source ? MATCH_COLUMNS : "task_type", job))
        return;
    Trace *trace = source ? trace_acquire(source, job) : NULL;
    uint32_t *tasks = trace ? trace_match(trace, kernels, source->files.items[0], job) : NULL;
    IdMap codes = {0};
    for (size_t row = 0; row < kernels->rows && job->error == ERROR_NONE; row++) {
        uint32_t name =
            tasks && tasks[row] != NO_INDEX ? launcher_of(trace, &trace->tasks[tasks[row]]) : NO_INDEX;
        uint32_t code = name != NO_INDEX ? id_map_get(&codes, name) : NO_INDEX;
        if (name != NO_INDEX && code == NO_INDEX)
            code = id_map_offer(
                &codes, name,
                (uint32_t)dict_intern(out->encoding.dict, slice_of(trace_text(trace, name)), job), job);
        builder_add_key(out, code != NO_INDEX ? code : KEY_NULL);
    }
    id_map_free(&codes);
    budget_free(tasks);
    trace_release(trace);
}

static void derive_kind(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    (void)profile;
    KernelKind *kinds = derivation_load(kernels, CLASS_COLUMNS, job) ? kernels_classify(kernels, job) : NULL;
    for (size_t row = 0; kinds && row < kernels->rows; row++)
        builder_add_key(out, kind_key(kinds[row]));
    budget_free(kinds);
}

static void derive_class(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    (void)profile;
    KernelKind *kinds = derivation_load(kernels, CLASS_COLUMNS, job) ? kernels_classify(kernels, job) : NULL;
    int64_t codes[CLASS_COUNT];
    for (size_t class = 0; kinds && class < CLASS_COUNT; class ++)
        codes[class] = dict_intern(out->encoding.dict, slice_of(CLASS_NAMES[class]), job);
    for (size_t row = 0; kinds && row < kernels->rows; row++)
        builder_add_key(out, codes[kinds[row].class]);
    budget_free(kinds);
}

const Derivation LAUNCHER_DERIVATION = {LAUNCHER, COUNT_OF(LAUNCHER), derive_launcher};
const Derivation KIND_DERIVATION = {KIND, COUNT_OF(KIND), derive_kind};
const Derivation CLASS_DERIVATION = {CLASS, COUNT_OF(CLASS), derive_class};

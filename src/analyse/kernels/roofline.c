/* bytes, bandwidth, efficiency and limited_by. A group weights the rates by duration. */
#include "analyse/kernels/roofline.h"

#include "analyse/kernels/derivation.h"
#include "analyse/kernels/peaks.h"
#include "analyse/kernels/work.h"

static void derive_traffic(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    enum { BYTES, BANDWIDTH, INTENSITY };
    (void)profile;
    if (!derivation_load(kernels, "task_duration " SHAPE_BYTES " " SHAPE_FLOPS, job))
        return;
    const Column *sizes = frame_column(kernels, SHAPE_BYTES), *flops = frame_column(kernels, SHAPE_FLOPS),
                 *durations = frame_column(kernels, "task_duration");
    for (size_t row = 0; row < kernels->rows; row++) {
        double bytes = cell_value(sizes, row);
        int64_t duration = column_key(durations, row);
        builder_add_key(&out[BYTES], column_key(sizes, row));
        builder_add_key(&out[BANDWIDTH], duration > 0 ? measure_key(bytes / (double)duration) : KEY_NULL);
        builder_add_key(&out[INTENSITY], measure_key(cell_value(flops, row) / bytes));
    }
}

static const ColumnSpec TRAFFIC_COLUMNS[] = {
    {"bytes", "Bytes", UNIT_BYTES, COLUMN_ON_REQUEST,
     "The least that it must read and write, from its shapes and types", NULL},
    {"bandwidth", "GB/s", UNIT_MEASURE, COLUMN_ON_REQUEST | COLUMN_COARSE,
     "bytes over time, in 10^9 a second; kernels without bytes take no part", NULL},
    {"intensity", "FLOP/B", UNIT_MEASURE, COLUMN_ON_REQUEST | COLUMN_COARSE, "flops over bytes", NULL},
};

const Derivation TRAFFIC_DERIVATION = {TRAFFIC_COLUMNS, COUNT_OF(TRAFFIC_COLUMNS), derive_traffic};

enum { EFFICIENCY, LIMIT, MEMORY };

static void derive_roof(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    if (!derivation_load(kernels, "task_duration " SHAPE_BYTES " " SHAPE_FLOPS " " SHAPE_PRECISION, job))
        return;
    const Column *sizes = frame_column(kernels, SHAPE_BYTES), *flops = frame_column(kernels, SHAPE_FLOPS),
                 *precisions = frame_column(kernels, SHAPE_PRECISION),
                 *durations = frame_column(kernels, "task_duration");
    DevicePeaks device = {0};
    if (!column_is_all_null(sizes))
        device = peaks_of_profile(profile, kernels->table, job).device;
    int64_t limits[3];
    const char *const names[] = {LIMITED_BY_COMPUTE, LIMITED_BY_MEMORY, LIMITED_BY_LATENCY};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        limits[i] = dict_intern(out[LIMIT].encoding.dict, slice_of(names[i]), job);
    for (size_t row = 0; row < kernels->rows; row++) {
        double duration = (double)column_key(durations, row), work = cell_value(flops, row), computing = 0;
        double moving =
            device.bandwidth > 0 && duration > 0 ? cell_value(sizes, row) / device.bandwidth : NAN;
        if (!isnan(work) && !isnan(moving)) {
            double peak =
                peak_for(&device, (Precision)column_key(precisions, row), tflops_of(work, duration));
            computing = peak > 0 ? work / peak / 1e3 : NAN;
        }
        double least = isnan(computing) || computing > moving ? computing : moving;
        builder_add_key(&out[EFFICIENCY], measure_key(100 * least / duration));
        builder_add_key(&out[LIMIT],
                        isnan(least) ? KEY_NULL : limits[least < LATENCY_NS ? 2 : computing <= moving]);
        builder_add_key(&out[MEMORY], measure_key(100 * moving / duration));
    }
}

static const ColumnSpec ROOF_COLUMNS[] = {
    [EFFICIENCY] = INTERNAL_DERIVED(ROOF_EFFICIENCY, UNIT_PERCENT),
    [LIMIT] = INTERNAL_DERIVED(ROOF_LIMIT, UNIT_TEXT),
    [MEMORY] = INTERNAL_DERIVED(ROOF_MEMORY, UNIT_PERCENT),
};

const Derivation ROOF_DERIVATION = {ROOF_COLUMNS, COUNT_OF(ROOF_COLUMNS), derive_roof};

static void tell_of_device(const Profile *profile, Table *kernels, Job *job) {
    Peaks peaks = peaks_of_profile(profile, kernels, job);
    Notice notice = {.severity = SEVERITY_INFO, .file = profile->path};
    if (job_stopped(job))
        return;
    if (peaks.device.bandwidth == 0 || peaks.device.tflops[PRECISION_16_BIT] == 0)
        notices_add(job->notices, notice,
                    "efficiency needs the peaks of this device, which " PEAK_OPTIONS " give");
    else if (peaks.device.name && profile_vendor(profile) != VENDOR_ASCEND &&
             gpu_name_is_vague(profile->chip) && profile->peak_bandwidth == 0)
        notices_add(
            job->notices, notice,
            "the trace names no model: by its architecture and compute units, the peaks are those of an %s",
            peaks.device.name);
    else if (peaks.memory_is_inferred)
        notices_add(
            job->notices, notice,
            "parts with these cores and this clock differ in their memory: %.0f GB/s is taken, by how fast "
            "the largest kernels ran; --peak-bandwidth sets another",
            peaks.device.bandwidth);
}

static void derive_efficiency(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    if (!derivation_load(kernels, ROOF_EFFICIENCY " " ROOF_LIMIT " " SHAPE_BYTES, job))
        return;
    const Column *efficiencies = frame_column(kernels, ROOF_EFFICIENCY),
                 *limits = frame_column(kernels, ROOF_LIMIT);
    for (size_t code = 0; code < dict_size(limits->encoding.dict); code++)
        dict_intern(out[LIMIT].encoding.dict, dict_text(limits->encoding.dict, (int64_t)code), job);
    for (size_t row = 0; row < kernels->rows; row++) {
        builder_add_key(&out[EFFICIENCY], column_key(efficiencies, row));
        builder_add_key(&out[LIMIT], column_key(limits, row));
    }
    if (!column_is_all_null(frame_column(kernels, SHAPE_BYTES)))
        tell_of_device(profile, kernels->table, job);
}

static const ColumnSpec EFFICIENCY_COLUMNS[] = {
    [EFFICIENCY] =
        {"efficiency", "Efficiency", UNIT_PERCENT, COLUMN_ON_REQUEST | COLUMN_COARSE,
         "The larger of flops over peak FLOPS and bytes over peak bandwidth, as a share of its time", NULL},
    [LIMIT] = {"limited_by", "Limit", UNIT_TEXT, COLUMN_ON_REQUEST,
               "Which of the two is larger: compute or memory; latency when it is too small for either",
               NULL},
};

const Derivation EFFICIENCY_DERIVATION = {EFFICIENCY_COLUMNS, COUNT_OF(EFFICIENCY_COLUMNS),
                                          derive_efficiency};

/* The rate of a profile's matmuls, taken together. */
#include <math.h>

#include "opscope/analyse/derived/flops.h"

static void add_up(const Frame *kernels, MatmulRate *rate) {
    const Column *bases = frame_column(kernels, SHAPE_BASIS), *flops = frame_column(kernels, SHAPE_FLOPS),
                 *durations = frame_column(kernels, "task_duration"), *shares = frame_column(kernels, "mfu");
    int64_t matmul = column_find_text(bases, BASIS_MATMUL);
    double weighted = 0;
    *rate = (MatmulRate){0};
    for (size_t row = 0; matmul >= 0 && row < kernels->rows; row++) {
        int64_t duration = column_key(durations, row);
        if (column_key(bases, row) != matmul || duration <= 0)
            continue;
        rate->count++;
        rate->flops += (double)column_key(flops, row);
        rate->time = MIN(rate->time + duration, NUMBER_LIMIT - 1);
        weighted += cell_value(shares, row) * (double)duration;
    }
    rate->mfu = rate->count > 0 ? weighted / (double)rate->time : NAN;
}

bool matmul_rate(Catalog *catalog, Scope scope, MatmulRate *rate, Job *job) {
    Frame kernels;
    *rate = (MatmulRate){.mfu = NAN};
    if (catalog_load(catalog, "kernels", scope, "task_duration mfu " SHAPE_FLOPS " " SHAPE_BASIS, &kernels,
                     job))
        add_up(&kernels, rate);
    frame_free(&kernels);
    return !job_stopped(job);
}

char *matmul_rate_text(const MatmulRate *rate) {
    if (rate->count == 0)
        return NULL;
    Buffer text = {0};
    double tflops = tflops_of(rate->flops, rate->time);
    buffer_format(&text, "%s matmul%s at %.*f TFLOPS", number_format_count(rate->count).text,
                  rate->count == 1 ? " runs" : "s run", tflops < 1 ? 3 : 1, tflops);
    if (!isnan(rate->mfu))
        buffer_format(&text, ", %.1f%% of peak", rate->mfu);
    return buffer_take(&text);
}

#include "variants.h"

#include "output.h"

/* The kernel multiplies two square matrices of this size. */
enum { SIZE = 2048, CORES = 20, RUNS = 9, MAC_NS = 63000, SECONDS_APART = 60 };

#define FIRST_START_NS INT64_C(1767225600000000000) /* 2026-01-01 00:00:00 UTC */

typedef struct {
    int m, n, k, buffers;
} Tiling;

/* Nanoseconds of one run. */
typedef struct {
    int64_t load, scalar, total;
} Cost;

/* Each number below MAX_VARIANTS has a tiling of its own. */
static Tiling tiling_of(int number) {
    return (Tiling){64 << number / 4 % 3, 64 << number / 12 % 3, 64 << number / 2 % 2, 1 + number % 2};
}

/* Large tiles load less and loop less. Two buffers hide the loads behind the arithmetic, if they fit. */
static Cost cost_of(Tiling tiling) {
    enum { LOAD_NS_PER_PASS = 2600, LOOP_NS = 14, BUFFER_ELEMENTS = 1 << 16, LAUNCH_NS = 4000 };
    int64_t rows = SIZE / tiling.m, columns = SIZE / tiling.n;
    Cost cost = {(rows + columns) * LOAD_NS_PER_PASS, rows * columns * (SIZE / tiling.k) * LOOP_NS / CORES,
                 0};
    int overlaps = tiling.buffers == 2 && 2 * (tiling.m + tiling.n) * tiling.k <= BUFFER_ELEMENTS;
    int64_t longer = cost.load > MAC_NS ? cost.load : MAC_NS;
    cost.total = LAUNCH_NS + cost.scalar + (overlaps ? longer : cost.load + MAC_NS);
    return cost;
}

static void write_runs(FILE *stream, int number, Tiling tiling, Cost cost) {
    /* Thousandths of the median. The first run is cold. */
    static const int64_t NOISE[RUNS] = {1350, 1004, 992, 1000, 1011, 997, 989, 1007, 998};
    char name[96];
    snprintf(name, sizeof name, "_Z10tiled_gemmIDhLj%dELj%dELj%dELj%dEEvPhS0_S0_", tiling.m, tiling.n,
             tiling.k, tiling.buffers);
    fputs("Device_id,Model ID,Task ID,Stream ID,Op Name,OP Type,Task Type,Task Start Time(us),Task "
          "Duration(us),"
          "Block Dim,aic_mac_ratio,aic_scalar_ratio,aic_mte2_ratio\n",
          stream);
    int64_t start = FIRST_START_NS + number * INT64_C(1000000000) * SECONDS_APART;
    for (int run = 0; run < RUNS; run++) {
        int64_t time = cost.total * NOISE[run] / 1000;
        fprintf(stream,
                "0,4294967295,%d,2,%s,%s,AI_CORE," MILLI_FORMAT "\t," MILLI_FORMAT ",%d," MILLI_FORMAT
                "," MILLI_FORMAT "," MILLI_FORMAT "\n",
                run, name, name, MILLI(start), MILLI(time), CORES, MILLI(INT64_C(1000) * MAC_NS / time),
                MILLI(1000 * cost.scalar / time), MILLI(1000 * cost.load / time));
        start += time + time / 10;
    }
}

void variants_write(const char *folder, int count) {
    for (int number = 0; number < count; number++) {
        Tiling tiling = tiling_of(number);
        Cost cost = cost_of(tiling);
        char export_folder[PATH_MAX];
        output_path(export_folder,
                    "%s/try%d/PROF_000001_2026010100%02d00000_SYNTHETIC/mindstudio_profiler_output", folder,
                    number + 1, number);
        Output output;
        output_open(&output, export_folder, "op_summary_20260101010000.csv");
        write_runs(output.stream, number, tiling, cost);
        output_close(&output);
        printf("capture=try%d median_ns=%" PRId64 "\n", number + 1, cost.total);
    }
    output_check(&(Output){stdout, "standard output"});
}

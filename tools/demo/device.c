#include "device.h"

#include <sys/param.h>

/* Each cube core does 16 x 16 x 16 multiply-adds a cycle. */
#define CUBE_FLOPS_PER_US (INT64_C(2) * 16 * 16 * 16 * CUBE_CORES * CLOCK_MHZ)

enum {
    MEMORY_BYTES_PER_US = 1400000,
    TRANSFER_UNIT = 512, /* bytes */
    ROW_UNIT = 256,      /* elements that the cube loads at a time */
    UNALIGNED_FACTOR = 3 /* loading rows of other lengths takes this many times the arithmetic */
};

const CoreTraits device_cores[] = {
    [CUBE] = {"AI_CORE", "AI_CORE", CUBE_CORES, 0, 6000, MEMORY_BYTES_PER_US, 88},
    [VECTOR] = {"AI_VECTOR_CORE", "AI_CORE", 0, VECTOR_CORES, 2500, MEMORY_BYTES_PER_US, 88},
    [MOVER] = {"AI_VECTOR_CORE", "AI_CORE", 0, VECTOR_CORES, 2500, MEMORY_BYTES_PER_US, 92},
    [MIXED] = {"MIX_AIC", "MIX_AIC", CUBE_CORES, VECTOR_CORES, 20000, MEMORY_BYTES_PER_US, 38},
    [AI_CPU] = {"AI_CPU", "AI_CPU", 0, 0, 90000, 250, 100},
    [COLLECTIVE] = {"COMMUNICATION", NULL, 0, 0, 40000, 120000, 100},
    [COPY] = {NULL, "PCIE_DMA_SQE", 0, 0, 12000, 20000, 100},
};

int64_t tensors_bytes(const Tensor tensors[MAX_TENSORS]) {
    int64_t bytes = 0;
    for (size_t i = 0; i < tensor_count(tensors); i++)
        bytes += tensor_elements(&tensors[i]) * tensors[i].type->bytes;
    return bytes;
}

int64_t device_read_bytes(const Operator *row, int rank_count) {
    int64_t read_bytes = row->read_bytes ? row->read_bytes : tensors_bytes(row->inputs);
    if (row->core == COLLECTIVE) /* a ring passes every other rank's share twice, padded to whole transfers */
        read_bytes = roundup(read_bytes / rank_count, TRANSFER_UNIT) * 2 * (rank_count - 1);
    return read_bytes;
}

static bool has_unaligned_rows(const Tensor *matrix) {
    return !matrix->is_fractal && matrix->dimensions[1] % ROW_UNIT != 0;
}

Cost device_cost(const Operator *row, int rank_count) {
    const CoreTraits *core = &device_cores[row->core];
    Cost cost = {
        .cube_ns = row->flops * 1000 / CUBE_FLOPS_PER_US,
        .load_ns = device_read_bytes(row, rank_count) * 1000 / core->bytes_per_us,
        .store_ns = tensors_bytes(row->outputs) * 1000 / core->bytes_per_us,
    };
    if (row->core == CUBE && has_unaligned_rows(&row->inputs[0]))
        cost.load_ns = cost.cube_ns * UNALIGNED_FACTOR;
    int64_t busy_ns = MAX(cost.cube_ns, cost.load_ns + cost.store_ns);
    cost.duration_ns = core->startup_ns + busy_ns * 100 / core->busy_percent;
    return cost;
}

const char *device_link(int rank, int peer) {
    return rank / DEVICES_PER_HOST == peer / DEVICES_PER_HOST ? "HCCS" : "RDMA";
}

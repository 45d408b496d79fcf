/* How many blocks a Kineto kernel has. CUDA's traces give the grid on the kernel. ROCm's give the launch
 * call's own arguments, on the call and since 2024 on the kernel too, and two of its calls take threads. */
#include "formats/chrome/reader.h"

/* Steps over the first number of a list such as [8, 1, 1]. */
static int64_t take_side(Slice *list) {
    size_t length = 0;
    while (length < list->length && list->bytes[length] != ',' && list->bytes[length] != ']')
        length++;
    int64_t side = chrome_number_in((Slice){list->bytes, length});
    while (length < list->length && list->bytes[length++] != ',')
        continue;
    *list = (Slice){list->bytes + length, list->length - length};
    return side;
}

/* KEY_NULL without a grid; one of zeros is what Kineto writes for arguments that it does not know. */
static int64_t blocks_in_grid(const TraceEvent *event, bool of_threads) {
    Slice grid = event_text(event, ARG_GRID), block = event_text(event, ARG_BLOCK);
    int64_t blocks = grid.length > 0 ? 1 : KEY_NULL;
    while (grid.length > 0) {
        int64_t side = take_side(&grid), per_block = of_threads ? take_side(&block) : 1;
        if (side <= 0 || per_block <= 0 ||
            __builtin_mul_overflow(blocks, per_block == 1 ? side : (side - 1) / per_block + 1, &blocks) ||
            blocks >= NUMBER_LIMIT)
            return KEY_NULL;
    }
    return blocks;
}

void chrome_take_kernel_grid(const TraceEvent *event, DeviceTask *task) {
    task->blocks = blocks_in_grid(event, false);
    task->blocks_of_threads = trace_position(blocks_in_grid(event, true));
}

void chrome_take_launch_grid(const TraceEvent *event, Span *call) {
    call->blocks =
        trace_position(blocks_in_grid(event, launch_counts_threads(event_text(event, FIELD_NAME))));
}

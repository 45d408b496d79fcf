/* The arithmetic that a kernel stands for and the bytes that it must move, from shapes and types. A
 * multiply-add counts as two operations. */
#pragma once

#include "analyse/kernels/shapes.h"
#include "model/kernel/data_type.h"
#include "model/kernel/kernel_class.h"
#include "model/profile/profile.h"

/* Internal columns of `kernels`: what follows from shapes and types alone, so without counters or peaks. */
#define SHAPE_FLOPS "shape_flops"
#define SHAPE_BASIS "shape_basis" /* a Basis */
#define SHAPE_BYTES "shape_bytes"
#define SHAPE_PRECISION "shape_precision" /* a Precision */

/* The values of `flops_basis`. */
typedef enum {
    BASIS_NONE,
    BASIS_MATMUL,
    BASIS_CONVOLUTION,
    BASIS_ATTENTION,
    BASIS_ESTIMATED,
    BASIS_COUNT
} Basis;

/* A figure that is not 1 or more, NAN among them, is unknown. Matrix work has bytes only with its flops. */
typedef struct {
    double flops;
    Basis basis;
    double bytes;
    Precision precision;
} ShapeWork;

/* Lists with ; between the tensors. Either may be NULL. */
typedef struct {
    const char *shapes, *types;
} Tensors;

/* Operations a byte under which memory limits a matmul on nearly every accelerator. */
enum { LEAST_RIDGE = 100 };

static inline double tflops_of(double flops, double nanoseconds) {
    return flops / nanoseconds / 1e3;
}

/* tensors.c. A scalar or an absent tensor has 0 bytes; one of an unknown type or size, NAN. */
double tensor_bytes(Tensors tensors, size_t place);
double tensors_bytes(Tensors tensors);
/* That of the first input which is no size: some convolutions take the size of their output first. */
Precision precision_of_inputs(const char *types);
/* A token reads the weights of only one group, so with fewer rows than groups some are not read. */
static inline double share_of_groups_used(double rows, double groups) {
    return rows < groups ? rows / groups : 1;
}

/* attention_work.c */
typedef struct {
    double pairs;                    /* of a query and a key that it attends to, in all sequences */
    double query_width, value_width; /* of one query's heads together, and of its output */
    double operand_bytes;            /* of the queries, keys and values */
    double output_bytes;
    bool is_backward;
} Attention;

ShapeWork work_of_attention(const Attention *attention, Precision precision);
/* In one sequence. A causal mask halves the square at its end. `window` is in keys, and 0 for none. */
double attention_pairs(double queries, double keys, bool is_causal, double window);

/* kernel_work.c: from the cells of a kernel table that lists outputs too; each text may be NULL. */
typedef struct {
    const char *type, *input_shapes, *input_formats, *output_shapes, *output_formats;
    const char *input_types, *output_types;
    KernelKind kind;
} KernelTensors;

ShapeWork work_of_kernel(const KernelTensors *kernel);

/* operator_work.c: for kernels without output shapes. The kernels that a PyTorch operator launches share its
 * work. Fills `work`, which is zeroed and has an item for each row. A failure stays in the job. */
void work_of_operators(Frame *kernels, const Profile *profile, ShapeWork *work, Job *job);

/* The columns of `kernels` that describe its tensors, where a file has them. */
#define TENSOR_COLUMNS                                                                            \
    "input_shapes input_formats input_data_types output_shapes output_formats output_data_types " \
    "hf32_eligible"

#include "model.h"

#include <assert.h>

enum {
    HEAD_WIDTH = HIDDEN / HEADS,
    QKV_WIDTH = 3 * HIDDEN,
    GATED_WIDTH = 2 * MLP_WIDTH,
    BLOCK_WEIGHTS = (4 * HIDDEN + 3 * MLP_WIDTH + 2) * HIDDEN,
    FRACTAL = 16, /* the side of a tile of FRACTAL_NZ */
    LOOP_PYTHON_NS = 70000,
};

/* These follow the `options` of the function that uses them. */
#define TOKENS (BATCH * options.length)
#define VOCABULARY (options.has_problems ? ODD_VOCABULARY : PADDED_VOCABULARY)
#define INPUT_WEIGHTS ((VOCABULARY + SEQUENCE + 1) * HIDDEN)
#define OUTPUT_WEIGHTS ((VOCABULARY + 1) * HIDDEN)
#define ALL_WEIGHTS (INPUT_WEIGHTS + LAYERS * BLOCK_WEIGHTS + OUTPUT_WEIGHTS)

static const DataType bf16 = {"DT_BF16", 2}, fp32 = {"FLOAT", 4}, int32 = {"INT32", 4}, int64 = {"INT64", 8},
                      boolean = {"BOOL", 1};

/* The formatter would put each field of a row on a line of its own. */
/* clang-format off */
const Scope model_step_scope = {NULL, SCOPE_STEP, "ProfilerStep", {.code = "train(steps="}};
const Scope model_loader_scope = {&model_step_scope, SCOPE_ANNOTATION,
    "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", {.code = "in loader"}};
static const Scope
    prepare        = {&model_step_scope, SCOPE_WITH, "prepare", {.code = "(\"prepare"}},
    forward        = {&model_step_scope, SCOPE_WITH, "forward_pass", {.code = "(\"forward_pass"}},
    loss           = {&model_step_scope, SCOPE_WITH, "loss",    {.code = "(\"loss"}},
    norms          = {&model_step_scope, SCOPE_WITH, "gradient_norms", {.code = "(\"gradient_norms"}},
    optimizer      = {&model_step_scope, SCOPE_ANNOTATION, "Optimizer.step#AdamW.step",
                      {.code = "optimizer.step("}},
    data_parallel  = {&forward, SCOPE_MODULE, "DistributedDataParallel", {.code = "model(tokens)"}},
    transformer    = {&data_parallel, SCOPE_MODULE, "Transformer",
                      {.library = "torch/nn/parallel/distributed.py(1643): forward"}},
    words          = {&transformer, SCOPE_MODULE, "Embedding", {.code = "self.words("}},
    places         = {&transformer, SCOPE_MODULE, "Embedding", {.code = "self.places("}},
    block          = {&transformer, SCOPE_MODULE, "Block",     {.code = "block(x)"}},
    attention_norm = {&block,       SCOPE_MODULE, "RMSNorm",   {.code = "self.attention_norm("}},
    attention      = {&block,       SCOPE_MODULE, "Attention", {.code = "self.attention("}},
    qkv            = {&attention,   SCOPE_MODULE, "Linear",    {.code = "self.qkv("}},
    projection     = {&attention,   SCOPE_MODULE, "Linear",    {.code = "self.projection("}},
    mlp_norm       = {&block,       SCOPE_MODULE, "RMSNorm",   {.code = "self.mlp_norm("}},
    mlp            = {&block,       SCOPE_MODULE, "MLP",       {.code = "self.mlp("}},
    up             = {&mlp,         SCOPE_MODULE, "Linear",    {.code = "self.up("}},
    down           = {&mlp,         SCOPE_MODULE, "Linear",    {.code = "self.down("}},
    final_norm     = {&transformer, SCOPE_MODULE, "RMSNorm",   {.code = "self.norm("}},
    head           = {&transformer, SCOPE_MODULE, "Linear",    {.code = "self.head("}};

#define IN(...) .inputs = {__VA_ARGS__}
#define OUT(...) .outputs = {__VA_ARGS__}
#define AT(where, text) .scope = &(where), .site = {.code = (text)}
#define AT_LIBRARY(where, frame) .scope = &(where), .site = {.library = (frame)}

#define TENSOR(data_type, ...) {.type = &(data_type), .dimensions = {__VA_ARGS__}}
#define BF16(...) TENSOR(bf16, __VA_ARGS__)
#define FP32(...) TENSOR(fp32, __VA_ARGS__)
#define INT64(...) TENSOR(int64, __VA_ARGS__)
#define MATRIX(rows, columns) ((Tensor)BF16(rows, columns))
#define STATE BF16(TOKENS, HIDDEN)
#define BY_HEAD BF16(BATCH, HEADS, options.length, HEAD_WIDTH)
#define CONTEXT BF16(BATCH, HEADS, SEQUENCE, HEAD_WIDTH)
#define BY_TOKEN BF16(BATCH, options.length, HEADS, HEAD_WIDTH)
#define QKV_BY_HEAD BF16(3, BATCH, HEADS, options.length, HEAD_WIDTH)
#define QKV_BY_TOKEN BF16(BATCH, options.length, 3, HEADS, HEAD_WIDTH)
#define LOGITS BF16(TOKENS, VOCABULARY)
#define ATTENTION_FLOPS (INT64_C(4) * BATCH * options.length * SEQUENCE * HIDDEN)
#define CROSS_ENTROPY AT(loss, "F.cross_entropy(")
#define NORM_LOOP AT(norms, "g.square()"), .python_ns = LOOP_PYTHON_NS

/* Core, operator, wrapper and type of the kernels that several rows share. */
#define ADD VECTOR, "aten::add", "aclnnAdd", "Add"
#define ADD_IN_PLACE VECTOR, "aten::add_", "aclnnInplaceAdd", "Add"
#define MATMUL CUBE, "aten::mm", "aclnnMm", "MatMulV2"
#define TRANSPOSE MOVER, "aten::contiguous", "aclnnInplaceCopy", "Transpose"

#define RESIDUAL_GRADIENT {FAN_IN, ADD_IN_PLACE, IN(STATE, STATE), OUT(STATE)}
/* Goes with a section's first weight, whose gradient is the last to be ready. */
#define ALL_REDUCE(weights)                                                                                \
    {REDUCE, COLLECTIVE, "c10d::allreduce_", "HcclAllreduce", "hcom_allReduce_", IN(BF16(weights))}

#define APPEND(section, ...)                                                                               \
    append(section, (const Operator[]){__VA_ARGS__}, COUNT(((const Operator[]){__VA_ARGS__})))

static void append(Section *section, const Operator *rows, size_t count) {
    assert(section->count + count <= MAX_ROWS);
    for (size_t i = 0; i < count; i++)
        section->rows[section->count++] = rows[i];
}

static void add_weight(Section *section, ModelOptions options, Tensor weight) {
    APPEND(section,
        {ACCUMULATE, ADD_IN_PLACE, IN(weight, weight), OUT(weight)},
        {UPDATE, VECTOR, "aten::_fused_adamw_", "aclnnApplyAdamWV2", "ApplyAdamWV2",
         IN(weight, weight, weight, weight), OUT(weight, weight, weight),
         AT_LIBRARY(optimizer, "torch/optim/adamw.py(243): step")});
    if (options.has_problems)
        APPEND(section,
            {MONITOR, VECTOR, "aten::square", "aclnnPowTensorScalar", "Pow", IN(weight), OUT(weight), NORM_LOOP},
            {MONITOR, VECTOR, "aten::sum", "aclnnReduceSum", "ReduceSum", IN(weight), OUT(BF16(0)), NORM_LOOP,
             .is_fetched = true});
}

/* Converts an input of `matmul`, in the same phase and from the same line. Gathering tiles reads it twice. */
static void add_conversion(Section *section, const Operator *matmul, Tensor *input) {
    Tensor tiled = {input->type, {input->dimensions[1] / FRACTAL, input->dimensions[0] / FRACTAL, FRACTAL, FRACTAL},
                    .is_fractal = true};
    APPEND(section,
        {matmul->phase, VECTOR, "npu::npu_format_cast", "aclnnNpuFormatCast", "TransData", IN(*input), OUT(tiled),
         .read_bytes = 2 * tensor_elements(input) * input->type->bytes, .scope = matmul->scope,
         .site = matmul->site});
    *input = tiled;
}

static void add_linear(Section *section, ModelOptions options, const Scope *module, int32_t from, int32_t to) {
    Operator products[] = {
        {FORWARD, MATMUL, IN(BF16(TOKENS, from), BF16(to, from)), OUT(BF16(TOKENS, to)),
         AT_LIBRARY(*module, "torch/nn/modules/linear.py(125): forward"), .node = "MmBackward0"},
        {GRADIENT, MATMUL, IN(BF16(TOKENS, to), BF16(to, from)), OUT(BF16(TOKENS, from))},
        {GRADIENT, MATMUL, IN(BF16(TOKENS, to), BF16(TOKENS, from)), OUT(BF16(to, from))},
    };
    for (Operator *product = products; product < products + COUNT(products); product++) {
        product->flops = INT64_C(2) * BATCH * options.length * from * to;
        for (size_t i = 0; options.converts_inputs && to % FRACTAL == 0 && i < 2; i++)
            add_conversion(section, product, &product->inputs[i]);
        append(section, product, 1);
    }
    add_weight(section, options, MATRIX(to, from));
}

static void add_rms_norm(Section *section, ModelOptions options, const Scope *module) {
    APPEND(section,
        {FORWARD, VECTOR, "npu::npu_rms_norm", "aclnnRmsNorm", "RmsNorm", IN(STATE, BF16(HIDDEN)),
         OUT(STATE, FP32(TOKENS, 1)), AT(*module, "npu_rms_norm("), .node = "NpuRmsNormBackward0"},
        {GRADIENT, VECTOR, "npu::npu_rms_norm_backward", "aclnnRmsNormGrad", "RmsNormGrad",
         IN(STATE, STATE, FP32(TOKENS, 1), BF16(HIDDEN)), OUT(STATE, FP32(HIDDEN))},
        {GRADIENT, VECTOR, "aten::_to_copy", "aclnnInplaceCopy", "Cast", IN(FP32(HIDDEN)), OUT(BF16(HIDDEN))});
    add_weight(section, options, (Tensor)BF16(HIDDEN));
}

static void add_embedding(Section *section, ModelOptions options, const Scope *module, int32_t entries) {
    APPEND(section,
        {FORWARD, VECTOR, "aten::embedding", "aclnnEmbedding", "GatherV2",
         IN(BF16(entries, HIDDEN), INT64(TOKENS)), OUT(STATE), .read_bytes = INT64_C(2) * BATCH * options.length * HIDDEN,
         AT_LIBRARY(*module, "torch/nn/modules/sparse.py(190): forward"), .node = "EmbeddingBackward0"},
        {GRADIENT, VECTOR, "aten::embedding_dense_backward", "aclnnEmbeddingDenseBackward",
         "EmbeddingDenseGrad", IN(STATE, INT64(TOKENS)), OUT(BF16(entries, HIDDEN))});
    add_weight(section, options, MATRIX(entries, HIDDEN));
}

static void build_input(Section *section, ModelOptions options) {
    *section = (Section){.repeats = 1, .scope = &model_step_scope};
    if (!options.generates)
        APPEND(section,
            {FORWARD, COPY, "aten::copy_", "acl_memcpy_host_to_device", "MEMCPY_ASYNC",
             IN(INT64(2, BATCH, SEQUENCE)), AT(prepare, "batch.to(")},
            {FORWARD, VECTOR, "aten::_foreach_zero_", "aclnnForeachZeroInplace", "ForeachZeroInplace",
             IN(BF16(ALL_WEIGHTS)), AT(prepare, "zero_grad(")});
    const Tensor positions = {options.has_problems ? &int64 : &int32, {BATCH, options.length}, false};
    APPEND(section,
        {FORWARD, VECTOR, "aten::ne", "aclnnNeScalar", "NotEqual", IN(INT64(BATCH, options.length), INT64(0)),
         OUT(TENSOR(boolean, BATCH, options.length)), AT(transformer, ".ne(")},
        {FORWARD, options.has_problems ? AI_CPU : VECTOR, "aten::cumsum", "aclnnCumsum", "Cumsum",
         IN(positions, INT64(0)), OUT(positions), AT(transformer, ".cumsum(")});
    add_embedding(section, options, &words, VOCABULARY);
    APPEND(section, ALL_REDUCE(INPUT_WEIGHTS));
    add_embedding(section, options, &places, SEQUENCE + 1);
    APPEND(section, {FORWARD, ADD, IN(STATE, STATE), OUT(STATE), AT(transformer, "x + self.places")});
}

static void build_block(Section *section, ModelOptions options) {
    *section = (Section){.repeats = LAYERS, .scope = &transformer};
    add_rms_norm(section, options, &attention_norm);
    APPEND(section, RESIDUAL_GRADIENT, ALL_REDUCE(BLOCK_WEIGHTS));
    add_linear(section, options, &qkv, HIDDEN, QKV_WIDTH);
    APPEND(section,
        {FORWARD, TRANSPOSE, IN(QKV_BY_TOKEN, INT64(5)), OUT(QKV_BY_HEAD),
         AT(attention, "qkv.permute("), .node = "CloneBackward0"},
        {GRADIENT, TRANSPOSE, IN(QKV_BY_HEAD, INT64(5)), OUT(QKV_BY_TOKEN)},
        {FORWARD, MIXED, "npu::npu_fusion_attention", "aclnnFlashAttentionScore", "FlashAttentionScore",
         IN(BY_HEAD, CONTEXT, CONTEXT, TENSOR(boolean, options.length, SEQUENCE)), OUT(BY_HEAD),
         .flops = ATTENTION_FLOPS, AT(attention, "npu_fusion_attention("), .node = "NpuFusionAttentionBackward0"},
        {GRADIENT, MIXED, "npu::npu_fusion_attention_grad", "aclnnFlashAttentionScoreGrad",
         "FlashAttentionScoreGrad", IN(BY_HEAD, BY_HEAD, BY_HEAD, BY_HEAD), OUT(BY_HEAD, BY_HEAD, BY_HEAD),
         .flops = ATTENTION_FLOPS * 5 / 2},
        {FORWARD, TRANSPOSE, IN(BY_HEAD, INT64(4)), OUT(BY_TOKEN),
         AT(attention, "y.transpose("), .node = "CloneBackward0"},
        {GRADIENT, TRANSPOSE, IN(BY_TOKEN, INT64(4)), OUT(BY_HEAD)});
    add_linear(section, options, &projection, HIDDEN, HIDDEN);
    APPEND(section, {FORWARD, ADD, IN(STATE, STATE), OUT(STATE), AT(block, "x + self.attention")});
    add_rms_norm(section, options, &mlp_norm);
    APPEND(section, RESIDUAL_GRADIENT);
    add_linear(section, options, &up, HIDDEN, GATED_WIDTH);
    APPEND(section,
        {FORWARD, VECTOR, "npu::npu_swiglu", "aclnnSwiGlu", "SwiGlu",
         IN(BF16(TOKENS, GATED_WIDTH)), OUT(BF16(TOKENS, MLP_WIDTH)),
         AT(mlp, "npu_swiglu("), .node = "NpuSwigluBackward0"},
        {GRADIENT, VECTOR, "npu::npu_swiglu_backward", "aclnnSwiGluGrad", "SwiGluGrad",
         IN(BF16(TOKENS, MLP_WIDTH), BF16(TOKENS, GATED_WIDTH)), OUT(BF16(TOKENS, GATED_WIDTH))});
    add_linear(section, options, &down, MLP_WIDTH, HIDDEN);
    APPEND(section, {FORWARD, ADD, IN(STATE, STATE), OUT(STATE), AT(block, "x + self.mlp")});
}

static void build_output(Section *section, ModelOptions options) {
    *section = (Section){.repeats = 1, .scope = &transformer};
    add_rms_norm(section, options, &final_norm);
    APPEND(section, ALL_REDUCE(OUTPUT_WEIGHTS));
    add_linear(section, options, &head, HIDDEN, VOCABULARY);
    if (options.generates) {
        APPEND(section, {FORWARD, VECTOR, "aten::argmax", "aclnnArgMax", "ArgMaxV2",
                         IN(BF16(BATCH, VOCABULARY)), OUT(INT64(BATCH)), .is_fetched = true});
        return;
    }
    APPEND(section,
        {FORWARD, VECTOR, "aten::_log_softmax", "aclnnLogSoftmax", "LogSoftmaxV2",
         IN(LOGITS), OUT(LOGITS), CROSS_ENTROPY, .node = "LogSoftmaxBackward0"},
        {GRADIENT, VECTOR, "aten::_log_softmax_backward_data", "aclnnLogSoftmaxBackward", "LogSoftmaxGrad",
         IN(LOGITS, LOGITS), OUT(LOGITS)},
        {FORWARD, VECTOR, "aten::nll_loss_forward", "aclnnNLLLoss", "NLLLoss",
         IN(LOGITS, INT64(TOKENS)), OUT(FP32(0)), .read_bytes = INT64_C(512) * BATCH * options.length,
         CROSS_ENTROPY, .node = "NllLossBackward0"},
        {GRADIENT, VECTOR, "aten::nll_loss_backward", "aclnnNLLLossBackward", "NLLLossGrad",
         IN(FP32(0), INT64(TOKENS)), OUT(LOGITS)});
    if (!options.has_problems)
        APPEND(section, {MONITOR, VECTOR, "aten::_foreach_norm", "aclnnForeachNorm", "ForeachNorm",
                         IN(BF16(ALL_WEIGHTS)), OUT(BF16(0)), AT(norms, "_foreach_norm(")});
}
/* clang-format on */

void model_build(Model *model, ModelOptions options) {
    build_input(&model->input, options);
    build_block(&model->block, options);
    build_output(&model->output, options);
}

size_t tensor_count(const Tensor tensors[MAX_TENSORS]) {
    size_t count = 0;
    while (count < MAX_TENSORS && tensors[count].type)
        count++;
    return count;
}

int64_t tensor_elements(const Tensor *tensor) {
    int64_t elements = 1;
    for (size_t i = 0; i < MAX_DIMENSIONS && tensor->dimensions[i]; i++)
        elements *= tensor->dimensions[i];
    return elements;
}

#include "model.h"

enum {
    TOKENS = BATCH * SEQUENCE,
    HEAD_WIDTH = HIDDEN / HEADS,
    QKV_WIDTH = 3 * HIDDEN,
    GATED_WIDTH = 2 * MLP_WIDTH,
    INPUT_WEIGHTS = (VOCABULARY + SEQUENCE + 1) * HIDDEN,
    BLOCK_WEIGHTS = (4 * HIDDEN + 3 * MLP_WIDTH + 2) * HIDDEN,
    OUTPUT_WEIGHTS = (VOCABULARY + 1) * HIDDEN,
    ALL_WEIGHTS = INPUT_WEIGHTS + LAYERS * BLOCK_WEIGHTS + OUTPUT_WEIGHTS,
};

static const DataType bf16 = {"DT_BF16", 2}, fp32 = {"FLOAT", 4}, int64 = {"INT64", 8}, boolean = {"BOOL", 1};

/* The formatter would put each field of a row on a line of its own. */
/* clang-format off */
const Scope model_step_scope = {NULL, SCOPE_STEP, "ProfilerStep", {.code = "train(steps="}};
static const Scope
    optimizer      = {&model_step_scope, SCOPE_ANNOTATION, "Optimizer.step#AdamW.step",
                      {.code = "optimizer.step("}},
    data_parallel  = {&model_step_scope, SCOPE_MODULE, "DistributedDataParallel", {.code = "model(tokens)"}},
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

#define BF16(...) {&bf16, {__VA_ARGS__}}
#define FP32(...) {&fp32, {__VA_ARGS__}}
#define INT64(...) {&int64, {__VA_ARGS__}}
#define STATE BF16(TOKENS, HIDDEN)
#define BY_HEAD BF16(BATCH, HEADS, SEQUENCE, HEAD_WIDTH)
#define BY_TOKEN BF16(BATCH, SEQUENCE, HEADS, HEAD_WIDTH)
#define QKV_BY_HEAD BF16(3, BATCH, HEADS, SEQUENCE, HEAD_WIDTH)
#define QKV_BY_TOKEN BF16(BATCH, SEQUENCE, 3, HEADS, HEAD_WIDTH)
#define LOGITS FP32(TOKENS, VOCABULARY)
#define ATTENTION_FLOPS (INT64_C(4) * TOKENS * SEQUENCE * HIDDEN)
#define CROSS_ENTROPY AT(model_step_scope, "F.cross_entropy(")

/* Core, operator, wrapper and type of the kernels that several rows share. */
#define ADD VECTOR, "aten::add", "aclnnAdd", "Add"
#define ADD_IN_PLACE VECTOR, "aten::add_", "aclnnInplaceAdd", "Add"
#define CAST VECTOR, "aten::_to_copy", "aclnnInplaceCopy", "Cast"
#define MATMUL CUBE, "aten::mm", "aclnnMm", "MatMulV2"
#define TRANSPOSE VECTOR, "aten::contiguous", "aclnnInplaceCopy", "Transpose"

/* Groups of rows that recur with other sizes. */
#define WEIGHT(...)                                                                                        \
    {ACCUMULATE, ADD_IN_PLACE, IN(BF16(__VA_ARGS__), BF16(__VA_ARGS__)), OUT(BF16(__VA_ARGS__))},          \
    {UPDATE, VECTOR, "aten::_fused_adamw_", "aclnnApplyAdamWV2", "ApplyAdamWV2",                           \
     IN(BF16(__VA_ARGS__), BF16(__VA_ARGS__), BF16(__VA_ARGS__), BF16(__VA_ARGS__)),                       \
     OUT(BF16(__VA_ARGS__), BF16(__VA_ARGS__), BF16(__VA_ARGS__)),                                         \
     AT_LIBRARY(optimizer, "torch/optim/adamw.py(243): step")}
#define PRODUCT(from, to) MATMUL, .flops = INT64_C(2) * TOKENS * (from) * (to)
#define LINEAR(module, from, to)                                                                           \
    {FORWARD, PRODUCT(from, to), IN(BF16(TOKENS, from), BF16(to, from)), OUT(BF16(TOKENS, to)),            \
     AT_LIBRARY(module, "torch/nn/modules/linear.py(125): forward"), .node = "MmBackward0"},               \
    {GRADIENT, PRODUCT(from, to), IN(BF16(TOKENS, to), BF16(to, from)), OUT(BF16(TOKENS, from))},          \
    {GRADIENT, PRODUCT(from, to), IN(BF16(TOKENS, to), BF16(TOKENS, from)), OUT(BF16(to, from))},          \
    WEIGHT(to, from)
#define RMS_NORM(module)                                                                                   \
    {FORWARD, VECTOR, "npu::npu_rms_norm", "aclnnRmsNorm", "RmsNorm", IN(STATE, BF16(HIDDEN)),             \
     OUT(STATE, FP32(TOKENS, 1)), AT(module, "npu_rms_norm("), .node = "NpuRmsNormBackward0"},             \
    {GRADIENT, VECTOR, "npu::npu_rms_norm_backward", "aclnnRmsNormGrad", "RmsNormGrad",                    \
     IN(STATE, STATE, FP32(TOKENS, 1), BF16(HIDDEN)), OUT(STATE, FP32(HIDDEN))},                           \
    {GRADIENT, CAST, IN(FP32(HIDDEN)), OUT(BF16(HIDDEN))},                                                 \
    WEIGHT(HIDDEN)
#define EMBEDDING(module, entries)                                                                         \
    {FORWARD, VECTOR, "aten::embedding", "aclnnEmbedding", "GatherV2",                                     \
     IN(BF16(entries, HIDDEN), INT64(TOKENS)), OUT(STATE), .read_bytes = INT64_C(2) * TOKENS * HIDDEN,     \
     AT_LIBRARY(module, "torch/nn/modules/sparse.py(190): forward"), .node = "EmbeddingBackward0"},        \
    {GRADIENT, VECTOR, "aten::embedding_dense_backward", "aclnnEmbeddingDenseBackward",                    \
     "EmbeddingDenseGrad", IN(STATE, INT64(TOKENS)), OUT(BF16(entries, HIDDEN))},                          \
    WEIGHT(entries, HIDDEN)
#define RESIDUAL_GRADIENT {FAN_IN, ADD_IN_PLACE, IN(STATE, STATE), OUT(STATE)}
/* Goes with a section's first weight, whose gradient is the last to be ready. */
#define ALL_REDUCE(weights)                                                                                \
    {REDUCE, COLLECTIVE, "c10d::allreduce_", "HcclAllreduce", "hcom_allReduce_", IN(BF16(weights))}

static const Operator input_rows[] = {
    {FORWARD, COPY, "aten::copy_", "acl_memcpy_host_to_device", "MEMCPY_ASYNC",
     IN(INT64(2, BATCH, SEQUENCE)), AT(model_step_scope, "batch.to(")},
    {FORWARD, VECTOR, "aten::_foreach_zero_", "aclnnForeachZeroInplace", "ForeachZeroInplace",
     IN(BF16(ALL_WEIGHTS)), AT(model_step_scope, "zero_grad(")},
    {FORWARD, VECTOR, "aten::ne", "aclnnNeScalar", "NotEqual",
     IN(INT64(BATCH, SEQUENCE), INT64(0)), OUT({&boolean, {BATCH, SEQUENCE}}), AT(transformer, ".ne(")},
    {FORWARD, AI_CPU, "aten::cumsum", "aclnnCumsum", "Cumsum",
     IN(INT64(BATCH, SEQUENCE), INT64(0)), OUT(INT64(BATCH, SEQUENCE)), AT(transformer, ".cumsum(")},
    EMBEDDING(words, VOCABULARY),
    ALL_REDUCE(INPUT_WEIGHTS),
    EMBEDDING(places, SEQUENCE + 1),
    {FORWARD, ADD, IN(STATE, STATE), OUT(STATE), AT(transformer, "x + self.places")},
};

static const Operator block_rows[] = {
    RMS_NORM(attention_norm),
    RESIDUAL_GRADIENT,
    ALL_REDUCE(BLOCK_WEIGHTS),
    LINEAR(qkv, HIDDEN, QKV_WIDTH),
    {FORWARD, TRANSPOSE, IN(QKV_BY_TOKEN, INT64(5)), OUT(QKV_BY_HEAD),
     AT(attention, "qkv.permute("), .node = "CloneBackward0"},
    {GRADIENT, TRANSPOSE, IN(QKV_BY_HEAD, INT64(5)), OUT(QKV_BY_TOKEN)},
    {FORWARD, MIXED, "npu::npu_fusion_attention", "aclnnFlashAttentionScore", "FlashAttentionScore",
     IN(BY_HEAD, BY_HEAD, BY_HEAD, {&boolean, {SEQUENCE, SEQUENCE}}), OUT(BY_HEAD), .flops = ATTENTION_FLOPS,
     AT(attention, "npu_fusion_attention("), .node = "NpuFusionAttentionBackward0"},
    {GRADIENT, MIXED, "npu::npu_fusion_attention_grad", "aclnnFlashAttentionScoreGrad",
     "FlashAttentionScoreGrad", IN(BY_HEAD, BY_HEAD, BY_HEAD, BY_HEAD), OUT(BY_HEAD, BY_HEAD, BY_HEAD),
     .flops = ATTENTION_FLOPS * 5 / 2},
    {FORWARD, TRANSPOSE, IN(BY_HEAD, INT64(4)), OUT(BY_TOKEN),
     AT(attention, "y.transpose("), .node = "CloneBackward0"},
    {GRADIENT, TRANSPOSE, IN(BY_TOKEN, INT64(4)), OUT(BY_HEAD)},
    LINEAR(projection, HIDDEN, HIDDEN),
    {FORWARD, ADD, IN(STATE, STATE), OUT(STATE), AT(block, "x + self.attention")},
    RMS_NORM(mlp_norm),
    RESIDUAL_GRADIENT,
    LINEAR(up, HIDDEN, GATED_WIDTH),
    {FORWARD, VECTOR, "npu::npu_swiglu", "aclnnSwiGlu", "SwiGlu",
     IN(BF16(TOKENS, GATED_WIDTH)), OUT(BF16(TOKENS, MLP_WIDTH)),
     AT(mlp, "npu_swiglu("), .node = "NpuSwigluBackward0"},
    {GRADIENT, VECTOR, "npu::npu_swiglu_backward", "aclnnSwiGluGrad", "SwiGluGrad",
     IN(BF16(TOKENS, MLP_WIDTH), BF16(TOKENS, GATED_WIDTH)), OUT(BF16(TOKENS, GATED_WIDTH))},
    LINEAR(down, MLP_WIDTH, HIDDEN),
    {FORWARD, ADD, IN(STATE, STATE), OUT(STATE), AT(block, "x + self.mlp")},
};

static const Operator output_rows[] = {
    RMS_NORM(final_norm),
    ALL_REDUCE(OUTPUT_WEIGHTS),
    LINEAR(head, HIDDEN, VOCABULARY),
    {FORWARD, CAST, IN(BF16(TOKENS, VOCABULARY)), OUT(LOGITS),
     AT(model_step_scope, "logits.float("), .node = "ToCopyBackward0"},
    {GRADIENT, CAST, IN(LOGITS), OUT(BF16(TOKENS, VOCABULARY))},
    {FORWARD, VECTOR, "aten::_log_softmax", "aclnnLogSoftmax", "LogSoftmaxV2",
     IN(LOGITS), OUT(LOGITS), CROSS_ENTROPY, .node = "LogSoftmaxBackward0"},
    {GRADIENT, VECTOR, "aten::_log_softmax_backward_data", "aclnnLogSoftmaxBackward", "LogSoftmaxGrad",
     IN(LOGITS, LOGITS), OUT(LOGITS)},
    {FORWARD, VECTOR, "aten::nll_loss_forward", "aclnnNLLLoss", "NLLLoss",
     IN(LOGITS, INT64(TOKENS)), OUT(FP32(0)), .read_bytes = INT64_C(512) * TOKENS,
     CROSS_ENTROPY, .node = "NllLossBackward0"},
    {GRADIENT, VECTOR, "aten::nll_loss_backward", "aclnnNLLLossBackward", "NLLLossGrad",
     IN(FP32(0), INT64(TOKENS)), OUT(LOGITS)},
};
/* clang-format on */

const Section model_sections[] = {
    {input_rows, COUNT(input_rows), 1, &model_step_scope},
    {block_rows, COUNT(block_rows), LAYERS, &transformer},
    {output_rows, COUNT(output_rows), 1, &transformer},
};
const size_t model_section_count = COUNT(model_sections);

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

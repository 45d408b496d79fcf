/* The work of fused attention, and the operators that do it. */
#include <stdlib.h>

#include "analyse/kernels/formulas.h"

double attention_pairs(double queries, double keys, bool is_causal, double window) {
    double square = MIN(queries, keys),
           pairs = is_causal ? square * keys - square * square / 2 : queries * keys;
    if (window <= 0 || window >= keys)
        return pairs;
    /* The first queries have fewer keys than the window holds. */
    double short_of = is_causal ? MAX(window - (keys - square), 0) : 0;
    return (is_causal ? square : queries) * window - MIN(short_of * short_of, square * window) / 2;
}

/* The backward pass makes the scores again and four more products, and writes a gradient for each operand. */
ShapeWork work_of_attention(const Attention *attention, Precision precision) {
    double keys = attention->query_width, values = attention->value_width;
    double bytes = attention->operand_bytes + attention->output_bytes;
    return attention->is_backward
               ? (ShapeWork){2 * attention->pairs * (3 * keys + 2 * values), BASIS_ATTENTION, 2 * bytes,
                             precision}
               : (ShapeWork){2 * attention->pairs * (keys + values), BASIS_ATTENTION, bytes, precision};
}

/* vLLM writes (sq8sk40sqsq64sqsk320) for each phase, and SGLang c_sq=8 c_sk=40 and so on. */
Lengths lengths_in_annotation(const char *name) {
    Lengths lengths = {0};
    for (const char *at = name; *at;) {
        Slice key = {at, strspn(at, "abcdefghijklmnopqrstuvwxyz")};
        at += MAX(key.length, 1);
        const char *digits = at + (key.length > 0 && *at == '=');
        double *sum = slice_is(key, "sk")     ? &lengths.keys
                      : slice_is(key, "sqsq") ? &lengths.squares
                      : slice_is(key, "sqsk") ? &lengths.products
                                              : NULL;
        if (sum && is_digit(*digits))
            *sum += (double)strtoull(digits, NULL, 10);
    }
    return lengths;
}

/* The queries are the argument `first`, which is 1 in a backward pass, and keys and values follow them.
 * `second` says whether it is causal, and `third`, unless 0, how many keys to the left it looks. */
static ShapeWork whole_sequences(const Formula *formula, const Arguments *arguments, size_t heads_from_end) {
    size_t first = formula->first, length_from_end = 3 - heads_from_end;
    Shape queries = argument_shape(arguments, first), keys = argument_shape(arguments, first + 1),
          values = argument_shape(arguments, first + 2);
    int64_t causal = argument_value(arguments, formula->second),
            left = formula->third > 0 ? argument_value(arguments, formula->third) : -1;
    double length = side_from_end(&queries, length_from_end), heads = side_from_end(&queries, heads_from_end),
           depth = side_from_end(&queries, 0), value_depth = side_from_end(&values, 0);
    if (causal < 0 || queries.count < 3 || keys.count != queries.count || shape_elements(&queries) == 0)
        return (ShapeWork){0};
    double query_bytes = tensor_bytes(arguments->tensors, first);
    Attention attention = {
        shape_elements(&queries) / (length * heads * depth) *
            attention_pairs(length, side_from_end(&keys, length_from_end), causal > 0, (double)left + 1),
        heads * depth,
        heads * value_depth,
        query_bytes + tensor_bytes(arguments->tensors, first + 1) +
            tensor_bytes(arguments->tensors, first + 2),
        query_bytes / depth * value_depth,
        first > 0};
    return work_of_attention(&attention, argument_type(arguments, first).precision);
}

/* batch, heads, length, depth */
static ShapeWork heads_first(const Formula *formula, const Arguments *arguments) {
    return whole_sequences(formula, arguments, 2);
}

/* The offsets of packed sequences are the first list of integers, and their longest lengths follow the two
 * lists. The lengths are known when there is one sequence, or all are as long as the longest. */
static ShapeWork packed_sequences(const Formula *formula, const Arguments *arguments) {
    enum { MOST_ARGUMENTS = 12 };
    size_t offsets = formula->first + 3;
    while (offsets < MOST_ARGUMENTS && argument_type(arguments, offsets).family != TYPE_INTEGER)
        offsets++;
    Shape queries = argument_shape(arguments, formula->first),
          keys = argument_shape(arguments, formula->first + 1), starts = argument_shape(arguments, offsets);
    int64_t count = starts.count == 1 ? starts.sizes[0] - 1 : 0;
    double all_queries = side_from_end(&queries, 2), all_keys = side_from_end(&keys, 2),
           sequences = (double)count;
    bool are_equal = (double)argument_value(arguments, offsets + 2) * sequences == all_queries &&
                     (double)argument_value(arguments, offsets + 3) * sequences == all_keys;
    if (count < 1 || (count > 1 && !are_equal))
        return (ShapeWork){0};
    ShapeWork work = whole_sequences(formula, arguments, 1);
    bool is_causal = argument_value(arguments, formula->second) > 0;
    double window = formula->third > 0 ? (double)argument_value(arguments, formula->third) + 1 : 0;
    work.flops *= sequences *
                  attention_pairs(all_queries / sequences, all_keys / sequences, is_causal, window) /
                  attention_pairs(all_queries, all_keys, is_causal, window);
    return work;
}

/* batch, length, heads, depth; or packed, without the batch or with one of 1 and offsets. */
static ShapeWork length_first(const Formula *formula, const Arguments *arguments) {
    bool is_packed = argument_shape(arguments, formula->first).count == 3;
    for (size_t place = formula->first + 3; place < formula->second; place++)
        is_packed |= argument_shape(arguments, place).count == 1 &&
                     argument_type(arguments, place).family == TYPE_INTEGER &&
                     argument_type(arguments, place).bits == 32;
    return is_packed ? packed_sequences(formula, arguments) : whole_sequences(formula, arguments, 1);
}

/* The arguments hold only the new tokens, as tokens, heads, depth. The rest are read from the cache. */
static ShapeWork paged(const Formula *formula, const Arguments *arguments) {
    (void)formula;
    Lengths lengths = arguments->lengths;
    Shape queries = argument_shape(arguments, 0), keys = argument_shape(arguments, 1),
          values = argument_shape(arguments, 2);
    if (queries.count != 3 || keys.count != 3 || values.count != 3 || lengths.keys == 0 ||
        queries.sizes[2] == 0)
        return (ShapeWork){0};
    unsigned bits = arguments->cache_bits > 0 ? arguments->cache_bits : argument_type(arguments, 1).bits;
    double heads = (double)queries.sizes[1], depth = (double)queries.sizes[2],
           value_depth = (double)values.sizes[2];
    double cached = (double)(keys.sizes[1] * keys.sizes[2] + values.sizes[1] * values.sizes[2]) * bits / 8;
    Attention attention = {lengths.products - lengths.squares / 2,
                           heads * depth,
                           heads * value_depth,
                           tensor_bytes(arguments->tensors, 0) + lengths.keys * cached,
                           (double)queries.sizes[0] * heads * value_depth * argument_type(arguments, 2).bits /
                               8,
                           false};
    return work_of_attention(&attention, argument_type(arguments, 0).precision);
}

#define ATTENTION(names, layout, queries, causal, window) \
    { names, layout, CLASS_ATTENTION, queries, causal, window, false }

const Formula ATTENTION_FORMULAS[] = {
    ATTENTION("aten::_flash_attention_forward", length_first, 0, 8, 11),
    ATTENTION("aten::_flash_attention_backward", length_first, 1, 11, 15),
    ATTENTION("aten::_efficient_attention_forward", length_first, 0, 9, 0),
    ATTENTION("aten::_efficient_attention_backward", length_first, 1, 14, 0),
    ATTENTION("aten::scaled_dot_product_attention", heads_first, 0, 5, 0),
    ATTENTION("aten::_scaled_dot_product_flash_attention", heads_first, 0, 4, 0),
    ATTENTION("aten::_scaled_dot_product_efficient_attention aten::_scaled_dot_product_cudnn_attention",
              heads_first, 0, 6, 0),
    ATTENTION("aten::_scaled_dot_product_flash_attention_backward "
              "aten::_scaled_dot_product_efficient_attention_backward",
              heads_first, 1, 11, 0),
    ATTENTION("aten::_scaled_dot_product_cudnn_attention_backward", heads_first, 1, 14, 0),
    ATTENTION("flash_attn::_flash_attn_forward", length_first, 0, 5, 6),
    ATTENTION("flash_attn::_flash_attn_backward", length_first, 1, 11, 12),
    ATTENTION("flash_attn::_flash_attn_varlen_forward", length_first, 0, 9, 10),
    ATTENTION("flash_attn::_flash_attn_varlen_backward", length_first, 1, 15, 16),
    {"vllm::unified_attention vllm::unified_attention_with_output sglang::unified_attention_with_output",
     paged, CLASS_ATTENTION, .reads_lengths = true},
    {0},
};

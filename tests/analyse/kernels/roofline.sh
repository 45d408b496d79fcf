#!/usr/bin/env bash
# bytes, efficiency and limited_by; the devices' peaks; steps.mfu; and the rules that rest on them.
# shellcheck source=tests/lib/base.sh
. "$(dirname "$0")/../../lib/base.sh"
# shellcheck source=tests/lib/rules.sh
. "$(dirname "$0")/../../lib/rules.sh"
# shellcheck source=tests/lib/trace.sh
. "$(dirname "$0")/../../lib/trace.sh"

calls=0 clock=1000

# quoted A;B: ["A", "B"]
quoted() {
    echo "[\"${1//;/\", \"}\"]"
}

# call OPERATOR KERNEL DURATION SHAPES TYPES [VALUES]: lists with ; between the arguments. Calls follow each other.
call() {
    local types=${5//bf16/c10::BFloat16} at=$((10 * ++calls))
    types=${types//fp8/c10::Float8_e4m3fn}
    span cpu_op "$1" 1 "$at" 9 \
        "\"Input Dims\": [[${4//;/], [}]], \"Input type\": $(quoted "$types")${6:+, \"Concrete Inputs\": $(quoted "$6")}"
    launch 1 $((at + 1)) "$calls"
    kernel "$2" "$clock" "$3" "$calls"
    clock=$((clock + $3))
}

# on_device NAME [MEMBERS]: t.json, with the events on standard input.
on_device() {
    kineto t.json "\"deviceProperties\": [{\"id\": 0, \"name\": \"$1\"${2:+, $2}}]"
}

test_the_work_and_bytes_of_operators() {
    local operator kernel shapes types values figures expected=()
    while read -r operator kernel shapes types values figures; do
        call "$operator" "$kernel" 1 "$shapes" "$types" "${values#-}"
        expected+=("$operator,$figures")
    done >events <<'TABLE'
aten::mm gemm 3,5;5,7 bf16;bf16 - 210,142
aten::mm gemm 3,5;5,7;3,7 float;float;float - 210,284
aten::mm gemm 3,5;5,7 Unheard;Unheard - 210,
aten::addmm gemm 7;3,5;5,7;; bf16;bf16;bf16;Scalar;Scalar - 210,156
aten::bmm gemm 2,3,5;2,5,7 bf16;bf16 - 420,284
aten::_scaled_mm gemm 3,5;5,7;;;;;; fp8;fp8;float;float;;;Scalar;Scalar ;;;;;;15;False 210,92
aten::_scaled_mm gemm 3,5;5,7;;;;;; fp8;fp8;float;float;;;Scalar;Scalar ;;;;;;6;False 210,134
_C::cutlass_scaled_mm gemm 3,7;3,5;5,7;1;1 bf16;fp8;fp8;float;float - 210,92
_C::cutlass_scaled_fp4_mm gemm 3,7;3,4;7,4 bf16;uint8;uint8 - 336,82
vllm::rocm_unquantized_gemm gemm 3,5;7,5 bf16;bf16 - 210,142
_C::awq_gemm gemm 3,16;16,1;2,8;2,1 bf16;int;bf16;int - 768,240
aten::_grouped_mm gemm 6,5;4,5,7;4 bf16;bf16;int - 420,424
aten::_grouped_mm gemm 2,5;4,5,7;4 bf16;bf16;int - 140,188
aten::_grouped_mm gemm 3,5;5,7;4 bf16;bf16;int - 210,268
vllm::inplace_fused_experts gemm 4,8;2,6,8;2,8,3;4,2 bf16;bf16;bf16;float - 1152,416
aten::_flash_attention_forward flash_fwd 2,8,4,16;2,8,2,16;2,8,2,16 bf16;bf16;bf16 ;;;;;8;8;0.;False 32768,6144
aten::_flash_attention_forward flash_fwd 2,8,4,16;2,8,2,16;2,8,2,16 bf16;bf16;bf16 ;;;;;8;8;0.;True 16384,6144
aten::_flash_attention_forward flash_fwd 2,8,4,16;2,8,2,16;2,8,2,16 bf16;bf16;bf16 - ,
aten::_scaled_dot_product_cudnn_attention flash_fwd 2,4,8,16;2,2,8,16;2,2,8,16 bf16;bf16;bf16 ;;;;;0.;True 16384,6144
flash_attn::_flash_attn_forward flash_fwd 2,8,4,16;2,8,2,16;2,8,2,16 bf16;bf16;bf16 ;;;0.;1.;True;1 7168,6144
flash_attn::_flash_attn_backward flash_bwd 2,8,4,16;2,8,4,16;2,8,2,16;2,8,2,16 bf16;bf16;bf16;bf16 ;;;;;;;;;0.;1.;True;-1 40960,12288
flash_attn::_flash_attn_varlen_forward flash_fwd 16,4,16;16,2,16;16,2,16;3;3 bf16;bf16;bf16;int;int ;;;;;8;8;0.;1.;True;-1 16384,6144
flash_attn::_flash_attn_varlen_forward flash_fwd 16,4,16;16,2,16;16,2,16;3;3 bf16;bf16;bf16;int;int ;;;;;9;9;0.;1.;True;-1 ,
aten::add add 4,1;8; bf16;float;Scalar - ,168
aten::mul_ mul 4,8; bf16;double - ,128
aten::lt less 4,8;4,8 float;float - ,288
aten::copy_ cast 4,8;4,8; bf16;float;Scalar - ,192
aten::fill_ fill 4,8; float;Scalar - ,128
aten::sum sum 4,8;;; float;ScalarList;Scalar; - ,128
aten::native_layer_norm norm 4,8;;8;8; bf16;ScalarList;bf16;bf16;Scalar - ,160
_C::fused_add_rms_norm norm 4,8;4,8;8; bf16;bf16;bf16;Scalar - ,272
triton_poi_fused_add_0 fused 4,8;4,8; bf16;float;Scalar - ,192
triton_poi_fused_embedding_0 fused 4;900,8;4,8 int;bf16;bf16 - ,
triton_poi_fused_0 fused 4;9000000,8;4,8 int;bf16;bf16 - ,
aten::index gather 900,8; bf16; - ,
TABLE
    kineto t.json <events
    query t.json kernels host_op,flops,bytes
    expect_rows "${expected[@]}"
}

test_the_work_and_bytes_of_ascend_kernels() {
    local type inputs types outputs results figures rows=() expected=()
    while read -r type inputs types outputs results figures; do
        rows+=("k,$type,1,\"$inputs\",$types,\"${outputs#-}\",${results#-}")
        expected+=("$type,$figures")
    done <<'TABLE'
MatMulV2 3,5;5,7;7 DT_BF16;DT_BF16;FLOAT 3,7 DT_BF16 210,170
MatMulV2 3,5;6,7 DT_BF16;DT_BF16 3,7 DT_BF16 ,
QuantBatchMatmulV3 3,5;5,7;7 INT8;INT8;FLOAT 3,7 FLOAT16 210,120
WeightQuantBatchMatmulV2 3,5;5,2 FLOAT16;INT32 3,16 FLOAT16 480,166
GroupedMatmul 2,5;4,5,7;;4 DT_BF16;DT_BF16;DT_BF16;INT64 2,7 DT_BF16 140,220
FlashAttentionScore 8,2,64;8,2,32;8,2,32 DT_BF16;DT_BF16;DT_BF16 2,4,8,8;2,4,8,8;;8,2,64 FLOAT;FLOAT;DT_BF16;DT_BF16 32768,6144
FlashAttentionScore 2,4,8,16;2,2,8,16;2,2,8,16;8,8 DT_BF16;DT_BF16;DT_BF16;BOOL 2,4,8,8 FLOAT 16384,6144
FlashAttentionScore 16,4,16;16,2,16;16,2,16 DT_BF16;DT_BF16;DT_BF16 16,4,8 FLOAT ,
FlashAttentionScoreGrad 2,8,64;2,8,32;2,8,32;2,8,64;8,8;2,4,8,8 DT_BF16;DT_BF16;DT_BF16;DT_BF16;BOOL;FLOAT - - 40960,12288
Cast 4,8 FLOAT 4,8 FLOAT16 ,192
Cast -1,8 FLOAT 4,8 FLOAT16 ,
Add 4,8; FLOAT;FLOAT 4,8 FLOAT ,256
RmsNorm 4,8;8 DT_BF16;DT_BF16 4,8;4,1 DT_BF16;FLOAT ,160
EmbeddingDenseGrad 4,8;4 FLOAT;INT32 900,8 FLOAT ,
Slice 900,8;2;2 FLOAT;INT64;INT64 4,8 FLOAT ,256
ApplyAdamWV2 8;8;8;8 FLOAT;FLOAT;FLOAT;FLOAT - - ,224
TABLE
    write k.csv 'Name,Type,Duration(us),Input Shapes,Input Data Types,Output Shapes,Output Data Types' "${rows[@]}"
    query k.csv kernels op_type,flops,bytes
    expect_rows "${expected[@]}"
}

test_paged_attention_takes_its_lengths_from_the_iteration() {
    local tensors=('2,4,16;2,2,16;2,2,16;2,4,16' 'bf16;bf16;bf16;bf16')
    {
        span user_annotation 'execute_2_context_0(sq0sk0sqsq0sqsk0)_generation_2(sq2sk101sqsq2sqsk101)' 1 5 45
        call _C_cache_ops::reshape_and_cache_flash write 1 '2,2,16;2,2,16;9,16,2,16' 'bf16;bf16;unsigned char'
        call vllm::unified_attention_with_output whole 30 "${tensors[@]}"
        call vllm::unified_attention_with_output windowed 19 "${tensors[@]}"
        call vllm::unified_attention_with_output whole 30 "${tensors[@]}"
        call vllm::unified_attention_with_output outside 30 "${tensors[@]}"
    } | kineto t.json
    query t.json kernels op_name,flops,bytes
    expect_rows write,,512 whole,25600,6976 windowed,, whole,25600,6976 outside,,
}

three_limits() {
    call aten::mm gemm 40 '1000,1000;1000,1000' 'bf16;bf16'
    call aten::neg negate 50 '1000,5000' bf16
    call aten::neg negate 10 '1000' bf16
}

test_each_limit_and_the_options() {
    three_limits | on_device Unheard
    query t.json kernels bandwidth,efficiency,limited_by
    expect_rows 150,, 400,, 0.4,,
    expect_in_stderr '--peak-tflops and --peak-bandwidth'
    query t.json kernels efficiency,limited_by --peak-tflops 100 --peak-bandwidth 1000
    expect_rows 50,compute 40,memory 0.04,latency
    query t.json kernels efficiency --peak-bandwidth 1000 --where 'efficiency > 0'
    expect_rows 40 0.04
    query t.json kernels count,bytes,bandwidth,efficiency --group input_data_types --where negate --peak-bandwidth 1000
    expect_rows 2,20004000,333.4,33.34
    query t.json checks reason --where 'rule = "below-roofline"'
    expect_in_output '--peak-tflops and --peak-bandwidth'
    opscope_fails 2 query t.json -t kernels --peak-bandwidth 0
    expect_in_stderr '--peak-bandwidth needs a number above 0'
}

# expect_peaks TFLOPS,GB/S NAME [MEMBERS]: for 16-bit floats.
expect_peaks() {
    three_limits | on_device "${@:2}"
    opscope sql t.json 'SELECT CAST(round(max(100 * tflops / mfu)) AS INT),
        CAST(round(max(CASE WHEN bytes = 20000000 THEN 100 * bandwidth / efficiency END)) AS INT) FROM kernels' --format csv
    expect_rows "$1"
}

test_devices_are_known_by_name_or_by_their_properties() {
    local cdna3='"computeMajor": 9, "computeMinor": 4, "totalGlobalMem": 206141652992, "numSms":'
    expect_peaks 125,900 'Tesla V100-SXM2-32GB'
    expect_peaks 312,1555 'NVIDIA A100-SXM4-40GB'
    expect_peaks 312,2039 'NVIDIA A800-SXM4-80GB'
    expect_peaks , 'NVIDIA A100-SXM4-40GB MIG 1g.5gb'
    expect_peaks , 'NVIDIA RTX A1000'
    expect_peaks 989,3350 'NVIDIA H100 80GB HBM3'
    expect_peaks 756,2000 'NVIDIA H800 PCIe'
    expect_peaks 989,4800 'NVIDIA H200'
    expect_peaks , 'NVIDIA GH200 480GB'
    expect_peaks 148,4000 'NVIDIA H20'
    expect_peaks 2250,8000 'NVIDIA B200'
    expect_peaks 181,1638 'AMD Instinct MI250X/MI250' '"numSms": 104'
    expect_peaks 2307,8000 'AMD Instinct MI350X'
    expect_peaks , 'AMD Instinct MI300X' "$cdna3 38"
    expect_peaks , '' '"computeMajor": 9, "computeMinor": 0, "numSms": 132'
    expect_peaks 1307,5300 '' "$cdna3 304"
    expect_in_stderr 'the peaks are those of an MI300X'
}

test_the_peak_is_that_of_the_data_type() {
    {
        call aten::mm sgemm 1000 '1000,1000;1000,975' 'float;float'
        call aten::mm gemm_tf32 1000 '1000,1000;1000,780' 'float;float'
        call aten::mm sgemm 10 '1000,1000;1000,780' 'float;float'
        call aten::_int_mm gemm 1000 '1000,1000;1000,3120' 'signed char;signed char'
        call aten::_scaled_mm gemm 1000 '1000,1000;1000,1000' 'fp8;fp8'
    } | on_device 'NVIDIA A100-SXM4-80GB'
    query t.json kernels task_duration,mfu
    expect_rows 1000.000,10 1000.000,1 10.000,100 1000.000,1 1000.000,
}

# ascend CORES MEGAHERTZ DURATION: a cast that moves 600 MB.
ascend() {
    write k.csv "Name,Type,Accelerator Core,Duration(us),Block Dim,Input Shapes,Input Data Types,Output Shapes,$(
        )Output Data Types,aicore_time(us),aic_total_cycles,aiv_time(us)" \
        "m,MatMul,AI_CORE,100,$1,,,,,100,$((100 * $1 * $2)),0" "c,Cast,AI_VECTOR_CORE,$3,1,100000000,FLOAT,100000000,FLOAT16,0,0,1"
    query k.csv kernels efficiency --where 'type = Cast'
}

test_the_memory_of_a_910b() {
    ascend 24 1800 1000; expect_rows 37.5
    ascend 20 1650 1000; expect_rows 75
    expect_in_stderr '800 GB/s is taken'
    ascend 20 1650 500;  expect_rows 75
    expect_in_stderr '1600 GB/s is taken'
}

test_the_mfu_of_a_step_and_of_the_job() {
    {
        span user_annotation 'ProfilerStep#1' 1 5 23
        call aten::mm gemm 40 '1000,1000;1000,1000' 'bf16;bf16'
        call aten::neg negate 65 1000 bf16
        span user_annotation 'ProfilerStep#2' 1 29 30
        clock=$((clock + 20))
        call aten::mm gemm 60 '1000,1000;1000,1000' 'bf16;bf16'
        call aten::neg negate 20 1000 bf16
    } | on_device Unheard
    query t.json steps step,mfu --step 2
    expect_rows 2,
    query t.json steps period,mfu,mfu_coverage --peak-tflops 100 --step 2
    expect_rows 100.000,20,75
    opscope summarize t.json --peak-tflops 100 --peak-bandwidth 1000 -o s.opscope
    opscope report s.opscope
    expect_in_output 'MFU 3.3% of peak, covering 54% of compute time'
    query s.opscope steps mfu --step 2
    expect_rows 20
    query s.opscope roofline count,efficiency,limited_by --limit 1
    expect_rows 2,40,compute
    opscope_fails 1 report s.opscope --peak-bandwidth 5
}

test_low_mfu_leaves_what_memory_limits() {
    local peaks=(--peak-tflops 100 --peak-bandwidth)
    {
        call aten::mm gemm 25 '1000,1000;1000,1000' 'bf16;bf16'
        call aten::mm gemm 400 '500,2000;2000,1000' 'bf16;bf16'
        call aten::mm gemm 50 '8,4000;4000,4000' 'bf16;bf16'
    } | on_device Unheard
    expect_stake t.json low-mfu 375.000
    expect_stake t.json low-mfu 375.000 "${peaks[@]}" 1000
    expect_status t.json below-roofline passed "${peaks[@]}" 1000
    expect_status t.json low-mfu passed "${peaks[@]}" 20
}

test_low_mfu_does_not_pass_matmuls_whose_work_is_unknown() {
    { call aten::mm gemm 1 '1000,1000;1000,1000' 'bf16;bf16' && call my::experts sgemm_grouped 900 '8,8' bf16; } | on_device Unheard
    expect_status t.json low-mfu not_checked
    { call aten::mm gemm 1 '1000,1000;1000,1000' 'bf16;bf16' && call aten::add add_kernel 900 '8,8' bf16; } | on_device Unheard
    expect_status t.json low-mfu passed
}

# streaming DURATION OTHER: 20 MB, which take 20 us at the peak.
streaming() {
    { call aten::neg negate "$1" '1000,5000' bf16; call aten::index other "$2" 1 bf16; } | on_device Unheard
}

test_below_roofline_on_each_side_of_its_limits() {
    streaming 100 1;    expect_status t.json below-roofline passed --peak-bandwidth 1000
    streaming 101 1;    expect_stake t.json below-roofline 59.000 --peak-bandwidth 1000
    streaming 101 5000; expect_status t.json below-roofline passed --peak-bandwidth 1000
    streaming 19 1;     expect_status t.json below-roofline passed --peak-bandwidth 100000
    streaming 20 1;     expect_status t.json below-roofline fired --peak-bandwidth 100000
}

test_the_samples() {
    need_samples
    opscope report "$OPSCOPE_SAMPLES/ascend-llm/rank_0_ascend_pt"
    expect_in_output 'MFU 8.0% of peak, covering 63% of compute time'
    query "$OPSCOPE_SAMPLES/ascend-llm/rank_0_ascend_pt" kernels efficiency --limit 1
    expect_in_stderr '800 GB/s is taken'
    query "$OPSCOPE_SAMPLES/serving/vllm_decode" roofline bytes,limited_by --where 'shapes = "32,2880;2880,201088"'
    expect_rows 1171320832,memory
}

run_tests "$@"

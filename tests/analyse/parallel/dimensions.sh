#!/usr/bin/env bash
# Communication by parallel dimension, and each collective's waiting, transfer and bandwidth.
# shellcheck source=tests/lib/base.sh
. "$(dirname "$0")/../../lib/base.sh"
# shellcheck source=tests/lib/ranks.sh
. "$CHECKOUT/tests/lib/ranks.sh"
# shellcheck source=tests/lib/rules.sh
. "$CHECKOUT/tests/lib/rules.sh"

# nccl OPERATION GROUP START DURATION [IN OUT RANKS [MORE_ARGUMENTS]]
nccl() {
    span kernel ncclDevKernel_Generic 8 "$3" "$4" "\"device\": 0, \"stream\": 8, \"Collective name\": \"$1\", \
\"Process Group Name\": \"$2\", \"dtype\": \"BFloat16\", \"In msg nelems\": ${5-1000000}, \"Out msg nelems\": ${6-1000000}, \
\"Group size\": ${7-2}${8:+, $8}"
}

# gpu_rank RANK WORLD [NAME:DESCRIPTION:RANKS...]: around the events on standard input.
gpu_rank() {
    local groups='' group name description ranks
    for group in "${@:3}"; do
        IFS=: read -r name description ranks <<<"$group"
        groups+="${groups:+, }{\"pg_name\": \"$name\", \"pg_desc\": \"$description\", \"ranks\": [$ranks]}"
    done
    kineto "job/rank$1.json" "\"distributedInfo\": {\"rank\": $1, \"world_size\": $2, \"pg_config\": [$groups]}"
}

test_the_names_of_megatron_and_of_a_mesh() {
    local i=0 name groups=()
    for name in TENSOR_MODEL_PARALLEL_GROUP DATA_PARALLEL_GROUP_WITH_CP CONTEXT_PARALLEL_GROUP mesh_ep mesh_dp_shard \
        EXPERT_DATA_PARALLEL_GROUP mesh_pp EMBEDDING_GROUP MODEL_PARALLEL_GROUP; do
        groups+=("$((++i)):$name:0,$i")
    done
    for i in {1..9}; do nccl allreduce "$i" $((i * 100)) 10; done | gpu_rank 0 64 "${groups[@]}"
    query job collectives dimension
    expect_rows tp dp cp ep dp dp pp EMBEDDING_GROUP MODEL_PARALLEL_GROUP
}

test_a_group_that_only_its_arguments_describe() {
    nccl allreduce 7 0 10 1 1 32 '"Process Group Description": "mesh_dp", "Process Group Ranks": "[0, 8, ..., 248]"' | gpu_rank 0 256
    query job collectives dimension,group_size,group_label
    expect_rows 'dp,32,"mesh_dp [0, 8, ..., 248]"'
}

test_bandwidths_are_those_of_nccl_tests() {
    {
        nccl allreduce 1 0 100 1000000 1000000 4
        nccl _allgather_base 1 200 100 250000 1000000 4
        nccl _reduce_scatter_base 1 400 100 1000000 250000 4
        nccl all_to_allv 1 600 100 1000000 1000000 4
        nccl broadcast 1 800 100 1000000 1000000 4
    } | gpu_rank 0 4
    query job collectives op_type,size,group_size,algorithm_bandwidth,bus_bandwidth,wait_time
    expect_rows allreduce,2000000,4,20,30, {allgather,reducescatter,alltoall},2000000,4,20,15, \
        broadcast,2000000,4,20,20,
}

test_an_older_trace_has_sizes_in_its_annotations() {
    {
        span user_annotation nccl:all_reduce 1 0 10 '"Input Dims": [[20, 50]], "Input type": ["float"]'
        launch 1 2 1
        kernel ncclKernel_AllReduce 20 10 1
    } | gpu_rank 0 2
    query job collectives elements,size,bus_bandwidth
    expect_rows 1000,4000,
}

test_ranks_divide_a_collective_into_waiting_and_transfer() {
    { kernel gemm 0 150 && nccl allreduce 1 100 400; } | gpu_rank 0 2 1:mesh_tp:0,1
    { kernel gemm 0 400 && nccl allreduce 1 400 100; } | gpu_rank 1 2 1:mesh_tp:0,1
    query job collectives rank,peer_time,transfer_time,wait_time,transit_time,bandwidth
    expect_rows 0,300.000,100.000,300.000,100.000,20 1,0.000,100.000,0.000,100.000,20
    query job dimensions rank,dimension,count,total_time,not_overlapped,wait_time,transit_time,size,bandwidth
    expect_rows 0,tp,1,400.000,350.000,300.000,100.000,2000000,20 1,tp,1,100.000,100.000,0.000,100.000,2000000,20
    query job arrivals dimension,group_label
    expect_rows 'tp,"mesh_tp [0, 1]"'
    opscope report job
    expect_in_output 'TP 2. Exposed a step: tp 225.0 us'
}

test_exposed_times_add_up_where_collectives_overlap() {
    { kernel gemm 0 100 && nccl allreduce 1 50 250 && nccl allreduce 2 200 300; } | gpu_rank 0 4 1:mesh_tp:0,1 2:mesh_dp:0,2
    query job dimensions dimension,not_overlapped
    expect_rows tp,200.000 dp,200.000
    query job steps not_overlapped
    expect_rows 400.000
}

test_unnamed_groups_go_by_their_members() {
    local groups=("1:undefined:0,1" "2:undefined:0,2,4,6")
    { nccl allreduce 1 0 10 && nccl allreduce 2 20 10; } | gpu_rank 0 8 "${groups[@]}"
    query job dimensions dimension,certainty,group_label
    expect_rows 'tp,inferred,"1 [0, 1]"' 'dp,inferred,"2 [0, 2, 4, 6]"'
    # Beside a pipeline, neighbours could be shards or replicas.
    { nccl allreduce 1 0 10 && nccl send 2 20 10; } | gpu_rank 0 8 "${groups[@]}"
    query job collectives dimension
    expect_rows '""' pp
}

# ascend_rank RANK GROUP...: one collective in each group, which no metadata lists.
ascend_rank() {
    local group entries='' at=1000
    for group in "${@:2}"; do
        entries+="${entries:+,}\"hcom_allReduce__${group}_0_1@$group\": {\"Communication Time Info\":
            {\"Start Timestamp(us)\": $((at += 1000)), \"Elapse Time(ms)\": 0.$((1 + $1))}}"
    done
    reported_rank "$1" 1000 200 0
    rank_file "$1" communication.json "{\"step1\": {\"collective\": {$entries}}}"
    write "$(rank_folder "$1")/profiler_metadata.json" '{"distributed_args": {"tensor_model_parallel_size": 2,
        "pipeline_model_parallel_size": 1, "data_parallel_size": 2, "world_size": 4}}'
}

test_the_members_of_a_hashed_group_are_the_ranks_seen_in_it() {
    local rank
    mkdir summaries
    for rank in 0 1 2 3; do
        ascend_rank $rank 1000000000$((rank / 2)) 2000000000$((rank % 2))
        opscope summarize "$(rank_folder $rank)" -o summaries/$rank.opscope
    done
    query job collectives dimension,group_label,peer_time --where 'rank = 3'
    expect_rows 'tp,"[2, 3]",100.000' 'dp,"[1, 3]",200.000'
    query summaries dimensions dimension,group_label,wait_time --where 'rank = 3'
    expect_rows 'tp,"[2, 3]",100.000' 'dp,"[1, 3]",200.000'
    rm -r "$(rank_folder 0)"
    query job collectives dimension,group_label --where 'rank = 3'
    expect_rows ,10000000001 ,20000000001
}

# training START_OF_REDUCTION [ANNOTATION]: 10 ms of compute, a reduction of 2 ms, the optimizer, and a gather of 1 ms.
training() {
    {
        span user_annotation "${2-forward}" 1 0 10
        kernel gemm 0 10000
        nccl _reduce_scatter_base 1 "$1" 2000
        kernel fused_adam $(($1 > 8000 ? $1 + 2000 : 10000)) 1000
        nccl _allgather_base 1 13000 1000
    } | gpu_rank 0 2 1:DATA_PARALLEL_GROUP:0,1
}

test_reductions_and_gathers_that_are_not_overlapped() {
    training 10000
    expect_estimate job dp-exposed 3000.000
    describe job dp-exposed
    expect_in_output 'Gradient reductions and parameter gathers are not overlapped'
    expect_in_output --overlap-grad-reduce
    expect_in_output --overlap-param-gather
    training 5000 FullyShardedDataParallel.forward
    describe job dp-exposed
    expect_in_output 'Parameter gathers are not overlapped'
    expect_in_output forward_prefetch=True
    expect_lacks "$(<"$STDOUT")" auto_wrap_policy
}

test_a_reduction_is_overlapped_on_the_rank_that_comes_last_too() {
    local rank
    for rank in 0 1; do
        { kernel gemm 0 $((rank == 0 ? 10000 : 40000)) && kernel fused_adam 41000 1000 &&
            nccl allreduce 1 $((rank == 0 ? 10000 : 40000)) $((rank == 0 ? 31000 : 1000)); } | gpu_rank $rank 2 1:mesh_dp:0,1
    done
    expect_status job dp-exposed passed --rank 1
    opscope whatif job --fix dp-exposed --format csv
    expect_in_output ,42000.000,41005.000, # a kernel starts 5 after the one before it
}

test_an_exchange_without_arguments_is_of_the_named_pipeline() {
    kernel ncclDevKernel_SendRecv 0 100 | gpu_rank 0 4 1:PIPELINE_MODEL_PARALLEL_GROUP:0,2
    query job collectives dimension
    expect_rows pp
    kernel ncclDevKernel_SendRecv 0 100 | gpu_rank 0 4 1:PIPELINE_MODEL_PARALLEL_GROUP:0,2 2:CONTEXT_PARALLEL_GROUP:0,1
    query job collectives dimension
    expect_rows '""'
}

test_hidden_or_small_reductions_pass() {
    { kernel gemm 0 10000 && nccl allreduce 1 9000 2000 && nccl allreduce 1 11000 5000 4 4 && kernel fused_adam 16000 10; } |
        gpu_rank 0 2 1:mesh_dp:0,1
    expect_status job dp-exposed passed
    { kernel gemm 0 10000 && nccl allreduce 1 10000 2000; } | gpu_rank 0 2 1:mesh_dp:0,1
    expect_status job dp-exposed not_checked # nothing shows that it trains
}

test_the_real_jobs() {
    need_samples
    local llm=$OPSCOPE_SAMPLES/ascend-llm
    query "$llm" dimensions dimension,not_overlapped,group_label --where 'rank = 0 and not_overlapped > 10000'
    expect_rows 'pp,313877.800,"pp [0, 2]"' 'dp,65412.340,"dp_cp [0, 1]"' 'embd,34623.920,"embd [0, 2]"'
    query "$llm" dimensions not_overlapped --where 'rank = 0'
    expect_total 420174.260
    opscope sql "$llm" 'SELECT count(*) FROM links WHERE dimension IS NULL' --format csv
    expect_rows 0
    opscope report "$llm"
    expect_in_output 'PP 2 x DP 2. Exposed a step: pp '
    query "$OPSCOPE_SAMPLES/serving/vllm_tp8" dimensions dimension,count,total_time
    expect_rows tp,74,2141.501
    query "$OPSCOPE_SAMPLES/ascend-pt-text" dimensions group_label # two ranks of a larger job
    expect_lacks "$(<"$STDOUT")" '[0, 1]'
}

test_megatrons_groups_in_levels_and_for_gathers_alone() {
    local i
    for i in 1 2 3; do nccl allgather "$i" $((i * 100)) 10; done | gpu_rank 0 64 1:HIERARCHICAL_CONTEXT_PARALLEL_GROUP_L1:0,1 \
        2:HIERARCHICAL_EXPERT_DATA_PARALLEL_GROUP_L0:0,2 3:DATA_PARALLEL_GROUP_WITH_CP_AG:0,3
    query job collectives dimension
    expect_rows cp dp dp
}

run_tests "$@"

#!/usr/bin/env bash
# The plan of a job whose ranks hold each other back. Each test knows what its fix would really save.
# shellcheck source=tests/lib/base.sh
. "$(dirname "$0")/../../lib/base.sh"
# shellcheck source=tests/lib/chains.sh
. "$(dirname "$0")/../../lib/chains.sh"
# shellcheck source=tests/lib/ranks.sh
. "$(dirname "$0")/../../lib/ranks.sh"
# shellcheck source=tests/lib/rules.sh
. "$(dirname "$0")/../../lib/rules.sh"

# lockstep RANKS STEPS: job/. In a step each rank loads for $LOAD, computes for $COMPUTE, reduces for $TRANSFER once all have come,
# and after $PAUSE runs a last kernel. It is recorded where $RECORDED. Each is an expression in `rank` and `step`.
lockstep() {
    local rank step starts=() arrivals=() load compute met end
    for ((step = 1; step <= $2; step++)); do
        met=0
        for ((rank = 0; rank < $1; rank++)); do
            arrivals[rank]=$((${starts[rank]-1000} + (${LOAD-0}) + 10 + (${COMPUTE-10000})))
            met=$((arrivals[rank] > met ? arrivals[rank] : met))
        done
        met=$((met + ${TRANSFER-100}))
        for ((rank = 0; rank < $1; rank++)); do
            local at=${starts[rank]-1000}
            load=$((${LOAD-0})) compute=$((${COMPUTE-10000})) end=$((met + 30 + (${PAUSE-0})))
            starts[rank]=$end
            ((${RECORDED-1})) || continue
            {
                span user_annotation "ProfilerStep#$step" 1 "$at" $((end - at))
                ((load == 0)) || span user_annotation DataLoader 1 "$at" $load
                on_stream 7 sgemm $((at + load + 6)) $((at + load + 10)) $compute
                on_stream 7 ncclDevKernel_AllReduce_Sum $((at + load + 8)) "${arrivals[rank]}" $((met - arrivals[rank]))
                span cuda_runtime cudaStreamSynchronize 1 $((at + load + 20)) $((met + 5 - at - load - 20)) "\"correlation\": $((at + load + 20))"
                on_stream 7 add_kernel $((end - 14)) $((end - 10)) 10
            } >>"events$rank"
        done
    done
    for ((rank = 0; rank < $1; rank++)); do
        kineto "job/rank$rank.json" "\"distributedInfo\": {\"backend\": \"nccl\", \"rank\": $rank, \"world_size\": $1}" <"events$rank"
    done
}

# pipelines COUNT: job/, with so many pipelines of two stages. In each of two steps the first stage computes for $COMPUTE and sends, the
# second does the same, and each stage reduces for 100.
pipelines() {
    local rank own stage step start times=() longest=0
    for ((rank = 0; rank < 2 * $1; rank++)); do times[rank]=$((COMPUTE)); done
    for ((own = 0; own < $1; own++)); do
        longest=$((times[own] + times[own + $1] > longest ? times[own] + times[own + $1] : longest))
    done
    for ((rank = 0; rank < 2 * $1; rank++)); do
        own=$((rank % $1)) stage=$((rank / $1))
        local rows=() first=${times[own]} second=${times[own + $1]}
        for step in 1 2; do
            start=$((step * (longest + 120)))
            if ((stage == 0)); then
                rows+=("$step,work,${FIRST_TYPE-MatMul},AI_CORE,$start,$first" "$step,hcom_send__${own}_0_$step,hcom,HCCL,$((start + first)),10"
                    "$step,hcom_receive__${own}_1_$step,hcom,HCCL,$((start + first + 10)),$((second + 10))")
            else
                rows+=("$step,hcom_receive__${own}_0_$step,hcom,HCCL,$start,$((first + 10))"
                    "$step,matmul,MatMul,AI_CORE,$((start + first + 10)),$second"
                    "$step,hcom_send__${own}_1_$step,hcom,HCCL,$((start + first + second + 10)),10")
            fi
            rows+=("$step,hcom_allReduce__10${stage}_0_$step,hcom,HCCL,$((start + first + second + 20)),$((longest + 100 - first - second))")
        done
        rank_file $rank kernel_details.csv 'Step Id,Name,Type,Accelerator Core,Start Time(us),Duration(us)' "${rows[@]}"
        write "$(rank_folder $rank)/profiler_metadata.json" "{\"parallel_group_info\": {\"p\": {\"group_name\": \"pp\",
            \"group_rank\": $stage, \"global_ranks\": [$own, $((own + $1))]}}}"
    done
}

expect_first_fix() {
    query job plan title,gain,predicted --limit 1
    expect_rows "$1"
}

test_a_pause_that_the_others_wait_for_in_the_next_step_counts_once() {
    PAUSE='rank == 0 && step == 2 ? 40000 : 0' lockstep 2 4
    query job plan gain,predicted --limit 1
    expect_rows 10000.000,10140.000
    predict job
    expect_rows 10140.000 50140.000 10140.000 10140.000
}

test_ranks_that_are_equally_slow_are_fixed_and_named_together() {
    COMPUTE='rank < 3 ? 10000 : 12000 + rank' lockstep 6 3
    expect_first_fix '"Speed up the slow ranks (3, 4, 5)",2005.000,10140.000'
    predict job --fix slow-rank
    expect_rows 10140.000{,,}
}

test_the_next_slowest_rank_bounds_the_gain() {
    COMPUTE='rank == 2 ? 12500 : rank == 5 ? 12000 : 10000' lockstep 6 3
    expect_first_fix 'Speed up the slow rank (rank 2),500.000,12140.000'
}

test_a_loader_that_stalls_on_each_rank_in_turn_is_fixed_on_all() {
    LOAD='rank == step - 1 ? 30000 : 0' lockstep 6 6
    expect_first_fix 'Speed up the data loader,30000.000,10140.000'
}

test_the_cause_on_a_slow_rank_comes_before_the_rank() {
    LOAD='rank == 1 ? 30000 : 0' COMPUTE='10000 + rank % 2' lockstep 3 3
    query job plan rule,gain --limit 1
    expect_rows dataloader,30000.000
    query job plan symptoms --limit 1
    expect_in_output slow-rank
}

test_overlap_also_helps_the_rank_that_never_waits() {
    COMPUTE='rank == 1 ? 12000 : 10000' TRANSFER=1000 lockstep 3 3
    predict job --fix comm-exposed
    expect_rows 12040.000{,,}
}

test_a_slow_rank_holds_its_whole_pipeline_back() {
    local count
    for count in 2 3; do
        rm -rf job
        COMPUTE="rank == $count + 1 ? 14000 : 10000" pipelines $count
        query job plan gain --where 'rule = slow-rank'
        expect_rows 4000.000
        predict job --fix slow-rank
        expect_rows 20120.000 20120.000
    done
}

test_the_plan_takes_its_stages_from_one_pipeline() {
    # The typical ranks are 1 and 3, which exchange nothing.
    FIRST_TYPE=Cast COMPUTE='rank < 3 ? 10000 + rank : 10000 + (rank + 1) % 3' pipelines 3
    query job plan gain --where 'rule = conversion'
    expect_rows 10001.000
}

test_the_stage_that_ends_last_is_not_late_where_stages_are_unknown() {
    local rank
    for rank in 0 1; do
        rank_file $rank kernel_details.csv 'Step Id,Name,Type,Accelerator Core,Start Time(us),Duration(us)' \
            1,matmul,MatMul,AI_CORE,1000,10000 "1,hcom_batchSendRecv__1_0_1,hcom,HCCL,11000,$((rank == 0 ? 4000 : 2000))" \
            "1,hcom_allReduce__2_0_1,hcom,HCCL,$((rank == 0 ? 15000 : 13000)),$((rank == 0 ? 100 : 2100))"
    done
    query job ranks rank,verdict --sort rank:asc
    expect_rows 0, 1,
    sed -i 's/hcom_batchSendRecv__1_0_1,hcom,HCCL,\(.*\),4000/matmul,MatMul,AI_CORE,\1,4000/' job/r0_ascend_pt/*/kernel_details.csv
    query job ranks rank,verdict --sort rank:asc
    expect_rows 0,slow 1,
}

test_a_rank_whose_host_is_slow_is_not_fixed_twice_from_summaries() {
    local rank
    mkdir apart
    for rank in 0 1 3; do timed_rank $rank 1000:1000:2100; done
    timed_rank 2 1000:3000:100
    for rank in 0 1 2 3; do opscope summarize job --rank $rank -o apart/$rank.opscope; done
    query apart plan rule,gain,predicted
    expect_rows free,3000.000,1100.000 comm-exposed,100.000,1000.000
}

test_a_rank_that_began_to_record_late_does_not_undo_earlier_gains() {
    RECORDED='rank != 2 || step > 2' lockstep 3 4
    predict job --scale '0.5:class = matmul'
    expect_rows 5140.000{,,,}
}

test_a_few_fast_ranks_are_no_uneven_steps() {
    COMPUTE='rank < 2 ? 10000 : 12000' lockstep 5 3
    opscope report job
    expect_in_output 'No rank is slower than the median, but 2 are faster: rank 0 works for 10.0 ms'
}

test_idle_time_that_an_estimate_has_gained_is_not_gained_again() {
    {
        span user_annotation DataLoader 1 1100 20000
        kernel sgemm 100 1000 && kernel sgemm 31100 1000
    } | kineto t.json
    query t.json plan rule,gain,predicted,basis
    expect_rows dataloader,20000.000,12000.000,estimate free,10000.000,2000.000,replay
}

run_tests "$@"

#!/usr/bin/env bash
# Stakes from a replay, and the table `plan`.
# shellcheck source=tests/lib/base.sh
. "$(dirname "$0")/../../lib/base.sh"
# shellcheck source=tests/lib/chains.sh
. "$(dirname "$0")/../../lib/chains.sh"
# shellcheck source=tests/lib/ranks.sh
. "$(dirname "$0")/../../lib/ranks.sh"
# shellcheck source=tests/lib/rules.sh
. "$(dirname "$0")/../../lib/rules.sh"

test_each_gain_is_on_top_of_those_before_it() {
    loading_steps | kineto t.json
    query t.json plan position,rule,gain,predicted,basis,source
    expect_rows 1,dataloader,20000.000,30000.000,replay,train.py:10 2,free,9990.000,20010.000,replay,train.py:11
}

test_a_stake_is_what_its_fix_alone_saves_and_a_hidden_kernel_has_none() {
    loading_steps | kineto t.json
    query t.json findings rule,time_at_stake,basis,severity
    expect_rows free,89970.000,replay,high dataloader,60000.000,replay,high conversion,0.000,replay,low
    expect_estimate t.json conversion 6000.000
    expect_stake t.json dataloader 60000.000
    query t.json findings basis --window 50000..200000 --where 'rule = dataloader'
    expect_rows estimate
}

test_rules_on_the_same_time_are_one_entry() {
    { span user_annotation 'ProfilerStep#1' 1 100 50000 && span user_annotation DataLoader 1 100 20000 &&
        on_stream 7 sgemm 20100 20103 30000; } | kineto t.json
    query t.json plan rule,gain,symptoms
    expect_rows dataloader,20000.000,free
}

test_a_fix_can_uncover_another() {
    # The cast of 9,000 runs while the loader takes 20,000.
    { span user_annotation 'ProfilerStep#1' 1 100 50000 && on_stream 7 "$CAST" 100 103 9000 &&
        span user_annotation DataLoader 1 101 20000 && on_stream 7 sgemm 20101 20104 30000; } | kineto t.json
    expect_stake t.json conversion 0.000
    query t.json plan rule --where 'gain > 8ms'
    expect_rows dataloader conversion
}

test_a_job_has_one_plan() {
    job_with_slow_rank
    query job plan position,rule,title,gain,predicted,symptoms
    expect_rows '1,slow-rank,Speed up the slow rank (rank 2),300.000,1200.000,late-rank' \
        '2,comm-exposed,Hide communication behind compute,100.000,1100.000,'
}

test_no_more_communication_hides_than_there_is_compute() {
    kernels k.csv '' a,MatMul,AI_CORE,100,200 hcom_allReduce__1,hcom_allReduce_,HCCL,300,800
    query k.csv plan rule,gain,predicted
    expect_rows comm-exposed,200.000,800.000
}

# Once the other idle time is gone, each of the 29 loads between kernels still costs its 12,000: 116 ms a step.
test_skew_is_not_idle_time_that_a_fix_removes() {
    local skew step i at
    for skew in 0 -300 300; do
        for step in 1 2 3; do
            span user_annotation "ProfilerStep#$step" 1 $((step * 400000)) 400000
            for i in {0..9}; do
                at=$((step * 400000 + i * 40000))
                on_stream 7 relu "$at" $((at + 3 + skew)) 100
                span cuda_runtime cudaStreamSynchronize 1 $((at + 10)) 95 "\"correlation\": $((at + 10))"
                span user_annotation 'enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__' 1 $((at + 1000)) 12000
            done
        done | kineto t.json
        opscope sql t.json --format csv "SELECT position, round(gain / 1000) FROM plan WHERE rule = 'dataloader'"
        expect_rows 2,116
    done
}

test_ending_the_idling_gains_no_more_than_the_idle_time() {
    # Four kernels of 8,000, each launched on a stream of its own 2,000 after the one before has ended.
    local i
    {
        span user_annotation 'ProfilerStep#1' 1 100 40000
        for i in 0 1 2 3; do
            on_stream $((7 + i)) sgemm $((2097 + i * 10000)) $((2100 + i * 10000)) 8000
        done
    } | kineto t.json
    query t.json plan rule,gain,predicted
    expect_rows free,8000.000,32000.000
}

test_kernels_that_overlap_around_a_copy_are_busy_once() {
    # As above, but within each kernel a copy starts, and then a second kernel.
    local i at
    {
        span user_annotation 'ProfilerStep#1' 1 100 40000
        for i in 0 1 2 3; do
            at=$((2100 + i * 10000))
            on_stream $((7 + i)) sgemm $((at - 3)) $at 8000
            launch 1 $((at + 97)) $((at + 97))
            span gpu_memcpy 'Memcpy DtoD (Device -> Device)' 20 $((at + 100)) 10 \
                "\"device\": 0, \"stream\": 20, \"correlation\": $((at + 97))"
            on_stream $((11 + i)) sgemm $((at + 197)) $((at + 200)) 1000
        done
    } | kineto t.json
    query t.json plan rule,gain,predicted
    expect_rows free,8000.000,32000.000
}

test_the_plan_ends_where_all_its_fixes_do_together() {
    # The second kernel starts 5,000 after its launch, while the loader runs.
    { span user_annotation 'ProfilerStep#1' 1 100 50000 && on_stream 7 sgemm 100 103 10 && on_stream 7 sgemm 200 5200 30000 &&
        span user_annotation DataLoader 1 300 40000 && on_stream 7 sgemm 40300 40303 5000; } | kineto t.json
    query t.json plan rule --sort rule:asc
    expect_rows dataloader free
    query t.json plan predicted --sort predicted:asc --limit 1
    local planned
    planned=$(tail -n 1 "$STDOUT")
    opscope whatif t.json --fix dataloader --fix free --format csv
    expect_equal "$planned" "$(tail -n 1 "$STDOUT" | cut -d, -f3)"
}

test_idle_time_without_launches_is_not_blamed_on_them() {
    kernels k.csv '' a,MatMul,AI_CORE,100,200 b,MatMul,AI_CORE,900,200
    query k.csv plan title --where 'rule = free'
    expect_rows 'End the idling: record the host to see why'
}

test_evening_out_two_stages_saves_half_their_difference() {
    two_stages 231000 400000
    query job findings time_at_stake,basis --where 'rule = "stage-imbalance"'
    expect_rows 84500.000,replay
}

test_without_a_clock_the_plan_is_of_estimates() {
    reported_rank 0 500 300 200
    query job plan rule,gain,predicted,basis
    expect_rows comm-exposed,300.000,700.000,estimate free,200.000,500.000,estimate
}

test_profiles_that_are_no_job_have_a_plan_each() {
    loading_steps | kineto both/a.json
    kernels both/b/kernel_details.csv '' a,Add,AI_CORE,100,100 b,Add,AI_CORE,300,100
    opscope query both/a.json both/b -t plan --columns rule,gain --where 'position = 1' --format csv
    expect_rows dataloader,20000.000 free,100.000
}

test_a_summary_keeps_the_plan_and_the_stakes() {
    loading_steps | kineto t.json
    opscope summarize t.json -o t.opscope
    local table options
    for table in plan:rule,gain,predicted,basis,source findings:rule,time_at_stake,basis; do
        for options in --limit=9 --step=2; do
            query t.json "${table%:*}" "${table#*:}" $options
            expect_in_output replay
            mv "$STDOUT" expected
            query t.opscope "${table%:*}" "${table#*:}" $options
            expect_output <expected
        done
    done
}

test_the_plans_of_the_real_jobs() {
    need_samples
    query "$OPSCOPE_SAMPLES/kineto/loader_fix/workers_0" plan rule,source --limit 1
    expect_rows dataloader,resnet50_profiler_api.py:42
    query "$OPSCOPE_SAMPLES/ascend-pt-text" plan title --limit 1
    expect_rows 'Speed up the late rank (rank 5)'
    # With two micro-batches, the lighter stage's new work is on the path too, so it is under half of 169.7 ms.
    query "$OPSCOPE_SAMPLES/ascend-llm" findings basis --where 'rule = "stage-imbalance" and stake > 20ms and stake < 85ms'
    expect_rows replay
    query "$OPSCOPE_SAMPLES/ascend-llm" plan rule --where 'predicted < 300ms'
    expect_rows
}

run_tests "$@"

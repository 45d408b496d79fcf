#!/usr/bin/env bash
# The rules on the host, the clock and communication, against known answers for real profiles.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/rules_lib.sh
. "$(dirname "$0")/../rules_lib.sh"

TEXT=$OPSCOPE_SAMPLES/ascend-pt-text
THESE='rule ~ "^(frequency|op-compile|sync-stream|syncbn|dataloader|gc|memory-api|affinity|small-packets|contention|alignment|retransmit|peer-wait)$"'

test_the_text_sample() {
    need_samples
    query "$TEXT/rank1_ascend_pt" findings rule,time_at_stake --where "$THESE"
    expect_rows peer-wait,96080.279 op-compile,5336.884 affinity,1129.023 alignment,435.750
    query "$TEXT/rank0_ascend_pt" findings rule,time_at_stake --where "$THESE"
    expect_rows peer-wait,101683.031 op-compile,4997.116 affinity,1132.473 alignment,397.008
    query "$TEXT" findings title --where 'rule = "peer-wait"'
    expect_rows 'This rank waits for rank 5' 'This rank waits for rank 5'
    query "$TEXT/rank0_ascend_pt" checks rule,status,reason --where "$THESE"
    local part
    for part in 'longest wait takes 78.8 ms; next is rank 1, with 5.7 ms' 'opCompile itself takes 372.9 us' \
        'a sync follows 2 of 191 launches' 'with 7 syncs' '1 data loader call takes 3.3 ms' '0 of 4 collectives on SDMA' \
        '2 collectives under 14.4 GB/s on SDMA, 0 of them' frequency,passed gc,not_checked retransmit,passed; do
        expect_in_output "$part"
    done
}

test_the_evidence_of_the_text_sample() {
    need_samples
    local rank=$TEXT/rank0_ascend_pt
    evidence "$rank" op-compile api_name,count,total_time --group api_name
    expect_rows aclopCompileAndExecute,19,14049.230
    evidence "$rank" affinity kernel_total,stack
    expect_in_output '2264.945,'
    expect_in_output 'main.py(366): train'
    evidence "$rank" peer-wait dst_rank,duration --sort duration --limit 1
    expect_rows 5,78764.614
    evidence "$rank" alignment op_name,size,count --group op_name,size --sort size
    expect_rows hcom_allReduce__586_0_1,1937312,2 hcom_allReduce__586_3_1,1162496,2
    query "$rank" api_calls duration,source --where 'name ~ "SynchronizeStream"' --sort duration --limit 1
    expect_in_output '91682.160,'
    expect_in_output main.py:485
}

test_the_other_samples() {
    need_samples
    query "$OPSCOPE_SAMPLES/ascend-pt-level0" checks rule,status --where "$THESE and status != \"not_checked\"" --sort rule:asc
    expect_rows affinity,fired dataloader,passed frequency,passed syncbn,passed
    expect_stake "$OPSCOPE_SAMPLES/ascend-pt-level0" affinity 1130.533
    expect_stake "$OPSCOPE_SAMPLES/ascend-wild/pt-cann9-mlp" affinity 18.910
    evidence "$OPSCOPE_SAMPLES/ascend-wild/pt-cann9-mlp" affinity op_name,count --group op_name,stack_id
    expect_rows aten::gelu,15
    query "$OPSCOPE_SAMPLES/ascend-pt-db/rank0_ascend_pt" findings rule --where "$THESE"
    expect_rows peer-wait op-compile affinity alignment
}

# event NAME PROCESS CATEGORY TIME DURATION
event() {
    echo "{\"ph\": \"X\", \"name\": \"$1\", \"pid\": $2, \"tid\": 1, ${3:+\"cat\": \"$3\", }\"ts\": \"$4\", \"dur\": $5}"
}

test_the_edited_sample() {
    need_samples
    cp -r --no-preserve=mode "$TEXT/rank0_ascend_pt" edited
    local folder=edited/ASCEND_PROFILER_OUTPUT python=3096504 cann=3170820320 at=1736408883710000 start added
    query edited api_calls start_time --where 'name = "launch"'
    added=$({
        for start in $(tail -n +2 "$STDOUT"); do event AscendCL@aclrtSynchronizeStream $cann '' "${start}9" 1; done
        repeat 20 $at 10 1 event SyncBatchNorm $python cpu_op
        event GC $python GC $at 1000
        event GC $python GC $((at + 5000)) 999
        event AscendCL@aclrtFree $cann '' $at 10000
        event AscendCL@aclopCompileAndExecute $cann '' $at 1
    } | paste -sd,)
    sed -i 's/"dur": 3332\.4\b/"dur": 10000/; s/"MHz": 1800/"MHz": 1700/g; $s/]\s*$//' $folder/trace_view.json
    echo ", $added]" >>$folder/trace_view.json
    write edited/device_0/info.json.0 '{"DeviceInfo": [{"ai_core_num": 24, "aiv_num": 48, "aic_frequency": "1800"}]}'
    query edited kernels task_start_time --where 'type = "MatMulV2"' --sort start --limit 1
    start=$(tail -n 1 "$STDOUT")
    query edited kernels task_start_time --where 'name = "hcom_allReduce__586_1_1"'
    sed -i "s/${start%.*}\\.[0-9]*/$(($(tail -n 1 "$STDOUT" | cut -d. -f1) + 10))/" $folder/kernel_details.csv

    query edited checks rule --where "$THESE and status != \"fired\"" --sort rule:asc
    expect_rows retransmit small-packets
    query edited checks reason --where "$THESE"
    expect_in_output 'a sync follows 191 of 191 launches'
    expect_in_output '20 calls of aclopCompileAndExecute'
    evidence edited gc duration
    expect_rows 1000.000
    expect_stake edited contention 346.617 # from size and time; the file's rounded bandwidth gives 346.618
}

run_tests "$@"

#!/usr/bin/env bash
# Traces that hold several devices or ranks, and how a GPU's grid is counted.
# shellcheck source=tests/lib/base.sh
. "$(dirname "$0")/../lib/base.sh"
# shellcheck source=tests/lib/trace.sh
. "$CHECKOUT/tests/lib/trace.sh"

# event PID TID CATEGORY NAME START DURATION [ARGS]: PID is as JSON has it.
event() {
    span "$3" "$4" "$2" "$5" "$6" "${7-}" | sed "s/\"pid\": 9/\"pid\": $1/"
}

# work HOST DEVICE ID OPERATOR KERNEL AT START DURATION [ARGS]: an operator at AT, its launch and its kernel.
work() {
    event "$1" 1 cpu_op "$4" "$6" 8
    event "$1" 1 cuda_runtime cudaLaunchKernel $(($6 + 2)) 4 "\"correlation\": $3"
    event "$2" 7 kernel "$5" "$7" "$8" "\"device\": $2, \"stream\": 7, \"correlation\": $3${9:+, $9}"
}

# allocation HOST DEVICE TIME BYTES
allocation() {
    mark i cpu_instant_event "$1" 1 "$3" "\"name\": \"[memory]\", \"args\": {\"Bytes\": $4, \"Addr\": $3, \
\"Device Type\": 1, \"Device Id\": $2, \"Total Allocated\": $4, \"Total Reserved\": 900}"
}

# rank_events N [HOST [DEVICE [FIRST_ID]]]: two steps, in which it computes for 1,000 + 2,000 N and then reduces.
rank_events() {
    local host=${2-700} device=${3-$1} id=${4-0} step at time=$((1000 + 2000 * $1))
    for step in 1 2; do
        at=$((10000 * step))
        event "$host" 1 user_annotation "ProfilerStep#$step" $at $((9000 + $1))
        work "$host" "$device" $((++id)) "knead_$1" knead $at $((at + 20)) $time
        work "$host" "$device" $((++id)) reduce ncclDevKernel_AllReduce $((at + 10)) $((at + 20 + time)) $((8000 - time)) \
            "\"Collective name\": \"allreduce\", \"In msg nelems\": $((10 + $1)), \"dtype\": \"Float\""
    done
    allocation "$host" "$device" 10001 $((100 + $1))
}

# label TEXT: as SGLang's merger marks the events on standard input.
label() {
    sed -E "s/\"pid\": ([0-9]+)/\"pid\": \"[$1] \1\"/"
}

header() {
    echo "\"distributedInfo\": {\"rank\": $1, \"world_size\": ${2-2}}"
}

# merged FILE: ranks 0 and 1, each on its host's device 0, with the header last.
merged() {
    { rank_events 0 700 0 | label TP00 && rank_events 1 700 0 | label TP01; } |
        kineto "$1" '' "$(header 0), \"deviceProperties\": [{\"id\": 0, \"name\": \"Oven 9\"}], \"host_name\": \"bakery\""
}

two_devices() {
    local k
    for k in 0 1 2 3; do work 700 $((k % 2)) $((k + 1)) "mul_$((k % 2))" knead $((10 * k + 1)) $((100 + 1000 * k)) $((1000 - k % 2)); done
    allocation 700 0 2 64
    allocation 700 1 12 32
}

# enlarge FILE MIB
enlarge() {
    head -c $(($2 << 20)) /dev/zero | tr '\0' ' ' >>"$1"
}

# expect_passes COUNT COMMAND...
expect_passes() {
    opscope "${@:2}" --debug
    expect_equal "$1" "$(grep -c 'scanned .* events' "$STDERR")"
}

# expect_own_work FILE: of rank_events 0 and 1, in that order.
expect_own_work() {
    query "$1" kernels step,host_op,task_duration --where 'name = knead'
    expect_rows {1,2},knead_0,1000.000 {1,2},knead_1,3000.000
    query "$1" steps step,wall_time
    expect_rows {1,2},9000.000 {1,2},9001.000
    query "$1" host_ops op_name,count,device_self --where 'name ~ knead'
    expect_rows knead_0,2,2000.000 knead_1,2,6000.000
    query "$1" api_calls step
    expect_rows 1 1 2 2 1 1 2 2
    query "$1" collectives step,duration,elements
    expect_rows {1,2},7000.000,10 {1,2},5000.000,11
    query "$1" allocations op_name,size
    expect_rows knead_0,100 knead_1,101
    query "$1" ranks verdict
    expect_rows '""' slow
}

test_each_device_of_a_process_is_a_profile() {
    two_devices | kineto t.json
    query t.json profiles profile,rank,device
    expect_rows t.json/device_0,,0 t.json/device_1,,1
    query t.json steps span,computing
    expect_rows 3000.000,2000.000 2999.000,1998.000
    query t.json kernels host_op,task_wait_time --device 1
    expect_rows mul_1,0.000 mul_1,1001.000
    expect_lacks "$(<"$STDERR")" warning
    query t.json host_ops op_name,device_total --device 1 --sort device_total
    expect_rows mul_1,1998.000 mul_0,0.000
    expect_in_stderr 'the devices share their host'
    query t.json memory component,allocated
    expect_rows CUDA:0,64 CUDA:1,32
    opscope stacks t.json --device 1
    expect_output 'mul_1;cudaLaunchKernel;knead 1998000'
    opscope_fails 1 scan t.json --device 2
    expect_in_stderr 'found 2 profiles, but none fits --device'
}

test_a_device_without_kernels_is_no_profile() {
    { work 700 3 1 mul knead 1 100 10 && event 0 7 gpu_memcpy 'Memcpy DtoH' 120 5 '"device": 0'; } | kineto t.json
    query t.json profiles profile
    expect_rows t.json
    query t.json tasks op_name,device_id --device 3
    expect_rows knead,3 'Memcpy DtoH,0'
    expect_lacks "$(<"$STDERR")" warning
    { two_devices && event 5 7 gpu_memset Memset 120 5 '"device": 5'; } | kineto t.json
    query t.json tasks profile --where 'name = Memset'
    expect_rows t.json/device_0
}

test_each_rank_of_a_merged_trace_has_its_own_work() {
    merged t.json
    query t.json profiles profile,rank,device,host,chip
    expect_rows 't.json/rank_0,0,0,bakery,Oven 9' 't.json/rank_1,1,0,bakery,Oven 9'
    expect_own_work t.json
    query t.json kernels host_op --rank 1 --where 'name = knead'
    expect_rows knead_1 knead_1
}

test_a_backward_kernel_finds_the_forward_operator_of_its_own_rank() {
    local rank flows
    for flows in yes no; do
        for rank in 0 1; do
            {
                event 700 1 python_function "model_$rank.py(3): forward" 5 20
                event 700 1 cpu_op mul 10 5 '"Sequence number": 4'
                event 700 2 cpu_op MulBackward0 50 9 '"Sequence number": 4'
                event 700 2 cuda_runtime cudaLaunchKernel 52 2 '"correlation": 1'
                event 0 7 kernel grad 60 5 '"correlation": 1'
                # Rank 0 has an arrow more, whose end was not recorded.
                [[ $flows == no || $rank == 1 ]] || mark s fwdbwd 700 1 10 '"id": 1'
                [[ $flows == no ]] || { mark s fwdbwd 700 1 10 '"id": 1' && mark f fwdbwd 700 2 50 '"id": 1'; }
            } | label TP0$rank
        done | kineto t.json
        query t.json kernels source,device_id
        expect_rows model_0.py:3,0 model_1.py:3,0
    done
}

test_a_label_gives_the_rank_in_the_world() {
    # ranks_of LABEL...
    ranks_of() {
        local name
        for name; do work 700 0 1 mul "$name" 1 100 10 | label "$name"; done | kineto t.json
        opscope sql t.json --format csv 'SELECT op_name, rank FROM kernels'
    }
    ranks_of TP00-PP00 TP01-PP00 TP00-PP01 TP01-PP01
    expect_rows TP00-PP00,0 TP01-PP00,1 TP00-PP01,2 TP01-PP01,3
    query t.json ranks stage
    expect_rows 0 0 1 1
    ranks_of TP00-DP00-EP00 TP02-DP01-EP00 TP01-DP00-EP01 TP03-DP01-EP01
    expect_rows TP00-DP00-EP00,0 TP01-DP00-EP01,1 TP02-DP01-EP00,2 TP03-DP01-EP01,3
    ranks_of TP00-DP00 TP01-DP00 TP00-DP01 TP01-DP01
    expect_rows TP00-DP00,0 TP01-DP00,1 TP00-DP01,2 TP01-DP01,3
    ranks_of TP05
    query t.json profiles rank
    expect_rows 5
    { rank_events 0 | sed -E 's/"pid": ([0-9]+)/"pid": "rank8_\1"/' && rank_events 1 | sed -E 's/"pid": ([0-9]+)/"pid": "rank9_\1"/'; } |
        kineto t.json
    query t.json profiles rank,device
    expect_rows 8,0 9,1
}

test_traces_joined_end_to_end_are_told_apart() {
    { rank_events 0 700 && rank_events 1 701; } | kineto t.json "$(header 0)"
    query t.json profiles profile,rank
    expect_rows t.json/device_0, t.json/device_1,
    expect_own_work t.json
    { rank_events 0 700 0 && rank_events 1 701 0; } | kineto t.json "$(header 0)"
    query t.json profiles profile
    expect_rows t.json/rank_0 t.json/rank_1
    expect_in_stderr "numbered in the file's order"
    expect_own_work t.json
    local rank
    for rank in 0 1; do
        rank_events $rank 70$rank 0 | grep '"kernel"'
        rank_events $rank 70$rank 0 | grep -v '"kernel"'
        name_lane process 70$rank 0 "python (rank 1$rank)"
    done | kineto t.json "$(header 10)"
    expect_own_work t.json
    query t.json profiles profile --rank 11
    expect_rows t.json/rank_11
    for rank in 0 1; do rank_events $rank 700 0 | sed -E "s/\"pid\": [0-9]+/\"pid\": $rank/"; done | kineto t.json
    expect_own_work t.json
}

test_interleaved_processes_go_by_their_launches() {
    paste -d '\n' <(rank_events 0 700) <(rank_events 1 701 1 2) | kineto t.json
    expect_own_work t.json
}

test_a_launch_in_doubt_is_given_to_nobody() {
    paste -d '\n' <(rank_events 0 700) <(rank_events 1 701) | kineto interleaved.json
    { rank_events 0 && rank_events 1; } | kineto one_pid.json
    local file
    for file in interleaved.json one_pid.json; do
        query $file kernels device_id,host_op --where 'name = knead'
        expect_rows 0, 0, 1, 1,
        expect_in_stderr 'processes that cannot be told apart'
    done
}

test_a_helper_process_is_no_rank() {
    { rank_events 0 && event 701 1 cuda_runtime cudaHostAlloc 5 1 '"correlation": 1'; } | kineto t.json "$(header 1)"
    query t.json profiles profile,rank
    expect_rows t.json,1
}

test_an_ascend_trace_alone_has_a_profile_for_each_device() {
    iteration() { event $((1024000 + $1)) 1 'Iteration Time' 'Iteration' "$3" 4 "\"Iteration ID\": $2"; }
    { task a 10 5 AI_CORE 0 && task b 12 7 AI_CORE 1 && task c 30 1 MEMCPY_ASYNC 2 && iteration 0 4 9 && iteration 1 7 9; } |
        bare_array trace_view.json
    cp trace_view.json msprof_20260101000000.json
    mkdir -p run_ascend_pt/ASCEND_PROFILER_OUTPUT
    cp trace_view.json run_ascend_pt/ASCEND_PROFILER_OUTPUT
    local path
    for path in trace_view.json msprof_20260101000000.json run_ascend_pt; do
        query $path steps step,span
        expect_rows 4,5.000 7,7.000
        query $path kernels op_name --device 1
        expect_rows b
    done
}

test_joined_ascend_traces_keep_their_own_hosts() {
    local rank pid
    for rank in 0 1; do
        pid=$((40000 + rank))
        launched_task 10 "Op$rank" 50 5 | sed -E "s/\"pid\": 9,/\"pid\": $pid,/; s/1024000/$((pid * 1024 + 416 + rank))/"
    done | bare_array trace_view.json
    query trace_view.json host_calls profile,op_name,device_total
    expect_rows trace_view.json/device_0,aclnnOp0,5.000 trace_view.json/device_1,aclnnOp1,5.000
}

test_a_merged_trace_gives_way_to_its_sources() {
    local rank name
    for rank in 0 1; do rank_events $rank 700 0 | kineto job/17.5-TP-$rank.trace.json "$(header $rank)"; done
    merged job/merged-17.5.trace.json
    expect_passes 2 scan job
    expect_in_stderr 'merged-17.5.trace.json: left out'
    mv job/merged-17.5.trace.json job/all.json
    { rank_events 0 700 0 && rank_events 1 701 0; } | kineto job/joined.json
    query job profiles profile
    expect_rows 17.5-TP-{0,1}.trace.json
    for name in all joined; do expect_in_stderr "$name.json: left out"; done
    rm job/joined.json job/17.5-TP-0.trace.json
    mv job/all.json job/merged-17.5.trace.json
    query job profiles profile
    expect_rows merged-17.5.trace.json/rank_0 17.5-TP-1.trace.json
    expect_in_stderr 'left out: those of its ranks'
}

test_a_merged_trace_of_another_run_stays() {
    rank_events 2 700 0 | kineto job/16.5-TP-0.trace.json "$(header 0 1)"
    merged job/merged-17.5.trace.json
    query job profiles rank
    expect_rows 0 0 1
    expect_no_stderr
}

test_a_trace_is_read_once() {
    rank_events 0 | kineto one.json
    two_devices | kineto two.json
    merged merged.json
    local file
    for file in one.json two.json merged.json; do
        expect_passes 1 report $file
        expect_passes 1 query $file -t allocations
        expect_passes 1 summarize $file -o $file.opscope
    done
}

test_of_many_large_traces_only_the_largest_is_read_to_find_them() {
    local rank
    for rank in 0 1 2; do
        { rank_events $rank && { ((rank != 1)) || work 700 5 9 stray stray 1 100 10; }; } | kineto job/$rank.json "$(header $rank 3)"
        enlarge job/$rank.json $((9 + rank))
    done
    expect_passes 1 scan job
    expect_passes 1 query job -t steps --rank 0
    expect_passes 3 query job -t steps
    query job kernels device_id --where 'name = stray'
    expect_rows
    expect_in_stderr '1.json: skipped: all but one of its 2 devices'
    query job kernels op_name,device_id --rank 1 --where 'name = stray'
    expect_rows stray,5
    query job profiles profile --device 5
    expect_rows 1.json/device_5
    enlarge job/1.json 2
    query job profiles profile
    expect_rows 0.json 1.json/device_{1,5} 2.json
}

test_the_busiest_device_stands_for_its_rank() {
    rank_events 0 700 2 | kineto job/0.json "$(header 0)"
    { rank_events 1 700 3 && work 700 0 9 stray stray 1 100 10; } | kineto job/1.json "$(header 1)"
    opscope summarize job -o job.opscope
    local path
    for path in job job.opscope; do
        query $path ranks rank,device,verdict
        expect_rows 0,, 1,3,slow ,0,
    done
    opscope diff job job.opscope --fail-above 0
    rank_events 0 700 2 | kineto other/0.json "$(header 0)"
    rank_events 1 700 3 | kineto other/1.json "$(header 1)"
    opscope diff job other --by type --format csv
    expect_in_stderr '1.json/device_0 is left out'
    expect_lacks "$(<"$STDOUT")" stray
}

test_diff_and_summaries_keep_the_parts_apart() {
    merged a.json
    sed '/TP01.*"dur": 5000/s/"dur": 5000/"dur": 9000/; /TP01/s/"dur": 9001/"dur": 19001/' a.json >b.json
    opscope summarize a.json -o a.opscope
    query a.opscope ranks rank,verdict,profile
    expect_rows 0,,a.json/rank_0 1,slow,a.json/rank_1
    opscope_fails 3 diff a.opscope b.json --fail-above 5
    expect_in_stderr 'b.json/rank_1: '
    opscope diff a.opscope b.json --fail-above 5 --rank 0
    two_devices | kineto c.json "$(header 0 1)"
    sed '/"device": 1/s/"dur": 999/"dur": 1500/' c.json >d.json
    opscope_fails 3 diff c.json d.json --fail-above 5
    expect_in_stderr 'd.json/device_1: '
    expect_lacks "$(<"$STDERR")" 'device_0: '
}

test_damage_is_reported_by_the_table_that_meets_it() {
    merged whole.json
    head -n -3 whole.json >t.json
    opscope scan t.json
    expect_no_stderr
    query t.json kernels op_name --rank 0
    expect_in_stderr 'cut off'
}

test_the_cases_of_several_devices() {
    need_samples
    local cases=$OPSCOPE_SAMPLES/cases
    query "$cases/two_devices.json" steps computing,span
    expect_rows 3000.000,5000.000 3000.000,5000.000
    query "$cases/merged_ranks/merged-alone.trace.json" kernels host_op --rank 1 --where 'name = knead_f16'
    expect_rows kitchen::knead_1 kitchen::knead_1 kitchen::knead_1
    query "$cases/merged_ranks/merged-alone.trace.json" ranks rank,verdict
    expect_rows 0, 1,slow
    query "$cases/merged_ranks/folder" profiles rank
    expect_rows 0 1
    expect_in_stderr merged-1700000000.5.trace.json.gz
}

test_a_grid_of_threads_is_counted_in_blocks() {
    local id=0 grid='"grid": [1000, 8, 1], "block": [256, 2, 1]'
    # launched NAME CALL ARGS_OF_CALL ARGS_OF_KERNEL
    launched() {
        span cuda_runtime "$2" 1 $((++id)) 1 "\"correlation\": $id${3:+, $3}"
        span kernel "$1" 7 $((100 + id)) 1 "\"device\": 0, \"correlation\": $id${4:+, $4}"
    }
    {
        launched on_both hipExtModuleLaunchKernel "$grid" "$grid"
        launched on_call hipExtModuleLaunchKernel "$grid" ''
        launched on_kernel hipHccModuleLaunchKernel '' "$grid"
        launched no_block hipExtModuleLaunchKernel '' '"grid": [1000, 8, 1]'
        launched of_blocks hipModuleLaunchKernel "$grid" ''
        launched unknown hipModuleLaunchKernel '"grid": [0, 0, 0]' '"grid": [0, 0, 0]'
        launched cuda cudaLaunchKernel '' "$grid"
        launched as_reals cudaLaunchKernel '' '"grid": [1e3, 8.0, 1.5e1]'
    } | kineto t.json
    query t.json kernels op_name,block_dim
    expect_rows on_both,16 on_call,16 on_kernel,16 no_block, of_blocks,8000 unknown, cuda,8000 as_reals,120000
}

test_the_grids_of_real_rocm_traces() {
    need_samples
    query "$OPSCOPE_SAMPLES/kineto/amd_mi250" kernels block_dim --where 'launch_call = hipExtModuleLaunchKernel'
    expect_rows 2 16
    query "$OPSCOPE_SAMPLES/serving/vllm_decode/graph_execution.json.gz" kernels block_dim \
        --where 'launch_call = hipExtModuleLaunchKernel'
    expect_rows 449
}

run_tests "$@"

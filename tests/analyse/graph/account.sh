#!/usr/bin/env bash
# The tables `causes` and `critical_path`, and `critical_time`.
# shellcheck source=tests/lib/base.sh
. "$(dirname "$0")/../../lib/base.sh"
# shellcheck source=tests/lib/chains.sh
. "$(dirname "$0")/../../lib/chains.sh"
# shellcheck source=tests/lib/ranks.sh
. "$(dirname "$0")/../../lib/ranks.sh"
# shellcheck source=tests/lib/rules.sh
. "$(dirname "$0")/../../lib/rules.sh"

test_a_step_is_divided_by_what_held_it_back() {
    loading_steps | kineto t.json
    query t.json causes cause,time,share --step 2 --sort cause:asc
    expect_rows data,20000.000,40 elementwise,10.000,0.02 host,9980.000,19.96 launch,6.000,0.012 \
        matmul,20000.000,40 sync,4.000,0.008
    expect_causes_add_up t.json
}

test_the_chain_is_in_order_without_holes_and_names_the_code() {
    loading_steps | kineto t.json
    query t.json critical_path start_time,duration,cause,source --step 2 --where 'duration > 100us'
    expect_rows 100000.000,20000.000,data,train.py:10 1{2,3}0003.000,10000.000,matmul,train.py:11 \
        140007.000,9980.000,host,train.py:12
    opscope sql t.json --format csv 'SELECT count(*) FROM (SELECT start_time_ns - lag(start_time_ns + duration_ns) OVER () AS hole
        FROM critical_path) WHERE hole != 0'
    expect_rows 0
    query t.json critical_path cause --window 125000..126000
    expect_rows matmul
}

test_a_kernel_that_others_hide_is_not_critical() {
    loading_steps | kineto t.json
    query t.json kernels task_duration,critical_time --step 1
    expect_rows 10000.000,10000.000 2000.000,0.000 10000.000,10000.000 10.000,10.000
}

test_host_work_that_the_device_hides_is_no_cause() {
    { span user_annotation 'ProfilerStep#1' 1 100 900 && on_stream 7 sgemm 100 103 1000 &&
        span user_annotation DataLoader 1 200 500 && on_stream 7 sgemm 800 1103 1000; } | kineto t.json
    query t.json causes cause,time
    expect_rows matmul,2000.000 launch,3.000
}

test_a_chain_on_the_host_beside_a_busy_device_is_explained() {
    { span user_annotation 'ProfilerStep#1' 1 100 1000 && on_stream 7 sgemm 100 103 600 && on_stream 7 sgemm 1087 1090 10; } |
        kineto t.json
    opscope report t.json
    expect_in_output "60% of the step counts as the host's though the device is busy"
    loading_steps | kineto t.json
    opscope report t.json
    expect_lacks "$(<"$STDOUT")" 'though the device is busy'
}

test_pauses_compiling_and_allocation_are_causes() {
    { span user_annotation 'ProfilerStep#1' 1 100 9000 && span cuda_runtime cudaMalloc 1 100 1000 &&
        span user_annotation '_compile.compile_inner (dynamo_timed)' 1 1100 4000 && span cuda_runtime cudaFree 1 2000 500 &&
        span python_function 'Python GC' 1 3000 700 && on_stream 7 sgemm 5100 5103 10; } | kineto t.json
    query t.json causes cause,time --where 'time > 100us'
    expect_rows compile,3300.000 allocation,1000.000 gc,700.000
}

test_the_chain_follows_autograds_thread_and_comes_back() {
    {
        span user_annotation 'ProfilerStep#1' 1 100 9000
        on_stream 7 a 100 103 1 && on_stream 7 b 200 203 1
        span cpu_op SlowBackward0 2 300 5000 && on_stream 7 c 5200 5203 1 2 && on_stream 7 d 5250 5253 1 2
        on_stream 7 e 5400 5403 1
    } | kineto t.json
    query t.json critical_path name --sort duration --limit 1
    expect_rows SlowBackward0
}

test_with_kernels_alone_idle_time_is_unknown_and_the_option_is_named() {
    kernels k.csv '' a,MatMul,AI_CORE,100,100 hcom_allReduce__1,hcom_allReduce_,HCCL,150,150 b,Cast,AI_VECTOR_CORE,300,20 \
        c,MatMul,AI_CORE,400,100
    query k.csv causes cause,time --where 'cause in (transfer, conversion, matmul)' --sort cause:asc
    expect_rows conversion,20.000 matmul,100.000 transfer,150.000
    expect_in_stderr 'no launch is recorded, so idle time has the cause unknown; ProfilerActivity.CPU'
    expect_in_stderr 'inferred from the timing'
    expect_causes_add_up k.csv
}

test_a_collective_is_waiting_until_its_last_rank_arrives() {
    job_with_slow_rank
    query job causes rank,cause,time --step 1 --where 'cause in (peer, transfer) and rank in (0, 2)'
    expect_rows 0,peer,300.000 0,transfer,100.000 2,transfer,100.000
    query job causes cause,time --step 1 --rank 0 --where 'cause in (peer, transfer)'
    expect_rows transfer,400.000
}

test_a_recorded_wait_is_found_though_its_clock_is_off() {
    kernels p/ASCEND_PROFILER_OUTPUT/kernel_details.csv '' hcom_allReduce__1_0_1,hcom_allReduce_,HCCL,1000,900
    write p/ASCEND_PROFILER_OUTPUT/communication.json '{"step": {"p2p": {}, "collective": {"hcom_allReduce__1_0_1@1": {
        "Communication Time Info": {"Start Timestamp(us)": 1013.4, "Elapse Time(ms)": 0.9, "Transit Time(ms)": 0.1,
        "Wait Time(ms)": 0.8, "Synchronization Time(ms)": 0.8, "Idle Time(ms)": 0}}}}}'
    query p causes cause,time
    expect_rows peer,800.000 transfer,100.000
}

# on_npu_stream STREAM TYPE START DURATION
on_npu_stream() {
    task "$2" "$3" "$4" "$2" | sed "s/\"tid\": 2,/\"tid\": $1,/"
}

# around_an_allreduce FILE: two kernels, the second after an all-reduce of 1,000, and the events on standard input.
around_an_allreduce() {
    {
        cat
        task MatMul 100 100 && on_npu_stream 2 EVENT_RECORD 200 0 && on_npu_stream 13 EVENT_WAIT 150 51
        echo '{"name": "hcom_allReduce__1_0_1", "pid": 1024032, "tid": 1, "ts": "202", "dur": 1000, "ph": "X"}'
        name_lane process 1024032 0 HCCL && name_lane thread 1024032 1 'Group 1 Communication'
        on_npu_stream 13 NOTIFY_WAIT 202 700 && on_npu_stream 12 NOTIFY_RECORD 890 0
        on_npu_stream 13 MEMCPY_ASYNC 902 300 && on_npu_stream 13 EVENT_RECORD 1203 0
        on_npu_stream 2 EVENT_WAIT 201 1003 && task MatMul 1205 100
    } | bare_array "$1"
}

test_the_chain_goes_through_a_collective_and_not_its_parts() {
    around_an_allreduce trace_view.json </dev/null
    query trace_view.json causes cause,time --where 'time > 10us'
    expect_rows transfer,1000.000 matmul,200.000
}

test_a_copy_beside_a_collective_is_no_part_of_it() {
    { on_npu_stream 2 NOTIFY_RECORD 90 0 && on_npu_stream 2 MEMCPY_ASYNC 300 904; } | around_an_allreduce trace_view.json
    query trace_view.json causes time --where 'cause = copy'
    expect_rows 904.000
}

test_the_chain_of_a_real_910_goes_through_its_allreduce() {
    need_samples
    query "$OPSCOPE_SAMPLES/mindspore/profiler" causes cause,time --rank 0 --step 1 --where 'time > 2ms'
    expect_rows transfer,41534.300
}

test_a_long_receive_is_a_bubble() {
    kernels k.csv '' hcom_send__1,hcom_send_,HCCL,100,10 hcom_receive__1,hcom_receive_,HCCL,110,500
    query k.csv causes cause,time
    expect_rows bubble,490.000 transfer,20.000
}

test_steps_without_kernels_or_a_clock_still_add_up() {
    { span user_annotation 'ProfilerStep#1' 1 100 900 && span user_annotation DataLoader 1 200 300 && span cpu_op aten::mm 1 600 5; } |
        kineto t.json
    query t.json causes cause,time
    expect_rows host,600.000 data,300.000
    reported_rank 0 500 300 200
    query job causes cause,time
    expect_rows other,500.000 communication,300.000 unknown,200.000
}

test_a_split_has_causes_of_its_own() {
    loading_steps | kineto t.json
    expect_causes_add_up t.json --split-at sgemm_128
    query t.json critical_path total_time --split-at sgemm_128 --step 2 --group step
    expect_rows 50000.000
}

test_a_device_clock_behind_the_hosts_gives_no_negative_time() {
    { span user_annotation 'ProfilerStep#1' 1 1000 900 && on_stream 7 a 1500 1100 100 && on_stream 7 b 1800 1400 100 &&
        span cuda_runtime cudaStreamSynchronize 1 1810 5 '"correlation": 1810' && on_stream 7 c 1850 1050 10; } | kineto t.json
    expect_causes_add_up t.json
    query t.json critical_path duration --where 'duration <= 0'
    expect_rows
}

test_a_summary_keeps_the_causes() {
    loading_steps | kineto t.json
    query t.json causes step,cause,time --step 2..3
    mv "$STDOUT" expected
    opscope summarize t.json -o t.opscope
    query t.opscope causes step,cause,time --step 2..3
    expect_output <expected
}

test_causes_add_up_on_the_samples() {
    need_samples
    local sample
    for sample in ascend-llm ascend-pt-{text,db,level0} ascend-wild/pt-cann9-mlp kineto/{loader_fix/workers_4,h100_qwen,two_rank,amd_mi250} \
        serving/vllm_{decode,tp8} mindspore/profiler cases/lost_kernels.json; do
        expect_causes_add_up "$OPSCOPE_SAMPLES/$sample"
    done
}

test_what_the_real_jobs_wait_for() {
    need_samples
    query "$OPSCOPE_SAMPLES/ascend-llm" causes cause --where 'rank = 0' --limit 1
    expect_rows bubble
    query "$OPSCOPE_SAMPLES/ascend-pt-text" causes cause --rank 0 --limit 1
    expect_rows peer
    query "$OPSCOPE_SAMPLES/ascend-pt-db" causes cause --rank 0 --limit 1
    expect_rows peer
    query "$OPSCOPE_SAMPLES/kineto/loader_fix/workers_0" critical_path cause,source --step 18 --sort duration --limit 1
    expect_rows data,resnet50_profiler_api.py:42
}

run_tests "$@"

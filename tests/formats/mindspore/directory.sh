#!/usr/bin/env bash
# Finding MindSpore directories, and what they give the tables that every profile has.
# shellcheck source=tests/lib/base.sh
. "$(dirname "$0")/../../lib/base.sh"
# shellcheck source=tests/lib/mindspore.sh
. "$(dirname "$0")/../../lib/mindspore.sh"

# msprof_folder STAMP DEVICE RANK KERNEL
msprof_folder() {
    write "p/PROF_000001_$1_AB/device_$2/info.json.$2" "{\"rank_id\": $3, \"hostname\": \"node\"}"
    kernel_table "p/PROF_000001_$1_AB/device_$2/summary/op_summary_$2_1_1.csv" "$4"
}

test_one_profile_for_each_number() {
    aicore_files
    step_trace 10
    write p/profiler_info_2.json '{"rank_id": 5, "ms_version": "2.2"}'
    write other/profiler_info_0.json '{}'
    query . profiles profile,rank,device,kind
    expect_rows p/device_0,,0,mindspore p/device_2,5,2,mindspore p/device_10,,10,mindspore
    query p/step_trace_raw_10_detail_time.csv profiles device,scene
    expect_rows 10,step
}

test_an_inner_msprof_folder_is_the_same_run() {
    step_trace 8
    msprof_folder 2 0 8 inner
    query p profiles kind,rank,device,host
    expect_rows mindspore,8,8,node
    opscope query p/PROF_000001_2_AB p -t kernels --columns op_name --format csv
    expect_rows inner
    query p/PROF_000001_2_AB profiles kind,device
    expect_rows msprof,0
}

test_an_earlier_msprof_folder_is_another_run() {
    step_trace 0
    msprof_folder 1 0 0 earlier
    msprof_folder 2 0 0 later
    query p kernels profile,op_name
    expect_rows p/device_0,later PROF_000001_1_AB,earlier
}

test_a_missing_file_gives_an_empty_table() {
    write p/timeline_summary_0.json '{}'
    local name
    for name in {aicore,aicpu,pynative}_{type,detail} {gpu,cpu}_op_{type,info} gpu_cuda_activity gpu_{op,cuda}_type_info \
        minddata{,_pipeline,_device_queue,_summary,_cpu_utilization} step_trace{,_summary,_communication} flops{,_scope,_detail} \
        memory_usage{,_detail} cluster_{step_trace,hccl,link,flops,memory} aicore_tensors kernels; do
        table "$name"
        expect_json '[(.col_name | length > 2), .object, .size]' '[true,[],0]'
        expect_in_stderr "$name is empty: there is no "
    done
    query p tables table
    expect_rows profiles ranks rank_steps arrivals rank_links dimensions stages experts findings checks plan notices
}

test_a_device_without_files_gives_an_empty_table() {
    aicore_files
    table aicore_type '{}' --device 7
    expect_table kernel_type,total_time,execution_frequency,total_percent,avg_time
    expect_in_stderr 'there are no files of that --device'
    opscope_fails 1 scan p --device 7
    expect_in_stderr 'none fits --device'
}

test_types_come_from_the_summaries_without_executions() {
    aicore_files
    write p/aicpu_intermediate_0.csv serial_number,kernel_type,total_time,dispatch_time 1,GetNext-op1,0.009877,0
    write p/cpu_op_type_info_0.csv a,b,c,d,e,f Host,1,1,1,1,1
    opscope query p -t op_types --format csv
    expect_rows GetNext,AI_CPU,1,9.877,49.385,9.877,,,, MatMul,AI_CORE,2,9.123,45.615,4.562,,,, Cast,AI_CORE,3,1.000,5,0.333,,,,
    query p op_types op_type --step 1
    expect_rows
    opscope report p --format json
    expect_json '.profiles[0] | [.kernels, .op_types.size]' '[null,3]'
}

test_kernels_come_from_the_timeline() {
    aicore_files
    step_trace 0
    write p/output_timeline_data_0.txt 'op_name, stream_id, start_time(ms), duration(ms)' \
        Default/Mul-op1,5,9.5,0.001 Default/Mul-op1,5,10.000001,0.002 Default/net/Add-op2,6,20,0.0000015
    write p/aicpu_intermediate_0.csv serial_number,kernel_type,total_time,dispatch_time 1,GetNext-op1,0.004,0
    query p kernels step,op_type,task_type,task_start_time,task_duration,stream_id
    expect_rows ,Mul,AI_CORE,9500.000,1.000,5 1,Mul,AI_CORE,10000.001,2.000,5 2,Add,AI_CORE,20000.000,0.002,6 ,GetNext,AI_CPU,,4.000,
    query p op_types op_type,count --step 1
    expect_rows Mul,1
    query p steps step,computing,free
    expect_rows 1,, 2,,
}

test_a_timeline_of_the_first_step_stands_for_all_in_the_plan() {
    aicore_files
    step_trace 0
    write p/output_timeline_data_0.txt 'op_name, stream_id, start_time(ms), duration(ms)' \
        Default/Mul-op1,5,10,3 Default/net/Add-op2,5,17,3
    query p plan rule,gain,predicted
    expect_rows free,6000.000,9000.000
}

test_steps_give_only_what_the_trace_knows() {
    step_trace 0
    write p/ascend_cluster_analyse_data-parallel_1_1_0.csv computation_time,communication_alone_time 7.5,2.5 19.5,0.5 9,9
    opscope query p -t steps --format csv
    expect_rows 1,10000.000,,3000.000,2500.000,,,,,10000.000, 2,20000.000,,1000.000,500.000,,,,,20000.000,
    query p iterations index_id,start_time,duration
    expect_rows 1,10000.000,10000.000 2,20000.000,20000.000
    opscope report p
    expect_in_output $'Mean of 2 steps: 15.0 ms\n'
}

test_every_table_of_the_samples_opens() {
    need_samples
    query "$OPSCOPE_SAMPLES/mindspore" notices severity,message --where 'severity != info'
    expect_rows
    query "$OPSCOPE_SAMPLES/mindspore/profiler" profiles kind,device
    expect_rows mindspore,0 mindspore,1 mindspore,10
    query "$OPSCOPE_SAMPLES/mindspore/run_1" step_trace_summary avg_time,percent
    expect_rows 205380.930,100 203.840,0.1 118053.950,57.48 87123.140,42.42
    opscope query "$OPSCOPE_SAMPLES/mindspore/run_1" -t steps --format json
    expect_json .size 322
}

run_tests "$@"

#!/usr/bin/env bash
# Chrome traces of PyTorch and Ascend: the forms they come in, and the way from a kernel to its stack.
# shellcheck source=tests/lib/base.sh
. "$(dirname "$0")/../../lib/base.sh"
# shellcheck source=tests/lib/trace.sh
. "$(dirname "$0")/../../lib/trace.sh"

training_step() {
    span user_annotation 'ProfilerStep#3' 1 100 100
    span python_function 'train.py(5): main' 1 101 90
    span python_function 'nn.Module: Linear_0' 1 102 30
    span python_function 'torch/nn/linear.py(9): forward' 1 103 20
    span cpu_op aten::mm 1 104 10 '"Sequence number": 4, "Input Dims": [[2, 3], [3, 4]]'
    launch 1 105 1
    kernel gemm 210 7 1
    span user_annotation 'ProfilerStep#4' 1 200 100
    span cpu_op MmBackward0 2 220 6 '"Sequence number": 4'
    launch 2 221 2
    kernel gemm_grad 230 5 2
    kernel orphan 90 2 77
}

FORWARD='ProfilerStep;train.py(5): main;nn.Module: Linear_0;torch/nn/linear.py(9): forward;aten::mm'

test_folded_stacks_by_each_weight() {
    training_step | kineto t.json
    opscope stacks t.json
    expect_output '(no stack);orphan 2000' "$FORWARD;(backward);MmBackward0;cudaLaunchKernel;gemm_grad 5000" \
        "$FORWARD;cudaLaunchKernel;gemm 7000"
    opscope stacks t.json --weight count
    expect_equal '1 1 1' "$(awk '{ print $NF }' "$STDOUT" | paste -sd' ')"
    opscope stacks t.json --weight host
    expect_output "$FORWARD 10000" "$FORWARD;(backward);MmBackward0 6000"
    opscope_fails 2 stacks t.json --weight heavy
}

test_stacks_follow_the_filter_and_the_step() {
    training_step | kineto t.json
    opscope stacks t.json --where 'duration < 3us'
    expect_output '(no stack);orphan 2000'
    opscope stacks t.json --step 3
    expect_output "$FORWARD;cudaLaunchKernel;gemm 7000"
    opscope stacks t.json --step 3 --weight host
    expect_output "$FORWARD 10000"
}

test_a_kernel_is_of_the_step_that_launched_it() {
    training_step | kineto t.json
    query t.json kernels op_name,step,host_op,source,stack_origin,layer,input_shapes
    expect_rows orphan,,,,,, 'gemm,3,aten::mm,train.py:5,own,Linear_0,"2,3;3,4"' \
        gemm_grad,4,MmBackward0,train.py:5,forward,Linear_0,
    query t.json steps step,computing,wall_time,preparing
    expect_rows 3,7.000,100.000,110.000 4,5.000,100.000,30.000
}

# called_from NUMBER FRAME...: a kernel launched under those frames, outermost first.
called_from() {
    local frame start=$(($1 * 100)) duration=90
    for frame in "${@:2}"; do span python_function "$frame" 1 $((++start)) $((duration -= 2)); done
    launch 1 $((start + 1)) "$1"
    kernel "k$1" $((start + 1000)) 1 "$1"
}

test_a_dispatchers_frame_is_never_the_source() {
    local layer='vllm/layers/norm.py(7): forward'
    {
        called_from 1 "$layer" 'torch/_library/custom_ops.py(1): __call__' '/x/site-packages/torch/_ops.py(2): __call__'
        called_from 2 "$layer" 'torch/autograd/function.py(3): apply' 'triton/runtime/jit.py(4): run' '<string>(5): launcher'
        called_from 3 "$layer" 'torch/nn/modules/module.py(6): _call_impl' 'vllm/utils.py(8): sync_wrapper'
        called_from 4 'train.py(9): step' 'tensors.py(10): __torch_function__'
        called_from 5 'train.py(9): step' 'mytorch/_ops.py(11): add_wrapper'
        called_from 6 'torch/_dynamo/eval_frame.py(12): _fn' '/tmp/torchinductor_me/ab/c.py(1): call' 'torch/_ops.py(2): __call__'
        called_from 7 'torch/nn/modules/module.py(13): convert'
    } | kineto t.json
    query t.json kernels op_name,source
    expect_rows k{1,2,3},vllm/layers/norm.py:7 k4,train.py:9 k5,mytorch/_ops.py:11 k6, k7,torch/nn/modules/module.py:13
    query t.json kernels source --where 'name = k1' --library '^$'
    expect_rows vllm/layers/norm.py:7
}

test_the_library_pattern_decides_the_source() {
    training_step | kineto t.json
    query t.json kernels source --where 'name = gemm' --library '^train'
    expect_rows torch/nn/linear.py:9
}

test_a_flow_outranks_the_sequence_number() {
    {
        training_step
        span cpu_op aten::other 1 150 5
        mark s fwdbwd 9 1 150 '"id": 1'
        mark f fwdbwd 9 2 220 '"id": 1'
    } | kineto t.json
    opscope stacks t.json --step 4
    expect_output 'ProfilerStep;train.py(5): main;aten::other;(backward);MmBackward0;cudaLaunchKernel;gemm_grad 5000'
}

test_a_crossing_range_counts_where_it_contains_the_launch() {
    {
        span python_function 'a.py(1): enter' 1 10 10
        span user_annotation range 1 15 20
        span python_function 'a.py(2): leave' 1 30 10
        launch 1 16 1 && launch 1 25 2 && launch 1 31 3 && launch 1 37 4
        for id in 1 2 3 4; do kernel k$id $((50 + id)) 1 $id; done
    } | kineto t.json
    query t.json kernels stack
    expect_rows '"a.py(1): enter;range;cudaLaunchKernel"' '"(no stack);range;cudaLaunchKernel"' \
        '"range;a.py(2): leave;cudaLaunchKernel"' '"a.py(2): leave;cudaLaunchKernel"'
}

test_a_graph_replay_without_python_shows_the_operators() {
    {
        kernel a 20 1 5 && kernel b 21 2 5
        span cpu_op replay 1 10 5
        span cuda_runtime cudaGraphLaunch 1 11 1 '"correlation": 5'
    } | kineto t.json
    opscope stacks t.json
    expect_output 'replay;cudaGraphLaunch;a 1000' 'replay;cudaGraphLaunch;b 2000'
    expect_in_stderr with_stack=True
    query t.json call_sites op_name,count,total_time
    expect_rows replay,2,3.000
}

test_only_work_counts_on_the_device() {
    {
        kernel k 10 2 && kernel 'ncclDevKernel_Generic(int)' 11 4
        span gpu_memcpy 'Memcpy HtoD' 7 15 1 && span gpu_user_annotation 'ProfilerStep#1' 7 1 90
        span cuda_sync 'Stream Sync' 7 20 9 && span cpu_op triton 1 5 1 '"stream": 7'
    } | kineto t.json
    query t.json tasks task_type
    expect_rows KERNEL COMMUNICATION MEMCPY
    query t.json steps step,span,computing,communication,overlapped
    expect_rows ,5.000,2.000,4.000,1.000
}

test_older_generations() {
    {
        span Operator aten::add '"1"' 10 9 '"Call stack": "m.py(2): f;m.py(7): g"'
        span Runtime cudaLaunchKernel '"1"' 11 1 '"correlation": 3'
        span Kernel add '"stream 7"' 20 2 '"correlation": 3'
    } | kineto 2021.json
    query 2021.json kernels stream_id,stack
    expect_rows '7,"m.py(7): g;m.py(2): f;aten::add;cudaLaunchKernel"'
    write legacy.json '[{"name": "add", "ph": "X", "ts": 5, "dur": 2, "tid": 1, "pid": "CPU functions", "args": {}},' \
        '{"name": "add", "ph": "X", "ts": 6, "dur": 3, "tid": 0, "pid": "CUDA functions", "args": {}}]'
    query legacy.json kernels op_name,task_duration
    expect_rows add,3.000
}

test_the_base_time_may_come_before_or_after_the_events() {
    base='"baseTimeNanoseconds": 1735632360000000000'
    kernel k 4203669604595.407 1 | kineto before.json "$base"
    kernel k 4203669604595.407 1 | kineto after.json '' "$base"
    kernel k 1739836029604595.407 1 | kineto epoch.json '' "$base"
    { kernel k 4203669604595.407 1 && span cpu_op endless 1 5 1739836029604595; } | kineto endless.json "$base"
    { kernel k 4203669604595.407 1 && echo '{"ph": "X", "args": {"torn": ['; } | kineto torn.json '' "$base"
    for file in *.json; do
        query "$file" kernels task_start_time
        expect_rows 1739836029604595.407
    done
}

test_ranks_come_from_the_file_or_its_name() {
    kernel a 1 1 | kineto job/first.json '"distributedInfo": {"pg_config": [{"rank": 9}], "rank": 2}'
    { kernel b 1 1 && span cpu_op "$(printf '%01500000d' 0)" 1 1 1; } | kineto job/last.json '' '"distributedInfo": {"rank": 5}'
    gzip job/last.json
    kernel c 1 1 | kineto job/rank-7.json
    kernel d 1 1 | kineto job/x.json
    kernel e 1 1 | kineto job/y.json
    kernel f 1 1 | kineto job/z.json '"distributedInfo": {"rank": 2}'
    query job kernels op_name,rank --sort op_name:asc
    expect_rows a,2 b,5 c,7 d, e, f,2
    opscope stacks job --rank 2
    expect_output 'first.json;(no stack);a 1000' 'z.json;(no stack);f 1000'
    opscope scene job/x.json
    expect_in_output 'do not apply'
}

test_gzip_members_and_any_name() {
    training_step | kineto plain
    { head -c 300 plain | gzip && printf '\0\0' && tail -c +301 plain | gzip; } >packed.bin
    query packed.bin kernels op_name
    expect_rows orphan gemm gemm_grad
    expect_lacks "$(<"$STDERR")" warning
}

test_begin_and_end_events_pair_up() {
    {
        mark E cpu_op 9 1 5
        mark B cpu_op 9 1 10 '"name": "outer"' && mark B cpu_op 9 1 12 '"name": "inner"'
        mark B cuda_runtime 9 1 13 '"name": "launch"' && mark E '' 9 1 14 '"args": {"correlation": 8}'
        mark E '' 9 1 15
        mark B kernel 0 7 20 '"name": "k", "args": {"correlation": 1}' && mark E '' 0 7 30 '"args": {"correlation": 8}'
    } | kineto t.json
    query t.json host_calls op_name,host_total,host_self
    expect_rows outer,20.000,17.000 inner,3.000,3.000
    expect_in_stderr 'never ends'
    opscope stacks t.json
    expect_output 'outer;inner;launch;k 10000'
}

test_nesting_past_the_limit_is_reported() {
    for ((i = 1; i <= 1030; i++)); do span cpu_op f 1 $i $((5000 - 2 * i)); done | kineto t.json
    query t.json host_ops count
    expect_rows 1030
    expect_in_stderr 'more than 1024 deep'
}

test_a_warning_gives_the_count_and_first_offset() {
    { kernel 'a"b' 1 1 && kernel c 2 1 && kernel 'd"}, e' 3 1; } | bare_array t.json
    opscope stacks t.json
    expect_output '(no stack);a"b 1000' '(no stack);c 1000' '(no stack);d"}, e 1000'
    expect_in_stderr 'byte 1: a record has stray or missing quotes: it is repaired (count 2)'
}

test_an_archive_is_refused_with_its_command() {
    kernel k 1 1 | kineto t.json
    tar -czf job.tar.gz t.json
    opscope_fails 1 stacks job.tar.gz
    expect_in_stderr 'tar -xzf job.tar.gz'
    printf 'PK\3\4\0\0' | cat - t.json >job.zip
    opscope_fails 1 stacks job.zip
    expect_in_stderr 'unzip job.zip'
}

ascend_step() {
    launched_task 101 Add 200.001 3
    launched_task 104 Mul 210 4
    task MEMCPY_ASYNC 220 1 SDMA_SQE
    span cpu_op 'ProfilerStep#6' 1 '"100"' 50
}

ASCEND_STACK='main.py(8): outer;/x/site-packages/torch/a.py(3): inner;ProfilerStep'

test_an_ascend_trace_alone_under_any_name() {
    ascend_step | bare_array one/trace_view.json
    ascend_step | bare_array two/msprof_20250101000000.json
    ascend_step | bare_array three/renamed.json
    for folder in one two three; do
        query $folder kernels step,op_name,task_start_time,source
        expect_rows 6,Add,200.001,main.py:8 6,Mul,210.000,main.py:8
        query $folder tasks op_name
        expect_rows Add Mul MEMCPY_ASYNC
    done
}

test_the_table_beside_a_trace_gives_the_kernels() {
    ascend_step | bare_array job/trace_view.json
    write job/kernel_details.csv 'Name,Type,Accelerator Core,Start Time(us),Duration(us)' \
        Add,Add,AI_CORE,200.000,3.5 Mul,Mul,AI_CORE,210,4 Mul,Mul,AI_CORE,900,1
    opscope stacks job
    expect_output '(no stack);Mul 1000' "$ASCEND_STACK;aclnnAdd;Add 3500" "$ASCEND_STACK;aclnnMul;Mul 4000"
    expect_in_stderr 'not in this trace'
}

test_a_table_without_a_trace_has_no_stacks() {
    kernel_table job/kernel_details.csv a a
    opscope stacks job
    expect_output '(no stack);a 2000'
    expect_in_stderr with_stack=True
}

test_slices_are_one_trace() {
    ascend_step | head -n 2 | bare_array job/msprof_slice_0_20250101000000.json
    ascend_step | tail -n +3 | bare_array job/msprof_slice_1_20250101000000.json
    opscope stacks job
    expect_output "$ASCEND_STACK;aclnnAdd;Add 3000" "$ASCEND_STACK;aclnnMul;Mul 4000"
}

test_the_devices_of_a_trace_are_told_apart() {
    { task A 10 1 AI_CORE 2 && task B 10 2 AI_CORE 5; } | bare_array job/msprof_20250101000000.json
    query job kernels op_name,device_id
    expect_rows A,2 B,5
}

test_a_category_is_known_in_any_case() {
    local category start=0
    for category in kernel Kernel KERNEL ' kernel '; do
        span "$category" k 7 $((start += 10)) 5 '"device": 0, "stream": 7'
    done | kineto t.json
    query t.json op_types count
    expect_rows 4
}

test_a_collective_counts_once() {
    {
        task Notify_Wait 10 5 NOTIFY_WAIT
        for lane in 1:hcom_allReduce__1_0_1 2:Notify_Wait; do
            echo "{\"name\": \"${lane#*:}\", \"pid\": 1024032, \"tid\": ${lane%:*}, \"ts\": \"10\", \"dur\": 5, \"ph\": \"X\"}"
        done
        name_lane process 1024032 0 HCCL
        name_lane thread 1024032 1 'Group 1 Communication' && name_lane thread 1024032 2 'Plane 0'
    } | bare_array trace_view.json
    query trace_view.json kernels op_name,task_type
    expect_rows hcom_allReduce__1_0_1,COMMUNICATION
}

test_an_unfinished_export_has_its_host_side() {
    write trace_view.json "[$(span cpu_op aten::add 1 '"5"' 2),"
    opscope stacks trace_view.json
    expect_output 'aten::add 2000'
    expect_in_stderr incomplete
}

test_an_untimed_flow_links_nothing() {
    {
        launched_task 101 Add 200 3
        mark s async_npu 9 1 '"101"' '"id": 5' && mark f async_npu 1024000 2 '"nan"' '"id": 5'
        task Lost N/A 1
    } | bare_array trace_view.json
    query trace_view.json kernels op_name,host_op --sort op_name:asc
    expect_rows Add,aclnnAdd Lost,
}

test_the_demo_has_the_stacks_that_it_tallies() {
    demo job --ranks 1 --steps 3
    read -r _ kernels total _ own forward < <(sed 's/[a-z_]*=//g' "$STDOUT")
    opscope sql job "SELECT count(*), sum(stack_origin IS 'own'), sum(stack_origin IS 'forward') FROM kernels" --format csv
    expect_rows "$kernels,$own,$forward"
    opscope stacks job
    expect_equal "$total" "$(awk '{ sum += $NF } END { printf "%.0f", sum }' "$STDOUT")"
    query job kernels op_name,step,source
    beside_table=$(<"$STDOUT")
    rm job/*/*/kernel_details.csv
    query job kernels op_name,step,source
    expect_output "$beside_table"
}

test_operators_have_no_device_time_when_the_export_stopped_before_the_tasks() {
    span cpu_op aten::mm 1 '"10"' 2 | bare_array trace_view.json
    query trace_view.json host_ops op_name,host_self,device_self
    expect_rows aten::mm,2.000,
}

test_a_kineto_trace_under_an_ascend_name_is_still_kineto() {
    training_step | kineto trace_view.json
    query trace_view.json profiles kind,scene
    expect_rows kineto,n/a
}

test_a_cpp_type_has_no_return_type_whatever_its_brackets_hold() {
    { kernel 'void (anonymous namespace)::softmax<float>(float*)' 1 1 && kernel 'void f<(1>2), int>(int)' 3 1; } | kineto t.json
    query t.json kernels op_type
    expect_rows '(anonymous namespace)::softmax' f
}

test_the_report_names_no_step_for_kernels_outside_all() {
    { span user_annotation 'ProfilerStep#1' 1 100 100 && kernel orphan 110 2; } | kineto t.json
    opscope report t.json
    expect_in_output 'Whole capture: 2.0 us'
}

test_the_report_of_a_host_alone_says_where_its_time_is() {
    span cpu_op aten::mm 1 10 2 | kineto t.json
    opscope report t.json
    expect_in_output 'host_ops'
}

test_an_empty_trace_costs_only_the_stacks() {
    kernel_table job/ASCEND_PROFILER_OUTPUT/kernel_details.csv a
    : >job/ASCEND_PROFILER_OUTPUT/trace_view.json
    query job kernels op_name,source
    expect_rows a,
    expect_in_stderr 'the file is empty'
}

run_tests "$@"

#!/usr/bin/env bash
# From a kernel to the line of Python that launched it: the stack pane, call sites, view 4 and the editor.
# shellcheck source=tests/lib/screen.sh
. "$(dirname "$0")/../../lib/screen.sh"

# span CATEGORY NAME THREAD START DURATION [ARGUMENTS]
span() {
    printf '{"ph": "X", "cat": "%s", "name": "%s", "pid": 1, "tid": %s, "ts": %s, "dur": %s, "args": {%s}},\n' \
        "$1" "$2" "$3" "$4" "$5" "${6-}"
}

# launch KERNEL THREAD TIME DURATION: the time of the launch is also its correlation id.
launch() {
    span cuda_runtime cudaLaunchKernel "$2" "$3" 1 "\"correlation\": $3"
    span kernel "$1" 7 $((10000 + $3 * 10)) "$4" "\"correlation\": $3, \"stream\": 7, \"device\": 0"
}

# traced_job [SOURCE_FILE]: line 2 launches gemm (300 us) through a library, and gemm_grad (200) is its
# backward pass; line 3 launches relu twice (20 and 10); stray (5) has no launch.
traced_job() {
    local file=${1:-$PWD/net.py}
    write "$file" 'def forward(x):' '    y = dense(x)' '    return relu(relu(y))'
    {
        echo '{"traceEvents": ['
        span python_function "$file(2): forward" 1 100 50
        span python_function 'nn.Module: Linear_0' 1 101 48
        span python_function 'torch/nn/module.py(15): call' 1 102 46
        span python_function 'torch/nn/linear.py(114): forward' 1 103 44
        span cpu_op aten::linear 1 110 20
        launch gemm 1 115 300
        span python_function "$file(3): forward" 1 200 90
        span cpu_op aten::relu 1 210 10
        launch relu 1 215 20
        span cpu_op aten::relu 1 260 10
        launch relu 1 265 10
        span cpu_op LinearBackward0 2 400 20
        launch gemm_grad 2 405 200
        span kernel stray 7 9000 5 '"correlation": 1, "stream": 7, "device": 0'
        echo '{"ph": "s", "cat": "fwdbwd", "id": 1, "pid": 1, "tid": 1, "ts": 110},'
        echo '{"ph": "f", "cat": "fwdbwd", "id": 1, "pid": 1, "tid": 2, "ts": 400}]}'
    } >run.json
}

recording_editor() {
    # shellcheck disable=SC2016
    write editor '#!/bin/sh' 'printf "%s\n" "$@" >"$(dirname "$0")/edited.part"' \
        'mv "$(dirname "$0")/edited.part" "$(dirname "$0")/edited"'
    chmod +x editor
    export EDITOR="$PWD/editor --wait"
}

test_the_real_sample_leads_to_its_line_in_five_keys() {
    need_samples
    explore "$OPSCOPE_SAMPLES/ascend-pt-text/rank0_ascend_pt"
    press 2 j j Enter p;         see '346.567' '21 Python frames' 'aten::addmm' 'linear.py:114' '▸' 'main.py:354'
    quit
}

test_the_pane_follows_the_cursor() {
    traced_job
    explore run.json
    press 3 p;                  see '▸gemm' 'Stack' 'cudaLaunchKernel ‹ aten::linear' 'torch/nn/linear.py:114' \
                                    '2 library frames' '▸' 'net.py:2 forward' '2 │ y = dense(x)'
    press Space;                see 'linear.py:114' 'torch/nn/module.py:15' 'nn.Module: Linear_0' 'net.py:2'
    press Space j;              see 'Stack of the forward operator' 'backward: cudaLaunchKernel ‹ LinearBackward0' \
                                    'forward: aten::linear' 'net.py:2'
    press j;                    see 'net.py:3' '3 │ return relu(relu(y))'
    press G;                    see '▸stray' 'its launch is not in the trace'
    press p;                    gone '── Stack'
    quit
}

test_a_group_lists_its_call_sites_most_frequent_first() {
    traced_job
    explore run.json
    press 3;                    see '5 of 5 kernels'
    enter ':group core';        see '1 of 1 group'
    press p;                    see 'Call sites' '4 of 4 groups · 535.0 us' '▸' 'net.py:3 2' '30.0 aten::relu' 'return relu'
    press Enter;                see '2 of 5 kernels · 30.0 us'
    quit
}

test_grouping_by_source_gives_time_per_line() {
    traced_job
    SIZE=160x45 explore run.json
    press 3;                    see 'Source' '▸gemm' 'net.py:2'
    press l l l F;              see 'by source' '▸' 'net.py:2 2 500.0' 'net.py:3 2 30.0'
    quit
}

test_the_tree_opens_along_the_hottest_path() {
    traced_job
    SIZE=100x24 explore run.json
    press 4;                    see 'Top-down · device time' '5 of 5 kernels · 535.0 us' \
                                    '500.0 93.5% 2 - net.py:2 forward' '300.0 56.1% 300.0 1 gemm' \
                                    '200.0 37.4% 1 + (backward)' '30.0 5.6% 2 + net.py:3' '5.0 0.9% 1 + (other)'
    press j;                    see '2 │ y = dense(x)'
    press Space;                gone gemm
    press Space L;              see 'all frames' 'torch/nn/module.py:15 call' '500.0 93.5% 2 - torch/nn/linear.py:114'
    press j +;                  see '2 of 5 kernels · 500.0 us'; gone 'net.py:3'
    press -;                    see '5 of 5 kernels' 'net.py:3'
    enter /gemm_grad;           see '▸ 200.0 37.4% 200.0 1 gemm_grad'
    press Enter;                see '1 of 5 kernels · 200.0 us' '▸gemm_grad'
    press q g j Enter;          see '2 of 5 kernels · 500.0 us' '▸gemm'
    quit
}

test_bottom_up_flame_graph_and_layers() {
    traced_job
    explore run.json
    press 4 t;                  see 'Bottom-up' '- gemm' 'aten::linear' 'net.py:2' '+ gemm_grad' '2 + relu'
    enter /^relu;               see '▸ 30.0'
    press Enter;                see '2 of 5 kernels · 30.0 us'
    press q t;                  see 'Flame graph' '▸all' '│net.py:2 forward' 'all 535.0 us · 100.0% · 5 kernels'
    press j l;                  see 'net.py:3 forward 30.0 us · 5.6% · 2 kernels'
    press +;                    see '2 of 5 kernels' '▸net.py:3 forward' '│aten::relu'
    press t m;                  see 'by layer' '500.0 93.5% 2 - Linear_0' '35.0 6.5% 3 + (no layer)'
    press G Enter;              see 'All under this frame' '3 of 5 kernels · 35.0 us'
    quit
}

test_the_editor_gets_the_line_and_no_shell_sees_the_path() {
    local file="$PWD/a \$(touch pwned) 'b' &.py"
    traced_job "$file"
    recording_editor
    explore run.json
    press 3 e;                  eventually 'the editor' test -f edited
    expect_equal "$(printf '%s\n' --wait +2 "$file")" "$(<edited)"
    [[ ! -e pwned ]] || fail "a shell ran the path"
    see '▸gemm'
    rm "$file"
    press e;                    see 'is not on this host'
    quit
}

test_visual_comes_before_editor() {
    traced_job
    recording_editor
    VISUAL="$PWD/editor --visual" explore run.json
    press 3 e;                  eventually 'the editor' test -f edited
    expect_equal --visual "$(head -n 1 edited)"
    see '▸gemm'
    quit
}

need_spawn_errors() {
    [[ -z ${OPSCOPE_EMULATOR-} ]] || skip "under $OPSCOPE_EMULATOR, posix_spawn reports no failure to run a program"
}

test_an_empty_visual_is_passed_over() {
    need_spawn_errors
    traced_job
    VISUAL='' EDITOR=absent explore run.json
    press 3 e;                  see 'Cannot run absent' 'Set $EDITOR'
    quit
}

test_a_visual_that_cannot_run_is_named() {
    need_spawn_errors
    traced_job
    recording_editor
    VISUAL=absent explore run.json
    press 3 e;                  see 'Cannot run absent' 'Set $VISUAL'
    quit
}

test_escapes_in_a_source_file_stay_text() {
    traced_job
    write net.py 'x' $'y = "\e]0;taken\a\e[2J"'
    explore run.json
    press 3 p;                  see '▸gemm' '2 │ y = "�]0;taken��[2J"'
    quit
}

test_without_stacks_it_names_the_option() {
    { echo '['; span cpu_op aten::mm 1 100 20; launch gemm 1 105 300; echo '{"ph": "M"}]'; } >run.json
    explore run.json;           see '› Overview'
    press 3 p;                  see 'cudaLaunchKernel ‹ aten::mm' 'with_stack=True'
    press 4;                    see 'aten::mm' 'gemm' 'with_stack=True'
    quit
}

test_without_device_work_it_weighs_the_host() {
    { echo '['; span cpu_op aten::linear 1 100 50; span cpu_op aten::mm 1 110 30; echo '{"ph": "M"}]'; } >run.json
    SIZE=100x24 explore run.json; see 'No device work'
    press 4;                    see 'host time' '2 of 2 calls · 50.0 us' '50.0 100.0% 20.0 2 - aten::linear' '30.0 1 aten::mm'
    resize 80x24;               see 'Share Self us Frame' '50.0 100.0% 20.0 - aten::linear'
    press G Enter;              see '1 of 2 calls' '▸aten::mm'
    quit
}

test_the_demo_has_stacks_and_source_lines() {
    demo job
    explore job/synthetic_rank0_ascend_pt
    press Enter Enter p;        see 'Python frames' '▸' 'model.py:' '│ return self.head'
    quit
}

# deep_job FOLDER: train.py:1 calls through FOLDER/f1.py to f30.py, which launches gemm.
deep_job() {
    {
        echo '['
        span python_function 'train.py(1): main' 1 100 200
        for i in {1..30}; do span python_function "$1/f$i.py($i): call" 1 $((100 + i)) $((200 - 2 * i)); done
        span cpu_op aten::mm 1 150 20
        launch gemm 1 155 300
        echo '{"ph": "M"}]'
    } >run.json
}

test_space_pages_through_a_stack_taller_than_the_pane() {
    SIZE=80x25
    deep_job torch
    explore run.json
    press 3 p;                  see '31 Python frames, Space unfolds' '29 library frames' '▸ train.py:1' 'Space unfold '
    press Space;                see '1-14 of 31 Python frames, Space for more' 'f30.py' 'f17.py' '… 16 more frames' \
                                    '▸ train.py:1' 'Space more'
    press Space;                see '15-28 of 31' 'f16.py' 'f3.py' '… 2 more frames' '▸ train.py:1'
    press Space;                see '29-31 of 31 Python frames, Space folds' 'f2.py' 'f1.py' '▸ train.py:1' 'Space fold '
    press Space;                see '29 library frames' 'Space unfold '
    press Space;                see '1-14 of 31'
    quit
}

test_a_folded_stack_marks_its_cut() {
    SIZE=80x25
    deep_job mine
    explore run.json
    press 3 p;                  see '▸ mine/f30.py:30' 'f16.py' '… 16 more frames'
    press Space;                see '1-15 of 31'
    press Space;                see '16-28 of 31' '▸ mine/f30.py:30' '… 14 more frames' 'f15.py' 'f3.py' '… 3 more frames'
    quit
}

test_self_time_is_counted_once() {
    traced_job
    SIZE=160x45 explore run.json
    press 4;                    see 'Self us' '500.0 93.5% 2 ' 'net.py:2' '500.0 93.5% 2 ' '500.0 93.5% 2 ' 'aten::linear' \
                                    '300.0 56.1% 1 ' 'cudaLaunchKernel' '300.0 56.1% 300.0 1 ' 'gemm' '30.0 5.6% 2 '
    press t;                    see 'Bottom-up' '300.0 56.1% 300.0 1 ' '- gemm' '300.0 56.1% 1 ' 'cudaLaunchKernel' \
                                    '300.0 56.1% 1 ' 'aten::linear' '300.0 56.1% 1 ' 'net.py:2' '200.0 37.4% 200.0 1 '
    quit
}

test_the_copied_command_prints_the_exported_stacks() {
    traced_job
    explore run.json
    press 4 Y;                  copied 'opscope stacks run.json'
    press w Enter;              see 'Wrote 4 stacks to stacks.folded'
    eval "$(clipboard)"
    expect_output "$(<stacks.folded)"
    press m Y;                  see 'No command prints layers'
    press w Enter;              see 'this file exists'
    press Enter;                see 'Wrote 4 stacks'
    expect_equal 'Linear_0;gemm 300000' "$(grep ';gemm ' stacks.folded)"
    enter 'wlayers.csv';        see 'Wrote 4 stacks to layers.csv'
    expect_equal 'stack,weight' "$(head -n 1 layers.csv)"
    quit
}

test_shared_stacks_keep_the_rank_and_step() {
    small_job 'two ranks/a' 0
    small_job 'two ranks/b' 1
    explore 'two ranks'
    press 4;                    see '6 of 6 kernels · 900.0 us'
    press r;                    see '6 of 6 kernels · 1.8 ms'
    press ']' Y;                copied "opscope stacks 'two ranks/b' --step 1"
    press w Enter;              see 'Wrote 3 stacks'
    eval "$(clipboard)"
    expect_output "$(<stacks.folded)"
    quit
}

test_work_without_a_stack_leaves_room_for_the_code() {
    {
        echo '['
        span python_function 'net.py(2): forward' 1 100 50
        span cpu_op aten::mm 1 110 20
        launch gemm 1 115 30
        span cpu_op all_reduce 2 200 100
        for i in {1..15}; do launch "reduce_$i" 2 $((200 + 5 * i)) 40; done
        echo '{"ph": "M"}]'
    } >run.json
    explore run.json
    press 4;                    see 'Total us Share Kernels Frame' '600.0 95.2% 15 + all_reduce' \
                                    '- net.py:2' '- aten::mm' '30.0 4.8% 1 gemm'
    resize 100x24;              see 'Total us Share Self us Kernels Frame' '30.0 4.8% 30.0 1 gemm'
    quit
}

test_mindspore_scopes_stand_in_for_stacks() {
    write job_ascend_ms/ASCEND_PROFILER_OUTPUT/kernel_details.csv 'Name,Type,Start Time(us),Duration(us)' \
        Default/fc/MatMul-op2,MatMul,1000,300
    explore job_ascend_ms
    press 4;                    see '(matmul)' 'm shows the time by MindSpore scope'; gone with_stack
    press m;                    see 'by layer' '- Default' '- fc' 'MatMul'
    quit
}

run_tests "$@"

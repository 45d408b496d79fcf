#!/usr/bin/env bash
# Without --full, the text report fits in 60 lines of 100 columns.
# shellcheck source=tests/lib/base.sh
. "$(dirname "$0")/../lib/base.sh"
# shellcheck source=tests/lib/ranks.sh
. "$CHECKOUT/tests/lib/ranks.sh"
# shellcheck source=tests/lib/trace.sh
. "$CHECKOUT/tests/lib/trace.sh"

# expect_fit PATH...
expect_fit() {
    opscope report "$@"
    (($(wc -l <"$STDOUT") <= 60 && $(wc -L <"$STDOUT") <= 100)) ||
        fail "$LAST_COMMAND" "$(wc -lL <"$STDOUT") lines and columns:" "$(<"$STDOUT")"
}

headings() {
    awk 'NR == 1 || blank { sub(/[,;].*| (for|in|on) .*/, ""); print } { blank = !NF }' "$STDOUT" | paste -sd '|'
}

test_a_job_has_one_step_one_plan_and_no_part_for_each_rank() {
    demo job --ranks 3 --steps 4
    expect_fit job
    expect_equal 'The job|Plan|Ranks by their excess over the median|Kernels by class|Other findings|Not checked|--full gives the rest' \
        "$(headings)"
    expect_in_output 'Mean of 4 steps of synthetic_rank1_ascend_pt: '
    expect_equal '3 3' "$(grep -c '^  Fix' "$STDOUT") $(grep -c '^    Advice' "$STDOUT")"
    opscope report job --full
    expect_equal 3 "$(grep -c '^synthetic_rank' "$STDOUT")"
}

test_a_list_that_is_cut_says_by_how_much() {
    local unchecked
    job_with_slow_rank
    query job checks reason --where 'status = not_checked' --where 'rank = 2'
    unchecked=$(tail -n +2 "$STDOUT" | sort -u | wc -l)
    expect_fit job
    expect_equal "$unchecked" "$(sed '1,/^Not checked/d' "$STDOUT" | awk '/^  and [0-9]+ more/ { n += $2; next } /^  [^ ]/ { n++ } END { print n }')"
    expect_in_output ' more'
}

test_many_unrelated_profiles_are_a_table() {
    local each
    for each in {1..14}; do loader_trace "many/$each.json" $((each * 1000)); done
    expect_fit many --window 1..900000
    expect_in_output 'Profiles, 12 of 14'
    expect_fit many/{1,2,3}.json
}

test_long_names_wide_characters_and_large_numbers_fit() {
    local name rank
    name=$(printf '矩%.0s' {1..70})
    for rank in 0 1 2; do timed_rank $rank $((99000000000 + rank * 9000000000)):100:$((19000000000 - rank * 9000000000)); done
    mv job/r2_ascend_pt "job/${name}_ascend_pt"
    expect_fit job
    expect_in_output ' slow '
    kernel_table "$name/$name.csv" "$name" b
    expect_fit "$name/$name.csv" "job/${name}_ascend_pt"
}

test_without_a_plan_the_findings_lead() {
    loader_trace run.json
    expect_fit run.json --window 1000..61000
    expect_in_output $'(dataloader, high, up to '
    expect_in_output '    Advice: Keep the data local'
}

test_rules_of_another_vendor_are_not_listed() {
    loader_trace run.json
    opscope report run.json --full
    expect_lacks "$(<"$STDOUT")" aicpu
    expect_lacks "$(<"$STDOUT")" Scene
    query run.json checks rule --where 'rule in (aicpu, free)'
    expect_rows free
    kernel_table k.csv a
    query k.csv checks rule --where 'rule = aicpu'
    expect_rows aicpu
}

test_the_peak_of_memory_has_a_line() {
    kernel_table p/ASCEND_PROFILER_OUTPUT/kernel_details.csv a
    write p/ASCEND_PROFILER_OUTPUT/memory_record.csv 'Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type' \
        PTA,10,2048,3072,NPU:0
    expect_fit p --device-memory 4GiB
    expect_in_output 'Memory: peak 2 GiB, 3 GiB reserved, 2 GiB headroom'
}

test_the_samples_fit() {
    need_samples
    local path
    for path in ascend-llm ascend-cluster/pipeline-16 ascend-pt-text ascend-wild kineto/loader_fix cases/busy_expert; do
        expect_fit "$OPSCOPE_SAMPLES/$path"
        expect_in_output '--full gives the rest'
    done
}

test_a_jobs_memory_is_that_of_its_fullest_rank() {
    local rank
    job_with_slow_rank
    for rank in 0 1 2; do
        write job/r${rank}_ascend_pt/ASCEND_PROFILER_OUTPUT/memory_record.csv \
            'Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type' "PTA,10,$((rank == 1 ? 4096 : 1024)),5120,NPU:0"
    done
    expect_fit job
    expect_in_output 'Memory of r1_ascend_pt, the fullest of 3: peak 4 GiB'
}

test_one_profile_lists_neither_the_rules_of_a_job_nor_another_vendors_files() {
    loader_trace run.json
    expect_fit run.json
    expect_in_output 'env: needs'
    expect_equal '' "$(grep -E 'Ascend|slow-rank|pipeline-bubble|compare ranks' "$STDOUT" || true)"
    loader_trace rank3.json
    expect_fit rank3.json
    expect_in_output 'the rules that compare ranks: open the folder'
    opscope report run.json --full
    expect_in_output pipeline-bubble
}

test_runs_with_like_kernels_lead_with_their_steps() {
    loader_trace runs/after.json 1000 && loader_trace runs/before.json 20000
    expect_fit runs
    expect_equal 'Profiles|The variants' "$(headings | cut -d'|' -f1,2)"
    expect_in_output '30,000.000  data'
}

test_runs_of_a_model_name_no_fastest_kernel_and_their_summary_leads_alike() {
    local run i
    for run in 1 2; do
        {
            span user_annotation 'ProfilerStep#1' 1 100 9000
            for i in {a..m}; do
                launch 1 $((100 + 36#$i)) $((36#$i)) && kernel "kernel_$i" $((36#$i * 100)) $((10 * run)) $((36#$i))
            done
        } | kineto runs/run$run.json
    done
    opscope report runs --full
    expect_in_output 'The variants'
    opscope summarize runs -o runs.opscope
    for run in runs runs.opscope; do
        expect_fit $run
        expect_equal 'Profiles|  opscope diff compares two of them' "$(headings | cut -d'|' -f1,2)"
    done
}

test_a_warm_up_and_kernels_outside_the_steps_are_named() {
    local step
    {
        kernel early 10 5
        for step in 1 2 3 4; do
            span user_annotation "ProfilerStep#$step" 1 $((step > 1 ? 4000 + step * 1000 : 1000)) $((step > 1 ? 1000 : 5000))
            launch 1 $((4001 + step * 1000)) $step && kernel sgemm $((4100 + step * 1000)) 900 $step
        done
    } | kineto t.json
    expect_fit t.json
    expect_in_output 'Mean of 4 steps: 2.0 ms'
    expect_in_output 'Without the warm-up (--step 2..) the mean step is 1.0 ms'
    expect_in_output '; 1 of them ran outside the steps'
    expect_fit t.json --step 2..
    expect_lacks "$(<"$STDOUT")" warm-up
}

test_transfers_are_said_to_include_waits_until_another_rank_tells_them_apart() {
    local note='Transfers include any wait for other ranks' rank
    job_with_slow_rank
    expect_fit job --rank 0
    expect_in_output "$note"
    mkdir apart
    for rank in 0 1 2 3; do opscope summarize job --rank $rank -o apart/$rank.opscope; done
    for rank in job apart; do
        opscope report $rank --full
        expect_lacks "$(<"$STDOUT")" "$note"
    done
}

run_tests "$@"

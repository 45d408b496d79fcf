#!/usr/bin/env bash
# Summaries give the figures of their profiles, or say where those are.
# shellcheck source=tests/lib/base.sh
. "$(dirname "$0")/../lib/base.sh"
# shellcheck source=tests/lib/ranks.sh
. "$CHECKOUT/tests/lib/ranks.sh"
# shellcheck source=tests/lib/same.sh
. "$CHECKOUT/tests/lib/same.sh"

# Variants need the kernels themselves.
report_without_variants() {
    need_program jq
    opscope report "$1" --format json
    expect_json '.profiles | length > 0' true
    jq 'del(.winner, .variants)' "$STDOUT"
}

# edit FILE SQL
edit() {
    need_program sqlite3
    run 0 sqlite3 "$1" "$2"
}

# One summary for each rank of job_with_slow_rank.
# expect_report_of_job PATH: of ranks that were summarised apart, the plan has the same figures, as estimates.
expect_report_of_job() {
    local full
    answer "$PWD/job" report @
    full=$(sed '/^  Fix /s/: saves /&an estimated /' "$STDOUT")
    answer "$1" report @
    expect_output "$full"
}

summarised_job() {
    local rank
    job_with_slow_rank
    mkdir summaries
    for rank in 0 1 2 3; do
        opscope summarize "$(rank_folder $rank)" -o "summaries/$rank.opscope"
    done
}

test_the_demo_gives_the_same_figures() {
    local by job=$PWD/job
    demo job --ranks 3 --steps 2
    sed -i 's/8\.3\.RC1/8.3.RC2/' job/*/profiler_info_1.json
    opscope summarize job -o s.opscope
    expect_same_tables "$job" s.opscope profiles ranks rank_steps arrivals rank_links steps op_types findings checks settings
    expect_same "$job" s.opscope query @ -t steps --columns rank,step,wall_time,preparing,mark --step 11..
    expect_same "$job" s.opscope query @ -t op_types --columns op_type,p99_time,variance --step 10
    expect_same "$job" s.opscope query @ -t ranks --columns rank,wall_time,deviation,reason --step 11
    expect_same "$job" s.opscope sql @ 'SELECT rank, sum(total_time_ns) FROM op_types GROUP BY rank'
    expect_same "$job" s.opscope report @ --format json
    expect_same "$job" s.opscope report @ --step 11 --rank 1
    for by in category type name shape source range host_op collective comm_task allocation memory setting; do
        expect_same "$job" s.opscope diff @ @ --by $by --base-rank 0 --new-rank 1 --new-step 11 --format csv
    done
    for by in type name shape source range; do
        expect_same "$job" s.opscope diff @ @ --by $by --base-rank 0 --new-rank 1 --new-step 11 --format csv \
            --columns base_tflops,new_mfu,delta_idle_before
    done
    expect_same "$job" s.opscope diff @ @ --base-rank 0 --new-rank 1
    opscope diff job s.opscope --fail-above 0
    query s.opscope ranks rank --where 'verdict = slow'
    expect_rows 1
}

test_the_samples_give_the_same_figures() {
    need_samples
    local sample
    for sample in "$OPSCOPE_SAMPLES"/*/; do
        sample=$(realpath "$sample")
        opscope summarize "$sample" -o s.opscope
        expect_equal "$(report_without_variants "$sample")" "$(report_without_variants s.opscope)"
        expect_same_tables "$sample" s.opscope ranks
        [[ $sample == */ascend-cluster ]] || expect_same_tables "$sample" s.opscope steps
        [[ $sample != */@(ascend-cluster|ascend-llm|ascend-pt-db|ascend-pt-text|mindspore) ]] ||
            expect_same_tables "$sample" s.opscope rank_links
    done
    opscope summarize "$OPSCOPE_SAMPLES/ascend-pt-level0" -o level0.opscope
    opscope summarize "$OPSCOPE_SAMPLES/ascend-pt-text" -o text.opscope
    answer "$OPSCOPE_SAMPLES/ascend-pt-text" diff @ "$OPSCOPE_SAMPLES/ascend-pt-level0" --rank 0 --format csv
    cp "$STDOUT" from_profiles
    answer text.opscope diff @ level0.opscope --rank 0 --format csv
    expect_output <from_profiles
}

test_rank_5_of_the_grown_job_is_slow_either_way() {
    local path
    need_samples
    need_program python3
    run 0 "$OPSCOPE_SAMPLES/../tools/big-profile" ranks 6 job
    opscope summarize job -o s.opscope
    for path in job s.opscope; do
        query $path ranks rank --where 'verdict = slow'
        expect_rows 5
    done
}

test_a_folder_of_them_is_one_job_and_merges_as_a_tree() {
    summarised_job
    opscope summarize summaries/{0,1}.opscope -o low.opscope
    opscope summarize summaries/{2,3}.opscope -o high.opscope
    opscope summarize high.opscope low.opscope -o all.opscope
    expect_report_of_job summaries
    expect_report_of_job all.opscope
    opscope query low.opscope "$(rank_folder 2)" summaries/3.opscope -t ranks --columns rank,verdict --format csv
    expect_rows 0, 1, 2,slow 3,
}

test_stages_and_links_are_compared_across_summaries() {
    local rank
    two_stages 231000 400000
    mkdir summaries
    for rank in 0 1 2 3; do opscope summarize job --rank $rank -o summaries/$rank.opscope; done
    expect_same_tables "$PWD/job" summaries ranks
    query job findings rank,rule,severity,title,time_at_stake,evidence,advice
    mv "$STDOUT" of_job
    query summaries findings rank,rule,severity,title,time_at_stake,evidence,advice
    expect_output <of_job
    # Only a summary of all the ranks can hold a replay of them together.
    query summaries findings basis --where 'rule = "stage-imbalance"'
    expect_rows estimate
    opscope summarize job -o job.opscope
    expect_same_tables "$PWD/job" job.opscope findings plan causes
    rm -r job
    ring 80 20
    opscope summarize job -o ring.opscope
    query ring.opscope rank_links src_rank,dst_rank --where 'verdict = slow'
    expect_rows 1,2
}

test_a_rank_given_twice_is_counted_once() {
    summarised_job
    cp summaries/2.opscope again.opscope
    opscope query summaries again.opscope -t ranks --columns rank,verdict --format csv
    expect_rows 0, 1, 2,slow 3,
    expect_in_stderr "again.opscope: $(uname -n):$PWD/$(rank_folder 2) is already open, and is counted once"
    opscope query summaries/2.opscope "$(rank_folder 2)" -t kernels --columns op_type --limit 1 --format csv
    expect_rows MatMul
}

test_the_same_path_on_two_hosts_is_two_profiles() {
    kernel_table k.csv a
    opscope summarize k.csv -o a.opscope
    cp a.opscope b.opscope
    edit a.opscope "UPDATE profiles SET holder = 'a', path = '/data/k.csv'"
    edit b.opscope "UPDATE profiles SET holder = 'b', path = '/data/k.csv'"
    opscope scan a.opscope b.opscope --columns profile --format csv
    expect_rows a:/data/k.csv b:/data/k.csv
}

test_what_needs_the_full_profile_names_its_host_and_path() {
    local asked words
    summarised_job
    for asked in 'query -t kernels' stacks 'query -t evidence@free' 'query -t op_types --step 1..2' 'report --step 7' \
        'query -t steps --window 1..2' 'query -t cluster_link' 'report --split-at matmul' 'report --raw' \
        'report --peak-tflops 300' 'report --library x'; do
        read -ra words <<<"$asked"
        opscope_fails 1 "${words[@]}" summaries/2.opscope
        expect_in_stderr "needs the full profile, and this is a summary of $(uname -n):$PWD/$(rank_folder 2)"
    done
    opscope_fails 2 query summaries/2.opscope -t l2_cache
    expect_in_stderr "$(uname -n):$PWD/$(rank_folder 2)"
    query summaries/2.opscope op_types op_type,task_wait_time
    expect_rows MatMul,
    expect_in_stderr 'the column task_wait_time needs the full profile'
}

test_types_are_kept_by_step_up_to_16_steps() {
    local steps
    mapfile -t steps < <(seq -f '%g:1:1' 17)
    timed_rank 0 "${steps[@]:0:16}"
    timed_rank 1 "${steps[@]}"
    opscope summarize job -o s.opscope
    query s.opscope op_types rank,total_time --step 16
    expect_rows 0,16.000
    expect_in_stderr 'at most 16: step 16 needs the full profile'
    query s.opscope steps rank,computing --step 16
    expect_rows 0,16.000 1,16.000
}

test_a_split_is_made_when_summarising() {
    kernel_table k.csv a b a b a
    opscope summarize k.csv --split-at '^a$' -o s.opscope
    query s.opscope steps step,span
    expect_rows 1,11.000 2,11.000 3,1.000
    expect_in_stderr 'summarised with --split-at "^a$"'
}

test_a_notice_is_stored_with_its_own_rank() {
    job_with_slow_rank
    local rank jobs
    for rank in 0 1 2; do
        echo '2,cut,MatMul' >>"$(rank_folder $rank)/ASCEND_PROFILER_OUTPUT/kernel_details.csv"
    done
    for jobs in 1 4; do
        opscope summarize job -o "s$jobs.opscope" --jobs $jobs
        for rank in 0 1 2; do
            opscope query "s$jobs.opscope" --rank $rank -t op_types
            expect_equal "$(grep -o 'r[0-9]_ascend_pt' "$STDERR" | sort -u)" "r${rank}_ascend_pt"
        done
    done
}

# The job's plan runs the rules, and so is the first to read the counters.
test_what_the_plan_notes_is_stored_with_each_rank() {
    job_with_slow_rank
    local rank jobs
    for rank in 0 1 2 3; do
        sed -i '1s/$/,aic_mac_ratio/; 2,$s/$/,-3/' "$(rank_folder $rank)/ASCEND_PROFILER_OUTPUT/kernel_details.csv"
    done
    for jobs in 1 2 4; do
        opscope summarize job -o "s$jobs.opscope" --jobs $jobs
        opscope query "s$jobs.opscope" -t notices --where 'message ~ aic_mac_ratio' --columns file
        expect_equal "$(grep -o 'r[0-9]_ascend_pt' "$STDOUT" | xargs)" 'r0_ascend_pt r1_ascend_pt r2_ascend_pt r3_ascend_pt'
    done
}

test_the_job_is_planned_once_and_once_for_each_step() {
    job_with_slow_rank
    opscope summarize job -o s.opscope --debug
    expect_equal "$(grep -c 'made a plan for the job' "$STDERR")" 3
}

test_notices_and_faults_travel() {
    job_with_slow_rank
    echo '2,cut,MatMul' >>"$(rank_folder 0)/ASCEND_PROFILER_OUTPUT/kernel_details.csv"
    rank_file 1 kernel_details.csv 'not,a' 'kernel,table'
    query job ranks rank,status,reason
    local rows notice
    rows=$(<"$STDOUT") notice=$(grep 'r0_ascend_pt.*kernel_details.csv' "$STDERR")
    opscope summarize job -o s.opscope
    rm -r job
    query s.opscope ranks rank,status,reason
    expect_output "$rows"
    expect_in_stderr "$notice"
}

test_the_file_is_whole_private_and_outside_the_profile() {
    job_with_slow_rank
    local before
    before=$(find job -type f -printf '%p %s %T@\n' | sort)
    opscope summarize job -o s.opscope
    expect_equal 640 "$(stat -c %a s.opscope)"
    opscope summarize job --jobs 1 -o -
    cp "$STDOUT" piped
    expect_same s.opscope piped report @
    opscope_fails 2 summarize job -o "$(rank_folder 1)/ASCEND_PROFILER_OUTPUT/s.opscope"
    expect_in_stderr 'is inside the profile r1_ascend_pt'
    opscope_fails 2 summarize s.opscope -o s.opscope
    opscope_fails 2 summarize job
    opscope_fails 2 summarize job --step 1 -o s.opscope
    opscope_fails 1 summarize job -o /dev/full
    TMPDIR=$PWD/nowhere opscope_fails 1 summarize job -o s.opscope
    expect_in_stderr 'cannot write a scratch file in'
    opscope_fails 1 summarize job --max-memory 1KB -o new.opscope
    expect_equal 'job piped s.opscope' "$(echo *)"
    expect_equal "$before" "$(find job -type f -printf '%p %s %T@\n' | sort)"
    expect_same s.opscope piped report @
}

# The figures are those that the synthetic job itself gave, when the file was made. Never make it again.
test_a_version_1_file_opens() {
    local file=$CHECKOUT/tests/summary/version1.opscope
    query "$file" ranks rank,span,computing,verdict
    expect_rows 0,72328.356,46996.239, 1,72266.812,54697.583,slow 2,72331.123,47087.761,
    expect_in_stderr 'this profile is synthetic'
    query "$file" steps step,span,free,wall_time --rank 1
    expect_rows 10,78218.944,21094.294,79027.997 11,66314.680,9191.735,67124.905
    query "$file" op_types op_type,count,total_time,p99_time --rank 1 --step 11 --limit 2
    expect_rows MatMulV2,51,29584.706,5340.514 TransData,96,7739.327,235.242
    query "$file" findings rule,time_at_stake --rank 1 --limit 3
    expect_rows free,31102.085 conversion,17310.016 seq-host,15471.009
    opscope diff "$file" "$file" --base-rank 0 --new-rank 1 --by source --limit 1 --format csv
    expect_rows /data/synthetic/run1/job/model.py:46,24,72,15040.249,21371.122,6330.873,42.092874,
    opscope diff "$file" "$file" --base-rank 0 --new-rank 1
    opscope diff "$file" "$file" --rank 0 --columns op_type,base_tflops --limit 1 --format csv
    expect_rows MatMulV2,
    expect_in_stderr 'the column tflops needs the full profile'
    opscope summarize "$file" -o merged.opscope
    opscope report merged.opscope --rank 1 --format json
    expect_json '.profiles[0] | [.kernels, .kernel_time, .matmul_tflops]' '[704,124929.224,226.148169]'
}

# It has no periods. These are what the synthetic job that it was made from gives.
test_a_version_1_file_gets_its_periods() {
    local file=$CHECKOUT/tests/summary/version1.opscope
    query "$file" steps step,period,gap,mark --rank 1
    expect_rows 10,78942.560,723.616, 11,67130.736,816.056,
    expect_in_stderr 'periods are worked out from its spans, and its findings were judged against spans'
    query "$file" ranks period,gap --where 'rank = 1'
    expect_rows 73036.648,769.836
    opscope diff "$file" "$file" --fail-above 0
}

test_what_a_later_release_adds_does_no_harm() {
    summarised_job
    edit summaries/2.opscope "CREATE TABLE later (a); ALTER TABLE profiles ADD COLUMN later;
        INSERT INTO parts (profile, name, error, message) VALUES (0, 'later', 'no_data', 'none')"
    expect_report_of_job summaries
    opscope summarize summaries -o all.opscope
    edit all.opscope "SELECT count(*) FROM parts WHERE name = 'later'"
    expect_output 1
}

# The trace's verdicts in place of the kernels' lack most of those rules.
test_a_rule_that_the_summary_lacks_is_not_checked() {
    summarised_job
    query summaries/2.opscope checks status --where 'rule = aicpu'
    expect_lacks "$(<"$STDOUT")" not_checked
    edit summaries/2.opscope "DELETE FROM parts WHERE name = 'kernel_verdicts';
        INSERT INTO parts SELECT id + 1000, profile, 'kernel_verdicts', step, origin, error, message FROM parts
            WHERE name = 'trace_verdicts';
        INSERT INTO cells SELECT part + 1000, size, data FROM cells"
    query summaries/2.opscope checks status,reason --where 'rule = aicpu'
    expect_rows "not_checked,\"the summary is older than this rule; summarize $(uname -n):$PWD/$(rank_folder 2) again\""
}

test_a_bad_file_is_refused_alone_and_a_row_among_others() {
    local name
    summarised_job
    rm summaries/0.opscope
    : >empty.opscope
    echo 'Welcome to node 1' | cat - summaries/1.opscope >text.opscope
    head -c 50 summaries/1.opscope >stub.opscope
    head -c -1 summaries/1.opscope >cut.opscope
    edit foreign.opscope 'CREATE TABLE profiles (id)'
    for name in newer gutted; do cp summaries/1.opscope $name.opscope; done
    edit newer.opscope 'PRAGMA user_version = 3'
    edit gutted.opscope 'DROP TABLE parts'
    local -A reasons=([empty]='is empty' [text]='does not start as a SQLite file' [stub]='is cut short' [cut]='is cut short: it has'
        [foreign]='of another application' [newer]='of version 3, and this opscope reads up to version 2' [gutted]='no such table: parts')
    for name in "${!reasons[@]}"; do
        opscope_fails 1 report "$name.opscope"
        expect_in_stderr "${reasons[$name]}"
        opscope summarize "$name.opscope" summaries -o all.opscope
        query all.opscope ranks rank,verdict,reason --where 'verdict = slow or rank is null'
        expect_in_output $'\n2,slow,'
        expect_in_output "${reasons[$name]}"
    done
}

test_damaged_cells_are_no_figures() {
    summarised_job
    edit summaries/1.opscope "UPDATE cells SET data = CAST(substr(data, 1, length(data) - 4) || 'sums' AS BLOB)"
    opscope_fails 1 query summaries/1.opscope -t op_types
    expect_in_stderr 'summaries/1.opscope: op_types is damaged'
    query summaries ranks rank,span,reason --where 'rank = 1'
    expect_in_output '1,,"no figures: summaries/1.opscope: digest_steps is damaged'
}

test_a_failed_host_and_its_missing_rank_count_once() {
    summarised_job
    : >summaries/2.opscope
    opscope report summaries
    expect_in_output '3 of at least 4 ranks are loaded'
    write "$(rank_folder 0)/profiler_metadata.json" '{"distributed_args": {"world_size": 4}}'
    opscope summarize "$(rank_folder 0)" -o summaries/0.opscope
    opscope report summaries
    expect_in_output '3 of 4 ranks are loaded'
}

test_two_captures_at_one_path_are_two_profiles() {
    timed_rank 0 1000:0:100
    opscope summarize job -o before.opscope
    timed_rank 0 2000:0:100
    opscope summarize job -o after.opscope
    opscope query before.opscope after.opscope -t ranks --columns profile,span --format csv
    expect_rows before.opscope/r0_ascend_pt,1100.000 after.opscope/r0_ascend_pt,2100.000
    opscope query before.opscope after.opscope job -t ranks --columns span --format csv
    expect_rows 1100.000 2100.000
    opscope summarize before.opscope after.opscope before.opscope -o both.opscope
    opscope sql both.opscope 'SELECT count(DISTINCT profile), sum(span_ns) FROM ranks' --format csv
    expect_rows 2,3200000
}

test_a_lifted_file_keeps_the_options_of_its_profiler() {
    kernel_table op_summary_1.csv a
    opscope summarize op_summary_1.csv -o s.opscope
    query s.opscope checks reason --where 'rule = "slow-link"'
    expect_in_output 'msprof --task-time=l1'
}

run_tests "$@"

#!/usr/bin/env bash
# A trace is split between threads, and neither its results nor its notices may show that.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# Sets $TRACE, a synthetic trace of more blocks than the ring of the scanner holds.
large_trace() {
    demo job --ranks 1 --steps 12
    TRACE=$(find job -name trace_view.json)
    (($(wc -c <"$TRACE") > 17 << 18)) || fail "the trace has only $(wc -c <"$TRACE") bytes"
}

# same_for_any_jobs PATH: leaves the last notices in $STDERR.
same_for_any_jobs() {
    local jobs
    for jobs in 1 2 8; do
        opscope stacks "$1" --jobs $jobs
        cat "$STDOUT" "$STDERR" >result$jobs
        cmp result1 result$jobs || fail "--jobs $jobs gives other stacks or notices than --jobs 1"
    done
    grep -q 'aten::' "$STDOUT" || fail 'no stack has an operator'
}

test_a_sound_trace() {
    large_trace
    same_for_any_jobs job
}

test_a_damaged_trace_plain_and_packed() {
    large_trace
    local offset
    for ((offset = 1 << 18; offset < 16 << 18; offset += (1 << 18) - 13)); do
        printf '"{\\q' | dd of="$TRACE" bs=1 seek=$offset conv=notrunc status=none
    done
    same_for_any_jobs job
    expect_in_stderr 'damaged beyond repair'
    gzip -1 <"$TRACE" | head -c -2000 >cut.json.gz
    same_for_any_jobs cut.json.gz
    expect_in_stderr 'the gzip stream is truncated'
}

run_tests "$@"

#!/usr/bin/env bash
# A trace is split between threads, and neither its results nor its notices may show that.
# How many threads there are, and how much memory, follows the process's cgroups.
# shellcheck source=tests/lib/base.sh
. "$(dirname "$0")/../lib/base.sh"

# nproc obeys these.
unset OMP_NUM_THREADS OMP_THREAD_LIMIT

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

test_rows_that_threads_write_come_in_order() {
    need_program jq
    local rows jobs
    for rows in 127 128 129 4096 4097 9000; do
        { echo 'Name,Type,Accelerator Core,Start Time(us),Duration(us)' && seq $rows | sed 's/.*/k&,Add,AI_CORE,&,1/'; } >k.csv
        for jobs in 1 3; do
            opscope query k.csv -t kernels --columns op_name --format csv --jobs $jobs
            expect_equal "$(seq -f k%g $rows)" "$(tail -n +2 "$STDOUT")"
            opscope query k.csv -t kernels --columns op_name --format json --jobs $jobs
            expect_equal "$(seq -f k%g $rows)" "$(jq -r '.object[][0]' "$STDOUT")"
        done
    done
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

# in_cgroups MEMBERSHIP...: starts opscope with these lines as /proc/self/cgroup, and cgroup/ as /sys/fs/cgroup.
in_cgroups() {
    # shellcheck disable=SC2016
    local pose='mount -n --bind cgroup /sys/fs/cgroup && mount -n --bind membership /proc/$$/cgroup && exec "$@"'
    write membership "$@"
    kernel_table k.csv k
    unshare -rm sh -c "$pose" - true || skip 'mounts in a user namespace are not allowed'
    (($(nproc) > 1)) || skip 'one core is below every quota'
    run 0 timeout 30 unshare -rm sh -c "$pose" - "$OPSCOPE" scan k.csv --debug
}

expect_threads() {
    expect_in_stderr " $(($1 < 8 ? $1 : 8)) threads"
}

# quota_v1 GROUP QUOTA PERIOD
quota_v1() {
    write "cgroup/cpu/$1/cpu.cfs_quota_us" "$2"
    write "cgroup/cpu/$1/cpu.cfs_period_us" "$3"
}

test_a_cgroup_v2_quota_is_rounded_up() {
    local row
    for row in '100000 100000=1' '1000 100000=1' '110000 100000=2' '500000 500000=1' "max 100000=$(nproc)" \
        "900000000 1000=$(nproc)" "1000 0=$(nproc)"; do
        write cgroup/pod/cpu.max "${row%=*}"
        in_cgroups 0::/pod
        expect_threads "${row#*=}"
    done
}

test_the_tightest_quota_above_a_cgroup_holds() {
    write cgroup/a/b/c/cpu.max 'max 100000'
    write cgroup/a/b/cpu.max '400000 100000'
    write cgroup/a/cpu.max '100000 100000'
    in_cgroups 0::/a/b/c
    expect_threads 1
    in_cgroups 0::/other
    expect_threads "$(nproc)"
}

test_a_cgroup_v1_quota_is_that_of_the_cpu_controller() {
    local controllers
    quota_v1 tight 250000 250000
    quota_v1 tight/inner -1 100000
    quota_v1 free -1 100000
    for controllers in cpu cpu,cpuacct cpuacct,cpu; do
        in_cgroups 5:cpuset:/free "4:$controllers:/tight/inner" 0::/
        expect_threads 1
        in_cgroups 5:cpuset:/tight "4:$controllers:/free" 0::/tight
        expect_threads "$(nproc)"
    done
}

test_a_container_that_sees_its_cgroup_as_the_root() {
    quota_v1 . 100000 100000
    in_cgroups 4:cpu,cpuacct:/docker/abc
    expect_threads 1
}

test_a_cgroup_outside_the_namespace_sets_no_quota() {
    write cgroup/cpu.max '100000 100000'
    in_cgroups 0::/../..
    expect_threads "$(nproc)"
}

test_the_memory_budget_is_half_the_room_in_the_cgroups() {
    write cgroup/a/b/memory.max max
    write cgroup/a/memory.max $((100 << 20))
    write cgroup/a/memory.stat "anon $((20 << 20))" "file $((70 << 20))"
    in_cgroups 0::/a/b
    expect_in_stderr 'memory budget 40 MiB'
    write cgroup/memory/c/memory.limit_in_bytes $((64 << 20))
    write cgroup/memory/c/memory.stat 'rss 0' "total_rss $((4 << 20))"
    in_cgroups 3:memory:/c
    expect_in_stderr 'memory budget 30 MiB'
}

run_tests "$@"

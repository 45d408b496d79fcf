# shellcheck shell=bash
# What every test script shares. A script sources this file, defines test_* functions and calls run_tests:
#
#   test_a_missing_path_is_an_error() {
#       opscope_fails 1 scan nowhere
#       expect_in_stderr 'nowhere: No such file or directory'
#   }
#   run_tests "$@"
#
# Each test runs in a subshell under `set -e`, in an empty folder of its own.
# `bash SCRIPT WORD` runs only the tests whose name holds WORD.
#
# OPSCOPE and OPSCOPE_DEMO name the programs, OPSCOPE_SAMPLES the folder of real profiles.

CHECKOUT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
OPSCOPE=$(realpath -ms "${OPSCOPE:-$CHECKOUT/build/opscope}")
OPSCOPE_DEMO=$(realpath -ms "${OPSCOPE_DEMO:-$CHECKOUT/build/opscope-demo}")
OPSCOPE_SAMPLES=$(realpath -m "${OPSCOPE_SAMPLES:-$CHECKOUT/../shared/samples}")
export LC_ALL=C.UTF-8 XDG_CONFIG_HOME=/nonexistent

# Verdicts are files, so that one reached inside a pipeline or $(...) still counts.

fail() {
    printf '%s\n' "$@" >>"$TEST_STATE/failure"
    local frame
    for ((frame = 1; frame < ${#FUNCNAME[@]}; frame++)); do
        [[ ${FUNCNAME[frame]} != test_* ]] ||
            echo "at ${BASH_SOURCE[frame]}:${BASH_LINENO[frame - 1]}" >>"$TEST_STATE/failure"
    done
    exit 1
}

skip() {
    echo "$1" >"$TEST_STATE/skip"
    exit 0
}

# at_exit COMMAND: runs it when the test ends, before those given earlier.
at_exit() {
    AT_EXIT="$1; ${AT_EXIT-}"
    # shellcheck disable=SC2064
    trap "$AT_EXIT" EXIT
}

need_samples() {
    [[ -d $OPSCOPE_SAMPLES ]] || skip "no samples at $OPSCOPE_SAMPLES (set OPSCOPE_SAMPLES)"
}

need_program() {
    type -P "$1" >/dev/null || skip "$1 is not installed"
}

# Running the programs. What they print is left in the files $STDOUT and $STDERR.

# run STATUS COMMAND...: fails the test unless COMMAND exits with STATUS.
run() {
    local expected=$1 status=0
    shift
    LAST_COMMAND=${*/#"$OPSCOPE"/opscope}
    "$@" >"$STDOUT" 2>"$STDERR" </dev/null || status=$?
    ((status == expected)) || fail "$LAST_COMMAND" "exit status $status, expected $expected" "$(<"$STDERR")"
}

# With every notice on standard error, so that expect_no_stderr misses none.
opscope() {
    opscope_fails 0 "$@"
}

# opscope_fails STATUS ARGUMENT...
opscope_fails() {
    if [[ ${2-} == --complete ]]; then run "$1" "$OPSCOPE" "${@:2}"; else run "$1" "$OPSCOPE" --verbose "${@:2}"; fi
}

# demo DIR [OPTION...]: generates a synthetic job. Its tallies are the output.
demo() {
    run 0 "$OPSCOPE_DEMO" "$@"
}

# query PATH TABLE COLUMNS [OPTION...]: those columns as CSV, for expect_rows.
query() {
    opscope query "$1" -t "$2" --columns "$3" --format csv "${@:4}"
}

# Inputs.

# write FILE [LINE...]: these lines, or else standard input, in a file whose folders are made as needed.
write() {
    [[ $1 != */* ]] || mkdir -p "${1%/*}"
    if (($# > 1)); then printf '%s\n' "${@:2}"; else cat; fi >"$1"
}

# kernel_table FILE NAME...: kernels of 1 us that start 10 us apart.
kernel_table() {
    local name start=0 rows=()
    for name in "${@:2}"; do
        rows+=("$name,Add,AI_CORE,$((start += 10)),1")
    done
    write "$1" 'Name,Type,Accelerator Core,Start Time(us),Duration(us)' "${rows[@]}"
}

# little_endian VALUE:BYTES...
little_endian() {
    local field i escapes=''
    for field; do
        for ((i = 0; i < ${field#*:}; i++)); do
            printf -v escapes '%s\\x%02x' "$escapes" $((${field%:*} >> 8 * i & 255))
        done
    done
    printf '%b' "$escapes"
}

# Every file below the folders, with its size and modification time.
snapshot() {
    find "$@" -printf '%p %s %T@\n' | sort
}

# Assertions.

# expect_equal EXPECTED ACTUAL
expect_equal() {
    [[ $1 == "$2" ]] || fail "${LAST_COMMAND-}" \
        "$(diff -U 100 --label expected --label actual <(printf '%s\n' "$1") <(printf '%s\n' "$2") | head -n 120)"
}

# expect_contains TEXT PART
expect_contains() {
    [[ $1 == *"$2"* ]] || fail "${LAST_COMMAND-}" "expected to find: $2" "in:" "$1"
}

# expect_lacks TEXT PART
expect_lacks() {
    [[ $1 != *"$2"* ]] || fail "${LAST_COMMAND-}" "expected not to find: $2" "in:" "$1"
}

# expect_output [LINE...]: the whole output is these lines, or else standard input.
expect_output() {
    if (($# > 0)); then
        expect_equal "$(printf '%s\n' "$@")" "$(<"$STDOUT")"
    else
        expect_equal "$(cat)" "$(<"$STDOUT")"
    fi
}

# expect_rows [ROW...]: the same for the lines below the header. No argument means no row.
expect_rows() {
    expect_equal "$(printf '%s\n' "$@")" "$(tail -n +2 "$STDOUT")"
}

expect_in_output() {
    expect_contains "$(<"$STDOUT")" "$1"
}

expect_in_stderr() {
    expect_contains "$(<"$STDERR")" "$1"
}

expect_no_stderr() {
    expect_equal "" "$(<"$STDERR")"
}

# expect_json FILTER EXPECTED: what jq makes of the output, on one line.
expect_json() {
    need_program jq
    expect_equal "$2" "$(jq -c "$1" "$STDOUT" 2>&1)"
}

# The runner.

run_test() {
    # Sanitizers write to files and use a status of their own, so no expected failure can hide a report.
    local reports=log_path=$TEST_STATE/sanitizer:exitcode=99
    export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}$reports
    export TSAN_OPTIONS=${TSAN_OPTIONS:+$TSAN_OPTIONS:}$reports
    export UBSAN_OPTIONS=${UBSAN_OPTIONS:+$UBSAN_OPTIONS:}halt_on_error=1:$reports
    STDOUT=$TEST_STATE/stdout STDERR=$TEST_STATE/stderr
    set -eEu
    trap 'fail "status $? from: $BASH_COMMAND"' ERR
    cd "$TEST_STATE/work"
    "$1"
}

run_tests() {
    local name number=0 failures=0 status
    TEST_ROOT=$(realpath "$(mktemp -d)") || exit
    trap 'chmod -R u+rwX "$TEST_ROOT"; rm -rf "$TEST_ROOT"' EXIT
    for name in $(compgen -A function test_); do
        [[ $name == *"${1-}"* ]] || continue
        TEST_STATE=$TEST_ROOT/$((++number))
        mkdir -p "$TEST_STATE/work"
        (run_test "$name") >"$TEST_STATE/log" 2>&1 </dev/null
        status=$?
        if ((status != 0)) || [[ -e $TEST_STATE/failure ]] || compgen -G "$TEST_STATE/sanitizer*" >/dev/null; then
            echo "not ok $number - ${name#test_}"
            cat "$TEST_STATE"/{failure,log,sanitizer*} 2>/dev/null | sed 's/^/# /'
            ((++failures))
        elif [[ -e $TEST_STATE/skip ]]; then
            echo "ok $number - ${name#test_} # SKIP $(<"$TEST_STATE/skip")"
        else
            echo "ok $number - ${name#test_}"
        fi
    done
    echo "1..$number"
    ((failures == 0))
}

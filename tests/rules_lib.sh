# shellcheck shell=bash
# Small Ascend profiles on which to check one rule. Times are in microseconds.
# shellcheck source=tests/trace_lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/trace_lib.sh"

# expect_status PATH RULE STATUS [OPTION...]
expect_status() {
    query "$1" checks status --where "rule = \"$2\"" "${@:4}"
    expect_rows "$3"
}

# expect_stake PATH RULE STAKE [OPTION...]
expect_stake() {
    query "$1" findings time_at_stake --where "rule = \"$2\"" "${@:4}"
    expect_rows "$3"
}

# evidence PATH RULE COLUMNS [OPTION...]
evidence() {
    query "$1" "evidence@$2" "$3" --where 'stake is not null' "${@:4}"
}

# describe PATH RULE: all that its finding says is the output.
describe() {
    query "$1" findings title,evidence,advice --where "rule = \"$2\""
}

# profile NAME [KERNEL_ROW...]: with the events on standard input as its trace. By default the device works
# from 1,000 to 2,000 and from 100,000 to 101,000, so the span is 100,000.
profile() {
    local rows=("${@:2}")
    (($# > 1)) || rows=('a,Add,AI_CORE,1000,1000' 'b,Add,AI_CORE,100000,1000')
    write "$1/ASCEND_PROFILER_OUTPUT/kernel_details.csv" 'Name,Type,Accelerator Core,Start Time(us),Duration(us)' "${rows[@]}"
    { cat && name_lane process 8 0 CANN; } | bare_array "$1/ASCEND_PROFILER_OUTPUT/trace_view.json"
}

# call NAME START DURATION [THREAD]
call() {
    echo "{\"ph\": \"X\", \"name\": \"$1\", \"pid\": 8, \"tid\": ${4-1}, \"ts\": \"$2\", \"dur\": $3}"
}

# repeat COUNT FIRST_START SPACING DURATION COMMAND...: runs COMMAND START DURATION.
repeat() {
    local i
    for ((i = 0; i < $1; i++)); do
        "${@:5}" $(($2 + i * $3)) "$4"
    done
}

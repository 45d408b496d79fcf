#!/usr/bin/env bash
# Measures opscope beside DuckDB on a table of a million kernels and on a trace of 1 GB.
# `make bench` runs it.
#
#     tools/bench/run.sh BUILD_DIR SOURCE_DIR
#
# BENCH_DIR      where the input is made, once (default: BUILD_DIR/bench)
# BENCH_THREADS  for both programs (default: the usable cores, at most 8)
# BENCH_CASE     the number of the one case to run
# DUCKDB         the DuckDB command-line program
#
# A missed target is reported. Only a program that fails, or answers that differ, fail the run.
# To add a case, write a function whose name starts with case_.
set -euo pipefail
export LC_ALL=C

die() {
    echo "bench: $*" >&2
    exit 1
}

[ $# -eq 2 ] || die "usage: $0 BUILD_DIR SOURCE_DIR"
build=$1
source_dir=$2
bench_dir=${BENCH_DIR:-$build/bench}
profile=$bench_dir/kernels
traced=$bench_dir/trace
threads=${BENCH_THREADS:-$(($(nproc) < 8 ? $(nproc) : 8))}
runs=5

find_duckdb() {
    local own=$bench_dir/duckdb
    duckdb=${DUCKDB:-$(command -v duckdb || echo "$own/bin/duckdb")}
    if [ "$duckdb" = "$own/bin/duckdb" ] && [ ! -x "$duckdb" ] && command -v micromamba >/dev/null; then
        micromamba create -y -p "$(realpath -m "$own")" -c conda-forge duckdb-cli >&2
    fi
    command -v "$duckdb" >/dev/null ||
        die "DuckDB is missing: install its command-line program (conda-forge's duckdb-cli) and put it on" \
            "PATH or in \$DUCKDB, or install micromamba and this script will fetch it"
}

# make_input FOLDER KIND SIZE DEMO_OPTION...
# The input gets its name only when whole, so that an interrupted run leaves none.
make_input() {
    local grow=$source_dir/../shared/tools/big-profile draft=$1.draft
    [ ! -d "$1" ] || return 0
    echo "bench: making the input in $1" >&2
    rm -rf "$draft"
    if [ -x "$grow" ]; then
        "$grow" "$2" "$3" "$draft" >/dev/null
    else
        "$build/opscope-demo" "$draft" --ranks 1 "${@:4}" >/dev/null
    fi
    mv "$draft" "$1"
}

describe_setting() {
    local origin="grown from a real capture"
    [[ ${csv#"$profile"} != *synthetic* ]] || origin=synthetic
    echo "CPU      $(lscpu | awk -F': *' '/^Model name/ && !seen++ { print $2 }'), $threads threads"
    echo "Programs $("$build/opscope" --version), DuckDB $("$duckdb" --version)"
    echo "Input    $((csv_bytes / 1000000)) MB, $(wc -l <"$csv") lines, $origin"
    echo "Method   warm cache, alternating runs, median of $runs"
    echo
}

# measure NAME COMMAND...: one run. It adds a line to NAME.ms and NAME.kib, and leaves its output in NAME.out.
measure() {
    local name=$work/$1 started
    shift
    started=$(date +%s%N)
    "$gnu_time" -f %M -a -o "$name.kib" "$@" >"$name.out" 2>"$name.err" ||
        die "$1 failed: $(cat "$name.err")"
    echo $((($(date +%s%N) - started) / 1000000)) >>"$name.ms"
}

measure_opscope() {
    measure "$1" "$build/opscope" query "$profile" --jobs "$threads" "${@:2}"
}

measure_duckdb() {
    measure "$1" "$duckdb" -init /dev/null -batch -csv -noheader -c "SET threads = $threads; $2"
}

median() {
    sort -n | sed -n "$(((runs + 1) / 2))p"
}

ms_of() {
    median <"$work/$1.ms"
}

bytes_of() {
    echo $(($(median <"$work/$1.kib") * 1024))
}

# row CASE TIME MEMORY TARGET VERDICT
row() {
    printf '%-34s %9s %11s  %-30s %s\n' "$1" "$2" "${3-}" "${4-}" "${5-}" | sed 's/ *$//'
}

# measured_row CASE NAME [TARGET VERDICT]
measured_row() {
    row "$1" "$(ms_of "$2") ms" "$(($(bytes_of "$2") / 1000000)) MB" "${@:3}"
}

# verdict CONDITION, in awk's arithmetic
verdict() {
    awk "BEGIN { print ($1) ? \"met\" : \"MISSED\" }"
}

# DuckDB is spared the percentiles, which opscope computes too.
case_1_group_the_file() {
    for _ in $(seq $runs); do
        measure_opscope types -t op_types --format csv
        measure_duckdb duckdb_types "
            SELECT Type, \"Accelerator Core\" AS core, count(*), sum(\"Duration(us)\") AS total,
                   min(\"Duration(us)\"), max(\"Duration(us)\")
            FROM read_csv($csv_literal, nullstr = ['N/A', ''], types = {'Duration(us)': 'DECIMAL(18, 3)'})
            WHERE core IS NULL OR core NOT IN ('COMMUNICATION', 'HCCL') GROUP BY ALL ORDER BY total DESC"
        measure lines wc -l "$csv"
    done
    [ -s "$work/duckdb_types.out" ] || die "DuckDB found no operator types"
    diff <(tail -n +2 "$work/types.out" | cut -d, -f1-4,7,10 | sort) <(sort "$work/duckdb_types.out") >&2 ||
        die "opscope (<) and DuckDB (>) differ on the operator types"
    measured_row "opscope query -t op_types" types "at least as fast as DuckDB" \
        "$(verdict "$(ms_of types) <= $(ms_of duckdb_types)")"
    measured_row "  DuckDB GROUP BY, same answer" duckdb_types
    measured_row "  wc -l, the ceiling" lines
}

case_2_load_all_columns() {
    local allowed=$((csv_bytes * 3 / 4))
    for _ in $(seq $runs); do
        measure_opscope load -t kernels --limit 1 --format json
        measure_duckdb duckdb_load "
            CREATE TABLE kernels AS FROM read_csv($csv_literal, nullstr = ['N/A', '']);
            SELECT count(*) FROM kernels"
    done
    grep -qF "\"size\": $(cat "$work/duckdb_load.out")}" "$work/load.out" ||
        die "opscope and DuckDB differ on the number of kernels"
    measured_row "opscope, all columns loaded" load "under 0.75 x file = $((allowed / 1000000)) MB" \
        "$(verdict "$(bytes_of load) < $allowed")"
    measured_row "  DuckDB CREATE TABLE AS" duckdb_load
}

case_3_query_the_loaded_table() {
    local family count ms text
    for _ in $(seq $runs); do
        "$build/opscope-bench" "$profile" "$threads"
    done >"$work/queries"
    # Each query's median, then the slowest of each family.
    sort -t $'\t' -k1,2 -k3,3n "$work/queries" | awk -F'\t' -v runs=$runs '
        (NR - 1) % runs == int(runs / 2) {
            if (!count[$1]++ || $3 > ms[$1]) { ms[$1] = $3; text[$1] = $2 }
        }
        END { for (family in count) print family, count[family], ms[family], text[family] }' | sort |
        while read -r family count ms text; do
            row "$family and page, slowest of $count" "$ms ms" "" "under 100 ms" "$(verdict "$ms < 100")"
            echo "  $text"
        done
}

case_4_sql_on_the_loaded_table() {
    local ms cpu_ms bytes
    for _ in $(seq $runs); do
        "$build/opscope-bench" "$profile" "$threads" "
            SELECT op_type, task_type, count(*), sum(task_duration) AS total, max(task_duration)
            FROM kernels GROUP BY op_type, task_type ORDER BY total DESC"
    done >"$work/sql"
    [ "$(cut -f1 "$work/sql" | median)" -gt 0 ] || die "SQL found no operator types"
    ms=$(cut -f2 "$work/sql" | median)
    cpu_ms=$(cut -f3 "$work/sql" | median)
    bytes=$(cut -f4 "$work/sql" | median)
    row "SQL GROUP BY, $cpu_ms ms of CPU" "$ms ms" "+$((bytes / 1000000)) MB" "under 1 s, adding under 50 MB" \
        "$(verdict "$ms < 1000 && $bytes < 50000000")"
}

# DuckDB only groups the events by name: it links no kernel to a stack.
case_5_fold_the_stacks() {
    local trace bytes folded total
    trace=$(find "$traced/" -name trace_view.json -print -quit)
    [ -n "$trace" ] || die "$traced holds no trace_view.json: remove it, and it will be made again"
    bytes=$(wc -c <"$trace")
    for _ in $(seq $runs); do
        measure stacks "$build/opscope" stacks "$traced" --jobs "$threads"
        measure_duckdb duckdb_names "
            SELECT name, count(*), sum(dur)
            FROM read_json('${trace//\'/\'\'}', format = 'array', columns = {name: 'VARCHAR', dur: 'DOUBLE'})
            GROUP BY name"
    done
    [ -s "$work/duckdb_names.out" ] || die "DuckDB found no events"
    measure_duckdb duckdb_total "
        SELECT (sum(\"Duration(us)\") * 1000)::BIGINT FROM read_csv('$(dirname "${trace//\'/\'\'}")/kernel_details.csv',
            types = {'Duration(us)': 'DECIMAL(18, 3)'})"
    total=$(cat "$work/duckdb_total.out")
    folded=$(awk '{ sum += $NF } END { printf "%.0f", sum }' "$work/stacks.out")
    [ "$folded" = "$total" ] || die "the folded stacks sum to $folded ns, the kernels to $total ns"
    measured_row "opscope stacks, $((bytes / 1000000)) MB trace" stacks "at least as fast as DuckDB" \
        "$(verdict "$(ms_of stacks) <= $(ms_of duckdb_names)")"
    row "" "" "" "under 0.25 x file = $((bytes / 4000000)) MB" "$(verdict "$(bytes_of stacks) < $bytes / 4")"
    measured_row "  DuckDB read_json, GROUP BY name" duckdb_names
}

# No peer reads a raw capture here, so it stands beside a tenth of itself, and beside reading its bytes.
case_6_decode_a_raw_capture() {
    local kernels bytes
    for kernels in 100000 1000000; do
        [ -d "$bench_dir/raw$kernels" ] || {
            "$build/opscope-raw-capture" "$bench_dir/raw.draft" $kernels && mv "$bench_dir/raw.draft" "$bench_dir/raw$kernels"
        }
        for _ in $(seq $runs); do
            measure raw$kernels "$build/opscope" query "$bench_dir/raw$kernels" --jobs "$threads" -t op_types \
                --columns count,aic_mac_ratio --format csv
        done
        [ "$(awk -F, 'NR > 1 { sum += $1 } END { print sum }' "$work/raw$kernels.out")" = $kernels ] ||
            die "the raw capture does not give its $kernels kernels"
    done
    for _ in $(seq $runs); do
        measure raw_bytes wc -l "$bench_dir"/raw1000000/*/data/*
    done
    bytes=$(du -sb "$bench_dir/raw1000000" | cut -f1)
    measured_row "opscope, $((bytes / 1000000)) MB synthetic raw" raw1000000 "under 2 s and 2 x size" \
        "$(verdict "$(ms_of raw1000000) < 2000 && $(bytes_of raw1000000) < 2 * $bytes")"
    measured_row "  a tenth of its kernels" raw100000 "linear, within a half" \
        "$(verdict "$(ms_of raw1000000) < 15 * $(ms_of raw100000)")"
    measured_row "  wc -l, the ceiling" raw_bytes
}

gnu_time=$(type -P time) || die "GNU time is missing: install the package named time"
mkdir -p "$bench_dir"
find_duckdb
make_input "$profile" kernels 1000000 --steps 5000 --no-trace
make_input "$traced" trace 450 --steps 2000
csv=$(find "$profile/" -name kernel_details.csv -print -quit)
[ -n "$csv" ] || die "$profile holds no kernel_details.csv: remove it, and it will be made again"
csv_bytes=$(wc -c <"$csv")
csv_literal="'${csv//\'/\'\'}'"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

describe_setting
row Case Time "Peak memory" Target
for case_function in $(compgen -A function "case_${BENCH_CASE-}"); do
    "$case_function"
done

#!/usr/bin/env bash
# Measures opscope beside its peers, and prints each target as met or missed. `make bench` runs it.
#
#     tools/bench/run.sh BUILD_DIR SOURCE_DIR
#
# BENCH_DIR      where the inputs are made, once (default: BUILD_DIR/bench)
# BENCH_THREADS  for both programs (default: the usable cores, at most 8)
# BENCH_CASE     the cases to run, by the names of their files in cases/ (default: all)
# BENCH_RUNS     of which each figure is the median (default: 5)
# DUCKDB         the DuckDB command-line program
#
# A missed target is reported. Only a program that fails, or answers that differ, fail the run.
# To add a case, add a file to cases/. It is sourced after lib.sh, in a shell and a $work of its own.
set -euo pipefail
export LC_ALL=C
here=$(dirname "$0")
. "$here/lib.sh"

[ $# -eq 2 ] || die "usage: $0 BUILD_DIR SOURCE_DIR"
build=$1
source_dir=$2
bench_dir=${BENCH_DIR:-$build/bench}
threads=${BENCH_THREADS:-$(($(nproc) < 8 ? $(nproc) : 8))}
runs=${BENCH_RUNS:-5}
cases=${BENCH_CASE:-$(basename -s .sh "$here"/cases/*.sh)}
for name in $cases; do
    [ -f "$here/cases/$name.sh" ] || die "no case is named $name: see $here/cases"
done

gnu_time=$(type -P time) || die "GNU time is missing: install the package named time"
mkdir -p "$bench_dir"
find_duckdb
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

echo "CPU      $(lscpu | awk -F': *' '/^Model name/ && !seen++ { print $2 }'), $threads threads"
echo "Programs $("$build/opscope" --version), DuckDB $("$duckdb" --version)"
echo "Inputs   $([ -x "$(big_profile)" ] && echo "grown from a real capture, unless called synthetic" || echo synthetic)"
echo "Method   warm cache, alternating runs, median of $runs"
echo
row Case Time "Peak memory" Target
for name in $cases; do
    printf '\n[%s]\n' "$name"
    work=$(mktemp -d -p "$scratch")
    (. "$here/cases/$name.sh")
done

# Ten times the rows, the events and the ranks, each beside its tenth.
need_kernels
need_trace
make_input kernels_tenth grow kernels 100000 --ranks 1 --steps 500 --no-trace
make_input trace_tenth grow trace 45 --ranks 1 --steps 200
make_input ranks grow ranks 64 --ranks 64 --steps 100 --no-trace
mapfile -t ranks < <(find "$bench_dir/ranks" -name ASCEND_PROFILER_OUTPUT -printf '%h\n' | sort -V)

for _ in $(seq "$runs"); do
    for size in "" _tenth; do
        measure_opscope "rows$size" query "$profile$size" -t op_types
        measure "load$size" "$build/opscope-bench" "$profile$size" "$threads" load
        measure_opscope "events$size" stacks "$traced$size"
    done
    measure_opscope ranks query "${ranks[@]:0:60}" -t steps --format csv
    measure_opscope ranks_tenth query "${ranks[@]:0:6}" -t steps --format csv
done
same_answers "a tenth of the rows" <(echo $(($(cat "$work/load_tenth.out") * 10))) "$work/load.out"
same_answers "a tenth of the ranks" <(echo $((($(wc -l <"$work/ranks_tenth.out") - 1) * 10 + 1))) <(wc -l <"$work/ranks.out")
scale_rows "Ten times the rows: op_types" rows rows_tenth
scale_rows "Ten times the rows: every column" load load_tenth
scale_rows "Ten times the events: stacks" events events_tenth
scale_rows "Ten times the ranks, 60: steps" ranks ranks_tenth

# The stacks of a trace of 1 GB. DuckDB only reads seven fields of each event: it links no kernel to a stack.
need_trace
for _ in $(seq "$runs"); do
    measure_opscope stacks stacks "$traced"
    measure_duckdb duckdb_events "
        SELECT count(ph), count(name), count(cat), count(pid), count(tid), count(ts), count(dur)
        FROM read_json($(sql_literal "$trace"), format = 'array', columns = {ph: 'VARCHAR', name: 'VARCHAR',
            cat: 'VARCHAR', pid: 'VARCHAR', tid: 'VARCHAR', ts: 'VARCHAR', dur: 'DOUBLE'})"
    measure lines wc -l "$trace"
done
[ "$(cut -d, -f1 "$work/duckdb_events.out")" -gt 0 ] || die "DuckDB found no events"
same_answers "the time of the kernels" <(awk '{ sum += $NF } END { printf "%.0f\n", sum }' "$work/stacks.out") \
    <(duckdb_run "SELECT (sum(\"Duration(us)\") * 1000)::BIGINT FROM read_csv(
        $(sql_literal "$(dirname "$trace")/kernel_details.csv"), types = {'Duration(us)': 'DECIMAL(18, 3)'})")
faster_row "stacks, $(megabytes "$trace") trace" stacks duckdb_events 2
memory_row stacks 250000000
measured_row "  DuckDB read_json of 7 fields" duckdb_events
ceiling_row stacks lines

# For the cases that fold the stacks of a trace.

# synthetic_trace FORM LAUNCHES DEPTH FILE FOLDER: FILE is gzip if its name says so.
synthetic_trace() {
    local pack=cat
    [[ $4 != *.gz ]] || pack=gzip
    mkdir "$5"
    awk -v form="$1" -v launches="$2" -v per_step=5000 -v depth="$3" -v total="$5/total_ns" \
        -f "$here/inputs/trace.awk" | $pack >"$5/$4"
}

# folded_total NAME: the nanoseconds of the stacks that the measurement printed.
folded_total() {
    awk '{ sum += $NF } END { printf "%.0f\n", sum }' "$work/$1.out"
}

# measure_duckdb_events NAME TRACE. DuckDB only reads seven fields of each event: it links no kernel to a stack.
measure_duckdb_events() {
    measure_duckdb "$1" "
        SELECT count(ph), count(name), count(cat), count(pid), count(tid), count(ts), count(dur)
        FROM read_json($(sql_literal "$2"), format = 'array', columns = {ph: 'VARCHAR', name: 'VARCHAR',
            cat: 'VARCHAR', pid: 'VARCHAR', tid: 'VARCHAR', ts: 'VARCHAR', dur: 'DOUBLE'})"
    [ "$(cut -d, -f1 "$work/$1.out")" -gt 0 ] || die "DuckDB found no events in $2"
}

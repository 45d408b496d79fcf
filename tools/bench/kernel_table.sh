# The tasks on a kernel table, for the cases that set $profile and $csv.

# read_kernels [OPTION]: DuckDB's reader of the table.
read_kernels() {
    echo "read_csv($(sql_literal "$csv"), nullstr = ['N/A', '']${1:+, $1})"
}

exact_durations="types = {'Duration(us)': 'DECIMAL(18, 3)'}"

# group_the_file BYTES_ALLOWED. DuckDB is spared the percentiles, which opscope computes too.
group_the_file() {
    for _ in $(seq "$runs"); do
        measure_opscope types query "$profile" -t op_types --format csv
        measure_duckdb duckdb_types "
            SELECT Type, \"Accelerator Core\" AS core, count(*), sum(\"Duration(us)\") AS total,
                   min(\"Duration(us)\"), max(\"Duration(us)\")
            FROM $(read_kernels "$exact_durations")
            WHERE core IS NULL OR core NOT IN ('COMMUNICATION', 'HCCL') GROUP BY ALL ORDER BY total DESC"
        measure lines wc -l "$csv"
    done
    same_answers "the operator types" <(tail -n +2 "$work/types.out" | cut -d, -f1-4,7,10 | sort) \
        <(sort "$work/duckdb_types.out")
    faster_row "query -t op_types, $(megabytes "$csv")" types duckdb_types 2
    memory_row types "$1"
    measured_row "  DuckDB GROUP BY on read_csv" duckdb_types
    ceiling_row types lines
}

# Kernels of equal length may come in either order, so the durations are what is compared.
find_the_longest() {
    for _ in $(seq "$runs"); do
        measure_opscope longest query "$profile" -t kernels --sort duration --limit 50 --format csv
        measure_duckdb duckdb_longest "
            SELECT \"Duration(us)\", * FROM $(read_kernels "$exact_durations") ORDER BY 1 DESC LIMIT 50"
    done
    same_answers "the longest kernels" \
        <(duckdb_run "SELECT task_duration FROM read_csv($(sql_literal "$work/longest.out"), all_varchar = true)") \
        <(cut -d, -f1 "$work/duckdb_longest.out")
    faster_row "The 50 longest kernels, all columns" longest duckdb_longest 2
    measured_row "  DuckDB ORDER BY, LIMIT" duckdb_longest
    ceiling_row longest lines
}

# The command line would read only the cells that it prints, so this asks the engine.
load_every_column() {
    for _ in $(seq "$runs"); do
        measure load "$build/opscope-bench" "$profile" "$threads" load
        measure_duckdb duckdb_load "CREATE TABLE kernels AS FROM $(read_kernels); SELECT count(*) FROM kernels"
    done
    same_answers "the number of kernels" "$work/load.out" "$work/duckdb_load.out"
    faster_row "Load every column" load duckdb_load 2
    memory_row load $(($(wc -c <"$csv") * 3 / 4))
    measured_row "  DuckDB CREATE TABLE AS" duckdb_load
    ceiling_row load lines
}

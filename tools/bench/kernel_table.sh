# The tasks on a kernel table, for the cases that set $profile and $csv.

# read_kernels [OPTION]: DuckDB's reader of the table.
read_kernels() {
    echo "read_csv($(sql_literal "$csv"), nullstr = ['N/A', '']${1:+, $1})"
}

exact_durations="types = {'Duration(us)': 'DECIMAL(18, 3)'}"

# group_the_file FACTOR [BYTES_ALLOWED]. DuckDB is spared the percentiles, which opscope computes too.
group_the_file() {
    for _ in $(seq "$runs"); do
        measure_opscope types query "$profile" -t op_types --format csv
        measure_opscope classes query "$profile" -t op_classes --format csv
        measure_duckdb duckdb_types "
            SELECT Type, \"Accelerator Core\" AS core, count(*), sum(\"Duration(us)\") AS total,
                   min(\"Duration(us)\"), max(\"Duration(us)\")
            FROM $(read_kernels "$exact_durations")
            WHERE core IS NULL OR core NOT IN ('COMMUNICATION', 'HCCL') GROUP BY ALL ORDER BY total DESC"
        measure lines wc -l "$csv"
    done
    same_answers "the operator types" <(tail -n +2 "$work/types.out" | cut -d, -f1-4,7,10 | sort) \
        <(sort "$work/duckdb_types.out")
    faster_row "query -t op_types, $(megabytes "$csv")" types duckdb_types "$1"
    [ -z "${2-}" ] || memory_row types "$2"
    serial_row types query "$profile" -t op_types --format csv
    measured_row "  DuckDB GROUP BY on read_csv" duckdb_types
    ceiling_row types lines
    row "query -t op_classes" "$(ms_of classes) ms" "" "at most 1.2x as long as op_types" \
        "$(verdict "$(ms_of classes) <= 1.2 * $(ms_of types)")"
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
    faster_row "The 50 longest kernels, all columns" longest duckdb_longest 6
    memory_row longest 80000000
    serial_row longest query "$profile" -t kernels --sort duration --limit 50 --format csv
    measured_row "  DuckDB ORDER BY, LIMIT" duckdb_longest
    ceiling_row longest lines
}

write_every_row() {
    for _ in $(seq "$runs"); do
        measure_opscope rows query "$profile" -t kernels --format csv
        measure_duckdb duckdb_rows "COPY (FROM $(read_kernels "$exact_durations")) TO '/dev/stdout'"
    done
    same_answers "the rows written" \
        <(duckdb_run "SELECT count(*), sum(task_duration::DECIMAL(18, 3))
                      FROM read_csv($(sql_literal "$work/rows.out"), all_varchar = true)") \
        <(duckdb_run "SELECT count(*), sum(\"Duration(us)\"::DECIMAL(18, 3))
                      FROM read_csv($(sql_literal "$work/duckdb_rows.out"), all_varchar = true)")
    rm "$work/rows.out" "$work/duckdb_rows.out"
    faster_row "Write every row as CSV" rows duckdb_rows 1
    measured_row "  DuckDB COPY TO" duckdb_rows
}

# load_every_column FACTOR [BYTES_ALLOWED]
load_every_column() {
    for _ in $(seq "$runs"); do
        measure load "$build/opscope-bench" "$profile" "$threads" load
        measure_duckdb duckdb_load "CREATE TABLE kernels AS FROM $(read_kernels); SELECT count(*) FROM kernels"
    done
    same_answers "the number of kernels" "$work/load.out" "$work/duckdb_load.out"
    faster_row "Load every column" load duckdb_load "$1"
    [ -z "${2-}" ] || memory_row load "$2"
    measured_row "  DuckDB CREATE TABLE AS" duckdb_load
    ceiling_row load lines
}

# Queries of opscope-bench, and for each a statement of DuckDB's that ends its first line in the same answer:
# a value on the middle page, or a count of rows. DuckDB is spared the percentiles of the groups.
statistics='count(*), sum("Duration(us)") AS total, avg("Duration(us)"), min("Duration(us)"), max("Duration(us)")'
middle_page='LIMIT 50 OFFSET getvariable($$middle$$)'
loaded_queries=(
    sort task_duration:desc "SELECT *, \"Duration(us)\" FROM kernels ORDER BY \"Duration(us)\" DESC $middle_page"
    sort op_name:asc "SELECT *, Name FROM kernels ORDER BY Name $middle_page"
    filter 'name ~ "(Conv|MatMul).*[0-9]$"' "SELECT count(*) FROM kernels WHERE regexp_matches(Name, '(Conv|MatMul).*[0-9]\$')"
    group op_type,task_type "SELECT $statistics, count(*) OVER () FROM kernels GROUP BY Type, \"Accelerator Core\"
        ORDER BY total DESC LIMIT 50"
    group op_name "SELECT $statistics, count(*) OVER () FROM kernels GROUP BY Name ORDER BY total DESC LIMIT 50"
)

# Leaves the milliseconds of query N in peerN.ms, and its rows in peerN.out.
time_duckdb_queries() {
    local i
    {
        echo "SET threads = $threads; CREATE TABLE kernels AS FROM $(read_kernels "$exact_durations");"
        echo "SET VARIABLE middle = (SELECT count(*) // 100 * 50 FROM kernels);"
        echo ".timer on"
        for _ in $(seq "$runs"); do
            for ((i = 0; i < ${#loaded_queries[@]}; i += 3)); do
                printf '.once %s\n%s;\n' "$work/peer$i.out" "${loaded_queries[i + 2]}"
            done
        done
    } | "$duckdb" -init /dev/null -bail -batch -csv -noheader |
        awk -v work="$work" -v count=${#loaded_queries[@]} '/^Run Time/ { print $5 * 1000 >(work "/peer" n++ * 3 % count ".ms") }'
}

# query_the_loaded_table [MS_ALLOWED]
query_the_loaded_table() {
    local i family count ms text
    for _ in $(seq "$runs"); do
        "$build/opscope-bench" "$profile" "$threads"
    done | sort -t $'\t' -k1,2 -k3,3n | awk -v runs="$runs" '(NR - 1) % runs == int((runs - 1) / 2)' >"$work/medians"
    time_duckdb_queries
    for ((i = 0; i < ${#loaded_queries[@]}; i += 3)); do
        grep -F "${loaded_queries[i]}"$'\t'"${loaded_queries[i + 1]}"$'\t' "$work/medians" >"$work/query"
        same_answers "${loaded_queries[i + 1]}" <(cut -f4 "$work/query") \
            <(awk -F, 'NR == 1 { sub(/\r$/, ""); print $NF }' "$work/peer$i.out")
        ms=$(cut -f3 "$work/query")
        row "${loaded_queries[i]} ${loaded_queries[i + 1]}" "$ms ms" "" "no slower than DuckDB's $(ms_of peer$i) ms" \
            "$(verdict "$ms <= $(ms_of peer$i)")"
    done
    awk -F'\t' '!count[$1]++ || $3 > ms[$1] { ms[$1] = $3; text[$1] = $2 }
        END { for (family in count) print family, count[family], ms[family], text[family] }' "$work/medians" | sort |
        while read -r family count ms text; do
            row "$family, the slowest of $count" "$ms ms" "" "${1:+under $1 ms}" "${1:+$(verdict "$ms < ${1-}")}"
            echo "  $text"
        done
}

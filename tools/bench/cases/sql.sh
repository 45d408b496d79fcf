# SQL on a million kernels, loaded. The floor is SQLite's own time on a table of its own, in memory, with an index
# that has the rows grouped already.
command -v sqlite3 >/dev/null || die "the sqlite3 program is missing"
need_kernels
statement="SELECT op_type, task_type, count(*), sum(task_duration) AS total, max(task_duration)
    FROM kernels GROUP BY op_type, task_type ORDER BY total DESC"
"$build/opscope" query "$profile" -t kernels --columns op_type,task_type,task_duration --format csv >"$work/rows.csv"
sqlite3 -bail "$work/rows.db" "CREATE TABLE kernels (op_type TEXT, task_type TEXT, task_duration REAL)" \
    ".import --csv --skip 1 '$work/rows.csv' kernels" "CREATE INDEX grouped ON kernels (op_type, task_type, task_duration)"
for _ in $(seq "$runs"); do
    "$build/opscope-bench" "$profile" "$threads" "$statement" >>"$work/sql"
    printf '%s\n' ".restore '$work/rows.db'" ".timer on" "$statement;" | sqlite3 -bail -csv >"$work/floor.out"
    awk '/^Run Time/ { printf "%.0f\n", $4 * 1000 }' "$work/floor.out" >>"$work/floor.ms"
done
same_answers "the groups" <("$build/opscope" sql "$profile" "$statement" --format csv | tail -n +2 | cut -d, -f1-3) \
    <(grep -v '^Run Time' "$work/floor.out" | cut -d, -f1-3 | tr -d '"')
ms=$(cut -f2 "$work/sql" | median)
cpu_ms=$(cut -f3 "$work/sql" | median)
bytes=$(cut -f4 "$work/sql" | median)
row "SQL GROUP BY, $cpu_ms ms of CPU" "$ms ms" "+$((bytes / 1000000)) MB" "under 194 ms, adding under 50 MB" \
    "$(verdict "$ms < 194 && $bytes < 50000000")"
row "  sqlite3 on an index, the floor" "$(ms_of floor) ms" "" "opscope takes $(ratio "$ms" "$(ms_of floor)") times as long"

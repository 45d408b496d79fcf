# The million kernels again, with nine in ten of their names and shapes made distinct (synthetic).
# No cliff means that opscope is no slower than DuckDB on the same table.
. "$here/kernel_table.sh"
need_kernels

distinct_table() {
    mkdir "$1"
    awk -f "$here/inputs/distinct.awk" "$csv" >"$1/kernel_details.csv"
}

make_input distinct distinct_table
profile=$bench_dir/distinct
csv=$profile/kernel_details.csv
group_the_file 1
load_every_column 1
query_the_loaded_table

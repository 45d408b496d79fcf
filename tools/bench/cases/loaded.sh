# A million kernels, loaded: sort, filter and group, each with a page rendered.
need_kernels
for _ in $(seq "$runs"); do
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

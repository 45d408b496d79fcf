# No peer reads a raw capture here, so it stands beside a tenth of itself, and beside reading its bytes.

raw_capture() {
    "$build/opscope-raw-capture" "$2" "$1"
}

for kernels in 100000 1000000; do
    make_input raw$kernels raw_capture $kernels
    for _ in $(seq "$runs"); do
        measure_opscope raw$kernels query "$bench_dir/raw$kernels" -t op_types --columns count,aic_mac_ratio --format csv
    done
    [ "$(awk -F, 'NR > 1 { sum += $1 } END { print sum }' "$work/raw$kernels.out")" = $kernels ] ||
        die "the raw capture does not give its $kernels kernels"
done
for _ in $(seq "$runs"); do
    measure lines wc -l "$bench_dir"/raw1000000/*/data/*
done
bytes=$(du -sb "$bench_dir/raw1000000" | cut -f1)
measured_row "Synthetic raw capture, $((bytes / 1000000)) MB" raw1000000 "under 2 s and 2 x size" \
    "$(verdict "$(ms_of raw1000000) < 2000 && $(bytes_of raw1000000) < 2 * $bytes")"
ceiling_row raw1000000 lines
scale_rows "Ten times its kernels" raw1000000 raw100000

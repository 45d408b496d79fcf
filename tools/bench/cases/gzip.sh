# A synthetic Kineto trace, packed with gzip, beside unpacking it.
. "$here/traces.sh"
make_input gzip synthetic_trace kineto 280000 24 synthetic.pt.trace.json.gz
packed=$bench_dir/gzip/synthetic.pt.trace.json.gz
for _ in $(seq "$runs"); do
    measure_opscope stacks stacks "$packed"
    # shellcheck disable=SC2016
    measure unpack sh -c 'gzip -dc "$0" >/dev/null' "$packed"
done
same_answers "the time of the kernels" <(folded_total stacks) "$bench_dir/gzip/total_ns"
faster_row "stacks, $(megabytes "$packed") gzip of $(($(gzip -dc "$packed" | wc -c) / 1000000)) MB" stacks unpack 1
measured_row "  gzip -dc to /dev/null" unpack

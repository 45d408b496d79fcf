# A million kernels, from the file: grouped, the longest, written out, and every column loaded.
. "$here/kernel_table.sh"
need_kernels
group_the_file 6 100000000
find_the_longest
write_every_row
load_every_column 2 $(($(wc -c <"$csv") * 3 / 4))

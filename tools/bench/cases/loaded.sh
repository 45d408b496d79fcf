# A million kernels, loaded: sort, filter and group, each with a page rendered.
. "$here/kernel_table.sh"
need_kernels
query_the_loaded_table 50

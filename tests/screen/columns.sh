#!/usr/bin/env bash
# Choosing, ordering and sizing columns.
# shellcheck source=tests/screen_lib.sh
source "$(dirname "$0")/../screen_lib.sh"

test_the_chooser() {
    explore_kernels
    press c j Space;            see '› Columns' '▸[ ] task_duration'
    press j '<' '<';            see '▸[x] input_shapes' '[x] op_name'
    press j '>' j '>';          see '[ ] task_duration' '[x] op_name' '[x] task_type' '▸[x] op_type'
    press Enter;                see 'Input shapes Name Core Type'
    press u;                    see 'Name Duration us'
    press c Space;              see '▸[ ] op_name'
    press Escape;               see 'Name Duration us'
    quit
}

test_the_columns_command() {
    explore_kernels
    enter ':columns type,wait'; see 'Type Wait us' '▸MatMul 3.000'
    quit
}

test_text_narrows_but_a_number_is_never_cut() {
    explore_kernels
    press '<';                  see '▸mm…ge 300.000'
    press '>';                  see '▸mm_large 300.000'
    press l '<' '<' '<' j;      see '▸conv_stem 250.000'
    quit
}

run_tests "$@"

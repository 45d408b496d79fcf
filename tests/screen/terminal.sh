#!/usr/bin/env bash
# Sizes, character sets, colours, and good manners towards the terminal.
# shellcheck source=tests/screen_lib.sh
source "$(dirname "$0")/../screen_lib.sh"

is_coloured() {
    [[ $(terminal capture-pane -p -e) =~ $'\e'\[([0-9]+\;)*(3[0-8]|9[0-7])[\;m] ]]
}

is_plain() {
    ! is_coloured
}

expect_ascii() {
    see 'Overview' 'MatMul 3 600.0' 'row 1/3'
    expect_equal '' "$(screen | LC_ALL=C tr -d ' -~\n')"
}

test_resizing() {
    explore_kernels
    resize 160x45;              see 'Start us' 'Wait us' 'row 1/6'
    resize 12x4;                gone 'Duration'
    press G;                    see '▸add' 'row 6/6'
    resize 1x1
    press i c
    resize 80x24;               see '› Columns' '▸[x] op_name'
    quit
}

test_ascii_by_option_or_by_locale() {
    small_job job
    explore job --ascii;        expect_ascii
    quit
    in_terminal env LC_ALL=C "$OPSCOPE" job
    expect_ascii
    quit
}

test_themes_and_no_color() {
    explore_kernels;            eventually 'colour' is_coloured
    enter ':theme monochrome';  eventually 'no colour' is_plain
    enter ':theme default';     eventually 'colour' is_coloured
    quit
    in_terminal env NO_COLOR=1 "$OPSCOPE" job
    see '▸MatMul' 'row 1/3'
    is_plain || fail 'NO_COLOR was ignored'
    quit
}

test_wide_characters_align_and_escapes_are_not_obeyed() {
    kernel_table k.csv 矩阵乘法 abcdefgh $'\e]2;X\a'
    explore k.csv
    press 3;                    see '▸矩阵乘法 1.000' ']2;X' 'row 1/3'
    local rows
    mapfile -t rows < <(terminal capture-pane -p | grep -oE '(矩阵乘法|abcdefgh) +1')
    expect_equal "${rows[1]#abcdefgh}" "${rows[0]#矩阵乘法}"
    ! terminal_says '#{pane_title}' X || fail 'a name set the title of the terminal'
    enter '&矩阵';              see '1 of 3 kernels'
    quit
}

test_redraw() {
    explore_kernels
    printf '\e[15;1Hnoise' >"$(terminal display-message -p '#{pane_tty}')"
    see 'noise'
    press C-l;                  gone 'noise'
    see '▸mm_large'
    quit
}

test_suspend_and_resume() {
    small_job job
    # shellcheck disable=SC2016
    in_terminal bash -mc '"$0" job; echo "the shell is back"; read -r; fg' "$OPSCOPE"
    see '▸MatMul'
    press C-z;                  see 'the shell is back'
    press Enter;                see '▸MatMul'
    press j;                    see '▸Conv2D'
    quit
}

# What the process has written, and how often it has gone to sleep.
activity() {
    grep -hE '^(wchar|voluntary_ctxt_switches):' "/proc/$1/io" "/proc/$1/status"
}

test_nothing_is_sent_while_idle() {
    [[ -r /proc/self/io ]] || skip 'this kernel keeps no /proc/PID/io'
    small_job job
    # shellcheck disable=SC2016
    in_terminal bash -c 'echo $$ >pid; exec "$0" job' "$OPSCOPE"
    see 'single-op · rank 0' '▸MatMul' 'row 1/3'
    eventually 'a whole second without output or waking' stays_still "$(<pid)"
    press j;                    see '▸Conv2D'
    quit
}

# Idleness takes time to observe. A slow machine can only delay the verdict.
stays_still() {
    local before
    before=$(activity "$1")
    sleep 1
    [[ -n $before && $(activity "$1") == "$before" ]]
}

run_tests "$@"

#!/usr/bin/env bash
# The Memory view, the curve of the table `memory`, and the tables under view 9.
# shellcheck source=tests/lib/screen.sh
. "$(dirname "$0")/../../lib/screen.sh"
# shellcheck source=tests/lib/tables.sh
. "$(dirname "$0")/../../lib/tables.sh"
# shellcheck source=tests/lib/snapshot.sh
. "$(dirname "$0")/../../lib/snapshot.sh"

explore_memory() {
    memory_job
    explore job "$@"
    see 'Overview'
    enter ':table memory'
}

test_it_opens_on_the_peak_and_lists_what_is_alive() {
    explore_memory;     see 'PTA allocated 10 MiB at 200' 'process reserved 80 MiB' '▼ peak 10 MiB' '█' '▲' '5 of 9 samples' 'row 3/5'
    press Enter;        see 'Alive at sample 6' '▸aten::mm 5 MiB 50.0% 2' '(allocated before the capture) 4 MiB'
    press Y;            copied 'opscope query job -t live_memory@6'
    press q j;          see 'PTA allocated 8 MiB at 300' '▼ peak 10 MiB' 'row 4/5'
    quit
}

test_space_goes_through_the_series() {
    explore_memory;     see 'component = PTA'
    press Space;        see 'GE allocated 512 KiB' 'component = GE' '1 of 9 samples'
    press Space;        see 'PTA+GE allocated 10.5 MiB'
    press Space;        see 'APP reserved 64 MiB' 'peak 80 MiB'
    press u;            see 'PTA+GE allocated'
    press F;            see 'by sample'
    gone 'peak'
    quit
}

test_the_curve_follows_the_cursor_to_another_series() {
    explore_memory;     see 'component = PTA'
    enter '&';          see '/9'
    press g;            see 'APP reserved 64 MiB' 'peak 80 MiB'
    press j;            see 'PTA allocated 5 MiB' 'peak 10 MiB'
    quit
}

test_ascii_and_a_small_terminal() {
    explore_memory --ascii; see 'v peak 10 MiB' '###' '^' 'row 3/5'
    resize 30x8;            gone 'peak'
    see 'row 3/5'
    quit
}

test_a_snapshot_opens_on_the_line_that_holds_most() {
    wrapped_snapshot s.pickle
    explore s.pickle;   see '› Memory' 'reserved 32 MiB' '▼ peak 15 MiB' '░' 'Alive at the peak' '▸net.py:8 8 MiB 53.3%' '(allocated before'
    press p;            see 'Stack' 'net.py:8' 'train.py:5'
    press p Enter;      see '› net.py:8' '1 of 4 blocks'
    press q t;          see 'Flame graph' '15 MiB' 'train.py:5'
    press q m;          see 'Operator' '▸forward 10 MiB'
    press m;            see 'Module' '▸linear.py 8 MiB'
    press Y;            copied 'opscope query s.pickle -t live_blocks@3 --group module --columns module,size,blocks --sort size'
    quit
}

test_the_holders_follow_the_cursor() {
    wrapped_snapshot s.pickle
    explore s.pickle;   see 'Alive at the peak'
    press l;            see 'Alive at the cursor' '12 MiB allocated' '(allocated before the capture) 2 MiB'
    press '$' + +;      see '‹ peak' '6 MiB allocated' 'train.py:7'
    press h;            see '4 MiB allocated'
    press Escape;       see '▼ peak' '4 MiB allocated'
    press Escape;       see 'Alive at the peak' '▸net.py:8'
    resize 30x8;        see 'Alive at the peak' 'net.py:8'
    quit
}

test_a_failed_request_leads_the_screen() {
    failed_snapshot s.pickle
    explore s.pickle
    see 'Out of memory: net.py:9 asked for 12 MiB' 'device had 3 MiB free' '10 MiB' 'Alive at the failure' '▸net.py:8 30 MiB'
    quit
}

test_a_failure_on_another_rank_leads_too() {
    wrapped_snapshot job/rank0.pickle
    failed_snapshot job/rank1.pickle
    explore job;        see 'Out of memory on rank 1' '▼ peak 15 MiB'
    press r;            see 'Out of memory: net.py:9'
    quit
}

test_steps_and_growth_of_a_snapshot() {
    training_snapshot s.pickle 4 2
    explore s.pickle;   see '│step 1' 'step 4): 14 MiB' '! Memory grows by 2 MiB a step'
    press ']';          see 'step 1): 8 MiB'
    press '[' 7;        see '▸Memory grows'
    press p;            see 'Call sites' '▸train.py:12 3' '6 MiB' 'Stack'
    quit
}

test_ranks_by_their_headroom() {
    training_snapshot job/rank0.pickle 1 2
    wrapped_snapshot job/rank1.pickle
    explore job --device-memory 40MiB
    see 'capacity 40 MiB' 'Least headroom: 25 MiB on rank 1, 32 MiB on rank 0'
    press a;            see '› Headroom' '▸rank1' '25 MiB' 'rank0'
    press Enter;        see 'rank 1' '▼ peak 15 MiB' '▸net.py:8'
    quit
}

test_the_overview_leads_to_a_profiles_memory() {
    memory_job
    explore job;        see 'Memory: peak 10 MiB, 20 MiB reserved; B shows'
    press B;            see 'outside 60 MiB' '▼ peak 10 MiB' 'aten::mm' '(allocated before the capture) 4 MiB 40.0%'
    quit
}

test_view_9_opens_a_file_of_the_vendor() {
    memory_job
    write $OUT/l2_cache.csv 'Stream Id,Task Id,Hit Rate,Op Name' 2,11053,0.5,Conv2D1
    explore job;        see 'Overview'
    press 9;            see '▸profiles'
    enter '&table = l2_cache';  see '▸l2_cache L2 cache hits'
    press Enter;        see '› l2_cache' '11053 0.5 Conv2D1'
    press i;            see 'hit_rate'
    quit
}

run_tests "$@"

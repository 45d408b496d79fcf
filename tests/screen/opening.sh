#!/usr/bin/env bash
# The first screens, on real profiles and on the demo.
# shellcheck source=tests/screen_lib.sh
source "$(dirname "$0")/../screen_lib.sh"

test_three_keys_reach_the_slowest_matmul() {
    need_samples
    explore "$OPSCOPE_SAMPLES/ascend-pt-text/rank0_ascend_pt"
    see 'Overview single-op · rank 0 · step 50' 'Step 50 136.6 ms' 'compute 6.5%' 'communication 74.7%' \
        'free 18.8%' '▸ForeachAddList 3 1,959.1 22.1%' 'TransData 57 1,423.2' 'Scene single-op, inferred'
    press j j Enter
    see 'Overview › MatMulV2' '8 of 191 kernels · 921.5 us' '▸aclnnAddmm' '346.567' '32,9216;4096,9216;4096'
    quit
}

test_several_profiles_open_on_ranks() {
    need_samples
    explore "$OPSCOPE_SAMPLES/ascend-pt-text"
    see '› Ranks' 'Among the loaded ranks, the others wait for rank 1' '2 of 2 ranks' '▸ 0 136,581.0' '1 131,912.6'
    press j Enter;              see 'Ranks › Overview' 'rank 1' 'Step 50'
    quit
}

test_iterations_open_their_kernels() {
    need_samples
    explore "$OPSCOPE_SAMPLES/ascend-raw/synthetic-graph"
    see 'Scene step, exact'
    enter ':table iterations';  see '› iterations' 'Model Index Iteration' 'row 1/'
    press Enter;                see 'kernels ·' 'Name Duration us'
    quit
}

test_the_demo_says_that_it_is_synthetic() {
    demo job
    explore job --rank 0;       see 'synthetic' '› Overview' 'compute' 'Total us ▼'
    quit
}

test_nothing_found_is_said_after_the_screen_is_given_back() {
    in_terminal "$OPSCOPE" nowhere
    ends_with_status 1
    see 'nowhere: No such file or directory'
}

run_tests "$@"

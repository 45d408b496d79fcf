#!/usr/bin/env bash
# The rules on communication, just under and just over each threshold.
# shellcheck source=tests/lib/base.sh
. "$(dirname "$0")/../../lib/base.sh"
# shellcheck source=tests/lib/rules.sh
. "$(dirname "$0")/../../lib/rules.sh"

# transfer NAME TRANSPORT MEGABYTES MILLISECONDS [START [ELAPSED_MILLISECONDS]]
transfer() {
    echo "\"$1@7\": {\"Communication Time Info\": {\"Start Timestamp(us)\": ${5-5000}, \"Elapse Time(ms)\": ${6-1}," \
        "\"Transit Time(ms)\": $4}, \"Communication Bandwidth Info\": {\"$2\": {\"Transit Size(MB)\": $3, \"Transit Time(ms)\": $4}}}"
}

# transfers NAME: a profile with those on standard input, and a matmul from 1,000 to 2,000.
transfers() {
    write "$1/ASCEND_PROFILER_OUTPUT/communication.json" "{\"step\": {\"collective\": {$(paste -sd,)}}}"
    profile "$1" aclnnMm_MatMulV2,MatMulV2,AI_CORE,1000,1000 b,Add,AI_CORE,100000,1000 </dev/null
}

# large COUNT TRANSPORT MEGABYTES
large() {
    local i
    for ((i = 0; i < $1; i++)); do transfer "large$i" "$2" "$3" 0.5; done
}

test_small_packets_fires_over_a_fifth() {
    local transport least under
    while read -r transport least under; do
        { large 4 "$transport" "$least" && transfer small "$transport" "$under" 0.25; } | transfers fifth
        expect_status fifth small-packets passed
        { large 3 "$transport" "$least" && transfer small "$transport" "$under" 0.25 &&
            transfer 'Total Op Info' "$transport" 99 9 && transfer empty "$transport" 0 0; } | transfers more
        expect_stake more small-packets 250.000
    done <<<$'SDMA 16 15.999999\nRDMA 1 0.999999'
    evidence more small-packets op_name,size
    expect_rows small,999999
}

test_contention_needs_a_slow_transfer_beside_a_matmul() {
    transfer a SDMA 14.4 1 1500 | transfers fast
    expect_status fast contention passed
    transfer a SDMA 14.399 1 1999 | transfers slow
    expect_stake slow contention 200.056
    { transfer a SDMA 9 1 2000 && transfer b SDMA 9 1 100000 && transfer c RDMA 9 1 1500; } | transfers apart
    expect_status apart contention passed
}

test_retransmit_needs_a_stall_that_no_rank_escapes() {
    transfer a RDMA 9 4000 5000 5000 | transfers under
    expect_status under retransmit passed
    transfer a RDMA 9 4000.001 5000 5000 | transfers job/a_ascend_pt
    expect_stake job retransmit 4000001.000
    { transfer a RDMA 9 1 5000 4000 && transfer other RDMA 9 1; } | transfers job/b_ascend_pt
    query job findings time_at_stake --where 'rule = "retransmit"'
    expect_rows 4000001.000
    transfer a RDMA 9 1 5000 3999.999 | transfers job/b_ascend_pt
    query job checks status --where 'rule = "retransmit"'
    expect_rows passed passed
}

# cluster ENTRY...: each is the output of `transfer` for the next rank, all of one collective.
cluster() {
    local entry rank=0 entries=''
    for entry; do entries+="${entries:+,}\"$((rank++))\":${entry#*:}"; done
    write job/cluster_communication.json "{\"(0, 1)\": {\"step1\": {\"hcom_a@7\": {$entries}, \"Total Op Info\": {$entries}}}}"
    write job/cluster_step_trace_time.csv \
        'Step,Type,Index,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,Bubble' \
        1,rank,{0,1},9000,900,0,900,100,10000,0
}

test_a_clusters_file_is_judged_rank_by_rank() {
    cluster "$(transfer a SDMA 1 0.25)" "$(transfer a SDMA 2 0.5)"
    expect_stake job small-packets 500.000
    query job findings rule,severity
    expect_rows small-packets,high
    query job collectives of_rank,size
    expect_rows 0,1000000 1,2000000
    cluster "$(transfer a RDMA 9 5000 1 6000)" "$(transfer a RDMA 9 5000 1 6000)"
    expect_stake job retransmit 5000000.000
    cluster "$(transfer a RDMA 9 5000 1 6000)" "$(transfer a RDMA 9 1 1 3999)"
    expect_status job retransmit passed
    rm job/*.csv
    kernel_table job/kernel_details.csv a
    expect_status job retransmit not_checked
}

test_exposed_communication_is_split_into_transit_and_waiting() {
    local transit wait advice
    while read -r transit wait advice; do
        write job/ASCEND_PROFILER_OUTPUT/communication.json "{\"step\": {\"collective\": {\"hcom_a@7\": {\"Communication Time Info\":
            {\"Transit Time(ms)\": $transit, \"Wait Time(ms)\": $wait, \"Idle Time(ms)\": 2}}}}}"
        profile job a,Add,AI_CORE,1000,1000 hcom_a,hcom,HCCL,2000,50000 </dev/null
        describe job comm-exposed
        expect_in_output "$transit.0 ms in transit, $wait.0 ms waiting and 2.0 ms idle"
        expect_in_output "$advice"
    done <<<$'25 23 another rank is late\n26 22 It is mostly transit'
}

# divided NAME TRANSIT WAIT IDLE: in ms.
divided() {
    echo "\"$1@7\": {\"Communication Time Info\": {\"Transit Time(ms)\": $2, \"Wait Time(ms)\": $3, \"Idle Time(ms)\": $4}}"
}

test_the_advice_on_exposed_communication_follows_what_is_waited_for() {
    local file=job/ASCEND_PROFILER_OUTPUT/communication.json
    profile job a,Add,AI_CORE,1000,1000 hcom_a,hcom,HCCL,2000,50000 </dev/null
    write $file "{\"step\": {\"collective\": {$(divided hcom_a 10 9 1)}, \"p2p\": {$(divided hcom_send 1 0 11)}}}"
    describe job comm-exposed
    expect_in_output 'sends and receives have 11.0 ms of the waiting and idle time'
    expect_in_output 'Most of the waiting is in sends and receives'
    # Nothing is known of a collective without tasks, so it makes no rank late.
    write $file "{\"step\": {\"collective\": {$(divided hcom_a 1 1 0), $(divided hcom_b 0 0 48)}}}"
    describe job comm-exposed
    expect_in_output 'If it is mostly transit'
}

# part NAME START DURATION PEER [SIZE [TRANSPORT [LINK [LANE]]]]
part() {
    echo "{\"ph\": \"X\", \"name\": \"$1\", \"pid\": 6, \"tid\": ${8-1}, \"ts\": \"$2\", \"dur\": $3, \"args\": {\"src rank\": 0," \
        "\"dst rank\": $4, \"size(Byte)\": ${5-0}, \"transport type\": \"${6-SDMA}\", \"link type\": \"${7-HCCS}\"}}"
}

# group LANE NAME: with one collective, from 3,000 to 90,000.
group() {
    name_lane process 6 0 HCCL
    name_lane thread 6 "$1" "Group $2 Communication"
    echo "{\"ph\": \"X\", \"name\": \"hcom_$2\", \"pid\": 6, \"tid\": $1, \"ts\": \"3000\", \"dur\": 87000}"
}

test_alignment_fires_on_odd_sizes_over_512_bytes() {
    { part Memcpy 3000 5 1 511 && part Memcpy 3000 5 1 1024 && part Memcpy 3000 5 1 513 RDMA &&
        part Memcpy 3000 5 1 513 SDMA ON_CHIP && part Notify_Record 3000 5 1 513; } | profile even
    expect_status even alignment passed
    { group 0 g && part Memcpy 3000 5 1 513 && part Reduce_Inline 3003 5 2 1025; } | profile odd
    expect_stake odd alignment 8.000
    evidence odd alignment op_name,group_name,size
    expect_rows hcom_g,g,513 hcom_g,g,1025
}

test_aligning_gains_only_what_aligned_transfers_are_faster() {
    local kernels=(hcom_g,hcom_allReduce_,HCCL,3000,87000 b,Add,AI_CORE,90000,1000) link
    # At the rate of the second, the first would take 750. The third is too large to compare.
    for link in HCCS PCIE; do
        { group 0 g && part Memcpy 3000 1000 1 1000000 && part Memcpy 5000 768 1 1024000 SDMA $link &&
            part Memcpy 7000 1 1 8192000; } | profile $link "${kernels[@]}"
        expect_estimate $link alignment 1000.000
        expect_stake $link alignment 250.000
    done
    { group 0 g && part Memcpy 3000 1000 1 1000000 && part Memcpy 5000 2000 1 1024000 &&
        part Memcpy 8000 1 1 1024000 SDMA PCIE; } | profile slower "${kernels[@]}"
    expect_stake slower alignment 0.000
    { group 0 g && part Memcpy 3000 1000 1 1000000; } | profile alone "${kernels[@]}"
    expect_stake alone alignment 1000.000
}

test_peer_wait_fires_from_3_percent_for_one_peer() {
    { part Notify_Wait 3000 2999.999 5 && part Notify_Wait 3001 2000 5 && part Notify_Wait 9000 2000 4 &&
        part Notify_Wait 20000 9000 4294967295 && part Memcpy 30000 9000 5; } | profile under
    expect_status under peer-wait passed
    { part Notify_Wait 4000 2000 5 && part Notify_Wait 3000 2000 5; } | profile over
    expect_stake over peer-wait 3000.000
    query over findings title --where 'rule = "peer-wait"'
    expect_rows 'This rank waits for rank 5'
}

test_the_job_leads_with_an_awaited_rank_that_is_not_loaded() {
    local rank
    for rank in 0 1; do
        part Notify_Wait 3000 $((4000 + rank)) 5 | sed "s/\"src rank\": 0/\"src rank\": $rank/" | profile job/r${rank}_ascend_pt
        write job/r${rank}_ascend_pt/profiler_info_$rank.json "{\"rank_id\": $rank}"
    done
    opscope report --full job
    expect_contains "$(head -n 3 "$STDOUT")" 'The longest wait is for rank 5, which is not loaded: rank 1 waits 4.0 ms'
    expect_in_output '(peer-wait, medium'
    part Notify_Wait 3000 9000 1 | profile job/r0_ascend_pt
    part Notify_Wait 3000 10 5 | profile job/r1_ascend_pt
    opscope report --full job
    expect_lacks "$(<"$STDOUT")" 'The longest wait is for'
}

test_the_job_gives_a_wait_as_measured_and_not_as_its_fix_would_gain() {
    local rank
    for rank in 0 1; do
        { group 0 g && part Notify_Wait 3000 $((40000 - rank)) 5; } | sed "s/\"src rank\": 0/\"src rank\": $rank/" |
            profile job/r${rank}_ascend_pt hcom_g,hcom_allReduce_,HCCL,3000,87000 hides,MatMul,AI_CORE,3000,88000
        write job/r${rank}_ascend_pt/profiler_info_$rank.json "{\"rank_id\": $rank}"
    done
    expect_stake job peer-wait 0.000 --rank 0
    opscope report job
    expect_in_output 'rank 0 waits 40.0 ms'
}

test_peer_wait_turns_positions_into_ranks() {
    { group 0 tp && group 2 dp && part Notify_Wait 3000 2000 1 && part Notify_Wait 9000 4000 1 0 LOCAL HCCS 3; } | profile job
    write job/profiler_info_2.json '{}'
    query job findings title,time_at_stake --where 'rule = "peer-wait"'
    expect_rows 'This rank waits for rank 1 of its group,4000.000'
    write job/profiler_metadata.json '{"parallel_group_info": {"tp": {"global_ranks": [2, 3]}, "dp": {"global_ranks": [10, 2]}}}'
    query job findings title,time_at_stake --where 'rule = "peer-wait"'
    expect_rows 'This rank waits for rank 10,4000.000'
    query job communication_tasks src_rank,dst_rank,ends
    expect_rows 2,3,ranks 2,10,ranks
}

test_without_records_of_communication_nothing_passes() {
    call AscendCL@aclnnAdd 900 1 | profile job
    query job checks status --where 'rule in ("small-packets", "contention", "retransmit", "alignment", "peer-wait") and reason ~ "Level1"'
    expect_rows not_checked not_checked not_checked not_checked not_checked
}

run_tests "$@"

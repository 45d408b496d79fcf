#!/usr/bin/env bash
# Ascend's SQLite exports, in the schemas that exporters have written.
# shellcheck source=tests/lib/base.sh
. "$(dirname "$0")/../../lib/base.sh"

FILE=job/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_3.db

# export_db FILE [STATEMENT...]: a forward and a backward kernel, a copy and a collective, in the oldest schema.
export_db() {
    need_program sqlite3
    mkdir -p "$(dirname "$1")"
    sqlite3 -bail "$1" "PRAGMA synchronous = OFF;
        CREATE TABLE STRING_IDS (id, value);
        INSERT INTO STRING_IDS VALUES (1, 'Add1'), (2, 'Add'), (3, 'AI_CORE'), (4, '\"2,3;3\"'), (5, 'AddGrad1'),
            (6, 'MEMCPY'), (7, 'hcom_allReduce__1_0_1'), (8, 'launch'), (9, 'aic_total_time'), (10, 'aic_mac_ratio'),
            (268435456, 'aten::add'), (268435457, 'AddBackward0'), (268435458, 'main.py(8): outer'),
            (268435459, 'main.py(2): inner'), (268435460, 'Add');
        CREATE TABLE TASK (startNs, endNs, deviceId, connectionId, globalTaskId, taskType, streamId, taskId, modelId);
        INSERT INTO TASK VALUES (5000, 8000, 1, 21, 1, 3, 2, 1, 4294967295), (9000, 11000, 1, 22, 2, 3, 2, 2, 4294967295),
            (12000, 13000, 1, 23, 3, 6, 2, 3, 4294967295);
        CREATE TABLE COMPUTE_TASK_INFO (name, globalTaskId, block_dim, taskType, opType, inputShapes);
        INSERT INTO COMPUTE_TASK_INFO VALUES (1, 1, 16, 3, 2, 4), (5, 2, 8, 3, 268435460, NULL);
        CREATE TABLE TASK_PMU_INFO (globalTaskId, name, value);
        INSERT INTO TASK_PMU_INFO VALUES (1, 9, 2500.0), (1, 10, 0.25);
        CREATE TABLE COMMUNICATION_OP (opName, startNs, endNs, connectionId);
        INSERT INTO COMMUNICATION_OP VALUES (7, 10000, 14000, 23);
        CREATE TABLE CANN_API (startNs, endNs, type, globalTid, connectionId, name);
        INSERT INTO CANN_API VALUES (1100, 1200, 10000, 1, 21, 8), (2100, 2400, 10000, 2, 22, 8),
            (2600, 2700, 10000, 2, 23, 8);
        CREATE TABLE PYTORCH_API (startNs TEXT, endNs TEXT, globalTid, connectionId, name, callchainId, type);
        INSERT INTO PYTORCH_API VALUES (1000, 1500, 1, 22, 268435456, 0, 50001), (2000, 2500, 2, 21, 268435457, NULL, 50001);
        CREATE TABLE CONNECTION_IDS (id, connectionId);
        INSERT INTO CONNECTION_IDS VALUES (22, 21), (22, 99), (21, 22), (21, 99);
        CREATE TABLE PYTORCH_CALLCHAINS (id, stack, stackDepth);
        INSERT INTO PYTORCH_CALLCHAINS VALUES (0, 268435458, 1), (0, 268435459, 0);
        CREATE TABLE STEP_TIME (id, startNs, endNs);
        INSERT INTO STEP_TIME VALUES (4, 500, 3000);" "${@:2}" >/dev/null
}

test_launch_delays_and_mstx_ranges() {
    export_db $FILE "CREATE TABLE MSTX_EVENTS (startNs, endNs, globalTid, message);
        INSERT INTO STRING_IDS VALUES (11, 'train'), (12, 'backward'), (13, 'mark');
        INSERT INTO MSTX_EVENTS VALUES (900, 2800, 1, 11), (1900, 2550, 1, 12), (950, NULL, 1, 13);"
    query job kernels launch_delay,range
    expect_rows 3.800,train 6.600,backward 7.300,train
    query job host_ops op_name --sort op_name
    expect_rows aten::add AddBackward0
}

test_the_frameworks_own_mstx_ranges_hide_none() {
    export_db $FILE "CREATE TABLE MSTX_EVENTS (startNs, endNs, globalTid, message, domainId);
        INSERT INTO STRING_IDS VALUES (11, 'train'), (12, 'own'), (13, 'default'), (14, 'mfu_flops'), (15, 'communication');
        INSERT INTO MSTX_EVENTS VALUES (900, 2800, 1, 11, 13), (950, 1600, 1, 12, 14), (2550, 2750, 2, 12, 15);"
    query job kernels range
    expect_rows train train train
}

test_a_scheduled_task_counts_only_without_its_collective() {
    export_db $FILE "CREATE TABLE COMMUNICATION_SCHEDULE_TASK_INFO (name, globalTaskId, taskType, opType);
        INSERT INTO STRING_IDS VALUES (21, 'allreduceAicpuKernel'), (22, 'AI_CPU'), (23, 'serve');
        INSERT INTO TASK VALUES (9500, 13000, 1, 31, 11, 22, 5, 1, NULL), (20000, 26000, 1, 32, 12, 22, 5, 2, NULL);
        INSERT INTO COMMUNICATION_SCHEDULE_TASK_INFO VALUES (21, 11, 22, 21), (23, 12, 22, 23);"
    query job kernels op_name,task_duration --where 'core = COMMUNICATION'
    expect_rows hcom_allReduce__1_0_1,4.000 serve,6.000
}

test_the_oldest_schema() {
    export_db $FILE
    query job kernels step,op_name,task_type,task_duration,block_dim,input_shapes,aicore_time,aic_mac_ratio,device_id
    expect_rows '4,Add1,AI_CORE,3.000,16,"2,3;3",2.500,0.25,1' 4,AddGrad1,AI_CORE,2.000,8,,,,1 \
        4,hcom_allReduce__1_0_1,COMMUNICATION,4.000,,,,,1
    query job op_types op_type,count
    expect_rows Add,2
    query job steps span,computing,communication,overlapped,free,wall_time,preparing
    expect_rows 9.000,5.000,4.000,1.000,1.000,2.500,4.500
    query job apis api_name,count,total_time
    expect_rows launch,3,0.500
    query job profiles rank,device
    expect_rows 3,1
}

test_in_the_newest_schema_block_dim_is_no_count() {
    export_db $FILE 'ALTER TABLE COMPUTE_TASK_INFO RENAME block_dim TO blockNum' \
        'ALTER TABLE COMPUTE_TASK_INFO ADD blockDim DEFAULT 4' 'ALTER TABLE COMPUTE_TASK_INFO ADD mixBlockNum DEFAULT 32' \
        'ALTER TABLE COMPUTE_TASK_INFO ADD opState DEFAULT 11' "INSERT INTO STRING_IDS VALUES (11, 'dynamic')" \
        'ALTER TABLE COMMUNICATION_OP ADD deviceId DEFAULT 1' 'UPDATE COMMUNICATION_OP SET connectionId = 50'
    query job kernels block_dim,mix_block_dim,op_state,device_id
    expect_rows 16,32,dynamic,1 8,32,dynamic,1 ,,,1
}

test_connections_lead_to_operators_and_forward_stacks() {
    export_db copy/renamed.sqlite
    opscope stacks copy
    expect_output '(no stack);hcom_allReduce__1_0_1 4000' \
        'main.py(8): outer;main.py(2): inner;aten::add;(backward);AddBackward0;AddGrad1 2000' \
        'main.py(8): outer;main.py(2): inner;aten::add;Add1 3000'
}

test_missing_ids_join_nothing() {
    export_db $FILE 'UPDATE TASK SET globalTaskId = NULL, connectionId = NULL WHERE taskId = 3' \
        'INSERT INTO COMPUTE_TASK_INFO VALUES (1, NULL, 1, 3, 2, NULL)' \
        'INSERT INTO PYTORCH_CALLCHAINS VALUES (NULL, 268435458, 0)' "INSERT INTO STRING_IDS VALUES (NULL, 'stray')"
    query job kernels op_name,stack_origin,input_shapes
    expect_rows 'Add1,own,"2,3;3"' AddGrad1,forward, hcom_allReduce__1_0_1,,
}

test_the_order_of_a_chains_rows_changes_nothing() {
    local rows
    for rows in '(0, 268435459, 0), (0, 268435458, 1), (7, 268435458, 0)' \
        '(0, 268435459, 0), (7, 268435458, 0), (0, 268435458, 1)' '(7, 268435458, 0), (0, 268435458, 1), (0, 268435459, 0)'; do
        rm -f $FILE
        export_db $FILE 'DELETE FROM PYTORCH_CALLCHAINS' "INSERT INTO PYTORCH_CALLCHAINS VALUES $rows"
        opscope stacks job --where 'name = Add1'
        expect_output 'main.py(8): outer;main.py(2): inner;aten::add;Add1 3000'
    done
}

# many_tasks COUNT ORDER: further runs of the first kernel, 10 us apart and 2 us long, in the ORDER of n.
many_tasks() {
    echo "WITH RECURSIVE up(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up LIMIT $1)
        INSERT INTO TASK SELECT 20000 + n * 10000, 22000 + n * 10000, 1, NULL, 1, 3, 2, 4 + n, 7 FROM up ORDER BY $2;"
}

test_the_kernels_are_the_same_however_little_is_read() {
    local columns
    export_db $FILE "$(many_tasks 9000 'n % 7')"
    for columns in op_type,task_type,task_start_time,task_duration,stream_id,device_id op_state,aicore_time \
        task_wait_time input_shapes block_dim task_id model_id; do
        "$OPSCOPE" query job -t kernels --columns op_name,$columns --format csv --debug >alone 2>log
        "$OPSCOPE" query job -t kernels --columns step,op_name,$columns --format csv | cut -d, -f2- >linked
        grep -q 'linked 0 host spans' log || fail "the host was read for $columns"
        cmp alone linked || fail "the kernels differ in $columns"
    done
    query job kernels task_id,task_start_time --where 'task_id = 9003'
    expect_rows 9003,90010.000
}

test_a_late_end_is_found_in_any_order_of_the_rows() {
    local order
    for order in n -n 'n = 3'; do
        rm -f $FILE
        export_db $FILE "$(many_tasks 9 "$order") UPDATE TASK SET endNs = 200000 WHERE taskId = 6"
        query job kernels duration --where 'task_id = 6'
        expect_rows 10.000
        query job kernels duration --where 'duration > 4us'
        expect_rows 10.000
    done
}

test_each_device_is_a_profile() {
    export_db job/msprof_20250101000000.db 'UPDATE TASK SET deviceId = 6 WHERE taskId > 1'
    query job kernels op_name --device 6
    expect_rows AddGrad1 hcom_allReduce__1_0_1
    query job kernels op_name,source --device 1
    expect_rows Add1,main.py:2
}

test_text_and_database_together_count_once() {
    export_db $FILE
    write "${FILE%/*}/kernel_details.csv" \
        'Name,Type,Accelerator Core,Start Time(us),Duration(us)' Add1,Add,AI_CORE,5,3.25
    query job kernels op_name,task_duration,source
    expect_rows Add1,3.250,main.py:2
}

test_nothing_appears_beside_a_database_with_a_log() {
    export_db 'odd ?#% name/msprof_1.db' 'PRAGMA journal_mode = WAL'
    for mode in u+w a-w; do
        chmod -R $mode .
        before=$(snapshot .)
        query . kernels aicore_time,source --limit 1
        expect_rows 2.500,main.py:2
        expect_equal "$before" "$(snapshot .)"
    done
}

test_a_task_that_ends_before_it_starts_counts_as_zero() {
    export_db $FILE 'UPDATE TASK SET endNs = 0 WHERE taskId = 1'
    query job kernels task_duration --limit 1
    expect_rows 0.000
    expect_in_stderr 'negative duration'
}

test_an_operators_device_time_is_that_of_the_profiles_own_device() {
    export_db $FILE 'UPDATE TASK SET deviceId = 2 WHERE taskId = 2'
    query job host_ops op_name,device_self --where 'name = "aten::add"'
    expect_rows aten::add,3.000 aten::add,0.000
    expect_in_stderr 'the devices share their host'
}

test_a_database_beside_its_text_export_is_the_same_run() {
    export_db lifted/ascend_pytorch_profiler_3.db
    kernel_table lifted/kernel_details.csv from_text
    query lifted kernels op_name
    expect_rows from_text
}

test_without_kernels_the_steps_come_from_analysis_db() {
    need_program sqlite3
    mkdir -p job/ASCEND_PROFILER_OUTPUT
    sqlite3 job/ASCEND_PROFILER_OUTPUT/analysis.db "
        CREATE TABLE StepTraceTime (step TEXT, computing, communication_not_overlapped, overlapped, communication, free, stage, bubble);
        INSERT INTO StepTraceTime VALUES ('7', 10.125, 5, 1, 6, 2.5, 17.625, 0)"
    query job steps step,span,computing,not_overlapped,free
    expect_rows 7,17.625,10.125,5.000,2.500
}

run_tests "$@"

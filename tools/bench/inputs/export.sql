-- A synthetic database export, with a kernel for each row of the temporary table `launch (n)`.
-- Each has its API call, its operator with a stack of 12 frames, and 8 counters.
PRAGMA journal_mode = OFF;
CREATE TABLE STRING_IDS (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE ENUM_API_TYPE (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE STEP_TIME (id INTEGER, startNs INTEGER, endNs INTEGER);
CREATE TABLE TASK (startNs INTEGER, endNs INTEGER, deviceId INTEGER, connectionId INTEGER, globalTaskId INTEGER,
    globalPid INTEGER, taskType INTEGER, contextId INTEGER, streamId INTEGER, taskId INTEGER, modelId INTEGER);
CREATE TABLE COMPUTE_TASK_INFO (name INTEGER, globalTaskId INTEGER PRIMARY KEY, blockDim INTEGER,
    mixBlockDim INTEGER, taskType INTEGER, opType INTEGER, inputShapes INTEGER, outputShapes INTEGER);
CREATE TABLE TASK_PMU_INFO (globalTaskId INTEGER, name INTEGER, value NUMERIC);
CREATE TABLE CANN_API (startNs INTEGER, endNs INTEGER, type INTEGER, globalTid INTEGER,
    connectionId INTEGER PRIMARY KEY, name INTEGER);
CREATE TABLE PYTORCH_API (startNs TEXT, endNs TEXT, globalTid INTEGER, connectionId INTEGER, name INTEGER,
    callchainId INTEGER, type INTEGER);
CREATE TABLE CONNECTION_IDS (id INTEGER, connectionId INTEGER);
CREATE TABLE PYTORCH_CALLCHAINS (id INTEGER, stack INTEGER, stackDepth INTEGER);

CREATE TEMP VIEW timed AS SELECT n, 1736410576000000000 + n * 20000 AS start, n * 31 % 200 AS op FROM launch;
CREATE TEMP TABLE few AS SELECT n AS k FROM launch WHERE n < 200;

INSERT INTO STRING_IDS VALUES (1, 'AI_CORE'), (2, 'launch'), (10, 'aic_total_time'), (11, 'aic_mac_ratio'),
    (12, 'aic_scalar_ratio'), (13, 'aic_mte1_ratio'), (14, 'aic_mte2_ratio'), (15, 'aiv_vec_ratio'),
    (16, 'aiv_scalar_ratio'), (17, 'aiv_mte2_ratio');
INSERT INTO STRING_IDS SELECT 1000 + k, 'aclnnSynthetic' || k FROM few
    UNION ALL SELECT 2000 + k, 'Synthetic' || k FROM few
    UNION ALL SELECT 3000 + k, '"' || (k + 1) || ',4096;4096"' FROM few
    UNION ALL SELECT 4000 + k, 'aten::op' || k FROM few
    UNION ALL SELECT 5000 + k, 'synthetic/model' || k || '.py(' || (k + 10) || '): forward' FROM few;
INSERT INTO ENUM_API_TYPE VALUES (10000, 'node'), (50001, 'op');
INSERT INTO STEP_TIME SELECT n / 1000, start, start + 1000 * 20000 FROM timed WHERE n % 1000 = 0;
INSERT INTO TASK SELECT start + 9000, start + 10000 + n * 7919 % 9001, 0, n, n, 4242, 1, 4294967295, 2, n % 65536,
    4294967295 FROM timed;
INSERT INTO COMPUTE_TASK_INFO SELECT 1000 + op, n, 24, 0, 1, 2000 + op % 40, 3000 + n % 199, 3000 + op FROM timed;
INSERT INTO TASK_PMU_INFO SELECT n, 10 + k, (n * 13 + k) % 1000 / 1000.0
    FROM launch CROSS JOIN (SELECT k FROM few WHERE k < 8 LIMIT 8);
INSERT INTO CANN_API SELECT start + 1000, start + 4000, 10000, 4243, n, 2 FROM timed;
INSERT INTO PYTORCH_API SELECT start + 100, start + 6000, 4242, n, 4000 + op, n, 50001 FROM timed;
INSERT INTO CONNECTION_IDS SELECT n, n FROM launch;
INSERT INTO PYTORCH_CALLCHAINS SELECT n, 5000 + (op + k * 17) % 200, k
    FROM timed CROSS JOIN (SELECT k FROM few WHERE k < 12 LIMIT 12);

/* Long work stays within the memory budget, and stops when it is cancelled. */
#include "support.h"

#include <time.h>

#include "base/budget.h"
#include "base/parallel.h"
#include "query/query.h"

TEST(the_budget_refuses_past_its_limit) {
    budget_set_limit(budget_used() + 1024);
    char *block = budget_alloc(1000, 1, JOB);
    SUCCEEDS(block);
    FAILS(budget_alloc(25, 1, JOB), ERROR_LIMIT, "more than the memory budget of 1 KiB: raise --max-memory");
    FAILS(budget_zeroed(SIZE_MAX / 2 + 2, 2, JOB), ERROR_LIMIT, "memory budget");
    block[999] = 7;
    FAILS(BUDGET_RESERVE(block, 1025, JOB), ERROR_LIMIT, "memory budget");
    assert_int_equal(block[999], 7);
    char *rest = budget_alloc(24, 1, JOB);
    SUCCEEDS(rest);
    budget_free(rest);
    budget_free(block);
}

static bool run_busy_query(Table *table, const char *groups) {
    Query query = {.sort = mem_text("op_name"), .paged = true, .limit = 2, .page = 1};
    strings_add(&query.where, "op_name ~ . or duration >= 0 or duration is null");
    strings_split(&query.group, groups, ',');
    strings_split(&query.columns, *groups ? "op_name,p50_time,share,usage" : "", ',');
    Result result;
    bool done = query_run(table, &query, &result, JOB);
    result_free(&result);
    query_free(&query);
    return done;
}

TEST(every_budget_answers_or_refuses_without_a_leak) {
    FOR_EACH_CASE(12) {
        size_t at_start = budget_used();
        Model model = model_random();
        Table *table = model_table(&model);
        size_t before = budget_used();
        for (size_t room = 0;; room += 16 + room / 32) {
            budget_set_limit(before + room);
            if (run_busy_query(table, case_number % 3 ? "op_name,start" : ""))
                break;
            expect_error(ERROR_LIMIT, "memory budget");
        }
        budget_set_limit(SIZE_MAX);
        table_release(table);
        model_free(&model);
        assert_int_equal(budget_used(), at_start);
    }
}

TEST(a_cancelled_query_fails_without_a_leak) {
    FOR_EACH_CASE(6) {
        Model model = model_random();
        Table *table = model_table(&model);
        job_cancel(JOB);
        FAILS(run_busy_query(table, case_number % 2 ? "op_name" : ""), ERROR_CANCELLED, "cancelled");
        table_release(table);
        model_free(&model);
    }
}

TEST(the_first_error_wins) {
    job_set_error(JOB, ERROR_INPUT, "first");
    job_cancel(JOB);
    expect_error(ERROR_INPUT, "first");
}

TEST(parts_share_cancellation_and_progress_but_not_errors) {
    Job failing, other;
    failing = job_part(JOB);
    other = job_part(JOB);
    job_advance(&failing, 5);
    job_set_error(&failing, ERROR_INPUT, "a.csv: gone");
    assert_int_equal(JOB->done, 5);
    assert_false(job_stopped(&other) || job_stopped(JOB));
    job_to_notice(&failing, "a.csv", "left out");
    assert_string_equal(notice_with("left out: gone").file, "a.csv");
    job_cancel(JOB);
    assert_true(job_stopped(&other));
    expect_error(ERROR_CANCELLED, "cancelled");
    job_free(&failing);
    job_free(&other);
}

TEST(of_a_repeated_notice_the_highest_count_stays) {
    static const uint64_t COUNTS[] = {2, 7, 3};
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++)
        job_warn_of(JOB, COUNTS[i], "a.db", "a kernel has no name");
    assert_int_equal(notice_with("has no name").count, 7);
}

TEST(waiting_for_a_lock_ends_on_cancellation) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    SUCCEEDS(job_lock(JOB, &mutex));
    job_cancel(JOB);
    FAILS(job_lock(JOB, &mutex), ERROR_CANCELLED, "cancelled");
    pthread_mutex_unlock(&mutex);
}

enum { ITEMS = 500 };

typedef struct {
    atomic_int runs[ITEMS], busy[JOB_MAX_THREADS];
    atomic_bool worker_misnumbered;
    size_t threads, cancel_from;
} Census;

static bool count_run(void *context, size_t item) {
    size_t worker = parallel_worker();
    Census *census = context;
    if (census->busy[worker]++ > 0 || worker >= census->threads)
        census->worker_misnumbered = true;
    census->runs[item]++;
    if (item >= census->cancel_from)
        job_cancel(JOB);
    census->busy[worker]--;
    return true;
}

TEST(parallel_work_runs_each_item_once) {
    for (size_t threads = 1; threads <= 4; threads++) {
        Census census = {.threads = threads, .cancel_from = ITEMS};
        parallel_set_threads(threads);
        SUCCEEDS(parallel_run(ITEMS, count_run, &census, JOB));
        assert_false(census.worker_misnumbered);
        for (size_t item = 0; item < ITEMS; item++)
            assert_int_equal(census.runs[item], 1);
    }
}

TEST(parallel_work_stops_after_the_items_under_way) {
    for (size_t threads = 1; threads <= 4; threads++) {
        Census census = {.cancel_from = 10};
        parallel_set_threads(threads);
        FAILS(parallel_run(ITEMS, count_run, &census, JOB), ERROR_CANCELLED, "cancelled");
        for (size_t item = census.cancel_from + threads; item < ITEMS; item++)
            assert_int_equal(census.runs[item], 0);
    }
}

typedef struct {
    atomic_size_t busy, threads;
    atomic_bool exceeded;
} Crowd;

static bool join_crowd(void *context, size_t item) {
    Crowd *crowd = context;
    if (++crowd->busy > crowd->threads)
        crowd->exceeded = true;
    nanosleep(&(struct timespec){.tv_nsec = (long)(item % 3) * 50000}, NULL);
    crowd->busy--;
    return true;
}

static bool run_nested(void *crowd, size_t item) {
    return parallel_run(item % 2 * 20, join_crowd, crowd, JOB);
}

TEST(a_waiting_caller_lends_its_thread_and_no_more) {
    for (size_t threads = 1; threads <= 4; threads++) {
        Crowd crowd = {.threads = threads};
        parallel_set_threads(threads);
        for (size_t items = 1; items < 8; items++)
            SUCCEEDS(parallel_run(items, run_nested, &crowd, JOB));
        assert_false(crowd.exceeded);
    }
}

typedef struct {
    pthread_mutex_t lock;
    atomic_bool is_held, is_shared;
} Reading;

/* Each item gives the other thread time to come to the lock. */
static bool read_part(void *context, size_t item) {
    Reading *reading = context;
    (void)item;
    if (parallel_worker() > 0)
        reading->is_shared = true;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return !reading->is_shared;
}

static bool read_or_wait(void *context, size_t item) {
    Reading *reading = context;
    (void)item;
    if (!parallel_lock(JOB, &reading->lock))
        return false;
    bool read = atomic_exchange(&reading->is_held, true) || parallel_run(10000, read_part, reading, JOB);
    pthread_mutex_unlock(&reading->lock);
    return read;
}

TEST(a_thread_that_waits_for_a_lock_is_lent_to_its_holder) {
    Reading reading = {.lock = PTHREAD_MUTEX_INITIALIZER};
    parallel_set_threads(2);
    SUCCEEDS(parallel_run(2, read_or_wait, &reading, JOB));
    assert_true(reading.is_shared);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RUN(the_budget_refuses_past_its_limit),
        RUN(every_budget_answers_or_refuses_without_a_leak),
        RUN(a_cancelled_query_fails_without_a_leak),
        RUN(the_first_error_wins),
        RUN(parts_share_cancellation_and_progress_but_not_errors),
        RUN(of_a_repeated_notice_the_highest_count_stays),
        RUN(waiting_for_a_lock_ends_on_cancellation),
        RUN(a_waiting_caller_lends_its_thread_and_no_more),
        RUN(a_thread_that_waits_for_a_lock_is_lent_to_its_holder),
        RUN(parallel_work_runs_each_item_once),
        RUN(parallel_work_stops_after_the_items_under_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

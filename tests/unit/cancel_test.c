/* A job that is cancelled before it starts fails cleanly, and leaves the session usable. */
#include "support.h"

#include "opscope/analyse/session.h"

static const char TRACE[] =
    "{\"traceEvents\": ["
    "{\"ph\":\"X\",\"cat\":\"cpu_op\",\"name\":\"aten::mm\",\"pid\":1,\"tid\":1,\"ts\":10,\"dur\":20},"
    "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"gemm\",\"pid\":0,\"tid\":7,\"ts\":40,\"dur\":5}]}";

/* The number of rows, or -1 when the job stops. */
static int64_t load_whole(Catalog *catalog, const char *name, Job *job) {
    Table *table = catalog_open(catalog, name, scope_whole(0), job);
    if (!table)
        return -1;
    Frame frame;
    frame_init(&frame, table);
    frame_want_all_but(&frame, 0);
    int64_t rows = frame_load(&frame, job) ? (int64_t)frame.rows : -1;
    frame_free(&frame);
    table_release(table);
    return rows;
}

TEST(every_table_survives_an_early_cancellation) {
    Search search = {.rank = KEY_NULL, .device = KEY_NULL};
    strings_add(&search.paths, scratch_file("run.json", slice_of(TRACE)));
    Session *session = session_open(&search, JOB);
    SUCCEEDS(session);
    for (size_t i = 0; i < catalog_kind_count(session->catalog); i++) {
        Job cancelled;
        job_init(&cancelled, JOB->notices);
        job_cancel(&cancelled);
        load_whole(session->catalog, catalog_kind_at(session->catalog, i)->name, &cancelled);
        job_free(&cancelled);
    }
    assert_int_equal(load_whole(session->catalog, "kernels", JOB), 1);
    assert_int_equal(load_whole(session->catalog, "host_ops", JOB), 1);
    session_free(session);
    strings_free(&search.paths);
}

int main(void) {
    const struct CMUnitTest tests[] = {RUN(every_table_survives_an_early_cancellation)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

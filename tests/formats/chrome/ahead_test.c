/* Events that are taken ahead, on several threads, give the trace that taking them in order does. */
#include "support.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "formats/chrome/chrome_file.h"
#include "model/trace/trace.h"

enum { EVENTS = 40000 };

/* In each, # is a digit, and so a text is soon a known one; @ is the event's number. */
static const char *const FORMS[] = {
    "'ph':'X','cat':'cpu_op','name':'op#','args':{'Sequence number':@}",
    "'ph':'X','cat':'cpu_op','name':'op#','args':{'Input Dims':[[#]],'Input type':['c10::Half']}",
    "'ph':'X','cat':'cpu_op','name':'attn#','args':{'Input Dims':[[#],[2]],'Concrete Inputs':['#']}",
    "'ph':'X','cat':'cpu_op','name':'Op#Backward','args':{'Sequence number':##}",
    "'ph':'X','cat':'python_function','name':'a.py(##): f\\u00e9'",
    "'ph':'X','cat':'python_function','name':'nn.Module: Linear_#'",
    "'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel','args':{'correlation':@,'grid':[#,1,2]}",
    "'ph':'X','cat':'kernel','name':'k##','args':{'correlation':@,'stream':#,'device':0,'grid':[#,2]}",
    "'ph':'X','cat':'kernel','name':'nccl','args':{'device':0,'Collective name':'x#','In msg nelems':#}",
    "'ph':'X','cat':'gpu_memcpy','name':'once @','args':{'device':0,'bytes':##}",
    "'ph':'X','cat':'cuda_sync','name':'Stream Sync','args':{'correlation':@,'stream':#}",
    "'ph':'X','cat':'Iteration Time','name':'i','args':{'Iteration ID':@}",
    "'ph':'X','cat':'other#','name':'x'",
    "'ph':'X','name':'MatMul#','args':{'Task Type':'AI_CORE','connection_id':@,'Task Id':#}",
    "'ph':'X','name':'Node@launch','args':{'connection_id':@,'level':'node','item_id':'k#'}",
    "'ph':'X','name':'Notify_Wait','args':{'src rank':#,'dst rank':#,'transport type':'SDMA'}",
    "'ph':'B','cat':'python_function','name':'b.py(#): g'",
    "'ph':'E'",
    "'ph':'s','cat':'fwdbwd','id':##",
    "'ph':'f','cat':'fwdbwd','id':##",
    "'ph':'s','cat':'async_npu','id':##",
    "'ph':'f','cat':'async_npu','id':##",
    "'ph':'C','name':'AI Core Freq','args':{'MHz':1#00}",
    "'ph':'i','name':'[memory]','args':{'Addr':@,'Bytes':-#}",
    "'ph':'M','name':'thread_name','args':{'name':'t#'}",
};
static const char WITH_STACK[] =
    "'ph':'X','cat':'cpu_op','name':'op','args':{'Call stack':'a(#);\\r\\nb(#)'}";

static void add_event(Buffer *out, const char *form, size_t number) {
    buffer_add(out, number > 0 ? ",\n{" : "[{");
    for (const char *at = form; *at; at++)
        if (*at == '#' || *at == '@')
            buffer_format(out, "%zu", *at == '#' ? (size_t)(1 + random_below(9)) : number);
        else
            buffer_add_char(out, (char)(*at == '\'' ? '"' : *at));
    buffer_format(out, ",\"pid\":1,\"tid\":%d", (int)random_below(random_one_in(500) ? 999 : 3));
    if (!random_one_in(999))
        buffer_format(out, ",\"ts\":%zu", random_one_in(999) ? 0 : 90000000 + number / 4);
    buffer_format(out, ",\"dur\":%d}", random_one_in(999) ? -1 : (int)random_below(9));
}

static Trace *read_with(__typeof__(chrome_read) *reader, const char *path, Buffer *said) {
    Source source = {0};
    strings_add(&source.files, path);
    Trace *trace = trace_new();
    Notices *notices = notices_new();
    Job job;
    job_init(&job, notices);
    CHECK(reader(&source, KEY_NULL, trace, &job) && trace_link(trace, path, &job), "%s", job.message);
    size_t count;
    Notice *list = notices_list(notices, &count);
    for (size_t i = 0; i < count; i++)
        buffer_format(said, "%zu from %zu: %s\n", (size_t)list[i].count, (size_t)list[i].byte,
                      list[i].message);
    free(list);
    job_free(&job);
    notices_free(notices);
    strings_free(&source.files);
    return trace;
}

/* Up to the `last` member, since padding may follow it. */
#define EXPECT_SAME(list, count, last)                                                      \
    assert_true(plain->count > 0 && ahead->count == plain->count);                          \
    for (size_t i = 0; i < plain->count; i++)                                               \
    CHECK(memcmp(&ahead->list[i], &plain->list[i],                                          \
                 offsetof(__typeof__(*plain->list), last) + sizeof plain->list->last) == 0, \
          #list " differ at %zu", i)

static void expect_same_host(const Trace *ahead, const Trace *plain) {
    EXPECT_SAME(spans, span_count, under_python);
    EXPECT_SAME(lanes, lane_count, thread);
    EXPECT_SAME(marks, mark_count, on_device);
    EXPECT_SAME(waits, wait_count, lane);
    EXPECT_SAME(memory_events, memory_event_count, failed);
}

static void expect_same_device(const Trace *ahead, const Trace *plain) {
    EXPECT_SAME(tasks, task_count, is_replayed);
    EXPECT_SAME(comm_tasks, comm_order.count, collective);
    EXPECT_SAME(clocks, clock_order.count, device);
    EXPECT_SAME(arguments, arguments_count, ranks);
}

TEST(a_trace_taken_ahead_is_that_taken_in_order) {
    FOR_EACH_CASE(3) {
        Buffer text = {0}, said[2] = {0};
        /* Once an operator has its stack, most frames are needless. That may be learnt at any point. */
        size_t first_stack = case_number == 0 ? EVENTS : random_below(EVENTS);
        for (size_t i = 0; i < EVENTS; i++)
            add_event(&text, i >= first_stack && random_one_in(20) ? WITH_STACK : RANDOM_ITEM(FORMS), i);
        buffer_add(&text, "]");
        const char *path =
            scratch_file((const char[]){(char)('a' + case_number), 0}, (Slice){text.data, text.length});
        parallel_set_threads(1);
        Trace *plain = read_with(chrome_read_plainly, path, &said[0]);
        parallel_set_threads(case_number == 1 ? 1 : 4);
        Trace *ahead = read_with(chrome_read, path, &said[1]);
        expect_same_host(ahead, plain);
        expect_same_device(ahead, plain);
        assert_int_equal(dict_size(ahead->texts), dict_size(plain->texts));
        for (uint32_t code = 0; code < dict_size(plain->texts); code++)
            assert_string_equal(trace_text(ahead, code), trace_text(plain, code));
        expect_text(buffer_take(&said[1]), buffer_text(&said[0]));
        trace_release(ahead);
        trace_release(plain);
        buffer_free(&said[0]);
        buffer_free(&text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {RUN(a_trace_taken_ahead_is_that_taken_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The trace scanner, against generated traces with random damage. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/parallel.h"
#include "read/string_scan.h"
#include "read/trace_scan.h"
#include "table/column.h"

enum { MOST_RECORDS = 12, ARG_STACK = FIRST_ARG, ARG_SERIAL };
static const int64_t EPOCH = 1736408883704643212;
static const char BASE[] = "1735632360000000000";

/* A record's times tell which one it is. */
static int64_t start_of(size_t record) {
    return EPOCH + (int64_t)record * 1000003;
}

static int64_t duration_of(size_t record) {
    return 123457 + (int64_t)record * 1001;
}

/* Reading. */

typedef struct {
    size_t times[MOST_RECORDS]; /* that each record was delivered */
    char names[MOST_RECORDS][200];
    bool has_args[MOST_RECORDS];
    size_t events, wrong, untimed, notices;
    bool has_base, succeeded;
    Buffer log; /* all that was delivered, and the notices */
} Outcome;

static void take_event(void *context, const TraceEvent *event) {
    Outcome *outcome = context;
    outcome->events++;
    buffer_format(&outcome->log, "\n%zu:", (size_t)event->offset);
    for (size_t field = 0; field <= ARG_SERIAL; field++) {
        Slice text = event_text(event, field);
        text_add_valid(&outcome->log, (Slice){text.bytes, MIN(text.length, (size_t)200)});
        buffer_add_char(&outcome->log, '|');
    }
    int64_t start = event_nanoseconds(event, FIELD_TS), duration = event_nanoseconds(event, FIELD_DUR);
    size_t record = 0;
    while (record < MOST_RECORDS && start_of(record) != start)
        record++;
    if (start == KEY_NULL || duration == KEY_NULL) {
        outcome->untimed++;
    } else if (record == MOST_RECORDS || duration != duration_of(record)) {
        outcome->wrong++;
    } else {
        Buffer name = {0};
        trace_decode(event_text(event, FIELD_NAME), &name);
        outcome->times[record]++;
        snprintf(outcome->names[record], sizeof outcome->names[record], "%s", buffer_text(&name));
        outcome->has_args[record] = event_integer(event, ARG_SERIAL) == (int64_t)record &&
                                    slice_is(event_text(event, ARG_STACK), "a.py(1): f") &&
                                    event_integer(event, FIELD_TID) == 7;
        buffer_free(&name);
    }
}

static void take_member(void *context, Slice key, Slice value) {
    Outcome *outcome = context;
    if (slice_is(key, "baseTimeNanoseconds")) {
        outcome->has_base = true;
        outcome->wrong += !slice_is(value, BASE);
    }
}

typedef bool Scan(const Input *input, const TraceSink *sink, Job *job);

static Outcome scan_with(Scan *scanner, Slice content, size_t block_size) {
    static const char *const ARGS[] = {"Call stack", "serial"};
    Outcome outcome = {0};
    Job job;
    Input input;
    Notices *notices = notices_new();
    job_init(&job, notices);
    const char *path = scratch_file("trace.json", content);
    outcome.succeeded =
        input_open(&input, path, &job) && scanner(&input,
                                                  &(TraceSink){ARGS, COUNT_OF(ARGS), take_event, take_member,
                                                               &outcome, .block_size = block_size},
                                                  &job);
    Notice *list = notices_list(notices, &outcome.notices);
    for (size_t i = 0; i < outcome.notices; i++)
        buffer_format(&outcome.log, "\n%zu from %zu: %s", (size_t)list[i].count, (size_t)list[i].byte - 1,
                      list[i].message);
    free(list);
    input_free(&input);
    unlink(path);
    job_free(&job);
    notices_free(notices);
    return outcome;
}

/* On one thread: passing tiny blocks between threads would take most of the time. */
static Outcome scan(Slice content, size_t block_size) {
    parallel_set_threads(1);
    return scan_with(trace_scan, content, block_size);
}

static Slice all_of(const Buffer *buffer) {
    return (Slice){buffer_text(buffer), buffer->length};
}

/* Writing. */

typedef enum { INTACT, IN_STRING, NOT_FINITE, KEY_QUOTE, KEY_LIKE, TORN, FAULTS } Fault;

typedef struct {
    Buffer text;
    size_t count, ends[MOST_RECORDS];
    Fault faults[MOST_RECORDS];
    bool in_object, damaged;
    const char *comma, *colon, *between;
} Written;

static void add_stray_text(Buffer *out, Fault fault) {
    /* @ stands for a NUL. */
    static const char *const STRAY[] = {"\"",    "\"x\"", "\", \"", "\",\"", "\"}",
                                        "\"}, ", "\"}]",  "\"}}, ", "{",     "}",
                                        "[",     "]",     "\"]",    "\\",    "C:\\users\\k",
                                        "\\\"",  "\n",    "@",      "\x01",  "\xF0\x28\xB9\xFF",
                                        ": ",    " "};
    static const char *const KEYS[] = {"{\"id\": \"a\", \"ts\": 1}",
                                       "\", \"ts\": 5, \"x\": \"",
                                       "\", \"dur\": 9, \"s\": \"",
                                       "\", \"dur\": \"9",
                                       "\", \"name\": \"",
                                       "\", \"ts\": \"5",
                                       "\"}, \"dur\": 9, \"x\": {\"y\": \""};
    size_t start = out->length;
    for (uint64_t pieces = random_below(3); pieces-- > 0;)
        buffer_add(out, RANDOM_ITEM(STRAY));
    /* Whatever else it holds, this makes it invalid. */
    buffer_add(out, fault == IN_STRING && random_one_in(2) ? "q\"q" : "q\\q");
    buffer_add(out, fault == KEY_LIKE ? RANDOM_ITEM(KEYS) : "");
    for (uint64_t pieces = random_below(3); pieces-- > 0;)
        buffer_add(out, RANDOM_ITEM(STRAY));
    for (char *at = out->data + start; (at = strchr(at, '@')); at++)
        *at = '\0';
}

static void add_args(Written *written, size_t record, bool has_stray) {
    Buffer *out = &written->text;
    const char *comma = written->comma, *colon = written->colon;
    buffer_format(
        out, "{\"Input Dims\"%s[[3, 4], []]%s\"rate\"%s%s%s\"serial\"%s%zu%s\"Call stack\"%s\"a.py(1): f",
        colon, comma, colon, written->faults[record] == NOT_FINITE ? "-inf" : "1.5e3", comma, colon, record,
        comma, colon);
    if (has_stray)
        add_stray_text(out, written->faults[record]);
    buffer_add(out, "\"}");
}

static void add_value(Written *written, size_t record, const char *key, bool in_name) {
    Buffer *out = &written->text;
    bool has_stray = written->faults[record] == IN_STRING || written->faults[record] == KEY_LIKE;
    if (text_equal(key, "name")) {
        buffer_format(out, "\"op%zu", record);
        if (has_stray && in_name)
            add_stray_text(out, written->faults[record]);
        buffer_add(out, "\"");
    } else if (text_equal(key, "args")) {
        add_args(written, record, has_stray && !in_name);
    } else if (text_among(key, "ts dur")) {
        const char *quote = *key == 't' && !written->in_object ? "\"" : "";
        buffer_add(out, quote);
        add_decimal(out, *key == 't' ? start_of(record) : duration_of(record), TIME_DECIMALS);
        buffer_add(out, quote);
    } else {
        buffer_add(out, text_equal(key, "ph") ? "\"X\"" : text_equal(key, "cat") ? "\"cpu_op\"" : "7");
    }
}

static void add_record(Written *written, size_t record) {
    enum { KEYS = 8 };
    static const char *const ORDERS[][KEYS] = {{"ph", "cat", "name", "pid", "tid", "ts", "dur", "args"},
                                               {"ph", "name", "pid", "tid", "ts", "dur", "cat", "args"},
                                               {"name", "pid", "tid", "ts", "dur", "ph", "cat", "args"},
                                               {"name", "pid", "tid", "ts", "dur", "args", "cat", "ph"},
                                               {"args", "cat", "dur", "name", "ph", "pid", "tid", "ts"}};
    Buffer *out = &written->text;
    size_t start = out->length, order = random_below(COUNT_OF(ORDERS));
    size_t broken = written->faults[record] == KEY_QUOTE ? random_below(2 * (uint64_t)KEYS) : SIZE_MAX;
    bool in_name = random_one_in(2), pretty = strchr(written->comma, '\n');
    buffer_add(out, pretty ? "{\n    " : "{");
    for (size_t i = 0; i < KEYS; i++) {
        buffer_format(out, "%s%s%s%s%s", i > 0 ? written->comma : "", broken == 2 * i ? "" : "\"",
                      ORDERS[order][i], broken == 2 * i + 1 ? "" : "\"", written->colon);
        add_value(written, record, ORDERS[order][i], in_name);
    }
    buffer_add(out, pretty ? "\n  }" : "}");
    if (written->faults[record] == TORN)
        buffer_truncate(out, start + 1 + random_below(out->length - start - 1));
    written->ends[record] = out->length;
}

static void add_member(Written *written, bool damages) {
    static const char *const SOUND[] = {"\"schemaVersion\": 1",
                                        "\"deviceProperties\": [{\"id\": 0}, {\"id\": 1}]",
                                        "\"distributedInfo\": {\"rank\": 3}"};
    static const char *const BROKEN[] = {"\"traceName\": \"a\"b\"",
                                         "\"traceName\": \"C:\\x\\\"",
                                         "\"INFO\": [\"a\", \"b",
                                         "\"distributedInfo\": {\"rank\": 3",
                                         "\"deviceProperties\": [{\"id\": 0}, ",
                                         "note\": 1",
                                         "\"x\": \"a\"}, {\"b\"]\"",
                                         "\"x\": ",
                                         "\"x\": nan"};
    bool broken = damages && random_one_in(3);
    written->damaged |= broken;
    buffer_add(&written->text, broken ? RANDOM_ITEM(BROKEN) : RANDOM_ITEM(SOUND));
}

/* At least one record is intact. */
static Written write_in_form(bool in_lines, bool damages) {
    static const char *const LINE_ENDS[] = {"\n", ",\n", "\r\n", ",\r\n", "\r", " \n\n  "};
    static const char *const LAYOUTS[][3] = {{", ", ": ", ", "}, {",", ":", ","}, {",\n    ", ": ", ",\n  "}};
    size_t layout = random_below(COUNT_OF(LAYOUTS));
    Written written = {.count = 1 + random_below(MOST_RECORDS),
                       .in_object = !in_lines && random_one_in(2),
                       .comma = LAYOUTS[layout][0],
                       .colon = LAYOUTS[layout][1],
                       .between = in_lines ? RANDOM_ITEM(LINE_ENDS) : LAYOUTS[layout][2]};
    Buffer *out = &written.text;
    buffer_add(out, written.in_object ? "{" : in_lines ? "" : "[");
    if (written.in_object) {
        add_member(&written, damages);
        buffer_add(out, ", \"traceEvents\": [");
    }
    size_t spared = random_below(written.count);
    uint64_t rarity = 1 + random_below(4);
    for (size_t i = 0; i < written.count; i++) {
        written.faults[i] =
            damages && i != spared && random_one_in(rarity) ? (Fault)random_below(FAULTS) : INTACT;
        /* Lines that are torn inside their very first key could be of any form. */
        written.faults[i] = in_lines && i == 0 && written.faults[i] == TORN ? KEY_QUOTE : written.faults[i];
        written.damaged |= written.faults[i] != INTACT;
        add_record(&written, i);
        if (i + 1 < written.count && (written.faults[i] != TORN || random_one_in(2)))
            buffer_add(out, written.between);
    }
    buffer_add(out, written.in_object ? "], " : !in_lines ? "]" : random_one_in(2) ? written.between : "");
    if (written.in_object) {
        add_member(&written, damages);
        buffer_format(out, ", \"baseTimeNanoseconds\": %s}", BASE);
    }
    return written;
}

static Written write_trace(bool damages) {
    return write_in_form(random_one_in(3), damages);
}

static void add_gzip_member(Buffer *out, Slice text) {
    z_stream deflater = {0};
    unsigned char packed[8192];
    assert_int_equal(deflateInit2(&deflater, 6, Z_DEFLATED, 15 + 16, 8, Z_DEFAULT_STRATEGY), Z_OK);
    char *copy = mem_copy(text.bytes, text.length, 1);
    deflater.next_in = (unsigned char *)copy;
    deflater.avail_in = (unsigned)text.length;
    deflater.next_out = packed;
    deflater.avail_out = sizeof packed;
    assert_int_equal(deflate(&deflater, Z_FINISH), Z_STREAM_END);
    buffer_add_bytes(out, (const char *)packed, deflater.total_out);
    deflateEnd(&deflater);
    free(copy);
}

/* The rules, for the records that end within the first `length` bytes. */

#define RULE(condition, written, outcome, record) \
    CHECK((condition) || show(written, outcome), "not %s, at %zu", #condition, (size_t)(record))

/* Returns false. A failure's own message is too short for these. */
static bool show(const Written *written, const Outcome *outcome) {
    Buffer valid = {0};
    text_add_valid(&valid, all_of(&written->text));
    fprintf(stderr, "%s\ngave:%s\n", buffer_text(&valid), buffer_text(&outcome->log));
    buffer_free(&valid);
    return false;
}

static void expect_rules(const Written *written, const Outcome *outcome, size_t length) {
    RULE(outcome->wrong == 0, written, outcome, 0);
    for (size_t i = 0; i < written->count; i++) {
        char name[32];
        snprintf(name, sizeof name, "op%zu", i);
        Fault fault = written->faults[i];
        bool is_there = written->ends[i] <= length;
        RULE(outcome->times[i] <= 1, written, outcome, i);
        /* A key without its quote can join a torn one into sound JSON. */
        bool can_merge = fault == KEY_QUOTE && i > 0 && written->faults[i - 1] == TORN;
        if (fault <= KEY_QUOTE && is_there && !can_merge)
            RULE(outcome->times[i] == 1 && text_starts_with(outcome->names[i], name), written, outcome, i);
        if ((fault == INTACT || fault == NOT_FINITE) && is_there)
            RULE(text_equal(outcome->names[i], name) && outcome->has_args[i], written, outcome, i);
        if (fault == INTACT && !is_there)
            RULE(outcome->times[i] == 0, written, outcome, i);
    }
}

TEST(the_vector_scans_agree_with_their_scalar_twins) {
    static const char MARKS[] = {'.', '/', '-', '0', '9',  ':',        '"',        '\\', '\n', 0x1F, ' ',
                                 '!', '#', '[', ']', 0x7F, (char)0x80, (char)0xFF, 'r',  'n',  '\\'};
    FOR_EACH_CASE(2000) {
        size_t length = random_below(70);
        char *text = mem_alloc(length + INPUT_PADDING, 1);
        for (size_t at = 0; at < length; at++)
            text[at] = (char)(random_one_in(case_number % 2 ? 12 : 3) ? RANDOM_ITEM(MARKS) : '5');
        for (size_t at = 0; at <= length; at++) {
            assert_ptr_equal(string_scan(text + at), string_scan_scalar(text + at));
            assert_ptr_equal(number_scan(text + at), number_scan_scalar(text + at));
            assert_ptr_equal(lines_scan(text + at), lines_scan_scalar(text + at));
        }
        ByteRanges ranges;
        for (size_t at = 0; at < sizeof ranges.lowest; at++) {
            ranges.leeway[at] = (unsigned char)random_below(256);
            ranges.lowest[at] = (unsigned char)((unsigned char)text[at] -
                                                (random_one_in(64) ? ranges.leeway[at] + 1U
                                                                   : random_below(ranges.leeway[at] + 1U)));
        }
        assert_int_equal(within_ranges(text, &ranges), within_ranges_scalar(text, &ranges));
        free(text);
    }
}

TEST(a_sound_trace_gives_every_event_and_no_notice) {
    FOR_EACH_CASE(100) {
        Written written = write_trace(false);
        Outcome outcome = scan(all_of(&written.text), random_below(300));
        expect_rules(&written, &outcome, SIZE_MAX);
        RULE(outcome.notices == 0 && outcome.events == written.count, &written, &outcome, 0);
        buffer_free(&outcome.log);
        buffer_free(&written.text);
    }
}

TEST(damage_loses_no_intact_event_and_invents_no_time) {
    FOR_EACH_CASE(2000) {
        Written written = write_trace(true);
        Outcome outcome = scan(all_of(&written.text), 0);
        expect_rules(&written, &outcome, SIZE_MAX);
        RULE(outcome.succeeded && (outcome.notices > 0) == written.damaged, &written, &outcome, 0);
        RULE(outcome.has_base == written.in_object, &written, &outcome, 0);
        buffer_free(&outcome.log);
        buffer_free(&written.text);
    }
}

TEST(the_block_size_changes_nothing) {
    FOR_EACH_CASE(400) {
        Written written = write_trace(true);
        if (random_one_in(4))
            buffer_truncate(&written.text, random_below(written.text.length));
        Outcome whole = scan(all_of(&written.text), 0);
        for (size_t block = 1; block < 1000; block += 1 + random_below(400)) {
            Outcome parts = scan(all_of(&written.text), block);
            assert_string_equal(buffer_text(&parts.log), buffer_text(&whole.log));
            assert_int_equal(parts.has_base, whole.has_base);
            buffer_free(&parts.log);
        }
        buffer_free(&whole.log);
        buffer_free(&written.text);
    }
}

TEST(a_cut_at_any_offset_keeps_the_whole_records) {
    FOR_EACH_CASE(6) {
        Written written = write_in_form(false, false);
        for (size_t length = 1; length < written.text.length; length++) {
            Outcome outcome = scan((Slice){written.text.data, length}, 0);
            expect_rules(&written, &outcome, length);
            RULE(outcome.succeeded == (length >= written.ends[0]) && outcome.untimed == 0, &written, &outcome,
                 length);
            RULE(outcome.notices > 0, &written, &outcome, length);
            if (length <= written.ends[written.count - 1] && outcome.succeeded)
                RULE(strstr(buffer_text(&outcome.log), "incomplete") != NULL, &written, &outcome, length);
            buffer_free(&outcome.log);
        }
        buffer_free(&written.text);
    }
}

TEST(lines_are_cut_off_only_inside_a_record) {
    FOR_EACH_CASE(4) {
        Written written = write_in_form(true, false);
        for (size_t length = 1, whole = 0; length < written.text.length; length++) {
            whole += whole < written.count && written.ends[whole] == length;
            bool is_torn = whole == 0 || length > written.ends[whole - 1] + strlen(written.between);
            Outcome outcome = scan((Slice){written.text.data, length}, 0);
            expect_rules(&written, &outcome, length);
            RULE(outcome.events == whole && (outcome.notices > 0) == is_torn, &written, &outcome, length);
            RULE(!is_torn || strstr(buffer_text(&outcome.log), "cut off"), &written, &outcome, length);
            buffer_free(&outcome.log);
        }
        buffer_free(&written.text);
    }
}

TEST(gzip_members_join_and_a_broken_one_spares_those_before) {
    FOR_EACH_CASE(300) {
        Written written = write_trace(false);
        size_t split = random_below(written.text.length);
        Buffer packed = {0};
        add_gzip_member(&packed, (Slice){written.text.data, split});
        buffer_add_bytes(&packed, "\0\0\0", random_below(4));
        size_t second = packed.length;
        add_gzip_member(&packed, (Slice){written.text.data + split, written.text.length - split});
        Outcome sound = scan(all_of(&packed), random_below(100));
        expect_rules(&written, &sound, SIZE_MAX);
        RULE(sound.notices == 0, &written, &sound, 0);
        /* Past the header, whose time and flags nothing checks. */
        size_t at = second + 10 + random_below(packed.length - second - 10);
        bool cuts = random_one_in(2);
        packed.data[at] = (char)~packed.data[at];
        Outcome broken = scan((Slice){packed.data, cuts ? at : packed.length}, random_below(100));
        RULE(strstr(buffer_text(&broken.log), "gzip") && (!cuts || broken.wrong == 0), &written, &broken, at);
        for (size_t i = 0; i < written.count && written.ends[i] <= split; i++)
            RULE(broken.times[i] >= 1, &written, &broken, i);
        buffer_free(&sound.log);
        buffer_free(&broken.log);
        buffer_free(&packed);
        buffer_free(&written.text);
    }
}

/* Several traces in a row, so that the ring of blocks goes round. */
TEST(parsing_ahead_on_any_threads_agrees_with_the_plain_scan) {
    FOR_EACH_CASE(100) {
        Buffer text = {0}, packed = {0};
        for (uint64_t traces = 1 + random_below(8); traces-- > 0;) {
            Written written = write_trace(!random_one_in(3));
            buffer_add_bytes(&text, written.text.data, written.text.length);
            add_gzip_member(&packed, all_of(&written.text));
            buffer_free(&written.text);
        }
        Slice content = all_of(random_one_in(3) ? &packed : &text);
        content.length -= random_one_in(4) ? random_below(content.length) : 0;
        Outcome plain = scan_with(trace_scan_plain, content, 0);
        for (size_t threads = 1; threads <= 4; threads++) {
            parallel_set_threads(threads);
            Outcome split = scan_with(trace_scan, content, 100 + random_below(random_one_in(2) ? 500 : 4000));
            assert_string_equal(buffer_text(&split.log), buffer_text(&plain.log));
            assert_true(split.has_base == plain.has_base && split.succeeded == plain.succeeded);
            buffer_free(&split.log);
        }
        buffer_free(&plain.log);
        buffer_free(&packed);
        buffer_free(&text);
    }
}

static void add_named(Buffer *out, size_t record, const char *name, size_t repeats) {
    buffer_add(out, "{\"ph\": \"X\", \"name\": \"");
    buffer_repeat(out, name, repeats);
    buffer_add(out, "\", \"pid\": 7, \"tid\": 7, \"ts\": ");
    add_decimal(out, start_of(record), TIME_DECIMALS);
    buffer_add(out, ", \"dur\": ");
    add_decimal(out, duration_of(record), TIME_DECIMALS);
    buffer_add(out, "}");
}

TEST(a_mended_name_reads_as_it_was_meant) {
    static const char *const NAMES[] = {"f(\"a\", \"b\")", "say \"hi",
                                        "a\"}, b",         "a\"}]",
                                        "C:\\temp\\dir\\", "C:\\users\\temp\\k.py",
                                        "d[\"k\"]",        "f({\"id\": \"a\", \"ts\": 1})"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        Buffer text = {0};
        buffer_add(&text, "[");
        add_named(&text, 0, NAMES[i], 1);
        buffer_add(&text, "]");
        Outcome outcome = scan(all_of(&text), 0);
        assert_string_equal(outcome.names[0], NAMES[i]);
        assert_int_equal(outcome.events, 1);
        assert_int_equal(outcome.notices, 1);
        buffer_free(&outcome.log);
        buffer_free(&text);
    }
}

/* `notice` is part of the only one, or NULL for none. Each @ stands for a sound record. */
static void expect_scan(const char *pattern, size_t events, const char *notice) {
    Buffer text = {0};
    for (const char *at = pattern; *at; at++) {
        if (*at == '@')
            add_named(&text, 0, "a", 1);
        else
            buffer_add_char(&text, *at);
    }
    for (size_t block_size = 0; block_size <= 1; block_size++) {
        Outcome outcome = scan(all_of(&text), block_size);
        CHECK(outcome.events == events && outcome.notices == (notice != NULL) &&
                  (!notice || strstr(buffer_text(&outcome.log), notice)),
              "%.80s gave:%s", pattern, buffer_text(&outcome.log));
        buffer_free(&outcome.log);
    }
    buffer_free(&text);
}

TEST(the_first_object_is_an_event_or_the_files_own) {
    expect_scan("@", 1, NULL);
    expect_scan("\xEF\xBB\xBF\n@\n@\n", 2, NULL);
    expect_scan("{\"bp\": \"e\", \"ph\": \"f\", \"id\": 1}\n{\"ph\": \"M\"}\n@\n", 3, NULL);
    expect_scan("{\"name\": \"run\", \"id\": 1, \"traceEvents\": [@]}", 1, NULL);
    expect_scan("{\"name\": \"run\", \"traceEvents\": [@,\n@\n", 2, "cut off");
}

TEST(a_damaged_line_is_told_from_a_cut) {
    expect_scan("@\n{\"name\": \"a\", \"args\": {},\n", 1, "cut off");
    expect_scan("{\"name\": \"a\", \"ts\": 1x}\n@\n", 1, "damaged beyond repair");
    expect_scan("@\n{\"name\": \"a\", \"ts\": 1x}\n", 1, "damaged beyond repair");
    expect_scan("@,\r\n{\"name\": \"a\", \"ts\": 1x},\r\n", 1, "damaged beyond repair");
}

TEST(nesting_past_the_limit_is_named_wherever_it_stands) {
    /* A record and its `args` count as one level. */
    static const struct {
        const char *before, *after;
        size_t events, depth; /* with the deepest value that is read */
    } PLACES[] = {{"[@, {\"ph\": \"i\", \"args\": {\"x\": ", "}}, @]", 3, 255},
                  {"[@, {\"ph\": \"i\", \"x\": ", "}]", 2, 255},
                  {"{\"ph\": \"i\", \"x\": ", "}\n@\n", 2, 255},
                  {"@\n{\"ph\": \"i\", \"x\": ", "}\n", 2, 255},
                  {"{\"x\": ", ", \"traceEvents\": [@]}", 1, 256},
                  {"{\"traceEvents\": [@], \"x\": ", "}", 1, 256}};
    static const char *const BRACKETS[][2] = {{"[", "]"}, {"{\"a\": ", "}"}};
    for (size_t i = 0; i < COUNT_OF(PLACES) * COUNT_OF(BRACKETS); i++) {
        for (size_t excess = 0, place = i / 2; excess < 2; excess++) {
            Buffer text = {0};
            buffer_add(&text, PLACES[place].before);
            buffer_repeat(&text, BRACKETS[i % 2][0], PLACES[place].depth + excess);
            buffer_add(&text, "1");
            buffer_repeat(&text, BRACKETS[i % 2][1], PLACES[place].depth + excess);
            buffer_add(&text, PLACES[place].after);
            expect_scan(text.data, PLACES[place].events - (excess && strstr(text.data, "\"ph\"")),
                        excess ? "nested deeper than the limit of 256" : NULL);
            buffer_free(&text);
        }
    }
}

/* Three records, the second after `filler` repeated and with a name of `name_length` bytes. */
static Outcome scan_around(const char *opening, const char *filler, size_t repeats, size_t name_length) {
    Buffer text = {0};
    buffer_add(&text, "{\"traceEvents\": [");
    add_named(&text, 0, "a", 1);
    buffer_format(&text, ", %s", opening);
    buffer_repeat(&text, filler, repeats);
    add_named(&text, 1, "a", name_length);
    buffer_add(&text, ", ");
    add_named(&text, 2, "a", 1);
    buffer_add(&text, "]}");
    Outcome outcome = scan(all_of(&text), INPUT_RECORD_LIMIT / 4);
    buffer_free(&text);
    return outcome;
}

TEST(a_record_may_have_16_mib_and_no_more) {
    Buffer empty = {0};
    add_named(&empty, 1, "", 0);
    for (size_t excess = 0; excess < 2; excess++) {
        Outcome outcome = scan_around("", "", 0, INPUT_RECORD_LIMIT - empty.length + excess);
        assert_int_equal(outcome.events, excess ? 1 : 3);
        assert_int_equal(strstr(buffer_text(&outcome.log), "over the limit of 16 MiB") != NULL, excess);
        buffer_free(&outcome.log);
    }
    buffer_free(&empty);
}

TEST(a_torn_list_does_not_swallow_the_file_up_to_the_limit) {
    Buffer record = {0};
    add_named(&record, 3, "a", 1 << 20);
    buffer_add(&record, ", ");
    Outcome outcome = scan_around("{\"ph\": \"X\", \"args\": {\"Input Dims\": [", record.data, 20, 1);
    assert_int_equal(outcome.events, 23);
    buffer_free(&outcome.log);
    buffer_free(&record);
}

/* Work that grew with the square of these would not end within the runner's time limit. */
TEST(long_runs_of_damage_are_passed) {
    static const char *const FILLERS[] = {"{",
                                          "\"",
                                          "\", \"",
                                          "{\"a\":\"",
                                          "{x\":1,\"ph\":\"X\"};",
                                          "x\"distributedInfo\":x",
                                          "{\"name\":\"{\"\"}]",
                                          "\\",
                                          "]x"};
    for (size_t i = 0; i < COUNT_OF(FILLERS); i++) {
        Outcome outcome =
            scan_around(i % 2 ? "{\"name\": \"" : "", FILLERS[i], (1 << 19) / strlen(FILLERS[i]), 1);
        CHECK(outcome.times[0] == 1 && outcome.times[1] == 1 && outcome.times[2] == 1 && outcome.notices > 0,
              "events are lost around %s", FILLERS[i]);
        buffer_free(&outcome.log);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RUN(the_vector_scans_agree_with_their_scalar_twins),
        RUN(a_sound_trace_gives_every_event_and_no_notice),
        RUN(damage_loses_no_intact_event_and_invents_no_time),
        RUN(the_block_size_changes_nothing),
        RUN(a_cut_at_any_offset_keeps_the_whole_records),
        RUN(lines_are_cut_off_only_inside_a_record),
        RUN(gzip_members_join_and_a_broken_one_spares_those_before),
        RUN(parsing_ahead_on_any_threads_agrees_with_the_plain_scan),
        RUN(a_mended_name_reads_as_it_was_meant),
        RUN(the_first_object_is_an_event_or_the_files_own),
        RUN(a_damaged_line_is_told_from_a_cut),
        RUN(nesting_past_the_limit_is_named_wherever_it_stands),
        RUN(a_record_may_have_16_mib_and_no_more),
        RUN(a_torn_list_does_not_swallow_the_file_up_to_the_limit),
        RUN(long_runs_of_damage_are_passed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

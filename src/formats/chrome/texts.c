/* Turns what events write into the trace's texts and lanes, and into numbers. */
#include <string.h>

#include "base/budget.h"
#include "formats/chrome/reader.h"
#include "model/trace/operators.h"

/* A text that is new to the trace is not remembered yet: many never come again. */
uint32_t chrome_learn(Taker *taker, TextUse use, Slice text, Meaning *meaning) {
    if (taker_defers(taker))
        return NO_INDEX;
    const ChromeTrace *chrome = &taker->reader->chrome;
    size_t texts = dict_size(chrome->trace->texts);
    uint32_t number = meaning(taker->reader, text);
    if (number != NO_INDEX && dict_size(chrome->trace->texts) == texts)
        memo_add(&taker->known->memos[use], text, number, chrome->job);
    return number;
}

uint32_t chrome_intern(ChromeReader *reader, Slice text) {
    return trace_intern(reader->chrome.trace, text, reader->chrome.job);
}

uint32_t chrome_intern_rewritten(ChromeReader *reader, Slice raw, void (*rewrite)(Slice raw, Buffer *out)) {
    buffer_truncate(&reader->scratch, 0);
    rewrite(raw, &reader->scratch);
    return chrome_intern(reader, (Slice){buffer_text(&reader->scratch), reader->scratch.length});
}

uint32_t chrome_intern_escaped(ChromeReader *reader, Slice text) {
    return chrome_intern_rewritten(reader, text, trace_decode);
}

uint32_t chrome_intern_shapes(ChromeReader *reader, Slice text) {
    return chrome_intern_rewritten(reader, text, operator_write_shapes);
}

int64_t chrome_number_in(Slice text) {
    Decimal number;
    int64_t value;
    for (; text.length > 0 && (*text.bytes < '0' || *text.bytes > '9'); text.length--)
        text.bytes++;
    /* Nearly always a few digits end the text. */
    size_t digits = 0;
    for (value = 0; digits < MIN(text.length, 18) && is_digit(text.bytes[digits]); digits++)
        value = value * 10 + (text.bytes[digits] - '0');
    if (digits > 0 && digits == text.length)
        return value;
    return decimal_scan(text.bytes, text.length, &number) > 0 && decimal_scale(number, 0, ROUND_DOWN, &value)
               ? value
               : KEY_NULL;
}

int64_t chrome_pid_number(const TraceEvent *event) {
    Slice pid = event_text(event, FIELD_PID), label = chrome_pid_label(pid);
    return label.length > 0 ? chrome_number_in((Slice){pid.bytes + label.length, pid.length - label.length})
                            : event_integer(event, FIELD_PID);
}

static uint32_t add_lane(Taker *taker, const TraceEvent *event, bool thread, Slice key) {
    enum { PID_WITH_DEVICE = 1 << 15, DEVICE_BITS = 31 };
    ChromeTrace *chrome = &taker->reader->chrome;
    size_t lane = chrome->trace->lane_count;
    if (chrome->job->error != ERROR_NONE || !BUDGET_RESERVE(chrome->trace->lanes, lane + 1, chrome->job) ||
        dict_intern(chrome->lane_keys, key, chrome->job) < 0)
        return NO_INDEX;
    chrome->trace->lane_count++;
    /* Ascend packs the device into the low bits of a process id. */
    int64_t number = chrome_pid_number(event);
    chrome->trace->lanes[lane] =
        (Lane){NO_INDEX, NO_INDEX, number >= PID_WITH_DEVICE ? number & DEVICE_BITS : KEY_NULL,
               thread ? event_integer(event, FIELD_TID) : KEY_NULL};
    memo_add(&taker->known->memos[AS_LANE], key, (uint32_t)lane, chrome->job);
    uint32_t process = thread ? chrome_lane(taker, event, false) : (uint32_t)lane;
    chrome->trace->lanes[lane].process = process;
    return process == NO_INDEX ? NO_INDEX : (uint32_t)lane;
}

static uint32_t look_up_lane(Taker *taker, const TraceEvent *event, bool thread) {
    enum { ID_LIMIT = 62 };
    Slice pid = event_text(event, FIELD_PID), tid = event_text(event, FIELD_TID);
    char bytes[2 * ID_LIMIT + 1];
    size_t split = MIN(pid.length, (size_t)ID_LIMIT), rest = MIN(tid.length, (size_t)ID_LIMIT);
    memcpy(bytes, pid.bytes, split);
    bytes[split] = '\n';
    memcpy(bytes + split + 1, tid.bytes, rest);
    Slice key = {bytes, thread ? split + 1 + rest : split};
    uint32_t lane = memo_find(&taker->known->memos[AS_LANE], key);
    return lane != NO_INDEX || taker_defers(taker) ? lane : add_lane(taker, event, thread, key);
}

/* An id of 1 to 16 bytes, exactly, in two words. The event's text is padded. */
static void pack_id(Slice id, uint64_t words[2]) {
    memcpy(words, id.bytes, 2 * sizeof *words);
    words[0] <<= 64 - 8 * MIN(id.length, 8);
    words[1] = id.length > 8 ? words[1] << (128 - 8 * id.length) : 0;
}

/* Events stay on a few threads for long, which spares most of them the memo. */
uint32_t chrome_lane(Taker *taker, const TraceEvent *event, bool thread) {
    Slice pid = event_text(event, FIELD_PID), tid = event_text(event, FIELD_TID);
    if (!thread || pid.length - 1 >= 16 || tid.length - 1 >= 16)
        return look_up_lane(taker, event, thread);
    RecentLane own = {.lengths = (uint32_t)(pid.length << 8 | tid.length)};
    pack_id(pid, own.ids);
    pack_id(tid, own.ids + 2);
    uint64_t sum = (own.ids[0] >> 32) + (own.ids[1] >> 40) + (own.ids[2] >> 24) + (own.ids[3] >> 48);
    RecentLane *recent = &taker->recent_lanes[sum * 0x9E3779B97F4A7C15 >> (64 - RECENT_LANE_BITS)];
    if (recent->lengths != own.lengths ||
        ((recent->ids[0] ^ own.ids[0]) | (recent->ids[1] ^ own.ids[1]) | (recent->ids[2] ^ own.ids[2]) |
         (recent->ids[3] ^ own.ids[3])) != 0) {
        own.lane = look_up_lane(taker, event, true);
        own.lengths = own.lane != NO_INDEX ? own.lengths : 0;
        *recent = own;
    }
    return recent->lane;
}

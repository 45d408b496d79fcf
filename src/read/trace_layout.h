/* The fast path of trace_parse_event. A writer lays its events out in a few ways, and most of its numbers
 * keep their length. So the text between two values of varying length has nearly always been seen before, but
 * for its digits, and one comparison stands for parsing it. Private to the trace scanner. */
#pragma once

#include "read/string_scan.h"
#include "read/trace_parse.h"

enum { JOINT_FIELDS = 6, LAYOUT_JOINTS = 512 };

/* What follows a joint. A string's opening quote is a part of it. */
typedef enum { JOINT_TO_STRING, JOINT_TO_VALUE, JOINT_TO_JOINT, JOINT_TO_END } JointKind;

/* All that the parsing of the rest of an event depends on. */
typedef struct {
    unsigned seen; /* a bit for each of the event's own fields up to here */
    bool in_args;
    bool opens;   /* an opening brace has just been passed */
    uint32_t key; /* a hash of the last one, only to keep forks narrow */
} Progress;

/* The joints that have been met at some progress. */
typedef struct {
    Progress progress;
    struct Joint *first; /* the last one that was searched for */
    size_t count;
} Fork;

/* Punctuation, keys and steady values, such as `, "pid": 4242, "tid": 7, "dur": `. */
typedef struct Joint {
    ByteRanges text;
    size_t length;
    struct Joint *likely; /* the one that followed it last time */
    uint64_t present;     /* a bit for each of its steady fields */
    size_t steady_count;
    struct {
        uint8_t field, start, length;
    } steady[JOINT_FIELDS];
    JointKind kind;
    int field; /* that the value after it fills, or -1 */
    Fork *after;
    struct Joint *sibling;
} Joint;

/* Ready to use when zeroed. It serves one ArgIndex. */
typedef struct {
    Joint joints[LAYOUT_JOINTS];
    Fork forks[LAYOUT_JOINTS]; /* the first is where an event starts */
    size_t count, fork_count;
    Joint *last;    /* that ended an event */
    Joint gap;      /* from the end of an event to the first letter of the next */
    size_t to_next; /* the bytes of that before the next event */
} Layouts;

/* When true, the event and the parser are as trace_parse_event leaves them. When false, they are unspecified.
 */
bool layouts_parse_event(Layouts *layouts, TraceParser *parser, TraceEvent *event);
/* Is as trace_is_followed_well, and sets `next` to what follows the event and its comma. */
bool layouts_follow_event(Layouts *layouts, TraceParser *parser, const char **next);

/* The state of reading Chrome trace events, Ascend's or Kineto's, into a Trace. Private to that reader. */
#pragma once

#include "model/trace/parts.h"

typedef enum { FLOW_TO_DEVICE, FLOW_TO_BACKWARD } FlowKind;

/* One end of an arrow. It has the lane and start of the event that it points at. */
typedef struct {
    int64_t id, time;
    uint32_t lane;
    uint8_t kind;
    bool is_start;
} Flow;

/* A "B" or an "E" event. */
typedef struct {
    int64_t time;
    int64_t link; /* the correlation that an "E" gives, or KEY_NULL */
    uint32_t lane;
    uint32_t opened; /* the span or task of a "B", or NO_INDEX */
    bool opens, is_task;
} Bracket;

/* Processes and threads are named by events that may come last, so some spans are placed only at the end. */
typedef struct {
    Trace *trace;
    Dict *lane_keys;        /* by lane: its pid as written, and for a thread its tid */
    uint32_t *spans_before; /* by task that an event gave: the spans that precede it in the file */
    bool hosts_mingle;      /* several pids launch tasks, and it cannot be told which launched which */
    Buffer header;          /* for TraceParts */
    Rows unplaced;          /* the named spans whose kind waits for their process's name */
    Flow *flows;
    size_t flow_count;
    Bracket *brackets;
    size_t bracket_count;
    int64_t base;             /* to add to every time */
    int64_t earliest, latest; /* of the times above 0 */
    bool has_negative_times;
    Notice zero_times; /* where events at time 0 were met */
    const char *file;
    Job *job;
} ChromeTrace;

typedef struct {
    uint32_t lane; /* of its host's pid, or else of one of its pids */
    int64_t rank, stage;
} ChromeProcess;

/* texts.c: the first whole number in a text such as "stream 7", or KEY_NULL. */
int64_t chrome_number_in(Slice text);
/* finish.c: settles times and kinds, and follows the flows. */
bool chrome_finish(ChromeTrace *chrome);
/* flows.c: also orders the spans. */
bool chrome_follow_flows(const ChromeTrace *chrome);
/* device.c: moves each part of a collective from its plane's lane to its group's. */
void chrome_group_planes(ChromeTrace *chrome);
/* parts.c: fills the trace's `parts`. */
bool chrome_list_parts(ChromeTrace *chrome);
/* processes.c: fills the count of processes and their lanes and tasks. The caller frees the list. */
NEVER_NULL ChromeProcess *chrome_find_processes(ChromeTrace *chrome, TraceParts *parts);

/* labels.c: the "[...] " that a pid starts with; else empty. */
Slice chrome_pid_label(Slice pid);
/* N of a text, which may be NULL, with "rank N" in it; else KEY_NULL. */
int64_t chrome_rank_in(const char *text);
/* Gives each process the rank and stage of the label that has its number. */
void chrome_rank_labels(const Dict *labels, ChromeProcess *processes, Job *job);

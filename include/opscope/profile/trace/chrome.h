/* The state of reading Chrome trace events, Ascend's or Kineto's, into a Trace. Private to that reader. */
#ifndef OPSCOPE_PROFILE_TRACE_CHROME_H
#define OPSCOPE_PROFILE_TRACE_CHROME_H

#include "opscope/profile/trace/trace.h"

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
} Edge;

/* Processes and threads are named by events that may come last, so some spans are placed only at the end. */
typedef struct {
    Trace *trace;
    Flow *flows;
    size_t flow_count;
    Edge *edges;
    size_t edge_count;
    int64_t base;             /* to add to every time */
    int64_t earliest, latest; /* of the times above 0 */
    Notice zero_times;        /* where events at time 0 were met */
    const char *file;
    Job *job;
} ChromeTrace;

/* chrome_finish.c: settles times and kinds, and follows the flows. */
bool chrome_finish(ChromeTrace *chrome);
/* chrome_flows.c: also orders the spans. */
bool chrome_follow_flows(const ChromeTrace *chrome);
/* chrome_device.c: moves each part of a collective from its plane's lane to its group's. */
void chrome_group_planes(ChromeTrace *chrome);

#endif

/* From the device's work to what launched it on the host, and back. */
#include "analyse/timeline/timeline.h"

static const DeviceTask *task_at(const Timeline *timeline, Spot spot) {
    uint32_t item = timeline_event(timeline, spot)->item;
    if (timeline->lanes[spot.lane].kind != LANE_TASKS)
        item = timeline->task_of_row ? timeline->task_of_row[item] : NO_INDEX;
    return item == NO_INDEX ? NULL : &timeline->trace->tasks[item];
}

/* False when the span, which may be NO_INDEX, is not on that lane. */
static bool find_span(const Timeline *timeline, uint32_t span, Spot *spot) {
    if (span == NO_INDEX || timeline->lanes[spot->lane].kind != LANE_THREAD)
        return false;
    const Track *track = &timeline->lanes[spot->lane].track;
    int64_t start = timeline->trace->spans[span].start;
    for (spot->event = track_find(track, start);
         spot->event < track->count && track->events[spot->event].start == start; spot->event++)
        if (track->events[spot->event].item == span)
            return true;
    return false;
}

/* Where calls come from a queue's thread, the operator says more than the call. */
static bool find_launch(const Timeline *timeline, Spot *spot) {
    const DeviceTask *task = task_at(timeline, *spot);
    uint32_t span = task ? trace_launch_site(timeline->trace, task) : NO_INDEX;
    for (Spot at = {0, 0}; at.lane < timeline->lane_count; at.lane++) {
        if (find_span(timeline, span, &at)) {
            *spot = at;
            return true;
        }
    }
    return false;
}

static bool lies_within(const Timeline *timeline, uint32_t span, Spot around) {
    const TrackEvent *event = timeline_event(timeline, around);
    const Span *own = span == NO_INDEX ? NULL : &timeline->trace->spans[span];
    return own && own->start >= event->start && own->duration >= 0 &&
           own->start + own->duration <= event->end && find_span(timeline, span, &around);
}

static bool find_launched(const Timeline *timeline, Spot *spot) {
    Spot around = *spot;
    int64_t earliest = INT64_MAX;
    for (size_t lane = 0; timeline->lanes[lane].kind != LANE_THREAD; lane++) {
        const Track *track = &timeline->lanes[lane].track;
        for (Spot at = {lane, 0}; timeline->lanes[lane].kind != LANE_IDLE && at.event < track->count &&
                                  track->events[at.event].start < earliest;
             at.event++) {
            const DeviceTask *task = task_at(timeline, at);
            if (task && (lies_within(timeline, task->launch, around) ||
                         lies_within(timeline, trace_launcher(task), around))) {
                earliest = track->events[at.event].start;
                *spot = at;
            }
        }
    }
    return earliest < INT64_MAX;
}

bool timeline_follow_launch(const Timeline *timeline, Spot *spot) {
    return timeline->trace &&
           (timeline->lanes[spot->lane].kind == LANE_THREAD ? find_launched : find_launch)(timeline, spot);
}

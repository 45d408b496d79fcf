/* Finds a time on a lane, among spans or tasks that are sorted by lane and start. */
#pragma once

#include "table/column.h"

typedef struct {
    const Rows *rows;
    const char *items;
    size_t size, lane_at, start_at; /* of an item, and the offsets of its fields */
} LaneList;

#define LANE_LIST(rows, items)                                                                      \
    ((LaneList){rows, (const char *)(items), sizeof *(items), offsetof(__typeof__(*(items)), lane), \
                offsetof(__typeof__(*(items)), start)})

ALWAYS_INLINE bool lane_precedes(LaneList list, size_t position, uint32_t lane, int64_t time) {
    const char *item = list.items + rows_at(list.rows, position) * list.size;
    uint32_t own = *(const uint32_t *)(item + list.lane_at);
    return own != lane ? own < lane : *(const int64_t *)(item + list.start_at) < time;
}

/* The first position that is not before `time` on `lane`. `guess` is 0, or better an earlier result. */
ALWAYS_INLINE size_t lane_find_near(LaneList list, uint32_t lane, int64_t time, size_t guess) {
    BISECT_NEAR(guess, list.rows->count, lane_precedes(list, middle, lane, time));
    return guess;
}

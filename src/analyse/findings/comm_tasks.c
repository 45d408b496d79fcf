/* The rules on the parts of collectives: sizes that are not aligned, and waiting for one peer. */
#include <inttypes.h>
#include <math.h>

#include "analyse/findings/aids.h"
#include "base/budget.h"
#include "model/tables/communication.h"
#include "table/id_map.h"

#define TASK_COLUMNS "task_name start_time duration "

static bool moves_data(const char *name, const char *reduction) {
    return equals_any_case(name, "Memcpy") || equals_any_case(name, reduction);
}

typedef struct {
    double bytes, time;
} Traffic;

/* Transfers are alike if they are of one kind, and their sizes are nearest to one power of two. */
static size_t likeness(Dict *kinds, const Frame *tasks, size_t row, bool on_its_link, Job *job) {
    return (size_t)TUPLE_CODE(kinds, job, frame_key(tasks, "task_name", row),
                              on_its_link ? frame_key(tasks, "link_type", row) : -1,
                              llround(log2((double)frame_key(tasks, "size", row))));
}

/* The share of their time that the odd transfers would take at the rate of their aligned likes, if possible
 * on the same link. One without any is taken to need none. */
static double share_if_aligned(const Frame *tasks, const Rows *aligned, const Rows *odd, Job *job) {
    const Column *sizes = frame_column(tasks, "size"), *durations = frame_column(tasks, "duration");
    Dict *kinds = dict_new();
    Traffic *likes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < 2 * aligned->count; i++) {
        size_t row = aligned->index[i / 2], kind = likeness(kinds, tasks, row, i % 2, job);
        if (kind == count)
            BUDGET_APPEND(likes, count, job, (Traffic){0});
        if (kind >= count)
            break;
        likes[kind].bytes += (double)column_key(sizes, row);
        likes[kind].time += (double)MAX(column_key(durations, row), 0);
    }
    double taken = 0, needed = 0;
    for (size_t i = 0; i < odd->count; i++) {
        size_t row = odd->index[i], kind = likeness(kinds, tasks, row, true, job);
        kind = kind < count ? kind : likeness(kinds, tasks, row, false, job);
        taken += (double)MAX(column_key(durations, row), 0);
        needed += kind < count ? (double)column_key(sizes, row) * likes[kind].time / likes[kind].bytes : 0;
    }
    budget_free(likes);
    dict_release(kinds);
    return taken > 0 ? needed / taken : 0;
}

static void check_alignment(Inspection *inspection) {
    const Frame *tasks = inspection->input;
    const Column *names = frame_column(tasks, "task_name"), *sizes = frame_column(tasks, "size"),
                 *transports = frame_column(tasks, "transport"), *links = frame_column(tasks, "link_type");
    Limit unit = rule_limit(inspection, 0);
    int64_t sdma = column_find_text(transports, "SDMA"), on_chip = column_find_text(links, "ON_CHIP"),
            sent = 0;
    bool *moves = names_that_fit(names, moves_data, "Reduce_Inline", inspection->job);
    Rows odd = {0}, aligned = {0};
    for (size_t row = 0; moves && row < tasks->rows; row++) {
        if (!name_fits(moves, names, row) || column_key(transports, row) != sdma ||
            column_key(links, row) == on_chip)
            continue;
        sent++;
        int64_t size = column_key(sizes, row);
        Rows *rows = size % unit.value != 0 ? &odd : &aligned;
        if (size > unit.value)
            BUDGET_APPEND(rows->index, rows->count, inspection->job, (uint32_t)row);
    }
    verdict_measure(inspection, "%s of %s between devices have a size that is no multiple of %s",
                    number_format_count(odd.count).text, counted(sent, "SDMA transfer").text,
                    limit_text(unit).text);
    if (odd.count > 0) {
        verdict_measure(inspection, "the first has %s",
                        counted(column_key(sizes, odd.index[0]), "byte").text);
        double share = share_if_aligned(tasks, &aligned, &odd, inspection->job);
        if (share > 0)
            verdict_measure(inspection, "at the rate of aligned ones they would take %.0f%% as long",
                            100 * share);
        int64_t running = inspection_mark_union(inspection, &odd, frame_column(tasks, "start_time"),
                                                frame_column(tasks, "duration"), NULL);
        verdict_fire(inspection, running, "Some transfers are not aligned to %s", limit_text(unit).text);
        inspection->verdict.stays = (int64_t)((double)running * MIN(share, 1) + 0.5);
    }
    rows_free(&aligned);
    rows_free(&odd);
    budget_free(moves);
}

#define COLLECTIVE_PARTS "the parts of a job's collectives in the trace", RECORD_TRANSFERS

const Rule ALIGNMENT_RULE = {
    .id = "alignment",
    .tier = TIER_TRACE,
    .only_on = VENDOR_ASCEND,
    .reads = {"communication_tasks", TASK_COLUMNS "size transport link_type", .only_with_rows = true},
    .check = check_alignment,
    .fires_when = "An SDMA transfer between devices is over {0} and no multiple of that",
    .limits = {BYTES(512)},
    .stake = "the time in which such transfers run",
    .fix = {FIX_TRANSFERS, "Align the sizes of transfers"},
    .needs = {COLLECTIVE_PARTS},
    .advice = "Pad the buffer so that each rank's part is a multiple of 512 bytes.",
    .exhibit = {"communication_tasks", "op_name size duration task_name dst_rank group_label", NULL, NULL},
};

typedef struct {
    int64_t number; /* its rank; or its position in a group whose ranks are unknown */
    bool is_rank;   /* known, or likely since this rank's own position is its rank */
    int64_t waited; /* the union of the waits so far */
    int64_t until, longest;
} Peer;

typedef struct {
    Inspection *inspection;
    const Frame *tasks;
    const Column *names, *groups, *destinations, *sources, *ends;
    int64_t wait, ranks; /* the codes of Notify_Wait and ENDS_ARE_RANKS */
    IdMap places;        /* among `peers`, by rank or by group and position */
    Peer *peers;
    size_t count;
} Waits;

/* NULL unless the row waits for another rank. Valid until the next call. */
static Peer *peer_at(Waits *waits, size_t row) {
    Job *job = waits->inspection->job;
    int64_t number = column_key(waits->destinations, row), source = column_key(waits->sources, row),
            own = waits->inspection->profile->rank;
    if (column_key(waits->names, row) != waits->wait || number == KEY_NULL || number == source ||
        !BUDGET_RESERVE(waits->peers, waits->count + 1, job))
        return NULL;
    bool known = column_key(waits->ends, row) == waits->ranks;
    uint64_t group = known ? 0 : (uint64_t)MAX(column_key(waits->groups, row), -1) + 2;
    uint32_t place =
        id_map_offer(&waits->places, (int64_t)(group << 32 | (uint64_t)number), (uint32_t)waits->count, job);
    if (place == waits->count)
        waits->peers[waits->count++] = (Peer){number, .is_rank = known || own == KEY_NULL || own == source};
    return place < waits->count ? &waits->peers[place] : NULL;
}

/* The rows are in order of their starts. Marks those of `blamed`, which may be NULL. */
static void add_up(Waits *waits, const Peer *blamed) {
    const Column *starts = frame_column(waits->tasks, "start_time"),
                 *durations = frame_column(waits->tasks, "duration");
    for (size_t i = 0; waits->peers && i < waits->count; i++)
        waits->peers[i].waited = waits->peers[i].until = 0;
    for (size_t row = 0; row < waits->tasks->rows; row++) {
        int64_t start = column_key(starts, row), duration = column_key(durations, row);
        Peer *peer = start >= 0 && duration >= 0 ? peer_at(waits, row) : NULL;
        if (!peer)
            continue;
        int64_t added = MAX(start + duration - MAX(start, peer->until), 0);
        peer->waited += added;
        peer->until = MAX(peer->until, start + duration);
        peer->longest = MAX(peer->longest, duration);
        if (peer == blamed)
            inspection_mark(waits->inspection, row, added);
    }
}

/* NULL when there is no other. */
static const Peer *most_awaited(const Waits *waits, const Peer *besides) {
    const Peer *most = NULL;
    for (size_t i = 0; i < waits->count; i++)
        if (&waits->peers[i] != besides && (!most || waits->peers[i].waited > most->waited))
            most = &waits->peers[i];
    return most;
}

static const char *qualifier(const Peer *peer) {
    return peer->is_rank ? "" : " of its group";
}

static void blame(Waits *waits, const Peer *peer) {
    Inspection *inspection = waits->inspection;
    int64_t period = inspection->activity->period;
    verdict_measure(inspection, "it waits %s for rank %" PRId64 "%s (%s of the step; the limit is %s)",
                    number_format_time(peer->waited).text, peer->number, qualifier(peer),
                    share_text(peer->waited, period).text, limit_text(rule_limit(inspection, 0)).text);
    if (limit_compare_share(rule_limit(inspection, 0), peer->waited, period) < 0)
        return;
    verdict_measure(inspection, "the longest wait takes %s", number_format_time(peer->longest).text);
    const Peer *next = most_awaited(waits, peer);
    if (next)
        verdict_measure(inspection, "next is rank %" PRId64 "%s, with %s", next->number, qualifier(next),
                        number_format_time(next->waited).text);
    verdict_fire(inspection, peer->waited, "This rank waits for rank %" PRId64 "%s", peer->number,
                 qualifier(peer));
    inspection->verdict.peer = peer->is_rank ? peer->number : KEY_NULL;
    if (inspection->marking)
        add_up(waits, peer);
}

static void judge_waits(Inspection *inspection, const Frame *tasks) {
    Waits waits = {inspection,
                   tasks,
                   frame_column(tasks, "task_name"),
                   frame_column(tasks, "group_name"),
                   frame_column(tasks, "dst_rank"),
                   frame_column(tasks, "src_rank"),
                   frame_column(tasks, ENDS_COLUMN),
                   .wait = column_find_text(frame_column(tasks, "task_name"), "Notify_Wait"),
                   .ranks = column_find_text(frame_column(tasks, ENDS_COLUMN), ENDS_ARE_RANKS)};
    add_up(&waits, NULL);
    const Peer *peer = most_awaited(&waits, NULL);
    if (peer)
        blame(&waits, peer);
    else
        verdict_skip(inspection, "no wait in this trace names the rank that it is for");
    id_map_free(&waits.places);
    budget_free(waits.peers);
}

static void check_peer_wait(Inspection *inspection) {
    if (inspection->activity->period > 0)
        judge_waits(inspection, inspection->input);
    else
        verdict_skip(inspection, NULL);
}

const Rule PEER_WAIT_RULE = {
    .id = "peer-wait",
    .tier = TIER_TRACE,
    .only_on = VENDOR_ASCEND,
    .reads = {"communication_tasks", TASK_COLUMNS "group_name src_rank dst_rank " ENDS_COLUMN,
              .only_with_rows = true},
    .check = check_peer_wait,
    .fires_when = "This rank waits for one peer for {0} or more of the step",
    .limits = {PERCENT(3)},
    .stake = "that time",
    .fix = {FIX_WAITS, "Speed up the late rank"},
    .needs = {COLLECTIVE_PARTS},
    .advice =
        "Profile that rank and compare it with this one. In a ring it may only pass on another's delay.",
    .exhibit = {"communication_tasks", "op_name duration dst_rank step group_label", NULL, NULL},
};

/* A rank that is summarised without its peers takes its waits for them as transfers. The critical path runs
 * through the same collectives either way, so what it has of each is enough to divide them anew. */
#include "analyse/graph/account.h"
#include "analyse/graph/chain.h"
#include "base/budget.h"

/* By start, without sends and receives. `step` is its kernel's, and `path_step` that whose path it is on. */
const ColumnSpec CRITICAL_CALL_COLUMNS[] = {
    {.name = "step", .unit = UNIT_ID},       {.name = "op_name", .unit = UNIT_TEXT},
    {.name = "path_step", .unit = UNIT_ID},  {.name = "transfer", .unit = UNIT_DURATION},
    {.name = "peer", .unit = UNIT_DURATION}, {.name = "bubble", .unit = UNIT_DURATION},
};

typedef struct {
    int64_t step, transfer, peer, bubble;
} CriticalPart;

static void take_pieces(CriticalPart *parts, const Chain *chain, int64_t step) {
    const Node *nodes = chain->graph->nodes;
    for (const Piece *piece = chain->pieces; piece < chain->pieces + chain->count; piece++) {
        if (piece->is_gap || piece->node == NO_INDEX || nodes[piece->node].kind != NODE_ARRIVAL)
            continue;
        CriticalPart *part = &parts[nodes[piece->node + 1].item];
        if (part->step != step)
            *part = (CriticalPart){.step = step};
        part->transfer += piece->cause == CAUSE_TRANSFER ? interval_length(piece->time) : 0;
        part->peer += piece->cause == CAUSE_PEER ? interval_length(piece->time) : 0;
        part->bubble += piece->cause == CAUSE_BUBBLE ? interval_length(piece->time) : 0;
    }
}

Table *critical_calls_open(const TableRequest *request, Job *job) {
    const Profile *profile = graph_store_profile(request->context, request->scope.profile);
    const Ranking *ranking = waits_ranking(profile, job);
    const Graph *graph = job_stopped(job) ? NULL : graph_acquire(profile, job);
    Waiting *waits = graph ? waits_find(graph, profile, ranking, job) : NULL;
    CriticalPart *parts = waits ? budget_zeroed(graph->collective_count, sizeof *parts, job) : NULL;
    Chain chain = {graph, waits, .detail = NULL};
    for (size_t i = 0; parts && i < graph->step_count && chain_trace(&chain, &graph->steps[i], job); i++)
        take_pieces(parts, &chain, graph->steps[i].number);
    Frame kernels = {0};
    bool loaded =
        parts && catalog_load(request->catalog, "kernels", request->scope, "step op_name", &kernels, job);
    Sheet sheet;
    sheet_init(&sheet, CRITICAL_CALL_COLUMNS, COUNT_OF(CRITICAL_CALL_COLUMNS), job);
    for (size_t i = 0; loaded && i < graph->collective_count; i++) {
        if (graph->collectives[i].is_p2p)
            continue;
        uint32_t row = graph->nodes[graph->collectives[i].arrival].item;
        sheet_key(&sheet, frame_key(&kernels, "step", row));
        sheet_text(&sheet, frame_text(&kernels, "op_name", row));
        const int64_t keys[] = {parts[i].step, parts[i].transfer, parts[i].peer, parts[i].bubble};
        for (size_t at = 0; at < COUNT_OF(keys); at++)
            sheet_key(&sheet, keys[at]);
    }
    frame_free(&kernels);
    budget_free(chain.pieces);
    budget_free(parts);
    budget_free(waits);
    graph_release(graph);
    ranking_release(ranking);
    return sheet_finish(&sheet, "collective");
}

typedef struct {
    int64_t number, period, times[CAUSE_COUNT];
} StepAccount;

typedef struct {
    StepAccount *steps;
    size_t count;
    IdMap places;
} Accounts;

/* False for a cause that this release does not know. */
static bool list_accounts(Accounts *accounts, const Frame *causes, Job *job) {
    for (size_t row = 0; row < causes->rows; row++) {
        int64_t number = frame_key(causes, "step", row), time = frame_key(causes, "time", row);
        Cause cause = cause_named(frame_text(causes, "cause", row));
        uint32_t at = id_map_offer(&accounts->places, MAX(number, -1), (uint32_t)accounts->count, job);
        if (at == accounts->count)
            BUDGET_APPEND(accounts->steps, accounts->count, job, (StepAccount){.number = number});
        if (at >= accounts->count || cause >= CAUSE_COUNT)
            return false;
        key_add(&accounts->steps[at].times[cause], time);
        key_add(&accounts->steps[at].period, time);
    }
    return true;
}

static void move_time(int64_t times[CAUSE_COUNT], Cause from, Cause to, int64_t time) {
    time = MIN(MAX(time, 0), times[from]);
    times[from] -= time;
    times[to] += time;
}

/* Whether other ranks were seen in any of its collectives. */
static bool divide_anew(const Accounts *accounts, const Frame *calls, const Ranking *ranking, size_t rank,
                        Job *job) {
    const Column *names = frame_column(calls, "op_name"), *steps = frame_column(calls, "step");
    Turns turns = {0};
    bool met = false;
    for (size_t row = 0; row < calls->rows; row++)
        turns_add(&turns, (TurnKind){column_key(steps, row), .name = column_key(names, row)}, row, job);
    for (size_t i = 0; i < ranking_attendance_count(ranking, rank); i++) {
        Attendance call = ranking_attendance(ranking, rank, i);
        uint32_t row = turns_take(&turns, attendance_kind(&call, names));
        uint32_t at = row != NO_INDEX && call.arrival
                          ? id_map_get(&accounts->places, MAX(frame_key(calls, "path_step", row), -1))
                          : NO_INDEX;
        met |= call.arrival != NULL;
        if (at >= accounts->count)
            continue;
        int64_t *times = accounts->steps[at].times;
        Cause cause = waits_cause(ranking, rank, call.arrival);
        move_time(times, CAUSE_TRANSFER, cause,
                  MAX(frame_key(calls, "transfer", row), 0) - call.arrival->shortest);
        move_time(times, CAUSE_PEER, cause, frame_key(calls, "peer", row));
        move_time(times, CAUSE_BUBBLE, cause, frame_key(calls, "bubble", row));
    }
    turns_free(&turns);
    return met;
}

Table *causes_with_job_waits(Table *stored, const Profile *profile, Job *job) {
    const Ranking *ranking = catalog_offers(profile->catalog, CRITICAL_CALLS_TABLE, profile->number, job)
                                 ? waits_ranking(profile, job)
                                 : NULL;
    size_t rank = ranking && !ranking->apart ? ranking_rank_of(ranking, profile->number) : NO_RANK;
    Frame calls = {0}, causes = {0};
    Accounts accounts = {0};
    if (rank != NO_RANK &&
        catalog_load(profile->catalog, CRITICAL_CALLS_TABLE, scope_whole(profile->number),
                     "step op_name path_step transfer peer bubble", &calls, job) &&
        frame_open(&causes, stored, "step cause time " RECORDED_COLUMN, job) &&
        list_accounts(&accounts, &causes, job)) {
        int64_t recorded = causes.rows > 0 ? frame_key(&causes, RECORDED_COLUMN, 0) : 0;
        if (divide_anew(&accounts, &calls, ranking, rank, job))
            recorded &= ~HAS_WAITS_IN_TRANSFERS;
        Sheet sheet;
        sheet_init(&sheet, CAUSE_COLUMNS, COUNT_OF(CAUSE_COLUMNS), job);
        for (StepAccount *step = accounts.steps; step < accounts.steps + accounts.count; step++)
            causes_add_step(&sheet, step->number, step->period, step->times, recorded);
        table_release(stored);
        stored = sheet_finish(&sheet, "cause");
    }
    budget_free(accounts.steps);
    id_map_free(&accounts.places);
    frame_free(&calls);
    frame_free(&causes);
    ranking_release(ranking);
    return stored;
}

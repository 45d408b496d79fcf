/* Compares the ranks of each stage step by step, and then the stages. */
#include <stdlib.h>

#include "opscope/analyse/findings/rule.h"
#include "opscope/analyse/ranks/store.h"
#include "opscope/base/budget.h"

static const StepFigure PARTS[] = {FIGURE_COMPUTING, FIGURE_EXPOSED, FIGURE_FREE};

int64_t median_of(int64_t *values, size_t count) {
    if (count == 0)
        return KEY_NULL;
    qsort(values, count, sizeof *values, number_compare);
    return number_divide((Wide)values[(count - 1) / 2] + values[count / 2], 2);
}

int64_t time_outside_communication(const int64_t times[FIGURE_COUNT]) {
    if (times[FIGURE_COMPUTING] != KEY_NULL && times[FIGURE_FREE] != KEY_NULL)
        return key_between(-times[FIGURE_COMPUTING], times[FIGURE_FREE]);
    return key_between(times[FIGURE_EXPOSED], times[FIGURE_SPAN]);
}

int64_t deviation_percent(int64_t own, int64_t usual) {
    int64_t whole = 100 * POWERS_OF_TEN[unit_encoding(UNIT_PERCENT).decimals];
    if (own < 0 || usual <= 0 || own / usual >= NUMBER_LIMIT / whole)
        return KEY_NULL;
    return number_divide((Wide)(own - usual) * whole, usual);
}

static int compare_steps(const void *left, const void *right) {
    const RankStep *a = left, *b = right;
    return a->stage != b->stage ? (a->stage > b->stage) - (a->stage < b->stage)
           : a->step != b->step ? number_compare(&a->step, &b->step)
                                : (a->rank > b->rank) - (a->rank < b->rank);
}

static bool list_steps(Ranking *ranking, Job *job) {
    for (size_t at = 0; at < ranking->rank_count; at++) {
        const Rank *rank = &ranking->ranks[at];
        size_t count = rank->steps > 0 ? rank->of_steps->step_count : 0;
        if (!BUDGET_RESERVE(ranking->steps, ranking->step_count + count, job))
            return false;
        for (size_t i = 0; i < count; i++) {
            const StepRecord *record = &rank->of_steps->steps[i];
            if (step_is_in(ranking->range, record->step))
                ranking->steps[ranking->step_count++] =
                    (RankStep){at, rank->stage, record->step, record->times, KEY_NULL};
        }
    }
    qsort(ranking->steps, ranking->step_count, sizeof *ranking->steps, compare_steps);
    return true;
}

/* One step of one stage. */
typedef struct {
    RankStep *first, *end;
} Peers;

static bool is_comparable(const RankStep *step) {
    return step->times[FIGURE_EXPOSED] != KEY_NULL && time_outside_communication(step->times) != KEY_NULL;
}

/* Negative when `a` is the likelier to be waited for. */
static int compare_lateness(const RankStep *a, const RankStep *b) {
    int64_t own[] = {time_outside_communication(a->times), time_outside_communication(b->times)};
    int by_waiting = number_compare(&a->times[FIGURE_EXPOSED], &b->times[FIGURE_EXPOSED]);
    return by_waiting != 0 ? by_waiting : number_compare(&own[1], &own[0]);
}

static int64_t spread_of(Peers peers, StepFigure figure) {
    KeyRange range = KEY_RANGE_EMPTY;
    for (const RankStep *step = peers.first; step < peers.end; step++)
        if (is_comparable(step))
            key_range_widen(&range, &step->times[figure], 1);
    return range.min > range.max ? 0 : range.max - range.min;
}

/* Ranks with equal figures share the blame, unless they are most of the stage. */
static void blame(Ranking *ranking, Peers peers, const RankStep *latest, size_t count, const Lag *lag) {
    size_t tied = 0;
    for (const RankStep *step = peers.first; step < peers.end; step++)
        tied += is_comparable(step) && compare_lateness(step, latest) == 0;
    for (const RankStep *step = peers.first; step < peers.end && tied * 2 <= count; step++) {
        if (!is_comparable(step) || compare_lateness(step, latest) != 0)
            continue;
        Lag *sum = &ranking->ranks[step->rank].lag;
        sum->steps++;
        time_add(&sum->stake, lag->stake);
        time_add(&sum->whole, lag->whole);
        for (size_t i = 0; i < FIGURE_COUNT; i++)
            time_add(&sum->spreads[i], lag->spreads[i]);
    }
}

static void note_usual_time(Ranking *ranking, Peers peers, int64_t usual) {
    for (RankStep *step = peers.first; step < peers.end; step++) {
        if (!is_comparable(step))
            continue;
        step->usual_time = usual;
        time_add(&ranking->ranks[step->rank].own_time, time_outside_communication(step->times));
        time_add(&ranking->ranks[step->rank].usual_time, usual);
    }
}

/* `values` has room for the peers. */
static void compare_peers(Ranking *ranking, Peers peers, int64_t *values) {
    Stage *stage = &ranking->stages[peers.first->stage];
    const RankStep *latest = NULL;
    Wide spans = 0, wholes = 0;
    size_t count = 0;
    for (const RankStep *step = peers.first; step < peers.end; step++) {
        spans += step->times[FIGURE_SPAN];
        if (!is_comparable(step))
            continue;
        values[count] = time_outside_communication(step->times);
        wholes += (Wide)values[count++] + step->times[FIGURE_EXPOSED];
        latest = !latest || compare_lateness(step, latest) < 0 ? step : latest;
    }
    stage->steps++;
    time_add(&stage->spans, number_divide(spans, peers.end - peers.first));
    if (count < 2)
        return;
    note_usual_time(ranking, peers, median_of(values, count));
    Lag lag = {.whole = number_divide(wholes, (Wide)count)};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        lag.spreads[PARTS[i]] = spread_of(peers, PARTS[i]);
        lag.stake = MAX(lag.stake, lag.spreads[PARTS[i]]);
        time_add(&stage->spreads[PARTS[i]], lag.spreads[PARTS[i]]);
    }
    stage->compared++;
    time_add(&stage->whole, lag.whole);
    if (limit_compare_share((Limit){LIMIT_SHARE, SLOW_RANK_SHARE}, (Wide)lag.stake * (Wide)count, wholes) >
        0) {
        stage->crossed++;
        blame(ranking, peers, latest, count, &lag);
    }
}

/* Of the ranks' means of a figure, or with FIGURE_COUNT of their time outside communication. */
static int64_t stage_median(const Ranking *ranking, size_t stage, StepFigure figure, int64_t *values) {
    size_t count = 0;
    for (const Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++) {
        values[count] =
            figure == FIGURE_COUNT ? time_outside_communication(rank->means) : rank->means[figure];
        count += rank->stage == stage && values[count] != KEY_NULL;
    }
    return median_of(values, count);
}

/* The rank nearest to `usual`; one that is not blamed, and one with a profile, goes before others. */
static size_t nearest_rank(const Ranking *ranking, size_t stage, int64_t usual, size_t except) {
    size_t nearest = NO_RANK;
    Wide least = 0;
    for (size_t i = 0; i < ranking->rank_count; i++) {
        const Rank *rank = &ranking->ranks[i];
        int64_t gap = key_between(usual, time_outside_communication(rank->means));
        Wide distance = (gap == KEY_NULL ? NUMBER_LIMIT : llabs(gap)) +
                        (Wide)INT64_MAX * (rank_is_blamed(rank) + 2 * (rank->profile == NO_PROFILE));
        if (rank->stage == stage && i != except && (nearest == NO_RANK || distance < least)) {
            nearest = i;
            least = distance;
        }
    }
    return nearest;
}

size_t ranking_peer(const Ranking *ranking, size_t rank) {
    size_t stage = ranking->ranks[rank].stage;
    if (stage == NO_RANK)
        return NO_RANK;
    const Rank *typical = &ranking->ranks[ranking->stages[stage].typical];
    size_t peer = nearest_rank(ranking, stage, time_outside_communication(typical->means), rank);
    return peer != NO_RANK && ranking->ranks[peer].profile != NO_PROFILE ? peer : NO_RANK;
}

/* A step that blames a rank counts towards its verdict, which takes the same share of all the steps. */
static void judge(const Ranking *ranking, Rank *rank) {
    const Stage *stage = &ranking->stages[rank->stage];
    rank->slow = rank->lag.steps > 0 && (rank->lag.steps == stage->compared ||
                                         limit_compare_share((Limit){LIMIT_SHARE, SLOW_RANK_SHARE},
                                                             rank->lag.stake, stage->whole) > 0);
    rank->late = rank->charge > 0 &&
                 limit_compare_share((Limit){LIMIT_SHARE, LATE_RANK_SHARE}, rank->charge, stage->spans) >= 0;
}

static void compare_stages(Ranking *ranking) {
    size_t heaviest = NO_RANK, lightest = NO_RANK;
    const Stage *stages = ranking->stages;
    for (size_t i = 0; i < ranking->stage_count; i++) {
        int64_t computing = stages[i].medians[FIGURE_COMPUTING];
        if (computing == KEY_NULL)
            continue;
        heaviest =
            heaviest == NO_RANK || computing >= stages[heaviest].medians[FIGURE_COMPUTING] ? i : heaviest;
        lightest =
            lightest == NO_RANK || computing < stages[lightest].medians[FIGURE_COMPUTING] ? i : lightest;
    }
    if (heaviest == lightest)
        return;
    ranking->heaviest = heaviest;
    ranking->lightest = lightest;
    const int64_t *heavy = stages[heaviest].medians, *light = stages[lightest].medians;
    ranking->imbalanced = limit_compare_share((Limit){LIMIT_SHARE, STAGE_IMBALANCE_SHARE},
                                              2 * ((Wide)heavy[FIGURE_COMPUTING] - light[FIGURE_COMPUTING]),
                                              (Wide)heavy[FIGURE_SPAN] + light[FIGURE_SPAN]) > 0;
}

int64_t ranking_imbalance(const Ranking *ranking) {
    const Stage *heavy = &ranking->stages[ranking->heaviest], *light = &ranking->stages[ranking->lightest];
    int64_t stake = 0;
    time_add(&stake, ((Wide)heavy->medians[FIGURE_COMPUTING] - light->medians[FIGURE_COMPUTING]) *
                         (Wide)heavy->steps);
    return stake;
}

bool ranking_compare_steps(Ranking *ranking, Job *job) {
    int64_t *values =
        list_steps(ranking, job) ? budget_alloc(ranking->step_count + 1, sizeof *values, job) : NULL;
    if (!values)
        return false;
    const RankStep *end = ranking->steps + ranking->step_count;
    for (Peers peers = {ranking->steps, ranking->steps}; peers.first < end && peers.first->stage != NO_RANK;
         peers.first = peers.end) {
        while (peers.end < end && peers.end->stage == peers.first->stage &&
               peers.end->step == peers.first->step)
            peers.end++;
        compare_peers(ranking, peers, values);
    }
    for (size_t i = 0; i < ranking->rank_count; i++)
        if (ranking->ranks[i].stage != NO_RANK)
            judge(ranking, &ranking->ranks[i]);
    for (size_t i = 0; i < ranking->stage_count; i++) {
        for (StepFigure figure = 0; figure < FIGURE_COUNT; figure++)
            ranking->stages[i].medians[figure] = stage_median(ranking, i, figure, values);
        ranking->stages[i].typical =
            nearest_rank(ranking, i, stage_median(ranking, i, FIGURE_COUNT, values), NO_RANK);
    }
    compare_stages(ranking);
    budget_free(values);
    return !job_stopped(job);
}

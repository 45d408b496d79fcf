/* Compares the ranks of each stage step by step, and then the stages. */
#include <stdlib.h>
#include <string.h>

#include "analyse/ranks/store.h"
#include "base/budget.h"

static const StepFigure PARTS[] = {FIGURE_COMPUTING, FIGURE_EXPOSED, FIGURE_IDLE};

int64_t median_of(int64_t *values, size_t count) {
    if (count == 0)
        return KEY_NULL;
    qsort(values, count, sizeof *values, number_compare);
    return number_divide((Wide)values[(count - 1) / 2] + values[count / 2], 2);
}

int64_t time_outside_communication(const int64_t times[FIGURE_COUNT]) {
    if (times[FIGURE_COMPUTING] != KEY_NULL && times[FIGURE_IDLE] != KEY_NULL)
        return key_between(-times[FIGURE_COMPUTING], times[FIGURE_IDLE]);
    return key_between(times[FIGURE_EXPOSED], times[FIGURE_PERIOD]);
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
        Rank *rank = &ranking->ranks[at];
        size_t count = rank->steps > 0 ? rank->of_steps->step_count : 0;
        if (!BUDGET_RESERVE(ranking->steps, ranking->step_count + count, job))
            return false;
        for (size_t i = 0; i < count; i++) {
            const StepRecord *record = &rank->of_steps->steps[i];
            if (!steps_include(ranking->range, record->step))
                continue;
            RankStep *step = &ranking->steps[ranking->step_count++];
            *step = (RankStep){at,
                               rank->stage,
                               record->step,
                               .usual_time = KEY_NULL,
                               .phase = record->phase,
                               .tokens = record->tokens,
                               .is_first = i == 0,
                               .is_last = i + 1 == count,
                               .left_out = record->incomplete || rank->is_shifted || rank->is_idle};
            memcpy(step->times, record->times, sizeof step->times);
            rank->incomplete += record->incomplete;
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
    return !step->left_out && !step->is_unlike && step->times[FIGURE_EXPOSED] != KEY_NULL &&
           time_outside_communication(step->times) != KEY_NULL;
}

static bool exceeds(Wide part, int64_t share, Wide whole) {
    return number_compare_share(part, whole, share) > 0;
}

/* A figure, or with FIGURE_COUNT the time outside communication. */
static int64_t figure_of(const int64_t times[FIGURE_COUNT], StepFigure figure) {
    return figure == FIGURE_COUNT ? time_outside_communication(times) : times[figure];
}

/* `values` has room for the peers, here and below. */
static int64_t peers_median(Peers peers, StepFigure figure, int64_t *values) {
    size_t count = 0;
    for (const RankStep *step = peers.first; step < peers.end; step++)
        if (is_comparable(step))
            values[count++] = figure_of(step->times, figure);
    return median_of(values, count);
}

static int64_t spread_of(Peers peers, StepFigure figure) {
    KeyRange range = KEY_RANGE_EMPTY;
    for (const RankStep *step = peers.first; step < peers.end; step++)
        if (is_comparable(step))
            key_range_widen(&range, &step->times[figure], 1);
    return range.min > range.max ? 0 : range.max - range.min;
}

/* Gaps compare only where all ranks know theirs. And before a first step they differ by when each rank began
 * to record, unless the waits show that one was late. */
static void drop_unlike_gaps(Peers peers, int64_t *values) {
    bool alike = true, any_first = false;
    for (const RankStep *step = peers.first; step < peers.end; step++) {
        alike &= !is_comparable(step) || step->times[FIGURE_GAP] != KEY_NULL;
        any_first |= step->is_first;
    }
    if (alike && (!any_first || exceeds(spread_of(peers, FIGURE_EXPOSED), TIE_SHARE,
                                        peers_median(peers, FIGURE_PERIOD, values))))
        return;
    for (RankStep *step = peers.first; step < peers.end; step++)
        step->times[FIGURE_IDLE] = step->times[FIGURE_FREE];
}

static const CallRecord *last_call(const Rank *rank, int64_t step) {
    for (size_t i = rank->of_calls ? rank->of_calls->call_count : 0; i-- > 0;)
        if (rank->of_calls->calls[i].step == step)
            return &rank->of_calls->calls[i];
    return NULL;
}

/* Whether another rank's step ends in a collective that this one's does not. */
static bool lacks_last_call(const Ranking *ranking, Peers peers, const RankStep *own) {
    const RankStep *longest = own;
    for (const RankStep *step = peers.first; step < peers.end; step++)
        longest =
            is_comparable(step) && step->times[FIGURE_SPAN] > longest->times[FIGURE_SPAN] ? step : longest;
    const CallRecord *ours = last_call(&ranking->ranks[own->rank], own->step),
                     *theirs = last_call(&ranking->ranks[longest->rank], own->step);
    return theirs && (!ours || ours->name != theirs->name);
}

static int64_t calls_in(const Ranking *ranking, const RankStep *step) {
    const RankRecord *record = ranking->ranks[step->rank].of_calls;
    int64_t count = 0;
    for (size_t i = 0; record && i < record->call_count; i++)
        count += record->calls[i].step == step->step;
    return count;
}

/* Whether it has less compute or fewer collectives than its peers. With all of both, it merely came last. */
static bool lacks_work(const Ranking *ranking, Peers peers, const RankStep *own, int64_t *values) {
    int64_t usual = peers_median(peers, FIGURE_COMPUTING, values), computing = own->times[FIGURE_COMPUTING];
    if (computing != KEY_NULL && exceeds((Wide)usual - computing, SLOW_RANK_SHARE, usual))
        return true;
    size_t count = 0;
    for (const RankStep *step = peers.first; step < peers.end; step++)
        if (is_comparable(step))
            values[count++] = calls_in(ranking, step);
    return calls_in(ranking, own) < median_of(values, count);
}

/* Ranks that communicate begin and end a step together. One whose record of it is well shorter, without more
 * work or waiting to show, lacks its first or last rows, and would pass for the rank that waits least. */
static void leave_out_short_steps(Ranking *ranking, Peers peers, int64_t *values) {
    int64_t wait = peers_median(peers, FIGURE_EXPOSED, values);
    if (wait <= 0)
        return;
    int64_t usual = peers_median(peers, FIGURE_COUNT, values);
    Wide length = (Wide)usual + wait;
    for (RankStep *step = peers.first; step < peers.end; step++) {
        if (!is_comparable(step) || !(step->is_first || step->is_last))
            continue;
        int64_t own = time_outside_communication(step->times), waited = step->times[FIGURE_EXPOSED];
        if (!exceeds(length - own - waited, SLOW_RANK_SHARE, length) ||
            exceeds((Wide)waited - wait, TIE_SHARE, length) ||
            exceeds((Wide)own - usual, TIE_SHARE, length) || !lacks_work(ranking, peers, step, values))
            continue;
        Rank *rank = &ranking->ranks[step->rank];
        bool at_end = step->is_last && (!step->is_first || lacks_last_call(ranking, peers, step));
        step->left_out = *(at_end ? &rank->ends_early : &rank->starts_late) = true;
    }
}

/* How far each rank is behind the median: by how much less it waits, or where all wait alike, by how much
 * longer it works. Nobody waits for a rank that works less than the median. Gives the greatest. */
static int64_t measure_delays(Ranking *ranking, Peers peers, const Lag *lag, int64_t *values) {
    int64_t usual = peers_median(peers, FIGURE_COUNT, values),
            wait = peers_median(peers, FIGURE_EXPOSED, values), most = 0;
    bool by_waiting = exceeds(lag->spreads[FIGURE_EXPOSED], TIE_SHARE, lag->whole);
    for (RankStep *step = peers.first; step < peers.end; step++) {
        if (!is_comparable(step))
            continue;
        Rank *rank = &ranking->ranks[step->rank];
        int64_t own = time_outside_communication(step->times);
        step->usual_time = usual;
        Wide delay = by_waiting ? (Wide)wait - step->times[FIGURE_EXPOSED] : (Wide)own - usual;
        time_add(&step->delay, exceeds((Wide)usual - own, TIE_SHARE, lag->whole) ? MIN(delay, 0) : delay);
        most = MAX(most, step->delay);
        rank->compared++;
        time_add(&rank->own_time, own);
        time_add(&rank->usual_time, usual);
        time_add(&rank->step_delay, step->delay);
    }
    return most;
}

/* A rank far behind the median shares the blame with those that tie with it. One that is only a little behind
 * must account for some of the spread: otherwise it is a fast rank that made the step uneven. */
static bool is_to_blame(int64_t delay, int64_t most, const Lag *lag) {
    enum { SHARE_OF_SPREAD = 200 };
    if (exceeds(delay, SLOW_RANK_SHARE / 2, lag->whole))
        return !exceeds(most - delay, TIE_SHARE, lag->whole);
    return delay == most && exceeds(delay, SHARE_OF_SPREAD, lag->stake);
}

static void blame(Ranking *ranking, Peers peers, int64_t most, const Lag *lag) {
    for (const RankStep *step = peers.first; step < peers.end; step++) {
        if (!is_to_blame(step->delay, most, lag))
            continue;
        Lag *sum = &ranking->ranks[step->rank].lag;
        sum->steps++;
        time_add(&sum->stake, lag->stake);
        time_add(&sum->whole, lag->whole);
        for (size_t i = 0; i < FIGURE_COUNT; i++)
            time_add(&sum->spreads[i], lag->spreads[i]);
    }
}

static bool have_like_batches(const RankStep *a, const RankStep *b) {
    return a->phase == b->phase &&
           (a->tokens <= 0 || b->tokens <= 0 ||
            !exceeds(llabs(a->tokens - b->tokens), SLOW_RANK_SHARE / 2, MAX(a->tokens, b->tokens)));
}

/* The replicas of a server each run batches of their own. The usual one is elected by a majority vote. */
static void set_unlike_batches_apart(Peers peers) {
    const RankStep *usual = peers.first;
    size_t votes = 0;
    for (const RankStep *step = peers.first; step < peers.end; step++) {
        usual = votes == 0 ? step : usual;
        votes = have_like_batches(step, usual) ? votes + 1 : votes - 1;
    }
    for (RankStep *step = peers.first; step < peers.end; step++)
        step->is_unlike = !have_like_batches(step, usual);
}

static void compare_peers(Ranking *ranking, Peers peers, int64_t *values) {
    Stage *stage = &ranking->stages[peers.first->stage];
    Wide periods = 0, wholes = 0;
    size_t count = 0, whole = 0;
    set_unlike_batches_apart(peers);
    drop_unlike_gaps(peers, values);
    leave_out_short_steps(ranking, peers, values);
    for (const RankStep *step = peers.first; step < peers.end; step++) {
        periods += step->left_out ? 0 : step->times[FIGURE_PERIOD];
        whole += !step->left_out;
        if (!is_comparable(step))
            continue;
        wholes += (Wide)time_outside_communication(step->times) + step->times[FIGURE_EXPOSED];
        count++;
    }
    if (whole == 0)
        return;
    stage->steps++;
    time_add(&stage->periods, number_divide(periods, (Wide)whole));
    if (count < 2)
        return;
    Lag lag = {.whole = number_divide(wholes, (Wide)count)};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        lag.spreads[PARTS[i]] = spread_of(peers, PARTS[i]);
        lag.stake = MAX(lag.stake, lag.spreads[PARTS[i]]);
        time_add(&stage->spreads[PARTS[i]], lag.spreads[PARTS[i]]);
    }
    stage->compared++;
    time_add(&stage->whole, lag.whole);
    int64_t most = measure_delays(ranking, peers, &lag, values);
    if (exceeds((Wide)lag.stake * (Wide)count, SLOW_RANK_SHARE, wholes)) {
        stage->crossed++;
        blame(ranking, peers, most, &lag);
    }
}

/* Of the ranks' means of a figure. */
static int64_t stage_median(const Ranking *ranking, size_t stage, StepFigure figure, int64_t *values) {
    size_t count = 0;
    for (const Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++) {
        values[count] = figure_of(rank->means, figure);
        count += rank->stage == stage && !rank->is_idle && values[count] != KEY_NULL;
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
        Wide distance =
            (gap == KEY_NULL ? NUMBER_LIMIT : llabs(gap)) +
            (Wide)INT64_MAX * (rank_is_blamed(rank) + 2 * (rank->profile == NO_PROFILE) + 4 * rank->is_idle);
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

static int64_t median_delay(const Ranking *ranking, size_t stage, bool at_calls, int64_t *values) {
    size_t count = 0;
    for (const Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++)
        if (rank->stage == stage && !rank->is_idle && (at_calls ? rank->matched : rank->compared) > 0)
            values[count++] = at_calls ? rank->call_delay : rank->step_delay;
    return median_of(values, count);
}

/* The ranks differ in the figure, and it is this one that has more of it. */
static bool is_cause(const Rank *rank, const Stage *stage, StepFigure figure) {
    return rank->slow && exceeds(rank->lag.spreads[figure], SLOW_RANK_SHARE, rank->lag.whole) &&
           exceeds(((Wide)rank->means[figure] - stage->medians[figure]) * (Wide)rank->steps, TIE_SHARE,
                   rank->lag.whole);
}

/* A step that blames a rank counts towards its verdict, which takes the same share of all the steps. The rank
 * must also be behind overall: where ranks take turns to be last, none is slow. */
static void judge(Ranking *ranking, size_t at, int64_t *values) {
    const Stage *stage = &ranking->stages[at];
    Wide in_steps = median_delay(ranking, at, false, values),
         at_calls = median_delay(ranking, at, true, values);
    for (Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++) {
        if (rank->stage != at)
            continue;
        rank->slow =
            rank->lag.steps > 0 &&
            (rank->lag.steps == stage->compared || exceeds(rank->lag.stake, SLOW_RANK_SHARE, stage->whole)) &&
            exceeds(rank->step_delay - in_steps, TIE_SHARE, stage->whole);
        rank->late = rank->charge > 0 &&
                     number_compare_share(rank->charge, stage->periods, LATE_RANK_SHARE) >= 0 &&
                     exceeds(rank->call_delay - at_calls, TIE_SHARE, stage->periods);
        rank->by_device = is_cause(rank, stage, FIGURE_COMPUTING);
        rank->by_host = is_cause(rank, stage, FIGURE_IDLE);
    }
}

/* Who waits for a slow rank in one group comes late to the next, with no more work than its peers. So does
 * the first stage of a pipeline whose stages are not known, which always ends last. */
static void excuse_followers(Ranking *ranking) {
    bool any_slow = false;
    for (const Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++)
        any_slow |= rank->slow;
    const Stage *only =
        ranking->stage_count == 1 && ranking->stages->number == KEY_NULL ? ranking->stages : NULL;
    bool may_be_stages = only && only->medians[FIGURE_P2P] > 0 &&
                         exceeds(only->medians[FIGURE_P2P], SLOW_RANK_SHARE, only->medians[FIGURE_PERIOD]);
    for (Rank *rank = ranking->ranks;
         (any_slow || may_be_stages) && rank < ranking->ranks + ranking->rank_count; rank++) {
        rank->follows =
            rank->late && !rank->slow && rank->compared > 0 &&
            !exceeds((Wide)rank->own_time - rank->usual_time, TIE_SHARE, ranking->stages[rank->stage].whole);
        rank->late &= !rank->follows;
    }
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
    ranking->imbalanced = exceeds(2 * ((Wide)heavy[FIGURE_COMPUTING] - light[FIGURE_COMPUTING]),
                                  STAGE_IMBALANCE_SHARE, (Wide)heavy[FIGURE_PERIOD] + light[FIGURE_PERIOD]);
}

int64_t ranking_imbalance(const Ranking *ranking) {
    const Stage *heavy = &ranking->stages[ranking->heaviest], *light = &ranking->stages[ranking->lightest];
    int64_t stake = 0;
    time_add(&stake, ((Wide)heavy->medians[FIGURE_COMPUTING] - light->medians[FIGURE_COMPUTING]) *
                         (Wide)heavy->steps / 2);
    return stake;
}

bool ranking_compare_steps(Ranking *ranking, Job *job) {
    int64_t *values = list_steps(ranking, job)
                          ? budget_alloc(MAX(ranking->step_count, ranking->rank_count), sizeof *values, job)
                          : NULL;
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
    for (Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++)
        if (rank->starts_late || rank->ends_early)
            rank->steps = record_means(rank->of_steps, rank, ranking->range, rank->means);
    for (size_t i = 0; i < ranking->stage_count; i++) {
        for (StepFigure figure = 0; figure < FIGURE_COUNT; figure++)
            ranking->stages[i].medians[figure] = stage_median(ranking, i, figure, values);
        judge(ranking, i, values);
        ranking->stages[i].typical =
            nearest_rank(ranking, i, stage_median(ranking, i, FIGURE_COUNT, values), NO_RANK);
    }
    excuse_followers(ranking);
    compare_stages(ranking);
    budget_free(values);
    return !job_stopped(job);
}

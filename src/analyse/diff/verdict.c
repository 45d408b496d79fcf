#include "analyse/diff/verdict.h"

#include <stdlib.h>

#include "analyse/diff/ledger.h"
#include "analyse/overview/why.h"
#include "base/budget.h"
#include "base/parallel.h"
#include "table/compose.h"

/* In thousandths of the step. */
enum { LEAST_EXCESS = 10 };

static int64_t growth_mean(const DiffGrowth *growth, DiffSideId side) {
    return number_divide(growth->sums[side], (Wide)growth->counts[side]);
}

static int64_t mean_own_time(const Frame *steps) {
    Wide sum = 0, count = 0;
    for (size_t row = 0; row < steps->rows; row++) {
        sum += MAX(step_own_time(steps, row), 0);
        count += step_own_time(steps, row) != KEY_NULL;
    }
    return count > 0 ? number_divide(sum, count) : 0;
}

static void measure_side(RankChange *rank, DiffSideId id, const DiffGrowth *growth, Job *job) {
    const DiffSide *side = &rank->pair->diff.sides[id];
    size_t counted;
    int64_t computing = steps_sum(&side->steps, "period_computing", &counted);
    rank->step.periods[id] = growth_mean(growth, id);
    rank->step.computing[id] = MAX(computing, 0);
    rank->step.spreads[id] =
        side_spread(side, false, growth->basis == GROWTH_MEAN ? KEY_NULL : rank->step.periods[id], job);
    rank->own_times[id] = mean_own_time(&side->steps);
    rank->own_spread = MAX(rank->own_spread, spread_width(side_spread(side, true, KEY_NULL, job)));
}

typedef struct {
    RankChange *ranks;
    Job *job;
} Measuring;

static bool measure_rank(void *context, size_t at) {
    const Measuring *measuring = context;
    RankChange *rank = &measuring->ranks[at];
    const Diff *diff = &rank->pair->diff;
    DiffGrowth growths[PHASE_COUNT];
    diff_growths(diff, growths);
    rank->cause = CAUSE_COUNT;
    if (!(rank->step.timed = growths->known))
        return true;
    for (DiffSideId side = BASE; side < SIDE_COUNT; side++)
        measure_side(rank, side, growths, measuring->job);
    /* The table of the causes says why a pair has none. */
    Job part = job_part(measuring->job);
    rank->has_kernels = both_offer(diff, "tally_types", &part);
    rank->step.has_causes = diff_average_causes(diff, &rank->step.causes, &part);
    job_end_local(&part, NULL, NULL);
    return !job_stopped(measuring->job);
}

static int64_t own_change(const RankChange *rank) {
    return rank->own_times[NEW] - rank->own_times[BASE];
}

static int64_t cause_change(const RankChange *rank, Cause cause) {
    return rank->step.causes.times[NEW][cause] - rank->step.causes.times[BASE][cause];
}

static int compare_own_changes(const void *left, const void *right) {
    const RankChange *a = left, *b = right;
    int order = b->step.timed - a->step.timed;
    int64_t of_a = own_change(a), of_b = own_change(b);
    order = order != 0 ? order : number_compare(&of_a, &of_b);
    return order != 0 ? order : (a->pair > b->pair) - (a->pair < b->pair);
}

static int compare_excesses(const void *left, const void *right) {
    const RankChange *a = left, *b = right;
    int order = b->differs - a->differs;
    int64_t of_a = llabs(a->excess), of_b = llabs(b->excess);
    order = order != 0 ? order : number_compare(&of_b, &of_a);
    return order != 0 ? order : (a->pair > b->pair) - (a->pair < b->pair);
}

/* What the median rank lost to a cause has only left its critical path, and counts for nothing here. */
static void find_cause(RankChange *rank, const RankChange *median) {
    bool alike = median->step.has_causes && median->has_kernels == rank->has_kernels;
    int64_t most = 0;
    for (Cause cause = 0; rank->step.has_causes && rank->has_kernels && cause < CAUSE_COUNT; cause++) {
        int64_t sign = rank->excess > 0 ? 1 : -1, own = sign * cause_change(rank, cause);
        int64_t beyond = own - (alike ? MAX(sign * cause_change(median, cause), 0) : 0);
        if (cause_family(cause) == CAUSES_BETWEEN_RANKS || beyond <= most)
            continue;
        most = beyond;
        rank->cause = cause;
        rank->cause_change = cause_change(rank, cause);
    }
}

/* A job's ranks share their period, and those that are not at fault wait: only their own time tells them
 * apart. Of an even number, the median is the middle rank that changed less. */
static void find_differing(DiffVerdict *verdict, size_t timed) {
    RankChange *ranks = verdict->ranks;
    ARRAY_SORT(ranks, verdict->count, compare_own_changes);
    const RankChange *low = &ranks[(timed - 1) / 2], *high = &ranks[timed / 2];
    const RankChange *median = llabs(own_change(high)) < llabs(own_change(low)) ? high : low;
    for (RankChange *rank = ranks; rank < ranks + timed; rank++) {
        rank->excess = own_change(rank) - own_change(median);
        rank->differs =
            llabs(rank->excess) > rank->own_spread &&
            number_compare_share(llabs(rank->excess), MAX(rank->own_times[BASE], rank->step.periods[BASE]),
                                 LEAST_EXCESS) > 0;
        verdict->differing += rank->differs;
        if (rank->differs)
            find_cause(rank, median);
    }
    ARRAY_SORT(ranks, verdict->count, compare_excesses);
}

static bool tells_more(const RankChange *rank, const RankChange *other) {
    if (rank->has_kernels != other->has_kernels)
        return rank->has_kernels;
    return !other->differs && rank->pair < other->pair;
}

static void average_growths(DiffVerdict *verdict) {
    verdict->growth_count = diff_growths(&verdict->ranks[verdict->featured].pair->diff, verdict->growths);
    for (DiffGrowth *growth = verdict->growths;
         verdict->count > 1 && growth < verdict->growths + verdict->growth_count; growth++) {
        DiffGrowth mean = {.phase = growth->phase, .basis = growth->basis}, own[PHASE_COUNT];
        for (const RankChange *rank = verdict->ranks; rank < verdict->ranks + verdict->count; rank++) {
            for (size_t i = 0, count = diff_growths(&rank->pair->diff, own); i < count; i++) {
                if (!own[i].known || own[i].phase != mean.phase ||
                    (own[i].basis == GROWTH_PER_TOKEN) != (mean.basis == GROWTH_PER_TOKEN) ||
                    (own[i].basis == GROWTH_UNLIKE) != (mean.basis == GROWTH_UNLIKE))
                    continue;
                mean.known = true;
                for (DiffSideId side = BASE; side < SIDE_COUNT; side++) {
                    mean.sums[side] += growth_mean(&own[i], side);
                    mean.counts[side]++;
                }
            }
        }
        *growth = mean;
    }
}

/* Whether its steps are of the kind that the job's verdict is of. */
static bool counts(const DiffVerdict *verdict, const RankChange *rank) {
    DiffGrowth own[PHASE_COUNT];
    diff_growths(&rank->pair->diff, own);
    return rank->step.timed && own->phase == verdict->growths->phase &&
           (own->basis == GROWTH_PER_TOKEN) == (verdict->growths->basis == GROWTH_PER_TOKEN);
}

static void average_steps(DiffVerdict *verdict, DiffSideId side) {
    Wide computing = 0, low = 0, high = 0, counted = 0, spread = 0;
    size_t steps = 0;
    for (const RankChange *rank = verdict->ranks; rank < verdict->ranks + verdict->count; rank++) {
        if (!counts(verdict, rank))
            continue;
        counted++;
        computing += rank->step.computing[side];
        spread += rank->step.spreads[side].steps > 0;
        low += rank->step.spreads[side].low;
        high += rank->step.spreads[side].high;
        steps = MAX(steps, rank->step.spreads[side].steps);
    }
    verdict->step.periods[side] = growth_mean(verdict->growths, side);
    verdict->step.computing[side] = number_divide(computing, MAX(counted, 1));
    verdict->step.spreads[side] =
        (Spread){number_divide(low, MAX(spread, 1)), number_divide(high, MAX(spread, 1)), steps};
}

/* Ranks without kernels would blur the causes of those that have them. */
static void average_causes(DiffVerdict *verdict, DiffSideId side) {
    Wide sums[CAUSE_COUNT] = {0};
    bool with_kernels = verdict->ranks[verdict->featured].has_kernels;
    verdict->explained = 0;
    for (const RankChange *rank = verdict->ranks; rank < verdict->ranks + verdict->count; rank++) {
        if (!counts(verdict, rank) || !rank->step.has_causes || rank->has_kernels != with_kernels)
            continue;
        verdict->explained++;
        for (Cause cause = 0; cause < (Cause)CAUSE_COUNT; cause++)
            sums[cause] += rank->step.causes.times[side][cause];
    }
    verdict->step.has_causes = verdict->explained > 0;
    if (verdict->step.has_causes)
        number_divide_parts(sums, CAUSE_COUNT, (Wide)verdict->explained, verdict->step.causes.times[side]);
}

static void find_peaks(DiffVerdict *verdict, const Diff *diff, Job *job) {
    Job part = job_part(job);
    for (DiffSideId side = BASE; side < SIDE_COUNT; side++) {
        TallyRows peaks;
        if (tally_load(&peaks, diff, side, "peak_memory", &part))
            for (size_t i = 0; i < peaks.rows.count; i++)
                verdict->peaks[side] =
                    MAX(verdict->peaks[side], frame_key(&peaks.frame, "allocated", rows_at(&peaks.rows, i)));
        tally_free(&peaks);
    }
    job_end_local(&part, NULL, NULL);
}

bool diff_verdict_make(DiffVerdict *verdict, const DiffPair *pairs, size_t count, Job *job) {
    *verdict = (DiffVerdict){budget_zeroed(count, sizeof(RankChange), job), .count = count,
                             .windowed = diff_is_windowed(&pairs->diff),
                             .of_snapshots = diff_is_of_snapshots(&pairs->diff)};
    for (size_t i = 0; verdict->ranks && i < count; i++)
        verdict->ranks[i].pair = &pairs[i];
    if (!verdict->ranks || !parallel_run(count, measure_rank, &(Measuring){verdict->ranks, job}, job))
        return false;
    size_t timed = 0;
    for (size_t i = 0; i < count; i++)
        timed += verdict->ranks[i].step.timed;
    if (timed > 0)
        find_differing(verdict, timed);
    for (size_t i = 1; i < count; i++)
        if (verdict->ranks[i].step.timed &&
            (!verdict->ranks[verdict->featured].step.timed ||
             tells_more(&verdict->ranks[i], &verdict->ranks[verdict->featured])))
            verdict->featured = i;
    average_growths(verdict);
    verdict->step.timed = verdict->growths->known;
    for (DiffSideId side = BASE; verdict->step.timed && side < SIDE_COUNT; side++) {
        average_steps(verdict, side);
        average_causes(verdict, side);
    }
    for (size_t i = 0; verdict->of_snapshots && i < count; i++)
        find_peaks(verdict, &pairs[i].diff, job);
    return !job_stopped(job);
}

void diff_verdict_free(DiffVerdict *verdict) {
    budget_free(verdict->ranks);
    *verdict = (DiffVerdict){0};
}

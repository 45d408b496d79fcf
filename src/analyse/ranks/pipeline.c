/* A pipeline's stages: their passes, and the bubble that the schedule implies. */
#include "analyse/ranks/store.h"
#include "base/budget.h"

static void take_passes(Rank *rank, StepRange range, Job *job) {
    static const char *const COLUMNS[PASS_BUBBLE] = {"forward", "backward", "micro_batches"};
    const Frame *passes = rank_frame(rank, FRAME_PASSES);
    IdMap counted = {0}, seen = {0};
    if (passes->rows > 0)
        rank_counted_steps(rank, range, &counted, job);
    int64_t sums[PASS_BUBBLE] = {0};
    for (size_t row = 0; row < passes->rows; row++) {
        int64_t step = frame_key(passes, "step", row);
        if (!step_is_among(&counted, step))
            continue;
        id_map_offer(&seen, MAX(step, -1), 0, job);
        for (size_t i = 0; i < PASS_BUBBLE; i++)
            key_add(&sums[i], frame_key(passes, COLUMNS[i], row));
    }
    for (size_t i = 0; i < PASS_BUBBLE; i++)
        rank->passes[i] = seen.size > 0 ? number_divide(sums[i], (Wide)seen.size) : KEY_NULL;
    id_map_free(&counted);
    id_map_free(&seen);
}

static void take_medians(Ranking *ranking, size_t stage, int64_t *values) {
    for (PassFigure figure = 0; figure < PASS_FIGURES; figure++) {
        size_t count = 0;
        for (const Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++)
            if (rank->stage == stage && rank->passes[figure] != KEY_NULL)
                values[count++] = rank->passes[figure];
        ranking->stages[stage].passes[figure] = median_of(values, count);
    }
}

int64_t ranking_pipeline_of(const Ranking *ranking, const Rank *rank) {
    return ranking->stage_count > 1 && rank->stage != NO_RANK
               ? key_between(ranking->stages[rank->stage].first_rank, rank->number)
               : KEY_NULL;
}

/* The stage that waits least sets the pace, so no schedule can save more than its bubble. */
const Stage *ranking_bubble_stage(const Ranking *ranking) {
    const Stage *least = NULL;
    for (const Stage *stage = ranking->stages; stage < ranking->stages + ranking->stage_count; stage++)
        if (stage->passes[PASS_BUBBLE] != KEY_NULL &&
            (!least || stage->passes[PASS_BUBBLE] < least->passes[PASS_BUBBLE]))
            least = stage;
    return least;
}

/* In 1F1B and GPipe, each of p even stages waits for p - 1 of its m passes. Interleaving makes more, and
 * shorter, passes. Without step marks, the passes of many steps are counted as one step's. */
static void imply_bubble(Ranking *ranking, int64_t *values) {
    size_t count = 0;
    Wide passes = 0;
    for (const Stage *stage = ranking->stages; stage < ranking->stages + ranking->stage_count; stage++) {
        if (stage->passes[PASS_BACKWARD] <= 0 ||
            ranking->ranks[stage->typical].of_steps->steps->step == KEY_NULL)
            continue;
        passes += (Wide)stage->passes[PASS_FORWARD] + stage->passes[PASS_BACKWARD];
        values[count++] = stage->passes[PASS_MICRO_BATCHES];
    }
    ranking->micro_batches = median_of(values, count);
    if (count == 0 || ranking->micro_batches <= 0 || ranking->degrees[DIMENSION_PP] < 2)
        return;
    ranking->schedule_bubble = 0;
    time_add(&ranking->schedule_bubble,
             passes / (Wide)count * (ranking->degrees[DIMENSION_PP] - 1) / ranking->micro_batches);
    const Stage *stage = ranking_bubble_stage(ranking);
    Wide bubble = stage ? MIN(ranking->schedule_bubble, stage->passes[PASS_BUBBLE]) : 0;
    if (bubble > 0 && ranking->loaded > 1 &&
        number_compare_share(bubble, stage->medians[FIGURE_PERIOD], BUBBLE_SHARE) > 0)
        time_add(&ranking->bubble_stake, bubble * (Wide)stage->steps / 2);
}

bool ranking_sum_passes(Ranking *ranking, Job *job) {
    int64_t *values = budget_alloc(ranking->rank_count + 1, sizeof *values, job);
    ranking->schedule_bubble = KEY_NULL;
    for (size_t at = 0; values && at < ranking->rank_count; at++)
        take_passes(&ranking->ranks[at], ranking->range, job);
    for (size_t stage = 0; values && stage < ranking->stage_count; stage++)
        take_medians(ranking, stage, values);
    if (values)
        imply_bubble(ranking, values);
    budget_free(values);
    return !job_stopped(job);
}

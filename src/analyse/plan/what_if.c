#include "analyse/plan/what_if.h"

#include <stdlib.h>

#include "analyse/graph/account.h"
#include "analyse/graph/chain.h"
#include "analyse/graph/replay.h"
#include "analyse/plan/suppose.h"
#include "base/budget.h"
#include "table/builder.h"

/* In thousandths of the step. */
enum { MOST_ERROR = 50, NOTABLE_HOST = 50 };

static const ColumnSpec COLUMNS[] = {
    {"step", "Step", UNIT_ID, 0, "The step", NULL},
    {"period", "Period", UNIT_DURATION, COLUMN_COST | COLUMN_COARSE,
     "As recorded; in a job, until its last rank ends it", NULL},
    {"predicted", "Predicted", UNIT_DURATION, COLUMN_COARSE, "In the replay", NULL},
    {"delta_time", "Change", UNIT_DURATION, COLUMN_COARSE, "predicted - period", NULL},
    {"delta_percent", "Change", UNIT_PERCENT, COLUMN_COARSE | COLUMN_NO_SUM, "That, of the period", NULL},
};

struct WhatIf {
    Company company;
    StepRange steps;
    char *accuracy;
    Strings doubts;
};

/* Of an actor's chains. */
typedef struct {
    Wide period, unknown, host;
} Footing;

static Footing find_footing(const Actor *actor, StepRange range, Job *job) {
    const Graph *graph = actor->graph;
    Footing footing = {0};
    Chain chain = {graph, .waits = NULL};
    bool any_complete = false;
    for (size_t i = 0; i < graph->step_count; i++)
        any_complete |= steps_include(range, graph->steps[i].number) && !graph->steps[i].is_incomplete;
    for (const GraphStep *step = graph->steps; step < graph->steps + graph->step_count; step++) {
        if (!steps_include(range, step->number) || (step->is_incomplete && any_complete) ||
            !chain_trace(&chain, step, job))
            continue;
        footing.period += step->period;
        for (const Piece *piece = chain.pieces; piece < chain.pieces + chain.count; piece++) {
            footing.unknown += piece->cause == CAUSE_UNKNOWN ? interval_length(piece->time) : 0;
            footing.host += piece->cause == CAUSE_HOST ? interval_length(piece->time) : 0;
        }
    }
    budget_free(chain.pieces);
    return footing;
}

static NumberText share_of(Wide part, Wide whole) {
    return number_format(whole > 0 ? number_divide(part * 1000, whole) : 0, 1, 1, false);
}

static void doubt_accuracy(WhatIf *what_if, const Replay *unchanged, const Actor *worst, Footing footing) {
    Wide error = 0;
    for (const Outcome *step = unchanged->steps; step < unchanged->steps + unchanged->count; step++)
        error += replay_counts(unchanged, step) ? llabs(step->predicted - step->period) : 0;
    what_if->accuracy = mem_format(
        "Unchanged, the replay is off by %s%%, and keeps %s%% of the step as waits that it cannot explain",
        share_of(error, unchanged->period).text, share_of(footing.unknown, footing.period).text);
    const char *option = worst->profile->format->profiler->options[RECORD_LAUNCHES];
    if (number_compare_share(error, unchanged->period, MOST_ERROR) > 0)
        strings_add(&what_if->doubts, "Predictions are unreliable: the ranks' collectives or the trace's "
                                      "records contradict each other");
    else if (number_compare_share(footing.unknown, footing.period, MOST_ERROR) > 0)
        strings_adopt(&what_if->doubts,
                      worst->graph->knows_host
                          ? mem_text("Predictions are unreliable: kernels start late for no recorded reason, "
                                     "as when records are missing")
                          : mem_format("Predictions are unreliable: no launch is recorded, so a faster "
                                       "device may only idle longer%s%s",
                                       option ? ". Record with " : "", option ? option : ""));
}

static void doubt_absentees(WhatIf *what_if) {
    const Cast *cast = &what_if->company.cast;
    int64_t world_size = cast->ranking ? MAX(cast->ranking->world_size, (int64_t)cast->ranking->rank_count)
                                       : cast->actors->profile->world_size;
    bool meets = false;
    for (size_t i = 0; i < cast->count; i++)
        meets |= cast->actors[i].graph->collective_count > 0;
    if (meets && (world_size == KEY_NULL ? cast->count == 1 : world_size > (int64_t)cast->count))
        strings_adopt(&what_if->doubts,
                      mem_format("Only %zu rank%s replayed: the others are taken to change alike",
                                 cast->count, cast->count == 1 ? " is" : "s are"));
}

static void assess(WhatIf *what_if, Job *job) {
    const Cast *cast = &what_if->company.cast;
    Tempo *tempos = tempos_new(cast, NULL, job);
    Replay unchanged;
    replay_run(cast, tempos, what_if->steps, &unchanged, job);
    tempos_free(tempos, cast);
    const Actor *worst = cast->actors;
    Footing weakest = {0};
    bool slowed = false, conflict = false;
    for (const Actor *actor = cast->actors; actor < cast->actors + cast->count && !job_stopped(job);
         actor++) {
        Footing footing = find_footing(actor, what_if->steps, job);
        slowed |= actor->graph->records_stacks &&
                  number_compare_share(footing.host, footing.period, NOTABLE_HOST) > 0;
        conflict |= actor->graph->streams_conflict;
        if (actor == cast->actors || footing.unknown > weakest.unknown) {
            weakest = footing;
            worst = actor;
        }
    }
    if (unchanged.count == 0 && !job_stopped(job))
        job_set_error(job, ERROR_NO_DATA, "%s has none of those steps", worst->profile->name);
    doubt_accuracy(what_if, &unchanged, worst, weakest);
    if (conflict)
        strings_add(&what_if->doubts,
                    "Predictions are unreliable: kernels of one stream overlap, so their order is not known");
    if (slowed)
        strings_add(&what_if->doubts, STACKS_SLOW_THE_HOST);
    doubt_absentees(what_if);
    budget_free(unchanged.steps);
}

static void refuse(const Profiles *all, Scope scope, const Company *company, Job *job) {
    const Profile *first = company->profiles[0];
    if (scope.profile == ALL_PROFILES && all->count > 1 && !company->cast.ranking)
        job_set_error(
            job, ERROR_USAGE,
            "the %zu profiles are not the ranks of one job: choose one with --match, --rank or --device",
            all->count);
    else if (company->cast.count == 0 && first->summary)
        job_set_error(job, ERROR_NO_DATA, "a replay needs the full profile, and this is a summary of %s",
                      first->stored.location ? first->stored.location : first->name);
    else if (company->cast.count == 0)
        job_set_error(job, ERROR_NO_DATA,
                      "%s: a replay needs steps whose kernels have start times, and it has none",
                      first->name);
}

WhatIf *what_if_open(const Profiles *all, Scope scope, Job *job) {
    WhatIf *what_if = mem_alloc(1, sizeof *what_if);
    what_if->steps = scope.steps;
    bool everyone = scope.profile == ALL_PROFILES;
    if (scope.window.narrowed)
        job_set_error(job, ERROR_USAGE,
                      "a replay is of whole steps, not of a window: choose them with --step");
    else if (company_open(&what_if->company, all, everyone ? 0 : scope.profile,
                          everyone ? COMPANY_ALL : COMPANY_WITH, job))
        refuse(all, scope, &what_if->company, job);
    if (!job_stopped(job))
        assess(what_if, job);
    if (!job_stopped(job))
        return what_if;
    what_if_free(what_if);
    return NULL;
}

void what_if_free(WhatIf *what_if) {
    if (!what_if)
        return;
    company_free(&what_if->company);
    free(what_if->accuracy);
    strings_free(&what_if->doubts);
    free(what_if);
}

static void write_forecast(Forecast *forecast, const Replay *replay, Job *job) {
    Sheet sheet;
    sheet_init(&sheet, COLUMNS, COUNT_OF(COLUMNS), job);
    for (const Outcome *step = replay->steps; step < replay->steps + replay->count; step++) {
        if (!replay_counts(replay, step))
            continue;
        sheet_key(&sheet, step->number);
        sheet_key(&sheet, step->period);
        sheet_key(&sheet, step->predicted);
        sheet_key(&sheet, step->predicted - step->period);
        sheet_key(&sheet, percent_key(step->predicted - step->period, step->period));
    }
    forecast->steps = sheet_finish(&sheet, "step");
    forecast->count = replay->counted;
    forecast->period = number_divide(replay->period, (Wide)replay->counted);
    forecast->predicted = number_divide(replay->predicted, (Wide)replay->counted);
}

bool what_if_predict(WhatIf *what_if, const Supposition *changes, size_t count, Forecast *forecast,
                     Job *job) {
    const Cast *cast = &what_if->company.cast;
    *forecast =
        (Forecast){.accuracy = mem_text(what_if->accuracy), .warnings = strings_copy(&what_if->doubts)};
    Tempo *tempos = tempos_new(cast, NULL, job);
    for (size_t i = 0; i < count && !job_stopped(job); i++) {
        char *void_because = suppose(&changes[i], &what_if->company, what_if->steps, tempos, job);
        if (void_because)
            strings_adopt(&forecast->warnings, void_because);
    }
    Replay replay = {0};
    if (!job_stopped(job) && replay_run(cast, tempos, what_if->steps, &replay, job))
        write_forecast(forecast, &replay, job);
    budget_free(replay.steps);
    tempos_free(tempos, cast);
    return !job_stopped(job);
}

char *forecast_outcome(const Forecast *forecast) {
    const char *step = forecast->count > 1 ? "mean step" : "step";
    int64_t change = forecast->predicted - forecast->period;
    if (llabs(change) <= forecast->period / 2000)
        return mem_format("The %s would stay at %s", step, number_format_time(forecast->period).text);
    return mem_format("The %s would go from %s to %s (%s%s%%)", step,
                      number_format_time(forecast->period).text, number_format_time(forecast->predicted).text,
                      change < 0 ? "-" : "+", share_of(llabs(change), forecast->period).text);
}

void forecast_free(Forecast *forecast) {
    table_release(forecast->steps);
    free(forecast->accuracy);
    strings_free(&forecast->warnings);
    *forecast = (Forecast){0};
}

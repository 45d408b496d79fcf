/* Replays each fix, orders them, and writes down what came of it. */
#include <inttypes.h>
#include <stdlib.h>

#include "analyse/findings/outlook.h"
#include "analyse/graph/replay.h"
#include "analyse/plan/company.h"
#include "analyse/plan/order.h"
#include "analyse/plan/plan.h"
#include "analyse/time/steps.h"
#include "base/budget.h"
#include "table/builder.h"

#define INTERNAL(name, unit) \
    { name, NULL, unit, COLUMN_INTERNAL, NULL, NULL }

const ColumnSpec OUTLOOK_COLUMNS[] = {
    {"position", "#", UNIT_ID, 0, "Its place in the plan, from 1", NULL},
    {"rule", "Rule", UNIT_TEXT, COLUMN_LABEL, "The rule whose fix it is", NULL},
    {"title", "Fix", UNIT_TEXT, COLUMN_LABEL, "What to do", NULL},
    {"gain", "Saves", UNIT_DURATION, COLUMN_COST | COLUMN_COARSE,
     "What it takes off the mean step, after the fixes before it", NULL},
    {"predicted", "Step then", UNIT_DURATION, COLUMN_COARSE | COLUMN_NO_SUM, "The mean step after it", NULL},
    {"share", "Of step", UNIT_PERCENT, COLUMN_ON_REQUEST | COLUMN_COARSE,
     "The gain, of the step as it is now", NULL},
    {"basis", "Basis", UNIT_TEXT, COLUMN_ON_REQUEST, "replay, or estimate where the profile allows none",
     NULL},
    {"source", "Source", UNIT_TEXT, COLUMN_ON_REQUEST, "The line of code with most at stake", NULL},
    {"finding", "Finding", UNIT_TEXT, COLUMN_ON_REQUEST, "What is wrong, as in findings", NULL},
    {"symptoms", "Symptoms", UNIT_TEXT, COLUMN_ON_REQUEST, "The other rules that fired on the same time",
     NULL},
    INTERNAL("profile_name", UNIT_TEXT),
    INTERNAL("saving", UNIT_DURATION),
    INTERNAL("periods", UNIT_DURATION),
    INTERNAL("members", UNIT_ID),
};

typedef struct {
    Company company;
    Treatments treatments;
    Prospect *prospects;
    int64_t period, replayed; /* summed */
    size_t steps;
    int64_t members;
} Outlook;

int64_t outlook_members(const Profiles *all) {
    enum { PRIME = 1000003 };
    uint64_t hash = all->count;
    for (size_t i = 0; i < all->count; i++)
        hash = hash * PRIME + (uint64_t)all->items[i]->rank;
    return (int64_t)(hash % (uint64_t)NUMBER_LIMIT);
}

static void measure_steps(Outlook *outlook, StepRange range, Job *job) {
    const Cast *cast = &outlook->company.cast;
    const Profile *lead = outlook->company.profiles[0];
    if (cast->count > 0) {
        Tempo *tempos = tempos_new(cast, NULL, job);
        Replay replay;
        replay_run(cast, tempos, range, &replay, job);
        outlook->period = replay.period;
        outlook->replayed = replay.predicted;
        outlook->steps = replay.counted;
        budget_free(replay.steps);
        tempos_free(tempos, cast);
        return;
    }
    Job part = job_part(job);
    CountedSteps steps = {0};
    if (catalog_offers(lead->catalog, "steps", lead->number, &part) &&
        steps_load_counted(lead->catalog, (Scope){lead->number, .steps = range}, "period", &steps, &part))
        outlook->period = MAX(steps_sum(&steps.frame, "period", &outlook->steps), 0);
    frame_free(&steps.frame);
    job_free_probe(&part);
    const Ranking *ranking = outlook->steps == 0 && cast->ranking ? ranking_around(lead, range, job) : NULL;
    for (size_t i = 0; ranking && outlook->steps == 0 && i < ranking->rank_count; i++) {
        outlook->steps = ranking->ranks[i].means[FIGURE_PERIOD] > 0 ? ranking->ranks[i].steps : 0;
        outlook->period = (int64_t)MIN(
            (Wide)MAX(ranking->ranks[i].means[FIGURE_PERIOD], 0) * (Wide)outlook->steps, (Wide)NUMBER_LIMIT);
    }
    ranking_release(ranking);
}

/* Steps without a clock can outlast the kernels that were recorded. Those then stand for all. */
static void extend_estimates(const Outlook *outlook) {
    enum { MOST_OF_STEPS = 900 };
    const Treatments *all = &outlook->treatments;
    for (const Treatment *own = all->items; own < all->items + all->count; own++)
        for (Sighting *sighting = own->sightings; sighting < own->sightings + own->count; sighting++)
            if (sighting->profile == outlook->company.profiles[0] && own->rule->tier != TIER_JOB &&
                sighting->checked > 0 &&
                number_compare_share(sighting->checked, outlook->period, MOST_OF_STEPS) < 0)
                sighting->estimate = number_divide(
                    (Wide)MIN(sighting->estimate, sighting->checked) * outlook->period, sighting->checked);
}

static int64_t step_after(const Outlook *outlook, size_t position) {
    int64_t period = outlook->period;
    for (size_t i = 0; i < outlook->treatments.count; i++)
        if (outlook->prospects[i].position > 0 && outlook->prospects[i].position <= position)
            period -= outlook->prospects[i].gain;
    return number_divide(period, (Wide)outlook->steps);
}

static char *list_symptoms(const Outlook *outlook, size_t entry) {
    Buffer rules = {0};
    for (size_t i = 0; i < outlook->treatments.count; i++) {
        if (outlook->prospects[i].symptom_of != entry)
            continue;
        buffer_separate(&rules, ", ");
        buffer_add(&rules, outlook->treatments.items[i].rule->id);
    }
    return rules.length > 0 ? buffer_take(&rules) : NULL;
}

static int64_t rank_to_fix(const Treatment *treatment, const Sighting *sighting) {
    return treatment->rule->fix.kind == FIX_RANK && !sighting->profile->format->of_job
               ? sighting->profile->rank
               : sighting->peer;
}

/* The gain is that of fixing all the ranks that the rule blames, so all are named. */
static char *name_ranks(const char *action, const Treatment *treatment, const Sighting *own) {
    enum { NAMED = 3 };
    Devices ranks = {0};
    for (const Sighting *other = treatment->sightings; other < treatment->sightings + treatment->count;
         other++)
        if (rank_to_fix(treatment, own) != KEY_NULL && rank_to_fix(treatment, other) != KEY_NULL &&
            other->is_replayed == own->is_replayed)
            devices_add(&ranks, rank_to_fix(treatment, other));
    Buffer title = {0};
    buffer_add(&title, action);
    for (size_t i = 0; i < MIN(ranks.count, (size_t)NAMED); i++)
        buffer_format(&title, "%s%" PRId64, i > 0 ? ", " : ranks.count > 1 ? "s (" : " (rank ", ranks.ids[i]);
    if (ranks.count > NAMED)
        buffer_format(&title, " and %zu more", ranks.count - NAMED);
    buffer_add(&title, ranks.count > 0 ? ")" : "");
    free(ranks.ids);
    return buffer_take(&title);
}

static void add_row(Sheet *sheet, const Outlook *outlook, size_t at, const Sighting *sighting,
                    size_t position) {
    const Treatment *treatment = &outlook->treatments.items[at];
    int64_t gain =
        position > 0 ? step_after(outlook, position - 1) - step_after(outlook, position) : KEY_NULL;
    char *symptoms = list_symptoms(outlook, at);
    const Fix *fix = &treatment->rule->fix;
    bool is_blind = fix->action_without_launches &&
                    (sighting->actor ? !sighting->actor->graph->knows_host : sighting->lacks_launches);
    const char *action = is_blind      ? fix->action_without_launches
                         : fix->action ? fix->action
                                       : sighting->title;
    char *title = name_ranks(action, treatment, sighting);
    sheet_key(sheet, position > 0 ? (int64_t)position : KEY_NULL);
    sheet_text(sheet, treatment->rule->id);
    sheet_text(sheet, title);
    sheet_key(sheet, gain);
    sheet_key(sheet, position > 0 ? step_after(outlook, position) : KEY_NULL);
    sheet_key(sheet, position > 0 ? percent_key(outlook->prospects[at].gain, outlook->period) : KEY_NULL);
    sheet_text(sheet, sighting->is_replayed ? BASIS_REPLAY : BASIS_ESTIMATE);
    sheet_text(sheet, sighting->source);
    sheet_text(sheet, sighting->title);
    sheet_text(sheet, symptoms);
    sheet_text(sheet, sighting->profile->name);
    sheet_key(sheet, sighting->is_replayed ? outlook->prospects[at].alone : KEY_NULL);
    sheet_key(sheet, outlook->period);
    sheet_key(sheet, outlook->members);
    free(symptoms);
    free(title);
}

/* Of a rule's findings, the largest that is replayed stands for it in the plan. */
static void add_rows(Sheet *sheet, const Outlook *outlook, size_t at) {
    const Treatment *treatment = &outlook->treatments.items[at];
    size_t position = outlook->prospects[at].position;
    for (const Sighting *sighting = treatment->sightings; sighting < treatment->sightings + treatment->count;
         sighting++) {
        bool stands = sighting->is_replayed == treatment->is_replayed;
        add_row(sheet, outlook, at, sighting, stands ? position : 0);
        position = stands ? 0 : position;
    }
}

Table *outlook_make(const Profiles *all, Scope scope, bool of_job, Job *job) {
    Outlook outlook = {.members = outlook_members(all)};
    const Company *company = &outlook.company;
    if (company_open(&outlook.company, all, scope.profile, of_job ? COMPANY_LEADING : COMPANY_OWN, job) &&
        treatments_find(&outlook.treatments, &company->cast, company->profiles, company->count, scope.steps,
                        NULL, job))
        measure_steps(&outlook, scope.steps, job);
    if (company->cast.count == 0)
        extend_estimates(&outlook);
    if (outlook.period > 0 && !job_stopped(job))
        outlook.prospects = treatments_order(&outlook.treatments, &company->cast, scope.steps, outlook.period,
                                             outlook.replayed, job);
    Sheet sheet;
    sheet_init(&sheet, OUTLOOK_COLUMNS, COUNT_OF(OUTLOOK_COLUMNS), job);
    for (size_t i = 0; outlook.prospects && i < outlook.treatments.count; i++)
        add_rows(&sheet, &outlook, i);
    free(outlook.prospects);
    treatments_free(&outlook.treatments);
    company_free(&outlook.company);
    return sheet_finish(&sheet, "fix");
}

#include "analyse/plan/order.h"

#include <stdlib.h>

#include "analyse/graph/replay.h"
#include "base/budget.h"
#include "base/parallel.h"

typedef struct {
    const Treatments *treatments;
    const Cast *cast;
    StepRange steps;
    int64_t period, planned; /* `planned`: the gains so far */
    int64_t replayed;        /* the steps with the fixes so far */
    Tempo *fixed;
    Prospect *prospects; /* `gain` is the latest known */
    bool *settled;
    size_t entries;
    Job *job;
} Planner;

static int64_t predict(const Planner *planner, const Tempo *tempos) {
    Replay replay = {0};
    if (planner->cast->count > 0 && !job_stopped(planner->job))
        replay_run(planner->cast, tempos, planner->steps, &replay, planner->job);
    budget_free(replay.steps);
    return replay.predicted;
}

static Tempo *with_fix(const Planner *planner, const Treatment *treatment, const Treatments *others) {
    Tempo *tempos = tempos_new(planner->cast, planner->fixed, planner->job);
    if (!job_stopped(planner->job))
        treatment_apply(treatment, others, 0, planner->cast, tempos, planner->job);
    return tempos;
}

static int64_t try_fix(const Planner *planner, const Treatment *treatment, const Treatments *others) {
    Tempo *tempos = with_fix(planner, treatment, others);
    int64_t gain = planner->replayed - predict(planner, tempos);
    tempos_free(tempos, planner->cast);
    return MAX(gain, 0);
}

static const FixTraits *traits_of(const Planner *planner, size_t treatment) {
    return &FIX_TRAITS[planner->treatments->items[treatment].rule->fix.kind];
}

static FixKind kind_of(const Planner *planner, size_t treatment) {
    return planner->treatments->items[treatment].rule->fix.kind;
}

static const Sighting *largest(const Planner *planner, size_t treatment) {
    return planner->treatments->items[treatment].sightings;
}

/* Whether `cause` can be why the others wait for the rank that `symptom` blames: it is found on no other. */
static bool explains_rank(const Planner *planner, size_t cause, size_t symptom) {
    const Treatment *own = &planner->treatments->items[cause];
    const Profile *awaited = largest(planner, symptom)->awaited;
    if (!awaited || cause == symptom || own->sightings->awaited)
        return awaited && cause != symptom && own->sightings->awaited == awaited;
    bool explains = own->rule->tier != TIER_JOB || own->rule->fix.kind == FIX_EXPERTS;
    bool is_there = false;
    for (size_t i = 0; i < own->count; i++) {
        explains &= own->sightings[i].is_on_blamed;
        is_there |= own->sightings[i].profile == awaited;
    }
    return explains && is_there;
}

static bool hides_transfers(const Planner *planner, size_t treatment) {
    return kind_of(planner, treatment) == FIX_OVERLAP && largest(planner, treatment)->is_of_transfers;
}

static bool ends_idling_of(const Planner *planner, size_t cause, size_t rank) {
    return kind_of(planner, cause) == FIX_IDLE && largest(planner, rank)->awaited_idles;
}

/* Without a replay, fixes are taken to be of the same time if they are of one family and either is broad, or
 * if one explains the other's rank. A stored plan has settled that between its own. */
static bool shares_time(const Planner *planner, size_t one, size_t other) {
    const FixTraits *first = traits_of(planner, one), *second = traits_of(planner, other);
    if (largest(planner, one)->is_stored && largest(planner, other)->is_stored &&
        largest(planner, one)->profile == largest(planner, other)->profile)
        return false;
    if ((hides_transfers(planner, one) && !largest(planner, other)->is_of_transfers) ||
        (hides_transfers(planner, other) && !largest(planner, one)->is_of_transfers))
        return false;
    return (first->family == second->family && (first->is_broad || second->is_broad)) ||
           explains_rank(planner, one, other) || explains_rank(planner, other, one) ||
           ends_idling_of(planner, one, other) || ends_idling_of(planner, other, one);
}

/* A pipeline's bubble is a share of its passes. Once the experts are even, their rank is no longer ahead of
 * the others either. */
static int64_t estimate_after(const Planner *planner, size_t treatment) {
    const Sighting *own = largest(planner, treatment);
    int64_t gain = own->is_stored ? own->stored_gain : planner->prospects[treatment].alone;
    if (kind_of(planner, treatment) == FIX_SCHEDULE)
        return number_divide((Wide)gain * (planner->period - planner->planned), planner->period);
    for (size_t i = 0; i < planner->treatments->count; i++) {
        if (planner->prospects[i].position == 0 || !shares_time(planner, i, treatment))
            continue;
        if (kind_of(planner, i) == FIX_EXPERTS && explains_rank(planner, i, treatment) &&
            planner->prospects[i].gain >= gain / 2)
            return 0;
        gain -= planner->prospects[i].gain;
    }
    return MAX(gain, 0);
}

/* A fix whose own time is small cannot gain much, so it is not tried again for each entry. */
static bool is_minor(const Planner *planner, size_t treatment) {
    return gain_is_small(
        MAX(planner->prospects[treatment].alone, planner->treatments->items[treatment].sightings->estimate),
        planner->period);
}

/* The replay of all idle time still holds what the host's estimated entries have gained. */
static int64_t gained_already(const Planner *planner, size_t treatment) {
    int64_t gained = 0;
    for (size_t i = 0; kind_of(planner, treatment) == FIX_IDLE && i < planner->treatments->count; i++)
        if (planner->prospects[i].position > 0 && !planner->treatments->items[i].is_replayed &&
            traits_of(planner, i)->family == traits_of(planner, treatment)->family)
            gained += planner->prospects[i].gain;
    return gained;
}

static void reassess(const Planner *planner, size_t treatment) {
    const Treatment *own = &planner->treatments->items[treatment];
    int64_t gain =
        own->is_replayed
            ? MAX(try_fix(planner, own, planner->treatments) - gained_already(planner, treatment), 0)
            : estimate_after(planner, treatment);
    planner->prospects[treatment].gain = MIN(gain, planner->period - planner->planned);
}

/* A symptom waits for a cause that explains half of it. */
static bool waits_for_cause(const Planner *planner, size_t treatment) {
    const FixTraits *own = traits_of(planner, treatment);
    for (size_t i = 0; i < planner->treatments->count; i++) {
        const FixTraits *other = traits_of(planner, i);
        bool explains = own->is_broad
                            ? other->family == own->family && (!other->is_broad || other < own)
                            : explains_rank(planner, i, treatment) && other != own && !other->is_broad;
        if (!planner->settled[i] && explains && planner->prospects[i].gain > 0 &&
            planner->prospects[i].gain >= planner->prospects[treatment].gain / 2)
            return true;
    }
    return false;
}

static size_t pick(const Planner *planner) {
    size_t best = NO_TREATMENT;
    for (size_t i = 0; i < planner->treatments->count; i++)
        if (!planner->settled[i] && planner->prospects[i].gain > 0 && !waits_for_cause(planner, i) &&
            (best == NO_TREATMENT || planner->prospects[i].gain > planner->prospects[best].gain))
            best = i;
    return best;
}

/* It writes only the gain of a fix that has no entry, and reads only those of the entries. */
static bool follow_entry(void *context, size_t treatment) {
    const Planner *planner = context;
    if (!planner->settled[treatment] &&
        (!is_minor(planner, treatment) || !planner->treatments->items[treatment].is_replayed))
        reassess(planner, treatment);
    return true;
}

/* A fix that loses nearly all of its gain to an entry was about the same time. */
static void absorb(Planner *planner, size_t entry, size_t treatment, int64_t before) {
    Prospect *own = &planner->prospects[treatment];
    bool is_related = traits_of(planner, entry)->family == traits_of(planner, treatment)->family;
    if (own->alone > 0 && own->gain <= own->alone / 10 && gain_is_small(own->gain, planner->period) &&
        (own->gain < before || (is_related && traits_of(planner, treatment)->is_broad))) {
        own->symptom_of = entry;
        planner->settled[treatment] = true;
    }
}

/* A replayed fix is among those fixed by now. */
static void enter(Planner *planner, size_t entry) {
    planner->settled[entry] = true;
    planner->prospects[entry].position = ++planner->entries;
    planner->planned += planner->prospects[entry].gain;
    if (planner->treatments->items[entry].is_replayed)
        planner->replayed -= planner->prospects[entry].gain + gained_already(planner, entry);
    size_t count = planner->treatments->count;
    Prospect *before = mem_copy(planner->prospects, count, sizeof *before);
    parallel_run(count, follow_entry, planner, planner->job);
    for (size_t i = 0; i < count; i++)
        if (!planner->settled[i])
            absorb(planner, entry, i, before[i].gain);
    free(before);
}

/* The gain of a minor fix is out of date. Where a replay tells it anew, its changes are kept for the entry.
 */
static void consider(Planner *planner, size_t best) {
    const Treatment *own = &planner->treatments->items[best];
    int64_t *gain = &planner->prospects[best].gain;
    bool is_stale = planner->entries > 0 && is_minor(planner, best);
    if (is_stale && own->is_replayed) {
        Tempo *tempos = with_fix(planner, own, planner->treatments);
        int64_t saved = MAX(planner->replayed - predict(planner, tempos) - gained_already(planner, best), 0);
        *gain = MIN(saved, planner->period - planner->planned);
        if (*gain <= 0) {
            tempos_free(tempos, planner->cast);
            return;
        }
        tempos_succeed(tempos, planner->fixed, planner->cast);
        planner->fixed = tempos;
    } else if (is_stale) {
        reassess(planner, best);
    } else if (own->is_replayed) {
        treatment_apply(own, planner->treatments, 0, planner->cast, planner->fixed, planner->job);
    }
    if (*gain > 0)
        enter(planner, best);
}

/* Only the fix of all idle time gains less in a plan than alone, before any entry. */
static bool assess(void *context, size_t at) {
    const Planner *planner = context;
    const Treatment *own = &planner->treatments->items[at];
    int64_t alone = own->is_replayed ? try_fix(planner, own, NULL) : MAX(own->sightings->estimate, 0);
    planner->prospects[at] = (Prospect){alone, MIN(alone, planner->period), 0, NO_TREATMENT};
    planner->settled[at] = own->rule->fix.kind == FIX_NONE && alone == 0;
    if (own->sightings->is_stored) {
        planner->prospects[at].gain = MIN(own->sightings->stored_gain, planner->period);
        planner->settled[at] = own->sightings->symptom_of != NULL;
    }
    bool spares = false;
    for (size_t i = 0; i < planner->treatments->count; i++)
        spares |= planner->treatments->items[i].rule->fix.kind == FIX_HOST;
    if (own->is_replayed && own->rule->fix.kind == FIX_IDLE && spares)
        reassess(planner, at);
    return true;
}

/* A stored symptom goes with its cause, or with the entry that has that. */
static void place_stored_symptoms(const Planner *planner) {
    const Treatments *treatments = planner->treatments;
    for (size_t i = 0; i < treatments->count; i++)
        for (size_t cause = 0; cause < treatments->count; cause++)
            if (largest(planner, i)->is_stored &&
                largest(planner, i)->symptom_of == treatments->items[cause].rule)
                planner->prospects[i].symptom_of =
                    planner->prospects[cause].position > 0 ? cause : planner->prospects[cause].symptom_of;
}

Prospect *treatments_order(const Treatments *treatments, const Cast *cast, StepRange steps, int64_t period,
                           int64_t replayed, Job *job) {
    Planner planner = {treatments,
                       cast,
                       steps,
                       period,
                       .replayed = replayed,
                       .fixed = tempos_new(cast, NULL, job),
                       .prospects = mem_alloc(treatments->count, sizeof(Prospect)),
                       .settled = mem_alloc(treatments->count, sizeof(bool)),
                       .job = job};
    parallel_run(treatments->count, assess, &planner, job);
    for (size_t best; !job_stopped(job) && (best = pick(&planner)) != NO_TREATMENT;)
        consider(&planner, best);
    place_stored_symptoms(&planner);
    tempos_free(planner.fixed, cast);
    free(planner.settled);
    return planner.prospects;
}

/* The fix of a rule that fired, as changes to a replay. Times are in nanoseconds. */
#pragma once

#include "analyse/findings/rules.h"
#include "analyse/graph/tempo.h"

/* A marked row of the evidence: a row of `kernels`, or a stretch of time. */
typedef struct {
    int64_t start, duration, stake;
    uint32_t kernel;     /* or NO_INDEX */
    uint32_t collective; /* of the graph, for a fix of transfers or waits */
} Mark;

/* The rule's finding in one profile. */
typedef struct {
    const Profile *profile;
    const Actor *actor; /* NULL when the profile is not replayed */
    char *title;
    int64_t estimate; /* over the steps in scope */
    int64_t peer;     /* the rank that it waits for, or KEY_NULL */
    Mark *marks;      /* from budget_alloc */
    size_t mark_count;
    Intervals marked; /* the time of those that have one */
    char *source;     /* the line with most at stake, or NULL */
    int64_t checked;  /* the time that its check looked at; 0 when unknown */
    bool is_replayed;
    const Profile *awaited; /* of the blamed rank that its time is a wait for; or NULL */
    bool awaited_idles;     /* that rank is slow for its host alone */
    bool is_of_transfers;   /* its estimate holds no wait */
    bool is_on_blamed;      /* its rank is one that the others wait for */
    /* From the plan that a summary stored of the profile alone. `estimate` is then the saving of its replay.
     */
    bool is_stored, lacks_launches;
    int64_t stored_gain;    /* after the fixes before it there */
    const Rule *symptom_of; /* or NULL */
} Sighting;

typedef struct {
    const Rule *rule;
    Sighting *sightings; /* the largest estimate first */
    size_t count;
    bool is_replayed; /* some of them is */
} Treatment;

typedef struct {
    Treatment *items; /* in the order of the rules */
    size_t count;
} Treatments;

/* What fired in the profiles, and in others what the job's rules found; of one rule, or with NULL of all.
 * With a cast of one profile on its own, the job's rules are left out. Needs treatments_free whatever the
 * outcome. */
bool treatments_find(Treatments *treatments, const Cast *cast, const Profile *const *profiles, size_t count,
                     StepRange steps, const Rule *only, Job *job);
void treatments_free(Treatments *treatments);

/* apply.c. `left` is how much of the fault stays: 0 for the whole fix. The fix of all idle time leaves alone
 * the spans that `others`, unless NULL, would fix. */
void treatment_apply(const Treatment *treatment, const Treatments *others, double left, const Cast *cast,
                     Tempo *tempos, Job *job);

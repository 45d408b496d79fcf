/* The headline figures of one profile, for the first screen and the report. */
#pragma once

#include "analyse/time/phases.h"

/* Columns of `steps` whose means the report also gives. */
enum { OVERVIEW_MEAN_COUNT = 5 };
extern const char *const OVERVIEW_MEANS[OVERVIEW_MEAN_COUNT];

/* Times are in nanoseconds, and KEY_NULL when unknown. */
typedef struct {
    const Profile *profile;
    const Scene *scene;
    size_t kernels;
    int64_t kernel_time;
    size_t stepless;   /* kernels that are in none of its steps */
    size_t steps;      /* that count, and have times */
    size_t incomplete; /* steps left out of those; or, with `only_incomplete`, all of them */
    bool only_incomplete;
    int64_t timed_step;        /* the last of those averaged; KEY_NULL for the whole capture */
    StepRange marked;          /* the numbers of all in scope; not narrowed when the profile marks none */
    int64_t period;            /* the mean over those steps */
    int64_t parts[PART_COUNT]; /* the same */
    int64_t means[OVERVIEW_MEAN_COUNT];
    int64_t first_steady,
        steady_period; /* where a warm-up is among those steps: the next, and the mean from it on */
    Phase phase;       /* of a serving engine: the one whose steps those are */
    StepTotals phases[PHASE_COUNT];
    char *no_kernels; /* why there is no kernel table, or NULL */
    bool host_only;   /* it has a trace, but no kernel in scope */
    char *caveat;     /* what the kernel table lacks, or NULL */
} Overview;

/* `overview` needs overview_free whatever the outcome. */
bool overview_build(Profile *profile, Scope scope, Overview *overview, Job *job);
void overview_free(Overview *overview);

static inline bool overview_has_parts(const Overview *overview) {
    return overview->parts[PART_COMPUTE] != KEY_NULL;
}

static inline bool overview_shows_part(const Overview *overview, PeriodPart part) {
    return part != PART_UNMARKED || (overview && overview->parts[part] > 0);
}
/* "Step 50", "Mean of 4 steps", "Mean of 3 complete decode steps" or "Whole capture" */
NEVER_NULL char *overview_step_label(const Overview *overview);
/* NULL unless a warm-up lengthens the mean by over 2%. `way` is how to leave it out. */
char *overview_warm_up_line(const Overview *overview, const char *way);
/* A line for each phase of a serving engine. */
Strings overview_phase_lines(const Overview *overview);
/* "Scene single-op, inferred: ..." */
NEVER_NULL char *overview_scene_line(const Overview *overview);
/* Those known of: kind, rank, device, host, chip, level. */
Strings overview_facts(const Overview *overview);
/* The part's share of the period in percent, with one decimal. */
NumberText overview_share(const Overview *overview, PeriodPart part);

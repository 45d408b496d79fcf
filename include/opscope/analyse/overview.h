/* The headline figures of one profile, for the first screen and the report. */
#ifndef OPSCOPE_ANALYSE_OVERVIEW_H
#define OPSCOPE_ANALYSE_OVERVIEW_H

#include "opscope/analyse/session.h"

/* The parts of a step's span, which add up to it. */
typedef enum { PART_COMPUTE, PART_EXPOSED, PART_FREE, PART_COUNT } SpanPart;

typedef struct {
    const char *column; /* of `steps` */
    const char *label;
} SpanPartName;

extern const SpanPartName SPAN_PARTS[PART_COUNT];

/* Times are in nanoseconds, and KEY_NULL when unknown. */
typedef struct {
    const Profile *profile;
    const Scene *scene;
    size_t kernels;
    int64_t kernel_time;
    size_t steps;              /* that have times */
    StepRange marked;          /* their numbers; not narrowed when the profile marks none */
    int64_t timed_step;        /* the last of those averaged; KEY_NULL for the whole capture */
    int64_t span;              /* the mean over those steps */
    int64_t parts[PART_COUNT]; /* the same */
    char *no_kernels;          /* why there is no kernel table, or NULL */
    bool host_only;            /* it has a trace, but no kernel in scope */
    char *caveat;              /* what the kernel table lacks, or NULL */
} Overview;

/* `scope` names one profile. `overview` needs overview_free whatever the outcome. */
bool overview_build(const Session *session, Scope scope, Overview *overview, Job *job);
void overview_free(Overview *overview);

static inline bool overview_has_parts(const Overview *overview) {
    return overview->parts[PART_COMPUTE] != KEY_NULL;
}

/* "Step 50", "Mean of 4 steps" or "Whole capture" */
NEVER_NULL char *overview_step_label(const Overview *overview);
/* "Scene single-op, inferred: ..." */
NEVER_NULL char *overview_scene_line(const Overview *overview);
/* Those known of: kind, rank, device, host, chip, level. */
Strings overview_facts(const Overview *overview);
/* The part's share of the span in percent, with one decimal. */
NumberText overview_share(const Overview *overview, SpanPart part);

#endif

/* What `opscope report` gathers, for the files that print it. */
#pragma once

#include "analyse/kernels/flops.h"
#include "analyse/memory/headroom.h"
#include "analyse/overview/agenda.h"
#include "analyse/overview/overview.h"
#include "analyse/overview/why.h"
#include "analyse/ranks/ranking.h"
#include "cli/invocation.h"

/* One profile's part. */
typedef struct {
    Overview overview;
    Why why;
    Agenda agenda;         /* empty for a rank of a job */
    Result classes, types; /* without a table when the profile has none */
    Result phases;         /* the same, unless it is of a serving engine */
    Result holders;        /* the same, unless it is of a snapshot */
    char *memory;          /* its peak, or NULL */
    Headroom headroom;     /* the figures of that */
    Result findings, checks;
    char *split_advice; /* or NULL */
    MatmulRate matmuls;
    Job job;
} Section;

typedef struct {
    const Invocation *invocation;
    char *layout;       /* its parallel dimensions, or NULL */
    char *headline;     /* who holds the job back; NULL unless the profiles are ranks of one job */
    PeerWait peer_wait; /* that it leads with, if any */
    Result ranks;       /* the slowest first, with a headline */
    bool is_job;
    size_t featured;      /* the section that stands for them all */
    Agenda agenda;        /* of the job */
    char *winner;         /* which variant won; NULL unless the profiles are separate captures */
    bool compares_models; /* those are runs of a whole model */
    Result variants;
    Section *sections;
    size_t count;
} Report;

static inline bool section_is_readable(const Section *section) {
    return section->job.error == ERROR_NONE;
}

bool report_run(const Invocation *invocation);
/* report_people.c: text, Markdown or HTML. */
void report_print_for_people(const Report *report);
/* report_data.c */
void report_print_json(const Report *report);
void report_print_csv(const Report *report);

/* Which profiles are examined and replayed together. */
#pragma once

#include "analyse/graph/cast.h"

typedef struct {
    const Profile **profiles; /* at least one */
    size_t count;
    Cast cast; /* those of them that can be replayed; its ranking is NULL unless they are of one job */
} Company;

typedef enum {
    COMPANY_OWN,     /* the profile, as if no other were open */
    COMPANY_LEADING, /* for a job: a rank of each stage and those that hold it back; all of a small job */
    COMPANY_WITH,    /* those, and the profile */
    COMPANY_ALL,
} CompanyChoice;

/* Where the profiles are not the ranks of one job, every choice is the first. Needs company_free either way.
 */
bool company_open(Company *company, const Profiles *all, size_t profile, CompanyChoice choice, Job *job);
void company_free(Company *company);
/* Whether the profiles are several ranks of one job. */
bool profiles_are_job(const Profiles *all, Job *job);

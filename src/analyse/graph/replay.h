/* Runs a cast's graphs again with other durations. Times are in nanoseconds. */
#pragma once

#include "analyse/graph/outcomes.h"

/* The cast is not empty. `replay->steps` needs budget_free whatever the outcome. */
bool replay_run(const Cast *cast, const Tempo *tempos, StepRange range, Replay *replay, Job *job);

#include "plan.h"

#include "model.h"

static const struct {
    const char *rules;
    const char *problem;
} problems[] = {
    {"slow-rank late-rank conversion", "The middle rank converts matmul inputs"},
    {"peer-wait comm-exposed", "The other ranks wait for it"},
    {"free seq-host", "One line calls .item() for each parameter"},
    {"low-mfu shape", "The vocabulary has 32001 entries"},
    {"gc", "Python collects garbage in step 13"},
    {"aicpu", "A cumsum of INT64 runs on the AI CPU"},
};

bool plan_has_problems(const Plan *plan) {
    return !plan->healthy && !plan->inference;
}

int plan_slow_rank(const Plan *plan) {
    return plan_has_problems(plan) && plan->rank_count > 1 ? plan->rank_count / 2 : -1;
}

void plan_describe_problems(FILE *stream) {
    for (size_t i = 0; i < COUNT(problems); i++)
        fprintf(stream, "  %-44s [%s]\n", problems[i].problem, problems[i].rules);
}

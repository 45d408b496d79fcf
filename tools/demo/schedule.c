#include "schedule.h"

#include <assert.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define CAPTURE_START_NS INT64_C(1750000000000000000)
#define TIME_TO_FIX_NS INT64_C(3600000000000) /* the healthy job runs this much later */

enum {
    HOST_WORK_NS = 7000, /* between any two host events */
    CANN_CALL_NS = 9000,
    DISPATCH_NS = 1500, /* from a stream being ready to its next task */
    DATA_LOADING_NS = 600000,
    WAKE_UP_NS = 50000,     /* from a stream's last task to the return of the call that waits for it */
    COLD_CACHE_NS = 800000, /* host delay of a cube kernel in the warm-up step */
    GC_NS = 24000000,
    FIRST_GC_STEP = 13,
    STEPS_BETWEEN_GCS = 50,
};

/* A forward operator that has run, with the rows that belong to it. */
typedef struct {
    const Span *span;
    const Operator *rows;
    size_t count;
} TapeEntry;

/* One rank in the middle of one step. */
typedef struct {
    Job *job;
    RankState *state;
    Step *step;
    int rank;
    Thread thread;
    Span *open;              /* innermost unfinished span */
    int64_t launch_free_ns;  /* when the launch thread becomes free */
    int64_t compute_free_ns; /* the same for the compute stream */
    int64_t network_free_ns; /* and for the communication stream */
    size_t collective_count;
    TapeEntry tape[MAX_TASKS];
    size_t tape_length;
} Player;

/* Adds up to `percent` of noise. The generator is Knuth's 64-bit LCG, as rand() differs between systems. */
static int64_t jitter(Player *player, int64_t ns, int64_t percent) {
    player->state->random = player->state->random * 6364136223846793005U + 1442695040888963407U;
    return ns + (int64_t)(player->state->random >> 33) % (ns * percent / 100 + 1);
}

static int64_t host_work(Player *player, int64_t ns) {
    player->state->host_ns += jitter(player, ns, 60);
    return player->state->host_ns;
}

/* Unlike host_work, takes nearly the same time on every rank. */
static void host_delay(Player *player, int64_t ns) {
    player->state->host_ns += jitter(player, ns, 2);
}

static Span *open_span(Player *player, const char *prefix, const char *name) {
    assert(player->step->span_count < MAX_SPANS);
    Span *span = &player->step->spans[player->step->span_count++];
    *span = (Span){.thread = player->thread, .parent = player->open, .id = ++player->state->span_count};
    span->start_ns = host_work(player, HOST_WORK_NS);
    snprintf(span->name, NAME_SIZE, "%s%s", prefix, name);
    player->open = span;
    return span;
}

static void close_span(Player *player) {
    assert(player->open);
    player->open->end_ns = host_work(player, HOST_WORK_NS);
    player->open = player->open->parent;
}

/* Closes and opens spans until the innermost one is a call of `scope`; NULL closes them all.
 * Inference records no scopes. */
static void enter_scope(Player *player, const Scope *scope) {
    if (player->job->plan.inference)
        return;
    const Span *kept = player->open;
    while (kept && kept->scope != scope)
        kept = kept->parent;
    if (kept || !scope) {
        while (player->open != kept)
            close_span(player);
        return;
    }
    enter_scope(player, scope->parent);
    Span *span = open_span(player, "", scope->name);
    for (const Span *earlier = player->step->spans; earlier < span; earlier++)
        span->instance += earlier->scope && strcmp(earlier->scope->name, scope->name) == 0;
    span->scope = scope;
    span->has_stack = true;
    if (scope->kind == SCOPE_MODULE) {
        span->kind = SPAN_MODULE;
        snprintf(span->name, NAME_SIZE, "nn.Module: %s_%d", scope->name, span->instance);
    } else if (scope->kind == SCOPE_STEP) {
        snprintf(span->name, NAME_SIZE, "%s#%d", scope->name, player->step->number);
    }
}

/* A collective starts when this rank is ready, but moves data only once every rank is. */
static void place_collective(Player *player, Task *task) {
    Arrival *last = &player->job->arrivals[player->collective_count++];
    if (task->start_ns > last->ns)
        *last = (Arrival){player->rank, task->start_ns};
    task->start_ns = MAX(task->start_ns, player->network_free_ns);
    task->last_rank = last->rank;
    task->wait_ns = MAX(last->ns - task->start_ns, 0);
    task->cost.duration_ns += task->wait_ns;
    player->network_free_ns = (task->start_ns + task->cost.duration_ns + DISPATCH_NS) / 2 * 2;
    snprintf(task->name, NAME_SIZE, "%s_417_%d_1", task->launcher->row->type,
             player->state->collective_count++);
}

static void place_on_compute_stream(Player *player, Task *task) {
    const Operator *row = task->launcher->row;
    task->cost.duration_ns = jitter(player, task->cost.duration_ns, 5);
    player->compute_free_ns = task->start_ns + task->cost.duration_ns;
    if (row->core == COPY)
        snprintf(task->name, NAME_SIZE, "%s", row->type);
    else
        snprintf(task->name, NAME_SIZE, "%s_%s%s_%s", row->api, row->type,
                 row->core == AI_CPU ? "AiCpu" : "AiCore", row->type);
}

static void launch(Player *player, const Span *launcher) {
    assert(player->step->task_count < MAX_TASKS);
    Task *task = &player->step->tasks[player->step->task_count++];
    *task = (Task){.launcher = launcher, .id = ++player->state->task_count};
    task->cost = device_cost(launcher->row, player->job->plan.rank_count);
    task->call_start_ns = MAX(launcher->end_ns, player->launch_free_ns) + HOST_WORK_NS;
    task->call_end_ns = player->launch_free_ns = task->call_start_ns + jitter(player, CANN_CALL_NS, 60);
    /* Starts are even, and the trace shows collectives 1 ns late: no two tasks get the same flow id. */
    int64_t ready_ns = MAX(task->call_end_ns, player->compute_free_ns);
    task->start_ns = (ready_ns + jitter(player, DISPATCH_NS, 60)) / 2 * 2;
    if (launcher->row->core == COLLECTIVE)
        place_collective(player, task);
    else
        place_on_compute_stream(player, task);
}

static Span *open_operator(Player *player, const Operator *row, const char *name) {
    Span *span = open_span(player, "", name);
    span->row = row;
    span->has_stack = row->scope && !player->job->plan.inference;
    return span;
}

static void synchronize(Player *player, const char *call) {
    open_span(player, "AscendCL@", call)->kind = SPAN_RUNTIME_CALL;
    player->state->host_ns = MAX(player->state->host_ns, player->compute_free_ns);
    host_work(player, WAKE_UP_NS);
    close_span(player);
}

/* Returns the operator's span. */
static const Span *run_row(Player *player, const Operator *row) {
    if (row->scope)
        enter_scope(player, row->scope);
    host_work(player, row->python_ns);
    const Span *span = open_operator(player, row, row->aten);
    const Span *wrapper = open_operator(player, row, row->api);
    if (plan_has_problems(&player->job->plan) && player->step->number == FIRST_STEP &&
        device_cores[row->core].cube_blocks)
        host_delay(player, COLD_CACHE_NS);
    close_span(player);
    launch(player, wrapper);
    close_span(player);
    if (row->is_fetched) {
        open_operator(player, row, "aten::item");
        synchronize(player, "aclrtSynchronizeStream");
        close_span(player);
    }
    return span;
}

static void run_phase(Player *player, const TapeEntry *entry, Phase phase) {
    for (size_t i = 0; i < entry->count; i++)
        if (entry->rows[i].phase == phase)
            run_row(player, &entry->rows[i]);
}

static void run_section(Player *player, const Section *section) {
    enter_scope(player, section->scope); /* ends the module call of the previous repeat */
    for (const Operator *row = section->rows; row < section->rows + section->count; row++) {
        if (row->phase == FORWARD) {
            const Span *span = run_row(player, row);
            player->tape[player->tape_length++] = (TapeEntry){.span = span, .rows = row};
        }
        assert(player->tape_length > 0);
        player->tape[player->tape_length - 1].count++;
    }
}

static void run_forward(Player *player, const Model *model) {
    const Section *const sections[] = {&model->input, &model->block, &model->output};
    for (size_t i = 0; i < COUNT(sections); i++)
        for (int repeat = 0; repeat < sections[i]->repeats; repeat++)
            run_section(player, sections[i]);
}

/* Runs an autograd node, unless the entry has no row for the inside of it. */
static void run_node(Player *player, const TapeEntry *entry, const char *name, Phase inside, Phase after) {
    bool needed = false;
    for (size_t i = 0; i < entry->count; i++)
        needed = needed || entry->rows[i].phase == inside;
    if (!needed)
        return;
    open_span(player, "autograd::engine::evaluate_function: ", name);
    open_span(player, "", name)->forward = inside == GRADIENT ? entry->span : NULL;
    run_phase(player, entry, inside);
    close_span(player);
    run_phase(player, entry, after);
    close_span(player);
}

static void run_backward(Player *player) {
    enter_scope(player, &model_step_scope);
    /* A record_function would not cover the launches of the autograd thread. */
    open_span(player, "", "backward_pass")->kind = SPAN_MSTX;
    player->thread = AUTOGRAD_THREAD;
    for (size_t i = player->tape_length; i > 0; i--) {
        const TapeEntry *entry = &player->tape[i - 1];
        run_node(player, entry, entry->rows->node, GRADIENT, FAN_IN);
        run_node(player, entry, "torch::autograd::AccumulateGrad", ACCUMULATE, REDUCE);
    }
    player->thread = MAIN_THREAD;
    close_span(player);
    player->compute_free_ns = MAX(player->compute_free_ns, player->network_free_ns);
}

/* Every rank allocates the same objects, so all collect in the same step. */
static void collect_garbage(Player *player) {
    if (!plan_has_problems(&player->job->plan) || player->step->number % STEPS_BETWEEN_GCS != FIRST_GC_STEP)
        return;
    open_span(player, "", "GC")->kind = SPAN_GC;
    host_delay(player, GC_NS);
    close_span(player);
}

static void run_training_step(Player *player, const Model *model) {
    enter_scope(player, &model_loader_scope);
    host_delay(player, DATA_LOADING_NS);
    run_forward(player, model);
    run_backward(player);
    for (size_t i = 0; i < player->tape_length; i++)
        run_phase(player, &player->tape[i], MONITOR);
    enter_scope(player, &model_step_scope);
    collect_garbage(player);
    for (size_t i = 0; i < player->tape_length; i++)
        run_phase(player, &player->tape[i], UPDATE);
    enter_scope(player, &model_step_scope);
    synchronize(player, "aclrtSynchronizeDevice");
    enter_scope(player, NULL);
}

static int compare_starts(const void *left, const void *right) {
    const Task *a = left, *b = right;
    int64_t difference = a->start_ns != b->start_ns ? a->start_ns - b->start_ns : a->id - b->id;
    return (difference > 0) - (difference < 0);
}

void schedule_rank(Job *job, int rank, Step *step) {
    Player player = {.job = job, .state = &job->ranks[rank], .step = step, .rank = rank};
    step->number = job->step_number;
    step->span_count = step->task_count = 0;
    if (job->plan.inference)
        run_forward(&player, step->number == FIRST_STEP ? &job->special : &job->usual);
    else
        run_training_step(&player, rank == plan_slow_rank(&job->plan) ? &job->special : &job->usual);
    qsort(step->tasks, step->task_count, sizeof *step->tasks, compare_starts);
}

void schedule_init(Job *job, const Plan *plan) {
    memset(job, 0, sizeof *job);
    job->plan = *plan;
    job->step_number = FIRST_STEP - 1;
    ModelOptions usual = {plan->inference ? 1 : SEQUENCE, plan_has_problems(plan),
                          .generates = plan->inference};
    ModelOptions special = {SEQUENCE, usual.has_problems, !plan->inference, plan->inference};
    model_build(&job->usual, usual);
    model_build(&job->special, special);
    int64_t start_ns = CAPTURE_START_NS + (plan->healthy ? TIME_TO_FIX_NS : 0);
    for (int rank = 0; rank < plan->rank_count; rank++)
        job->ranks[rank] = (RankState){.random = (uint64_t)rank + 1, .host_ns = start_ns};
}

/* Rehearses the step to learn the arrivals. Once is enough: no arrival depends on a collective's end. */
void schedule_next_step(Job *job, Step *scratch) {
    job->step_number++;
    for (int rank = 0; rank < job->plan.rank_count; rank++) {
        RankState before = job->ranks[rank];
        schedule_rank(job, rank, scratch);
        job->ranks[rank] = before;
    }
}

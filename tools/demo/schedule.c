#include "schedule.h"

#include <assert.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define CAPTURE_START_NS INT64_C(1750000000000000000)

enum {
    HOST_WORK_NS = 7000, /* between any two host events */
    CANN_CALL_NS = 9000,
    DISPATCH_NS = 1500, /* from a stream being ready to its next task */
    DATA_LOADING_NS = 1500000,
    COLD_CACHE_NS = 500000,     /* host delay of a cube kernel in the first step */
    RANK_SLOWDOWN_PERMILLE = 30 /* the last rank computes this much slower, so the others wait for it */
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
    int64_t slowdown_permille;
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

/* Closes and opens spans until the innermost one is a call of `scope`; NULL closes them all. */
static void enter_scope(Player *player, const Scope *scope) {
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
    if (scope->kind == SCOPE_MODULE)
        snprintf(span->name, NAME_SIZE, "nn.Module: %s_%d", scope->name, span->instance);
    else if (scope->kind == SCOPE_STEP)
        snprintf(span->name, NAME_SIZE, "%s#%d", scope->name, player->step->number);
}

/* A collective starts when this rank is ready, but moves data only once every rank is. */
static void place_collective(Player *player, Task *task) {
    int64_t *last_arrival_ns = &player->job->last_arrival_ns[player->collective_count++];
    *last_arrival_ns = MAX(*last_arrival_ns, task->start_ns);
    task->start_ns = MAX(task->start_ns, player->network_free_ns);
    int64_t end_ns = MAX(*last_arrival_ns, player->network_free_ns) + task->cost.duration_ns;
    task->cost.duration_ns = end_ns - task->start_ns;
    player->network_free_ns = (end_ns + DISPATCH_NS) / 2 * 2;
    snprintf(task->name, NAME_SIZE, "%s_417_%d_1", task->launcher->row->type,
             player->state->collective_count++);
}

static void place_on_compute_stream(Player *player, Task *task) {
    const Operator *row = task->launcher->row;
    task->cost.duration_ns = jitter(player, task->cost.duration_ns, 5);
    task->cost.duration_ns += task->cost.duration_ns * player->slowdown_permille / 1000;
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
    task->cost = device_cost(launcher->row, player->job->rank_count);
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

/* Returns the operator's span. */
static const Span *run_row(Player *player, const Operator *row) {
    if (row->scope)
        enter_scope(player, row->scope);
    Span *span = open_span(player, "", row->aten);
    Span *wrapper = open_span(player, "", row->api);
    span->row = wrapper->row = row;
    if (player->step->number == FIRST_STEP && device_cores[row->core].cube_blocks)
        host_work(player, COLD_CACHE_NS);
    close_span(player);
    launch(player, wrapper);
    close_span(player);
    return span;
}

static void run_phase(Player *player, const TapeEntry *entry, Phase phase) {
    for (size_t i = 0; i < entry->count; i++)
        if (entry->rows[i].phase == phase)
            run_row(player, &entry->rows[i]);
}

static void run_forward(Player *player, const Section *section) {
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
    player->thread = AUTOGRAD_THREAD;
    for (size_t i = player->tape_length; i > 0; i--) {
        const TapeEntry *entry = &player->tape[i - 1];
        run_node(player, entry, entry->rows->node, GRADIENT, FAN_IN);
        run_node(player, entry, "torch::autograd::AccumulateGrad", ACCUMULATE, REDUCE);
    }
    player->thread = MAIN_THREAD;
    player->compute_free_ns = MAX(player->compute_free_ns, player->network_free_ns);
}

static int compare_starts(const void *left, const void *right) {
    const Task *a = left, *b = right;
    int64_t difference = a->start_ns != b->start_ns ? a->start_ns - b->start_ns : a->id - b->id;
    return (difference > 0) - (difference < 0);
}

void schedule_rank(Job *job, int rank, Step *step) {
    Player player = {.job = job, .state = &job->ranks[rank], .step = step};
    player.slowdown_permille = rank == job->rank_count - 1 ? RANK_SLOWDOWN_PERMILLE : 0;
    step->number = job->step_number;
    step->span_count = step->task_count = 0;

    enter_scope(&player, &model_step_scope);
    host_work(&player, DATA_LOADING_NS);
    for (size_t i = 0; i < model_section_count; i++)
        for (int repeat = 0; repeat < model_sections[i].repeats; repeat++)
            run_forward(&player, &model_sections[i]);
    run_backward(&player);
    for (size_t i = 0; i < player.tape_length; i++)
        run_phase(&player, &player.tape[i], UPDATE);
    enter_scope(&player, &model_step_scope);
    player.state->host_ns = MAX(player.state->host_ns, player.compute_free_ns); /* torch.npu.synchronize() */
    enter_scope(&player, NULL);
    qsort(step->tasks, step->task_count, sizeof *step->tasks, compare_starts);
}

void schedule_init(Job *job, int rank_count) {
    *job = (Job){.rank_count = rank_count, .step_number = FIRST_STEP - 1};
    for (int rank = 0; rank < rank_count; rank++)
        job->ranks[rank] = (RankState){.random = (uint64_t)rank + 1, .host_ns = CAPTURE_START_NS};
}

/* Rehearses the step to learn last_arrival_ns. Once is enough: no arrival depends on a collective's end. */
void schedule_next_step(Job *job, Step *scratch) {
    job->step_number++;
    for (int rank = 0; rank < job->rank_count; rank++) {
        RankState before = job->ranks[rank];
        schedule_rank(job, rank, scratch);
        job->ranks[rank] = before;
    }
}

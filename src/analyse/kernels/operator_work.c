/* The work of a Kineto kernel, from the arguments of the operator that launched it. */
#include <stdlib.h>
#include <string.h>

#include "analyse/kernels/derivation.h"
#include "analyse/kernels/formulas.h"
#include "base/budget.h"
#include "model/profile/trace_cache.h"
#include "model/tables/match.h"

/* One call of an operator. Its kernels of matrix work, if any, share the work; else all of them do. */
typedef struct {
    ShapeWork work; /* that is still to be shared out */
    bool has_matrix_kernel;
    double time;    /* of the sharers still to come */
    uint32_t peers; /* of paged attention: the calls with its lengths and shapes; else NO_INDEX */
} Call;

typedef struct {
    uint32_t call; /* or NO_INDEX */
    bool is_matrix_kernel;
    double time;
} Share;

/* Each map numbers its ids in the order met. */
typedef struct {
    const Trace *trace;
    IdMap names, signatures, typed_signatures, calls_by_span, peers;
    const Formula **formulas; /* by name; NULL for none */
    ShapeWork *works;         /* by typed signature */
    Call *calls;
    unsigned cache_bits; /* as the latest write to the KV cache gave them */
    Rows iterations;     /* the spans whose names give lengths, by start */
    bool has_listed;
    Job *job;
} Calls;

/* Returns the number of the pair, or NO_INDEX. */
static uint32_t number_pair(IdMap *map, uint32_t first, uint32_t second, bool *is_new, Job *job) {
    uint32_t next = (uint32_t)map->size,
             number = id_map_offer(map, (int64_t)((uint64_t)first << 32 | second), next, job);
    *is_new = number == next;
    return number;
}

static const Formula *formula_named(const char *name) {
    const Formula *const lists[] = {PRODUCT_FORMULAS, ATTENTION_FORMULAS};
    for (size_t i = 0; name && i < COUNT_OF(lists); i++)
        for (const Formula *formula = lists[i]; formula->names; formula++)
            if (text_among(name, formula->names))
                return formula;
    return name ? stream_formula_named(name) : NULL;
}

static const Formula *formula_of(Calls *all, const Span *span) {
    bool is_new;
    if (!BUDGET_RESERVE(all->formulas, all->names.size + 1, all->job))
        return NULL;
    uint32_t number = number_pair(&all->names, 0, span->name, &is_new, all->job);
    if (is_new)
        all->formulas[number] = formula_named(trace_text(all->trace, span->name));
    return number != NO_INDEX ? all->formulas[number] : NULL;
}

/* The formula of the operator that launched a kernel, which is left in `span`. Matrix work often runs in an
 * operator of some backend, such as aten::cudnn_convolution, inside the one with known arguments. */
static const Formula *find_formula(Calls *all, uint32_t *span, KernelClass class) {
    enum { MOST_LEVELS = 4 };
    const Span *spans = all->trace->spans;
    for (int level = 0; *span != NO_INDEX && level < MOST_LEVELS; *span = spans[*span].parent, level++) {
        const Formula *formula = formula_of(all, &spans[*span]);
        if (formula)
            return level == 0 || formula->class != CLASS_OTHER ? formula : NULL;
        const char *name = trace_text(all->trace, spans[*span].name);
        if (!class_is_matrix_work(class) && !(name && (strstr(name, "_conv") || strstr(name, "::conv"))))
            break;
    }
    return NULL;
}

static ShapeWork apply(const Formula *formula, const Calls *all, const Span *span, Lengths lengths) {
    const char *inputs = trace_text(all->trace, span->values),
               *mark = inputs ? strstr(inputs, VALUES_MARK) : NULL;
    char *types = mark ? mem_text_part(inputs, (size_t)(mark - inputs)) : mem_text(inputs);
    /* The shapes of a list of tensors take several places, so those after it are not where they seem. */
    Arguments arguments = {
        {trace_text(all->trace, span->shapes), types && strstr(types, "TensorList") ? NULL : types},
        mark ? mark + strlen(VALUES_MARK) : NULL,
        lengths,
        all->cache_bits};
    ShapeWork work = formula->work(formula, &arguments);
    free(types);
    // cppcheck-suppress returnDanglingLifetime ; it holds no pointer
    return work;
}

/* Operators repeat, so each distinct name, shapes and types is worked out once. */
static ShapeWork work_of(const Formula *formula, Calls *all, const Span *span) {
    enum { KEY_CACHE = 2 };
    bool is_new;
    uint32_t signature = number_pair(&all->signatures, span->name, span->shapes, &is_new, all->job);
    if (!BUDGET_RESERVE(all->works, all->typed_signatures.size + 1, all->job))
        return (ShapeWork){0};
    signature = number_pair(&all->typed_signatures, signature, span->values, &is_new, all->job);
    if (is_new)
        all->works[signature] = apply(formula, all, span, (Lengths){0});
    if (is_new && strstr(trace_text(all->trace, span->name), "reshape_and_cache"))
        all->cache_bits = data_type_at(trace_text(all->trace, span->values), KEY_CACHE).bits;
    return signature != NO_INDEX ? all->works[signature] : (ShapeWork){0};
}

/* The marks of iterations are in no nesting, so they are found by their names and times. */
static void list_iterations(Calls *all) {
    const Trace *trace = all->trace;
    Rows *list = &all->iterations;
    bool *has_lengths = budget_alloc(dict_size(trace->texts), sizeof *has_lengths, all->job);
    for (uint32_t code = 0; has_lengths && code < dict_size(trace->texts); code++)
        has_lengths[code] = strstr(trace_text(trace, code), "sqsk") != NULL;
    for (uint32_t i = 0; has_lengths && i < trace->span_count; i++) {
        const Span *span = &trace->spans[i];
        if (span->name != NO_INDEX && has_lengths[span->name] && span->start != KEY_NULL &&
            span->duration > 0 && BUDGET_RESERVE(list->index, list->count + 1, all->job))
            list->index[list->count++] = i;
    }
    budget_free(has_lengths);
    SORT_BY(list, trace->spans, start, all->job);
    all->has_listed = true;
}

/* The lengths are in the name of the iteration around the launch, which for a graph is its replay. */
static Call paged_call(const Formula *formula, Calls *all, const Span *span, const DeviceTask *task) {
    const Span *spans = all->trace->spans;
    if (!all->has_listed)
        list_iterations(all);
    int64_t launched = task->launch != NO_INDEX ? spans[task->launch].start : KEY_NULL;
    size_t low = 0;
    BISECT(low, all->iterations.count, spans[all->iterations.index[middle]].start <= launched);
    const Span *iteration = low > 0 ? &spans[all->iterations.index[low - 1]] : NULL;
    bool is_new;
    if (!iteration || launched - iteration->start > iteration->duration)
        return (Call){.peers = NO_INDEX};
    return (Call){apply(formula, all, span, lengths_in_annotation(trace_text(all->trace, iteration->name))),
                  .peers = number_pair(&all->peers, (uint32_t)low, span->shapes, &is_new, all->job)};
}

static Share join_call(Calls *all, const DeviceTask *task, KernelKind kind) {
    uint32_t span = task->owner;
    const Formula *formula = task->shapes != NO_INDEX && kind.class != CLASS_COMMUNICATION
                                 ? find_formula(all, &span, kind.class)
                                 : NULL;
    if (!formula || !BUDGET_RESERVE(all->calls, all->calls_by_span.size + 1, all->job))
        return (Share){NO_INDEX, false, 0};
    bool is_new;
    Share share = {
        number_pair(&all->calls_by_span, task->is_replayed ? task->launch : 0, span, &is_new, all->job),
        kind_multiplies(kind), (double)MAX(task->duration, 1)};
    if (share.call == NO_INDEX)
        return share;
    Call *call = &all->calls[share.call];
    const Span *launcher = &all->trace->spans[span];
    if (is_new)
        *call = formula->reads_lengths ? paged_call(formula, all, launcher, task)
                                       : (Call){work_of(formula, all, launcher), .peers = NO_INDEX};
    if (share.is_matrix_kernel && !call->has_matrix_kernel)
        *call = (Call){call->work, true, 0, call->peers};
    call->time += share.is_matrix_kernel == call->has_matrix_kernel ? share.time : 0;
    return share;
}

/* A layer with a sliding window reads fewer keys than the iteration's lengths say, and no argument tells.
 * Such calls are known by taking far less than the slower half of their peers, and are left without figures.
 */
static void drop_windowed_calls(Calls *all) {
    typedef struct {
        double time, count, slow_time, slow_count;
    } Peers;
    Peers *groups = all->peers.size > 0 && !job_stopped(all->job)
                        ? budget_zeroed(all->peers.size, sizeof *groups, all->job)
                        : NULL;
    for (int pass = 0; groups && pass < 3; pass++) {
        for (Call *call = all->calls; call < all->calls + all->calls_by_span.size; call++) {
            Peers *peers = call->peers != NO_INDEX ? &groups[call->peers] : NULL;
            if (peers && pass == 0)
                *peers = (Peers){peers->time + call->time, peers->count + 1, 0, 0};
            else if (peers && pass == 1 && call->time * peers->count >= peers->time)
                *peers =
                    (Peers){peers->time, peers->count, peers->slow_time + call->time, peers->slow_count + 1};
            else if (peers && pass == 2 && call->time * peers->slow_count < peers->slow_time * 2 / 3)
                call->work = (ShapeWork){0};
        }
    }
    budget_free(groups);
}

static double take_part(double *whole, double fraction) {
    double part = !(*whole < (double)NUMBER_LIMIT) ? 0
                  : fraction < 1                   ? (double)(int64_t)(*whole * fraction)
                                                   : *whole;
    *whole -= part;
    return part;
}

/* By duration, in whole operations and bytes that add up to the operator's. */
static ShapeWork take_share(Call *call, Share share) {
    if (share.is_matrix_kernel != call->has_matrix_kernel)
        return (ShapeWork){0};
    ShapeWork work = call->work;
    work.flops = take_part(&call->work.flops, share.time / call->time);
    work.bytes = take_part(&call->work.bytes, share.time / call->time);
    call->time -= share.time;
    return work;
}

static void calls_free(Calls *all) {
    IdMap *maps[] = {&all->names, &all->signatures, &all->typed_signatures, &all->calls_by_span, &all->peers};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        id_map_free(maps[i]);
    budget_free((void *)all->formulas);
    budget_free(all->works);
    budget_free(all->calls);
    rows_free(&all->iterations);
}

void work_of_operators(Frame *kernels, const Profile *profile, ShapeWork *work, Job *job) {
    const Source *source = profile_trace_source(profile);
    KernelKind *kinds = source && derivation_load(kernels, MATCH_COLUMNS " " CLASS_COLUMNS, job)
                            ? kernels_classify(kernels, job)
                            : NULL;
    Trace *trace = kinds ? trace_acquire(source, job) : NULL;
    uint32_t *tasks = trace ? trace_match(trace, kernels, source->files.items[0], job) : NULL;
    Share *shares = tasks ? budget_alloc(kernels->rows, sizeof *shares, job) : NULL;
    Calls all = {trace, .job = job};
    for (size_t row = 0; shares && row < kernels->rows; row++)
        shares[row] =
            join_call(&all, tasks[row] != NO_INDEX ? &trace->tasks[tasks[row]] : &BLANK_TASK, kinds[row]);
    drop_windowed_calls(&all);
    for (size_t row = 0; shares && all.calls && row < kernels->rows; row++)
        if (shares[row].call != NO_INDEX)
            work[row] = take_share(&all.calls[shares[row].call], shares[row]);
    calls_free(&all);
    budget_free(shares);
    budget_free(tasks);
    budget_free(kinds);
    trace_release(trace);
}

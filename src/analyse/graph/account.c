#include "analyse/graph/account.h"

#include "analyse/graph/chain.h"
#include "analyse/kernels/derivation.h"
#include "analyse/time/steps.h"
#include "base/budget.h"

const ColumnSpec CAUSE_COLUMNS[] = {
    {"step", "Step", UNIT_ID, COLUMN_KEY, "The step; missing for a whole capture without marks", NULL},
    {"cause", "Cause", UNIT_TEXT, COLUMN_KEY | COLUMN_LABEL,
     "A kernel class, or transfer, peer, bubble, data, launch, host, sync, compile, gc, allocation or "
     "unknown",
     NULL},
    {"time", "Time", UNIT_DURATION, COLUMN_COST | COLUMN_COARSE,
     "Its part of the critical path; a step's rows add up to its period", NULL},
    {"share", "Share", UNIT_PERCENT, COLUMN_COARSE | COLUMN_NO_SUM, "That, of the step's period", NULL},
    {RECORDED_COLUMN, NULL, UNIT_ID, COLUMN_INTERNAL | COLUMN_ON_REQUEST, NULL, NULL},
};

void causes_add_step(Sheet *sheet, int64_t step, int64_t period, int64_t times[CAUSE_COUNT],
                     int64_t recorded) {
    for (;;) {
        Cause largest = 0;
        for (size_t cause = 1; cause < CAUSE_COUNT; cause++)
            largest = times[cause] > times[largest] ? (Cause)cause : largest;
        if (times[largest] <= 0)
            return;
        sheet_key(sheet, step);
        sheet_text(sheet, cause_name(largest));
        sheet_key(sheet, times[largest]);
        sheet_key(sheet, percent_key(times[largest], period));
        sheet_key(sheet, recorded);
        times[largest] = 0;
    }
}

static unsigned find_recorded(const Graph *graph, const Waiting *waits) {
    bool meets = false, knows_waits = false;
    for (size_t i = 0; i < graph->collective_count; i++) {
        meets |= !graph->collectives[i].is_p2p;
        knows_waits |= !graph->collectives[i].is_p2p && (waits[i].arrival || waits[i].time > 0);
    }
    return (graph->knows_host ? HAS_LAUNCHES : 0) | (graph->records_stacks ? HAS_STACKS : 0) |
           (graph->inferred > 0 ? HAS_INFERRED_WAITS : 0) |
           (meets && !knows_waits ? HAS_WAITS_IN_TRANSFERS : 0);
}

static void add_causes(Sheet *sheet, const Chain *chain, const GraphStep *step, unsigned recorded) {
    int64_t times[CAUSE_COUNT] = {0};
    for (const Piece *piece = chain->pieces; piece < chain->pieces + chain->count; piece++)
        times[piece->cause] += interval_length(piece->time);
    causes_add_step(sheet, step->number, step->period, times, recorded);
}

static void note_what_is_missing(const Graph *graph, const Profile *profile, Job *job) {
    Notice place = {.severity = SEVERITY_INFO, .file = profile->name};
    const char *option = profile->format->profiler->options[RECORD_LAUNCHES];
    if (!graph->knows_host && graph->node_count > 1)
        notices_add(job->notices, place, "no launch is recorded, so idle time has the cause unknown%s%s%s",
                    option ? "; " : "", option ? option : "", option ? " would explain it" : "");
    place.count = graph->inferred;
    if (graph->inferred > 0)
        notices_add(job->notices, place,
                    "waits between streams that the profile does not record are inferred from the timing");
}

static Table *open_causes(const TableRequest *request, Job *job) {
    const Profile *profile = graph_store_profile(request->context, request->scope.profile);
    const Ranking *ranking = waits_ranking(profile, job);
    const Graph *graph = job_stopped(job) ? NULL : graph_acquire(profile, job);
    Waiting *waits = graph ? waits_find(graph, profile, ranking, job) : NULL;
    Chain chain = {graph, waits, .detail = NULL};
    unsigned recorded = waits ? find_recorded(graph, waits) : 0;
    Sheet sheet;
    sheet_init(&sheet, CAUSE_COLUMNS, COUNT_OF(CAUSE_COLUMNS), job);
    for (size_t i = 0; waits && i < graph->step_count && chain_trace(&chain, &graph->steps[i], job); i++)
        add_causes(&sheet, &chain, &graph->steps[i], recorded);
    if (waits)
        note_what_is_missing(graph, profile, job);
    budget_free(chain.pieces);
    budget_free(waits);
    graph_release(graph);
    ranking_release(ranking);
    return sheet_finish(&sheet, "cause");
}

static char *origin_in_steps(const TableRequest *request, Job *job) {
    return graph_is_offered(graph_store_profile(request->context, request->scope.profile), job)
               ? mem_text("steps")
               : NULL;
}

static char *origin_in_kernels(const TableRequest *request, Job *job) {
    return catalog_offers(request->catalog, "kernels", request->scope.profile, job)
               ? origin_in_steps(request, job)
               : NULL;
}

static void forget_graph(const TableRequest *request) {
    graph_store_forget(request->context, request->scope.profile);
}

void account_register(Profiles *profiles, Catalog *catalog) {
    static const TableKind KINDS[] = {
        {.name = CAUSES_TABLE,
         .help = "Why each step is as long as it is: its critical path, by cause",
         .flags = TABLE_UNAUDITED,
         .open = open_causes,
         .origin = origin_in_steps,
         .sums_up = CRITICAL_PATH_TABLE,
         .columns = CAUSE_COLUMNS,
         .column_count = COUNT_OF(CAUSE_COLUMNS),
         .forget = forget_graph},
        {.name = CRITICAL_PATH_TABLE,
         .help = "The chain of work and waits that sets each step's period",
         .flags = TABLE_TAKES_STEPS | TABLE_UNAUDITED,
         .open = critical_path_open,
         .origin = origin_in_kernels,
         .lead = "step duration cause name source",
         .columns = PATH_COLUMNS,
         .column_count = COUNT_OF(PATH_COLUMNS)},
        {.name = CRITICAL_CALLS_TABLE,
         .flags = TABLE_INTERNAL,
         .open = critical_calls_open,
         .origin = origin_in_kernels,
         .columns = CRITICAL_CALL_COLUMNS,
         .column_count = COUNT_OF(CRITICAL_CALL_COLUMNS)},
    };
    catalog_register(catalog, KINDS, COUNT_OF(KINDS), graph_store_new(profiles, catalog));
}

bool account_load(Catalog *catalog, Scope scope, Account *account, Job *job) {
    *account = (Account){0};
    CountedSteps steps;
    Frame causes = {0};
    IdMap counted = {0};
    Wide sums[CAUSE_COUNT + 1] = {0};
    if (steps_load_counted(catalog, scope, "period", &steps, job) &&
        steps_keep_phase(&steps.frame, steps_main_phase(&steps.frame), job) &&
        catalog_load(catalog, CAUSES_TABLE, scope, "step cause time " RECORDED_COLUMN, &causes, job))
        steps_sum(&steps.frame, "period", &account->steps);
    for (size_t row = 0; account->steps > 0 && row < steps.frame.rows; row++)
        id_map_offer(&counted, MAX(frame_key(&steps.frame, "step", row), -1), 0, job);
    for (size_t row = 0; row < causes.rows; row++)
        if (id_map_get(&counted, MAX(frame_key(&causes, "step", row), -1)) != NO_INDEX)
            sums[cause_named(frame_text(&causes, "cause", row))] += frame_key(&causes, "time", row);
    account->recorded = causes.rows > 0 ? (unsigned)MAX(frame_key(&causes, RECORDED_COLUMN, 0), 0) : 0;
    sums[CAUSE_UNKNOWN] += sums[CAUSE_COUNT];
    if (account->steps > 0)
        account->period = number_divide_parts(sums, CAUSE_COUNT, (Wide)account->steps, account->times);
    id_map_free(&counted);
    frame_free(&causes);
    frame_free(&steps.frame);
    return !job_stopped(job);
}

static void derive_critical_time(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    const Graph *graph = derivation_load(kernels, "task_duration", job) ? graph_acquire(profile, job) : NULL;
    int64_t *times = graph ? budget_zeroed(graph->row_count, sizeof *times, job) : NULL;
    Chain chain = {graph, .waits = NULL};
    bool has_chain = false;
    for (size_t i = 0; times && i < graph->step_count && chain_trace(&chain, &graph->steps[i], job); i++) {
        has_chain |= graph->steps[i].basis == STEP_ON_DEVICE;
        for (const Piece *piece = chain.pieces; piece < chain.pieces + chain.count; piece++)
            if (!piece->is_gap && piece->node != NO_INDEX && node_is_row(&graph->nodes[piece->node]))
                times[graph->nodes[piece->node].item] += interval_length(piece->time);
    }
    for (size_t row = 0; times && row < kernels->rows; row++)
        builder_add_key(out, has_chain && graph->node_of_row[row] != NO_INDEX ? times[row] : KEY_NULL);
    budget_free(chain.pieces);
    budget_free(times);
    graph_release(graph);
}

const Derivation CRITICAL_TIME_DERIVATION = {
    &(const ColumnSpec){"critical_time", "Critical", UNIT_DURATION, COLUMN_ON_REQUEST,
                        "The part of it that lies on the critical path; 0 when other work hides it", NULL},
    1, derive_critical_time};

static void derive_row(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    (void)profile;
    for (size_t row = 0, rows = derivation_load(kernels, "task_duration", job) ? kernels->rows : 0;
         row < rows; row++)
        builder_add_key(out, (int64_t)row);
}

const Derivation KERNEL_ROW_DERIVATION = {
    &(const ColumnSpec){KERNEL_ROW_COLUMN, NULL, UNIT_ID, COLUMN_INTERNAL | COLUMN_ON_REQUEST, NULL, NULL}, 1,
    derive_row};

/* The rule on gradient reductions and parameter gathers that compute does not hide. */
#include "analyse/findings/aids.h"
#include "analyse/parallel/exchanges.h"
#include "base/budget.h"

enum { OF_STEP, UNHIDDEN, SMALLEST };
typedef enum { REDUCING, GATHERING, ERRANDS } Errand;

typedef struct {
    int64_t count, total, exposed;
    int64_t moving; /* of the exposed time */
} Tally;

/* The first with a sign in the profile is taken to be in use; the last has none. */
static const struct {
    const char *operator; /* a part of the name of one on the host */
    const char *advice[ERRANDS];
} FRAMEWORKS[] = {
    {"FSDP::",
     {"Call fully_shard on each layer, not only on the whole model, so that one reduces while the next "
      "computes.",
      "Prefetch the next layers with set_modules_to_forward_prefetch and set_modules_to_backward_prefetch."}},
    {"FullyShardedDataParallel",
     {"Give FSDP an auto_wrap_policy, so that one layer reduces while the next computes.",
      "Set forward_prefetch=True and backward_prefetch=BackwardPrefetch.BACKWARD_PRE."}},
    {"DistributedDataParallel.forward",
     {"Lower DDP's bucket_cap_mb, so that reductions start while the backward pass runs.",
      "Let the optimizer gather beside compute: ZeroRedundancyOptimizer has overlap_with_ddp=True."}},
    {NULL,
     {"Overlap the reduction: --overlap-grad-reduce in Megatron and MindSpeed, \"overlap_comm\": true in "
      "DeepSpeed.",
      "Overlap the gather: --overlap-param-gather in Megatron and MindSpeed, stage3_prefetch_bucket_size in "
      "DeepSpeed."}},
};

/* Megatron writes its degrees among the settings, which spares reading a large trace. */
static size_t find_framework(Inspection *inspection, const Mesh *mesh) {
    size_t found = COUNT_OF(FRAMEWORKS) - 1;
    Frame calls = {0};
    if (mesh->degrees[DIMENSION_DP] == 0)
        inspection_peek_at(inspection, scope_whole(inspection->scope.profile), "host_calls", "op_name",
                           &calls);
    const Dict *names = calls.rows > 0 ? frame_column(&calls, "op_name")->encoding.dict : NULL;
    for (size_t code = 0; names && code < dict_size(names); code++)
        for (size_t i = 0; i < found; i++)
            found = strstr(dict_text(names, (int64_t)code).bytes, FRAMEWORKS[i].operator) ? i : found;
    frame_free(&calls);
    return found;
}

/* A server's replicas exchange tokens in this dimension too. The small ones are losses and norms. */
static Errand errand_of(const Inspection *inspection, const Exchanges *exchanges, const Exchange *own) {
    if (own->kernel == NO_INDEX || own->exposed < 0 || exchanges->mesh.serves ||
        (own->size >= 0 && own->size < rule_limit(inspection, SMALLEST).value) ||
        dimension_named(mesh_describe(&exchanges->mesh, own->group, own->operation).dimension) !=
            DIMENSION_DP)
        return ERRANDS;
    return text_among(own->operation, "allreduce reducescatter") ? REDUCING
           : text_equal(own->operation, "allgather")             ? GATHERING
                                                                 : ERRANDS;
}

/* Its wait comes first, and is the part that compute hides first. */
static int64_t exposed_transfer(const Exchange *own) {
    return MIN(own->exposed, own->duration - MAX(own->wait, 0));
}

static bool is_unhidden(const Inspection *inspection, const Tally *tally) {
    return tally->count > 0 &&
           limit_compare_share(rule_limit(inspection, UNHIDDEN), tally->exposed, tally->total) > 0;
}

static bool has_optimizer(Inspection *inspection) {
    KernelKind *kinds = kernels_classify(inspection->kernels, inspection->job);
    bool has = false;
    for (size_t row = 0; kinds && !has && row < inspection->kernels->rows; row++)
        has = kinds[row].class == CLASS_OPTIMIZER;
    budget_free(kinds);
    return has;
}

static void judge(Inspection *inspection, const Exchanges *exchanges, const Tally tallies[ERRANDS]) {
    static const char *const NOUNS[ERRANDS] = {"gradient reduction", "parameter gather"};
    int64_t stake = 0, period = inspection->activity->period;
    bool unhidden[ERRANDS + 1] = {0};
    for (Errand errand = 0; errand < ERRANDS; errand++) {
        const Tally *tally = &tallies[errand];
        unhidden[errand] = is_unhidden(inspection, tally);
        stake = add_capped(stake, unhidden[errand] ? tally->moving : 0);
        if (tally->count > 0)
            verdict_measure(
                inspection, "%s: %s of %s has no compute beside it (limit %s)",
                counted(tally->count, NOUNS[errand]).text, share_text(tally->exposed, tally->total).text,
                number_format_time(tally->total).text, limit_text(rule_limit(inspection, UNHIDDEN)).text);
    }
    if (stake > 0)
        verdict_measure(inspection, "the transfers of those over it take %s of the step (limit %s)",
                        share_text(stake, period).text, limit_text(rule_limit(inspection, OF_STEP)).text);
    if (limit_compare_share(rule_limit(inspection, OF_STEP), stake, period) <= 0)
        return;
    verdict_fire(inspection, stake, "%s are not overlapped",
                 !unhidden[GATHERING]  ? "Gradient reductions"
                 : !unhidden[REDUCING] ? "Parameter gathers"
                                       : "Gradient reductions and parameter gathers");
    size_t framework = find_framework(inspection, &exchanges->mesh);
    for (Errand errand = 0; errand < ERRANDS; errand++)
        if (unhidden[errand])
            verdict_advise(inspection, errand == REDUCING || !unhidden[REDUCING], "%s",
                           FRAMEWORKS[framework].advice[errand]);
    for (const Exchange *own = exchanges->items; own < exchanges->items + exchanges->count; own++)
        if (unhidden[errand_of(inspection, exchanges, own)])
            inspection_mark(inspection, own->kernel, exposed_transfer(own));
}

static void check_dp_exposed(Inspection *inspection) {
    Exchanges exchanges = {0};
    Tally tallies[ERRANDS + 1] = {0};
    if (inspection->kernels->table && inspection->activity->period > 0)
        exchanges_load(&exchanges, inspection->profile, inspection->kernel_scope, inspection->job);
    for (const Exchange *own = exchanges.items; own < exchanges.items + exchanges.count; own++) {
        Tally *tally = &tallies[errand_of(inspection, &exchanges, own)];
        tally->count++;
        key_add(&tally->total, own->duration);
        key_add(&tally->exposed, own->exposed);
        key_add(&tally->moving, own->exposed < 0 ? 0 : exposed_transfer(own));
    }
    /* Only Megatron's degrees, DDP, FSDP or an optimizer tell training from an engine that marks no steps. */
    if (tallies[REDUCING].count + tallies[GATHERING].count > 0 &&
        (exchanges.mesh.degrees[DIMENSION_DP] > 0 || exchanges.mesh.replicates || has_optimizer(inspection)))
        judge(inspection, &exchanges, tallies);
    else
        verdict_skip(inspection, NULL);
    exchanges_free(&exchanges);
}

const Rule DP_EXPOSED_RULE = {
    .id = "dp-exposed",
    .tier = TIER_TRACE,
    .check = check_dp_exposed,
    .fires_when = "In training, the data-parallel reductions of {2} or more, or the gathers, have no compute "
                  "beside them for over "
                  "{1} of their time, and their exposed transfers take over {0} of the step",
    .limits = {PERCENT(3), PERCENT(80), BYTES(1000000)},
    .stake = "those transfers",
    .fix = {FIX_TRANSFERS, "Overlap the data-parallel collectives", .dimension = "dp"},
    .needs = {"the kernels of training, with collectives that are known to be data-parallel", RECORD_NOTHING},
    .advice = "Turn on the framework's overlap of these collectives.",
    .exhibit = {"kernels", "op_name stake task_duration step", NULL, NULL},
};

/* What each kind of fix does to the durations. */
#include "analyse/plan/treatment.h"

#include "analyse/parallel/course.h"
#include "base/budget.h"

typedef struct {
    const Cast *cast;
    Tempo *tempos, *own;              /* `own` is the sighting's, or NULL */
    const Sighting *sighting, *first; /* the second is its treatment's */
    const Treatments *others;
    double left;
    Job *job;
} Fixing;

static int64_t taken(const Fixing *fixing, int64_t time) {
    return time - time_scaled(time, fixing->left);
}

static void fix_kernels(const Fixing *fixing) {
    enum { FETCHED_AHEAD = 24 };
    const Mark *marks = fixing->sighting->marks;
    const Graph *graph = fixing->own->actor->graph;
    for (size_t i = 0, count = fixing->sighting->mark_count; i < count; i++) {
        uint32_t later = marks[MIN(i + FETCHED_AHEAD, count - 1)].kernel;
        if (later != NO_INDEX && graph->node_of_row[later] != NO_INDEX)
            __builtin_prefetch(&graph->nodes[graph->node_of_row[later]]);
        if (marks[i].kernel != NO_INDEX)
            tempo_shorten_kernel(fixing->own, marks[i].kernel, taken(fixing, marks[i].stake), fixing->job);
    }
}

static void fix_host(const Fixing *fixing) {
    const Sighting *sighting = fixing->sighting;
    if (sighting->marked.count > 0)
        tempo_scale_host(fixing->own, NO_CREW, &sighting->marked, fixing->left, fixing->job);
    for (const Mark *mark = sighting->marks; mark < sighting->marks + sighting->mark_count; mark++)
        if (mark->kernel != NO_INDEX)
            tempo_close_gap(fixing->own, mark->kernel, taken(fixing, mark->stake), fixing->job);
}

static void fix_syncs(const Fixing *fixing) {
    if (fixing->left < 1)
        tempo_drop_syncs(fixing->own, &fixing->sighting->marked, fixing->job);
}

static void fix_idle(const Fixing *fixing) {
    Intervals spared = {0};
    for (size_t i = 0; fixing->others && i < fixing->others->count; i++) {
        const Treatment *other = &fixing->others->items[i];
        for (size_t at = 0; other->rule->fix.kind == FIX_HOST && at < other->count; at++) {
            const Sighting *sighting = &other->sightings[at];
            for (size_t n = 0; sighting->is_replayed && sighting->actor == fixing->sighting->actor &&
                               n < sighting->marked.count;
                 n++)
                intervals_add(&spared, sighting->marked.items[n].start,
                              interval_length(sighting->marked.items[n]), fixing->job);
        }
    }
    intervals_merge(&spared);
    tempo_scale_delays(fixing->own, &spared, fixing->left, fixing->job);
    intervals_free(&spared);
}

static void shorten_collectives(const Fixing *fixing, bool waiting) {
    const Sighting *sighting = fixing->sighting;
    for (const Mark *mark = sighting->marks; mark < sighting->marks + sighting->mark_count; mark++)
        tempo_shorten_collective(fixing->own, mark->collective, taken(fixing, mark->stake), waiting,
                                 fixing->job);
}

static void fix_transfers(const Fixing *fixing) {
    shorten_collectives(fixing, false);
}

static void fix_waits(const Fixing *fixing) {
    shorten_collectives(fixing, true);
    for (const Actor *actor = fixing->cast->actors; actor < fixing->cast->actors + fixing->cast->count;
         actor++)
        if (fixing->left < 1 && actor->rank != NO_RANK && actor->profile->rank == fixing->sighting->peer)
            tempos_excuse(fixing->tempos, fixing->cast, actor->rank, fixing->job);
}

/* The length of a union, of intervals that come in the order of their starts. */
typedef struct {
    int64_t end, length;
} Covered;

static void cover(Covered *covered, int64_t start, int64_t end) {
    covered->length += MAX(end - MAX(covered->end, start), 0);
    covered->end = MAX(covered->end, end);
}

/* The share of the transfers that could hide behind the compute which now runs alone. */
static double hideable_share(const Actor *actor) {
    const Graph *graph = actor->graph;
    Covered computing = {0}, communicating = {0}, busy = {0};
    int64_t own = 0;
    for (const Node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (!node_is_row(node) || node->step == NO_INDEX)
            continue;
        bool computes = node->kind == NODE_KERNEL;
        int64_t end = computes ? node_end(node) : node[1].start;
        cover(computes ? &computing : &communicating, node->start, end);
        cover(&busy, node->start, end);
        own += computes ? 0 : actor->crossings[node[1].item].transfer;
    }
    int64_t exposed = MIN(own, busy.length - computing.length), alone = busy.length - communicating.length;
    return alone < exposed ? (double)alone / (double)MIN(own, communicating.length) : 1;
}

static bool is_in_stage(const Fixing *fixing, const Sighting *sighting, const Tempo *tempo) {
    return sighting->is_replayed &&
           actor_stage(fixing->cast, sighting->actor) == actor_stage(fixing->cast, tempo->actor);
}

/* The ranks of a stage run the same code, also one that comes too late to show the fault. The first sighting
 * in a stage fixes them all. */
static void fix_overlap(const Fixing *fixing) {
    for (const Sighting *earlier = fixing->first; earlier < fixing->sighting; earlier++)
        if (is_in_stage(fixing, earlier, fixing->own))
            return;
    for (Tempo *tempo = fixing->tempos; tempo < fixing->tempos + fixing->cast->count; tempo++) {
        if (!is_in_stage(fixing, fixing->sighting, tempo))
            continue;
        double hidden = hideable_share(tempo->actor) * (1 - fixing->left);
        for (size_t i = 0; i < tempo->actor->graph->collective_count; i++)
            tempo_shorten_collective(tempo, i, time_scaled(tempo_crossing(tempo, i)->transfer, hidden), false,
                                     fixing->job);
    }
}

static void fix_rank(const Fixing *fixing) {
    if (fixing->left < 1)
        tempos_excuse(fixing->tempos, fixing->cast,
                      ranking_rank_of(fixing->cast->ranking, fixing->sighting->profile->number), fixing->job);
}

static void fix_stages(const Fixing *fixing) {
    const Ranking *ranking = fixing->cast->ranking;
    double sum = 0, count = 0;
    for (const Stage *stage = ranking->stages; stage < ranking->stages + ranking->stage_count; stage++) {
        sum += (double)MAX(stage->medians[FIGURE_COMPUTING], 0);
        count += stage->medians[FIGURE_COMPUTING] > 0;
    }
    for (Tempo *tempo = fixing->tempos; tempo < fixing->tempos + fixing->cast->count; tempo++) {
        const Graph *graph = tempo->actor->graph;
        size_t stage = actor_stage(fixing->cast, tempo->actor);
        int64_t computing = stage == NO_RANK ? 0 : ranking->stages[stage].medians[FIGURE_COMPUTING];
        double factor =
            computing > 0 ? fixing->left + (1 - fixing->left) * sum / count / (double)computing : 1;
        for (const Node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
            if (node->kind == NODE_KERNEL)
                tempo_scale_kernel(tempo, node->item, factor, fixing->job);
    }
}

static void even_experts(const Fixing *fixing, Tempo *tempo) {
    const Ranking *ranking = fixing->cast->ranking;
    Dict *places = dict_new();
    size_t first = 0, count;
    BISECT(first, ranking->load_count, ranking->loads[middle].rank < tempo->actor->rank);
    for (size_t i = first; i < ranking->load_count && ranking->loads[i].rank == tempo->actor->rank; i++)
        TUPLE_CODE(places, fixing->job, ranking->loads[i].step, ranking->loads[i].layer);
    size_t known = dict_size(places);
    ExpertProduct *products = experts_find(tempo->actor->profile, &count, fixing->job);
    for (size_t i = 0; i < count; i++) {
        size_t place = (size_t)TUPLE_CODE(places, fixing->job, products[i].step, products[i].layer);
        const ExpertLoad *load = place < known ? &ranking->loads[first + place] : NULL;
        if (load && load->mean > 0 && load->time > 0)
            tempo_scale_kernel(tempo, products[i].row,
                               fixing->left + (1 - fixing->left) * (double)load->mean / (double)load->time,
                               fixing->job);
    }
    budget_free(products);
    dict_release(places);
}

static void fix_experts(const Fixing *fixing) {
    for (size_t i = 0; i < fixing->cast->count; i++)
        even_experts(fixing, &fixing->tempos[i]);
}

void treatment_apply(const Treatment *treatment, const Treatments *others, double left, const Cast *cast,
                     Tempo *tempos, Job *job) {
    static void (*const FIXES[FIX_KIND_COUNT])(const Fixing *) = {
        [FIX_KERNELS] = fix_kernels,     [FIX_OPERATORS] = fix_kernels, [FIX_HOST] = fix_host,
        [FIX_GAPS] = fix_host,           [FIX_SYNCS] = fix_syncs,       [FIX_IDLE] = fix_idle,
        [FIX_TRANSFERS] = fix_transfers, [FIX_WAITS] = fix_waits,       [FIX_OVERLAP] = fix_overlap,
        [FIX_RANK] = fix_rank,           [FIX_STAGES] = fix_stages,     [FIX_EXPERTS] = fix_experts};
    for (const Sighting *sighting = treatment->sightings; sighting < treatment->sightings + treatment->count;
         sighting++)
        if (sighting->is_replayed)
            FIXES[treatment->rule->fix.kind](
                &(Fixing){cast, tempos, sighting->actor ? &tempos[sighting->actor - cast->actors] : NULL,
                          sighting, treatment->sightings, others, left, job});
}

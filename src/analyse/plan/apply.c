/* What each kind of fix does to the durations. */
#include "analyse/plan/treatment.h"

#include <stdlib.h>

#include "analyse/parallel/course.h"
#include "base/budget.h"

typedef struct {
    const Cast *cast;
    Tempo *tempos, *own;            /* `own` is the sighting's, or NULL */
    const Sighting *sighting, *end; /* the second follows the treatment's last */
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

/* The members of a meeting share its transfer, also one that comes too late to show the fault. */
static void fix_transfers(const Fixing *fixing) {
    const Cast *cast = fixing->cast;
    int64_t *gains = budget_zeroed(2 * cast->meeting_count, sizeof *gains, fixing->job);
    if (!gains)
        return;
    int64_t *own_gains = gains + cast->meeting_count;
    for (const Sighting *own = fixing->sighting; own < fixing->end; own++) {
        for (const Mark *mark = own->marks; own->is_replayed && mark < own->marks + own->mark_count; mark++) {
            uint32_t meeting = own->actor->crossings[mark->collective].meeting;
            if (meeting != NO_INDEX)
                key_add(&own_gains[meeting], taken(fixing, mark->stake));
            else
                tempo_shorten_collective(&fixing->tempos[own->actor - cast->actors], mark->collective,
                                         taken(fixing, mark->stake), false, fixing->job);
        }
        for (size_t i = 0; i < cast->meeting_count; own_gains[i++] = 0)
            gains[i] = MAX(gains[i], own_gains[i]);
    }
    for (Tempo *tempo = fixing->tempos; tempo < fixing->tempos + cast->count; tempo++)
        for (size_t i = 0; i < tempo->actor->graph->collective_count; i++)
            if (tempo->actor->crossings[i].meeting != NO_INDEX)
                tempo_shorten_collective(tempo, i, gains[tempo->actor->crossings[i].meeting], false,
                                         fixing->job);
    budget_free(gains);
}

/* The rest of a slow rank's pipeline passes its delay on, so it is excused too if another pipeline is
 * replayed. Takes over `slow`, by rank. */
static void excuse(const Fixing *fixing, bool *slow) {
    const Ranking *ranking = fixing->cast->ranking;
    Devices pipelines = {0};
    for (size_t i = 0; i < ranking->rank_count; i++)
        if (slow[i] && ranking_pipeline_of(ranking, &ranking->ranks[i]) != KEY_NULL)
            devices_add(&pipelines, ranking_pipeline_of(ranking, &ranking->ranks[i]));
    bool *delayed = mem_copy(slow, ranking->rank_count, sizeof *slow);
    for (size_t i = 0; i < ranking->rank_count; i++)
        delayed[i] |= devices_contain(&pipelines, ranking_pipeline_of(ranking, &ranking->ranks[i]));
    if (fixing->left < 1 && !tempos_excuse(fixing->tempos, fixing->cast, delayed, fixing->job))
        tempos_excuse(fixing->tempos, fixing->cast, slow, fixing->job);
    free(delayed);
    free(pipelines.ids);
    free(slow);
}

static void fix_waits(const Fixing *fixing) {
    const Sighting *sighting = fixing->sighting;
    const Cast *cast = fixing->cast;
    for (const Mark *mark = sighting->marks; mark < sighting->marks + sighting->mark_count; mark++)
        tempo_shorten_collective(fixing->own, mark->collective, taken(fixing, mark->stake), true,
                                 fixing->job);
    for (const Actor *actor = cast->actors; actor < cast->actors + cast->count; actor++) {
        if (actor->rank == NO_RANK || actor->profile->rank != sighting->peer)
            continue;
        bool *slow = mem_alloc(cast->ranking->rank_count, sizeof *slow);
        slow[actor->rank] = true;
        excuse(fixing, slow);
    }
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

static bool is_seen_in_stage_of(const Fixing *fixing, const Actor *actor) {
    for (const Sighting *seen = fixing->sighting; seen < fixing->end; seen++)
        if (seen->is_replayed && actor_stage(fixing->cast, seen->actor) == actor_stage(fixing->cast, actor))
            return true;
    return false;
}

/* The ranks of a stage run the same code, also one that comes too late to show the fault. */
static void fix_overlap(const Fixing *fixing) {
    for (Tempo *tempo = fixing->tempos; tempo < fixing->tempos + fixing->cast->count; tempo++) {
        if (!is_seen_in_stage_of(fixing, tempo->actor))
            continue;
        double hidden = hideable_share(tempo->actor) * (1 - fixing->left);
        for (size_t i = 0; i < tempo->actor->graph->collective_count; i++)
            tempo_shorten_collective(tempo, i, time_scaled(tempo_crossing(tempo, i)->transfer, hidden), false,
                                     fixing->job);
    }
}

static void fix_ranks(const Fixing *fixing) {
    const Ranking *ranking = fixing->cast->ranking;
    bool *slow = mem_alloc(ranking->rank_count, sizeof *slow);
    for (const Sighting *own = fixing->sighting; own < fixing->end; own++)
        if (own->is_replayed)
            slow[ranking_rank_of(ranking, own->profile->number)] = true;
    excuse(fixing, slow);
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
    static const struct {
        void (*apply)(const Fixing *fixing);
        bool takes_all; /* the sightings, from the one that it is given on */
    } FIXES[FIX_KIND_COUNT] = {
        [FIX_KERNELS] = {fix_kernels, false},    [FIX_OPERATORS] = {fix_kernels, false},
        [FIX_HOST] = {fix_host, false},          [FIX_GAPS] = {fix_host, false},
        [FIX_SYNCS] = {fix_syncs, false},        [FIX_IDLE] = {fix_idle, false},
        [FIX_TRANSFERS] = {fix_transfers, true}, [FIX_WAITS] = {fix_waits, false},
        [FIX_OVERLAP] = {fix_overlap, true},     [FIX_RANK] = {fix_ranks, true},
        [FIX_STAGES] = {fix_stages, true},       [FIX_EXPERTS] = {fix_experts, true}};
    FixKind kind = treatment->rule->fix.kind;
    for (const Sighting *sighting = treatment->sightings, *end = sighting + treatment->count; sighting < end;
         sighting++) {
        if (!sighting->is_replayed || !FIXES[kind].apply)
            continue;
        FIXES[kind].apply(&(Fixing){cast, tempos,
                                    sighting->actor ? &tempos[sighting->actor - cast->actors] : NULL,
                                    sighting, end, others, left, job});
        if (FIXES[kind].takes_all)
            return;
    }
}

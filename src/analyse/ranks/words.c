/* A Ranking in words. */
#include <inttypes.h>
#include <stdlib.h>

#include "analyse/ranks/store.h"

char *rank_label(const Ranking *ranking, size_t at) {
    const Rank *rank = &ranking->ranks[at];
    if (rank->number != KEY_NULL)
        return mem_format("rank %" PRId64, rank->number);
    const Profile *profile = ranking->profiles->items[rank->holder];
    return rank->stage != NO_RANK && profile->device != KEY_NULL
               ? mem_format("device %" PRId64, profile->device)
               : mem_text(profile->name);
}

const char *rank_cause(const Rank *rank) {
    bool device = rank->by_device, host = rank->by_host;
    return device && host ? "device and host" : device ? "device" : host ? "host" : "unclear";
}

static NumberText per_step(int64_t time, size_t steps) {
    return number_format_time(number_divide(time, (Wide)MAX(steps, 1)));
}

static void add_contrast(Buffer *text, const char *verb, const Rank *rank, const Stage *stage,
                         StepFigure figure) {
    if (rank->means[figure] != KEY_NULL)
        buffer_format(text, "%s for %s a step, against a median of %s", verb,
                      number_format_time(rank->means[figure]).text,
                      number_format_time(stage->medians[figure]).text);
}

static void add_blame(Buffer *text, const Rank *rank, const Stage *stage) {
    bool device = rank->by_device, host = rank->by_host;
    if (rank->slow)
        buffer_format(text, "%s%s: ", device || host ? "" : "cause ", rank_cause(rank));
    if (device)
        add_contrast(text, "it computes", rank, stage, FIGURE_COMPUTING);
    if (host)
        add_contrast(text, device ? "; it is idle" : "it is idle", rank, stage, FIGURE_IDLE);
    if (rank->slow && !device && !host)
        add_contrast(text, "it waits least,", rank, stage, FIGURE_EXPOSED);
    if (rank->slow && rank->lag.steps < stage->compared)
        buffer_format(text, " (slowest in %zu of %zu steps)", rank->lag.steps, stage->compared);
    if (rank->late)
        buffer_format(text, "%sit is last at %s of %s collective%s, where others wait up to %s a step",
                      rank->slow ? "; " : "late: ", number_format_count(rank->last_at).text,
                      number_format_count(rank->matched).text, text_plural(rank->matched),
                      per_step(rank->charge, stage->steps).text);
}

/* Whether it has figures, and others to compare them with, but is not compared. */
static bool is_left_out(const Ranking *ranking, const Rank *rank) {
    return rank->steps > 0 && !ranking->apart && !rank->is_idle && rank->compared + rank->matched == 0 &&
           (rank->stage == NO_RANK || ranking->stages[rank->stage].ranks > 1);
}

char *rank_reason(const Ranking *ranking, size_t at) {
    const Rank *rank = &ranking->ranks[at];
    if (rank->fault)
        return mem_format("%s: %s", rank->holder == NO_PROFILE ? "missing" : "no figures", rank->fault);
    if (rank->stage == NO_RANK && !ranking->apart)
        return mem_format("not compared: its %s is unknown",
                          rank->number == KEY_NULL ? "rank" : "pipeline stage");
    if (rank->is_idle)
        return mem_text("idle: it marks no steps, as when it runs only dummy batches, so its times are of "
                        "the whole capture");
    if (rank->is_shifted || (rank->starts_late && rank->of_steps->steps->step == KEY_NULL))
        return mem_text("not compared: it recorded another stretch of the run than the others");
    Buffer text = {0};
    if (rank_is_blamed(rank))
        add_blame(&text, rank, &ranking->stages[rank->stage]);
    else if (is_left_out(ranking, rank))
        buffer_add(&text, "not compared: it shares no step with figures, and no collective, with another "
                          "rank of its stage");
    if (rank->incomplete > 0) {
        buffer_separate(&text, "; ");
        buffer_format(&text, "%zu incomplete step%s left out", rank->incomplete,
                      rank->incomplete == 1 ? " is" : "s are");
    }
    if (rank->starts_late) {
        buffer_separate(&text, "; ");
        buffer_add(&text, "its first step is left out: it began to record later than the others");
    }
    if (rank->ends_early) {
        buffer_separate(&text, "; ");
        buffer_add(&text, "its last step is left out: it ends early, as if its files were cut short");
    }
    return text.length > 0 ? buffer_take(&text) : NULL;
}

NumberText bandwidth_text(int64_t bandwidth) {
    return number_format(bandwidth, unit_encoding(UNIT_MEASURE).decimals, 3, true);
}

char *link_label(const JobLink *link) {
    return mem_format("%s%slink from %s %" PRId64 " to %" PRId64 "%s%s",
                      link->transport ? link->transport : "", link->transport ? " " : "",
                      link->group ? "position" : "rank", link->source, link->destination,
                      link->group ? " of group " : "", link->group ? link->group : "");
}

char *ranking_imbalance_text(const Ranking *ranking) {
    const Stage *heavy = &ranking->stages[ranking->heaviest], *light = &ranking->stages[ranking->lightest];
    Buffer text = {0};
    buffer_format(&text, "Stage %" PRId64 " computes for %s a step and stage %" PRId64 " for %s",
                  heavy->number, number_format_time(heavy->medians[FIGURE_COMPUTING]).text, light->number,
                  number_format_time(light->medians[FIGURE_COMPUTING]).text);
    bool has_p2p = light->medians[FIGURE_P2P] > 0;
    int64_t waits = light->medians[has_p2p ? FIGURE_P2P : FIGURE_BUBBLE];
    if (waits > 0)
        buffer_format(&text, "; stage %" PRId64 " spends %s of %s in %s", light->number,
                      number_format_time(waits).text, number_format_time(light->medians[FIGURE_PERIOD]).text,
                      has_p2p ? "sends and receives" : "receives");
    return buffer_take(&text);
}

/* At least. A file that cannot be read has no rank number, and may be that of a missing rank. */
static size_t ranks_in_job(const Ranking *ranking) {
    if (ranking->apart)
        return ranking->rank_count;
    bool exact = ranking->world_size != KEY_NULL;
    int64_t found = 0, highest = -1;
    for (const Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++) {
        found += rank->holder != NO_PROFILE && (!exact || rank->number != KEY_NULL || rank->steps > 0);
        highest = MAX(highest, rank->number);
    }
    for (size_t i = 0; i < ranking->link_count; i++)
        highest = MAX(highest, MAX(ranking->links[i].source, ranking->links[i].destination));
    return (size_t)MAX(found, exact ? ranking->world_size : highest + 1);
}

char *ranking_coverage(const Ranking *ranking) {
    const char *verb = ranking->loaded == 1 ? "is" : "are";
    size_t known = ranks_in_job(ranking);
    bool exact = ranking->apart || ranking->world_size != KEY_NULL;
    if (known == ranking->loaded)
        return mem_format("%s%s rank%s %s loaded", exact && known > 1 && !ranking->apart ? "All " : "",
                          number_format_count(known).text, text_plural(known), verb);
    return mem_format("%s of %s%s ranks %s loaded", number_format_count(ranking->loaded).text,
                      exact ? "" : "at least ", number_format_count(known).text, verb);
}

static bool has_busy_experts(const Ranking *ranking, size_t rank) {
    return ranking->experts.is_uneven && ranking->experts.busiest == rank;
}

static char *experts_text(const Ranking *ranking) {
    const ExpertBalance *balance = &ranking->experts;
    return mem_format("its experts take %s a step more than the mean",
                      per_step(balance->excess, ranking->ranks[balance->busiest].steps).text);
}

static void add_slow_ranks(Buffer *text, const Ranking *ranking, size_t slowest) {
    char *label = rank_label(ranking, slowest),
         *reason = has_busy_experts(ranking, slowest) ? experts_text(ranking) : rank_reason(ranking, slowest);
    size_t others = 0;
    for (size_t i = 0; i < ranking->rank_count; i++)
        others += i != slowest && rank_is_blamed(&ranking->ranks[i]);
    buffer_format(text, "%s others wait for %s (%s). ",
                  ranking->loaded < ranks_in_job(ranking) ? "Among the loaded ranks, the" : "The", label,
                  reason);
    if (others > 0)
        buffer_format(text, "%zu more %s slow. ", others, others == 1 ? "is" : "are");
    free(label);
    free(reason);
}

/* False when no rank works much less than the median over all the steps. */
static bool add_fast_ranks(Buffer *text, const Ranking *ranking) {
    size_t count = 0, fastest = NO_RANK;
    int64_t most = 0;
    for (size_t i = 0; i < ranking->rank_count; i++) {
        const Rank *rank = &ranking->ranks[i];
        int64_t lead = rank->usual_time - rank->own_time;
        if (rank->compared == 0 ||
            number_compare_share(lead, ranking->stages[rank->stage].whole, SLOW_RANK_SHARE) <= 0)
            continue;
        count++;
        fastest = lead > most ? i : fastest;
        most = MAX(most, lead);
    }
    if (fastest == NO_RANK)
        return false;
    const Rank *rank = &ranking->ranks[fastest];
    char *label = rank_label(ranking, fastest);
    buffer_format(
        text, "No rank is slower than the median, but %zu %s faster: %s works for %s a step, against %s. ",
        count, count == 1 ? "is" : "are", label, per_step(rank->own_time, rank->compared).text,
        per_step(rank->usual_time, rank->compared).text);
    free(label);
    return true;
}

static void add_all_clear(Buffer *text, const Ranking *ranking) {
    size_t compared = 0, crossed = 0;
    for (size_t i = 0; i < ranking->stage_count; i++) {
        compared += ranking->stages[i].compared + ranking->stages[i].matched;
        crossed += ranking->stages[i].crossed;
    }
    if (ranking->loaded < 2)
        buffer_add(text, "There is no other rank to compare with; open the folder that holds them all. ");
    else if (compared == 0)
        buffer_add(text, "No two ranks of a stage share a step with figures to compare. ");
    else if (crossed == 0 || !add_fast_ranks(text, ranking))
        buffer_format(text, "No rank is slow%s%s. ", ranking->stage_count > 1 ? " within its stage" : "",
                      crossed > 0 ? " overall, though single steps are uneven" : "");
}

static void add_slowest_link(Buffer *text, const Ranking *ranking) {
    const JobLink *slowest = NULL;
    for (size_t i = 0; i < ranking->link_count; i++)
        if (ranking->links[i].stake > (slowest ? slowest->stake : KEY_NULL))
            slowest = &ranking->links[i];
    char *label = slowest ? link_label(slowest) : NULL;
    if (label)
        buffer_format(text, "The %s is slow. ", label);
    free(label);
}

static int64_t time_of(PeerWait wait) {
    return wait.findings ? frame_key(wait.findings, "estimate", wait.row) : 0;
}

void ranking_find_peer_wait(const Ranking *ranking, size_t profile, const Frame *findings,
                            PeerWait *longest) {
    for (size_t row = 0; row < findings->rows; row++) {
        PeerWait wait = {findings, row, profile};
        int64_t peer = frame_key(findings, "peer", row);
        bool leads = peer != KEY_NULL && time_of(wait) > time_of(*longest);
        for (const Rank *rank = ranking->ranks; leads && rank < ranking->ranks + ranking->rank_count; rank++)
            leads = (rank->number != peer || rank->steps == 0) && rank_stake(rank) < time_of(wait);
        *longest = leads ? wait : *longest;
    }
}

static void add_peer_wait(Buffer *text, const Ranking *ranking, PeerWait wait) {
    size_t at = 0;
    while (at + 1 < ranking->rank_count && ranking->ranks[at].profile != wait.profile)
        at++;
    char *label = rank_label(ranking, at);
    buffer_format(
        text, "The longest wait is for rank %" PRId64 ", which is not loaded: %s waits %s a step for it. ",
        frame_key(wait.findings, "peer", wait.row), label,
        per_step(time_of(wait), ranking->ranks[at].steps).text);
    free(label);
}

char *ranking_headline(const Ranking *ranking, PeerWait wait) {
    if (ranking->apart)
        return mem_format("These are not the ranks of one job (%s), so none gets a verdict.", ranking->apart);
    Buffer text = {0};
    size_t slowest = ranking_slowest(ranking);
    if (wait.findings)
        add_peer_wait(&text, ranking, wait);
    if (slowest != NO_RANK)
        add_slow_ranks(&text, ranking, slowest);
    else if (!wait.findings)
        add_all_clear(&text, ranking);
    char *imbalance = ranking->imbalanced ? ranking_imbalance_text(ranking) : NULL,
         *coverage = ranking_coverage(ranking);
    if (imbalance)
        buffer_format(&text, "%s. ", imbalance);
    char *busiest = ranking->experts.is_uneven && !has_busy_experts(ranking, slowest)
                        ? rank_label(ranking, ranking->experts.busiest)
                        : NULL;
    if (busiest)
        buffer_format(&text, "The experts' loads are uneven, most on %s. ", busiest);
    free(busiest);
    add_slowest_link(&text, ranking);
    buffer_add(&text, coverage);
    size_t left_out = 0, idle = 0;
    for (size_t i = 0; i < ranking->rank_count; i++) {
        left_out += is_left_out(ranking, &ranking->ranks[i]);
        idle += ranking->ranks[i].is_idle;
    }
    if (idle > 0)
        buffer_format(&text, ", %zu of them idle", idle);
    if (left_out > 0 && left_out < ranking->loaded)
        buffer_format(&text, ", but %zu %s not compared", left_out, left_out == 1 ? "is" : "are");
    buffer_add(&text, !wait.findings && slowest != NO_RANK && ranking->loaded < ranks_in_job(ranking)
                          ? "; one of the rest may be slower."
                          : ".");
    free(imbalance);
    free(coverage);
    return buffer_take(&text);
}

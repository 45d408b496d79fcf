/* `opscope report`: gathers the job's verdict, and each profile's overview and findings. */
#include "cli/report.h"

#include <stdlib.h>

#include "analyse/findings/findings.h"
#include "analyse/memory/headroom.h"
#include "analyse/overview/headline.h"
#include "analyse/plan/company.h"
#include "analyse/ranks/ranking.h"
#include "analyse/time/split.h"
#include "analyse/variants/variants.h"
#include "base/parallel.h"
#include "cli/messages.h"
#include "table/compose.h"

enum { TOP_TYPES = 10, TOP_RANKS = 8, TOP_PHASES = 6, PAGE_TYPES = 100, PAGE_RANKS = 2048, PAGE_KEEPS = 4 };

static bool is_page(const Report *report) {
    return report->invocation->options->format == FORMAT_HTML;
}

static char *advise_split(Catalog *catalog, size_t profile, Job *job) {
    SplitSuggestion suggestion = headline_split(catalog, profile, job);
    if (!suggestion.pattern)
        return NULL;
    Buffer line = {0};
    char *text = split_suggestion_text(&suggestion);
    buffer_format(&line, "%s: --split-at ", text);
    text_add_shell_word(&line, suggestion.pattern);
    free(text);
    free(suggestion.pattern);
    return buffer_take(&line);
}

/* Frees the query. */
static bool ask(Catalog *catalog, const char *name, Scope scope, Query query, Result *result, Job *job) {
    Table *table = catalog_open_part(catalog, name, scope, job);
    bool answered = table && query_run(table, &query, result, job);
    table_release(table);
    query_free(&query);
    return answered;
}

static Query query_of(const char *columns, size_t limit) {
    Query query = {.paged = limit > 0, .limit = limit};
    strings_split(&query.columns, columns, ' ');
    return query;
}

/* People get those that took the most time. */
static void list_phases(const Report *report, Scope scope, Result *phases, Job *job) {
    Query query = query_of("phase requests count tokens avg_time p50_time p99_time time_per_token",
                           invocation_is_for_programs(report->invocation) ? 0
                           : is_page(report)                              ? PAGE_TYPES
                                                                          : TOP_PHASES);
    query.hides_sort = true;
    query_set_sort(&query, "total_time", job);
    ask(report->invocation->session->catalog, "phases", scope, query, phases, job);
}

static void read_memory(Section *section, Scope scope, Job *job) {
    enum { TOP_HOLDERS = 10 };
    const Profile *profile = section->overview.profile;
    section->memory = headroom_line(profile, scope, &section->headroom, job);
    if (section->memory && profile->format->of_memory && !profile->summary)
        ask(profile->catalog, "live_memory", scope, query_of("source op_name size share blocks", TOP_HOLDERS),
            &section->holders, job);
}

typedef struct {
    const Report *report;
    Section *section;
    Scope scope;
} Building;

static void add_findings(const Building *building, Catalog *catalog, Job *job) {
    Section *section = building->section;
    if (ask(catalog, "findings", building->scope,
            query_of("rule severity title time_at_stake share evidence advice basis", 0), &section->findings,
            job) &&
        ask(catalog, "checks", building->scope, (Query){0}, &section->checks, job)) {
        frame_want(&section->findings.frame, PEER_WAIT_COLUMNS " " EXHIBIT_COLUMNS);
        frame_load(&section->findings.frame, job);
    }
}

static void add_overview(const Building *building, Catalog *catalog, Job *job) {
    const Report *report = building->report;
    Section *section = building->section;
    Scope scope = building->scope;
    if (overview_build(report->invocation->session->profiles.items[scope.profile], scope, &section->overview,
                       job) &&
        catalog_offers(catalog, "op_types", scope.profile, job) &&
        ask(catalog, "op_classes", scope, query_of("class count total_time share", 0), &section->classes,
            job))
        ask(catalog, "op_types", scope,
            query_of("op_type task_type count total_time share", is_page(report) ? PAGE_TYPES : TOP_TYPES),
            &section->types, job);
    if (section_is_readable(section) && PHASE_NAMES[section->overview.phase])
        list_phases(report, scope, &section->phases, job);
    if (section_is_readable(section))
        read_memory(section, scope, job);
    if (section_is_readable(section) && headline_matmuls(catalog, scope, &section->matmuls, job))
        section->split_advice = advise_split(catalog, scope.profile, job);
    if (section_is_readable(section))
        why_load(section->overview.profile, scope, &section->why, job);
}

static bool add_half(void *context, size_t half) {
    const Building *building = context;
    (half == 0 ? add_findings : add_overview)(building, building->report->invocation->session->catalog,
                                              &building->section->job);
    return true;
}

/* The rules go first: their one pass over the kernel table reads all that the rest needs. Of a lone profile,
 * the overview is then made while the plan is replayed. */
static bool build_section(void *context, size_t profile) {
    const Report *report = context;
    const Session *session = report->invocation->session;
    Catalog *catalog = session->catalog;
    Section *section = &report->sections[profile];
    Job *job = &section->job;
    Building building = {report, section, options_scope(report->invocation->options, profile)};
    section->overview.profile = session->profiles.items[profile];
    if (report->count == 1 && !scope_is_narrowed(building.scope) &&
        findings_check_ahead(catalog, building.scope, job))
        parallel_run(2, add_half, &building, job);
    else
        for (size_t half = 0; half < 2 && section_is_readable(section); half++)
            add_half(&building, half);
    if (section_is_readable(section) && !report->is_job)
        agenda_load(&session->profiles, building.scope, &section->agenda, job);
    /* So that memory follows the largest profile, not their number. A page reads a few of them again. */
    if (!is_page(report) || report->count > PAGE_KEEPS)
        catalog_forget(catalog, profile);
    return section_is_readable(section) || failure_is_local(job) || job_pass_up(job);
}

static bool has_numbers(const Ranking *ranking) {
    for (size_t i = 0; i < ranking->rank_count; i++)
        if (ranking->ranks[i].number != KEY_NULL)
            return true;
    return false;
}

/* The caller holds the ranking until the sections are built, so that their rules share it. */
static const Ranking *compare_ranks(Report *report) {
    const Invocation *invocation = report->invocation;
    Catalog *catalog = invocation->session->catalog;
    Scope scope = options_scope(invocation->options, ALL_PROFILES);
    if (rank_is_alone(invocation->session->profiles.items[0]) || scope.window.narrowed)
        return NULL;
    const Ranking *ranking = ranking_get(catalog, scope.steps, invocation->job);
    if (!ranking || ranking->apart || ranking->loaded < 2)
        return ranking;
    Query slowest = query_of(
        invocation->options->format == FORMAT_JSON
            ? "rank stage span computing not_overlapped free deviation verdict period gap"
        : has_numbers(ranking) ? "rank stage verdict deviation period computing not_overlapped period_idle"
                               : "device verdict deviation period computing not_overlapped period_idle",
        is_page(report) ? PAGE_RANKS : TOP_RANKS);
    if (query_set_sort(&slowest, "deviation", invocation->job))
        invocation_ask(invocation, "ranks", ALL_PROFILES, &slowest, &report->ranks);
    query_free(&slowest);
    return ranking;
}

/* The ranks' traces can name a rank that is not loaded, which no comparison of the loaded ones can. */
static void write_headline(Report *report, const Ranking *ranking) {
    for (size_t i = 0; i < report->count; i++)
        ranking_find_peer_wait(ranking, i, &report->sections[i].findings.frame, &report->peer_wait);
    report->headline = ranking_headline(ranking, report->peer_wait);
    report->layout = ranking_layout_text(ranking);
}

/* One with kernels, since another has only the vendor's three sums; of those, the one that the rest wait for.
 */
static void choose_featured(Report *report, const Ranking *ranking) {
    size_t slowest = ranking && !ranking->apart ? ranking_slowest(ranking) : NO_RANK, best = 0;
    for (size_t i = 0; i < report->count; i++) {
        const Section *section = &report->sections[i];
        bool is_slowest = slowest != NO_RANK && ranking->ranks[slowest].profile == i;
        size_t merit = !section_is_readable(section)
                           ? 0
                           : 1 + 8 * (size_t)(section->overview.kernels > 0) +
                                 4 * (size_t)(section->why.count > 0) + 2 * (size_t)is_slowest;
        report->featured = merit > best ? i : report->featured;
        best = MAX(best, merit);
    }
}

static void compare_variants(Report *report) {
    const Invocation *invocation = report->invocation;
    Query query = query_of("capture op_name count p50_time spread speedup verdict", 0);
    Result *variants = &report->variants;
    if (!ask(invocation->session->catalog, VARIANTS_TABLE, options_scope(invocation->options, ALL_PROFILES),
             query, variants, invocation->job))
        return;
    frame_want_all_but(&variants->frame, 0);
    if (!frame_load(&variants->frame, invocation->job))
        return;
    report->winner = variants_headline(&variants->frame);
    report->compares_models = variants_model_kernels(&variants->frame) > 0;
}

/* An unreadable profile is a notice, as long as another can be reported. */
static bool any_readable(const Report *report) {
    bool any = false;
    for (size_t i = 0; i < report->count; i++)
        any |= section_is_readable(&report->sections[i]);
    for (size_t i = 0; any && i < report->count; i++)
        if (!section_is_readable(&report->sections[i]))
            job_to_notice(&report->sections[i].job, report->sections[i].overview.profile->name, "left out");
    return any || job_pass_up(&report->sections[0].job);
}

static void report_free(Report *report) {
    for (Section *section = report->sections; section < report->sections + report->count; section++) {
        free(section->memory);
        free(section->split_advice);
        result_free(&section->holders);
        overview_free(&section->overview);
        why_free(&section->why);
        agenda_free(&section->agenda);
        result_free(&section->phases);
        result_free(&section->classes);
        result_free(&section->types);
        result_free(&section->findings);
        result_free(&section->checks);
        job_free(&section->job);
    }
    free(report->sections);
    free(report->headline);
    free(report->layout);
    agenda_free(&report->agenda);
    result_free(&report->ranks);
    free(report->winner);
    result_free(&report->variants);
}

bool report_run(const Invocation *invocation) {
    Job *job = invocation->job;
    size_t count = invocation->session->profiles.count;
    Report report = {.invocation = invocation, .sections = mem_alloc(count, sizeof(Section)), .count = count};
    for (size_t i = 0; i < count; i++)
        report.sections[i].job = job_part(job);
    if (variants_apply(invocation->session->variants, invocation->session->catalog, job))
        compare_variants(&report);
    const Ranking *ranking = compare_ranks(&report);
    const Profiles *profiles = &invocation->session->profiles;
    report.is_job = ranking && profiles_are_job(profiles, job);
    bool built =
        !job_stopped(job) && parallel_run(count, build_section, &report, job) && any_readable(&report);
    if (built && ranking && !ranking->apart && ranking->loaded > 1)
        write_headline(&report, ranking);
    if (built)
        choose_featured(&report, ranking);
    if (built && report.is_job)
        built = agenda_load(profiles, options_scope(invocation->options, 0), &report.agenda, job);
    ranking_release(ranking);
    progress_stop();
    OutputFormat format = invocation->options->format;
    if (built && format == FORMAT_CSV)
        report_print_csv(&report);
    else if (built && format == FORMAT_JSON)
        report_print_json(&report);
    else if (built)
        report_print_for_people(&report);
    report_free(&report);
    return !job_stopped(job);
}

/* The report for people: what it says, in which order, and what a brief one gives up first. */
#include <inttypes.h>
#include <stdlib.h>

#include "analyse/findings/findings.h"
#include "analyse/memory/headroom.h"
#include "cli/report_writer.h"
#include "table/builder.h"

enum { TOP_CLASSES = 6, BRIEF_RANKS = 4, BRIEF_ROWS = 12, TOP_VARIANTS = 100, FEW_PROFILES = 3 };

/* Takes over the text, which may be NULL. */
static void write_line(Writer *writer, Importance importance, char *text) {
    writer->document->importance = importance;
    if (text)
        document_item(writer->document, "%s", text);
    free(text);
}

static void write_top(Writer *writer, Importance importance, const char *what, const Result *result,
                      size_t most) {
    writer->document->importance = importance;
    document_top(writer->document, what, result, document_is_page(writer->document) ? SIZE_MAX : most);
}

static char *step_text(const Overview *overview, bool named) {
    Buffer line = {0};
    char *label = overview_step_label(overview);
    buffer_format(&line, "%s%s%s: %s", label, named ? " of " : "", named ? overview->profile->name : "",
                  number_format_time(overview->period).text);
    for (PeriodPart part = 0; part < PART_COUNT && overview_has_parts(overview); part++)
        if (overview_shows_part(overview, part))
            buffer_format(&line, "%s %s %s%%", part == 0 ? ";" : ",", PERIOD_PARTS[part].label,
                          overview_share(overview, part).text);
    free(label);
    return buffer_take(&line);
}

static bool is_fuller(const Headroom *own, const Headroom *other) {
    return (own->failures > 0) != (other->failures > 0) ? own->failures > 0
                                                        : headroom_needed(own) > headroom_needed(other);
}

/* A job runs out of memory where it is fullest. NULL when no rank has a record. */
static char *fullest_memory(const Report *report) {
    const Section *fullest = NULL;
    size_t known = 0;
    for (const Section *own = report->sections; own < report->sections + report->count; own++) {
        known += own->memory != NULL;
        if (own->memory && (!fullest || is_fuller(&own->headroom, &fullest->headroom)))
            fullest = own;
    }
    if (!fullest)
        return NULL;
    const char *name = fullest->overview.profile->name;
    return known > 1 ? mem_format("Memory of %s, the fullest of %zu: %s", name, known, fullest->memory)
                     : mem_format("Memory of %s: %s", name, fullest->memory);
}

static void write_step(Writer *writer, const Section *section, bool named) {
    const Overview *overview = &section->overview;
    const Why *why = &section->why;
    Strings phases = overview_phase_lines(overview);
    writer->document->importance = ESSENTIAL;
    document_list(writer->document, &phases);
    if (overview->steps > 0)
        write_line(writer, ESSENTIAL, step_text(overview, named));
    if (why->count > 0) {
        char *causes = why_text(why);
        document_item(writer->document, "By cause: %s", causes);
        free(causes);
    }
    exhibit_causes(writer, section);
    char *steady = mem_format("--step %" PRId64 "..", overview->first_steady);
    write_line(writer, IMPORTANT, overview_warm_up_line(overview, steady));
    free(steady);
    for (size_t i = 0; i < why->notes.count; i++)
        write_line(writer, IMPORTANT, mem_text(why->notes.items[i]));
    if (why->infers_waits)
        write_line(writer, USEFUL, mem_text(WAITS_ARE_INFERRED));
    write_line(writer, ESSENTIAL, mem_text(overview->caveat));
    if (named)
        write_line(writer, IMPORTANT, fullest_memory(writer->report));
    else if (section->memory)
        write_line(writer, IMPORTANT, mem_format("Memory: %s", section->memory));
}

static char *kernels_text(const Overview *overview) {
    if (overview->no_kernels)
        return mem_text(overview->no_kernels);
    if (overview->host_only)
        return mem_text(
            "No kernels: no device work is recorded here. `opscope query -t host_ops` has the host's time");
    Buffer text = {0};
    buffer_format(&text, "%s kernel%s, %s us summed", number_format_count(overview->kernels).text,
                  text_plural(overview->kernels),
                  number_format(MAX(overview->kernel_time, 0), TIME_DECIMALS, TIME_DECIMALS, true).text);
    if (overview->steps == 0 && overview->kernels > 0)
        buffer_add(&text, "; no step figures without timestamps");
    else if (overview->stepless > 0)
        buffer_format(&text, "; %s of them ran outside the steps",
                      number_format_count(overview->stepless).text);
    return buffer_take(&text);
}

static void write_facts(Writer *writer, const Section *section) {
    const Overview *overview = &section->overview;
    Strings facts = overview_facts(overview);
    write_line(writer, USEFUL, strings_join(&facts, ", "));
    strings_free(&facts);
    if (overview->scene->kind != SCENE_NONE)
        write_line(writer, OPTIONAL, overview_scene_line(overview));
    if (!section->memory || !overview->profile->format->of_memory)
        write_line(writer, overview->kernels > 0 && overview->steps > 0 ? USEFUL : ESSENTIAL,
                   kernels_text(overview));
    write_line(writer, USEFUL, step_mfu_text(&section->matmuls));
    if (section->matmuls.count > 0)
        write_line(writer, OPTIONAL, matmul_rate_text(&section->matmuls));
    write_line(writer, IMPORTANT, mem_text(section->split_advice));
}

/* `among`: how many sections are written. */
static void write_section(Writer *writer, const Section *section, size_t among) {
    document_title(writer->document, section->overview.profile->name);
    if (!document_is_page(writer->document) || section != writer->led_with)
        write_step(writer, section, false);
    write_facts(writer, section);
    write_plan(writer, &section->agenda);
    write_top(writer, IMPORTANT, "Alive at the peak", &section->holders, SIZE_MAX);
    write_top(writer, USEFUL, "Steps by phase and requests", &section->phases, SIZE_MAX);
    write_top(writer, IMPORTANT, "Kernels by class", &section->classes, TOP_CLASSES);
    if (!writer->document->brief)
        write_top(writer, OPTIONAL, "Compute by type", &section->types, SIZE_MAX);
    exhibit_stacks(writer, section, MIN(among, (size_t)FEW_PROFILES));
    exhibit_roofline(writer, section);
    write_findings(writer, section, false);
    write_unchecked(writer, section, false);
}

static bool is_of_job(const Frame *findings, size_t row) {
    return rule_find(frame_text(findings, "rule", row))->tier == TIER_JOB;
}

/* What the rules that compare ranks found, wherever it is, comes before the ranks' own parts. */
static void write_findings_between_ranks(Writer *writer) {
    enum { PAGE_FINDINGS = 50 };
    const Report *report = writer->report;
    size_t written = 0, most = report->invocation->options->full ? SIZE_MAX : PAGE_FINDINGS;
    if (report->peer_wait.findings) {
        document_heading(writer->document, "Findings between the ranks");
        write_finding(writer, report->peer_wait.findings, report->peer_wait.row);
        written++;
    }
    for (size_t i = 0; report->count > 1 && i < report->count; i++) {
        const Frame *findings = &report->sections[i].findings.frame;
        for (size_t row = 0; section_is_readable(&report->sections[i]) && row < findings->rows; row++) {
            if (!is_of_job(findings, row))
                continue;
            if (written == 0)
                document_heading(writer->document, "Findings between the ranks");
            if (written++ < most)
                write_finding(writer, findings, row);
        }
    }
    if (written > most)
        document_item(writer->document, "and %zu more", written - most);
}

static char *ranks_without_kernels(const Report *report) {
    size_t count = 0;
    for (size_t i = 0; i < report->count; i++)
        count +=
            report->sections[i].overview.no_kernels && report->sections[i].overview.profile->rank != KEY_NULL;
    return count == 0 ? NULL
                      : mem_format("%zu rank%s no kernel table, so fewer rules are checked there", count,
                                   count == 1 ? " has" : "s have");
}

/* A brief report has no part for each rank, so the featured one stands for them. */
static void write_job(Writer *writer) {
    const Report *report = writer->report;
    const Section *featured = &report->sections[report->featured];
    Document *document = writer->document;
    document_title(document, "The job");
    document->importance = ESSENTIAL;
    if (report->headline)
        document_lead(document, "%s", report->headline);
    if (report->layout)
        document_item(document, "%s", report->layout);
    if (report->count > 1 || document->brief) {
        write_step(writer, featured, true);
        writer->led_with = featured;
    }
    if (document->brief) {
        write_line(writer, USEFUL, step_mfu_text(&featured->matmuls));
        write_line(writer, IMPORTANT, ranks_without_kernels(report));
        write_line(writer, IMPORTANT, mem_text(featured->split_advice));
    }
    write_plan(writer, &report->agenda);
    if (!document->brief)
        write_findings_between_ranks(writer);
    write_top(writer, USEFUL, "Ranks by their excess over the median", &report->ranks,
              document->brief ? BRIEF_RANKS : SIZE_MAX);
    exhibit_ranks(writer);
    if (!document->brief)
        return;
    char *classes = mem_format("Kernels by class in %s", featured->overview.profile->name);
    write_top(writer, IMPORTANT, classes, &featured->classes, TOP_CLASSES);
    free(classes);
    write_findings(writer, featured, true);
    write_unchecked(writer, featured, report->count > 1);
}

static void write_variants(Writer *writer) {
    document_title(writer->document, "The variants");
    document_lead(writer->document, "%s", writer->report->winner);
    document_top(writer->document, "Kernels in capture order", &writer->report->variants,
                 writer->document->brief ? BRIEF_ROWS : TOP_VARIANTS);
}

static void add_profile(Sheet *sheet, const Section *section) {
    const Why *why = &section->why;
    const Frame *plan = &section->agenda.entries;
    Cause largest = why->causes[0];
    for (size_t i = 1; i < why->count; i++)
        largest = why->account.times[why->causes[i]] > why->account.times[largest] ? why->causes[i] : largest;
    sheet_text(sheet, section->overview.profile->name);
    sheet_key(sheet, (int64_t)section->overview.steps);
    sheet_key(sheet, section->overview.period);
    sheet_text(sheet, why->count > 0 ? cause_name(largest) : NULL);
    sheet_text(sheet, plan->rows > 0 ? frame_text(plan, "rule", 0) : NULL);
    sheet_key(sheet, plan->rows > 0 ? frame_key(plan, "gain", 0) : KEY_NULL);
}

static void write_profiles(Writer *writer) {
    static const ColumnSpec COLUMNS[] = {
        {.name = "profile", .unit = UNIT_TEXT},    {.name = "steps", .unit = UNIT_COUNT},
        {.name = "period", .unit = UNIT_DURATION}, {.name = "main_cause", .unit = UNIT_TEXT},
        {.name = "first_fix", .unit = UNIT_TEXT},  {.name = "gain", .unit = UNIT_DURATION}};
    const Report *report = writer->report;
    Sheet sheet;
    sheet_init(&sheet, COLUMNS, COUNT_OF(COLUMNS), writer->document->job);
    for (size_t i = 0; i < report->count; i++)
        if (section_is_readable(&report->sections[i]))
            add_profile(&sheet, &report->sections[i]);
    Table *table = sheet_finish(&sheet, "profile");
    Result profiles = {0};
    if (table && query_run(table, &(Query){0}, &profiles, writer->document->job))
        write_top(writer, ESSENTIAL, "Profiles", &profiles, BRIEF_ROWS);
    exhibit_ranks(writer);
    result_free(&profiles);
    table_release(table);
}

/* In place of that list, for snapshots. */
static void write_headroom(Writer *writer) {
    const Invocation *invocation = writer->report->invocation;
    Job *job = writer->document->job;
    Table *table = catalog_open(invocation->session->catalog, HEADROOM_TABLE,
                                options_scope(invocation->options, ALL_PROFILES), job);
    Query query = {.sort = mem_text("allocated")};
    Result peaks = {0};
    strings_split(&query.columns, "profile allocated reserved headroom failures", ' ');
    if (table && query_run(table, &query, &peaks, job))
        write_top(writer, ESSENTIAL, "Peaks of memory", &peaks, BRIEF_ROWS);
    result_free(&peaks);
    query_free(&query);
    table_release(table);
}

void report_print_for_people(const Report *report) {
    bool full = report->invocation->options->full,
         has_job = report->headline || report->agenda.entries.rows > 0;
    bool writes_all = full || (!has_job && report->count <= FEW_PROFILES);
    Document document = invocation_document(report->invocation, "report", !full);
    Writer writer = {report, .document = &document};
    /* Runs that mark steps are told apart by those first: their kernels may be alike, and their steps not. */
    bool leads_with_steps = report->count > 1 && !has_job &&
                            !session_is_of_memory(report->invocation->session) &&
                            report->sections[report->featured].overview.marked.narrowed;
    if (leads_with_steps)
        write_profiles(&writer);
    if (report->winner && !(leads_with_steps && report->compares_models && document.brief))
        write_variants(&writer);
    else if (leads_with_steps)
        document_item(&document, "opscope diff compares two of them");
    if (has_job)
        write_job(&writer);
    else if (!writes_all && session_is_of_memory(report->invocation->session))
        write_headroom(&writer);
    else if (!writes_all && !report->winner && !leads_with_steps)
        write_profiles(&writer);
    bool writes_featured = !document.brief || (!has_job && !report->winner);
    for (size_t i = 0; i < report->count && !job_stopped(document.job); i++)
        if (section_is_readable(&report->sections[i]) &&
            (writes_all || (writes_featured && i == report->featured)))
            write_section(&writer, &report->sections[i], writes_all ? report->count : 1);
    if (document.brief)
        document_title(&document,
                       report->count > 1
                           ? "--full gives the rest, for every profile; -o report.html gives a page"
                           : "--full gives the rest; -o report.html gives a page");
    else if (!writes_all && report->count > 1)
        document_item(&document, "Of %zu profiles, one is shown in full; --full gives them all",
                      report->count);
    document_close(&document);
    strings_free(&writer.advised);
}

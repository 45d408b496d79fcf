/* The report's plan and findings, and the rules that were not checked. */
#include <stdlib.h>

#include "analyse/findings/findings.h"
#include "analyse/findings/outlook.h"
#include "cli/report_writer.h"

static ptrdiff_t find_rule(const Frame *frame, const char *rule) {
    for (size_t row = 0; row < frame->rows; row++)
        if (text_equal(frame_text(frame, "rule", row), rule))
            return (ptrdiff_t)row;
    return -1;
}

static void write_evidence(Writer *writer, const Frame *findings, size_t row) {
    const char *evidence = frame_text(findings, "evidence", row);
    if (evidence)
        document_detail(writer->document, "Measured: %s", evidence);
}

static void write_advice(Writer *writer, const Frame *findings, size_t row) {
    const char *advice = frame_text(findings, "advice", row);
    if (!advice || strings_contain(&writer->advised, advice))
        return;
    document_detail(writer->document, "Advice: %s", advice);
    strings_add(&writer->advised, advice);
}

/* `elsewhere` is its profile, or NULL where that goes without saying. */
static void write_title(Writer *writer, const Frame *findings, size_t row, const Profile *elsewhere) {
    int64_t stake = frame_key(findings, "time_at_stake", row);
    Buffer worth = {0};
    if (stake > 0)
        buffer_format(&worth, ", %s %s",
                      text_equal(frame_text(findings, "basis", row), BASIS_REPLAY) ? "saves" : "up to",
                      number_format_time(stake).text);
    if (elsewhere)
        buffer_format(&worth, ", in %s", elsewhere->name);
    document_item(writer->document, "%s (%s, %s%s)", frame_text(findings, "title", row),
                  frame_text(findings, "rule", row), frame_text(findings, "severity", row),
                  buffer_text(&worth));
    buffer_free(&worth);
}

void write_finding(Writer *writer, const Frame *findings, size_t row) {
    write_title(writer, findings, row, NULL);
    write_evidence(writer, findings, row);
    write_advice(writer, findings, row);
}

/* The section that has the entry's finding, in `row`; or NULL. */
static const Section *section_of_entry(const Writer *writer, const Agenda *agenda, size_t entry,
                                       size_t *row) {
    size_t profile = (size_t)frame_key(&agenda->entries, PLAN_PROFILE_COLUMN, entry);
    if (profile >= writer->report->count || !section_is_readable(&writer->report->sections[profile]))
        return NULL;
    const Section *section = &writer->report->sections[profile];
    ptrdiff_t found = find_rule(&section->findings.frame, frame_text(&agenda->entries, "rule", entry));
    *row = (size_t)found;
    return found < 0 ? NULL : section;
}

static void write_entry(Writer *writer, const Agenda *agenda, size_t row) {
    Document *document = writer->document;
    const Frame *entries = &agenda->entries;
    const char *finding = frame_text(entries, "finding", row), *source = frame_text(entries, "source", row),
               *symptoms = frame_text(entries, "symptoms", row), *rule = frame_text(entries, "rule", row);
    char *entry = agenda_entry_text(agenda, row);
    document->importance = ESSENTIAL;
    document_lead(document, "Fix %zu. %s", row + 1, entry);
    document_detail(document, "%s (%s%s%s)%s%s", finding ? finding : "", rule, symptoms ? "; symptoms: " : "",
                    symptoms ? symptoms : "", source ? ", at " : "", source ? source : "");
    free(entry);
    size_t found;
    const Section *section = section_of_entry(writer, agenda, row, &found);
    /* The full text has these among the findings. */
    if (!section || !(document->brief || document_is_page(document)))
        return;
    document->importance = IMPORTANT;
    if (document_is_page(document))
        write_evidence(writer, &section->findings.frame, found);
    write_advice(writer, &section->findings.frame, found);
    exhibit_evidence(writer, section, found);
}

void write_plan(Writer *writer, const Agenda *agenda) {
    Document *document = writer->document;
    if (agenda->entries.rows == 0)
        return;
    Agenda listed = *agenda;
    listed.leading = document->brief ? agenda->leading : agenda->entries.rows;
    char *title = agenda_title(agenda), *rest = agenda_rest(&listed);
    document_heading(document, "%s", title);
    for (size_t row = 0; row < listed.leading; row++)
        write_entry(writer, agenda, row);
    document->importance = ESSENTIAL;
    if (rest)
        document_item(document, "%s", rest);
    free(rest);
    free(title);
}

static bool has_status(const Frame *checks, size_t row, const char *status) {
    return text_equal(frame_text(checks, "status", row), status);
}

static size_t count_passed(const Section *section) {
    size_t passed = 0;
    for (size_t row = 0; row < section->checks.frame.rows; row++)
        passed += has_status(&section->checks.frame, row, "passed");
    return passed;
}

static void write_no_findings(Writer *writer, const Section *section) {
    size_t passed = count_passed(section);
    document_heading(writer->document, "No findings; %zu rule%s passed", passed, text_plural(passed));
}

typedef struct {
    const Section *section;
    size_t row;
} Finding;

static int compare_findings(const void *left, const void *right) {
    const Finding *const both[] = {left, right};
    int64_t is_high[2], stakes[2];
    for (size_t i = 0; i < 2; i++) {
        const Frame *findings = &both[i]->section->findings.frame;
        is_high[i] = text_equal(frame_text(findings, "severity", both[i]->row), "high");
        stakes[i] = frame_key(findings, "time_at_stake", both[i]->row);
    }
    int order = is_high[0] != is_high[1] ? number_compare(&is_high[1], &is_high[0])
                                         : number_compare(&stakes[1], &stakes[0]);
    order =
        order != 0 ? order : (both[0]->section > both[1]->section) - (both[0]->section < both[1]->section);
    return order != 0 ? order : (both[0]->row > both[1]->row) - (both[0]->row < both[1]->row);
}

typedef struct {
    Finding *items;
    size_t count;
    Strings unplanned; /* the rules of those that the plan lacks */
} Findings;

static void add_unplanned(Findings *others, const Section *section, const Agenda *agenda) {
    for (size_t row = 0; section_is_readable(section) && row < section->findings.frame.rows; row++) {
        const char *rule = frame_text(&section->findings.frame, "rule", row);
        if (agenda_find(agenda, rule) >= 0 || strings_contain(&others->unplanned, rule))
            continue;
        strings_add(&others->unplanned, rule);
        ARRAY_APPEND(others->items, others->count, (Finding){section, row});
    }
}

/* Those of the plan's later entries, and those that it lacks. Without a plan, the first take its place. */
static void write_other_findings(Writer *writer, const Section *section, const Agenda *agenda, bool in_job) {
    Findings others = {0};
    for (size_t entry = agenda->leading, row; entry < agenda->entries.rows; entry++) {
        const Section *holder = section_of_entry(writer, agenda, entry, &row);
        if (holder)
            ARRAY_APPEND(others.items, others.count, (Finding){holder, row});
    }
    add_unplanned(&others, section, agenda);
    for (size_t i = 0; in_job && i < writer->report->count; i++)
        add_unplanned(&others, &writer->report->sections[i], agenda);
    ARRAY_SORT(others.items, others.count, compare_findings);
    if (others.count > 0)
        document_heading(writer->document, "%s, by what each fix alone would save over all the steps",
                         agenda->leading > 0 ? "Other findings" : "Findings");
    else if (agenda->entries.rows == 0)
        write_no_findings(writer, section);
    for (size_t i = 0; i < others.count; i++) {
        const Finding *finding = &others.items[i];
        const Frame *findings = &finding->section->findings.frame;
        bool leads = i < AGENDA_LEADING;
        writer->document->importance = !leads ? OPTIONAL : agenda->leading > 0 && i > 0 ? USEFUL : IMPORTANT;
        write_title(writer, findings, finding->row,
                    finding->section == section ? NULL : finding->section->overview.profile);
        if (leads && agenda->leading == 0) {
            write_evidence(writer, findings, finding->row);
            write_advice(writer, findings, finding->row);
        }
    }
    free(others.items);
    strings_free(&others.unplanned);
}

void write_findings(Writer *writer, const Section *section, bool in_job) {
    const Frame *findings = &section->findings.frame;
    size_t passed = count_passed(section);
    if (writer->document->brief) {
        write_other_findings(writer, section, in_job ? &writer->report->agenda : &section->agenda, in_job);
    } else if (findings->rows == 0) {
        write_no_findings(writer, section);
    } else {
        document_heading(
            writer->document,
            "Findings, by what each fix alone would save over all the steps; %zu other rule%s passed", passed,
            text_plural(passed));
        for (size_t row = 0; row < findings->rows; row++)
            write_finding(writer, findings, row);
    }
}

/* In a brief report of one profile, the rules that compare ranks would crowd out those that it could have
 * had. */
static bool lacks_ranks(const Writer *writer, const Frame *checks, size_t row) {
    return writer->document->brief && rank_is_alone(writer->report->sections->overview.profile) &&
           rule_find(frame_text(checks, "rule", row))->tier == TIER_JOB;
}

static bool is_unchecked(const Writer *writer, const Frame *checks, size_t row, bool in_job) {
    bool unchecked = has_status(checks, row, "not_checked") && frame_text(checks, "reason", row) &&
                     !lacks_ranks(writer, checks, row);
    for (size_t i = 0; unchecked && in_job && i < writer->report->count; i++) {
        const Frame *others = &writer->report->sections[i].checks.frame;
        ptrdiff_t same = section_is_readable(&writer->report->sections[i])
                             ? find_rule(others, frame_text(checks, "rule", row))
                             : -1;
        unchecked = same < 0 || has_status(others, (size_t)same, "not_checked");
    }
    return unchecked;
}

/* Rules that lack the same input share a line. */
void write_unchecked(Writer *writer, const Section *section, bool in_job) {
    const Frame *checks = &section->checks.frame;
    Strings reasons = {0}, rules = {0};
    for (size_t row = 0; row < checks->rows; row++) {
        if (!is_unchecked(writer, checks, row, in_job))
            continue;
        const char *reason = frame_text(checks, "reason", row), *rule = frame_text(checks, "rule", row);
        ptrdiff_t known = strings_find(&reasons, reason);
        if (known >= 0 && rules.items) {
            mem_replace(&rules.items[known], mem_format("%s, %s", rules.items[known], rule));
        } else {
            strings_add(&reasons, reason);
            strings_add(&rules, rule);
        }
    }
    const Profile *profile = section->overview.profile;
    if (writer->document->brief && rank_is_alone(profile) && profile->rank != KEY_NULL &&
        profile->world_size != 1 && !profile->format->of_memory) {
        strings_add(&rules, "the rules that compare ranks");
        strings_add(&reasons, "open the folder that holds the job's other ranks");
    }
    if (reasons.count > 0)
        document_heading(writer->document, "Not checked%s", in_job ? " on any rank" : "");
    for (size_t i = 0; i < MIN(reasons.count, rules.count); i++) {
        writer->document->importance = i == 0 ? IMPORTANT : USEFUL;
        document_item(writer->document, "%s: %s", rules.items[i], reasons.items[i]);
    }
    strings_free(&reasons);
    strings_free(&rules);
}

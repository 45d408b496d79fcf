/* `opscope report`: each profile's overview. */
#include <stdlib.h>

#include "opscope/analyse/derived/flops.h"
#include "opscope/analyse/overview.h"
#include "opscope/analyse/split.h"
#include "opscope/base/parallel.h"
#include "opscope/cli/commands.h"
#include "opscope/cli/messages.h"
#include "opscope/table/builder.h"
#include "opscope/table/compose.h"

enum { TOP_TYPES = 10 };

typedef struct {
    Overview overview;
    Result types;       /* without a table when the profile has none */
    char *split_advice; /* or NULL */
    MatmulRate matmuls;
    Job job;
} Section;

typedef struct {
    const Invocation *invocation;
    Section *sections;
    size_t count;
} Report;

static bool is_readable(const Section *section) {
    return section->job.error == ERROR_NONE;
}

static char *advise_split(Catalog *catalog, size_t profile, Job *job) {
    SplitSuggestion suggestion = split_suggest(catalog, profile, job);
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

static bool build_section(void *context, size_t profile, size_t worker) {
    (void)worker;
    const Report *report = context;
    const Session *session = report->invocation->session;
    Section *section = &report->sections[profile];
    Scope scope = options_scope(report->invocation->options, profile);
    if (overview_build(session, scope, &section->overview, &section->job) &&
        catalog_offers(session->catalog, "op_types", profile, &section->job)) {
        Query top = {.paged = true, .limit = TOP_TYPES};
        strings_split(&top.columns, "op_type task_type count total_time share", ' ');
        Table *types = catalog_open_part(session->catalog, "op_types", scope, &section->job);
        if (types)
            query_run(types, &top, &section->types, &section->job);
        table_release(types);
        query_free(&top);
    }
    if (is_readable(section) && matmul_rate(session->catalog, scope, &section->matmuls, &section->job))
        section->split_advice = advise_split(session->catalog, profile, &section->job);
    return is_readable(section) || failure_is_local(&section->job) || job_pass_up(&section->job);
}

static void print_text(FILE *stream, const char *before, const char *text, const char *after, Format format) {
    Buffer inert = {0};
    output_add_text(&inert, text, format);
    fprintf(stream, "%s%s%s", before, buffer_text(&inert), after);
    buffer_free(&inert);
}

static Strings describe(const Overview *overview) {
    Strings lines = {0}, facts = overview_facts(overview);
    strings_adopt(&lines, strings_join(&facts, ", "));
    strings_free(&facts);
    strings_adopt(&lines, overview_scene_line(overview));
    if (overview->caveat)
        strings_add(&lines, overview->caveat);
    if (overview->steps > 0) {
        Buffer line = {0};
        char *label = overview_step_label(overview);
        buffer_format(&line, "%s: %s", label, number_format_time(overview->span).text);
        for (SpanPart part = 0; part < PART_COUNT && overview_has_parts(overview); part++)
            buffer_format(&line, "%s %s %s%%", part == 0 ? ";" : ",", SPAN_PARTS[part].label,
                          overview_share(overview, part).text);
        strings_adopt(&lines, buffer_take(&line));
        free(label);
    }
    if (overview->no_kernels)
        strings_add(&lines, overview->no_kernels);
    else if (overview->kernels == 0 && profile_trace_source(overview->profile))
        strings_add(
            &lines,
            "No kernels: no device work is recorded here. `opscope query -t host_ops` has the host's time");
    else
        strings_adopt(
            &lines,
            mem_format("%s kernel%s, %s us summed%s", number_format_count(overview->kernels).text,
                       text_plural(overview->kernels),
                       number_format(MAX(overview->kernel_time, 0), TIME_DECIMALS, TIME_DECIMALS, true).text,
                       overview->steps == 0 && overview->kernels > 0 ? "; no step figures without timestamps"
                                                                     : ""));
    return lines;
}

static void print_for_people(FILE *stream, const Section *section, Format format, Job *job) {
    bool markdown = format == FORMAT_MARKDOWN;
    print_text(stream, markdown ? "## " : "", section->overview.profile->name, markdown ? "\n\n" : "\n",
               format);
    Strings lines = describe(&section->overview);
    if (section->matmuls.count > 0)
        strings_adopt(&lines, matmul_rate_text(&section->matmuls));
    if (section->split_advice)
        strings_add(&lines, section->split_advice);
    for (size_t i = 0; i < lines.count; i++)
        print_text(stream, markdown ? "- " : "  ", lines.items[i], "\n", format);
    strings_free(&lines);
    if (section->types.rows.count == 0)
        return;
    fprintf(stream, "\n%sCompute by type, %zu of %zu\n%s", markdown ? "### " : "", section->types.rows.count,
            section->types.size, markdown ? "\n" : "");
    output_result(stream, &section->types, format, job);
}

static void print_json_text(FILE *stream, const char *key, const char *text) {
    fprintf(stream, "\"%s\": ", key);
    if (text)
        print_text(stream, "", text, ", ", FORMAT_JSON);
    else
        fputs("null, ", stream);
}

static void print_json_number(FILE *stream, const char *key, int64_t value, int decimals) {
    fprintf(stream, "\"%s\": %s, ", key,
            value == KEY_NULL ? "null" : number_format(value, decimals, decimals, false).text);
}

static void print_json(FILE *stream, const Section *section, Job *job) {
    const Overview *overview = &section->overview;
    const Profile *profile = overview->profile;
    const char *const texts[][2] = {{"profile", profile->name},
                                    {"path", profile->path},
                                    {"kind", profile->kind},
                                    {"host", profile->host},
                                    {"chip", profile->chip},
                                    {"level", profile->level},
                                    {"scene", scene_name(overview->scene->kind)},
                                    {"certainty", scene_certainty(overview->scene)},
                                    {"evidence", overview->scene->evidence},
                                    {"caveat", overview->caveat}};
    fputc('{', stream);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        print_json_text(stream, texts[i][0], texts[i][1]);
    print_json_number(stream, "rank", profile->rank, 0);
    print_json_number(stream, "device", profile->device, 0);
    print_json_number(stream, "kernels", overview->no_kernels ? KEY_NULL : (int64_t)overview->kernels, 0);
    print_json_number(stream, "kernel_time", overview->kernel_time, TIME_DECIMALS);
    print_json_number(stream, "steps", (int64_t)overview->steps, 0);
    print_json_number(stream, "span", overview->span, TIME_DECIMALS);
    for (SpanPart part = 0; part < PART_COUNT; part++)
        print_json_number(stream, SPAN_PARTS[part].column, overview->parts[part], TIME_DECIMALS);
    print_json_number(stream, "matmul_tflops", measure_key(section->matmuls.tflops), MEASURE_DECIMALS);
    print_json_number(stream, "matmul_mfu", measure_key(section->matmuls.mfu), MEASURE_DECIMALS);
    fputs("\"op_types\": ", stream);
    if (!section->types.frame.table)
        fputs("null", stream);
    else
        output_result(stream, &section->types, FORMAT_JSON, job);
    fputc('}', stream);
}

typedef struct {
    const char *section, *name, *detail;
    int64_t count, time, share;
} Figure;

static void add_figure(Sheet *sheet, const Overview *overview, Figure figure) {
    sheet_text(sheet, overview->profile->name);
    sheet_text(sheet, figure.section);
    sheet_text(sheet, figure.name);
    sheet_text(sheet, figure.detail);
    sheet_key(sheet, figure.count);
    sheet_key(sheet, figure.time);
    sheet_key(sheet, figure.share);
}

static void add_figures(Sheet *sheet, const Section *section) {
    const Overview *overview = &section->overview;
    const Frame *types = &section->types.frame;
    Wide percent = (Wide)100 * POWERS_OF_TEN[unit_encoding(UNIT_PERCENT).decimals];
    add_figure(sheet, overview,
               (Figure){"scene", scene_name(overview->scene->kind), scene_certainty(overview->scene),
                        KEY_NULL, KEY_NULL, KEY_NULL});
    if (!overview->no_kernels)
        add_figure(
            sheet, overview,
            (Figure){"kernels", "all", NULL, (int64_t)overview->kernels, overview->kernel_time, KEY_NULL});
    add_figure(sheet, overview,
               (Figure){"step", "span", NULL, (int64_t)overview->steps, overview->span, KEY_NULL});
    for (SpanPart part = 0; part < PART_COUNT && overview->span > 0 && overview_has_parts(overview); part++)
        add_figure(sheet, overview,
                   (Figure){"step", SPAN_PARTS[part].column, NULL, (int64_t)overview->steps,
                            overview->parts[part],
                            number_divide(overview->parts[part] * percent, overview->span)});
    for (size_t row = 0; row < section->types.rows.count; row++)
        add_figure(sheet, overview,
                   (Figure){"op_type", frame_text(types, "op_type", row), frame_text(types, "task_type", row),
                            frame_key(types, "count", row), frame_key(types, "total_time", row),
                            frame_key(types, "share", row)});
}

/* CSV holds one table, so each figure is a row. */
static void print_csv(const Report *report) {
    static const ColumnSpec COLUMNS[] = {
        {.name = "profile", .unit = UNIT_TEXT}, {.name = "section", .unit = UNIT_TEXT},
        {.name = "name", .unit = UNIT_TEXT},    {.name = "detail", .unit = UNIT_TEXT},
        {.name = "count", .unit = UNIT_COUNT},  {.name = "time", .unit = UNIT_DURATION},
        {.name = "share", .unit = UNIT_PERCENT}};
    Job *job = report->invocation->job;
    Sheet sheet;
    sheet_init(&sheet, COLUMNS, COUNT_OF(COLUMNS), job);
    for (size_t i = 0; i < report->count; i++)
        if (is_readable(&report->sections[i]))
            add_figures(&sheet, &report->sections[i]);
    Table *figures = sheet_finish(&sheet, "figure");
    Result result = {0};
    if (figures && query_run(figures, &(Query){0}, &result, job))
        output_document(report->invocation->stream, &result, FORMAT_CSV, job);
    result_free(&result);
    table_release(figures);
}

static void print_sections(const Report *report, Format format) {
    FILE *stream = report->invocation->stream;
    const char *separator = format == FORMAT_JSON ? "{\"profiles\": [\n" : "";
    for (const Section *section = report->sections; section < report->sections + report->count; section++) {
        if (!is_readable(section))
            continue;
        fputs(separator, stream);
        separator = format == FORMAT_JSON ? ",\n" : "\n";
        if (format == FORMAT_JSON)
            print_json(stream, section, report->invocation->job);
        else
            print_for_people(stream, section, format, report->invocation->job);
    }
    fputs(format == FORMAT_JSON ? "\n]}\n" : "", stream);
}

/* An unreadable profile is a notice, as long as another can be reported. */
static bool any_readable(const Report *report) {
    bool any = false;
    for (size_t i = 0; i < report->count; i++)
        any |= is_readable(&report->sections[i]);
    for (size_t i = 0; any && i < report->count; i++)
        if (!is_readable(&report->sections[i]))
            job_to_notice(&report->sections[i].job, report->sections[i].overview.profile->name, "left out");
    return any || job_pass_up(&report->sections[0].job);
}

bool report_run(const Invocation *invocation) {
    size_t count = invocation->session->profiles.count;
    Report report = {invocation, mem_alloc(count, sizeof(Section)), count};
    for (size_t i = 0; i < count; i++)
        job_init_part(&report.sections[i].job, invocation->job);
    bool built = parallel_run(count, build_section, &report, invocation->job) && any_readable(&report);
    progress_stop();
    if (built && invocation->options->format == FORMAT_CSV)
        print_csv(&report);
    else if (built)
        print_sections(&report, invocation->options->format);
    for (size_t i = 0; i < count; i++) {
        free(report.sections[i].split_advice);
        overview_free(&report.sections[i].overview);
        result_free(&report.sections[i].types);
        job_free(&report.sections[i].job);
    }
    free(report.sections);
    return !job_stopped(invocation->job);
}

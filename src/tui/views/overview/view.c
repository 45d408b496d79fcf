#include "tui/views/overview/view.h"

#include <stdlib.h>

#include "tui/core/navigate.h"
#include "tui/views/memory/view.h"
#include "tui/views/shared/span_bar.h"

static void draw_facts(const Overview *overview, Pen pen) {
    Strings facts = overview_facts(overview);
    if (!overview->no_kernels)
        strings_adopt(&facts, mem_format("%s kernel%s", number_format_count(overview->kernels).text,
                                         text_plural(overview->kernels)));
    char *line = strings_join(&facts, glyph(GLYPH_DOT));
    pen_format(&pen, ROLE_FAINT, " %s", line);
    free(line);
    strings_free(&facts);
}

/* The sweep's three parts are known at once, and stand in until the causes are. */
static void draw_step_bar(OverviewState *state, Area area) {
    const Overview *overview = &state->overview;
    const Why *why = &state->feed->why;
    Pen bar = area_line(area, 0), legend = area_line(area, 1);
    char *label = overview_step_label(overview);
    pen_format(&bar, ROLE_TITLE, " %s  ", label);
    free(label);
    if (overview->steps == 0) {
        pen_text(&bar, ROLE_WARNING, "no time figures; ! says why");
        return;
    }
    pen_format(&bar, ROLE_TITLE, "%s  ", number_format_time(overview->period).text);
    if (why->count > 0) {
        area_take_top(&area, 1);
        state->legend = cause_legend(why, area);
        cause_bar_draw(bar, why, &state->legend);
        cause_legend_draw(area, why, &state->legend, state->zone == ZONE_CAUSES ? state->item : SIZE_MAX,
                          overview_click_cause);
        return;
    }
    if (!overview_has_parts(overview)) {
        pen_text(&legend, ROLE_FAINT,
                 overview->host_only
                     ? " By the host's marks alone"
                     : " Compute and idle time are not recorded; Tables has the step's phases");
        return;
    }
    span_bar_draw(&bar, overview->parts, overview->period, pen_room(&bar) - 1);
    span_bar_legend(&legend, overview);
}

static void draw_head(OverviewState *state, Area *area) {
    enum { ROOMY = 18, TALL = 26, CRAMPED = 8, LEGEND_LINES = 2 };
    const Overview *overview = &state->overview;
    int roomy = area->height >= ROOMY, tall = area->height >= TALL;
    if (area->height < CRAMPED)
        return;
    draw_facts(overview, area_line(area_take_top(area, roomy), 0));
    area_take_top(area, tall);
    Strings phases = overview_phase_lines(overview);
    for (size_t i = 0; i < phases.count && area->height > CRAMPED; i++) {
        Pen pen = area_line(area_take_top(area, 1), 0);
        pen_format(&pen, ROLE_TITLE, " %s", phases.items[i]);
    }
    strings_free(&phases);
    if (overview->steps > 0 || overview->kernels > 0) {
        draw_step_bar(state, area_take_top(area, 1 + (roomy ? LEGEND_LINES : 1)));
        Pen rate = area_line(area_take_top(area, roomy), 0);
        pen_format(&rate, ROLE_TEXT, " %s", state->feed->matmuls ? state->feed->matmuls : "");
    }
    area_take_top(area, tall);
}

/* It leaves the table a few rows. */
static void draw_note(Area *area, Role role, const char *text, int most) {
    enum { LEAST_TABLE = 4 };
    if (text)
        area_paragraph(area_take_bottom(
                           area, paragraph_lines(area, text, MIN(MAX(area->height - LEAST_TABLE, 0), most))),
                       role, text);
}

static void draw_banner(App *app, TableView *view, Area *area) {
    enum { NOTE_LINES = 2, CAVEAT_LINES = 4, ROOM_TO_SPARE = 10 };
    OverviewState *state = view->state;
    FindingsFeed *feed = state->feed;
    state->legend.count = 0;
    draw_head(state, area);
    Area box = area_take_top(area, feed_box_lines(app, feed, view, *area));
    state->plan_rows = box.height > 0 && feed->agenda.leading > 0 ? plan_box_rows(&feed->agenda) : 0;
    if (state->plan_rows > 0)
        plan_box_draw(box, &feed->agenda, state->zone == ZONE_PLAN ? state->item : SIZE_MAX,
                      overview_click_entry);
    else
        feed_draw_findings(feed, "Findings", box);
    draw_note(area, ROLE_WARNING, state->overview.caveat, CAVEAT_LINES);
    char *steady = overview_warm_up_line(&state->overview, key_for(ACTION_WARM_UP).text);
    draw_note(area, ROLE_TEXT, steady, 1);
    free(steady);
    for (size_t i = 0; i < feed->why.notes.count; i++)
        draw_note(area, ROLE_TEXT, feed->why.notes.items[i], NOTE_LINES);
    if (feed->why.infers_waits && area->height > ROOM_TO_SPARE)
        draw_note(area, ROLE_FAINT, WAITS_ARE_INFERRED, 1);
    char *scene = state->overview.scene->kind == SCENE_NONE ? NULL : overview_scene_line(&state->overview);
    draw_note(area, ROLE_TEXT, scene, area->height > ROOM_TO_SPARE ? NOTE_LINES : 1);
    free(scene);
    char *memory = feed->memory && navigate_tab(app, MEMORY_TAB)
                       ? mem_format("%s; %s shows more", feed->memory, key_for_view(MEMORY_TAB).text)
                       : mem_text(feed->memory);
    draw_note(area, ROLE_TEXT, memory, 1);
    free(memory);
    overview_settle(view);
}

static void *prepare(const Session *session, Scope scope, Job *job) {
    OverviewState state = {0};
    if (!overview_build(session->profiles.items[scope.profile], scope, &state.overview, job) &&
        !state.overview.scene) {
        overview_free(&state.overview);
        return NULL;
    }
    state.feed = feed_prepare(session, scope, job);
    state.feed->wants_why = true;
    return mem_copy(&state, 1, sizeof state);
}

static void release(void *state) {
    overview_free(&((OverviewState *)state)->overview);
    feed_free(((OverviewState *)state)->feed);
    free(state);
}

static View *open_overview(App *app, const ViewKind *kind, Scope scope) {
    static const TableStyle STYLE = {.one_profile = true,
                                     .no_caption = true,
                                     .columns = "class count total_time share top_types",
                                     .prepare = prepare,
                                     .release_state = release,
                                     .banner = draw_banner,
                                     .banner_act = overview_act};
    (void)app;
    return &styled_view_new(kind->title, "op_classes", &STYLE, scope)->view;
}

const ViewKind OVERVIEW_VIEW = {
    "overview",
    "Overview",
    .tab = 1,
    .open = open_overview,
    .help = "Why the step is this long. The bar divides the mean step by what it waited for at each moment, "
            "so its parts add up. The plan has the fixes in the best order, each with what it saves after "
            "those above it; ~ marks an estimate. The table has all kernels by class, hidden ones too.",
    .keys = "k j: Up from the table to the plan and the causes, and back; h and l choose a cause\n"
            "Enter: A class's types, a fix's evidence, or a cause's parts and lines of Python\n"
            "x: Predict the step if this were faster\n"
            "p e: The stacks behind it; its line in your editor\n"
            "P: The whole plan"};

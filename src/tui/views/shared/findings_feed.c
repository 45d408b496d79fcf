#include "tui/views/shared/findings_feed.h"

#include <stdlib.h>

#include "analyse/findings/findings.h"
#include "analyse/findings/outlook.h"
#include "analyse/kernels/flops.h"
#include "analyse/memory/headroom.h"
#include "analyse/overview/headline.h"
#include "analyse/ranks/ranking.h"

typedef struct {
    const Session *session;
    Scope scope;
    Tier tier;
    Frame findings;
    size_t passed, unchecked;
    char *matmuls, *memory;
    bool wants_why;
    Why why;
    Agenda agenda;
} Delivery;

static void count_checks(Delivery *delivery, Job *job) {
    Frame checks;
    bool loaded = catalog_load(delivery->session->catalog, "checks", delivery->scope, "status", &checks, job);
    for (size_t row = 0; loaded && row < checks.rows; row++) {
        delivery->passed += text_equal(frame_text(&checks, "status", row), "passed");
        delivery->unchecked += text_equal(frame_text(&checks, "status", row), "not_checked");
    }
    frame_free(&checks);
}

static void fetch(void *state, Job *job) {
    Delivery *delivery = state;
    Table *table =
        catalog_open(delivery->session->catalog, FINDINGS_UP_TO[delivery->tier], delivery->scope, job);
    if (table &&
        frame_open(&delivery->findings, table,
                   "rule severity title time_at_stake bytes_at_stake basis " PEER_WAIT_COLUMNS, job) &&
        delivery->tier + 1 == TIER_COUNT)
        count_checks(delivery, job);
    table_release(table);
    MatmulRate rate;
    if (delivery->tier == TIER_KERNELS &&
        headline_matmuls(delivery->session->catalog, delivery->scope, &rate, job))
        delivery->matmuls = rate_headline(&rate);
    const Profiles *profiles = &delivery->session->profiles;
    if (delivery->tier == TIER_TRACE && delivery->wants_why && !job_stopped(job)) {
        why_load(profiles->items[delivery->scope.profile], delivery->scope, &delivery->why, job);
        delivery->memory =
            headroom_line(profiles->items[delivery->scope.profile], delivery->scope, NULL, job);
    }
    if (delivery->tier + 1 == TIER_COUNT && !job_stopped(job))
        agenda_load(profiles, delivery->scope, &delivery->agenda, job);
}

static void take(App *app, void *owner, void *state, const Job *job) {
    FindingsFeed *feed = owner;
    Delivery *delivery = state;
    if (job->error != ERROR_NONE) {
        feed->failure = job->error == ERROR_CANCELLED ? mem_text("checking was cancelled; R starts again")
                                                      : mem_text(job->message);
        return;
    }
    frame_free(&feed->findings);
    feed->findings = frame_copy(&delivery->findings);
    feed->tiers++;
    feed->passed = delivery->passed;
    feed->unchecked = delivery->unchecked;
    if (delivery->matmuls)
        mem_replace(&feed->matmuls, mem_text(delivery->matmuls));
    if (delivery->memory)
        mem_replace(&feed->memory, mem_format("Memory: %s", delivery->memory));
    if (delivery->tier == TIER_TRACE)
        feed->why = delivery->why;
    feed->agenda = delivery->agenda;
    delivery->why = (Why){0};
    delivery->agenda = (Agenda){0};
    feed_advance(app, feed, delivery->scope);
}

static void release(void *state) {
    frame_free(&((Delivery *)state)->findings);
    free(((Delivery *)state)->matmuls);
    free(((Delivery *)state)->memory);
    why_free(&((Delivery *)state)->why);
    agenda_free(&((Delivery *)state)->agenda);
}

void feed_advance(App *app, FindingsFeed *feed, Scope scope) {
    static const TaskOps OPS = {"Checking", sizeof(Delivery), fetch, take, .release = release};
    if (feed->task || feed->failure || feed->tiers == TIER_COUNT)
        return;
    Delivery delivery = {app->session, scope, .wants_why = feed->wants_why, .tier = (Tier)feed->tiers};
    task_start(app, &feed->task, feed, &OPS, &delivery, HOLDS_NO_KEYS);
}

const char *feed_status(const FindingsFeed *feed) {
    static const char *const WAITING[TIER_COUNT + 1] = {[TIER_KERNELS] = "checking the kernels...",
                                                        [TIER_TRACE] = "checking the trace...",
                                                        [TIER_JOB] = "comparing the ranks..."};
    return feed->failure ? feed->failure : WAITING[feed->tiers];
}

void *feed_prepare(const Session *session, Scope scope, Job *job) {
    (void)session, (void)scope, (void)job;
    return mem_alloc(1, sizeof(FindingsFeed));
}

void feed_free(void *state) {
    FindingsFeed *feed = state;
    task_abandon(&feed->task);
    frame_free(&feed->findings);
    free(feed->failure);
    free(feed->matmuls);
    free(feed->memory);
    why_free(&feed->why);
    agenda_free(&feed->agenda);
    free(feed);
}

static void draw_headline(const Frame *findings, size_t row, Pen pen) {
    const char *severity = frame_text(findings, "severity", row);
    int64_t stake = frame_key(findings, "time_at_stake", row);
    bool low = text_equal(severity, "low");
    pen.end--;
    pen_text_at_end(&pen, ROLE_TEXT, stake > 0 ? number_format_time(stake).text : "");
    pen_text_at_end(&pen, ROLE_TEXT,
                    stake > 0 && !text_equal(frame_text(findings, "basis", row), BASIS_REPLAY) ? "~" : "");
    pen_text(&pen, low ? ROLE_FAINT : ROLE_WARNING, low ? " - " : " ! ");
    pen_sentence(&pen, ROLE_TEXT, frame_text(findings, "title", row), MAX(pen_room(&pen) - 1, 0));
}

char *feed_tally(const FindingsFeed *feed) {
    return feed_status(feed) ? mem_text(feed_status(feed))
                             : mem_format("%zu rule%s passed, %zu not checked", feed->passed,
                                          text_plural(feed->passed), feed->unchecked);
}

int feed_box_lines(App *app, FindingsFeed *feed, const TableView *view, Area area) {
    enum { LEAST_AREA = 9 };
    if (!view->view.gave_up)
        feed_advance(app, feed, view_one_scope(&view->view));
    return area.height < LEAST_AREA || view->pane ? 0 : PLAN_BOX_LINES;
}

void feed_draw_findings(const FindingsFeed *feed, const char *title, Area box) {
    const Frame *findings = &feed->findings;
    Pen header = area_line(area_take_top(&box, 1), 0);
    size_t shown = MIN(findings->rows, (size_t)AGENDA_LEADING);
    char *status = feed_tally(feed);
    header.end--;
    pen_text_at_end(&header, ROLE_HEADER, shown > 0 ? "At stake" : "");
    pen_text(&header, ROLE_TEXT, " ");
    pen_text(&header, ROLE_HEADER, title);
    if (feed_status(feed))
        pen_format(&header, ROLE_FAINT, "  %s", status);
    else if (shown < findings->rows)
        pen_format(&header, ROLE_FAINT, "  and %zu more in the Findings tab", findings->rows - shown);
    for (size_t row = 0; row < shown; row++)
        draw_headline(findings, row, area_line(box, (int)row));
    Pen none = area_line(box, 0);
    if (shown == 0 && !feed_status(feed))
        pen_format(&none, ROLE_TEXT, " None: %s", status);
    free(status);
}

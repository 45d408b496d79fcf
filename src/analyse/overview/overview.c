#include "analyse/overview/overview.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analyse/overview/headline.h"

const char *const OVERVIEW_MEANS[] = {"span", "computing", "not_overlapped", "free", "gap"};

static bool count_kernels(Catalog *catalog, Scope scope, Overview *overview, Job *job) {
    Frame row;
    if (headline_load(catalog, scope, "kernels kernel_time stepless no_kernels host_only caveat", &row,
                      job)) {
        overview->kernels = (size_t)MAX(frame_key(&row, "kernels", 0), 0);
        overview->kernel_time = frame_key(&row, "kernel_time", 0);
        overview->stepless = (size_t)MAX(frame_key(&row, "stepless", 0), 0);
        overview->no_kernels = mem_text(frame_text(&row, "no_kernels", 0));
        overview->host_only = frame_key(&row, "host_only", 0) > 0;
        overview->caveat = mem_text(frame_text(&row, "caveat", 0));
    }
    frame_free(&row);
    return !job_stopped(job);
}

static void leave_out_warm_up(const Frame *steps, Overview *overview) {
    size_t first = 0, count = 0;
    while (first < steps->rows && text_equal(frame_text(steps, "mark", first), MARK_WARM_UP))
        first++;
    Wide sum = 0;
    for (size_t row = first; first > 0 && row < steps->rows; row++) {
        count += frame_key(steps, "period", row) != KEY_NULL;
        sum += MAX(frame_key(steps, "period", row), 0);
    }
    if (count == 0)
        return;
    overview->first_steady = frame_key(steps, "step", first);
    overview->steady_period = number_divide(sum, (Wide)count);
}

static void average_steps(Catalog *catalog, Scope scope, Overview *overview, Job *job) {
    CountedSteps counted = {0};
    Frame all = {0};
    const Frame *steps = &counted.frame;
    if (catalog_offers(catalog, "steps", scope.profile, job) &&
        catalog_load(catalog, "steps", scope, "step", &all, job))
        steps_load_counted(catalog, scope, "span computing not_overlapped free gap mark " PERIOD_COLUMNS,
                           &counted, job);
    overview->phase = steps_main_phase(steps);
    for (Phase phase = PHASE_DECODE; overview->phase != PHASE_NONE && phase < PHASE_COUNT; phase++)
        overview->phases[phase] = phase_totals(steps, phase);
    steps_keep_phase(&counted.frame, overview->phase, job);
    for (size_t row = 0; row < steps->rows; row++) {
        if (frame_key(steps, "period", row) == KEY_NULL)
            continue;
        overview->steps++;
        overview->timed_step = frame_key(steps, "step", row);
    }
    const Column *numbers = frame_column(&all, "step");
    if (numbers && !column_is_all_null(numbers))
        overview->marked = (StepRange){true, numbers->range.min, numbers->range.max};
    overview->incomplete = counted.incomplete;
    overview->only_incomplete = counted.only_incomplete;
    overview->period = steps_mean(steps, "period");
    for (PeriodPart part = 0; part < PART_COUNT; part++)
        overview->parts[part] = steps_mean(steps, PERIOD_PARTS[part].column);
    for (size_t i = 0; i < OVERVIEW_MEAN_COUNT; i++)
        overview->means[i] = steps_mean(steps, OVERVIEW_MEANS[i]);
    leave_out_warm_up(steps, overview);
    frame_free(&all);
    frame_free(&counted.frame);
}

bool overview_build(Profile *profile, Scope scope, Overview *overview, Job *job) {
    *overview = (Overview){.profile = profile,
                           .kernel_time = KEY_NULL,
                           .timed_step = KEY_NULL,
                           .first_steady = KEY_NULL,
                           .steady_period = KEY_NULL};
    if (!count_kernels(profile->catalog, scope, overview, job) ||
        !(overview->scene = profile_scene(profile, job)))
        return false;
    average_steps(profile->catalog, scope, overview, job);
    return !job_stopped(job);
}

void overview_free(Overview *overview) {
    free(overview->no_kernels);
    free(overview->caveat);
    *overview = (Overview){0};
}

char *overview_step_label(const Overview *overview) {
    const char *state = overview->only_incomplete ? ", incomplete" : "";
    const char *phase = PHASE_NAMES[overview->phase];
    if (overview->steps > 1)
        return mem_format("Mean of %s %s%s%ssteps%s", number_format_count(overview->steps).text,
                          overview->incomplete > 0 && !overview->only_incomplete ? "complete " : "",
                          phase ? phase : "", phase ? " " : "", state);
    return overview->timed_step != KEY_NULL ? mem_format("Step %" PRId64 "%s%s%s", overview->timed_step,
                                                         phase ? ", " : "", phase ? phase : "", state)
                                            : mem_format("Whole capture%s", state);
}

char *overview_warm_up_line(const Overview *overview, const char *way) {
    enum { NOTABLE = 20 };
    if (overview->steady_period == KEY_NULL ||
        number_compare_share(overview->period - overview->steady_period, overview->period, NOTABLE) <= 0)
        return NULL;
    return mem_format("Without the warm-up (%s) the mean step is %s", way,
                      number_format_time(overview->steady_period).text);
}

Strings overview_phase_lines(const Overview *overview) {
    Strings lines = {0};
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        if (PHASE_NAMES[phase] && overview->phases[phase].count > 0)
            strings_adopt(&lines, phase_text(phase, &overview->phases[phase]));
    return lines;
}

char *overview_scene_line(const Overview *overview) {
    const Scene *scene = overview->scene;
    if (scene->kind == SCENE_NONE)
        return mem_format("Scene %s: %s", scene_name(scene->kind), scene->evidence);
    return mem_format("Scene %s, %s: %s", scene_name(scene->kind), scene_certainty(scene), scene->evidence);
}

Strings overview_facts(const Overview *overview) {
    const Profile *profile = overview->profile;
    Strings facts = {0};
    strings_add(&facts, profile_kind(profile));
    if (profile->rank != KEY_NULL)
        strings_adopt(&facts, mem_format("rank %" PRId64, profile->rank));
    if (profile->device != KEY_NULL)
        strings_adopt(&facts, mem_format("device %" PRId64, profile->device));
    const char *const texts[] = {profile->host, profile->chip, profile->level};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i])
            strings_add(&facts, texts[i]);
    return facts;
}

NumberText overview_share(const Overview *overview, PeriodPart part) {
    int64_t tenths =
        overview->period > 0 ? number_divide((Wide)overview->parts[part] * 1000, overview->period) : 0;
    return number_format(tenths, 1, 1, false);
}

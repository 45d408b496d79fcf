#include "analyse/overview/why.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analyse/plan/order.h"
#include "analyse/time/steps.h"
#include "table/compose.h"

/* In thousandths of the step. */
enum { NOTABLE = 50, SURPRISING = 250 };

CauseFamily cause_family(Cause cause) {
    if (cause == CAUSE_UNKNOWN || cause_is_host(cause))
        return cause == CAUSE_UNKNOWN ? CAUSES_UNKNOWN : CAUSES_ON_HOST;
    return cause == CLASS_COMMUNICATION || cause >= CLASS_COUNT ? CAUSES_BETWEEN_RANKS : CAUSES_ON_DEVICE;
}

static int compare_times(const void *left, const void *right, void *times) {
    Cause a = *(const Cause *)left, b = *(const Cause *)right;
    int order = number_compare((const int64_t *)times + b, (const int64_t *)times + a);
    return order != 0 ? order : a - b;
}

static int compare_families(const void *left, const void *right, void *times) {
    int order = (int)cause_family(*(const Cause *)left) - (int)cause_family(*(const Cause *)right);
    return order != 0 ? order : compare_times(left, right, times);
}

void why_order_causes(Why *why) {
    for (Cause cause = 0; cause < (Cause)CAUSE_COUNT; cause++)
        if (why->account.times[cause] > 0)
            why->causes[why->count++] = cause;
    qsort_r(why->causes, why->count, sizeof *why->causes, compare_families, why->account.times);
}

static void add_notes(const Profile *profile, Why *why) {
    const Account *account = &why->account;
    const char *option = profile->format->profiler->options[RECORD_LAUNCHES];
    why->infers_waits = account->recorded & HAS_INFERRED_WAITS;
    if ((account->recorded & HAS_STACKS) &&
        number_compare_share(account->times[CAUSE_HOST], account->period, NOTABLE) > 0)
        strings_add(&why->notes, STACKS_SLOW_THE_HOST);
    if ((account->recorded & HAS_WAITS_IN_TRANSFERS) &&
        number_compare_share(account->times[CAUSE_TRANSFER], account->period, NOTABLE) > 0)
        strings_add(&why->notes,
                    "Transfers include any wait for other ranks: the open files do not tell it apart");
    if (number_compare_share(account->times[CAUSE_UNKNOWN], account->period, NOTABLE) <= 0)
        return;
    if (account->recorded & HAS_LAUNCHES)
        strings_add(&why->notes, "Kernels start late for no recorded reason, as when records are missing");
    else if (option)
        strings_adopt(&why->notes,
                      mem_format("No launch is recorded; %s would explain the idle time", option));
    else
        strings_add(&why->notes, "No launch is recorded, so the idle time has no known cause");
}

/* The host can be most of the chain while the device seldom idles, which looks like a contradiction. It is
 * also how a wait looks whose call was not recorded. */
static void note_busy_device(Catalog *catalog, Scope scope, Why *why, Job *job) {
    int64_t on_host = 0;
    for (size_t i = 0; i < why->count; i++)
        on_host += cause_family(why->causes[i]) == CAUSES_ON_HOST ? why->account.times[why->causes[i]] : 0;
    if (!(why->account.recorded & HAS_LAUNCHES) ||
        number_compare_share(on_host, why->account.period, SURPRISING) <= 0)
        return;
    CountedSteps counted;
    bool loaded = steps_load_counted(catalog, scope, "period period_idle", &counted, job) &&
                  steps_keep_phase(&counted.frame, steps_main_phase(&counted.frame), job);
    int64_t idle = loaded ? steps_mean(&counted.frame, "period_idle") : KEY_NULL;
    if (idle != KEY_NULL && number_compare_share(on_host - idle, why->account.period, SURPRISING) > 0)
        strings_adopt(&why->notes, mem_format("%s%% of the step counts as the host's though the device is "
                                              "busy: no wait for it is recorded then, "
                                              "and later kernels are launched late",
                                              why_share(why, on_host - idle, 0).text));
    frame_free(&counted.frame);
}

static char *filter_for_steps(Catalog *catalog, Scope scope, Job *job) {
    CountedSteps counted;
    Buffer list = {0};
    if (steps_load_counted(catalog, scope, "period", &counted, job)) {
        size_t before = counted.frame.rows + (counted.only_incomplete ? 0 : counted.incomplete);
        steps_keep_phase(&counted.frame, steps_main_phase(&counted.frame), job);
        for (size_t row = 0; counted.frame.rows < before && row < counted.frame.rows; row++)
            buffer_format(&list, "%s%" PRId64 "%s", row == 0 ? "step in (" : ", ",
                          frame_key(&counted.frame, "step", row), row + 1 == counted.frame.rows ? ")" : "");
    }
    frame_free(&counted.frame);
    return list.length > 0 ? buffer_take(&list) : NULL;
}

bool why_load(const Profile *profile, Scope scope, Why *why, Job *job) {
    *why = (Why){0};
    Job part = job_part(job);
    part.notices = notices_new(); /* the notes say as much, beside the causes */
    if (!scope.window.narrowed && catalog_offers(profile->catalog, CAUSES_TABLE, profile->number, &part) &&
        account_load(profile->catalog, scope, &why->account, &part) &&
        why->account.times[CAUSE_UNKNOWN] < why->account.period) {
        why_order_causes(why);
        note_busy_device(profile->catalog, scope, why, &part);
        add_notes(profile, why);
        why->steps = filter_for_steps(profile->catalog, scope, &part);
    }
    notices_free(part.notices);
    part.notices = job->notices;
    job_free_optional(&part, profile->name, "the step is not split by cause");
    return !job_stopped(job);
}

void why_free(Why *why) {
    strings_free(&why->notes);
    free(why->steps);
    *why = (Why){0};
}

NumberText why_share(const Why *why, int64_t time, int decimals) {
    return number_format(number_divide((Wide)time * 100 * POWERS_OF_TEN[decimals], why->account.period),
                         decimals, decimals, false);
}

char *why_text(const Why *why) {
    Why sorted = *why;
    qsort_r(sorted.causes, sorted.count, sizeof *sorted.causes, compare_times, sorted.account.times);
    Buffer text = {0};
    int64_t rest = why->account.period;
    for (size_t i = 0; i < sorted.count; i++) {
        int64_t time = why->account.times[sorted.causes[i]];
        if (gain_is_small(time, why->account.period))
            break;
        buffer_separate(&text, ", ");
        buffer_format(&text, "%s %s%%", why_label(sorted.causes[i]), why_share(why, time, 1).text);
        rest -= time;
    }
    if (rest > 0 && number_divide((Wide)rest * 1000, why->account.period) > 0)
        buffer_format(&text, ", the rest %s%%", why_share(why, rest, 1).text);
    return buffer_take(&text);
}

const char *why_label(Cause cause) {
    return cause == CLASS_OTHER     ? "other kernels"
           : cause == CAUSE_UNKNOWN ? "unexplained idle"
                                    : cause_label(cause);
}

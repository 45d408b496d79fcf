/* The rules on runs of kernels that repeat: those that wait for the host, and those that only move data. */
#include <stdlib.h>

#include "analyse/findings/host_events.h"
#include "analyse/findings/repeats.h"
#include "base/brief_name.h"
#include "base/budget.h"
#include "base/cpp_name.h"
#include "base/demangle.h"
#include "query/partition.h"
#include "query/sort.h"
#include "table/id_map.h"

enum { SHORTEST, LONGEST, RARE, LEAST_WALL, FLAGGED_SHARE, LONGEST_LAUNCH };
enum { LONGEST_RUN = 10 }; /* the limit LONGEST */

/* A kernel. A run is flagged by how its sum of `part` compares with that of `whole`, or else with its length.
 */
typedef struct {
    int64_t start, end;
    int64_t part;
    union {
        int64_t whole;   /* of transfers */
        int64_t excused; /* else: the idle time so far that no launch is to blame for */
    };
} Stretch;

typedef struct {
    size_t windows, first;
    Wide wall;
    bool counted;
} RunTally;

typedef struct {
    Inspection *inspection;
    const Frame *frame;
    bool of_transfers;
    const Intervals *loading; /* when a data loader ran */
    Rows order;               /* by start; the arrays below are by place in it */
    Partition kinds;
    Stretch *kernels;
    uint8_t *reach;    /* the length of the longest counted run that starts here */
    uint16_t *flagged; /* has the bit 1 << length for each such run that starts here */
    size_t keys;
    RunTally best;
    size_t best_length;
} Search;

/* False for a kernel that no run may hold. */
static bool describe_kernel(const Search *search, Core core, const Column *const *columns, size_t row,
                            Stretch *kernel) {
    int64_t start = column_key(columns[0], row), duration = column_key(columns[1], row);
    if (start < 0 || duration < 0 || core_work(core) != WORK_COMPUTE)
        return false;
    *kernel = (Stretch){start, start + duration, duration, .excused = 0};
    if (!search->of_transfers)
        return core != CORE_AI_CPU;
    int64_t whole = column_key(columns[2], row), loading = column_key(columns[3], row),
            storing = column_key(columns[4], row);
    if (core != CORE_VECTOR || whole < 0 || loading < 0 || storing < 0 ||
        column_key(columns[5], row) != KEY_NULL)
        return false;
    kernel->part = loading + storing;
    kernel->whole = whole;
    return true;
}

/* A launch does not explain a gap between two steps, a very long one, or the time in a data loader. */
static void excuse_gaps(const Search *search) {
    const Inspection *inspection = search->inspection;
    const Intervals *idle = &inspection->activity->gaps;
    const Column *steps =
        catalog_split(inspection->catalog) ? NULL : frame_column(inspection->kernels, "step");
    int64_t excused = 0, reached = KEY_NULL;
    for (size_t i = 0; i < search->order.count; i++) {
        Stretch *kernel = &search->kernels[i];
        Interval gap = {reached, kernel->start};
        if (reached != KEY_NULL && gap.start < gap.end) {
            bool whole = gap.end - gap.start >= rule_limit(inspection, LONGEST_LAUNCH).value ||
                         (steps && column_key(steps, rows_at(&search->order, i)) !=
                                       column_key(steps, rows_at(&search->order, i - 1)));
            int64_t length = gap.end - gap.start,
                    loading = whole ? 0 : intervals_within(search->loading, gap);
            excused += whole ? length : loading > 0 ? MIN(loading, intervals_within(idle, gap)) : 0;
        }
        kernel->excused = excused;
        reached = kernel->end > 0 ? MAX(reached, kernel->end) : reached;
    }
}

static bool line_up(Search *search, Job *job) {
    static const char *const NAMES[] = {"task_start_time", "task_duration", "aiv_time",
                                        "aiv_mte2_time",   "aiv_mte3_time", "counter_fault"};
    const Column *columns[COUNT_OF(NAMES)];
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        columns[i] = frame_column(search->frame, NAMES[i]);
    Column *keys[] = {frame_column(search->frame, "op_name"), frame_column(search->frame, "input_shapes"),
                      frame_column(search->frame, "output_shapes")};
    size_t count = search->order.count = search->frame->rows;
    if (!sort_rows(&search->order, columns[0], false, job) ||
        !partition_rows(&search->kinds, &search->order, keys, keys[2] ? 3 : 2, job) ||
        !(search->kernels = budget_zeroed(count, sizeof(Stretch), job)) ||
        !(search->flagged = budget_alloc(count, sizeof *search->flagged, job)) ||
        !(search->reach = budget_zeroed(count, sizeof *search->reach, job)))
        return false;
    Cores cores = cores_of(search->frame);
    for (size_t i = 0; i < count; i++)
        if (!describe_kernel(search, core_at(&cores, rows_at(&search->order, i)), columns,
                             rows_at(&search->order, i), &search->kernels[i]))
            search->kinds.group_of[i] = NO_INDEX;
    if (!search->of_transfers)
        excuse_gaps(search);
    return true;
}

/* Of the runs of up to `most` kernels from `first`: returns which are flagged, and gives their wall times. */
static inline unsigned flag_runs(const Stretch *first, size_t most, bool of_transfers, Limit limit,
                                 int64_t *walls) {
    Wide part = 0, whole = 0;
    int64_t end = 0;
    unsigned flagged = 0;
    for (size_t length = 1; length <= most; length++) {
        const Stretch *last = &first[length - 1];
        part += last->part;
        whole += last->whole;
        end = MAX(end, last->end);
        int64_t wall = walls[length] =
            end - first->start - (of_transfers ? 0 : last->excused - first->excused);
        bool flags = of_transfers ? limit_compare_share(limit, part, whole) > 0
                                  : limit_compare_share(limit, part, wall) < 0;
        flagged |= (unsigned)(flags && wall >= 0) << length;
    }
    return flagged;
}

static bool counts(const Search *search, const RunTally *tally) {
    return (int64_t)tally->windows > rule_limit(search->inspection, RARE).value &&
           limit_compare_share(rule_limit(search->inspection, LEAST_WALL), tally->wall,
                               search->inspection->activity->period) > 0;
}

static void tally_runs(const Search *search, const Repeats *repeats, RunTally *tallies, Job *job) {
    const Limit limit = rule_limit(search->inspection, FLAGGED_SHARE);
    const size_t shortest = (size_t)rule_limit(search->inspection, SHORTEST).value;
    for (size_t i = 0; i < search->order.count && (i % BLOCK_ROWS != 0 || !job_stopped(job)); i++) {
        uint32_t run = repeats->longest[i];
        size_t length = run == NO_INDEX ? 0 : repeats->runs[run].length;
        int64_t walls[LONGEST_RUN + 1];
        const Stretch *first = &search->kernels[i];
        unsigned flagged = length < shortest      ? 0
                           : search->of_transfers ? flag_runs(first, length, true, limit, walls)
                                                  : flag_runs(first, length, false, limit, walls);
        flagged = flagged >> shortest << shortest;
        search->flagged[i] = (uint16_t)flagged;
        for (; flagged != 0; flagged &= ~(1U << length--), run = repeats->runs[run].shorter) {
            if (!(flagged >> length))
                continue;
            RunTally *tally = &tallies[run];
            tally->first = tally->windows++ > 0 ? tally->first : i;
            tally->wall += walls[length];
        }
    }
}

static void choose_runs(Search *search, const Repeats *repeats, RunTally *tallies) {
    for (size_t run = 0; run < repeats->count; run++) {
        if (!(tallies[run].counted = counts(search, &tallies[run])))
            continue;
        search->keys++;
        if (tallies[run].wall > search->best.wall) {
            search->best = tallies[run];
            search->best_length = repeats->runs[run].length;
        }
    }
    for (size_t i = 0; search->keys > 0 && i < search->order.count; i++) {
        uint32_t run = search->flagged[i] ? repeats->longest[i] : NO_INDEX;
        while (run != NO_INDEX &&
               !(tallies[run].counted && (search->flagged[i] >> repeats->runs[run].length & 1)))
            run = repeats->runs[run].shorter;
        search->reach[i] = run == NO_INDEX ? 0 : (uint8_t)repeats->runs[run].length;
    }
}

/* Runs overlap, so each kernel and each gap counts once. Returns the stake. */
static int64_t mark_covered(const Search *search, size_t *covered) {
    Inspection *inspection = search->inspection;
    int64_t total = 0, reached = 0;
    for (size_t i = 0, until = 0; i < search->order.count; i++) {
        const Stretch *kernel = &search->kernels[i];
        bool continues = i < until;
        until = MAX(until, i + search->reach[i]);
        if (i >= until)
            continue;
        Interval gap = {continues ? MIN(reached, kernel->start) : kernel->start, kernel->start};
        int64_t stake = search->of_transfers ? kernel->end - kernel->start
                                             : intervals_within(&inspection->activity->gaps, gap);
        stake =
            MAX(stake - (continues && !search->of_transfers ? kernel->excused - kernel[-1].excused : 0), 0);
        inspection_mark(inspection, rows_at(&search->order, i), stake);
        reached = MAX(reached, kernel->end);
        total += stake;
        ++*covered;
    }
    if (!search->of_transfers)
        return total;
    inspection_apportion(inspection, number_divide(total, 2));
    return number_divide(total, 2);
}

/* Those of the best run, as many as a sentence has room for. */
static Buffer list_types(const Search *search, const Frame *kernels) {
    enum { ROOM = 120 };
    Buffer types = {0};
    size_t listed = 0;
    for (; listed < search->best_length && types.length < ROOM; listed++) {
        const char *type =
            frame_text(kernels, "op_type", rows_at(&search->order, search->best.first + listed));
        type = type && !strchr(demangled(type), '<')
                   ? name_without_namespaces(slice_of(demangled(type))).bytes
                   : type;
        buffer_separate(&types, " ");
        buffer_add(&types, type ? brief_name(type).text : "?");
    }
    if (listed < search->best_length)
        buffer_format(&types, " and %zu more", search->best_length - listed);
    return types;
}

static void conclude(const Search *search) {
    Inspection *inspection = search->inspection;
    NumberText rare = limit_text(rule_limit(inspection, RARE)),
               share = limit_text(rule_limit(inspection, FLAGGED_SHARE));
    const char *how = search->of_transfers ? "moving data for over" : "running for under";
    if (search->keys == 0) {
        verdict_measure(
            inspection,
            "no run of kernels %s %s of its time comes more than %s times and takes over %s of the step", how,
            share.text, rare.text, limit_text(rule_limit(inspection, LEAST_WALL)).text);
        return;
    }
    Buffer types = list_types(search, inspection->kernels);
    size_t covered = 0;
    int64_t stake = mark_covered(search, &covered);
    verdict_measure(inspection,
                    "%s comes %s times (the limit is %s), %s %s of its %s, first at kernel %s; %s such run%s "
                    "cover%s %s kernels",
                    buffer_text(&types), number_format_count(search->best.windows).text, rare.text, how,
                    share.text, number_format_time((int64_t)MIN(search->best.wall, NUMBER_LIMIT)).text,
                    number_format_count(search->best.first + 1).text, number_format_count(search->keys).text,
                    text_plural(search->keys), search->keys == 1 ? "s" : "",
                    number_format_count(covered).text);
    verdict_fire(inspection, stake, "%s",
                 search->of_transfers ? "Repeated runs of vector kernels mostly move data"
                                      : "Repeated runs of short kernels wait for the host");
    buffer_free(&types);
}

static void search_runs(Inspection *inspection, const Frame *frame, bool of_transfers,
                        const Intervals *loading) {
    Job *job = inspection->job;
    Search search = {
        .inspection = inspection, .frame = frame, .of_transfers = of_transfers, .loading = loading};
    Repeats repeats = {0};
    bool found = line_up(&search, job) &&
                 repeats_find(&repeats, search.kinds.group_of, frame->rows, search.kinds.firsts.count,
                              LONGEST_RUN, (size_t)rule_limit(inspection, RARE).value, job);
    RunTally *tallies = found ? budget_zeroed(repeats.count, sizeof *tallies, job) : NULL;
    if (tallies)
        tally_runs(&search, &repeats, tallies, job);
    if (tallies && !job_stopped(job)) {
        choose_runs(&search, &repeats, tallies);
        conclude(&search);
    }
    budget_free(tallies);
    repeats_free(&repeats);
    partition_free(&search.kinds);
    rows_free(&search.order);
    budget_free(search.kernels);
    budget_free(search.reach);
    budget_free(search.flagged);
}

#define SEQUENCE_COLUMNS "op_name input_shapes output_shapes " SWEEP_COLUMNS

/* With a trace it is checked again only if a data loader ran, which may explain the gaps. */
static void check_seq_host(Inspection *inspection) {
    Intervals loading = inspection->tier == TIER_TRACE ? host_events_loading(inspection) : (Intervals){0};
    if (inspection->activity->period == 0 ||
        (inspection->tier == TIER_TRACE && loading.count == 0 && !inspection->marking))
        verdict_skip(inspection, NULL);
    else
        search_runs(inspection, inspection->input, false, &loading);
    intervals_free(&loading);
}

#define KERNELS_IN_ORDER \
    { "kernels", "op_name task_duration stake input_shapes source", NULL, "task_start_time:asc" }
#define REPEATED_RUN(flagged)                                                                        \
    "The same run of {0} to {1} kernels comes more than {2} times, over more than {3} of the step, " \
    "with " flagged
#define REPEATED_RUN_LIMITS COUNT(3), COUNT(LONGEST_RUN), COUNT(5), PERCENT(1)

const Rule SEQ_HOST_RULE = {
    .id = "seq-host",
    .starts_first = true,
    .deepens = true,
    .reads = {.table = "kernels", .columns = SEQUENCE_COLUMNS},
    .check = check_seq_host,
    .fires_when = REPEATED_RUN("the kernels running for under {4} of its length. Gaps between steps, gaps of "
                               "{5} or more and the time in a data loader do not count"),
    .limits = {REPEATED_RUN_LIMITS, PERCENT(40), MS(10)},
    .stake = "the idle time inside those runs",
    .fix = {FIX_GAPS, "Fuse the runs of small kernels"},
    .needs = {TIMED_KERNELS},
    .advice = "Launching these costs more than running them. Batch or fuse them.",
    .remedies = REMEDY_COMPILE | REMEDY_GRAPHS,
    .exhibit = KERNELS_IN_ORDER,
};

static bool has_values(const Frame *frame, const char *name) {
    return frame_column(frame, name) && !column_is_all_null(frame_column(frame, name));
}

static void check_seq_mte(Inspection *inspection) {
    const Frame *frame = inspection->input;
    if (inspection_knows_cores(inspection) && inspection->activity->period > 0 &&
        has_values(frame, "aiv_time") && has_values(frame, "aiv_mte2_time") &&
        has_values(frame, "aiv_mte3_time"))
        search_runs(inspection, frame, true, NULL);
    else
        verdict_skip(inspection, NULL);
}

const Rule SEQ_MTE_RULE = {
    .id = "seq-mte",
    .starts_first = true,
    .only_on = VENDOR_ASCEND,
    .reads = {.table = "kernels",
              .columns = SEQUENCE_COLUMNS " aiv_time aiv_mte2_time aiv_mte3_time counter_fault"},
    .check = check_seq_mte,
    .fires_when = REPEATED_RUN("all on vector cores and moving data for over {4} of their time"),
    .limits = {REPEATED_RUN_LIMITS, PERCENT(80)},
    .stake = "half the time of those kernels",
    .fix = {FIX_KERNELS, "Fuse the runs that only move data"},
    .needs = {"pipe times", RECORD_PIPES},
    .advice = "Each passes its result to the next through device memory. Fuse them into one kernel.",
    .exhibit = KERNELS_IN_ORDER,
};

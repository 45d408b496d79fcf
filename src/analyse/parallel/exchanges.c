#include "analyse/parallel/exchanges.h"

#include "base/budget.h"
#include "model/kernel/collective_kind.h"
#include "model/tables/communication.h"
#include "model/tables/kernel_rules.h"
#include "query/sort.h"
#include "table/turns.h"

#define LISTED_COLUMNS "step op_name op_type group_name start_time duration size of_rank"

static const char *columns_for(const Profile *profile) {
    return profile_vendor(profile) == VENDOR_ASCEND ? LISTED_COLUMNS " " RECORDED_WAIT_COLUMNS
                                                    : LISTED_COLUMNS;
}

static void add_listed(Exchanges *exchanges, Job *job) {
    const Frame *frame = &exchanges->listed;
    const Column *steps = frame_column(frame, "step"), *starts = frame_column(frame, "start_time"),
                 *durations = frame_column(frame, "duration"), *sizes = frame_column(frame, "size"),
                 *types = frame_column(frame, "op_type"), *groups = frame_column(frame, "group_name"),
                 *transits = frame_column(frame, "transit_time"),
                 *syncs = frame_column(frame, "synchronization_time");
    Rows order = {frame->rows, NULL};
    if (frame->rows > 0 && sort_rows(&order, starts, false, job))
        exchanges->items = budget_alloc(order.count, sizeof(Exchange), job);
    for (size_t i = 0; exchanges->items && i < order.count; i++) {
        size_t row = rows_at(&order, i);
        int64_t duration = column_key(durations, row);
        exchanges->items[exchanges->count++] = (Exchange){
            column_key(steps, row),
            column_key(starts, row),
            duration,
            KEY_NULL,
            syncs ? recorded_wait(duration, column_key(transits, row), column_key(syncs, row)) : KEY_NULL,
            column_key(sizes, row),
            column_text(types, row),
            column_text(groups, row),
            NO_INDEX,
            (uint32_t)row};
    }
    rows_free(&order);
}

/* Where nothing measured it, the shortest send or receive is taken to have waited for nothing. */
static void estimate_waits(Exchanges *exchanges) {
    int64_t shortest = INT64_MAX;
    size_t count = 0;
    for (int round = 0; round < 2; round++) {
        for (Exchange *own = exchanges->items; own < exchanges->items + exchanges->count; own++) {
            if (own->duration < 0 || !operation_is_point_to_point(own->operation))
                continue;
            shortest = MIN(shortest, own->duration);
            count += round == 0;
            if (round == 1 && count > 1 && own->wait == KEY_NULL)
                own->wait = own->duration - shortest;
        }
    }
}

static bool settle(Exchanges *exchanges, const Profile *profile, Job *job) {
    estimate_waits(exchanges);
    if (exchanges->count > 0 && !job_stopped(job))
        mesh_read(&exchanges->mesh, profile, job);
    for (size_t i = 0; i < exchanges->count; i++)
        mesh_note_use(&exchanges->mesh, exchanges->items[i].group, exchanges->items[i].operation);
    mesh_settle(&exchanges->mesh);
    return !job_stopped(job);
}

bool exchanges_load_listed(Exchanges *exchanges, const Profile *profile, Table *collectives, Job *job) {
    *exchanges = (Exchanges){0};
    if (frame_open(&exchanges->listed, collectives, columns_for(profile), job))
        add_listed(exchanges, job);
    return settle(exchanges, profile, job);
}

/* `exposed` is NULL for all time. */
static void share_out(Exchanges *exchanges, const Intervals *exposed) {
    int64_t taken = 0;
    for (Exchange *own = exchanges->items; own < exchanges->items + exchanges->count; own++) {
        if (own->start < 0 || own->duration < 0)
            continue;
        Interval rest = {MAX(own->start, taken), MAX(own->start + own->duration, taken)};
        own->exposed = exposed ? intervals_within(exposed, rest) : interval_length(rest);
        taken = rest.end;
    }
}

/* The kernels take the place of what is listed, and keep its facts. */
static void join_kernels(Exchanges *exchanges, const Runs *runs, Job *job) {
    const Column *names = frame_column(&exchanges->kernels, "op_name"),
                 *steps = frame_column(&exchanges->kernels, "step"),
                 *listed_names = frame_column(&exchanges->listed, "op_name");
    Exchange *listed = exchanges->items;
    Turns turns = {0};
    for (size_t i = 0; i < exchanges->count; i++)
        if (column_text(listed_names, listed[i].listed))
            turns_add(
                &turns,
                (TurnKind){.name = column_find_text(names, column_text(listed_names, listed[i].listed))}, i,
                job);
    exchanges->items = NULL;
    exchanges->count = 0;
    Run run;
    for (size_t i = 0; i < runs->order.count; i++) {
        run_at(runs, i, &run);
        if (run.work != WORK_COMMUNICATION)
            continue;
        uint32_t at = turns_take(&turns, (TurnKind){.name = column_key(names, run.row)});
        Exchange own =
            at != NO_INDEX ? listed[at] : (Exchange){steps ? column_key(steps, run.row) : KEY_NULL,
                                                     .exposed = KEY_NULL,
                                                     .wait = KEY_NULL,
                                                     .size = KEY_NULL,
                                                     .operation = column_text(runs->operations, run.row),
                                                     .listed = NO_INDEX};
        own.start = column_key(runs->starts, run.row);
        own.duration = column_key(runs->durations, run.row);
        own.wait = MIN(own.wait, own.duration);
        own.kernel = (uint32_t)run.row;
        BUDGET_APPEND(exchanges->items, exchanges->count, job, own);
    }
    turns_free(&turns);
    budget_free(listed);
}

static void load_optional(const Profile *profile, const char *table, Scope scope, const char *columns,
                          Frame *frame, Job *job) {
    Job part = job_part(job);
    if (!catalog_offers(profile->catalog, table, profile->number, &part) ||
        !catalog_load(profile->catalog, table, scope, columns, frame, &part))
        frame_free(frame);
    job_free_optional(&part, NULL, NULL); /* its fault shows where it is read for itself */
}

/* Without kernels, only the vendor's sums can tell that nothing ran beside the collectives. */
static bool overlaps_nothing(const Profile *profile, Job *job) {
    Frame steps = {0};
    load_optional(profile, "steps", scope_whole(profile->number), "overlapped", &steps, job);
    const Column *overlapped = steps.rows > 0 ? frame_column(&steps, "overlapped") : NULL;
    bool nothing = overlapped && !overlapped->range.has_nulls && overlapped->range.max == 0;
    frame_free(&steps);
    return nothing;
}

bool exchanges_load(Exchanges *exchanges, const Profile *profile, Scope scope, Job *job) {
    *exchanges = (Exchanges){0};
    load_optional(profile, "kernels", scope, EXCHANGE_KERNEL_COLUMNS, &exchanges->kernels, job);
    load_optional(profile, "collectives", scope, columns_for(profile), &exchanges->listed, job);
    add_listed(exchanges, job);
    const Column *cores = exchanges->kernels.rows > 0 ? frame_column(&exchanges->kernels, "task_type") : NULL;
    if (cores && column_find_text(cores, COMMUNICATION) >= 0) {
        Runs runs;
        DeviceTime device = {.skips_idle = true};
        if (runs_open(&runs, &exchanges->kernels, job) && device_time_measure(&device, &runs, job)) {
            join_kernels(exchanges, &runs, job);
            share_out(exchanges, &device.exposed);
        }
        device_time_free(&device);
        runs_free(&runs);
    } else if (exchanges->count > 0 && overlaps_nothing(profile, job)) {
        share_out(exchanges, NULL);
    }
    return settle(exchanges, profile, job);
}

void exchanges_free(Exchanges *exchanges) {
    budget_free(exchanges->items);
    frame_free(&exchanges->kernels);
    frame_free(&exchanges->listed);
    mesh_free(&exchanges->mesh);
    *exchanges = (Exchanges){0};
}

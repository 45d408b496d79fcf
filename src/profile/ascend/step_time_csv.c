/* step_trace_time.csv: the vendor's own breakdown of each step, in microseconds. */
#include "opscope/profile/ascend/export_csv.h"
#include "opscope/profile/ascend/providers.h"

static const ColumnSpec COLUMNS[] = {
    {.name = "step", .unit = UNIT_ID},
    {.name = "device_id", .unit = UNIT_ID},
    {.name = "computing", .unit = UNIT_DURATION},
    {.name = "communication", .unit = UNIT_DURATION},
    {.name = "not_overlapped", .unit = UNIT_DURATION},
    {.name = "overlapped", .unit = UNIT_DURATION},
    {.name = "free", .unit = UNIT_DURATION},
    {.name = "stage", .unit = UNIT_DURATION},
    {.name = "bubble", .unit = UNIT_DURATION},
    {.name = "preparing", .unit = UNIT_DURATION},
};

static const Rename RENAMES[] = {{"not_overlapped", "communication(not_overlapped)"}};

static bool is_header(const Strings *titles);

static const ExportLayout LAYOUT = {"step",  {is_header, "\"Computing\" and \"Free\""},
                                    COLUMNS, COUNT_OF(COLUMNS),
                                    RENAMES, COUNT_OF(RENAMES),
                                    NULL,    NULL};

static bool is_header(const Strings *titles) {
    return titles_find(titles, &LAYOUT, "computing") >= 0 && titles_find(titles, &LAYOUT, "free") >= 0;
}

Table *step_time_csv_open(Profile *profile, const Source *source, const char *table, Job *job) {
    (void)table;
    return profile_own_rows(profile, source, export_csv_open(&source->files, &LAYOUT, false, job), job);
}

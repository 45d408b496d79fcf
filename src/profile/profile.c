#include "opscope/profile/profile.h"

#include <stdlib.h>

#include "opscope/profile/trace/trace.h"
#include "opscope/query/filter.h"
#include "opscope/table/compose.h"

bool devices_contain(const Devices *devices, int64_t id) {
    for (size_t i = 0; i < devices->count; i++)
        if (devices->ids[i] == id)
            return true;
    return false;
}

void devices_add(Devices *devices, int64_t id) {
    if (devices_contain(devices, id))
        return;
    ARRAY_APPEND(devices->ids, devices->count, id);
    for (size_t i = devices->count - 1; i > 0 && devices->ids[i - 1] > id; i--) {
        devices->ids[i] = devices->ids[i - 1];
        devices->ids[i - 1] = id;
    }
}

Profile *profile_new(const char *path, const char *kind) {
    Profile *profile = mem_alloc(1, sizeof *profile);
    *profile = (Profile){
        .path = mem_text(path), .kind = kind, .rank = KEY_NULL, .device = KEY_NULL, .chip_id = KEY_NULL};
    pthread_mutex_init(&profile->scene_lock, NULL);
    return profile;
}

void source_free(Source *source) {
    strings_free(&source->files);
    trace_cache_free(source->cache);
}

void profile_free(Profile *profile) {
    for (size_t i = 0; i < profile->source_count; i++)
        source_free(&profile->sources[i]);
    pthread_mutex_destroy(&profile->scene_lock);
    free(profile->sources);
    free(profile->scene.evidence);
    free(profile->name);
    free(profile->path);
    free(profile->host);
    free(profile->chip);
    free(profile->level);
    free(profile);
}

void profiles_free(Profiles *profiles) {
    for (size_t i = 0; i < profiles->count; i++)
        profile_free(profiles->items[i]);
    if (profiles->unselected)
        profiles_free(profiles->unselected);
    free(profiles->unselected);
    free(profiles->items);
    *profiles = (Profiles){0};
}

const Source *profile_source(const Profile *profile, const char *table) {
    for (size_t i = 0; i < profile->source_count; i++)
        if (source_yields(&profile->sources[i], table))
            return &profile->sources[i];
    return NULL;
}

const Source *profile_trace_source(const Profile *profile) {
    return profile_source(profile, "host_steps");
}

void profile_learn_text(char **fact, const char *value) {
    if (!*fact && value && *value)
        *fact = mem_text(value);
}

void profile_learn_id(int64_t *fact, int64_t value) {
    if (*fact == KEY_NULL && value >= 0 && value != UINT32_MAX)
        *fact = value;
}

Table *profile_own_rows(const Profile *profile, Table *table, Job *job) {
    if (!table || !profile->shares_files)
        return table;
    Frame frame;
    Rows rows;
    char *own = mem_format("device_id = %lld or device_id is null", (long long)profile->device);
    frame_init(&frame, table);
    Table *subset = filter_select(own, &frame, &rows, job) ? table_subset(table, rows) : NULL;
    if (!subset)
        rows_free(&rows);
    frame_free(&frame);
    table_release(table);
    free(own);
    return subset;
}

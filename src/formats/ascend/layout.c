/* The folders that msprof writes, and those in which a framework's profiler wraps them. */
#include "formats/ascend/layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define FRAMEWORK_OUTPUT "ASCEND_PROFILER_OUTPUT"
#define MSPROF_OUTPUT "mindstudio_profiler_output"
#define DEVICE_PARTS "data sqlite summary timeline"

static int64_t device_of_folder(const char *name) {
    int64_t device;
    const char *digits = name + (text_starts_with(name, "device_") ? strlen("device_") : strlen(name));
    return is_digit(*digits) && number_parse_integer(digits, &device) ? device : KEY_NULL;
}

/* Users also call folders device_0 to sort captures into; the profiler's own hold its files. */
static bool is_device_folder(const char *parent, const char *name) {
    if (device_of_folder(name) == KEY_NULL)
        return false;
    char *folder = path_join(parent, name);
    Listing listing;
    listing_read(&listing, folder);
    bool found = listing.folders.count + listing.files.count == 0;
    for (size_t i = 0; i < listing.folders.count; i++)
        found |= text_among(listing.folders.items[i], DEVICE_PARTS);
    for (size_t i = 0; i < listing.files.count; i++)
        found |= text_starts_with(listing.files.items[i], "info.json") ||
                 text_starts_with(listing.files.items[i], "start_info");
    listing_free(&listing);
    free(folder);
    return found;
}

static bool has_framework_suffix(const char *folder) {
    return text_ends_with(folder, "_ascend_pt") || text_ends_with(folder, "_ascend_ms");
}

/* PROF_<number>_<time>_<letters> */
static bool has_msprof_name(const char *name) {
    int length = 0;
    return strncasecmp(name, "PROF_", strlen("PROF_")) == 0 &&
           sscanf(name + strlen("PROF_"), "%*[0-9]_%*[0-9]_%*[0-9A-Za-z]%n", &length) == 0 && length > 0 &&
           !name[strlen("PROF_") + (size_t)length];
}

static bool is_framework_top(const char *folder, const Listing *listing) {
    size_t inner_captures = 0;
    bool holds_ranks = false;
    for (size_t i = 0; i < listing->folders.count; i++) {
        inner_captures += has_msprof_name(listing->folders.items[i]);
        holds_ranks |= has_framework_suffix(listing->folders.items[i]);
    }
    /* Without an export that joins them, several inner captures stand each for itself. */
    return strings_contain(&listing->folders, FRAMEWORK_OUTPUT) ||
           (has_framework_suffix(folder) && inner_captures <= 1 && !holds_ranks);
}

static bool is_msprof_top(const char *folder, const Listing *listing) {
    bool found = has_msprof_name(path_name(folder)) || strings_contain(&listing->folders, MSPROF_OUTPUT);
    for (size_t i = 0; !found && i < listing->folders.count; i++)
        found = is_device_folder(folder, listing->folders.items[i]);
    return found;
}

/* The deepest is PROF_x/device_N/sqlite, in a framework's folder. */
static bool is_msprof_part(const char *name, int depth) {
    if (depth > 1 && text_among(name, DEVICE_PARTS))
        return depth <= DEEPEST_PART;
    return depth < DEEPEST_PART &&
           (device_of_folder(name) != KEY_NULL || text_among(name, MSPROF_OUTPUT " host analyze"));
}

static bool is_framework_part(const char *name, int depth) {
    return (depth == 1 && (text_among(name, FRAMEWORK_OUTPUT " FRAMEWORK") || has_msprof_name(name))) ||
           is_msprof_part(name, depth);
}

const FolderLayout FRAMEWORK_LAYOUT = {is_framework_top, is_framework_part, device_of_folder, false};
const FolderLayout MSPROF_LAYOUT = {is_msprof_top, is_msprof_part, device_of_folder, true};

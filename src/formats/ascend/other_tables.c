#include "formats/ascend/other_tables.h"

#include <stdlib.h>

#include "base/path.h"
#include "formats/ascend/cluster/cluster.h"
#include "formats/ascend/export/plain_tables.h"
#include "table/compose.h"

/* The ranks of a job have the same tables, so of the databases of one name only so many are looked into. */
enum { DATABASES_SAMPLED = 4 };

typedef struct {
    TableKind kind;
    char *name; /* as offered */
    char *stem; /* as made from the file's */
    bool in_database;
} Other;

typedef struct {
    const Profiles *profiles;
    Strings clusters;
    Other **items;
    size_t count;
    Dict *stems;
    Strings sampled; /* the names of the databases looked into, without digits */
} OtherTables;

/* Its kernel CSV is `kernels` already, and each of MindSpore's own files has its analyser. */
static Strings files_of_profile(const Profile *profile) {
    Strings files = {0};
    const Source *kernels = profile_source(profile, "kernels");
    for (const Source *source = profile->sources; source < profile->sources + profile->source_count; source++)
        if (!source->flat && (source != kernels || !source->provider->only_kernels))
            for (size_t i = 0; i < source->files.count; i++)
                strings_add(&files, source->files.items[i]);
    return files;
}

static Strings files_of_folder(const char *folder) {
    Listing listing;
    listing_read(&listing, folder);
    Strings files = {0};
    for (size_t i = 0; i < listing.files.count; i++)
        strings_adopt(&files, path_join(folder, listing.files.items[i]));
    listing_free(&listing);
    return files;
}

/* Takes over `files`. NULL, without an error, when they do not hold the table. */
static Table *open_among(Strings files, const Other *other, Job *job) {
    char *inner = NULL;
    const char *database = other->in_database ? other_database_with(&files, other->stem, &inner, job) : NULL;
    Strings chosen = {0};
    if (!other->in_database)
        chosen = other_files_choose(&files, other->stem, job);
    Table *table = database           ? plain_db_open(database, inner, job)
                   : chosen.count > 0 ? plain_csv_open(&chosen, job)
                                      : NULL;
    strings_free(&chosen);
    strings_free(&files);
    free(inner);
    return table;
}

/* Takes over `files`. Their notices wait until the table is opened. */
static char *origin_among(Strings files, const Other *other) {
    Job quiet;
    job_init(&quiet, notices_new());
    char *inner = NULL;
    const char *database =
        other->in_database ? other_database_with(&files, other->stem, &inner, &quiet) : NULL;
    Strings chosen = {0};
    if (!other->in_database)
        chosen = other_files_choose(&files, other->stem, &quiet);
    char *origin = database ? mem_format("%s in %s", inner, path_name(database)) : files_origin(&chosen);
    strings_free(&chosen);
    strings_free(&files);
    free(inner);
    notices_free(quiet.notices);
    job_free(&quiet);
    return origin;
}

static const Profile *profile_of(const TableRequest *request) {
    return ((const OtherTables *)request->context)->profiles->items[request->scope.profile];
}

static char *origin_in_profile(const TableRequest *request, Job *job) {
    (void)job;
    return origin_among(files_of_profile(profile_of(request)), request->kind->detail);
}

static Table *open_in_profile(const TableRequest *request, Job *job) {
    const Profile *profile = profile_of(request);
    Table *table = open_among(files_of_profile(profile), request->kind->detail, job);
    if (!table && !job_stopped(job))
        job_set_error(job, ERROR_NO_DATA, "%s: none of its files holds %s", profile->name,
                      request->kind->name);
    return profile_own_rows(profile, NULL, table, job);
}

static char *origin_in_clusters(const TableRequest *request, Job *job) {
    (void)job;
    const Strings *folders = &((const OtherTables *)request->context)->clusters;
    char *origin = NULL;
    for (size_t i = 0; !origin && i < folders->count; i++)
        origin = origin_among(files_of_folder(folders->items[i]), request->kind->detail);
    return origin;
}

static Table *open_in_clusters(const TableRequest *request, Job *job) {
    const Strings *folders = &((const OtherTables *)request->context)->clusters;
    UnionPart *parts = mem_alloc(folders->count, sizeof *parts);
    size_t count = 0;
    for (size_t i = 0; i < folders->count && !job_stopped(job); i++) {
        Table *part = open_among(files_of_folder(folders->items[i]), request->kind->detail, job);
        if (part)
            parts[count++] = (UnionPart){part, folders->items[i], KEY_NULL};
    }
    if (count == 0)
        job_set_error(job, ERROR_NO_DATA, "the file of %s is gone", request->kind->name);
    Table *table = job_stopped(job) ? NULL : table_union(parts, count, count > 1);
    for (size_t i = 0; i < count; i++)
        table_release(parts[i].table);
    free(parts);
    return table;
}

static void offer(OtherTables *tables, Catalog *catalog, const char *stem, bool in_database, bool of_job,
                  Job *job) {
    size_t known = dict_size(tables->stems);
    char *key = mem_format("%s.%d", stem, in_database);
    dict_intern(tables->stems, slice_of(key), job);
    free(key);
    if (dict_size(tables->stems) == known)
        return;
    Other *other = MEM_NEW(Other, .name = mem_text(stem), .stem = mem_text(stem), .in_database = in_database);
    while (catalog_kind(catalog, other->name))
        mem_replace(&other->name, mem_format("%s_%s", other->name, in_database ? "db" : "csv"));
    other->kind = (TableKind){.name = other->name,
                              .help = plain_table_help(stem),
                              .flags = TABLE_UNAUDITED | (of_job ? TABLE_OF_JOB : 0),
                              .open = of_job ? open_in_clusters : open_in_profile,
                              .origin = of_job ? origin_in_clusters : origin_in_profile,
                              .detail = other};
    ARRAY_APPEND(tables->items, tables->count, other);
    catalog_register(catalog, &other->kind, 1, tables);
}

static bool joins_sample(OtherTables *tables, const char *path) {
    Buffer name = {0};
    for (const char *at = path_name(path); *at; at++)
        if (!is_digit(*at))
            buffer_add_char(&name, *at);
    size_t seen = 0;
    for (size_t i = 0; i < tables->sampled.count; i++)
        seen += text_equal(tables->sampled.items[i], buffer_text(&name));
    if (seen < DATABASES_SAMPLED)
        strings_add(&tables->sampled, buffer_text(&name));
    buffer_free(&name);
    return seen < DATABASES_SAMPLED;
}

/* Takes over `files`. */
static void offer_files(OtherTables *tables, Catalog *catalog, Strings files, bool of_job, Job *job) {
    for (size_t i = 0; i < files.count && !job_stopped(job); i++) {
        char *kind = other_file_kind(files.items[i]);
        Strings names = {0};
        if (kind && !text_ends_with(kind, "_"))
            offer(tables, catalog, kind, false, of_job, job);
        else if (kind && joins_sample(tables, files.items[i]))
            other_database_names(files.items[i], &names, NULL, job);
        strings_sort(&names);
        for (size_t name = 0; name < names.count; name++)
            offer(tables, catalog, names.items[name], true, of_job, job);
        strings_free(&names);
        free(kind);
    }
    strings_free(&files);
}

static void release_tables(void *state) {
    OtherTables *tables = state;
    for (size_t i = 0; i < tables->count; i++) {
        free(tables->items[i]->name);
        free(tables->items[i]->stem);
        free(tables->items[i]);
    }
    strings_free(&tables->clusters);
    strings_free(&tables->sampled);
    dict_release(tables->stems);
    free(tables->items);
    free(tables);
}

void other_tables_register(Profiles *profiles, Catalog *catalog, Job *job) {
    OtherTables *tables = MEM_NEW(OtherTables, profiles, cluster_folders(profiles), .stems = dict_new());
    for (size_t i = 0; i < profiles->count; i++)
        if (profile_vendor(profiles->items[i]) == VENDOR_ASCEND && !profiles->items[i]->format->of_job)
            offer_files(tables, catalog, files_of_profile(profiles->items[i]), false, job);
    /* A cluster's table is another than a rank's of the same name. */
    dict_release(tables->stems);
    tables->stems = dict_new();
    for (size_t i = 0; i < tables->clusters.count; i++)
        offer_files(tables, catalog, files_of_folder(tables->clusters.items[i]), true, job);
    catalog_own(catalog, tables, release_tables);
}

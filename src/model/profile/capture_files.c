#include "model/profile/capture_files.h"

#include <stdlib.h>

#include "base/path.h"
#include "base/pattern.h"
#include "model/trace/graph_captures.h"
#include "model/trace/parts.h"
#include "read/stream.h"

/* vLLM's, and SGLang's. */
static const char *const FOLDERS[] = {"capture_traces", "graph_capture_profile"};
/* From such a folder to a trace, and from a trace up to the folder that holds such a one. */
enum { DEEPEST = 3 };

static bool has_capture_name(const char *path) {
    return text_starts_with(path_name(path), "graph_capture_rank") ||
           text_starts_with(path_name(path), "cuda_graph_capture-");
}

/* The folder whose profiles it serves, or NULL. */
static char *home_of(const char *path) {
    char *at = path_resolve(path), *home = has_capture_name(path) ? path_parent(at) : NULL;
    for (int depth = 0; depth < DEEPEST; depth++) {
        mem_replace(&at, path_parent(at));
        for (size_t i = 0; i < COUNT_OF(FOLDERS); i++)
            if (text_equal(path_name(at), FOLDERS[i]))
                mem_replace(&home, path_parent(at));
    }
    free(at);
    return home;
}

bool path_is_capture(const char *path) {
    char *home = strstr(path, "capture") ? home_of(path) : NULL;
    bool is_capture = home != NULL;
    free(home);
    return is_capture;
}

bool capture_serves(const char *path, const char *profile) {
    char *home = home_of(path), *resolved = path_resolve(profile);
    bool serves = home && path_is_within(resolved, home);
    free(home);
    free(resolved);
    return serves;
}

typedef struct {
    char *path;
    int64_t rank, size; /* KEY_NULL when unknown */
} CaptureFile;

typedef struct {
    const Source *source;
    Pattern *name, *rank, *size;
    CaptureFile *files;
    size_t count;
    Job *job;
} Search;

static int64_t number_in(Pattern *pattern, Slice text, Job *job) {
    return pattern_match(pattern, text, job) ? strtoll(pattern_group(pattern, "it").bytes, NULL, 10)
                                             : KEY_NULL;
}

static void list_folder(Search *search, const char *folder, int depth, bool by_name) {
    Listing listing;
    listing_read(&listing, folder);
    for (size_t i = 0; i < listing.files.count; i++) {
        const char *name = listing.files.items[i];
        if ((by_name && !has_capture_name(name)) || !pattern_match(search->name, slice_of(name), search->job))
            continue;
        char *path = path_join(folder, name);
        CaptureFile file = {path, number_in(search->rank, slice_of(depth > 1 ? path : name), search->job),
                            number_in(search->size, slice_of(name), search->job)};
        ARRAY_APPEND(search->files, search->count, file);
    }
    for (size_t i = 0; !by_name && depth < DEEPEST && i < listing.folders.count; i++) {
        char *inner = path_join(folder, listing.folders.items[i]);
        list_folder(search, inner, depth + 1, false);
        free(inner);
    }
    listing_free(&listing);
}

/* The nearest folder that has any gives them. */
static void list_files(Search *search) {
    char *folder = path_resolve(search->source->files.items[0]);
    for (int up = 0; up < DEEPEST && search->count == 0; up++) {
        mem_replace(&folder, path_parent(folder));
        if (up == 0)
            list_folder(search, folder, 0, true);
        for (size_t i = 0; i < COUNT_OF(FOLDERS); i++) {
            char *inner = path_join(folder, FOLDERS[i]);
            list_folder(search, inner, 1, false);
            free(inner);
        }
    }
    free(folder);
}

/* An engine may record its capture on one rank only, which then stands for all. */
static int64_t choose_rank(const Search *search, const Trace *trace) {
    /* Discovery may learn the rank from this very reading. */
    int64_t own = trace->parts && trace->parts->header_rank != KEY_NULL ? trace->parts->header_rank
                                                                        : search->source->rank;
    int64_t lowest = KEY_NULL;
    for (const CaptureFile *file = search->files; file < search->files + search->count; file++) {
        if (file->rank != KEY_NULL && file->rank == own)
            return file->rank;
        if (file->rank != KEY_NULL && (lowest == KEY_NULL || file->rank < lowest))
            lowest = file->rank;
    }
    return lowest;
}

/* That of the first mark near the top of the file. */
static int64_t peek_size(const char *path, Job *job) {
    enum { HEAD_BYTES = 1 << 20 };
    Job part = job_part(job);
    Input input;
    Stream stream = {0};
    Pattern *mark = pattern_new("\"capture_(?<it>\\d{1,9})_[A-Z_]+\"", 0, ERROR_USAGE, &part);
    bool opened = input_open(&input, path, &part) && stream_open(&stream, &input, &part) &&
                  stream_advance(&stream, 0, HEAD_BYTES, &part);
    int64_t size = opened && mark ? number_in(mark, (Slice){stream.window.bytes, stream.window.length}, &part)
                                  : KEY_NULL;
    stream_close(&stream);
    input_free(&input);
    pattern_free(mark);
    job_free_probe(&part);
    return size;
}

/* An engine captures some fifty sizes, each in a large trace. Only those that a replay was padded to are
 * read. */
static bool is_needed(const int64_t *sizes, size_t count, int64_t size, const Trace *trace,
                      const Rows *replayed) {
    int64_t below = 0, largest = 0;
    for (size_t i = 0; i < count; i++) {
        below = sizes[i] < size ? MAX(below, sizes[i]) : below;
        largest = MAX(largest, sizes[i]);
    }
    for (size_t i = 0; size != KEY_NULL && i < replayed->count; i++) {
        const DeviceTask *task = &trace->tasks[replayed->index[i]];
        if (i > 0 && task->launch == trace->tasks[replayed->index[i - 1]].launch)
            continue;
        int64_t own = replayed_size(trace, task);
        if (own == KEY_NULL || (own > below && (own <= size || size == largest)))
            return true;
    }
    return size == KEY_NULL;
}

static void read_capture(GraphCaptures *captures, Trace *trace, const Source *like, CaptureFile *file,
                         Job *job) {
    Source source = {like->provider, .device = KEY_NULL};
    strings_add(&source.files, file->path);
    Trace *capture = trace_new();
    dict_release(capture->texts);
    capture->texts = dict_hold(trace->texts);
    /* Its own flaws only lessen what matches, and that is noted. */
    Notices *unsaid = notices_new();
    Job part = job_part(job);
    part.notices = unsaid;
    if (like->provider->read_trace(&source, capture, &part) && trace_link(capture, file->path, &part))
        graph_captures_add(captures, trace, capture, file->size, &part);
    part.notices = job->notices;
    job_free_optional(&part, file->path, "the kernels of graphs do without this capture");
    notices_free(unsaid);
    trace_release(capture);
    strings_free(&source.files);
}

static void read_captures(GraphCaptures *captures, Trace *trace, const Search *search, const Rows *replayed) {
    enum { FEW_FILES = 3 }; /* each may then hold many sizes */
    int64_t rank = choose_rank(search, trace), *sizes = mem_alloc(search->count, sizeof *sizes);
    for (size_t i = 0; i < search->count && !job_stopped(search->job); i++) {
        const CaptureFile *file = &search->files[i];
        sizes[i] = file->rank != rank       ? KEY_NULL
                   : file->size != KEY_NULL ? file->size
                                            : peek_size(file->path, search->job);
    }
    for (size_t i = 0; i < search->count && !job_stopped(search->job); i++)
        if ((search->files[i].rank == rank || search->files[i].rank == KEY_NULL) &&
            (search->count <= FEW_FILES || is_needed(sizes, search->count, sizes[i], trace, replayed)))
            read_capture(captures, trace, search->source, &search->files[i], search->job);
    free(sizes);
}

static void find_captures(GraphCaptures *captures, Trace *trace, const Source *source, const Rows *replayed,
                          Job *job) {
    const Provider *provider = source->provider;
    const char *names = provider->file_pattern ? provider->file_pattern : provider->renamed_pattern;
    Search search = {
        source, pattern_new(names ? names : "", PATTERN_WHOLE | PATTERN_ANY_CASE, ERROR_USAGE, job),
        pattern_new("(?i).*(?<![a-z])(?:rank|tp)[-_]?(?<it>\\d{1,9})(?!\\d)", 0, ERROR_USAGE, job),
        pattern_new("_bs_(?<it>\\d{1,9})(?!\\d)", 0, ERROR_USAGE, job), .job = job};
    if (!job_stopped(job) && !path_is_capture(source->files.items[0]))
        list_files(&search);
    if (search.count > 0)
        read_captures(captures, trace, &search, replayed);
    for (size_t i = 0; i < search.count; i++)
        free(search.files[i].path);
    free(search.files);
    pattern_free(search.name);
    pattern_free(search.rank);
    pattern_free(search.size);
}

bool trace_adopt_captures(Trace *trace, const Source *source, Job *job) {
    Rows replayed = trace_replayed_kernels(trace, job);
    GraphCaptures captures = {0};
    if (replayed.count > 0) {
        graph_captures_add(&captures, trace, trace, KEY_NULL, job);
        find_captures(&captures, trace, source, &replayed, job);
    }
    if (replayed.count > 0 && !job_stopped(job))
        graph_captures_adopt(&captures, trace, &replayed, source->files.items[0], job);
    graph_captures_free(&captures);
    rows_free(&replayed);
    return !job_stopped(job);
}

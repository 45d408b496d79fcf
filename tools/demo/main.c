/*
 * opscope-demo writes a synthetic torch_npu training profile, as a demo and as a test fixture:
 *
 *     opscope-demo /tmp/demo --ranks 4 --steps 8
 *
 * The same arguments give the same bytes. Steps are written one at a time, so memory does not grow with
 * their number. Standard output has one line of totals per rank, the same with or without the trace.
 * --no-trace leaves only the kernel table: the memory and communication files go too.
 */
#include "communication_json.h"
#include "kernel_csv.h"
#include "memory_csv.h"
#include "rank_info.h"
#include "source.h"
#include "trace_json.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USAGE "usage: opscope-demo DIR [--ranks N] [--steps N] [--no-trace]\n"

enum { EXIT_USAGE = 2, MAX_STEPS = 100000 };

typedef struct {
    const char *folder;
    int rank_count;
    int step_count;
    bool with_trace;
} Options;

typedef struct {
    KernelCsv csv;
    TraceJson trace;
    MemoryCsv memory;
    CommunicationJson communication;
} RankFiles;

static _Noreturn void fail_usage(const char *problem, const char *argument) {
    fprintf(stderr, "opscope-demo: %s%s\n" USAGE, problem, argument);
    exit(EXIT_USAGE);
}

/* `text` is NULL when the option was the last argument. */
static int parse_count(const char *option, const char *text, int maximum) {
    char *end = NULL;
    long count = text ? strtol(text, &end, 10) : 0;
    if (count < 1 || count > maximum || *end != '\0') {
        char problem[64];
        snprintf(problem, sizeof problem, "expected a number from 1 to %d after ", maximum);
        fail_usage(problem, option);
    }
    return (int)count;
}

static Options parse_options(int argc, char **argv) {
    Options options = {.rank_count = 2, .step_count = 4, .with_trace = true};
    for (int i = 1; i < argc; i++) {
        const char *argument = argv[i];
        if (strcmp(argument, "--ranks") == 0)
            options.rank_count = parse_count(argument, argv[++i], MAX_RANKS);
        else if (strcmp(argument, "--steps") == 0)
            options.step_count = parse_count(argument, argv[++i], MAX_STEPS);
        else if (strcmp(argument, "--no-trace") == 0)
            options.with_trace = false;
        else if (argument[0] == '-' || options.folder)
            fail_usage("unexpected argument: ", argument);
        else
            options.folder = argument;
    }
    if (!options.folder || options.folder[0] == '\0')
        fail_usage("no folder given", "");
    return options;
}

/* Files left by an earlier run would not match the new kernel table. */
static void remove_old_files(const char *folder) {
    static const char *const names[] = {TRACE_FILE_NAME, SAMPLES_FILE_NAME, BLOCKS_FILE_NAME,
                                        COLLECTIVES_FILE_NAME, MATRIX_FILE_NAME};
    for (size_t i = 0; i < COUNT(names); i++) {
        char path[PATH_MAX];
        output_path(path, "%s/%s", folder, names[i]);
        if (unlink(path) != 0 && errno != ENOENT)
            output_fail(path, strerror(errno));
    }
}

static void open_rank(RankFiles *files, const Options *options, const char *root, int rank) {
    char rank_folder[PATH_MAX], export_folder[PATH_MAX];
    output_path(rank_folder, "%s/synthetic_rank%d_ascend_pt", root, rank);
    output_path(export_folder, "%s/ASCEND_PROFILER_OUTPUT", rank_folder);
    int device = rank % DEVICES_PER_HOST;
    rank_info_write(rank_folder, rank, options->rank_count, options->step_count);
    kernel_csv_open(&files->csv, export_folder, device);
    if (options->with_trace) {
        trace_json_open(&files->trace, export_folder, root, rank, device);
        memory_csv_open(&files->memory, export_folder, device);
        communication_json_open(&files->communication, export_folder, rank, options->rank_count);
    } else {
        remove_old_files(export_folder);
    }
}

static void close_rank(RankFiles *files, const Options *options, int rank) {
    output_close(&files->csv.output);
    if (options->with_trace) {
        trace_json_close(&files->trace);
        memory_csv_close(&files->memory);
        communication_json_close(&files->communication);
    }
    const Tally *tally = &files->csv.tally;
    printf("rank=%d kernels=%" PRId64 " total_ns=%" PRId64 " compute_ns=%" PRId64 " with_own_stack=%" PRId64
           " with_forward_stack=%" PRId64 "\n",
           rank, tally->kernels, tally->total_ns, tally->compute_ns, tally->with_own_stack,
           tally->with_forward_stack);
}

int main(int argc, char **argv) {
    /* Static for their size. */
    static RankFiles files[MAX_RANKS];
    static Step step;
    static char root[PATH_MAX];

    const Options options = parse_options(argc, argv);
    source_write(options.folder);
    if (!realpath(options.folder, root))
        output_fail(options.folder, strerror(errno));
    for (int rank = 0; rank < options.rank_count; rank++)
        open_rank(&files[rank], &options, root, rank);

    Job job;
    schedule_init(&job, options.rank_count);
    for (int i = 0; i < options.step_count; i++) {
        schedule_next_step(&job, &step);
        for (int rank = 0; rank < options.rank_count; rank++) {
            schedule_rank(&job, rank, &step);
            kernel_csv_write_step(&files[rank].csv, &step);
            if (options.with_trace) {
                trace_json_write_step(&files[rank].trace, &step);
                memory_csv_write_step(&files[rank].memory, &step);
                communication_json_write_step(&files[rank].communication, &step);
            }
        }
    }

    for (int rank = 0; rank < options.rank_count; rank++)
        close_rank(&files[rank], &options, rank);
    output_check(&(Output){stdout, "standard output"});
    return EXIT_SUCCESS;
}

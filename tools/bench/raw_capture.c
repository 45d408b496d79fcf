/* Writes a synthetic raw msprof capture of chip 5 at level 1, with shapes and counters:
 *
 *     opscope-raw-capture DIR KERNELS
 *
 * The kernels alternate between two streams and two host threads, so neither side's records are in order. */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { TYPES = 200, SHAPES = 5000, STREAMS = 2, FLIP_TASK = 98, NODE_LEVEL = 10000, RUNTIME_LEVEL = 5000 };
enum { STARS, COUNTERS, TS_TRACK, API, TASKS, NODES, TENSORS, FILE_COUNT };

static const char *const FILES[FILE_COUNT] = {
    "device_0/data/stars_soc.data.0",        "device_0/data/ffts_profile.data.0",
    "device_0/data/ts_track.data.0",         "host/data/aging.api_event.data",
    "host/data/aging.compact.task_track",    "host/data/aging.compact.node_basic_info",
    "host/data/aging.additional.tensor_info"};

static const char *top;

static _Noreturn void fail(const char *name) {
    fprintf(stderr, "opscope-raw-capture: %s: %s\n", name, strerror(errno));
    exit(1);
}

/* Valid until the next call. */
static const char *path_of(const char *name, const char *ending) {
    static char path[4096];
    snprintf(path, sizeof path, "%s/%s%s", top, name, ending);
    return path;
}

static FILE *create(const char *name, const char *ending) {
    FILE *file = fopen(path_of(name, ending), "w");
    if (!file)
        fail(name);
    return file;
}

static void finish(FILE *file, const char *name) {
    if (ferror(file) || fclose(file) != 0)
        fail(name);
}

static void finish_slice(FILE *file, const char *name) {
    FILE *done = create(name, ".slice_0.done");
    fprintf(done, "filesize:%ld\n", ftell(file));
    finish(done, name);
    finish(file, name);
}

static void write_text(const char *name, const char *text) {
    FILE *file = create(name, "");
    fputs(text, file);
    finish(file, name);
}

typedef struct {
    size_t at, size;
    uint64_t value;
} Field;

/* The fields end with one of size 0. */
static void write_record(FILE *file, size_t size, const Field *fields) {
    unsigned char record[256] = {0};
    for (; fields->size > 0; fields++)
        for (size_t i = 0; i < fields->size; i++)
            record[fields->at + i] = (unsigned char)(fields->value >> 8 * i);
    fwrite(record, size, 1, file);
}

#define RECORD(file, size, ...) write_record(file, size, (Field[]){__VA_ARGS__, {0}})
#define HOST_HEAD(level, ticks)                      \
    {0, 2, 0x5A5A}, {2, 2, level}, {8, 4, stream}, { \
        16, 8, ticks                                 \
    }
#define STARS_HEAD(head)                            \
    {0, 2, head}, {2, 2, 0x6BD3}, {4, 2, stream}, { \
        6, 2, task                                  \
    }

static void write_kernel(FILE *const *files, uint64_t index) {
    uint64_t stream = index % STREAMS, task = index / STREAMS % 65536, host = 1000 + index * 100;
    uint64_t name = 1 + index * 7 % TYPES, start = 2000 + index * 500, length = 100 + index * 31 % 700;
    if (task == 0 && index >= STREAMS) {
        RECORD(files[TASKS], 64, HOST_HEAD(RUNTIME_LEVEL, host - 1), {26, 2, stream}, {32, 8, FLIP_TASK});
        RECORD(files[TS_TRACK], 40, {1, 1, 14}, {2, 2, 40}, {8, 8, start - 1}, {16, 2, stream});
    }
    RECORD(files[API], 40, HOST_HEAD(NODE_LEVEL, host), {24, 8, host + 50}, {32, 8, name});
    RECORD(files[TASKS], 64, HOST_HEAD(RUNTIME_LEVEL, host + 10), {26, 2, stream}, {28, 2, task});
    RECORD(files[NODES], 64, HOST_HEAD(NODE_LEVEL, host + 20), {24, 8, name}, {36, 8, name}, {44, 4, 20});
    RECORD(files[TENSORS], 256, HOST_HEAD(NODE_LEVEL, host + 30), {24, 8, name}, {32, 4, 2},
           {48, 4, 1 + index % SHAPES}, {80, 4, 1}, {92, 4, 64});
    RECORD(files[STARS], 64, STARS_HEAD((2 * index % 16) << 6), {8, 8, start});
    RECORD(files[STARS], 64, STARS_HEAD(((2 * index + 1) % 16) << 6 | 1), {8, 8, start + length});
    RECORD(files[COUNTERS], 128, STARS_HEAD(40), {32, 8, length * 600}, {48, 8, length * (index % 600)});
}

static void write_dictionaries(void) {
    static const char HASHES[] = "host/data/unaging.additional.hash_dic",
                      TYPE_NAMES[] = "host/data/unaging.additional.type_info_dic";
    FILE *hashes = create(HASHES, ".slice_0"), *type_names = create(TYPE_NAMES, ".slice_0");
    for (int i = 1; i <= TYPES; i++)
        fprintf(hashes, "%d:SyntheticOp%d\n", i, i);
    fprintf(type_names, "5000_0:KERNEL_AICORE\n5000_%d:FLIP_TASK\n", FLIP_TASK);
    finish_slice(hashes, HASHES);
    finish_slice(type_names, TYPE_NAMES);
}

int main(int argc, char **argv) {
    static const char *const FOLDERS[] = {"", "host", "host/data", "device_0", "device_0/data"};
    if (argc != 3) {
        fputs("usage: opscope-raw-capture DIR KERNELS\n", stderr);
        return 2;
    }
    top = argv[1];
    for (size_t i = 0; i < sizeof FOLDERS / sizeof *FOLDERS; i++)
        if (mkdir(path_of(FOLDERS[i], ""), 0777) != 0 && errno != EEXIST)
            fail(top);
    write_text(
        "device_0/info.json.0",
        "{\"hostname\": \"synthetic\", \"platform_version\": \"5\", \"drvVersion\": 467992, \"DeviceInfo\": "
        "[{\"ai_core_num\": 20, \"aiv_num\": 40, \"hwts_frequency\": \"49.999001\", \"aic_frequency\": "
        "\"1650\"}]}");
    write_text("device_0/sample.json",
               "{\"prof_level\": \"l1\", \"ai_core_profiling_events\": \"0x416,0x9\"}");
    write_text("device_0/start_info.0",
               "{\"collectionTimeBegin\": \"1700000000000000\", \"clockMonotonicRaw\": \"0\"}");
    write_text("device_0/host_start.log.0", "clock_monotonic_raw: 0\n");
    write_text("device_0/dev_start.log.0", "cntvct: 0\n");
    write_dictionaries();
    FILE *files[FILE_COUNT];
    for (size_t i = 0; i < FILE_COUNT; i++)
        files[i] = create(FILES[i], ".slice_0");
    for (uint64_t i = 0, count = strtoull(argv[2], NULL, 10); i < count; i++)
        write_kernel(files, i);
    for (size_t i = 0; i < FILE_COUNT; i++)
        finish_slice(files[i], FILES[i]);
    return 0;
}

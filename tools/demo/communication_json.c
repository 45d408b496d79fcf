#include "communication_json.h"

#include <stdbool.h>
#include <string.h>

#define GROUP_HASH "4170000000000000417"

/* Prints nanoseconds as milliseconds, or bytes as this file's MB of 10^6. */
#define MICRO_FORMAT "%" PRId64 ".%06" PRId64
#define MICRO(value) (value) / 1000000, (value) % 1000000

#define TRANSFER_FORMAT "\"Transit Size(MB)\": " MICRO_FORMAT ", \"Transit Time(ms)\": " MICRO_FORMAT

void communication_json_open(CommunicationJson *json, const char *folder, int rank, int rank_count) {
    *json = (CommunicationJson){.rank = rank, .rank_count = rank_count};
    output_open(&json->collectives, folder, COLLECTIVES_FILE_NAME);
    output_open(&json->matrix, folder, MATRIX_FILE_NAME);
}

static int next_rank(const CommunicationJson *json) {
    return (json->rank + 1) % json->rank_count;
}

static const char *transport(const CommunicationJson *json) {
    return device_link(json->rank, next_rank(json));
}

static void write_collective(const CommunicationJson *json, const Task *task, int64_t bytes) {
    FILE *stream = json->collectives.stream;
    int64_t elapsed_ns = task->cost.duration_ns, transit_ns = task->cost.load_ns, wait_ns = task->wait_ns;
    fprintf(stream,
            "\n\"%s@" GROUP_HASH "\": {\"Communication Time Info\": {\"Start Timestamp(us)\": " MILLI_FORMAT
            ", \"Elapse Time(ms)\": " MICRO_FORMAT ", \"Transit Time(ms)\": " MICRO_FORMAT
            ", \"Wait Time(ms)\": " MICRO_FORMAT ", \"Synchronization Time(ms)\": " MICRO_FORMAT
            ", \"Idle Time(ms)\": " MICRO_FORMAT
            "}, \"Communication Bandwidth Info\": {\"%s\": {" TRANSFER_FORMAT "}",
            task->name, MILLI(task->start_ns), MICRO(elapsed_ns), MICRO(transit_ns), MICRO(wait_ns),
            MICRO(wait_ns), MICRO(elapsed_ns - transit_ns - wait_ns), transport(json), MICRO(bytes),
            MICRO(transit_ns));
    if (strcmp(transport(json), "HCCS") == 0)
        fprintf(stream, ", \"SDMA\": {" TRANSFER_FORMAT "}", MICRO(bytes), MICRO(transit_ns));
    fputs("}}", stream);
}

static void open_step(const Output *output, int number) {
    fprintf(output->stream, "%s\"step%d\": {\"p2p\": {}, \"collective\": {",
            number == FIRST_STEP ? "{" : ",\n", number);
}

void communication_json_write_step(CommunicationJson *json, const Step *step) {
    int64_t total_bytes = 0, total_ns = 0;
    bool first = true;
    open_step(&json->collectives, step->number);
    for (const Task *task = step->tasks; task < step->tasks + step->task_count; task++) {
        if (task->launcher->row->core != COLLECTIVE)
            continue;
        int64_t bytes = device_read_bytes(task->launcher->row, json->rank_count);
        fputs(first ? "" : ",", json->collectives.stream);
        write_collective(json, task, bytes);
        first = false;
        total_bytes += bytes;
        total_ns += task->cost.load_ns;
    }
    fputs("}}", json->collectives.stream);
    open_step(&json->matrix, step->number);
    fprintf(json->matrix.stream,
            "\"allreduce-total@" GROUP_HASH "\": {\"%d-%d\": {\"Transport Type\": \"%s\", " TRANSFER_FORMAT
            "}}}}",
            json->rank, next_rank(json), transport(json), MICRO(total_bytes), MICRO(total_ns));
}

void communication_json_close(CommunicationJson *json) {
    fputs("}\n", json->collectives.stream);
    fputs("}\n", json->matrix.stream);
    output_close(&json->collectives);
    output_close(&json->matrix);
}

#include "kernel_csv.h"

#include <string.h>
#include <sys/param.h>

static const char common_titles[] = "Device_id,Model ID,Task ID,Stream ID,Name,Type,OP State,"
                                    "Accelerator Core,Start Time(us),Duration(us),Wait Time(us),Block Dim";

/* The columns that read N/A for a collective. */
static const char compute_titles[] =
    ",Mix Block Dim,HF32 Eligible,Input Shapes,Input Data Types,Input Formats,Output Shapes,"
    "Output Data Types,Output Formats,Context ID,aicore_time(us),aic_total_cycles,aic_mac_time(us),"
    "aic_mac_ratio,aic_scalar_time(us),aic_scalar_ratio,aic_mte1_time(us),aic_mte1_ratio,aic_mte2_time(us),"
    "aic_mte2_ratio,aic_fixpipe_time(us),aic_fixpipe_ratio,aic_icache_miss_rate,aiv_time(us),"
    "aiv_total_cycles,aiv_vec_time(us),aiv_vec_ratio,aiv_scalar_time(us),aiv_scalar_ratio,aiv_mte2_time(us),"
    "aiv_mte2_ratio,aiv_mte3_time(us),aiv_mte3_ratio,aiv_icache_miss_rate,cube_utilization(%)";

void kernel_csv_open(KernelCsv *csv, const char *folder, int device, bool marks_steps) {
    *csv = (KernelCsv){.device = device, .marks_steps = marks_steps};
    output_open(&csv->output, folder, "kernel_details.csv");
    fprintf(csv->output.stream, "%s%s%s\r\n", marks_steps ? "Step Id," : "", common_titles, compute_titles);
}

/* Three cells: shapes (quoted twice), data types and formats. */
static void write_tensors(FILE *stream, const Tensor tensors[MAX_TENSORS]) {
    size_t count = tensor_count(tensors);
    fputs(",\"\"\"", stream);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ";" : "", stream);
        for (size_t k = 0; k < MAX_DIMENSIONS && tensors[i].dimensions[k]; k++)
            fprintf(stream, "%s%" PRId32, k ? "," : "", tensors[i].dimensions[k]);
    }
    fputs("\"\"\",", stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%s%s", i ? ";" : "", tensors[i].type->name);
    fputc(',', stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%s%s", i ? ";" : "", tensors[i].is_fractal ? "FRACTAL_NZ" : "ND");
}

/* The counters of the cube or the vector unit: time, cycles, time and ratio per pipe, cache miss rate. */
static void write_unit(FILE *stream, int blocks, int64_t active_ns, const int64_t *pipe_ns, size_t pipes) {
    if (blocks == 0) {
        fputs(",0.0,0", stream);
        for (size_t i = 0; i < 2 * pipes + 1; i++)
            fputs(",0.0", stream);
        return;
    }
    fprintf(stream, "," MILLI_FORMAT ",%" PRId64, MILLI(active_ns), active_ns * blocks * CLOCK_MHZ / 1000);
    for (size_t i = 0; i < pipes; i++)
        fprintf(stream, "," MILLI_FORMAT "," MILLI_FORMAT, MILLI(pipe_ns[i]),
                MILLI(pipe_ns[i] * 1000 / active_ns));
    fprintf(stream, "," MILLI_FORMAT, MILLI(1 + 150000 / active_ns)); /* short kernels miss more */
}

static void write_compute_cells(FILE *stream, const Operator *row, const Cost *cost) {
    const CoreTraits *core = &device_cores[row->core];
    fprintf(stream, ",%d,%d,NO", core->cube_blocks ? core->cube_blocks : core->vector_blocks,
            core->cube_blocks ? core->vector_blocks : 0);
    write_tensors(stream, row->inputs);
    write_tensors(stream, row->outputs);
    fputs(row->core == MIXED ? ",0" : ",N/A", stream);

    /* Only arithmetic and traffic are modelled; the other pipes get a share that suits them. The pipe that
     * limits a kernel also works during its start. */
    int64_t active_ns = cost->duration_ns - core->startup_ns / 3;
    int64_t scalar_ns = core->startup_ns / 3 + active_ns / 12;
    int64_t traffic_ns = cost->load_ns + cost->store_ns + core->startup_ns * 6 / 10;
    int64_t vector_ns = row->core == MIXED ? active_ns * 85 / 100 : traffic_ns;
    const int64_t cube_pipes[] = {cost->cube_ns, scalar_ns, cost->cube_ns * 2 / 3,
                                  MAX(traffic_ns, cost->cube_ns * 4 / 5), cost->store_ns};
    const int64_t computing_pipes[] = {vector_ns, scalar_ns, cost->load_ns * 2 / 3, cost->store_ns * 2 / 3};
    const int64_t moving_pipes[] = {traffic_ns / 4, scalar_ns, traffic_ns, cost->store_ns};
    write_unit(stream, core->cube_blocks, active_ns, cube_pipes, COUNT(cube_pipes));
    write_unit(stream, core->vector_blocks, active_ns, row->core == MOVER ? moving_pipes : computing_pipes,
               COUNT(moving_pipes));
    fprintf(stream, "," MILLI_FORMAT,
            MILLI(active_ns * 100 * 1000 * core->cube_blocks / CUBE_CORES / cost->duration_ns));
}

static void write_row(KernelCsv *csv, int step_number, const Task *task) {
    FILE *stream = csv->output.stream;
    const Operator *row = task->launcher->row;
    int64_t wait_ns = csv->previous_end_ns ? MAX(0, task->start_ns - csv->previous_end_ns) : 0;
    csv->previous_end_ns = task->start_ns + task->cost.duration_ns;

    if (csv->marks_steps)
        fprintf(stream, "%d,", step_number);
    fprintf(stream, "%d," NO_ID ",", csv->device);
    if (row->core == COLLECTIVE)
        fprintf(stream, "N/A,N/A,%s,%s,N/A", task->name, row->type);
    else
        fprintf(stream, "%" PRId64 ",%d,%s,%s,static", task->id, COMPUTE_STREAM, task->name, row->type);
    fprintf(stream, ",%s," MILLI_FORMAT "\t," MILLI_FORMAT "," MILLI_FORMAT,
            device_cores[row->core].table_name, MILLI(task->start_ns), MILLI(task->cost.duration_ns),
            MILLI(wait_ns));
    if (row->core == COLLECTIVE) {
        fputs(",0", stream);
        for (const char *comma = compute_titles; comma; comma = strchr(comma + 1, ','))
            fputs(",N/A", stream);
    } else {
        write_compute_cells(stream, row, &task->cost);
    }
    fputs("\r\n", stream);
}

void kernel_csv_write_step(KernelCsv *csv, const Step *step) {
    for (const Task *task = step->tasks; task < step->tasks + step->task_count; task++) {
        const Operator *row = task->launcher->row;
        if (row->core == COPY)
            continue;
        write_row(csv, step->number, task);
        csv->tally.kernels++;
        csv->tally.total_ns += task->cost.duration_ns;
        csv->tally.compute_ns += row->core == COLLECTIVE ? 0 : task->cost.duration_ns;
        csv->tally.with_own_stack += task->launcher->has_stack;
        csv->tally.with_forward_stack += row->phase == GRADIENT;
    }
    output_check(&csv->output);
}

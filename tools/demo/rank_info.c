#include "rank_info.h"

#include "output.h"
#include "schedule.h"

static const char info_format[] =
    "{\n"
    "    \"config\": {\n"
    "        \"common_config\": {\n"
    "            \"activities\": [\"ProfilerActivity.CPU\", \"ProfilerActivity.NPU\"],\n"
    "            %s\n"
    "        },\n"
    "        \"experimental_config\": {\n"
    "            \"_profiler_level\": \"Level1\",\n"
    "            \"_aic_metrics\": \"ACL_AICORE_PIPE_UTILIZATION\",\n"
    "            \"_gc_detect_threshold\": 1.0,\n"
    "            \"_export_type\": [\"text\"]\n"
    "        }\n"
    "    },\n"
    "    \"torch_npu_version\": \"2.7.1\",\n"
    "    \"cann_version\": \"8.3.RC1\",\n"
    "    \"rank_id\": %d\n"
    "}\n";

static const char training_format[] =
    "\"schedule\": {\"wait\": 0, \"warmup\": %d, \"active\": %d, \"repeat\": 1, \"skip_first\": 0}, "
    "\"record_shapes\": false, \"profile_memory\": true, \"with_stack\": true, \"with_modules\": true";

static const char inference_config[] =
    "\"record_shapes\": false, \"profile_memory\": false, \"with_stack\": false, \"with_modules\": false";

/* Platform 5 is the 910B. */
static const char device_format[] =
    "{\"hostname\": \"synthetic-host%d\", \"platform_version\": \"5\", \"rank_id\": %d, \"DeviceInfo\": "
    "[{\"id\": %d, \"ai_core_num\": %d, \"aiv_num\": %d, \"aic_frequency\": \"%d\"}]}\n";

static const char metadata_format[] =
    "{\n"
    "    \"synthetic\": true,\n"
    "    \"ENV_VARIABLES\": {\n"
    "        \"ASCEND_GLOBAL_LOG_LEVEL\": \"3\",\n"
    "        \"ASCEND_LAUNCH_BLOCKING\": \"\",\n"
    "        \"PYTORCH_NPU_ALLOC_CONF\": \"expandable_segments:True\"\n"
    "    },\n"
    "    \"distributed_args\": {\n"
    "        \"tensor_model_parallel_size\": 1, \"pipeline_model_parallel_size\": 1,\n"
    "        \"data_parallel_size\": %d, \"world_size\": %d, \"rank\": %d\n"
    "    }\n"
    "}\n";

void rank_info_write(const char *folder, int rank, const Plan *plan) {
    char name[PATH_MAX], training_config[2 * sizeof training_format];
    snprintf(training_config, sizeof training_config, training_format, FIRST_STEP, plan->step_count);
    output_path(name, "profiler_info_%d.json", rank);
    Output output;
    output_open(&output, folder, name);
    fprintf(output.stream, info_format, plan->inference ? inference_config : training_config, rank);
    output_close(&output);

    output_open(&output, folder, "profiler_metadata.json");
    fprintf(output.stream, metadata_format, plan->rank_count, plan->rank_count, rank);
    output_close(&output);

    int device = rank % DEVICES_PER_HOST;
    output_path(name, "PROF_000001_20250615150640000_SYNTHETIC/device_%d/info.json.%d", device, device);
    output_open(&output, folder, name);
    fprintf(output.stream, device_format, rank / DEVICES_PER_HOST, rank, device, CUBE_CORES, VECTOR_CORES,
            CLOCK_MHZ);
    output_close(&output);
}

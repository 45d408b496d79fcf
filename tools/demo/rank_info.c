#include "rank_info.h"

#include "output.h"
#include "schedule.h"

static const char info_format[] =
    "{\n"
    "    \"config\": {\n"
    "        \"common_config\": {\n"
    "            \"activities\": [\"ProfilerActivity.CPU\", \"ProfilerActivity.NPU\"],\n"
    "            \"schedule\": {\"wait\": 0, \"warmup\": %d, \"active\": %d, \"repeat\": 1,\n"
    "                         \"skip_first\": 0},\n"
    "            \"record_shapes\": false, \"profile_memory\": true,\n"
    "            \"with_stack\": true, \"with_modules\": true\n"
    "        },\n"
    "        \"experimental_config\": {\n"
    "            \"_profiler_level\": \"Level1\",\n"
    "            \"_aic_metrics\": \"ACL_AICORE_PIPE_UTILIZATION\",\n"
    "            \"_export_type\": [\"text\"]\n"
    "        }\n"
    "    },\n"
    "    \"torch_npu_version\": \"2.7.1\",\n"
    "    \"cann_version\": \"8.3.RC1\",\n"
    "    \"rank_id\": %d\n"
    "}\n";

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

void rank_info_write(const char *folder, int rank, int rank_count, int step_count) {
    char name[PATH_MAX];
    output_path(name, "profiler_info_%d.json", rank);
    Output output;
    output_open(&output, folder, name);
    fprintf(output.stream, info_format, FIRST_STEP, step_count, rank);
    output_close(&output);

    output_open(&output, folder, "profiler_metadata.json");
    fprintf(output.stream, metadata_format, rank_count, rank_count, rank);
    output_close(&output);
}

/* The functions behind the providers of exported files. Each is described by its field of Provider. */
#pragma once

#include "model/profile/profile.h"

void identify_by_profiler_info(Profile *profile, const Source *source, Job *job);
void identify_by_metadata(Profile *profile, const Source *source, Job *job);
void identify_by_device_info(Profile *profile, const Source *source, Job *job);
void identify_by_sample_json(Profile *profile, const Source *source, Job *job);
void identify_by_memory_csv(Profile *profile, const Source *source, Job *job);
/* The last resort, which needs no file: a framework names its folder <host>_<pid>_<time>_ascend_pt. */
void identify_by_folder_name(Profile *profile, Job *job);

void describe_by_profiler_info(const Source *source, Settings *settings, Job *job);
void describe_by_metadata(const Source *source, Settings *settings, Job *job);
void describe_by_device_info(const Source *source, Settings *settings, Job *job);
void describe_by_sample_json(const Source *source, Settings *settings, Job *job);
void describe_by_export_db(const Source *source, Settings *settings, Job *job);

void groups_in_metadata(const Profile *profile, Mesh *mesh, Job *job);
void place_by_metadata(const Source *source, DigestRows *rows);
void place_by_export_db(const Source *source, DigestRows *rows);

bool kernel_csv_recognise(const char *path, bool named, Job *job);
bool kernel_csv_list_devices(const Source *source, Devices *devices, Job *job);
void kernels_witness(Profile *profile, const Source *source, Evidence *evidence, Job *job);
Table *kernel_csv_open(Profile *profile, const Source *source, const char *table, Job *job);

bool export_db_recognise(const char *path, bool named, Job *job);
bool export_db_list_devices(const Source *source, Devices *devices, Job *job);
void export_db_identify(Profile *profile, const Source *source, Job *job);
void export_db_witness(Profile *profile, const Source *source, Evidence *evidence, Job *job);
bool export_db_read(const Source *source, Trace *trace, Job *job);
bool export_db_mentions(const Source *source, const char *const *texts, Job *job);
Table *export_db_open(Profile *profile, const Source *source, const char *table, Job *job);

Table *operator_csv_open(Profile *profile, const Source *source, const char *table, Job *job);
Table *step_time_db_open(Profile *profile, const Source *source, const char *table, Job *job);
Table *step_time_csv_open(Profile *profile, const Source *source, const char *table, Job *job);

void step_trace_db_witness(Profile *profile, const Source *source, Evidence *evidence, Job *job);
Table *step_trace_db_open(Profile *profile, const Source *source, const char *table, Job *job);

void step_trace_csv_witness(Profile *profile, const Source *source, Evidence *evidence, Job *job);
Table *step_trace_csv_open(Profile *profile, const Source *source, const char *table, Job *job);

void step_trace_json_witness(Profile *profile, const Source *source, Evidence *evidence, Job *job);
Table *step_trace_json_open(Profile *profile, const Source *source, const char *table, Job *job);

/* The component of a block in a framework's export. */
const char *ascend_allocator_of(const Profile *profile, const char *op_name);
Table *memory_csv_open(Profile *profile, const Source *source, const char *table, Job *job);
Table *memory_db_open(Profile *profile, const Source *source, const char *table, Job *job);

Table *communication_json_open(Profile *profile, const Source *source, const char *table, Job *job);
Table *cluster_communication_open(Profile *profile, const Source *source, const char *table, Job *job);
Table *analysis_db_open(Profile *profile, const Source *source, const char *table, Job *job);
/* From the profiler's own database, which knows times and counts but has no analysis of them. */
Table *collectives_db_open(Profile *profile, const Source *source, const char *table, Job *job);

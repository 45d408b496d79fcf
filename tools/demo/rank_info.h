/* The two small JSON files that say how a rank was captured. */
#ifndef DEMO_RANK_INFO_H
#define DEMO_RANK_INFO_H

/* Writes profiler_info_<rank>.json and profiler_metadata.json into the rank's folder. */
void rank_info_write(const char *folder, int rank, int rank_count, int step_count);

#endif

/* Turns a device's ticks into nanoseconds since 1970, by the files in its device_N folder. */
#ifndef OPSCOPE_PROFILE_ASCEND_DEVICE_CLOCK_H
#define OPSCOPE_PROFILE_ASCEND_DEVICE_CLOCK_H

#include "opscope/profile/iterations.h"

/* `file` lies in a subfolder of device_N. What cannot be converted becomes KEY_NULL, with a notice. */
void device_clock_convert(Iterations *iterations, const char *file, Job *job);
/* Nanoseconds from the host's monotonic clock to wall time, or KEY_NULL. */
int64_t device_clock_wall_offset(const char *file, Job *job);

#endif

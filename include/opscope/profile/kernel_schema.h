/* The columns that `kernels` has whichever format it came from, and what the optional ones mean. */
#ifndef OPSCOPE_PROFILE_KERNEL_SCHEMA_H
#define OPSCOPE_PROFILE_KERNEL_SCHEMA_H

#include "opscope/table/schema.h"

#define COMMUNICATION "COMMUNICATION"
/* The filter for all other kernels. */
#define IS_COMPUTE "task_type != " COMMUNICATION " or task_type is null"

enum { KERNEL_CORE_COLUMNS = 12 };
extern const ColumnSpec KERNEL_COLUMNS[KERNEL_CORE_COLUMNS];
/* Each name is a glob; the first row that matches counts. */
extern const ColumnSpec KERNEL_OPTIONAL_COLUMNS[];
extern const size_t KERNEL_OPTIONAL_COUNT;

/* The spec of a core or other known column, by its normalised name. For an unknown one, a bare measure.
 * The result's name is `name` itself. */
ColumnSpec kernel_column_spec(const char *name);

#endif

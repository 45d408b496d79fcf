/* A block of a column's numbers as doubles. */
#pragma once

#include "table/column.h"

/* As column_read, but it gives each key's column_value; NAN for a null cell or a text. */
size_t column_read_values(const Column *column, const Rows *rows, size_t first, double values[BLOCK_ROWS]);

#include "opscope/table/cell.h"

enum { READABLE_DECIMALS = 3, ALL_DECIMALS = -1 };

static int decimals_shown(const ColumnSpec *spec, int stored, CellStyle style) {
    if (style == CELL_SCREEN && (spec->flags & COLUMN_COARSE))
        return 1;
    if (unit_is_time(spec->unit))
        return TIME_DECIMALS;
    if (style == CELL_PLAIN)
        return ALL_DECIMALS;
    bool is_fraction = spec->unit == UNIT_RATIO || spec->unit == UNIT_PERCENT;
    return is_fraction ? READABLE_DECIMALS : stored;
}

NumberText cell_number(const ColumnSpec *spec, const Column *column, int64_t key, CellStyle style) {
    if (column->encoding.storage == STORE_REAL)
        return column_number_text(column, key);
    bool thousands = style != CELL_PLAIN && spec->unit != UNIT_ID && spec->unit != UNIT_TIMESTAMP;
    int stored = column->encoding.decimals;
    return number_format(key, stored, decimals_shown(spec, stored, style), thousands);
}

const char *cell_text(const ColumnSpec *spec, const Column *column, size_t row, CellStyle style,
                      NumberText *scratch) {
    int64_t key = column_key(column, row);
    if (key == KEY_NULL || column_is_text(column))
        return column_text(column, row);
    *scratch = cell_number(spec, column, key, style);
    return scratch->text;
}

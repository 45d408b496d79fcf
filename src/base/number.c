#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/mem.h"
#include "base/slice.h"

enum { KEPT_DIGITS = 36, MAX_EXPONENT = 9999 };

const int64_t POWERS_OF_TEN[NUMBER_MAX_DECIMALS + 1] = {1,
                                                        10,
                                                        100,
                                                        1000,
                                                        10000,
                                                        100000,
                                                        1000000,
                                                        10000000,
                                                        100000000,
                                                        1000000000,
                                                        10000000000,
                                                        100000000000,
                                                        1000000000000,
                                                        10000000000000,
                                                        100000000000000,
                                                        1000000000000000,
                                                        10000000000000000,
                                                        100000000000000000,
                                                        1000000000000000000};

/* Reads "e-12" at `at`. Returns where it ends: `at` itself when there is no exponent. */
static size_t scan_exponent(const char *text, size_t length, size_t at, int *exponent) {
    if (at == length || (text[at] != 'e' && text[at] != 'E'))
        return at;
    size_t end = at + 1;
    bool negative = end < length && text[end] == '-';
    end += end < length && (negative || text[end] == '+');
    if (end == length || !is_digit(text[end]))
        return at;
    int value = 0;
    for (; end < length && is_digit(text[end]); end++)
        value = MIN(value * 10 + (text[end] - '0'), (int)MAX_EXPONENT);
    *exponent += negative ? -value : value;
    return end;
}

size_t decimal_scan(const char *text, size_t length, Decimal *number) {
    *number = (Decimal){0};
    bool negative = length > 0 && text[0] == '-', fraction = false, any = false;
    size_t at = length > 0 && (negative || text[0] == '+');
    for (int kept = 0; at < length; at++) {
        if (text[at] == '.' && !fraction) {
            fraction = true;
            continue;
        }
        if (!is_digit(text[at]))
            break;
        any = true;
        if (kept < KEPT_DIGITS) {
            number->digits = number->digits * 10 + (text[at] - '0');
            number->exponent -= fraction;
            kept += number->digits != 0;
        } else {
            number->exponent += !fraction;
        }
    }
    if (negative)
        number->digits = -number->digits;
    return any ? scan_exponent(text, length, at, &number->exponent) : 0;
}

bool decimal_parse(const char *text, size_t length, Decimal *number) {
    return decimal_scan(text, length, number) == length && length > 0;
}

Wide decimal_scale_wide(Decimal number, int decimals, Rounding rounding) {
    bool negative = number.digits < 0;
    Wide size = negative ? -number.digits : number.digits;
    int shift = number.exponent + decimals;
    for (; shift > 0 && size != 0 && size <= UINT64_MAX; shift--)
        size *= 10;
    if (shift < 0) {
        Wide divisor = 1;
        for (int i = 0; i < MIN(-shift, KEPT_DIGITS + 2); i++)
            divisor *= 10;
        Wide rest = size % divisor;
        bool outward = rounding == (negative ? ROUND_DOWN : ROUND_UP);
        size = size / divisor + (rounding == ROUND_NEAREST ? rest >= divisor / 2 : outward && rest != 0);
    }
    return negative ? -size : size;
}

bool decimal_scale(Decimal number, int decimals, Rounding rounding, int64_t *scaled) {
    Wide wide = decimal_scale_wide(number, decimals, rounding);
    bool fits = wide < NUMBER_LIMIT && wide > -NUMBER_LIMIT;
    *scaled = fits ? (int64_t)wide : wide < 0 ? -NUMBER_LIMIT : NUMBER_LIMIT;
    return fits;
}

double decimal_to_double(Decimal number) {
    Wide size = number.digits < 0 ? -number.digits : number.digits;
    if (size < (Wide)1 << 53 && number.exponent <= 0 && number.exponent >= -NUMBER_MAX_DECIMALS)
        return (double)(int64_t)number.digits / (double)POWERS_OF_TEN[-number.exponent];
    /* Both operands above are exact; here only strtod rounds correctly. */
    char text[NUMBER_TEXT_SIZE];
    int64_t split = POWERS_OF_TEN[NUMBER_MAX_DECIMALS];
    snprintf(text, sizeof text, "%s%lld%018llde%d", number.digits < 0 ? "-" : "", (long long)(size / split),
             (long long)(size % split), number.exponent);
    return strtod(text, NULL);
}

bool number_parse_integer(const char *text, int64_t *value) {
    Decimal number;
    return !strpbrk(text, ".eE") && decimal_parse(text, strlen(text), &number) &&
           decimal_scale(number, 0, ROUND_NEAREST, value);
}

bool number_parse_size(const char *text, size_t *bytes) {
    static const char PREFIXES[] = "KMGTkmgt";
    Decimal number;
    size_t used = decimal_scan(text, strlen(text), &number);
    const char *unit = text + used + strspn(text + used, " ");
    const char *prefix = *unit ? strchr(PREFIXES, *unit) : NULL;
    unit += prefix != NULL;
    if (used == 0 || number.digits < 0 || number.digits >= NUMBER_LIMIT ||
        (*unit && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0))
        return false;
    number.digits <<= prefix ? 10 * ((prefix - PREFIXES) % 4 + 1) : 0;
    int64_t scaled;
    bool fits = decimal_scale(number, 0, ROUND_DOWN, &scaled);
    *bytes = (size_t)scaled;
    return fits;
}

int number_compare(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

int64_t number_divide(Wide dividend, Wide divisor) {
    Wide half = divisor / 2;
    return (int64_t)(((dividend < 0) == (divisor < 0) ? dividend + half : dividend - half) / divisor);
}

int64_t number_divide_parts(const Wide *parts, size_t count, Wide divisor, int64_t *quotients) {
    Wide sum = 0;
    int64_t given = 0;
    for (size_t i = 0; i < count; i++) {
        sum += parts[i];
        quotients[i] = number_divide(sum, divisor) - given;
        given += quotients[i];
    }
    return given;
}

NumberText number_format(int64_t scaled, int decimals, int shown, bool thousands) {
    for (; shown < 0 && decimals > 0 && scaled % 10 == 0; decimals--)
        scaled /= 10;
    if (shown >= 0 && shown < decimals) {
        scaled = number_divide(scaled, POWERS_OF_TEN[decimals - shown]);
        decimals = shown;
    }
    char digits[NUMBER_TEXT_SIZE], *end = digits + sizeof digits, *at = end;
    uint64_t size = scaled < 0 ? 0 - (uint64_t)scaled : (uint64_t)scaled;
    *--at = '\0';
    for (int i = decimals; i < shown; i++)
        *--at = '0';
    for (int i = 0; i < decimals; i++, size /= 10)
        *--at = (char)('0' + size % 10);
    if (decimals > 0 || shown > 0)
        *--at = '.';
    for (int i = 0; i == 0 || size > 0; i++, size /= 10) {
        if (thousands && i > 0 && i % 3 == 0)
            *--at = ',';
        *--at = (char)('0' + size % 10);
    }
    if (scaled < 0)
        *--at = '-';
    NumberText result;
    memcpy(result.text, at, (size_t)(end - at));
    return result;
}

NumberText number_format_real(double value) {
    NumberText result;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, value);
        if (strtod(result.text, NULL) == value)
            break;
    }
    return result;
}

NumberText number_format_count(uint64_t count) {
    return number_format((int64_t)count, 0, 0, true);
}

static NumberText with_unit(NumberText number, const char *unit) {
    size_t length = strlen(number.text);
    snprintf(number.text + length, sizeof number.text - length, " %s", unit);
    return number;
}

NumberText number_format_time(int64_t ns) {
    int64_t size = ns < 0 ? -ns : ns;
    if (size < POWERS_OF_TEN[6])
        return with_unit(number_format(ns, 3, 1, true), "us");
    if (size < POWERS_OF_TEN[10])
        return with_unit(number_format(ns, 6, 1, true), "ms");
    return with_unit(number_format(ns, 9, 1, true), "s");
}

NumberText number_format_size(Wide bytes) {
    static const char *const UNITS[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(UNITS) && MAX(bytes, -bytes) >> (10 * (unit + 1)) > 0)
        unit++;
    int64_t tenths = number_divide(bytes * 10, (Wide)1 << (10 * unit));
    return with_unit(number_format(tenths, 1, -1, true), UNITS[unit]);
}

/* Exact decimal numbers, from text and back. No value passes through a double on the way. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

__extension__ typedef __int128 Wide;

enum {
    NUMBER_TEXT_SIZE = 64,
    NUMBER_MAX_DECIMALS = 18,
    TIME_DECIMALS = 3, /* nanoseconds are microseconds with three decimals */
};

/* Stored numbers stay below this, so that the sum or difference of two fits an int64_t.
 * Only the result of a SQL statement may hold larger ones. */
#define NUMBER_LIMIT (INT64_C(1) << 62)

/* digits x 10^exponent */
typedef struct {
    Wide digits;
    int exponent;
} Decimal;

typedef enum { ROUND_NEAREST, ROUND_DOWN, ROUND_UP } Rounding;

extern const int64_t POWERS_OF_TEN[NUMBER_MAX_DECIMALS + 1];

/* Reads a number such as -12.5 or 1.6E+15 from the start of the text. Returns the bytes used, or 0. */
size_t decimal_scan(const char *text, size_t length, Decimal *number);
/* The whole text must be a number. */
bool decimal_parse(const char *text, size_t length, Decimal *number);
/* number x 10^decimals as an integer. Past NUMBER_LIMIT it gives that limit, with the sign, and false. */
bool decimal_scale(Decimal number, int decimals, Rounding rounding, int64_t *scaled);
/* The same without that limit: only a result past 64 bits is inexact, and stays past them. */
Wide decimal_scale_wide(Decimal number, int decimals, Rounding rounding);
double decimal_to_double(Decimal number);

/* A whole number and nothing else. */
bool number_parse_integer(const char *text, int64_t *value);
/* Bytes, from "512M", "1.5GB" or "4096". Units are powers of 1024. */
bool number_parse_size(const char *text, size_t *bytes);
/* For qsort, on items that start with an int64_t. */
int number_compare(const void *left, const void *right);
/* Halves round away from zero. */
int64_t number_divide(Wide dividend, Wide divisor);
/* Divides each part. It rounds their running sum, so the quotients add up to that of the whole, which it
 * returns. */
int64_t number_divide_parts(const Wide *parts, size_t count, Wide divisor, int64_t *quotients);

/* Negative, zero or positive as part / whole is under, at or over that many thousandths. Exact. */
static inline int number_compare_share(Wide part, Wide whole, int64_t thousandths) {
    Wide scaled = part * 1000, allowed = whole * thousandths;
    return (scaled > allowed) - (scaled < allowed);
}

typedef struct {
    char text[NUMBER_TEXT_SIZE];
} NumberText;

/* scaled / 10^decimals with `shown` decimals, or with as many as it needs when `shown` is negative. */
NumberText number_format(int64_t scaled, int decimals, int shown, bool thousands);
/* The shortest text that reads back as the same double. */
NumberText number_format_real(double value);
/* "1,234" */
NumberText number_format_count(uint64_t count);
/* "921.5 us", "136.6 ms", "2.3 s" */
NumberText number_format_time(int64_t ns);
/* "1.5 GiB" */
NumberText number_format_size(Wide bytes);

/* Allocation for bookkeeping: small objects whose failure ends the program with a message.
 * Anything that grows with the input comes from budget.h instead. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_NULL __attribute__((returns_nonnull))

/* Appends to an array that starts as NULL with a count of 0. */
#define ARRAY_APPEND(items, count, ...)                          \
    do {                                                         \
        (items) = mem_extend((items), (count), sizeof *(items)); \
        (items)[count] = __VA_ARGS__;                            \
        (count)++;                                               \
    } while (0)

/* qsort, for an array that may be NULL. */
#define ARRAY_SORT(items, count, compare) \
    ((count) > 1 ? qsort(items, count, sizeof *(items), compare) : (void)0)

/* Raises the variable `low` to the first position below `high` at which `passed` is false, or else to `high`.
 * `passed` is an expression in `middle`, and true for all positions before that one. */
#define BISECT(low, high, passed)                            \
    for (__typeof__(low) end_ = (high); (low) < end_;) {     \
        __typeof__(low) middle = (low) + (end_ - (low)) / 2; \
        bool passed_ = (passed);                             \
        *(passed_ ? &(low) : &end_) = middle + passed_;      \
    }

/* The same among all `count` positions, in steps that double from where the size_t `at` is. Close to that, it
 * stays within the cache. */
#define BISECT_NEAR(at, count, passed)                                                         \
    do {                                                                                       \
        size_t high_ = (at);                                                                   \
        for (size_t step_ = 1, middle; (middle = high_) < (count) && (passed); step_ *= 2) {   \
            (at) = high_ + 1;                                                                  \
            high_ = MIN(high_ + step_, (count));                                               \
        }                                                                                      \
        for (size_t step_ = 1, middle; (at) > 0 && (middle = (at)-1, !(passed)); step_ *= 2) { \
            high_ = (at)-1;                                                                    \
            (at) -= MIN(step_, (at));                                                          \
        }                                                                                      \
        BISECT(at, high_, passed);                                                             \
    } while (false)

/* `hook` runs before the last message, to give the terminal back. */
void mem_on_exhausted(void (*hook)(void));
/* Ends the program by quick_exit. */
_Noreturn void mem_exhausted(void);

/* Zeroed. */
NEVER_NULL void *mem_alloc(size_t count, size_t size);
NEVER_NULL void *mem_resize(void *items, size_t count, size_t size);
/* Makes room for one item more than `count`. */
NEVER_NULL void *mem_extend(void *items, size_t count, size_t size);
NEVER_NULL void *mem_copy(const void *items, size_t count, size_t size);
/* A new `type`, from the members of its initialiser. */
#define MEM_NEW(type, ...) ((type *)mem_copy(&(type){__VA_ARGS__}, 1, sizeof(type)))

/* NULL stays NULL. */
char *mem_text(const char *text);
NEVER_NULL char *mem_text_part(const char *text, size_t length);
NEVER_NULL PRINTF_LIKE(1, 2) char *mem_format(const char *format, ...);
NEVER_NULL PRINTF_LIKE(1, 0) char *mem_vformat(const char *format, va_list args);
/* In a PRINTF_LIKE function: declares `text`, as mem_format makes it of `format` and the arguments after it.
 */
#define FORMAT_ARGUMENTS(text, format)                                                                    \
    va_list arguments_;                                                                                   \
    va_start(arguments_, format);                                                                         \
    char *text = mem_vformat(format, arguments_); /* NOLINT(bugprone-macro-parentheses): a declaration */ \
    va_end(arguments_)
/* Frees `*slot` and stores `text`, which it then owns. */
void mem_replace(char **slot, char *text);

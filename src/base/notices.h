/* What was skipped, repaired, inferred or not covered. Safe to share between threads. */
#pragma once

#include <stdint.h>

#include "base/mem.h"

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_INFO } Severity;

/* What the figures lack because of it. */
typedef enum {
    LOSS_NONE,
    LOSS_FILE, /* a file, a slice, or records of unknown place */
    LOSS_END,  /* the file was cut short */
} Loss;

typedef struct {
    Severity severity;
    const char *file; /* or a folder; NULL when the notice is about neither */
    uint64_t line;    /* of the first occurrence, from 1; 0 when there is none */
    uint64_t byte;    /* offset of the first occurrence plus 1, in files without lines */
    uint64_t count;   /* occurrences; 0 stands for 1 */
    const char *message;
    Loss loss;
} Notice;

typedef struct Notices Notices;

Notices *notices_new(void);
void notices_free(Notices *notices);
/* Texts from notices_list stay valid. */
void notices_clear(Notices *notices);
/* Keeps one notice per file and message, so reading a file again adds nothing. It is the one with the
 * highest count, whichever thread comes first. */
PRINTF_LIKE(3, 4) void notices_add(Notices *notices, Notice place, const char *format, ...);
/* Adds all of `held` to `notices`. */
void notices_pass_on(Notices *held, Notices *notices);
/* Those at least as severe as `least`. */
size_t notices_count(Notices *notices, Severity least);
Loss notices_worst_loss(Notices *notices);
/* Most severe first, then by file. The caller frees the array; its texts live as long as `notices`. */
Notice *notices_list(Notices *notices, size_t *count);

const char *severity_name(Severity severity);
/* "line 17", "byte 2048", or NULL. The caller frees it. */
char *notice_position(const Notice *notice);
/* "warning: FILE: line 17: MESSAGE (count 2)". The caller frees it. */
NEVER_NULL char *notice_text(const Notice *notice);

/* Texts, each with a number. One thread adds to it while any others look texts up, without a lock.
 * Ready to use when zeroed. */
#pragma once

#include "base/job.h"
#include "base/slice.h"
#include "table/id_map.h"

typedef struct {
    size_t count;
    struct MemoTable *_Atomic table;
    void **blocks; /* every table and page so far: a reader may still be in an old one */
    size_t block_count;
    char *free_space; /* in the last page */
    size_t free_bytes;
} Memo;

/* NO_INDEX for a text that is not there, or is only just being added. */
uint32_t memo_find(const Memo *memo, Slice text);
/* For a text that is not there. A failure stays in the job. */
void memo_add(Memo *memo, Slice text, uint32_t number, Job *job);
void memo_free(Memo *memo);

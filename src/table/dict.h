/* A set of distinct texts, numbered from 0 in the order they were added.
 * One thread fills it; once a finished column holds it, it no longer changes and may be shared. */
#pragma once

#include "base/job.h"
#include "base/text.h"

typedef struct Dict Dict;

NEVER_NULL Dict *dict_new(void);
/* For stacks: texts with ";" between their parts, and without a NUL. They are held as a tree, so each takes
 * memory of its own only once dict_text is asked for it. Whoever reads them all uses dict_spell. */
NEVER_NULL Dict *dict_new_for_paths(void);
bool dict_is_for_paths(const Dict *dict);
Dict *dict_hold(Dict *dict);
void dict_release(Dict *dict);

/* The text's code, or -1 when the job fails. */
int64_t dict_intern(Dict *dict, Slice text, Job *job);
/* The same for each text in turn. A large dictionary is faster so, since it can fetch ahead. */
void dict_intern_all(Dict *dict, const Slice *texts, size_t count, int64_t *codes, Job *job);
/* The text's code, or -1. */
int64_t dict_find(const Dict *dict, Slice text);
/* Numbers distinct tuples from 0, as dict_intern does texts. -1 when the job fails. */
#define TUPLE_CODE(dict, job, ...)                                                                       \
    dict_intern((dict),                                                                                  \
                (Slice){(const char *)(const int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__})}, \
                (job))
/* Of a dictionary of paths: the number of a part, which has no ";", and the code of one or more parts in
 * turn. */
int64_t dict_part(Dict *dict, Slice part, Job *job);
int64_t dict_intern_parts(Dict *dict, const uint32_t *parts, size_t count, Job *job);
/* An empty one for paths that go on from those of `stems`; NULL when the job fails. */
Dict *dict_new_beyond(const Dict *stems, Job *job);
/* Of that: the code of a stem's text with the parts of `rest` after it, if that is not empty. */
int64_t dict_intern_beyond(Dict *dict, const Dict *stems, int64_t stem, Slice rest, Job *job);
size_t dict_size(const Dict *dict);
/* Also ends in a NUL. Valid until the next dict_intern. */
Slice dict_text(const Dict *dict, int64_t code);
/* The same, valid until `scratch` changes. */
Slice dict_spell(const Dict *dict, int64_t code, Buffer *scratch);
/* For each code, its position in byte order. Computed once, and owned by the dictionary. */
const uint32_t *dict_ranks(Dict *dict, Job *job);
/* dict_order.c: computes them, for texts without a NUL. */
bool dict_order(const Dict *dict, uint32_t *ranks, Job *job);

/* dict_paths.c, for dict.c alone: the tree. Each is as its namesake above. */
typedef struct Paths Paths;
NEVER_NULL Paths *paths_new(void);
void paths_free(Paths *paths);
int64_t paths_intern(Paths *paths, Slice text, Job *job);
int64_t paths_part(Paths *paths, Slice name, Job *job);
int64_t paths_intern_parts(Paths *paths, const uint32_t *parts, size_t count, Job *job);
bool paths_copy_tree(Paths *paths, const Paths *stems, Job *job);
int64_t paths_intern_beyond(Paths *paths, const Paths *stems, int64_t stem, Slice rest, Job *job);
int64_t paths_find(const Paths *paths, Slice text);
size_t paths_size(const Paths *paths);
Slice paths_text(Paths *paths, int64_t code);
Slice paths_spell(const Paths *paths, int64_t code, Buffer *scratch);
bool paths_order(const Paths *paths, uint32_t *ranks, Job *job);

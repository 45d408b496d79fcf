/* What work a kernel does: the one place that knows, for every format. */
#pragma once

#include "model/kernel/core.h"
#include "model/kernel/kernel_kind.h"

/* As the column `class` has them. */
extern const char *const CLASS_NAMES[CLASS_COUNT];
/* CLASS_COUNT for NULL and for any other text. */
KernelClass class_named(const char *name);

#define CLASS_COLUMN                                                                                  \
    {                                                                                                 \
        "class", "Class", UNIT_TEXT, COLUMN_ON_REQUEST,                                               \
            "Its main work: matmul, attention, conv, norm, elementwise, reduce, routing, optimizer, " \
            "conversion, copy, communication or other",                                               \
            NULL                                                                                      \
    }

/* An internal column of `kernels`: the operator that launched it, where its type is no operator already. */
#define LAUNCHER_COLUMN "class_launcher"
/* Another, which keeps what kernels_classify gives, as kind_key. */
#define KIND_COLUMN "class_kind"
/* The columns of `kernels` that kernels_classify reads. */
#define CLASS_COLUMNS "op_name op_type task_type " LAUNCHER_COLUMN " " KIND_COLUMN

/* The kind of each row, from budget_alloc. Without KIND_COLUMN, it judges each distinct type once, and on a
 * GPU each distinct name and operator. */
KernelKind *kernels_classify(const Frame *kernels, Job *job);

/* These two cost microseconds. Either text may be NULL; without a type, the name implies one. */
KernelKind kernel_kind_of(const char *type, const char *name);
/* What the kernels under a host operator work for, if it does one thing only. */
KernelKind operator_kind_of(Slice name);

/* Gives `class` to the kernels in whose name, type or operator the regular expression is found. These come
 * before opscope's own patterns, in the order added. Call it before any thread starts. */
bool kernel_classes_extend(KernelClass class, const char *expression, Job *job);

static inline int64_t kind_key(KernelKind kind) {
    return kind.class * VARIETY_COUNT + kind.variety;
}

static inline bool class_is_matrix_work(KernelClass class) {
    return class == CLASS_MATMUL || class == CLASS_ATTENTION || class == CLASS_CONV;
}

static inline bool kind_multiplies(KernelKind kind) {
    return class_is_matrix_work(kind.class) && kind.variety != VARIETY_AUXILIARY;
}

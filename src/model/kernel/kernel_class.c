#include "model/kernel/kernel_class.h"

#include <fnmatch.h>

#include "base/budget.h"
#include "base/cpp_name.h"
#include "base/pattern.h"
#include "base/words.h"
#include "model/kernel/class_patterns.h"
#include "model/kernel/op_type.h"

const char *const CLASS_NAMES[CLASS_COUNT] = {
    [CLASS_OTHER] = "other",         [CLASS_MATMUL] = "matmul",
    [CLASS_ATTENTION] = "attention", [CLASS_CONV] = "conv",
    [CLASS_NORM] = "norm",           [CLASS_ELEMENTWISE] = "elementwise",
    [CLASS_REDUCE] = "reduce",       [CLASS_ROUTING] = "routing",
    [CLASS_OPTIMIZER] = "optimizer", [CLASS_CONVERSION] = "conversion",
    [CLASS_COPY] = "copy",           [CLASS_COMMUNICATION] = "communication"};

KernelClass class_named(const char *name) {
    KernelClass class = CLASS_OTHER;
    while (class < CLASS_COUNT && !text_equal(CLASS_NAMES[class], name))
        class ++;
    return class;
}

typedef struct {
    KernelClass class;
    Pattern *pattern;
} UserPattern;

static UserPattern *user_patterns;
static size_t user_pattern_count;
static pthread_mutex_t user_patterns_lock = PTHREAD_MUTEX_INITIALIZER;

bool kernel_classes_extend(KernelClass class, const char *expression, Job *job) {
    Pattern *pattern = pattern_new(expression, PATTERN_SMART_CASE, ERROR_USAGE, job);
    if (pattern)
        ARRAY_APPEND(user_patterns, user_pattern_count, ((UserPattern){class, pattern}));
    return pattern != NULL;
}

/* The first of the user's patterns that either text holds, or their count. */
static size_t first_user_pattern(const char *text, const char *other, Job *job) {
    size_t at = 0;
    pthread_mutex_lock(&user_patterns_lock);
    while (at < user_pattern_count &&
           !(text && pattern_match_name(user_patterns[at].pattern, slice_of(text), job)) &&
           !(other && pattern_match_name(user_patterns[at].pattern, slice_of(other), job)))
        at++;
    pthread_mutex_unlock(&user_patterns_lock);
    return at;
}

/* A subject that is not there has no words. */
static KernelKind first_fit(const Slice subjects[SUBJECT_COUNT], const char *name) {
    Words words[SUBJECT_COUNT];
    for (Subject subject = 0; subject < SUBJECT_COUNT; subject++)
        words_read(&words[subject], subjects[subject]);
    for (const ClassPattern *pattern = CLASS_PATTERNS; pattern < CLASS_PATTERNS + CLASS_PATTERN_COUNT;
         pattern++) {
        const Words *own = &words[pattern->subject];
        if (own->length > 0 && words_have(own, pattern->phrases) &&
            (!pattern->also || words_have(own, pattern->also)) &&
            (!pattern->name || (name && fnmatch(pattern->name, name, 0) == 0)))
            return (KernelKind){(uint8_t)pattern->class, (uint8_t)pattern->variety};
    }
    return (KernelKind){.class = CLASS_OTHER};
}

static KernelKind kind_by_words(const char *type, const char *name) {
    Buffer implied = {0}, launcher = {0};
    if (type ? text_starts_with(type, "_Z") : name != NULL) {
        op_type_from_name(type ? type : name, false, &implied);
        type = NULL;
    }
    if (name)
        kernel_function_name(name, true, &launcher);
    /* A scope in a graph kernel's name is no part of what it does. */
    const char *text = type ? type : buffer_text(&implied), *slash = strrchr(text, '/');
    Slice work = slice_of(slash ? slash + 1 : text);
    KernelKind kind = first_fit((Slice[SUBJECT_COUNT]){[OF_FUNCTION] = name_without_namespaces(work),
                                                       [OF_TYPE] = work,
                                                       [OF_LAUNCHER] = slice_of(buffer_text(&launcher))},
                                name);
    buffer_free(&implied);
    buffer_free(&launcher);
    return kind;
}

KernelKind operator_kind_of(Slice name) {
    return first_fit((Slice[SUBJECT_COUNT]){[OF_OPERATOR] = name}, NULL);
}

/* What a kernel's own texts say, or those of its operator. */
typedef struct {
    KernelKind kind;
    bool judged;
    bool is_firm;     /* an operator that does one thing only */
    uint32_t of_user; /* as first_user_pattern */
} Verdict;

static Verdict judge_kernel(const char *type, const char *name, Job *job) {
    return (Verdict){kind_by_words(type, name), true, false, (uint32_t)first_user_pattern(type, name, job)};
}

/* An engine's operator launches all sorts, so it only speaks for the kernels whose names say nothing. An
 * annotation, which has no namespace, is around whole layers. */
static Verdict judge_operator(const char *name, Job *job) {
    KernelKind firm = operator_kind_of(slice_of(name));
    bool is_firm = firm.class != CLASS_OTHER,
         is_named = strstr(name, "::") || text_starts_with(name, "triton_");
    return (Verdict){is_firm || !is_named ? firm : kind_by_words(name, NULL), true, is_firm,
                     (uint32_t)first_user_pattern(name, NULL, job)};
}

static KernelKind settle(Verdict kernel, Verdict launcher) {
    KernelKind own = kernel.kind, outer = launcher.kind;
    size_t of_user = MIN(kernel.of_user, launcher.of_user);
    if (of_user < user_pattern_count)
        return user_patterns[of_user].class == own.class ? own
                                                         : (KernelKind){(uint8_t)user_patterns[of_user].class,
                                                                        VARIETY_PLAIN};
    if (own.class == CLASS_OTHER && !launcher.is_firm)
        return outer;
    /* A library's detours through other layouts are what a user can do away with. */
    bool is_detour =
        own.class == CLASS_CONVERSION || (own.class == CLASS_COPY && outer.class != CLASS_CONVERSION);
    if (!launcher.is_firm || is_detour || own.class == outer.class)
        return own;
    return class_is_matrix_work(outer.class) && !kind_multiplies(own)
               ? (KernelKind){outer.class, VARIETY_AUXILIARY}
               : outer;
}

static const Verdict NO_VERDICT = {.of_user = UINT32_MAX};

KernelKind kernel_kind_of(const char *type, const char *name) {
    Job job;
    job_init(&job, NULL);
    Verdict verdict = judge_kernel(type, name, &job);
    job_free(&job);
    return settle(verdict, NO_VERDICT);
}

/* A text column, with a verdict for each of its texts. */
typedef struct {
    const Column *column;
    Verdict *verdicts;
} Judged;

typedef struct {
    Verdict verdict;
    uint32_t type; /* with which it was reached */
    bool on_gpu;
} NameVerdict;

typedef struct {
    Judged types, launchers;
    const Column *names;
    NameVerdict *by_name; /* NULL until a name is read */
    Job *job;
} Classifier;

static size_t text_count(const Column *column) {
    return column && !column_is_all_null(column) ? dict_size(column->encoding.dict) : 0;
}

static Judged judged_column(const Column *column, Job *job) {
    return (Judged){column, budget_zeroed(text_count(column) + 1, sizeof(Verdict), job)};
}

/* An NPU's type is an operator and says all, while its names can be as many as its kernels. So only the
 * user's patterns read those. */
static Verdict kernel_verdict(Classifier *all, size_t row, bool on_gpu) {
    int64_t type = column_key(all->types.column, row);
    int64_t name = on_gpu || user_pattern_count > 0 ? column_key(all->names, row) : KEY_NULL;
    if (type == KEY_NULL)
        return NO_VERDICT;
    Verdict *of_type = &all->types.verdicts[type];
    if (!of_type->judged && !(on_gpu && name != KEY_NULL))
        *of_type = judge_kernel(column_text(all->types.column, row), NULL, all->job);
    if (name != KEY_NULL && !all->by_name)
        all->by_name = budget_zeroed(text_count(all->names), sizeof *all->by_name, all->job);
    if (name == KEY_NULL || !all->by_name)
        return *of_type;
    NameVerdict *known = &all->by_name[name];
    if (!known->verdict.judged || known->type != type || known->on_gpu != on_gpu) {
        const char *type_text = column_text(all->types.column, row), *text = column_text(all->names, row);
        *known = (NameVerdict){on_gpu ? judge_kernel(type_text, text, all->job) : *of_type, (uint32_t)type,
                               on_gpu};
        if (!on_gpu)
            known->verdict.of_user = (uint32_t)first_user_pattern(type_text, text, all->job);
    }
    return known->verdict;
}

static Verdict launcher_verdict(Classifier *all, size_t row) {
    int64_t code = all->launchers.column ? column_key(all->launchers.column, row) : KEY_NULL;
    if (code == KEY_NULL)
        return NO_VERDICT;
    Verdict *verdict = &all->launchers.verdicts[code];
    if (!verdict->judged)
        *verdict = judge_operator(column_text(all->launchers.column, row), all->job);
    return *verdict;
}

static KernelKind *judge_all(const Frame *kernels, Job *job) {
    static const uint8_t BY_CORE[] = {[CORE_COPY] = CLASS_COPY,
                                      [CORE_CONTROL] = CLASS_OTHER,
                                      [CORE_COMMUNICATION] = CLASS_COMMUNICATION,
                                      [CORE_DRIVER] = CLASS_COMMUNICATION};
    Cores cores = cores_of(kernels);
    Classifier all = {judged_column(frame_column(kernels, "op_type"), job),
                      judged_column(frame_column(kernels, LAUNCHER_COLUMN), job),
                      frame_column(kernels, "op_name"), .job = job};
    KernelKind *kinds = job_stopped(job) ? NULL : budget_alloc(kernels->rows, sizeof *kinds, job);
    for (size_t row = 0; kinds && row < kernels->rows && job->error == ERROR_NONE; row++) {
        Core core = core_at(&cores, row);
        if (core_work(core) == WORK_COMPUTE)
            kinds[row] = settle(kernel_verdict(&all, row, core == CORE_GPU), launcher_verdict(&all, row));
        else
            kinds[row] = (KernelKind){BY_CORE[core], VARIETY_PLAIN};
    }
    budget_free(all.types.verdicts);
    budget_free(all.launchers.verdicts);
    budget_free(all.by_name);
    if (!job_stopped(job))
        return kinds;
    budget_free(kinds);
    return NULL;
}

KernelKind *kernels_classify(const Frame *kernels, Job *job) {
    const Column *kept = frame_column(kernels, KIND_COLUMN);
    if (!kept)
        return judge_all(kernels, job);
    KernelKind by_key[CLASS_COUNT * VARIETY_COUNT] = {0};
    for (size_t key = 0; key < COUNT_OF(by_key); key++)
        by_key[key] = (KernelKind){(uint8_t)(key / VARIETY_COUNT), (uint8_t)(key % VARIETY_COUNT)};
    KernelKind *kinds = job_stopped(job) ? NULL : budget_alloc(kept->rows, sizeof *kinds, job);
    int64_t keys[BLOCK_ROWS];
    for (size_t first = 0; kinds && first < kept->rows; first += BLOCK_ROWS)
        for (size_t i = 0, count = column_read(kept, NULL, first, keys); i < count; i++)
            kinds[first + i] = by_key[keys[i]];
    return kinds;
}

#include "model/trace/batch.h"

#include <stdlib.h>

#include "table/column.h"

const char *const PHASE_NAMES[PHASE_COUNT] = {
    [PHASE_DECODE] = "decode", [PHASE_PREFILL] = "prefill", [PHASE_MIXED] = "mixed"};

const char *const ENGINE_MARK_HINTS[] = {"execute_context_",
                                         ")_generation_",
                                         "execute_new_",
                                         "step[",
                                         "[Executor] ",
                                         "gpu_model_runner: ",
                                         "prepare input",
                                         ": execute_model",
                                         ": run_batch",
                                         "scheduler.run_batch",
                                         NULL};

/* The count that `text` starts with, or KEY_NULL. */
static int64_t count_at(const char *text) {
    enum { MOST_DIGITS = 9 };
    size_t digits = text ? strspn(text, "0123456789") : 0;
    return digits > 0 && digits <= MOST_DIGITS ? strtoll(text, NULL, 10) : KEY_NULL;
}

/* What follows the first `key`, or NULL. */
static const char *after(const char *text, const char *key) {
    const char *found = text ? strstr(text, key) : NULL;
    return found ? found + strlen(key) : NULL;
}

static int64_t count_before(const char *text, const char *key) {
    const char *start = strstr(text, key);
    while (start && start > text && is_digit(start[-1]))
        start--;
    return count_at(start);
}

static int64_t add_known(int64_t a, int64_t b) {
    return a == KEY_NULL || b == KEY_NULL ? KEY_NULL : a + b;
}

/* A batch of so many requests in prefill and in decode. Unless told otherwise, a decode gives each a token.
 */
static EngineMark of_requests(int64_t prefills, int64_t decodes, int64_t tokens) {
    if (prefills == KEY_NULL || decodes == KEY_NULL)
        return (EngineMark){0};
    Phase phase = prefills == 0 ? PHASE_DECODE : decodes == 0 ? PHASE_PREFILL : PHASE_MIXED;
    return (EngineMark){prefills + decodes > 0 ? ENGINE_ITERATION : ENGINE_IDLE,
                        {phase, prefills + decodes, tokens == KEY_NULL && prefills == 0 ? decodes : tokens}};
}

/* T of "N(T)", "N(T_...)" or "N(sqT...)". */
static int64_t tokens_of_side(const char *side) {
    const char *bracket = side ? side + strspn(side, "0123456789") : "";
    return *bracket == '(' ? count_at(bracket + 1 + (text_starts_with(bracket, "(sq") ? strlen("sq") : 0))
                           : KEY_NULL;
}

/* execute_[TOKENS_]context_N(...)_generation_M(...); earlier, execute_new_N_cached_M. */
static EngineMark parse_vllm(const char *rest) {
    if (text_starts_with(rest, "new_"))
        return of_requests(count_at(after(rest, "new_")), count_at(after(rest, "_cached_")), KEY_NULL);
    int64_t total = count_at(rest);
    if (!text_starts_with(rest + strspn(rest, "0123456789_"), "context_"))
        return (EngineMark){0};
    const char *context = after(rest, "context_"), *generation = after(context, "_generation_");
    return of_requests(count_at(context), count_at(generation),
                       total != KEY_NULL ? total
                                         : add_known(tokens_of_side(context), tokens_of_side(generation)));
}

static int64_t sglang_tokens(const char *rest) {
    int64_t total = count_at(after(rest, " toks=")), prefilled = count_at(after(rest, " c_sq=")),
            decoded = count_at(after(rest, " g_sq="));
    if (total != KEY_NULL || (prefilled == KEY_NULL && decoded == KEY_NULL))
        return total;
    return MAX(prefilled, 0) + MAX(decoded, 0);
}

/* step[MODE bs=N ...] */
static EngineMark parse_sglang(const char *rest) {
    static const struct {
        const char *prefix;
        EngineRole role;
        Phase phase;
    } MODES[] = {
        {"DECODE ", ENGINE_ITERATION, PHASE_DECODE},
        {"EXTEND ", ENGINE_ITERATION, PHASE_PREFILL},
        {"SPLIT_PREFILL ", ENGINE_ITERATION, PHASE_PREFILL},
        {"MIXED ", ENGINE_ITERATION, PHASE_MIXED},
        {"TARGET_VERIFY ", ENGINE_VERIFY, PHASE_DECODE},
        {"VERIFY ", ENGINE_VERIFY, PHASE_DECODE},
        {"DRAFT_EXTEND", ENGINE_CATCH_UP, PHASE_UNKNOWN},
        {"DRAFT", ENGINE_DRAFT, PHASE_UNKNOWN},
        {"IDLE ", ENGINE_IDLE, PHASE_UNKNOWN},
        {"", ENGINE_ITERATION, PHASE_UNKNOWN},
    };
    int64_t requests = count_at(after(rest, " bs=")), tokens = sglang_tokens(rest);
    size_t mode = 0;
    while (!text_starts_with(rest, MODES[mode].prefix))
        mode++;
    if (requests == KEY_NULL)
        return (EngineMark){0};
    return (EngineMark){requests > 0 ? MODES[mode].role : ENGINE_IDLE,
                        {MODES[mode].phase, requests, tokens == KEY_NULL && mode == 0 ? requests : tokens}};
}

/* [Executor] _forward_step 7: N ctx reqs, [T ctx tokens, ]M gen reqs */
static EngineMark parse_tensorrt(const char *rest) {
    int64_t decodes = count_before(rest, " gen reqs");
    return of_requests(count_before(rest, " ctx reqs"), decodes,
                       add_known(count_before(rest, " ctx tokens"), decodes));
}

static bool is_scope(const char *name) {
    if (text_ends_with(name, "): execute_model"))
        return strstr(name, "vllm") && strstr(name, "model_runner");
    if (text_ends_with(name, "): run_batch"))
        return strstr(name, "srt/managers/scheduler.py");
    return text_equal(name, "gpu_model_runner: preprocess") || text_equal(name, "prepare input") ||
           text_equal(name, "scheduler.run_batch");
}

EngineMark engine_mark_parse(const char *name) {
    static const struct {
        const char *prefix;
        EngineMark (*parse)(const char *rest);
    } ENGINES[] = {
        {"execute_", parse_vllm}, {"step[", parse_sglang}, {"[Executor] _forward_step ", parse_tensorrt}};
    for (size_t i = 0; i < COUNT_OF(ENGINES); i++)
        if (*name == *ENGINES[i].prefix && text_starts_with(name, ENGINES[i].prefix))
            return ENGINES[i].parse(name + strlen(ENGINES[i].prefix));
    return is_scope(name) ? (EngineMark){ENGINE_SCOPE, {PHASE_UNKNOWN, KEY_NULL, KEY_NULL}} : (EngineMark){0};
}

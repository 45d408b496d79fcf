#include "base/cpp_name.h"

#include <ctype.h>
#include <string.h>

#include "base/words.h"

/* Phrases, as words_have takes them, of a function with its namespaces. */
static const struct {
    const char *phrases, *also;
} LAUNCHERS[] = {
    {"cutlass", "devicekernel$ kernel$ kernel2$"},
    {"kentry$", NULL},
    {"elementwisekernel multitensorapplykernel kernelpointwiseapply", NULL},
    {"^atnative", "^atnativereducekernel$ ^atnativexpureducekernel$ xpuelementwise"},
};

/* Template arguments that are data types, or that wrap the work once more. */
#define LIBRARY_TYPES "^c10 ^std ^cute ^atcudadetail ^atdetail ^attensor"
#define WRAPPERS                                                                                            \
    "^void$ ^bool$ ^char$ ^short$ ^int$ ^long$ ^float$ ^double$ ^half$ ^signed$ ^unsigned$ ^const$ ^true$ " \
    "^false$ ^lambda$ ^operator$ ^instance$ bfloat16$ ^gfx ^kernelattr ^enablesm ^enable3x ^enable2x "      \
    "^gpukernelimpl ^gpuindexkernel ^aunaryfunctor ^bunaryfunctor ^binaryfunctor ^reduceop$ "               \
    "^funcwrapper ^opaquetype metadata$ ^halft$ ^bfloat16t$"

/* As GCC's demangler writes it, and as NVIDIA's does. */
static const char ANONYMOUS[] = "(anonymous namespace)::";
static const char *const UNNAMED[] = {ANONYMOUS, "<unnamed>::"};

bool cpp_function_of(const char *name, Buffer *type) {
    size_t start = type->length;
    int depth = 0, brackets = 0;
    if (!strpbrk(name, "(<"))
        return false;
    for (const char *at = name; *at && (depth > 0 || *at != '(' || text_starts_with(at, ANONYMOUS)); at++) {
        if (depth == 0 && (*at == '(' || text_starts_with(at, UNNAMED[1]))) {
            buffer_add(type, ANONYMOUS);
            at += strlen(*at == '(' ? ANONYMOUS : UNNAMED[1]) - 1;
        } else if (*at == '(' || brackets > 0) {
            /* Inside a template argument's brackets, < and > compare. */
            brackets += (*at == '(') - (*at == ')');
        } else if (*at == '<' || (*at == '>' && depth > 0)) {
            depth += *at == '<' ? 1 : -1;
        } else if (depth == 0 && *at == ' ' && (at[1] != '(' || text_starts_with(at + 1, ANONYMOUS)) &&
                   at[1] != '\0') {
            buffer_truncate(type, start);
        } else if (depth == 0 && *at != ' ') {
            buffer_add_char(type, *at);
        }
    }
    return type->length > start;
}

Slice name_without_namespaces(Slice name) {
    const char *colon = memrchr(name.bytes, ':', name.length);
    size_t skipped = colon && colon > name.bytes && colon[-1] == ':' ? (size_t)(colon - name.bytes) + 1 : 0;
    return (Slice){name.bytes + skipped, name.length - skipped};
}

static bool is_launcher(const char *function) {
    Words words;
    words_read(&words, slice_of(function));
    for (size_t i = 0; i < COUNT_OF(LAUNCHERS); i++)
        if (words_have(&words, LAUNCHERS[i].phrases) &&
            (!LAUNCHERS[i].also || words_have(&words, LAUNCHERS[i].also)))
            return true;
    return false;
}

/* The length of the qualified name, or the number, that starts there. */
static size_t token_length(const char *start) {
    for (const char *at = start, *before;;) {
        before = at;
        at += isalnum((unsigned char)*at) || *at == '_' || *at == ':';
        for (size_t i = 0; i < COUNT_OF(UNNAMED); i++)
            at += *at == *UNNAMED[i] && text_starts_with(at, UNNAMED[i]) ? strlen(UNNAMED[i]) : 0;
        if (at == before)
            return (size_t)(at - start);
    }
}

static bool names_work(Slice token) {
    Slice own = name_without_namespaces(token);
    if (own.length == 0 || is_digit(*own.bytes))
        return false;
    Words whole, last;
    words_read(&whole, token);
    words_read(&last, own);
    return !words_have(&whole, LIBRARY_TYPES) && !words_have(&last, WRAPPERS);
}

Slice launched_work(const char *name, const char *function) {
    const char *own = name_without_namespaces(slice_of(function)).bytes, *at = name;
    if (!*own || !strchr(name, '<') || !is_launcher(function))
        return (Slice){"", 0};
    while ((at = strstr(at, own)) && *(at += strlen(own)) != '<')
        continue;
    for (int depth = 0; at && *at;) {
        Slice token = {at, depth > 0 ? token_length(at) : 0};
        /* ATen's namespaces are longer than the names in them, and the same for all. */
        if (names_work(token))
            return text_starts_with(at, "at::") || *at == '(' || *at == '<' ? name_without_namespaces(token)
                                                                            : token;
        depth += token.length == 0 ? (*at == '<') - (*at == '>') : 0;
        at = depth > 0 ? at + MAX(token.length, (size_t)1) : NULL;
    }
    return (Slice){"", 0};
}

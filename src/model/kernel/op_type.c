#include "model/kernel/op_type.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/cpp_name.h"
#include "base/demangle.h"

/* Characters of a name that is left as its generator wrote it. */
enum { SHORT_ENOUGH = 64 };

static Slice without_digits(Slice name) {
    while (name.length > 0 && is_digit(name.bytes[name.length - 1]))
        name.length--;
    return name;
}

/* Drops a serial number that follows `mark`, with the mark. */
static Slice without_serial(Slice name, const char *mark) {
    Slice stem = without_digits(name);
    size_t length = strlen(mark);
    bool has = stem.length < name.length && stem.length > length &&
               memcmp(stem.bytes + stem.length - length, mark, length) == 0;
    return has ? (Slice){name.bytes, stem.length - length} : name;
}

static Slice after_last(Slice name, char mark) {
    const char *found = memrchr(name.bytes, mark, name.length);
    size_t skipped = found ? (size_t)(found - name.bytes) + 1 : 0;
    return skipped < name.length ? (Slice){name.bytes + skipped, name.length - skipped} : name;
}

/* A compiled operator is its type and a serial number: Conv2D1, or MatMulV2 and then 7. */
static Slice without_compile_serial(Slice name) {
    Slice stem = without_digits(name);
    stem.length += stem.length < name.length && stem.bytes[stem.length - 1] == 'V';
    return stem;
}

static Slice ascend_type(Slice name) {
    const char *text = name.bytes, *pause = strstr(text, "__"), *first_break = strchr(text, '_');
    if (name_is_hccl_collective(text))
        return pause ? (Slice){text, (size_t)(pause - text) + 1} : name;
    if (text_starts_with(text, "aclnn") || text_starts_with(text, "trans_") ||
        text_ends_with(text, "_MemSet"))
        return after_last(without_serial(name, "_"), '_');
    Slice scoped = without_serial(after_last(name, '/'), "-op");
    if (scoped.length < after_last(name, '/').length)
        return scoped;
    if (!isupper((unsigned char)*text) || strpbrk(text, " /:."))
        return name;
    if (!first_break)
        return without_compile_serial(name);
    /* The name of a binary: its type, then formats, data types or a hash. */
    bool is_binary = strstr(text, "_high_p") || strstr(text, "_ND_") || strstr(text, "_NZ_");
    return is_binary ? (Slice){text, (size_t)(first_break - text)} : name;
}

void kernel_function_name(const char *name, bool cpp_names, Buffer *type) {
    const char *readable = demangled(name);
    /* What a toolchain appended after the template arguments is no part of the function's name. */
    const char *last = readable != name ? strrchr(readable, '>') : NULL;
    char *function = last ? mem_text_part(readable, (size_t)(last - readable) + 1) : NULL;
    bool added = cpp_function_of(function ? function : readable, type);
    free(function);
    if (added)
        return;
    Slice derived = cpp_names || readable != name ? slice_of(readable) : ascend_type(slice_of(name));
    buffer_add_bytes(type, derived.bytes, derived.length);
}

/* The word, between underscores, that holds the name's first tile, as MT64x16x32 or tilesize128x128x64 do. */
static Slice tile_word(const char *name) {
    for (const char *word = name; *word;) {
        size_t length = strcspn(word, "_");
        for (size_t i = 1; i + 1 < length; i++)
            if (word[i] == 'x' && is_digit(word[i - 1]) && is_digit(word[i + 1]) && !strstr(word, "::") &&
                memchr(word + i + 1, 'x', length - i - 1))
                return (Slice){word, length};
        word += length + (word[length] == '_');
    }
    return (Slice){name, 0};
}

/* Tensile lists the layouts, the data types, and then some hundred tuning parameters. */
static bool add_tensile_type(const char *function, Buffer *type) {
    enum { LAYOUTS_AND_TYPES = 4 };
    const char *start = strstr(function, "Cijk_"), *tile = start ? strstr(start, "_MT") : NULL, *end = start;
    if (!tile)
        return false;
    for (int words = 0; words < LAYOUTS_AND_TYPES && end < tile; words++)
        end += 1 + strcspn(end + 1, "_");
    buffer_add_bytes(type, start, (size_t)(end - start));
    buffer_add_bytes(type, tile, 1 + strcspn(tile + 1, "_"));
    return true;
}

/* What is left of a generator's long name. The CuTe DSL writes a module, a class and then the arguments'
 * layouts. Others write the work, its types and its tile, and then the tuning. */
static Slice without_tuning(const char *function) {
    const char *arguments =
        text_starts_with(function, "kernel_cutlass_") ? strstr(function, "_object_at") : NULL;
    const char *class = arguments ? strpbrk(function, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") : NULL;
    if (class && class < arguments)
        return (Slice){class, (size_t)(arguments - class)};
    Slice tile = strlen(function) > SHORT_ENOUGH ? tile_word(function) : (Slice){function, 0};
    return tile.length > 0 ? (Slice){function, (size_t)(tile.bytes - function) + tile.length}
                           : slice_of(function);
}

/* A name that the demangler refuses still holds its identifiers, each after its length. This writes them
 * as scope::function<first, second>. */
static void add_identifiers(const char *mangled, Buffer *readable) {
    bool in_arguments = false;
    for (const char *at = mangled + strlen("_Z"); *at;) {
        char *text;
        size_t length = is_digit(*at) ? strtoul(at, &text, 10) : 0;
        if (length > 0 && strnlen(text, length) == length) {
            if (readable->length > 0)
                buffer_add(readable, in_arguments ? " " : "::");
            buffer_add_bytes(readable, text, length);
            at = text + length;
        } else if (readable->length > 0 && !in_arguments) {
            if (*at != 'I')
                return;
            buffer_add(readable, "<");
            in_arguments = true;
        } else {
            /* The digits of a literal, a substitution or a float's width are no length. */
            at += in_arguments && *at == 'L' && islower((unsigned char)at[1]) ? strcspn(at, "E")
                  : in_arguments && strchr("STF", *at) ? 1 + strspn(at + 1, "0123456789")
                                                       : 1;
        }
    }
}

void op_type_from_name(const char *name, bool cpp_names, Buffer *type) {
    size_t start = type->length;
    /* An NPU's names can be as many as its kernels, and need no more. */
    if (!cpp_names && isalpha((unsigned char)*name) && !strchr(name, '<')) {
        kernel_function_name(name, false, type);
        if (type->length - start <= SHORT_ENOUGH && !text_starts_with(name, "Cijk_"))
            return;
        buffer_truncate(type, start);
    }
    Buffer salvaged = {0}, function = {0};
    if (text_starts_with(name, "_ZN") && demangled(name) == name)
        add_identifiers(name, &salvaged);
    if (salvaged.length > 0)
        name = buffer_text(&salvaged);
    kernel_function_name(name, cpp_names || salvaged.length > 0, &function);
    Slice work = launched_work(demangled(name), buffer_text(&function));
    if (work.length > 0) {
        buffer_add_bytes(type, work.bytes, work.length);
    } else if (!add_tensile_type(buffer_text(&function), type)) {
        work = without_tuning(buffer_text(&function));
        buffer_add_bytes(type, work.bytes, work.length);
    }
    buffer_free(&function);
    buffer_free(&salvaged);
}

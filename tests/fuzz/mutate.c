/* Beside libFuzzer's own mutations, one that puts numbers from the edge of a range in place of others.
 * Changing bytes at random seldom gets there without breaking the record around the number. */
#include <ctype.h>
#include <stdlib.h>

#include "fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed);

#define EDGES                                                                                      \
    "0 -1 1 0.0004 65535 2147483648 4294967295 4294967296 1e300 1e-300 1e15 4611686018427387.903 " \
    "-4611686018427387.903 9223372036854775.807 4611686018427387903 -4611686018427387903 "         \
    "9223372036854775807 -9223372036854775808 18446744073709551615 0.123456789012345678901234567890"

static size_t draw(unsigned *seed, size_t bound) {
    return (size_t)rand_r(seed) % bound;
}

/* The next number in text from `at`. Returns the new length. */
static size_t replace_digits(uint8_t *bytes, size_t length, size_t room, size_t at, unsigned *seed) {
    while (at < length && !(isdigit(bytes[at]) && (at == 0 || strchr(" ,:;[\"\t\n", bytes[at - 1]))))
        at++;
    size_t end = at;
    while (end < length && (isdigit(bytes[end]) || bytes[end] == '.'))
        end++;
    Strings edges = {0};
    strings_split(&edges, EDGES, ' ');
    Slice edge = slice_of(edges.items[draw(seed, edges.count)]);
    if (end > at && length - (end - at) + edge.length <= room) {
        memmove(bytes + at + edge.length, bytes + end, length - end);
        memcpy(bytes + at, edge.bytes, edge.length);
        length += edge.length - (end - at);
    }
    strings_free(&edges);
    return length;
}

/* The next little-endian field that is in use, in binary records. */
static void saturate_field(uint8_t *bytes, size_t length, size_t at, unsigned *seed) {
    size_t size = (size_t)2 << draw(seed, 3);
    while (at + size < length && !(bytes[at] == 0 && bytes[at + 1] != 0))
        at++;
    if (at + size >= length)
        return;
    memset(bytes + at + 1, 0xFF, size);
    bytes[at + size] >>= draw(seed, 8);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed) {
    if (length == 0 || draw(&seed, 3) > 0)
        return LLVMFuzzerMutate(bytes, length, room);
    for (size_t left = 1 + draw(&seed, 4); left > 0; left--) {
        size_t at = draw(&seed, length);
        if (memchr(bytes + at, 0, MIN(length - at, sizeof(uint64_t))))
            saturate_field(bytes, length, at, &seed);
        else
            length = replace_digits(bytes, length, room, at, &seed);
    }
    return length;
}

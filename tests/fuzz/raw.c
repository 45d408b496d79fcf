/* Raw captures, from their records to the kernels and all that rests on them. */
#include "fuzz.h"

void fuzz_raw(Slice input) {
    bundle_fuzz(input, NULL);
}

/* A libFuzzer target. An input is a document, followed by two bytes for engines_differ. */
#include "support/differ.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    size -= 2;
    const char *difference = engines_differ((Slice){(const char *)data, size},
                                            data[size] | (unsigned)data[size + 1] << 8);
    if (difference) {
        fprintf(stderr, "%s\n", difference);
        abort();
    }
    return 0;
}

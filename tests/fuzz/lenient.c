/* Fuzzes lenient reading. An input is a document, then two bytes for lenient_reading_differs. */
#include "fuzz_support.h"

#include "support/differ.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    size -= 2;
    const char *difference = lenient_reading_differs((Slice){(const char *)data, size},
                                                     data[size] | (unsigned)data[size + 1] << 8);
    require(!difference, difference);
    return 0;
}

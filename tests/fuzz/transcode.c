/* Any bytes, in many encodings, are copied as they are, and edits change only their own text. */
#include "fuzz_support.h"
#include "support/transcoding.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    const char *fault = transcoding_find_fault((Slice){(const char *)data + 2, size - 2},
                                               data[0] | (uint32_t)data[1] << 8);
    require(!fault, fault);
    return 0;
}

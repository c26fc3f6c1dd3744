/* Fuzzes the reading and editing of HTML. An input is a page, then a byte for html_fault. */
#include "fuzz_support.h"

#include "support/html_differ.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    const char *fault = html_fault((Slice){(const char *)data, size - 1}, data[size - 1]);
    require(!fault, fault);
    return 0;
}

/* Fuzzes the splitting of plain rows against libcsv. An input is two bytes for splitters_differ,
 * and then a table. */
#include "fuzz_support.h"

#include "support/csv_differ.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    size_t plain_rows = 0;
    Slice table = {(const char *)data + 2, size - 2};
    require(!splitters_differ(table, data[0] | (unsigned)data[1] << 8, &plain_rows),
            "libcsv gives the same rows");
    return 0;
}

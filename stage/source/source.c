#include "source/source.h"

bool source_read(const Load *load) {
    static bool (*const readers[SOURCE_KINDS])(const Load *) = {
        [SOURCE_FILE] = tabular_read,
        [SOURCE_SQL] = odbc_read,
    };
    return readers[load->spec->kind](load);
}

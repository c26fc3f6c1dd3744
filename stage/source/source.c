#include "source/source.h"

bool source_read(const SourceRead *load) {
    static bool (*const readers[])(const SourceRead *) = {
        [SOURCE_FILE] = tabular_read,      [SOURCE_FILES] = files_read,
        [SOURCE_ROWS] = tabular_read_rows, [SOURCE_XML] = xml_read,
        [SOURCE_SQL] = odbc_read,          [SOURCE_HOST] = host_read,
    };
    return readers[load->spec->kind](load);
}

const char *source_file(const SourceSpec *spec, size_t index) {
    if (spec->kind == SOURCE_FILES)
        return index < spec->files.count ? spec->files.items[index].name.text : NULL;
    return index ? NULL : spec->kind == SOURCE_XML ? spec->xml.name.text : spec->file.name.text;
}

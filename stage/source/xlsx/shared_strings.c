#include "source/xlsx/shared_strings.h"

#include "source/xlsx/cell_text.h"
#include "source/xlsx/xml_part.h"

typedef struct {
    SharedStrings *strings;
    Buffer stored, plain; /* the latest text, with its escapes and without */
} StringsReader;

static bool add_offset(SharedStrings *strings, Error *error) {
    size_t offset = scratch_size(&strings->texts);
    return scratch_add(&strings->offsets, (Slice){(const char *)&offset, sizeof offset}, error);
}

static bool start_element(void *context, XmlPart *part) {
    StringsReader *reader = context;
    if (xml_part_is_at_string(part))
        part->text = &reader->stored;
    return true;
}

static bool end_element(void *context, XmlPart *part) {
    StringsReader *reader = context;
    if (!xml_part_is_at(part, "sst", "si"))
        return true;
    Error *error = part->zip->read->error;
    reader->plain.size = 0;
    cell_text_of_string(&reader->plain, buffer_slice(&reader->stored));
    reader->stored.size = 0;
    if (reader->plain.failed)
        return FAIL_MEMORY(error);
    reader->strings->count++;
    return scratch_add(&reader->strings->texts, buffer_slice(&reader->plain), error) &&
           add_offset(reader->strings, error);
}

bool shared_strings_read(SharedStrings *strings, ZipFile *zip, size_t entry) {
    StringsReader reader = {.strings = strings};
    XmlPart part = {.start = start_element, .end = end_element, .context = &reader};
    bool done = add_offset(strings, zip->read->error) && xml_part_read(&part, zip, entry);
    buffer_free(&reader.stored);
    buffer_free(&reader.plain);
    return done;
}

bool shared_strings_get(SharedStrings *strings, size_t index, Buffer *out, Error *error) {
    size_t bounds[2];
    return scratch_read(&strings->offsets, index * sizeof *bounds, bounds, sizeof bounds, error) &&
           scratch_append_to(&strings->texts, bounds[0], out, bounds[1] - bounds[0], error);
}

void shared_strings_free(SharedStrings *strings) {
    scratch_free(&strings->texts);
    scratch_free(&strings->offsets);
}

#include "batch/container/fields.h"

#include "base/text.h"

/* What follows the first line; empty if that has no end. */
static Slice next_line(Slice text) {
    const char *end = memchr(text.data, '\n', text.size);
    return slice_between(end ? end + 1 : slice_end(text), slice_end(text));
}

size_t fields_header_size(Slice text, size_t searched) {
    Slice rest = slice_from(text, searched - smaller(searched, strlen("\n\r")));
    while ((rest = next_line(rest)).size)
        if (*rest.data == '\n' || slice_starts(rest, SLICE("\r\n")))
            return text.size - next_line(rest).size;
    return 0;
}

Slice fields_trim(Slice text) {
    while (text.size && is_xml_space(*text.data))
        text = slice_from(text, 1);
    while (text.size && is_xml_space(slice_end(text)[-1]))
        text.size--;
    return text;
}

bool fields_next(Slice *header, const char *name, Slice *value) {
    Slice wanted = slice_of(name);
    while (header->size) {
        Slice line = *header;
        *header = next_line(line);
        if (line.size <= wanted.size || line.data[wanted.size] != ':' ||
            !slice_equal_caseless(slice_head(line, wanted.size), wanted))
            continue;
        while (header->size && (*header->data == ' ' || *header->data == '\t'))
            *header = next_line(*header);
        *value = fields_trim(slice_between(line.data + wanted.size + 1, header->data));
        return true;
    }
    return false;
}

Slice fields_get(Slice header, const char *name) {
    Slice value = SLICE("");
    fields_next(&header, name, &value);
    return value;
}

void fields_add_value(Buffer *out, Slice value) {
    for (size_t i = 0; i < value.size; i++)
        if ((unsigned char)value.data[i] >= ' ' || value.data[i] == '\t')
            buffer_add_byte(out, value.data[i]);
}

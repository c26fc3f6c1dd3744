#include "base/json_text.h"

#include "base/text.h"

static bool is_plain_ascii(char byte) {
    return byte >= ' ' && byte < 0x7F && byte != '"' && byte != '\\';
}

static void add_character(Buffer *out, int32_t character) {
    if (character < 0)
        text_add_character(out, 0xFFFD);
    else if (character == '"' || character == '\\')
        buffer_add(out, (Slice){(char[]){'\\', (char)character}, 2});
    else if (character < 0xA0 || character == 0x2028 || character == 0x2029)
        buffer_format(out, "\\u%04x", (unsigned)character);
    else
        text_add_character(out, character);
}

void json_text_add_string(Buffer *out, Slice text) {
    buffer_add_byte(out, '"');
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        while (at < text.size && is_plain_ascii(text.data[at]))
            at++;
        buffer_add(out, (Slice){text.data + start, at - start});
        if (at < text.size)
            add_character(out, text_next(text, &at));
    }
    buffer_add_byte(out, '"');
}

void json_text_add_count(Buffer *out, size_t count) {
    char digits[20], *end = digits + sizeof digits, *at = end;
    do
        *--at = (char)('0' + count % 10);
    while (count /= 10);
    buffer_add(out, slice_between(at, end));
}

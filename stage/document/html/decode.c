#include "document/html/decode.h"

#include "base/text.h"
#include "document/html/element_names.h"
#include "document/html/tokens.h"

#include <libxml/HTMLparser.h>

enum { REPLACEMENT_CHARACTER = 0xFFFD, MAX_LEGACY_NAME_SIZE = 6 };

static bool is_alphanumeric(char byte) {
    return html_starts_name(byte) || is_digit(byte);
}

/* The text of a named reference; NULL if there is none. The list has the names that
 * html_entity_find leaves out, or knows as XHTML's DTDs do. */
static const char *find_named(Slice name) {
    static const char *const others[][2] = {{"amp", "&"},
                                            {"lt", "<"},
                                            {"gt", ">"},
                                            {"quot", "\""},
                                            {"apos", "'"},
                                            {"AMP", "&"},
                                            {"LT", "<"},
                                            {"GT", ">"},
                                            {"QUOT", "\""},
                                            {"Tab", "\t"},
                                            {"NewLine", "\n"},
                                            {"nvlt", u8"<\u20D2"},
                                            {"nvgt", u8">\u20D2"},
                                            {"nLt", u8"\u226A\u20D2"},
                                            {"nGt", u8"\u226B\u20D2"},
                                            {"lang", u8"\u27E8"},
                                            {"rang", u8"\u27E9"}};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (slice_is(name, others[i][0]))
            return others[i][1];
    const HtmlEntity *entity = html_entity_find(name);
    return entity ? entity->text : NULL;
}

/* Whether `name` needs no semicolon. Those are HTML 4's names in Latin-1, and six in capitals. */
static bool is_legacy_name(Slice name) {
    static const char *const capitals[] = {"AMP", "COPY", "GT", "LT", "QUOT", "REG"};
    for (size_t i = 0; i < COUNT_OF(capitals); i++)
        if (slice_is(name, capitals[i]))
            return true;
    if (name.size > MAX_LEGACY_NAME_SIZE || slice_is(name, "apos") || !find_named(name))
        return false;
    xmlChar text[MAX_LEGACY_NAME_SIZE + 1] = {0};
    memcpy(text, name.data, name.size);
    const htmlEntityDesc *entity = htmlEntityLookup(text);
    return entity && entity->value <= 0xFF;
}

/* Each add_ function is given the bytes from an & on. It appends the reference's text and returns
 * the reference's size, or returns 0 if the & stands for itself. */
static size_t add_named(Buffer *out, Slice raw, HtmlPlace place) {
    size_t end = 1;
    while (end < raw.size && is_alphanumeric(raw.data[end]))
        end++;
    Slice name = slice_between(raw.data + 1, raw.data + end);
    char next = (char)(end < raw.size ? raw.data[end] : ' ');
    const char *text = next == ';' ? find_named(name) : NULL;
    if (text) {
        buffer_add_text(out, text);
        return end + 1;
    }
    /* In a value, ?a=1&copy=2 and &copyright are no references. */
    if (place == HTML_IN_VALUE && (next == '=' || !is_legacy_name(name)))
        return 0;
    for (name = slice_head(name, MAX_LEGACY_NAME_SIZE); name.size; name.size--)
        if (is_legacy_name(name)) {
            buffer_add_text(out, find_named(name));
            return 1 + name.size;
        }
    return 0;
}

/* Numbers from 128 to 159 mean what those bytes do in windows-1252. */
static int32_t character_numbered(int32_t number) {
    static const uint16_t from_128[] = {
        0x20AC, 0x81,   0x201A, 0x192,  0x201E, 0x2026, 0x2020, 0x2021, 0x2C6,  0x2030, 0x160,
        0x2039, 0x152,  0x8D,   0x17D,  0x8F,   0x90,   0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x2DC,  0x2122, 0x161,  0x203A, 0x153,  0x9D,   0x17E,  0x178};
    if (number == 0 || number > 0x10FFFF || (number >= 0xD800 && number <= 0xDFFF))
        return REPLACEMENT_CHARACTER;
    return number >= 128 && number < 160 ? from_128[number - 128] : number;
}

static size_t add_numbered(Buffer *out, Slice raw) {
    bool is_hex = raw.size > 2 && html_lower(raw.data[2]) == 'x';
    size_t first = strlen("&#") + is_hex, end = first;
    int32_t number = 0;
    for (; end < raw.size; end++) {
        char byte = html_lower(raw.data[end]);
        if (!is_digit(byte) && !(is_hex && byte >= 'a' && byte <= 'f'))
            break;
        if (number <= 0x10FFFF)
            number = number * (is_hex ? 16 : 10) + (is_digit(byte) ? byte - '0' : byte - 'a' + 10);
    }
    if (end == first)
        return 0;
    text_add_character(out, character_numbered(number));
    return end + (end < raw.size && raw.data[end] == ';');
}

/* Gumbo replaces controls and noncharacters, as well as bytes that are not UTF-8. */
static bool is_replaced(int32_t character) {
    if (character < ' ')
        return character < 0 || !is_html_space((char)character);
    return (character >= 0x7F && character <= 0x9F) ||
           (character >= 0xFDD0 && character <= 0xFDEF) || (character & 0xFFFE) == 0xFFFE;
}

/* How many bytes at the start of `raw` stand for themselves. */
static size_t count_literal(Slice raw, HtmlPlace place) {
    size_t size = 0;
    for (size_t next = 0; next < raw.size; size = next) {
        int32_t character = text_next(raw, &next);
        bool is_special =
            place == HTML_IN_NAME ? character >= 'A' && character <= 'Z' : character == '&';
        if (is_special || character == '\r' || is_replaced(character) ||
            (character == '<' && place == HTML_IN_CONTENT))
            break;
    }
    return size;
}

/* Appends the text of what `raw` starts with, which is not literal, and returns its size. */
static size_t add_special(Buffer *out, Slice raw, HtmlPlace place) {
    size_t size = 0;
    if (*raw.data == '<')
        size = html_markup_size(raw);
    else if (slice_starts(raw, SLICE("&#")))
        size = add_numbered(out, raw);
    else if (*raw.data == '&')
        size = add_named(out, raw, place);
    if (size)
        return size;
    int32_t character = text_next(raw, &size);
    if (character == '\r') {
        buffer_add_byte(out, '\n');
        return slice_starts(raw, SLICE("\r\n")) ? 2 : 1;
    }
    if (!is_replaced(character))
        buffer_add_byte(out, html_lower(*raw.data));
    else if (character || place != HTML_IN_CONTENT)
        text_add_character(out, REPLACEMENT_CHARACTER);
    return size;
}

Slice html_take_piece(Slice *raw, HtmlPlace place, Buffer *scratch) {
    Slice text = slice_head(*raw, count_literal(*raw, place));
    if (text.size) {
        *raw = slice_from(*raw, text.size);
        return text;
    }
    scratch->size = 0;
    *raw = slice_from(*raw, add_special(scratch, *raw, place));
    return buffer_slice(scratch);
}

void html_decode(Buffer *out, Slice raw, HtmlPlace place) {
    while (raw.size) {
        size_t size = count_literal(raw, place);
        buffer_add(out, slice_head(raw, size));
        raw = slice_from(raw, size ? size : add_special(out, raw, place));
    }
}

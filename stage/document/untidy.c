#include "document/untidy.h"

#include "base/name.h"
#include "base/text.h"
#include "document/markup.h"

#include <stdlib.h>
#include <unicode/utf8.h>

/* ---- Characters ---- */

enum { STEP = 16 };

/* Whether the STEP bytes at `at` are all ASCII that XML allows. */
static bool is_plain_step(const char *at) {
    typedef signed char Bytes __attribute__((vector_size(STEP)));
    Bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    Bytes other = (bytes < ' ') & (bytes != '\n') & (bytes != '\t') & (bytes != '\r');
    uint64_t halves[2];
    memcpy(halves, &other, sizeof halves);
    return !(halves[0] | halves[1]);
}

size_t untidy_find(Slice text) {
    for (size_t at = 0; at < text.size;) {
        while (text.size - at >= STEP && is_plain_step(text.data + at))
            at += STEP;
        for (size_t end = smaller(text.size, at + STEP); at < end;) {
            size_t start = at;
            if ((signed char)text.data[at] >= ' ' || is_xml_space(text.data[at])) {
                at++;
                continue;
            }
            int32_t character = text_next(text, &at);
            if (character < ' ' || (character | 1) == 0xFFFF)
                return start;
        }
    }
    return text.size;
}

static int32_t read_forbidden(int32_t character) {
    return character == '\v' || character == '\f' ? ' ' : 0xFFFD;
}

BadCharacter untidy_character(Slice text) {
    /* Where windows-1252 differs from the first 256 characters of Unicode: from 0x80 to 0x9F. */
    static const uint16_t windows_1252[] = {
        0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
        0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};
    size_t size = 0;
    int32_t character = text_next(text, &size);
    if (character >= 0)
        return (BadCharacter){size, read_forbidden(character), FORGIVEN_CONTROL};
    unsigned char byte = (unsigned char)*text.data;
    return (BadCharacter){1, byte < 0xA0 ? windows_1252[byte - 0x80] : byte, FORGIVEN_BYTE};
}

void untidy_count(Slice text, Marker *marker, Forgiven *forgiven) {
    enum { PART_SIZE = 16 * BLOCK };
    Marks marks[PART_SIZE / BLOCK + 1];
    while (text.size) {
        Slice part =
            text.size > PART_SIZE ? text_whole_characters(slice_head(text, PART_SIZE)) : text;
        text = slice_from(text, part.size);
        if (marker && marks_make(marker, part, marks))
            continue;
        while ((part = slice_from(part, untidy_find(part))).size) {
            BadCharacter bad = untidy_character(part);
            forgiven->of[bad.fault]++;
            part = slice_from(part, bad.size);
        }
    }
}

size_t untidy_count_stray_trails(Slice text) {
    size_t count = 0;
    while ((text = slice_from(text, untidy_find(text))).size) {
        count += U8_IS_TRAIL(*text.data);
        text = slice_from(text, untidy_character(text).size);
    }
    return count;
}

/* ---- References ---- */

/* An entity's name may have colons anywhere, and after a colon any character of a name. */
static size_t entity_name_size(Slice text) {
    size_t size = name_length(text);
    if (size == text.size || text.data[size] != ':')
        return size;
    for (size_t next = size; size < text.size; size = next) {
        char continued[8] = "a";
        if (text_next(text, &next) < 0)
            break;
        memcpy(continued + 1, text.data + size, next - size);
        if (continued[1] != ':' && !name_is_plain((Slice){continued, 1 + next - size}))
            break;
    }
    return size;
}

bool untidy_is_name(Slice text) {
    return text.size && entity_name_size(text) == text.size;
}

static bool is_hex_digit(char byte) {
    return is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'f');
}

/* `text` starts with the # of a character reference. */
static Reference read_number(Slice text, bool is_whole) {
    bool is_hex = slice_starts(text, SLICE("#x"));
    size_t first = is_hex ? 2 : 1, end = first;
    while (end < text.size && (is_hex ? is_hex_digit(text.data[end]) : is_digit(text.data[end])))
        end++;
    if (end == text.size && !is_whole)
        return (Reference){REFERENCE_UNFINISHED, 0, -1};
    if (end == first || end == text.size || text.data[end] != ';')
        return (Reference){REFERENCE_NONE, 1, '&'};
    int32_t character = markup_character(slice_head(text, end));
    if (character >= 0)
        return (Reference){REFERENCE_CHARACTER, end + 2, character};
    unsigned long number = strtoul(text.data + first, NULL, is_hex ? 16 : 10);
    return (Reference){REFERENCE_FORBIDDEN, end + 2, read_forbidden((int32_t)smaller(number, ' '))};
}

Reference untidy_reference(Slice text, bool is_whole) {
    is_whole |= text.size >= MAX_REFERENCE_SIZE;
    text = slice_from(slice_head(text, MAX_REFERENCE_SIZE), 1);
    if (slice_starts(text, SLICE("#")))
        return read_number(text, is_whole);
    size_t size = entity_name_size(text);
    if (size == text.size && !is_whole)
        return (Reference){REFERENCE_UNFINISHED, 0, -1};
    if (size == 0 || size == text.size || text.data[size] != ';')
        return (Reference){REFERENCE_NONE, 1, '&'};
    int32_t character = markup_character(slice_head(text, size));
    return (Reference){character < 0 ? REFERENCE_ENTITY : REFERENCE_CHARACTER, size + 2, character};
}

void untidy_add_entity(Buffer *out, Slice name) {
    /* The names that html_entity_find leaves out. */
    static const HtmlEntity others[] = {{"AMP", "&"},
                                        {"GT", ">"},
                                        {"LT", "<"},
                                        {"NewLine", "\n"},
                                        {"QUOT", "\""},
                                        {"Tab", "\t"},
                                        {"nGt", u8"\u226B\u20D2"},
                                        {"nLt", u8"\u226A\u20D2"},
                                        {"nvgt", u8">\u20D2"},
                                        {"nvlt", u8"<\u20D2"},
                                        {"rbrack", "]"},
                                        {"rsqb", "]"}};
    const HtmlEntity *entity = html_entity_find(name);
    for (size_t i = 0; !entity && i < COUNT_OF(others); i++)
        if (slice_is(name, others[i].name))
            entity = &others[i];
    if (entity) {
        buffer_add_text(out, entity->text);
        return;
    }
    buffer_add_byte(out, '&');
    buffer_add(out, name);
    buffer_add_byte(out, ';');
}

void untidy_keep_bare(Buffer *out, size_t start, size_t joint) {
    size_t reach = smaller(joint - start, MAX_REFERENCE_SIZE);
    const char *ampersand = reach ? memrchr(out->data + joint - reach, '&', reach) : NULL;
    if (!ampersand)
        return;
    size_t at = (size_t)(ampersand - out->data);
    Slice escape = SLICE("amp;");
    if (at + untidy_reference(slice_from(buffer_slice(out), at), true).size <= joint ||
        !buffer_room(out, escape.size))
        return;
    memmove(out->data + at + 1 + escape.size, out->data + at + 1, out->size - at - 1);
    memcpy(out->data + at + 1, escape.data, escape.size);
    out->size += escape.size;
}

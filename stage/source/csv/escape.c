#include "source/csv/escape.h"

#include "source/csv/cells.h"

/* What PostgreSQL and MySQL write after a backslash, and the characters that they mean. */
static const char letters[] = "tnrbfv0Z", meanings[] = "\t\n\r\b\f\v\0\x1A";

static void add_escaped(Buffer *out, char escape, char byte, bool is_separator) {
    const char *letter = escape == '\\' && byte ? strchr(letters, byte) : NULL;
    if (letter) {
        buffer_add_byte(out, meanings[letter - letters]);
        return;
    }
    /* Some programs escape only quotes and separators, and leave C:\dir as it is. */
    if (byte != escape && !is_separator &&
        (is_ascii_letter(byte) || is_digit(byte) || (signed char)byte < 0))
        buffer_add_byte(out, escape);
    buffer_add_byte(out, byte);
}

void escape_add_decoded(Buffer *out, Slice text, char escape, char quote, Slice separator) {
    if (escape == '\\' && slice_is(text, "\\N"))
        return;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == escape && i + 1 < text.size) {
            i++;
            add_escaped(out, escape, text.data[i], slice_starts(slice_from(text, i), separator));
            continue;
        }
        buffer_add_byte(out, byte);
        i += byte == quote;
    }
}

/* Whether the backslash at `at` is that of C:\ or .\, or starts a path such as \\server. */
static bool starts_path(Slice text, size_t at) {
    const char *here = text.data + at;
    bool doubled = at + 1 < text.size && here[1] == '\\';
    if (doubled)
        return (at == 0 || strchr("\t,;|\"\r\n", here[-1])) && at + 2 < text.size &&
               (is_ascii_letter(here[2]) || is_digit(here[2]));
    if (at >= 2 && here[-1] == ':')
        return is_ascii_letter(here[-2]) && (at == 2 || !is_ascii_letter(here[-3]));
    return at >= 1 && here[-1] == '.' && (at == 1 || strchr(".\t,;|\"\r\n", here[-2]));
}

bool escape_has_plain_backslash(Slice text) {
    for (size_t at = 0; at < text.size; at += 2) {
        const char *found = memchr(text.data + at, '\\', text.size - at);
        if (!found)
            break;
        at = (size_t)(found - text.data);
        if (starts_path(text, at))
            return true;
        if (at + 1 == text.size)
            break;
        bool is_null = found[1] == 'N' && (at + 2 == text.size || !is_ascii_letter(found[2]));
        if (!is_null && !strchr("tnr0\\\"',;|.\t\r\n", found[1]))
            return true;
    }
    return false;
}

#include "base/escape.h"

#include "base/text.h"

#include <stdio.h>
#include <unicode/uchar.h>

static bool is_control(UChar32 character) {
    return character < 0 || u_charType(character) == U_CONTROL_CHAR;
}

/* Whether a zero-width joiner changes how `character` looks, as in emoji, Persian and Indic text.
 */
static bool takes_joiner(UChar32 character) {
    enum { FIRST_ARABIC = 0x600 };
    return character >= FIRST_ARABIC && u_isgraph(character);
}

/* Whether a reader could not tell that `character` stands between `before` and `after`. */
static bool is_invisible(UChar32 before, UChar32 character, UChar32 after) {
    if (u_hasBinaryProperty(character, UCHAR_JOIN_CONTROL))
        return !takes_joiner(before) || !takes_joiner(after);
    return character_is_invisible(character);
}

static void escape_byte(unsigned char byte, Sink sink) {
    static const char controls[] = "\t\n\r", letters[] = "tnr";
    const char *control = strchr(controls, byte);
    char escape[sizeof "\\x00"];
    if (control)
        snprintf(escape, sizeof escape, "\\%c", letters[control - controls]);
    else
        snprintf(escape, sizeof escape, "\\x%02X", byte);
    sink_write(sink, slice_of(escape));
}

static void escape_character(UChar32 character, Sink sink) {
    char escape[sizeof "<U+00000000>"];
    snprintf(escape, sizeof escape, "<U+%04X>", (unsigned)character);
    sink_write(sink, slice_of(escape));
}

void escape_for_display(const char *text, Sink sink) {
    Slice with_nul = {text, strlen(text) + 1}; /* so that a character always follows */
    UChar32 before = 0;
    for (size_t at = 0; text[at];) {
        size_t start = at;
        UChar32 character = text_next(with_nul, &at);
        size_t next = at;
        if (is_control(character))
            for (size_t i = start; i < at; i++)
                escape_byte((unsigned char)text[i], sink);
        else if (is_invisible(before, character, text_next(with_nul, &next)))
            escape_character(character, sink);
        else
            sink_write(sink, (Slice){text + start, at - start});
        before = character;
    }
}

/* UTF-8 text: checking, trimming and Unicode forms. Nothing here depends on the locale. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>
#include <unicode/utf8.h>

/* Stands where an entity's text is unknown. No document can hold this character. */
#define UNKNOWN_TEXT "\x01"

#define BYTE_ORDER_MARK SLICE("\xEF\xBB\xBF")

static inline bool is_xml_space(char byte) {
    return (unsigned char)byte <= ' ' &&
           (byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r');
}

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

/* Decodes the character at `*at` and steps past it. Negative if the bytes are not UTF-8. */
int32_t text_next(Slice text, size_t *at);

void text_add_character(Buffer *out, int32_t character);

/* Leaves out a last character that lacks some of its bytes. */
Slice text_whole_characters(Slice text);

/* Whether the offset `at` lies inside a character of `text`. */
static inline bool text_splits_character(Slice text, size_t at) {
    return at < text.size && U8_IS_TRAIL(text.data[at]);
}

/* How many bytes of ASCII `text` starts with. */
static inline size_t text_ascii_size(Slice text) {
    size_t size = 0;
    for (uint64_t words[2]; text.size - size >= sizeof words; size += sizeof words) {
        memcpy(words, text.data + size, sizeof words);
        if ((words[0] | words[1]) & 0x8080808080808080U)
            break;
    }
    while (size < text.size && (signed char)text.data[size] >= 0)
        size++;
    return size;
}

bool text_is_ascii(Slice text);
bool text_is_utf8(Slice text);

/* Where the first character that XML 1.0 cannot hold starts, or `text.size`. */
size_t text_find_non_xml(Slice text);

/* Where the first CR stands that no LF follows, or NULL. */
const char *text_find_lone_cr(Slice text);

/* Turns each lone CR into LF, which XML reads alike. libxml2 counts lines only by LF. */
void text_replace_lone_crs(Buffer *text);

__attribute__((noinline)) Slice text_trim_unicode(Slice text);

/* Drops Unicode white space, no-break spaces included, from both ends. */
static inline Slice text_trim(Slice text) {
    if (text.size && (signed char)text.data[0] > ' ' && (signed char)text.data[text.size - 1] > ' ')
        return text;
    return text_trim_unicode(text);
}

/* Whether `character` is a format character that shows nothing, such as a zero-width space, a soft
 * hyphen or a mark of direction. */
bool character_is_invisible(int32_t character);

/* Like text_trim, but also drops invisible format characters. For keys and labels. */
Slice text_trim_invisible(Slice text);

typedef enum {
    FORM_NFC = 0,
    FORM_FOLD_CASE = 1,
    FORM_NO_MARKS = 2,     /* without diacritical marks, but for the voicing marks of kana */
    FORM_NO_KANA_MARKS = 4 /* with FORM_NO_MARKS: without the voicing marks too */
} TextForm;

/* Appends `text` in NFC, with the changes that `form` adds. */
__attribute__((noinline)) void text_add_normalised(Buffer *out, Slice text, unsigned form);

/* Translates offsets in the NFC form of `original` into offsets in `original`. */
typedef struct {
    Slice original;
    size_t at, composed_at; /* one place, in each of the two texts */
} NfcOffsets;

/* Offsets must be asked for in rising order. One that falls among a letter's marks moves to their
 * end. Running out of memory sets `scratch->failed`. */
size_t nfc_offset_in_original(NfcOffsets *offsets, size_t composed_offset, Buffer *scratch);

/* Appends `text` with U+FFFD for bytes that are not UTF-8 and characters that XML cannot hold. */
void text_add_presentable(Buffer *out, Slice text);

/* Replaces the contents of `units` with `text` in UTF-16, and returns how many there are. */
int32_t text_to_utf16(Buffer *units, Slice text);

/* The first `least` bytes or more of `text`, up to where the rest cannot change their normal form.
 */
Slice text_stable_head(Slice text, size_t least);

/* Like text_to_utf16, but U+034F, which means nothing, parts runs of over 30 combining marks. */
int32_t text_to_stream_safe_utf16(Buffer *units, Slice text);

/* Appends UTF-16 as UTF-8; false if it has a lone surrogate. */
bool text_add_utf16(Buffer *out, const uint16_t *units, size_t count);

/* Takes the digits that `*text` starts with off it. */
Slice text_take_digits(Slice *text);

/* Parses decimal digits and nothing else. */
bool text_to_count(Slice text, size_t *count);

/* Finds the known name most like a misspelt one: set `wanted`, offer each, then read `best`. */
typedef struct {
    Slice wanted;
    const char *best;
    size_t distance;
} Nearest;

void nearest_offer(Nearest *nearest, const char *name);

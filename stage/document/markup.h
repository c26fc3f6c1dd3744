/* Reading and writing small pieces of markup. What is read is known to be well-formed, but for
 * the faults of document/untidy.h, which only markup_decode must be spared. */
#pragma once

#include "base/buffer.h"
#include "document/repertoire.h"

#include <stdint.h>

typedef struct {
    Slice name;
    Slice quoted; /* the value as written, with its quotes */
} RawAttribute;

static inline Slice markup_unquoted(const RawAttribute *attribute) {
    return (Slice){attribute->quoted.data + 1, attribute->quoted.size - 2};
}

/* Takes the next attribute off `rest`, a start tag from past its name on. False at the end. */
bool markup_next_attribute(Slice *rest, RawAttribute *attribute);

typedef enum {
    TOKEN_NONE, /* the bytes ran out first */
    TOKEN_TEXT,
    TOKEN_OPEN,
    TOKEN_EMPTY, /* an empty-element tag */
    TOKEN_CLOSE,
    TOKEN_OTHER /* a comment, CDATA section or processing instruction */
} TokenKind;

/* Takes the next token off `rest`, which is an element's content. */
TokenKind markup_next_token(Slice *rest, Slice *token);

/* Like markup_next_token, but takes an element whole, as TOKEN_OPEN or TOKEN_EMPTY. */
TokenKind markup_next_node(Slice *rest, Slice *node);

/* The name in a whole start tag, or in the element that it begins. */
Slice markup_name(Slice tag);

/* The character that a reference stands for, given what is between its & and ;. Negative if it is
 * neither one of the five predefined entities nor a number that XML allows. */
int32_t markup_character(Slice reference);

/* One of HTML's named characters, for documents whose DTD is not read. */
typedef struct {
    char name[sizeof "CounterClockwiseContourIntegral"];
    char text[8]; /* one or two characters in UTF-8, never longer than its reference */
} HtmlEntity;

/* NULL if HTML has no such name, and for the five that XML itself has. */
const HtmlEntity *html_entity_find(Slice name);

/* The entity's text, which is static; or UNKNOWN_TEXT. */
Slice html_entity_text(Slice name);

/* Appends the text of the entity `name`; false stops the decoding. */
typedef bool EntityFn(void *context, Slice name, Buffer *out);

/* Appends an attribute's value with its references replaced and, if `raw`, its white space
 * normalised. If `entity` is NULL, an entity that is not predefined gives UNKNOWN_TEXT. */
bool markup_decode(Buffer *out, Slice value, bool raw, EntityFn *entity, void *context);

/* Where text that may go on after `end` can be cut: not in a character, in CR LF or in "]]>". */
const char *markup_text_cut(const char *start, const char *end);

/* Appends text with each CR LF and CR as LF. */
__attribute__((noinline)) void markup_add_lines(Buffer *out, Slice text);

typedef enum { IN_ATTRIBUTE = 1, IN_TEXT = 2 } Quoting;

/* Appends `text` so that a parser gives it back. `writable_chars` is the characters that the
 * output's encoding has, or NULL for all. */
void markup_escape(Buffer *out, Slice text, Quoting where, const Repertoire *writable_chars);

/* Whether `text` fits in SLACK bytes and has nothing to escape in a Unicode encoding. SLACK bytes
 * must be readable at `text`. */
static inline bool markup_is_short_and_plain(Slice text) {
    typedef signed char Bytes __attribute__((vector_size(16)));
    static const Bytes positions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Bytes found = {0};
    for (size_t at = 0; at < SLACK; at += sizeof(Bytes)) {
        Bytes bytes;
        memcpy(&bytes, text.data + at, sizeof bytes);
        /* Setting bits lets one comparison find " and &, another < and >, and a third controls. */
        Bytes special = ((bytes | 4) == '&') | ((bytes | 2) == '>') | ((bytes | 0x1F) == 0x1F);
        found |= special & (positions < (signed char)(text.size - at));
    }
    uint64_t halves[2];
    memcpy(halves, &found, sizeof halves);
    return !(halves[0] | halves[1]) && text.size <= SLACK;
}

/* Whether all of `text` can be written without references, as a name must be. */
static inline bool markup_can_spell(Slice text, const Repertoire *writable_chars) {
    return !writable_chars || repertoire_span(writable_chars, text) == text.size;
}

/* Splits raw text, from an attribute's value or an element with no child element, into pieces that
 * each come with the text that a parser makes of them. */
#pragma once

#include "document/html/decode.h"
#include "parse/libxml2/callbacks.h"

typedef struct {
    Slice raw;
    Slice text; /* empty for a comment, an instruction or either end of a CDATA section */
    bool in_cdata;
} TextPiece;

typedef struct {
    Slice rest;
    const Callbacks *callbacks; /* for the text of entities */
    bool in_attribute, in_cdata;
    bool is_html;
    HtmlPlace place; /* for HTML */
    Buffer *scratch; /* holds the latest piece's text, and tells if memory ran out */
} TextPieces;

TextPieces text_pieces_init(Slice raw, bool in_attribute, const Callbacks *callbacks,
                            Buffer *scratch);

static inline TextPieces text_pieces_init_html(Slice raw, HtmlPlace place, Buffer *scratch) {
    return (TextPieces){.rest = raw, .is_html = true, .place = place, .scratch = scratch};
}

/* Returns false when no piece is left. */
bool text_pieces_next(TextPieces *pieces, TextPiece *piece);

/* Appends the text of all the pieces. */
void text_pieces_decode(TextPieces pieces, Buffer *out);

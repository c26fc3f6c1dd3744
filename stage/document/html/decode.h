/* The text that HTML's parser makes of a page's bytes, which may be invalid UTF-8. */
#pragma once

#include "base/buffer.h"

typedef enum {
    HTML_IN_NAME,   /* of a tag or an attribute: no references, and ASCII in lower case */
    HTML_IN_VALUE,  /* of an attribute */
    HTML_IN_TEXT,   /* of a title or a textarea */
    HTML_IN_CONTENT /* of another element: comments and stray tags give no text */
} HtmlPlace;

/* Whether `raw` is printable ASCII with no reference, and so stands for itself in a value. */
static inline bool html_is_plain_value(Slice raw) {
    unsigned char is_odd = 0;
    for (size_t i = 0; i < raw.size; i++)
        is_odd |= (unsigned char)(((unsigned char)(raw.data[i] - ' ') > '~' - ' ') |
                                  (raw.data[i] == '&'));
    return !is_odd;
}

/* Takes a piece off `*raw`, which is not empty, and returns its text. That is either the piece's
 * own bytes, or all that is then in `scratch`. */
Slice html_take_piece(Slice *raw, HtmlPlace place, Buffer *scratch);

/* Appends the text of `raw`, which is at most three times as long. */
void html_decode(Buffer *out, Slice raw, HtmlPlace place);

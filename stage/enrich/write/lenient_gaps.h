/* Keeps apart the texts on either side of a record that is removed under lenient reading, where a
 * bare & or a stray byte could join what follows into a reference or a character. */
#pragma once

#include "document/window.h"

/* How the text before an offset ends, though the window may have let it go. A zeroed TextEnd is
 * ready for a document. */
typedef struct {
    size_t offset;
    bool in_reference; /* with an & and any part of a name or a number */
    bool in_high_byte; /* with a byte that is not ASCII */
} TextEnd;

/* Moves `text` on to the offset `end`. Call it before the window lets those bytes go. */
void text_end_follow(TextEnd *text, const Window *window, size_t end);

/* Whether lenient_gap_fill needs the byte that follows the record. */
static inline bool text_end_is_open(const TextEnd *text) {
    return text->in_reference || text->in_high_byte;
}

/* The text to put in place of a record that starts where `text` is, and ends at the offset `end`.
 * Moves `text` past the record. */
Slice lenient_gap_fill(TextEnd *text, const Window *window, size_t end);

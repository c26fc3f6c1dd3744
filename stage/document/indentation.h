/* The white space in front of a tag, as the Window holds it. */
#pragma once

#include "document/window.h"

#include <stdint.h>

/* A longer run of white space is not taken for indentation. */
enum { MAX_INDENTATION = 4096 };

/* How an element is laid out. All is zero unless a lookup indents what it writes. */
typedef struct {
    /* The size of the line break and the indentation in front of the start tag. It is 0 if there is
     * no line break, if the parent has had text, or if the parent preserves its white space. */
    uint16_t line_size;
    uint8_t step;   /* how many of `fill` it is indented beyond its parent */
    char fill;      /* a space or a tab */
    bool preserves; /* white space in its content is significant */
} Layout;

/* Sets the step from a child's indentation, and the size of its parent's. */
static inline void layout_set_step(Layout *layout, Slice indentation, size_t outer_size) {
    layout->step =
        (uint8_t)smaller(indentation.size - smaller(indentation.size, outer_size), UINT8_MAX);
    layout->fill = (char)(layout->step ? slice_end(indentation)[-1] : ' ');
}

/* Where the white space before `offset` starts. No more than MAX_INDENTATION bytes count, and none
 * before the offset `least`. */
size_t indentation_start(const Window *window, size_t least, size_t offset);

/* The last line break in the white space before `offset`, and all from there to `offset`. Empty if
 * there is none. */
Slice indentation_line(const Window *window, size_t offset);

/* What follows the line break in the result of indentation_line. */
Slice indentation_of_line(Slice line);

/* Whether text or a CDATA section, not other markup, ends at `offset`, which indentation_start has
 * given. */
bool indentation_follows_text(const Window *window, size_t offset);

/* From where the window must be held, so that these functions give the same for every tag from
 * `offset` on, however the document is cut into pieces. */
size_t indentation_oldest_needed(const Window *window, size_t offset);

/* Trimming the texts of nested elements, which lie inside each other and so share their white
 * space. Without this, each level would read all of it again. */
#pragma once

#include "base/text.h"

/* Runs of white space that have been read. Zero it whenever the texts move or change. */
typedef struct {
    Slice leading, trailing;
} Blanks;

__attribute__((noinline)) Slice blanks_trim_long(Blanks *blanks, Slice text);

/* May leave short texts as they are. Texts come in the order in which they start. */
static inline Slice blanks_trim(Blanks *blanks, Slice text) {
    enum { LONG = 256 };
    return text.size < LONG ? text : blanks_trim_long(blanks, text);
}

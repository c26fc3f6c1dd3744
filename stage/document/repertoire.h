/* The characters that new text may have as they are, in an encoding that lacks some. */
#pragma once

#include "base/slice.h"

#include <unicode/uset.h>

typedef struct {
    USet *set;
    bool has_low[256]; /* the set's first characters, which are asked for most */
    bool has_printable_ascii;
} Repertoire;

/* Takes `set` over, which may be NULL. False, with the set closed, if memory ran out. */
bool repertoire_init(Repertoire *repertoire, USet *set);

/* Also accepts a zeroed Repertoire. */
void repertoire_free(Repertoire *repertoire);

/* Whether no character at all is lacking. */
bool repertoire_is_whole(const Repertoire *repertoire);

/* How many bytes of `text` come before the first character that is lacking. */
size_t repertoire_span(const Repertoire *repertoire, Slice text);

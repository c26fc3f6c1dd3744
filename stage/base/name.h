/* XML names. */
#pragma once

#include "base/buffer.h"

/* The length of the name without a colon that `text` starts with; 0 if there is none. */
size_t name_length(Slice text);

static inline bool name_is_plain(Slice name) {
    return name.size && name_length(name) == name.size;
}

/* Whether `name` is `local` or `prefix:local`. */
bool name_is_qualified(Slice name);

/* The parts before and after the colon. The prefix is empty if there is none. */
Slice name_prefix(Slice name);
Slice name_local(Slice name);

/* Appends a valid name with no prefix, as near to `label` as possible. */
void name_add_from_label(Buffer *out, Slice label);

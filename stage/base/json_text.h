/* Appends JSON values straight to a buffer. For output that is written once for each key, where
 * jansson would allocate for each value and refuse text that is not UTF-8. */
#pragma once

#include "base/buffer.h"

/* Appends `text` in quotes, with U+FFFD for bytes that are not UTF-8. Control characters and
 * Unicode's line ends are escaped, so the string is safe on a terminal and stays on one line. */
void json_text_add_string(Buffer *out, Slice text);

void json_text_add_count(Buffer *out, size_t count);

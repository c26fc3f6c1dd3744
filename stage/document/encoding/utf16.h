/* UTF-16 in either byte order, with its stretches of ASCII taken a vector at a time. */
#pragma once

#include "base/buffer.h"

/* Copies the ASCII characters that `count` units start with to `out`, which has room for `count`
 * bytes. Returns how many there were. */
size_t utf16_copy_ascii(const char *units, size_t count, bool is_big_endian, char *out);

/* Adds `text` to `out`. False if it is not UTF-8. */
bool utf16_encode(Slice text, bool is_big_endian, Buffer *out);

/* The characters that can be written as they are in an encoding. */
#pragma once

#include <unicode/uset.h>

/* Those that ICU has and that iconv, which most readers of XML use, reads back the same. Under a
 * name such as Shift_JIS, ICU keeps one vendor's larger table. NULL if memory ran out. */
USet *writable_chars_open(const char *encoding);

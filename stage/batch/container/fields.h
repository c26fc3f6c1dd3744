/* The headers of WARC records and of HTTP messages: a first line, lines of `Name: value`, and a
 * blank line. Lines end in CRLF or LF. */
#pragma once

#include "base/buffer.h"

/* No header is longer. */
enum { MAX_HEADER_SIZE = 512 << 10 };

/* The size of the header that `text` starts with, its blank line included; 0 if it has not ended.
 * No header ends within the first `searched` bytes. */
size_t fields_header_size(Slice text, size_t searched);

/* Finds the next field called `name`, and takes all up to its end off `*header`. Letter case is
 * ignored. `*value` is trimmed, but may be folded over several lines. */
bool fields_next(Slice *header, const char *name, Slice *value);

/* The value of the first field called `name`; empty if there is none. */
Slice fields_get(Slice header, const char *name);

/* Appends `value` as one line, with no control characters. */
void fields_add_value(Buffer *out, Slice value);

/* Drops spaces, tabs and line ends from both ends. */
Slice fields_trim(Slice text);

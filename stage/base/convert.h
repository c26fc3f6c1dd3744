/* Converts a stream of bytes to another encoding, through ICU, never substituting a character. */
#pragma once

#include "base/buffer.h"

#include <unicode/ucnv.h>

typedef struct {
    UConverter *from, *to;
    UChar pivot[1024];
    size_t pivot_read, pivot_written;
} Conversion;

/* A converter that stops at what it cannot convert. NULL if `name` is unknown or memory ran out. */
UConverter *converter_open(const char *name);

bool encoding_is_known(const char *name);

/* The encoding that a byte order mark names, or NULL. `head` is the first four bytes, or all. */
const char *encoding_of_mark(Slice head);

/* False if an encoding is unknown. Close the conversion either way. */
bool conversion_open(Conversion *conversion, const char *from, const char *to);

/* Appends the converted `bytes` to `out`; a character may be split between calls. False at bytes
 * that are not in the source encoding, or a character that the target encoding lacks: `out` then
 * ends with all that came before. Check `out->failed` too. */
bool conversion_run(Conversion *conversion, Slice bytes, bool last, Buffer *out);

/* Forgets what is left of earlier bytes, as after a failure. */
void conversion_reset(Conversion *conversion);

/* Also accepts a zeroed Conversion. */
void conversion_close(Conversion *conversion);

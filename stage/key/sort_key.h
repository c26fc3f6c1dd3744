/* Values for ranges, spelt so that their bytes are in the values' order. No byte is below 3, so
 * they can stand in a composite key. Numbers and dates are short, since a search looks at the first
 * eight bytes first. */
#pragma once

#include "base/buffer.h"

#include <stdlib.h>
#include <unicode/ucol.h>

/* These are given the keys of number.h and date.h. False if the exponent is too large. */
bool sort_key_add_number(Buffer *out, Slice key);
void sort_key_add_date(Buffer *out, Slice key);

/* `units` is scratch. */
void sort_key_add_collated(Buffer *out, Slice text, const UCollator *collator, Buffer *units);

/* Sort keys for ranges: values spelt so that comparing their bytes compares the values. No byte is
 * below 3, so a sort key cannot hold KEY_SEPARATOR. Numbers and dates are kept short, since a
 * search compares the first eight bytes first. */
#pragma once

#include "base/buffer.h"

#include <stdlib.h>
#include <unicode/ucol.h>

/* `key` comes from number_add_key or date_add_key. False if the number's exponent is too large. */
bool sort_key_add_number(Buffer *out, Slice key);
void sort_key_add_date(Buffer *out, Slice key);

/* Appends the sort key of `text` in the collator's order. `units` is scratch space. */
void sort_key_add_collated(Buffer *out, Slice text, const UCollator *collator, Buffer *units);

/* Spells numbers as keys. A key is an exact decimal, and equal numbers have the same key. */
#pragma once

#include "base/buffer.h"

#include <unicode/unum.h>

/* Appends the key of a number written as XML Schema and SQL do; false if `text` is not one. */
bool number_add_key(Buffer *out, Slice text);

/* Orders two keys by their numbers, as strcmp orders texts. */
int number_compare(Slice one, Slice other);

/* Whether the point in `text`, which number_add_key accepts, could instead group digits. */
bool number_may_be_grouped(Slice text);

/* Appends the number that a key stands for, with no exponent unless that is huge. */
void number_add_plain(Buffer *out, Slice key);

/* Opens a strict parser for the locale's decimal and grouping marks. NULL if memory ran out. */
UNumberFormat *number_open(const char *locale);

/* Like number_add_key, for a number in the locale of `format`. `units` is scratch space. */
bool number_add_local_key(Buffer *out, Slice text, const UNumberFormat *format, Buffer *units);

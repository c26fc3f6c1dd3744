/* Numbers as keys: exact decimals, each in one spelling. */
#pragma once

#include "base/buffer.h"

#include <unicode/unum.h>

/* Appends the key of a number written as XML Schema and SQL do; false if `text` is not one. */
bool number_add_key(Buffer *out, Slice text);

/* Whether the point in such a number could instead stand between groups of digits. */
bool number_may_be_grouped(Slice text);

/* Appends the number that a key stands for, with no exponent unless that is huge. */
void number_add_plain(Buffer *out, Slice key);

/* Strict, with the locale's decimal and grouping marks. NULL if memory ran out. */
UNumberFormat *number_open(const char *locale);

/* The same for a number written as `format` has it. `units` is scratch. */
bool number_add_local_key(Buffer *out, Slice text, const UNumberFormat *format, Buffer *units);

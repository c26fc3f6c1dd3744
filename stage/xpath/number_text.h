/* XPath's conversions between numbers and text. Running out of memory sets the Buffer's `failed`.
 */
#pragma once

#include "base/buffer.h"

/* NaN unless `text` is a number. Like libxml2, this also reads an exponent. */
double xpath_number_read(Slice text, Buffer *scratch);

/* Appends the number as string() spells it, with no exponent. */
void xpath_number_add(Buffer *out, double number);

/* Appends it as libxml2 does, as in 3e+09, which is how compiled tables of format 1 have it. */
void xpath_number_add_format_1(Buffer *out, double number);

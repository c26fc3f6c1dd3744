/* Picking keys out of a text with an ICU regular expression, in bounded time. For one thread. */
#pragma once

#include "config/config.h"

#include <unicode/uregex.h>

/* NULL on failure. Close it with uregex_close. */
URegularExpression *pattern_open(Setting pattern, Error *error);

/* Appends each match that is not empty, or its first group if the pattern has groups. The caller
 * adds the place to an error. It stops once `matches` has `most`. */
bool pattern_match(URegularExpression *pattern, Slice text, size_t most, Slices *matches,
                   Error *error);

/* Dates as keys: instants, in the proleptic Gregorian calendar and in UTC unless they say else. */
#pragma once

#include "base/buffer.h"

#include <unicode/udat.h>

/* Appends the key of an ISO 8601 date, with or without a time; false if `text` is not one. */
bool date_add_key(Buffer *out, Slice text);

typedef struct {
    UDateFormat *format;
    bool four_digit_year;
} DatePattern;

/* False if the pattern is not one. `locale` may be NULL. `units` is scratch, here and below. */
bool date_open(DatePattern *date, const char *pattern, const char *locale, Buffer *units);
void date_close(DatePattern *date);

/* The same as date_add_key for a date written, strictly and wholly, as the pattern has it. */
bool date_add_patterned_key(Buffer *out, Slice text, const DatePattern *date, Buffer *units);

/* Dates as keys: instants, in the proleptic Gregorian calendar and in UTC unless they say else. */
#pragma once

#include "base/buffer.h"

#include <time.h>

/* The smallest thing that a date's text names. */
typedef enum { DATE_INSTANT, DATE_DAY, DATE_MONTH, DATE_YEAR } DatePrecision;

/* A date as it is written. */
typedef struct {
    time_t local;   /* seconds since 1970, on the date's own clock */
    time_t offset;  /* how many seconds that clock is ahead of UTC */
    Slice fraction; /* the digits of the fraction of a second */
    DatePrecision precision;
} Date;

/* Reads an ISO 8601 date, with or without a time; false if `text` is not one. */
bool date_parse(Slice text, Date *date);

/* Appends the key of the instant at which the date begins, such as 2024-02-29T13:05:00.25. */
void date_add_key(Buffer *out, const Date *date);

/* Appends a key that sorts after every instant of the date's day, month or year, and before every
 * later one. For a date with a time, that is its own key. */
void date_add_closing_key(Buffer *out, const Date *date);

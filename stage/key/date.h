/* Parses ISO 8601 dates and spells dates as keys. A key is an instant in UTC, in the proleptic
 * Gregorian calendar. A date that names no zone is in UTC. */
#pragma once

#include "base/buffer.h"

#include <time.h>

/* The smallest unit that a date's text gives. */
typedef enum { DATE_INSTANT, DATE_DAY, DATE_MONTH, DATE_YEAR } DatePrecision;

/* A date as it is written. */
typedef struct {
    time_t local;   /* seconds since 1970, on the date's own clock */
    time_t offset;  /* how many seconds that clock is ahead of UTC */
    Slice fraction; /* the digits of the fraction of a second */
    DatePrecision precision;
} Date;

typedef enum {
    FIELD_YEAR,
    FIELD_MONTH,
    FIELD_DAY,
    FIELD_HOUR,
    FIELD_MINUTE,
    FIELD_SECOND,
    FIELD_COUNT
} DateField;

/* Months and days count from 1. */
typedef struct {
    int of[FIELD_COUNT];
} DateFields;

DateFields date_fields_of(time_t seconds);

/* False if there is no such day or time. No field may be negative, or have over four digits. */
bool date_fields_to_seconds(const DateFields *fields, time_t *seconds);

/* Reads an ISO 8601 date, with or without a time; false if `text` is not one. */
bool date_parse(Slice text, Date *date);

/* Appends the key of the instant at which the date begins, such as 2024-02-29T13:05:00.25. */
void date_add_key(Buffer *out, const Date *date);

/* Appends a key that sorts after every instant of the date's day, month or year, and before every
 * later instant. For a date with a time, this is the key of date_add_key. */
void date_add_closing_key(Buffer *out, const Date *date);

/* Reading dates that are written to an ICU pattern, strictly and wholly. */
#pragma once

#include "config/config.h"
#include "key/date_layout.h"

#include <unicode/udat.h>

/* A compiled pattern. Only one thread may use it at a time. */
typedef struct {
    DateLayout layout; /* is tried before `format` */
    UDateFormat *format;
    UCalendar *calendar; /* holds the fields of the date being read */
    DatePrecision precision;
    bool four_digit_year;
    bool takes_mail_zones; /* the zone may be one of RFC 822's names */
    bool has_month_name;
    UDateFormatSymbolType month_names; /* the kind of name that the pattern asks for */

    /* ICU keeps only milliseconds, so the digits of a fraction of a second are read apart. */
    bool has_fraction;
    UDateFormat *before_fraction; /* reads up to the fraction; NULL if nothing precedes it */
    bool fraction_abuts; /* the fraction follows other digits, and `before_fraction` reads its first
                            digit too */
    size_t fraction_width; /* 0 for as many digits as there are */
    Buffer fraction;
} DatePattern;

/* Call date_pattern_close even if this fails. `locale` may be NULL. The caller adds the place to an
 * error. */
bool date_pattern_open(DatePattern *date, const char *pattern, const char *locale, Error *error);
void date_pattern_close(DatePattern *date);

/* False if `text` does not fit the pattern. `date->fraction` is valid until the next call. `units`
 * is scratch space, and is marked as failed if memory runs out. */
bool date_pattern_parse(DatePattern *pattern, Slice text, Date *date, Buffer *units);

/* Whether the pattern counts hours up to 12, but does not say in which half of the day. */
bool date_pattern_lacks_period(const char *pattern);

/* Fails on such a pattern, which date_pattern_open accepts. An absent one passes. */
bool date_pattern_check_period(Setting pattern, Error *error);

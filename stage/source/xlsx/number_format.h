/* What a cell's number format, such as "00000" or "d mmm yyyy", says about its number. */
#pragma once

#include "base/arena.h"

typedef enum {
    SHOWS_NUMBER,
    SHOWS_DATE,
    SHOWS_TIME,
    SHOWS_DATE_AND_TIME,
    SHOWS_DATE_OR_TIME, /* the format does not say which, so the value must */
    SHOWS_DURATION
} Shows;

/* In a mask, these stand for a digit that is always shown and for one that may be left out. */
enum { MASK_ZERO = 1, MASK_DIGIT = 2, MAX_SECTIONS = 3 };

/* One of the parts of a format that semicolons separate. */
typedef struct {
    Slice comparison, bound; /* of its condition, as in [<=99999]; empty if it has none */
    size_t zeros;            /* the least number of digits before the decimal point */
    size_t decimals;         /* the most after it */
    Slice mask;              /* for a code such as 000-00: its digits and its text; or empty */
} FormatSection;

/* A zeroed NumberFormat is "General". */
typedef struct {
    Shows shows;
    bool has_milliseconds;
    size_t section_count;
    FormatSection sections[MAX_SECTIONS];
} NumberFormat;

/* The format's texts are put in `arena`. False if memory ran out. */
bool number_format_parse(NumberFormat *format, Slice code, Arena *arena);

/* The format that a workbook means by `id` unless it gives a code for that. */
const NumberFormat *number_format_built_in(size_t id);

/* Tests a source's rows against a lookup's `where` elements. */
#pragma once

#include "table/comparison.h"
#include "table/row_warnings.h"

typedef struct {
    Comparison comparison;
    size_t cell;
    Buffer wanted;    /* the comparison's value: as the key of a number or a date, or else in NFC */
    size_t date_size; /* how many bytes of the keys of dates are compared */
} RowTest;

typedef struct {
    VECTOR(RowTest) tests;
    bool trims;
    Arena strings;
    Buffer found, respelt; /* a cell in the form of `wanted`; a cell with other marks */
} RowFilter;

/* `filter` starts zeroed. Close it even if this fails. */
bool row_filter_open(RowFilter *filter, const LookupSpec *lookup, const Header *header,
                     Error *error);
void row_filter_close(RowFilter *filter);

/* Sets `*passes` to whether the row passes every test. Where a number or a date is wanted and no
 * other test leaves the row out, a word is noted in `warnings` and does not pass, and other text
 * with digits is an error, to which the caller adds the place. */
__attribute__((noinline)) bool row_filter_test(RowFilter *filter, const Slice *cells,
                                               const RowPlace *place, bool *passes,
                                               RowWarnings *warnings, Error *error);

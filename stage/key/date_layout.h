/* Reading dates whose pattern has only numbers and separators, such as dd.MM.yyyy, without ICU. */
#pragma once

#include "key/date.h"

/* A number or, if `most_digits` is 0, the byte `separator`. */
typedef struct {
    DateField field;
    unsigned char least_digits, most_digits;
    char separator;
} LayoutItem;

/* A zeroed DateLayout reads no date. */
typedef struct {
    LayoutItem items[24];
    size_t count;
} DateLayout;

/* Zeroed unless `pattern` has only yyyy, M and d, and perhaps H, m and s, with separators. */
DateLayout date_layout_of(const char *pattern);

/* Appends a date in the layout, to try it on another parser. */
void date_layout_add_sample(Buffer *out, const DateLayout *layout);

/* False unless `text` is a date in the plainest spelling; ICU may still read it. */
bool date_layout_read(const DateLayout *layout, Slice text, time_t *seconds);

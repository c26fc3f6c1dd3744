/* Keeps a few of the keys that missed, and searches the table for a column that has them, so that a
 * wrongly chosen key column can be pointed out. */
#pragma once

#include "table/table.h"

enum { MAX_SAMPLE_KEYS = 8, MAX_SAMPLE_KEY_SIZE = 200 };

/* A zeroed KeySample is empty. */
typedef struct {
    size_t count;
    char keys[MAX_SAMPLE_KEYS][MAX_SAMPLE_KEY_SIZE + 1];
} KeySample;

/* Keeps `key`, unless it is empty, too long or in the sample already, or the sample is full. */
void key_sample_add(KeySample *sample, Slice key);

/* The label of the column, other than the key's, that has the most of the sample's keys; empty if
 * none has any. A source that is a plain file is read again for this. Of others, only the columns
 * that are in memory are searched. */
Slice key_sample_find_column(const KeySample *sample, const Table *table, const Limits *limits);

/* A lookup's table, loaded from its source. Once loaded it never changes. */
#pragma once

#include "table/hash.h"

typedef struct {
    const char *label; /* as valueMap spells it, or else as the source does */
    size_t cell;       /* which of the source's columns it is */
    size_t value;      /* which of a row's values it is */
} Column;

typedef struct {
    HashTable *rows;
    size_t width; /* values in a row */
    VECTOR(Column) columns;
    Header header; /* of the source */
    size_t key_cell;
    double load_seconds;
    Arena strings;
} Table;

/* Loads every row or fails. Free `table`, which starts zeroed, either way. */
bool table_load(Table *table, const LookupSpec *lookup, const Limits *limits,
                const Warnings *warnings, Error *error);
void table_free(Table *table);

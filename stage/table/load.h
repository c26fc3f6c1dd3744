/* Filling one hash table from a source's rows, for the lookups that key them alike. */
#pragma once

#include "key/key.h"
#include "table/row_warnings.h"
#include "table/unbounded.h"

typedef struct {
    size_t cell;
    const char *label;
} StoredColumn;

/* Zero it, and set the first three fields. */
typedef struct {
    const LookupSpec *lookup; /* the first of them */
    const Warnings *warnings;
    Error *error;

    KeyedRowSink row_sink; /* optional */

    size_t position; /* how many rows it has kept */
    KeyBuilder key_builder;
    VECTOR(size_t) key_cells; /* of the exact parts, and then each range's start and end */
    VECTOR(size_t) condition_cells;
    size_t hidden; /* how many of the stored values are its kind's */
    VECTOR(StoredColumn) stored;
    VECTOR(size_t) unlabelled; /* cells that a default valueMap leaves out, until one is filled */
    HashTable *rows;           /* the caller's to free, once builder_start has made it */
    Slice *texts;              /* room for a row's key parts and values */
    Buffer left, right;
    size_t cell_count; /* in each row of the source */
    RowWarnings found;
    Unbounded unbounded;
} Builder;

/* In this order: open; add each table, whose lookup and header are set; start; give each row. */
bool builder_open(Builder *builder, const Header *header);
bool builder_add_table(Builder *builder, Table *table);
bool builder_start(Builder *builder);
bool builder_add_row(Builder *builder, const Slice *cells, const RowPlace *place);

/* Checks what only the whole table shows, once its index is built. */
bool builder_check(const Builder *builder);
void builder_free(Builder *builder);

/* Gives the error just raised the place of a row, unless it has one. Returns false. */
bool fail_at_row(const RowPlace *where, Error *error);

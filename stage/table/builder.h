/* Turns a source's rows into keys and values, and stores them in one HashTable. Lookups that make
 * their keys alike share a TableBuilder, which then stores the columns of them all. */
#pragma once

#include "key/key.h"
#include "table/cell_index.h"
#include "table/row_filter.h"

typedef struct {
    size_t cell;
    const char *label;
} StoredColumn;

/* What the builder has made of one of the source's columns. */
typedef struct {
    size_t value;       /* its index in `stored` */
    const Table *table; /* the latest that has it; NULL if it is not stored */
} CellUse;

/* A row of a range table that has no bound at all, and so overlaps every other row of its key. */
typedef struct {
    Slice key;
    RowPlace place;
} UnboundedRow;

typedef struct {
    const LookupSpec *lookup; /* the first lookup that uses this builder */
    const Warnings *warnings;
    Error *error;
    KeyedRowSink row_sink;
    CellIndex *cell_index; /* if the caller sets this, it gets each row that passes `where` */

    size_t row_count; /* rows kept so far, and so the position of the next */
    KeyBuilder key_builder;
    VECTOR(size_t) key_cells; /* of the exact parts, and then each range's start and end */
    RowFilter filter;
    size_t index_values; /* how many of `stored` are for the index: see VALUE_POSITION */
    VECTOR(StoredColumn) stored;
    CellUse *uses;             /* `cell_count` of them */
    VECTOR(size_t) unlabelled; /* cells that a default valueMap leaves out, until one is filled */
    HashTable *rows;           /* made by table_builder_start; the caller frees it */
    Slice *texts;              /* room for a row's key parts and values */
    size_t cell_count;         /* in each row of the source */
    RowWarnings row_warnings;
    uint32_t float_parts;           /* as in a Table, of the rows so far */
    VECTOR(UnboundedRow) unbounded; /* allowed only if no other row has their key */
    Arena unbounded_keys;
    VECTOR(RowPlace) rule_places; /* of each row, if the keys are rules */
} TableBuilder;

void table_builder_init(TableBuilder *builder, const LookupSpec *lookup, const Warnings *warnings,
                        KeyedRowSink row_sink, Error *error);

/* Call these in order: add_table once for each Table, whose `lookup` and `header` are set, and
 * add_row once for each row. Each returns false once it has filled the builder's `error`. */
bool table_builder_set_header(TableBuilder *builder, const Header *header);
bool table_builder_add_table(TableBuilder *builder, Table *table);
bool table_builder_start(TableBuilder *builder);
bool table_builder_add_row(TableBuilder *builder, const Slice *cells, const RowPlace *place);

/* Fills the table's `header_key`, in `arena`. Call this before the first row. */
bool table_builder_note_header(TableBuilder *builder, Table *table, Arena *arena);

/* Checks what only the whole table shows, after hash_build. */
bool table_builder_check(const TableBuilder *builder);
void table_builder_free(TableBuilder *builder);

/* Gives the error just raised the place of a row, unless it has one. Returns false. */
bool fail_at_row(const RowPlace *where, Error *error);

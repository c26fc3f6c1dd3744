/* One lookup's table: its rows, the columns that it writes, and the index that finds keys. */
#pragma once

#include "config/index_type.h"
#include "source/labels.h"
#include "table/hash.h"

typedef struct {
    const char *label; /* as valueMap spells it, or else as the source does */
    size_t cell;       /* its index among the source's columns */
    size_t value;      /* its index among a stored row's values */
    bool is_implied;   /* it is written because all columns are */
} Column;

typedef struct Table {
    const LookupSpec *lookup;
    const Header *header;
    const LabelIndex *label_index;
    const HashTable *rows;
    const IndexType *type;
    size_t row_count; /* 0 if the database is asked for each key */
    void *index;      /* what `type->build` made, or NULL */
    VECTOR(Column) columns;
    size_t width;          /* how many of a row's values must be read to get all of `columns` */
    size_t longest_stored; /* of a compiled table's keys; 0 if it does not say */
    size_t key_cell;       /* the source's column that holds the first part of the key */
    /* The key that the header would have as a row. Its data is NULL if the header cannot be one. */
    Slice header_key;
    bool header_is_prefix; /* a key that starts with `header_key` would find that row */
    uint32_t float_parts;  /* a bit for each part of the key that is like 7.0 in every row */
    /* Only if LoadOptions asked for it, and it suits the lookup; otherwise NULL. */
    struct CellIndex *cell_index;
} Table;

/* Whether a key is found in `rows` as it is, and in no other way. */
static inline bool table_is_exact(const Table *table) {
    return table->type == &exact_index;
}

/* Receives each row with its key, in place of a HashTable, unless `take` is NULL. On failure,
 * `take` fills the Error and returns false. */
typedef struct {
    bool (*take)(void *context, Slice key, const Slice *values, size_t count,
                 const RowPlace *place);
    void *context;
} KeyedRowSink;

/* Orders two rows by the table's columns; 0 if they are alike. `room` holds 2 * `width` Slices. */
static inline int table_rows_compare(const Table *table, const Row *one, const Row *other,
                                     Slice *room) {
    row_values(one, room, table->width);
    row_values(other, room + table->width, table->width);
    FOR_EACH (column, table->columns)
        if (!slice_equal(room[column->value], room[table->width + column->value]))
            return slice_compare(room[column->value], room[table->width + column->value]);
    return 0;
}

static inline bool table_rows_differ(const Table *table, const Row *one, const Row *other,
                                     Slice *room) {
    return table_rows_compare(table, one, other, room) != 0;
}

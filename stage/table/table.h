/* The tables of the lookups that name one source, which is read once. Once loaded they never
 * change. Lookups that key it alike share their rows too, which then hold the columns of all. */
#pragma once

#include "config/index_type.h"
#include "table/hash.h"

typedef struct {
    const char *label;    /* as valueMap spells it, or else as the source does */
    const char *fallback; /* what is written on a miss; may be NULL */
    size_t cell;          /* which of the source's columns it is */
    size_t value;         /* which of a row's values it is */
} Column;

/* One lookup's view. */
typedef struct Table {
    const LookupSpec *lookup;
    const Header *header;
    const HashTable *rows;
    const IndexType *type;
    size_t row_count; /* 0 if the database is asked for each key */
    void *index;      /* the type's own */
    VECTOR(Column) columns;
    size_t width;    /* how many of a row's values reach its last column */
    size_t key_cell; /* the source's column that holds the first part of the key */
} Table;

/* Whether a key is found in `rows` as it is, and in no other way. */
static inline bool table_is_exact(const Table *table) {
    return table->type == &exact_index;
}

typedef struct {
    VECTOR(Table) tables;
    VECTOR(HashTable *) hashes;
    Header header;
    double load_seconds;
    Arena strings;
} LoadedSource;

/* Where rows go in place of a hash table, unless `take` is NULL. It fills the Error if it fails. */
typedef struct {
    bool (*take)(void *context, Slice key, const Slice *values, size_t count,
                 const RowPlace *place);
    void *context;
} KeyedRowSink;

typedef struct {
    const Limits *limits;
    const Warnings *warnings;
    Progress progress;
    size_t total_bytes; /* for the progress; 0 if unknown */
    /* Gives the rows in place of source_read, unless it is NULL. */
    bool (*read)(void *context, const SourceRead *load);
    void *context;
    KeyedRowSink row_sink; /* with one, the source is read even if there is a table file */
} LoadOptions;

/* Whether the rows differ in any of the table's columns. `room` holds twice its width. */
bool table_rows_differ(const Table *table, const Row *one, const Row *other, Slice *room);

/* Gives `source`, which starts zeroed, one more table to load. False if memory ran out. */
bool loaded_source_add(LoadedSource *source, const LookupSpec *lookup);

/* Loads every row or fails. The store must not move afterwards. Free it either way. */
bool loaded_source_load(LoadedSource *source, const LoadOptions *load_options, Error *error);
void loaded_source_free(LoadedSource *source);

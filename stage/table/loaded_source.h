/* Reads one source, once, into the tables of all the lookups that name it. A loaded table never
 * changes. Lookups that make their keys alike share one HashTable of rows. */
#pragma once

#include "table/table.h"

typedef struct {
    VECTOR(Table) tables;
    VECTOR(HashTable *) hashes;
    Header header;
    double load_seconds;
    Arena strings;
} LoadedSource;

typedef struct {
    const Limits *limits;
    const Warnings *warnings;
    Progress progress;
    size_t total_bytes; /* of the source's files; 0 if unknown */
    size_t threads;     /* that the load may use, with the caller's; 0 means 1 */
    /* If not NULL, `read` is called with `context` in place of source_read. */
    bool (*read)(void *context, const SourceRead *read);
    void *context;
    KeyedRowSink row_sink; /* if set, the source is read even if a compiled table exists */
    bool indexes_cells;    /* give each table a CellIndex */
} LoadOptions;

/* Gives `source`, which starts zeroed, one more table to load. False if memory ran out. */
bool loaded_source_add(LoadedSource *source, const LookupSpec *lookup);

/* Loads every row or fails. `source` must not move afterwards, and must be freed either way. */
bool loaded_source_load(LoadedSource *source, const LoadOptions *load_options, Error *error);
void loaded_source_free(LoadedSource *source);

/* The tables of the lookups that name one source, which is read once. Once loaded they never
 * change. Lookups that key it alike share their rows too, which then hold the columns of all. */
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
    size_t total_bytes; /* for the progress; 0 if unknown */
    /* Gives the rows in place of source_read, unless it is NULL. */
    bool (*read)(void *context, const SourceRead *load);
    void *context;
    KeyedRowSink row_sink; /* with one, the source is read even if there is a table file */
} LoadOptions;

/* Gives `source`, which starts zeroed, one more table to load. False if memory ran out. */
bool loaded_source_add(LoadedSource *source, const LookupSpec *lookup);

/* Loads every row or fails. The store must not move afterwards. Free it either way. */
bool loaded_source_load(LoadedSource *source, const LoadOptions *load_options, Error *error);
void loaded_source_free(LoadedSource *source);

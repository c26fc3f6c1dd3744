/* CloverETL's five types of lookup table, as lookups. */
#pragma once

#include "import/clover/graph.h"

typedef struct {
    const char *id;
    ProjectSettings settings;
} CloverTable;

/* A part of the key that a table is asked for. */
typedef struct {
    JobColumn *column; /* NULL if the input's field is not known */
    const char *field; /* the table's field, if the job names it; otherwise the order decides */
} KeyArgument;

typedef VECTOR(KeyArgument) KeyArguments;

/* Finds a table by its id or its name. Fails at `place` if the graph has none. */
CloverTable table_find(const Graph *graph, const char *name, Place place);

/* The edges that fill the table through a LOOKUP_TABLE_READER_WRITER. */
typedef VECTOR(const Edge *) Edges;
Edges table_loaders(const Graph *graph, const CloverTable *table);

/* Adds a lookup with the rows, keys and settings of the table. Where `arguments` are lacking, the
 * input's key fields have the names of the table's. */
JobLookup *table_add_lookup(const Graph *graph, const CloverTable *table, const char *name,
                            Place place, KeyArguments arguments);

/* Makes `key` a range up to `end`. */
void table_set_range(Job *job, JobLookup *lookup, JobKey *key, Field end, bool start_included,
                     bool end_included);

/* Turns a key into a query's parameters, and the rows that come into an answer: each row packed,
 * with its size in front. It serves one thread at a time. */
#pragma once

#include "source/sql/prepared_query.h"
#include "table/builder.h"

typedef struct {
    SourceRead read;
    Table columns; /* only for table_builder_add_table */
    TableBuilder builder;
    Buffer rows; /* the latest answer; empty for a miss */
    Buffer row, texts;
    VECTOR(SqlKey) values;
} Asker;

/* Borrows the table, and the limits and warnings of `read`. NULL on failure, which is in its
 * `error`. */
Asker *asker_new(const Table *table, const SourceRead *read);
void asker_free(Asker *asker);

/* Fills `rows`, or else `error`. `query` must be open. */
Asked asker_ask(Asker *asker, PreparedQuery *query, Slice key, Error *error);

/* Frees what an unusually large key or answer has left. */
void asker_trim(Asker *asker);

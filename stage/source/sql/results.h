/* Sends the one result set of a connection's statement to a load's sink. */
#pragma once

#include "source/source.h"
#include "source/sql/connection.h"
#include "source/sql/value.h"

typedef struct {
    const SourceRead *load;
    Connection *connection;
    ValueReader values;
    size_t width; /* 0 until the result set is found */
    size_t rows;  /* how many were sent */
    Slice *labels, *cells;
    SQLSMALLINT *types;
    Arena names;
    Buffer text; /* the current row's values, end to end */
} Results;

/* The connection must be open. */
void results_init(Results *results, Connection *connection, const SourceRead *load);
void results_free(Results *results);

/* Reads all that the executed statement gives. It may be called for several statements in turn, of
 * which one may have a result set. */
bool results_send(Results *results);

/* Sends only the labels of the statement's `width` columns. It need only be prepared. */
bool results_send_header(Results *results, size_t width);

/* Fails if there has been no result set. */
bool results_check_found(const Results *results);

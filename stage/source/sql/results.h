/* Sends the one result set of a connection's statement to a SourceRead's sink. */
#pragma once

#include "source/source.h"
#include "source/sql/connection.h"
#include "source/sql/value.h"

typedef struct {
    const SourceRead *read;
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
void results_init(Results *results, Connection *connection, const SourceRead *read);
void results_free(Results *results);

/* Sends all that the executed statement gives. Call this for each of several statements in turn;
 * only one of them may have a result set. */
bool results_send(Results *results);

/* Sends only the labels of the statement's `width` columns. The statement need not have run. */
bool results_send_header(Results *results, size_t width);

/* Fails if there has been no result set. */
bool results_check_found(const Results *results);

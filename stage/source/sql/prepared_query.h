/* A sqlQuery with ? parameters, prepared once and run for each key, by one thread at a time. */
#pragma once

#include "source/source.h"
#include "source/sql/connection.h"

/* The value for one ?. A number is a plain decimal, and a date has a space before any time. */
typedef struct {
    Slice text;
    KeyType type;
} SqlKey;

typedef struct {
    bool equated;   /* the query only tests the parameter for equality */
    bool takes_day; /* PostgreSQL takes it as a date, and would drop a time of day */
    bool converted; /* the database is known to convert the key from text to another type */

    /* The driver reads these when the statement is executed. */
    SQLLEN size;
    SQLBIGINT integer;
    double real;
} SqlParameter;

/* A zeroed PreparedQuery is not connected. */
typedef struct {
    Connection connection;
    bool prepared;
    bool key_check_prepared; /* on the spare statement, for PostgreSQL */
    bool shares_reads; /* the query changes nothing, and is quicker if keys share a transaction */
    bool is_reading;   /* such a transaction is open */
    SqlParameter *parameters;
    SqlKey *stand_ins; /* substitute keys for a trial run, one for each ? */
} PreparedQuery;

typedef enum {
    ASKED_ROWS, /* the rows were sent, if there are any */
    ASKED_MISS, /* a column cannot hold the key, and any rows that were sent do not count */
    ASKED_FAILED,
    ASKED_AWAY, /* the database could not be reached, dropped the connection, or was locked */
    ASKED_TIMED_OUT
} Asked;

/* Sends the query's header to the read's sink, and commits nothing. */
bool prepared_query_describe(const SourceRead *read);

/* Connects if need be, and sends the header and the rows for these keys, one for each ?, to the
 * read's sink. After a failure or a timeout `query` is not connected. */
Asked prepared_query_ask(PreparedQuery *query, const SourceRead *read, const SqlKey *keys);
void prepared_query_close(PreparedQuery *query);

/* With `shares_reads`, the keys that are asked for between these two share one transaction, so that
 * SQLite locks and checks its file only once. That keeps writers waiting, so end it soon. */
void prepared_query_begin_reads(PreparedQuery *query);
void prepared_query_end_reads(PreparedQuery *query);

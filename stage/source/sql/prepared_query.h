/* A query with parameters, prepared once and run for many keys. For one thread at a time. */
#pragma once

#include "source/source.h"
#include "source/sql/connection.h"

/* The value for one ?. A number is a plain decimal, and a date has a space before any time. */
typedef struct {
    Slice text;
    KeyType type;
} SqlKey;

typedef struct {
    bool equated;   /* the query only asks whether something equals it */
    bool takes_day; /* PostgreSQL would drop a time of day from it */
    bool converted; /* the database has been seen to convert it from text */

    /* The driver reads these when the statement is executed. */
    SQLLEN size;
    SQLBIGINT integer;
    double real;
} SqlParameter;

/* Zeroed, it is not connected. */
typedef struct {
    Connection connection;
    bool prepared;
    bool key_check_prepared; /* on the spare statement, for PostgreSQL */
    SqlParameter *parameters;
    SqlKey *stand_ins; /* room for the keys of a trial */
} PreparedQuery;

typedef enum {
    ASKED_ROWS, /* perhaps none */
    ASKED_MISS, /* a column cannot hold the key, and any rows that were sent do not count */
    ASKED_FAILED,
    ASKED_TIMED_OUT
} Asked;

/* Sends the query's header to the load's sink, and commits nothing. */
bool prepared_query_describe(const SourceRead *load);

/* Connects if need be, and sends the header and the rows for these keys, one for each ?, to the
 * load's sink. After a failure or a timeout the session is not connected. */
Asked prepared_query_ask(PreparedQuery *session, const SourceRead *load, const SqlKey *keys);
void prepared_query_close(PreparedQuery *session);

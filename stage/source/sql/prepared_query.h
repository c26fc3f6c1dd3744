/* A sqlQuery with ? parameters, prepared once and run for each key, by one thread at a time. */
#pragma once

#include "source/source.h"
#include "source/sql/connection.h"

#include <sys/types.h>

/* The value for one ?. A number is a plain decimal, and a date has a space before any time. */
typedef struct {
    Slice text;
    KeyType type;
} SqlKey;

typedef struct {
    bool equated;    /* the query only tests the parameter for equality */
    bool takes_day;  /* PostgreSQL takes it as a date, and would drop a time of day */
    bool converted;  /* the database is known to convert the key from text to another type */
    bool is_no_year; /* MariaDB is known not to compare the key with a YEAR */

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
    bool only_reads;
    bool is_reading;  /* a transaction that keys share is open */
    Buffer file;      /* the path of SQLite's file, or empty */
    ino_t file_inode; /* of that file when the connection was opened */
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

static inline bool asked_is_answer(Asked asked) {
    return asked == ASKED_ROWS || asked == ASKED_MISS;
}

static inline bool asked_is_away(Asked asked) {
    return asked == ASKED_AWAY || asked == ASKED_TIMED_OUT;
}

/* Sends the query's header to the read's sink, and commits nothing. */
bool prepared_query_describe(const SourceRead *read);

/* Gives ASKED_ROWS if `query`, which was not connected, is now ready for keys. */
Asked prepared_query_open(PreparedQuery *query, const SourceRead *read);
void prepared_query_close(PreparedQuery *query);

/* Sends the header and the rows for these keys, one for each ?, to the read's sink. `query` must be
 * open. After a failure or a timeout it is closed. */
Asked prepared_query_ask(PreparedQuery *query, const SourceRead *read, const SqlKey *keys);

/* Whether another file has taken the place of the SQLite file that `query` has open. */
bool prepared_query_is_outdated(PreparedQuery *query);

/* On SQLite, if the query only reads, the keys that are asked for between these two share one
 * transaction, so that the file is locked and checked only once. Writers wait, so end it soon. */
void prepared_query_begin_reads(PreparedQuery *query);
void prepared_query_end_reads(PreparedQuery *query);

/* An ODBC connection. It sets up the session so that every server gives the same values, enforces
 * queryTimeout, and turns diagnostics into messages that show no password.
 *
 * Text goes through ODBC's narrow calls as UTF-8. With the wide calls the driver manager converts
 * by the locale, which loses characters on the way to a driver that has only narrow calls. */
#pragma once

#include "source/sql/connection_string.h"
#include "source/sql/watchdog.h"

#include <locale.h>
#include <sql.h>
#include <sqlext.h>

/* How many of a statement's warnings MariaDB is asked to keep, which is the most that it can. */
enum { MAX_WARNINGS = 65535 };

/* A zeroed Connection is closed. An open one must not be moved in memory. */
typedef struct {
    const SqlSpec *spec;
    Error *error;
    Driver driver;
    SQLHENV environment;
    SQLHDBC link;
    SQLHSTMT statement; /* for sqlQuery */
    SQLHSTMT spare;     /* for the library's own SQL, while `statement` stays prepared */
    bool connected;

    /* Drivers format numbers and convert text by the thread's locale, so they run under `locale`.
     * `host_locale` is the calling program's, to be restored. */
    locale_t locale, host_locale;

    size_t timeout; /* in seconds; 0 for none */
    double deadline;
    Watchdog watchdog;
    int socket; /* a duplicate of the driver's socket; -1 if that is not known */

    /* The latest failure. `server_text` may hold a password, so it is never shown. */
    char state[SQL_SQLSTATE_SIZE + 1];
    SQLINTEGER native_code;
    Buffer server_text;
    /* Since connection_begin, the database could not be reached, dropped the connection, cancelled
     * a query or was locked. */
    bool is_away;
} Connection;

/* queryTimeout in seconds, or its default; 0 for none. */
size_t connection_query_seconds(const SqlSpec *spec);

/* Connects, and then calls connection_begin. Close the connection even if this fails. */
bool connection_open(Connection *connection, const SqlSpec *spec, Error *error);
void connection_close(Connection *connection);

/* Call the driver only between these two. queryTimeout counts from connection_begin. */
void connection_begin(Connection *connection, Error *error);
void connection_end(Connection *connection);

bool connection_is_late(const Connection *connection);

/* Fails, naming queryTimeout, if that has passed. */
bool connection_check_time(const Connection *connection);

/* Runs SQL that has no parameters. */
SQLRETURN connection_execute(const Connection *connection, SQLHSTMT statement, const char *sql);

/* Checks the `result` of executing `statement`, and reports a failure. */
bool connection_check(Connection *connection, SQLHSTMT statement, SQLRETURN result);

/* Reports the statement's last call as failed: `what`, then the driver's words. Returns false. */
bool connection_fail(Connection *connection, SQLHSTMT statement, const char *what);

/* Nothing is committed between these two. `completion` is SQL_COMMIT or SQL_ROLLBACK. */
bool connection_start_transaction(Connection *connection);
bool connection_end_transaction(Connection *connection, SQLSMALLINT completion);

/* Rolls back after a failure, whose error stays as it is. Only closing may follow. */
void connection_abandon_transaction(const Connection *connection);

/* False if the driver says that it has none, as one for text files may. */
bool connection_has_transactions(const Connection *connection);

/* Whether the connection string or its DSN has this attribute. */
bool connection_has_setting(const Connection *connection, const char *name);

/* ODBC passes the numbers of attributes as pointers. */
static inline SQLPOINTER number_as_pointer(size_t number) {
    return (SQLPOINTER)number; /* NOLINT(performance-no-int-to-ptr) */
}

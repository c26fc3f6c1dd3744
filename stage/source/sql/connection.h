/* An ODBC connection whose session is set up to give the same values everywhere, its queryTimeout,
 * and its diagnostics as messages that show no password.
 *
 * Text goes through ODBC's narrow calls as UTF-8. The wide ones would have the driver manager
 * convert it by the locale, which loses characters on the way to a driver that has only narrow. */
#pragma once

#include "source/sql/connection_string.h"
#include "source/sql/watchdog.h"

#include <locale.h>
#include <sql.h>
#include <sqlext.h>

/* How many of a statement's warnings MariaDB is asked to keep, which is the most that it can. */
enum { MAX_WARNINGS = 65535 };

/* Zeroed, it is closed. It must not move while it is open. */
typedef struct {
    const SqlSpec *spec;
    Error *error;
    Driver driver;
    SQLHENV environment;
    SQLHDBC link;
    SQLHSTMT statement; /* for sqlQuery */
    SQLHSTMT spare;     /* for the library's own SQL, while `statement` stays prepared */
    bool connected;

    /* Drivers write numbers and convert text by the thread's locale, so they are given this one. */
    locale_t locale, host_locale;

    size_t timeout; /* in seconds; 0 for none */
    double deadline;
    Watchdog watchdog;
    int socket; /* a duplicate of the driver's; -1 if that is not known */

    /* Of the latest failure. `complaint` is not masked, so it is never shown. */
    char state[SQL_SQLSTATE_SIZE + 1];
    SQLINTEGER native_code;
    Buffer complaint;
} Connection;

/* Connects, and then does as connection_begin. Close the connection either way. */
bool connection_open(Connection *connection, const SqlSpec *spec, Error *error);
void connection_close(Connection *connection);

/* Every call to the driver stands between these two. queryTimeout counts from the first. */
void connection_begin(Connection *connection, Error *error);
void connection_end(Connection *connection);

bool connection_is_late(const Connection *connection);

/* Fails, naming queryTimeout, if that has passed. */
bool connection_check_time(const Connection *connection);

/* Runs SQL that has no parameters. */
SQLRETURN connection_execute(const Connection *connection, SQLHSTMT statement, const char *sql);

/* True if `result`, of executing `statement`, is no failure. Otherwise it is reported. */
bool connection_check(Connection *connection, SQLHSTMT statement, SQLRETURN result);

/* Reports the statement's last call as failed: `what`, then the driver's words. Returns false. */
bool connection_fail(Connection *connection, SQLHSTMT statement, const char *what);

/* Nothing is committed between these two. `completion` is SQL_COMMIT or SQL_ROLLBACK. */
bool connection_start_transaction(Connection *connection);
bool connection_end_transaction(Connection *connection, SQLSMALLINT completion);

/* Whether the connection string or its DSN has this attribute. */
bool connection_has_setting(const Connection *connection, const char *name);

/* ODBC passes the numbers of attributes as pointers. */
static inline SQLPOINTER number_as_pointer(size_t number) {
    return (SQLPOINTER)number; /* NOLINT(performance-no-int-to-ptr) */
}

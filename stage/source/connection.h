/* An ODBC connection with one statement, and its diagnostics as messages that show no password.
 *
 * Text goes through ODBC's narrow calls as UTF-8. The wide ones would have the driver manager
 * convert it by the locale, which loses characters on the way to a driver that has only narrow. */
#pragma once

#include "config/config.h"

#include <sql.h>
#include <sqlext.h>

typedef struct {
    const SqlSpec *spec;
    Error *error;
    SQLHENV environment;
    SQLHDBC link;
    SQLHSTMT statement;
    bool connected;
    bool mariadb; /* the driver is MariaDB's, whichever the server is */
} Connection;

/* Close the connection either way. */
bool connection_open(Connection *connection, const SqlSpec *spec, Error *error);

/* Runs SQL that has no parameters on the statement. */
SQLRETURN connection_execute(const Connection *connection, const char *sql);

/* Reports the statement's last call as failed: `what`, then the driver's words. Returns false. */
bool connection_fail(const Connection *connection, const char *what);

void connection_close(Connection *connection);

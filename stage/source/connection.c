#include "source/connection.h"

#include "base/text.h"
#include "source/login.h"

#include <limits.h>
#include <stdint.h>

enum { DEFAULT_LOGIN_SECONDS = 10, MOST_DIAGNOSTICS = 4 };

static void add_as_one_line(Buffer *out, Slice text) {
    for (size_t i = 0; i < text.size; i++) {
        if (!is_xml_space(text.data[i]))
            buffer_add_byte(out, text.data[i]);
        else if (i && !is_xml_space(text.data[i - 1]))
            buffer_add_byte(out, ' ');
    }
}

static void add_diagnostics(Buffer *out, SQLSMALLINT type, SQLHANDLE handle, const SqlSpec *spec) {
    Buffer masked = {0};
    for (int record = 1; record <= MOST_DIAGNOSTICS; record++) {
        char state[SQL_SQLSTATE_SIZE + 1] = "", message[1024] = "";
        SQLINTEGER native;
        SQLSMALLINT size;
        if (!SQL_SUCCEEDED(SQLGetDiagRec(type, handle, (SQLSMALLINT)record, (SQLCHAR *)state,
                                         &native, (SQLCHAR *)message, sizeof message - 1, &size)))
            break;
        buffer_clear(&masked);
        login_add_masked(&masked, text_trim(slice_of(message)), spec);
        buffer_add_text(out, record == 1 ? ": " : "; ");
        add_as_one_line(out, buffer_slice(&masked));
        buffer_format(out, " (SQLSTATE %s)", state);
        out->failed |= masked.failed;
    }
    buffer_free(&masked);
}

static bool fail(const Connection *connection, SQLSMALLINT type, const char *what,
                 const char *advice) {
    const SqlSpec *spec = connection->spec;
    bool of_query = type == SQL_HANDLE_STMT;
    Buffer reason = {0};
    add_diagnostics(&reason, type, of_query ? connection->statement : connection->link, spec);
    error_set(connection->error, XMLENRICH_ERROR_TABLE,
              of_query ? spec->query.place : spec->connection_string.place, "%s%s%s", what,
              reason.failed ? "" : buffer_text(&reason), advice);
    buffer_free(&reason);
    return false;
}

bool connection_fail(const Connection *connection, const char *what) {
    return fail(connection, SQL_HANDLE_STMT, what, "");
}

static bool allocate_link(Connection *connection) {
    return (SQL_SUCCEEDED(
                SQLAllocHandle(SQL_HANDLE_ENV, SQL_NULL_HANDLE, &connection->environment)) &&
            SQL_SUCCEEDED(SQLSetEnvAttr(connection->environment, SQL_ATTR_ODBC_VERSION,
                                        (SQLPOINTER)SQL_OV_ODBC3, 0)) &&
            SQL_SUCCEEDED(
                SQLAllocHandle(SQL_HANDLE_DBC, connection->environment, &connection->link))) ||
           FAIL_TABLE(connection->error, connection->spec->connection_string.place,
                      "the ODBC driver manager could not start");
}

static void set_login_timeout(const Connection *connection) {
    const Number *timeout = &connection->spec->login_timeout;
    uintptr_t seconds = timeout->given ? smaller(timeout->value, INT_MAX) : DEFAULT_LOGIN_SECONDS;
    /* A driver that has no timeout is still worth trying, so the result is not checked. */
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): ODBC passes numbers as pointers */
    SQLSetConnectAttr(connection->link, SQL_ATTR_LOGIN_TIMEOUT, (SQLPOINTER)seconds, 0);
}

static bool log_in(Connection *connection, Buffer *string) {
    login_add_string(string, connection->spec);
    bool sqlite = login_driver(connection->spec) == DRIVER_SQLITE;
    /* SQLite's driver would turn a misspelt path into a new, empty database. */
    if (sqlite && !login_attribute(buffer_slice(string), "NoCreat").data)
        buffer_add_text(string, "NoCreat=1;");
    const char *text = buffer_text(string);
    if (string->failed)
        return FAIL_MEMORY(connection->error);
    set_login_timeout(connection);
    connection->connected = SQL_SUCCEEDED(SQLDriverConnect(
        connection->link, NULL, (SQLCHAR *)text, SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT));
    return connection->connected ||
           fail(connection, SQL_HANDLE_DBC, "cannot connect to the database",
                sqlite ? "; Database must name an SQLite file that exists" : "");
}

static bool info_holds(const Connection *connection, SQLUSMALLINT type, const char *part) {
    char text[256] = "";
    return SQL_SUCCEEDED(SQLGetInfo(connection->link, type, text, sizeof text - 1, NULL)) &&
           strstr(text, part);
}

SQLRETURN connection_execute(const Connection *connection, const char *sql) {
    if (!connection->mariadb)
        return SQLExecDirect(connection->statement, (SQLCHAR *)sql, SQL_NTS);
    /* Under SQLExecDirect, MariaDB's client library takes the server's complaint for a printf
     * format, and so crashes on a slip near LIKE '%s'. */
    SQLRETURN result = SQLPrepare(connection->statement, (SQLCHAR *)sql, SQL_NTS);
    if (!SQL_SUCCEEDED(result))
        return result;
    return SQLExecute(connection->statement);
}

/* PostgreSQL's drivers otherwise speak the database's encoding, or the locale's. MariaDB's speaks
 * its CHARSET, in which a key may be another text and so miss; and it refuses SET NAMES. */
static const char *utf8_command(const Connection *connection) {
    if (connection->mariadb)
        return "SET character_set_client = utf8mb4, character_set_results = utf8mb4, "
               "collation_connection = IF(@@character_set_connection = 'utf8mb4', "
               "@@collation_connection, 'utf8mb4_general_ci')";
    return info_holds(connection, SQL_DBMS_NAME, "PostgreSQL") ? "SET client_encoding TO 'UTF8'"
                                                               : NULL;
}

static bool ask_for_utf8(const Connection *connection) {
    const char *command = utf8_command(connection);
    if (!command)
        return true;
    SQLRETURN result = connection_execute(connection, command);
    return (SQL_SUCCEEDED(result) &&
            SQL_SUCCEEDED(SQLFreeStmt(connection->statement, SQL_CLOSE))) ||
           connection_fail(connection, "the database cannot send UTF-8");
}

bool connection_open(Connection *connection, const SqlSpec *spec, Error *error) {
    *connection = (Connection){.spec = spec, .error = error};
    Buffer string = {0};
    bool connected = allocate_link(connection) && log_in(connection, &string);
    buffer_free(&string);
    if (!connected)
        return false;
    if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_STMT, connection->link, &connection->statement)))
        return fail(connection, SQL_HANDLE_DBC, "cannot start a query", "");
    connection->mariadb = info_holds(connection, SQL_DRIVER_NAME, "maodbc");
    return ask_for_utf8(connection);
}

void connection_close(Connection *connection) {
    if (connection->statement)
        SQLFreeHandle(SQL_HANDLE_STMT, connection->statement);
    /* A query that left a transaction open makes some drivers refuse to disconnect. */
    if (connection->connected && !SQL_SUCCEEDED(SQLDisconnect(connection->link))) {
        SQLEndTran(SQL_HANDLE_DBC, connection->link, SQL_ROLLBACK);
        SQLDisconnect(connection->link);
    }
    if (connection->link)
        SQLFreeHandle(SQL_HANDLE_DBC, connection->link);
    if (connection->environment)
        SQLFreeHandle(SQL_HANDLE_ENV, connection->environment);
    *connection = (Connection){0};
}

#include "source/sql/connection.h"

#include "base/clock.h"
#include "base/text.h"
#include "source/sql/sockets.h"

#include <limits.h>
#include <odbcinst.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    DEFAULT_LOGIN_SECONDS = 10,
    DEFAULT_KEY_SECONDS = 30,
    MAX_SECONDS = INT_MAX / 1000 - 10, /* databases keep milliseconds in an int */
    MAX_DIAGNOSTICS = 4
};

/* How long a database has to end a query by itself, before the watchdog does. */
static const double grace_seconds = 0.5;

static void add_as_one_line(Buffer *out, Slice text) {
    for (size_t i = 0; i < text.size; i++) {
        if (!is_xml_space(text.data[i]))
            buffer_add_byte(out, text.data[i]);
        else if (i && !is_xml_space(text.data[i - 1]))
            buffer_add_byte(out, ' ');
    }
}

static void add_diagnostics(Buffer *out, Connection *connection, SQLSMALLINT type,
                            SQLHANDLE handle) {
    Buffer masked = {0};
    *connection->state = '\0';
    connection->native_code = 0;
    buffer_clear(&connection->server_text);
    for (int record = 1; record <= MAX_DIAGNOSTICS; record++) {
        char state[SQL_SQLSTATE_SIZE + 1] = "", message[1024] = "";
        SQLINTEGER native;
        SQLSMALLINT size;
        if (!SQL_SUCCEEDED(SQLGetDiagRec(type, handle, (SQLSMALLINT)record, (SQLCHAR *)state,
                                         &native, (SQLCHAR *)message, sizeof message - 1, &size)))
            break;
        if (record == 1) {
            memcpy(connection->state, state, sizeof state);
            connection->native_code = native;
        }
        buffer_add_text(&connection->server_text, message);
        buffer_clear(&masked);
        connection_string_add_masked(&masked, text_trim(slice_of(message)), connection->spec);
        buffer_add_text(out, record == 1 ? ": " : "; ");
        add_as_one_line(out, buffer_slice(&masked));
        buffer_format(out, " (SQLSTATE %s)", state);
        out->failed |= masked.failed;
    }
    buffer_free(&masked);
}

bool connection_is_late(const Connection *connection) {
    return connection->deadline > 0 && clock_seconds() >= connection->deadline;
}

bool connection_check_time(const Connection *connection) {
    if (!connection_is_late(connection))
        return true;
    return FAIL_TABLE(connection->error, connection->spec->query.place,
                      "the query did not end within its queryTimeout of %zu s; raise that, or set "
                      "it to 0 for no limit",
                      connection->timeout);
}

/* Whether the driver's own code for the failure says what its SQLSTATE does not. */
static bool native_code_means_away(const Connection *connection) {
    static const struct {
        Driver driver;
        SQLINTEGER code;
    } codes[] = {
        {DRIVER_SQLITE, 5},     /* the file is locked */
        {DRIVER_SQLITE, 6},     /* a table is locked */
        {DRIVER_MARIADB, 1205}, /* a wait for a lock timed out */
        {DRIVER_MARIADB, 1317}, /* the query was killed */
        {DRIVER_MARIADB, 1927}, /* the connection was killed */
        {DRIVER_MARIADB, 1969}, /* max_statement_time */
        {DRIVER_MARIADB, 2006}, /* the server has gone away */
        {DRIVER_MARIADB, 2013}, /* the connection was lost */
        {DRIVER_MARIADB, 3024}, /* MySQL's max_execution_time */
        {DRIVER_FREETDS, 1222}, /* a wait for a lock timed out */
    };
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (codes[i].driver == connection->driver && codes[i].code == connection->native_code)
            return true;
    return false;
}

static bool failure_means_away(const Connection *connection) {
    /* A lost connection, a timeout, a deadlock; and PostgreSQL's shutdowns, timeouts and locks. */
    static const char *const states[] = {"08", "HYT", "40001", "40P01", "57P", "57014", "55P03"};
    for (size_t i = 0; i < COUNT_OF(states); i++)
        if (slice_starts(slice_of(connection->state), slice_of(states[i])))
            return true;
    return !connection->connected || native_code_means_away(connection);
}

/* `statement` is NULL for a call on the connection itself. */
static bool fail(Connection *connection, SQLHSTMT statement, const char *what, const char *advice) {
    const SqlSpec *spec = connection->spec;
    Buffer reason = {0};
    if (statement)
        add_diagnostics(&reason, connection, SQL_HANDLE_STMT, statement);
    else
        add_diagnostics(&reason, connection, SQL_HANDLE_DBC, connection->link);
    connection->is_away |= failure_means_away(connection);
    /* The driver's own timeout may expire a moment before `deadline`. */
    if (statement && connection->timeout && strcmp(connection->state, "HYT00") == 0)
        connection->deadline = clock_seconds();
    if (connection_check_time(connection))
        error_set(connection->error, XMLENRICH_ERROR_TABLE,
                  statement ? spec->query.place : spec->connection_string.place, "%s%s%s", what,
                  reason.failed ? "" : buffer_text(&reason), advice);
    buffer_free(&reason);
    return false;
}

bool connection_fail(Connection *connection, SQLHSTMT statement, const char *what) {
    return fail(connection, statement, what, "");
}

bool connection_check(Connection *connection, SQLHSTMT statement, SQLRETURN result) {
    /* "No data" is a first statement that changed no rows. */
    if (SQL_SUCCEEDED(result) || result == SQL_NO_DATA)
        return true;
    return connection_fail(connection, statement, "the query failed");
}

static bool allocate_link(Connection *connection) {
    SQLHENV *environment = &connection->environment;
    if (SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, SQL_NULL_HANDLE, environment)) &&
        SQL_SUCCEEDED(
            SQLSetEnvAttr(*environment, SQL_ATTR_ODBC_VERSION, (SQLPOINTER)SQL_OV_ODBC3, 0)) &&
        SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_DBC, *environment, &connection->link)))
        return true;
    return FAIL_TABLE(connection->error, connection->spec->connection_string.place,
                      "the ODBC driver manager could not start");
}

bool connection_has_setting(const Connection *connection, const char *name) {
    Buffer value = {0};
    bool found = connection_string_add_setting(&value, connection->spec, name);
    buffer_free(&value);
    return found;
}

static void add_default(Buffer *string, const Connection *connection, const char *name,
                        size_t value) {
    if (!connection_has_setting(connection, name))
        buffer_format(string, "%s=%zu;", name, value);
}

static size_t login_seconds(const SqlSpec *spec) {
    if (!spec->login_timeout.given)
        return DEFAULT_LOGIN_SECONDS;
    return smaller(spec->login_timeout.value, MAX_SECONDS);
}

size_t connection_query_seconds(const SqlSpec *spec) {
    if (spec->query_timeout.given)
        return smaller(spec->query_timeout.value, MAX_SECONDS);
    return spec->parameters ? DEFAULT_KEY_SECONDS : 0;
}

static void add_driver_attributes(Buffer *string, const Connection *connection) {
    switch (connection->driver) {
    case DRIVER_SQLITE:
        /* The driver would turn a misspelt path into a new, empty database. */
        if (!connection_string_attribute(buffer_slice(string), "NoCreat").data)
            buffer_add_text(string, "NoCreat=1;");
        add_default(string, connection, "StepAPI", 1);
        if (connection->timeout)
            add_default(string, connection, "Timeout", connection->timeout * 1000);
        break;
    case DRIVER_MARIADB:
        /* The driver accepts ODBC's own attributes for timeouts, and ignores them. */
        add_default(string, connection, "CONN_TIMEOUT", login_seconds(connection->spec));
        if (connection->timeout)
            add_default(string, connection, "READ_TIMEOUT", connection->timeout + 1);
        break;
    case DRIVER_FREETDS:
        /* The default is ISO-8859-1. Of two attributes with one name, the last counts. */
        buffer_add_text(string, "ClientCharset=UTF-8;");
        break;
    case DRIVER_POSTGRESQL:
    case DRIVER_OTHER:
        break;
    }
}

static void start_clock(Connection *connection) {
    if (connection->timeout)
        connection->deadline = clock_seconds() + (double)connection->timeout;
}

static bool log_in(Connection *connection, Buffer *string) {
    bool sqlite = connection->driver == DRIVER_SQLITE;
    connection_string_add_whole(string, connection->spec);
    add_driver_attributes(string, connection);
    const char *text = buffer_text(string);
    if (string->failed)
        return FAIL_MEMORY(connection->error);
    /* A driver that has no timeout is still worth trying, so the result is not checked. */
    SQLSetConnectAttr(connection->link, SQL_ATTR_LOGIN_TIMEOUT,
                      number_as_pointer(login_seconds(connection->spec)), 0);
    /* SQLite has no login, but its driver runs queries that wait for locks. */
    if (sqlite)
        start_clock(connection);
    connection->connected = SQL_SUCCEEDED(SQLDriverConnect(
        connection->link, NULL, (SQLCHAR *)text, SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT));
    return connection->connected ||
           fail(connection, NULL, "cannot connect to the database",
                sqlite ? "; Database must name an SQLite file that exists" : "");
}

/* Whether logging in opens exactly one socket, which lasts as long as the connection. */
static bool opens_one_socket(const Connection *connection) {
    if (connection->driver == DRIVER_SQLITE || connection->driver == DRIVER_OTHER)
        return false;
    char pooling[8] = "";
    SQLGetPrivateProfileString("ODBC", "Pooling", "No", pooling, sizeof pooling, "odbcinst.ini");
    return *pooling == '0' || (*pooling | 0x20) == 'n';
}

/* The logins of a process take turns: a driver may set itself up during one with no lock, and two
 * new sockets could not be told apart. A turn soon lapses, so that a database that is away does not
 * hold up the others. */
static struct {
    pthread_mutex_t mutex;
    pthread_cond_t ended;
    double lapses; /* 0 if it is nobody's turn */
} login_turn = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};

/* Returns what end_login_turn needs. */
static double await_login_turn(void) {
    const double turn_seconds = 0.5;
    pthread_mutex_lock(&login_turn.mutex);
    while (clock_seconds() < login_turn.lapses)
        condition_wait_until(&login_turn.ended, &login_turn.mutex, login_turn.lapses);
    double lapses = login_turn.lapses = clock_seconds() + turn_seconds;
    pthread_mutex_unlock(&login_turn.mutex);
    return lapses;
}

static void end_login_turn(double lapses) {
    pthread_mutex_lock(&login_turn.mutex);
    if (login_turn.lapses <= lapses)
        login_turn.lapses = 0;
    pthread_cond_broadcast(&login_turn.ended);
    pthread_mutex_unlock(&login_turn.mutex);
}

static bool connect_link(Connection *connection) {
    double turn = await_login_turn();
    Sockets before = {0};
    if (connection->timeout && opens_one_socket(connection))
        before = sockets_list();
    Buffer string = {0};
    bool connected = allocate_link(connection) && log_in(connection, &string);
    if (connected)
        connection->socket = sockets_duplicate_new(&before);
    end_login_turn(turn);
    buffer_free(&string);
    sockets_free(&before);
    return connected;
}

/* Runs on the watchdog's thread. */
static void interrupt(void *context) {
    const Connection *connection = context;
    /* SQLite's driver interrupts the whole connection, and then frees the results of the statement
     * that SQLCancel is given. So the spare is given, not the statement in use. */
    if (connection->driver == DRIVER_SQLITE)
        SQLCancel(connection->spare);
    else
        shutdown(connection->socket, SHUT_RDWR);
}

static bool start_watchdog(Connection *connection) {
    if (!connection->timeout || (connection->driver != DRIVER_SQLITE && connection->socket < 0))
        return true;
    if (watchdog_start(&connection->watchdog, (double)connection->timeout + grace_seconds,
                       interrupt, connection))
        return true;
    return FAIL(connection->error, XMLENRICH_ERROR_MEMORY, NOWHERE,
                "out of memory, or of threads, for queryTimeout");
}

SQLRETURN connection_execute(const Connection *connection, SQLHSTMT statement, const char *sql) {
    if (connection->driver != DRIVER_MARIADB)
        return SQLExecDirect(statement, (SQLCHAR *)sql, SQL_NTS);
    /* Under SQLExecDirect, MariaDB's client library takes the server's error message for a printf
     * format, and so crashes on a syntax error near LIKE '%s'. */
    SQLRETURN result = SQLPrepare(statement, (SQLCHAR *)sql, SQL_NTS);
    if (!SQL_SUCCEEDED(result))
        return result;
    return SQLExecute(statement);
}

/* Runs a command that changes the session. The statement's diagnostics are kept if it fails. */
static bool run_command(const Connection *connection, const char *command) {
    SQLRETURN result = connection_execute(connection, connection->statement, command);
    return (SQL_SUCCEEDED(result) || result == SQL_NO_DATA) &&
           SQL_SUCCEEDED(SQLFreeStmt(connection->statement, SQL_CLOSE));
}

/* PostgreSQL's drivers otherwise use the database's encoding, or the locale's, and drop the zone
 * from a timestamptz. They set DateStyle and extra_float_digits, but ConnSettings can undo that. */
static bool set_up_postgresql(const Connection *connection) {
    if (!run_command(connection, "SET client_encoding TO 'UTF8'; SET TIME ZONE 'UTC'; "
                                 "SET DateStyle TO ISO; SET extra_float_digits TO 2"))
        return false;
    /* Other databases that speak PostgreSQL's protocol may lack the rest. */
    run_command(connection, "SET IntervalStyle TO postgres; SET cursor_tuple_fraction TO 1");
    char command[200];
    snprintf(command, sizeof command,
             "SELECT set_config(name, '%zus', false) FROM pg_settings WHERE name = "
             "'statement_timeout' AND setting::bigint NOT BETWEEN 1 AND %zu000",
             connection->timeout, connection->timeout);
    if (connection->timeout)
        run_command(connection, command);
    return true;
}

/* MariaDB's driver uses its CHARSET attribute, which can garble a key so that it misses, and
 * refuses a statement that starts with SET NAMES. Only NAMES gives keys the collation that literals
 * have, without which MariaDB 11 cannot compare the two; one that the user chose for utf8mb4 is
 * then put back. A server's sql_select_limit would cut a result without a warning. */
static bool set_up_mariadb(const Connection *connection) {
    if (!run_command(connection, "SET @xmlenrich_collation = IF(@@character_set_connection = "
                                 "'utf8mb4', @@collation_connection, NULL), NAMES utf8mb4"))
        return false;
    char command[400];
    snprintf(command, sizeof command,
             "SET collation_connection = COALESCE(@xmlenrich_collation, @@collation_connection), "
             "time_zone = '+00:00', "
             "sql_select_limit = 18446744073709551615, max_error_count = %d, sql_notes = %d",
             MAX_WARNINGS, connection->spec->parameters > 0);
    if (!run_command(connection, command))
        return false;
    /* MySQL lacks this variable. */
    snprintf(command, sizeof command,
             "SET max_statement_time = "
             "IF(@@max_statement_time > 0, LEAST(@@max_statement_time, %zu), %zu)",
             connection->timeout, connection->timeout);
    if (connection->timeout)
        run_command(connection, command);
    return true;
}

/* SQLite's driver restarts its own wait for a lock when it is interrupted. So SQLite's busy_timeout
 * is made to end just after the watchdog's interruption, and the driver then gives up. */
static bool set_up_sqlite(const Connection *connection) {
    if (!connection->timeout || connection_has_setting(connection, "Timeout"))
        return true;
    char command[64];
    snprintf(command, sizeof command, "PRAGMA busy_timeout = %zu",
             connection->timeout * 1000 + (size_t)(grace_seconds * 1500));
    return run_command(connection, command);
}

static bool set_up_session(const Connection *connection) {
    switch (connection->driver) {
    case DRIVER_POSTGRESQL:
        return set_up_postgresql(connection);
    case DRIVER_MARIADB:
        return set_up_mariadb(connection);
    case DRIVER_SQLITE:
        return set_up_sqlite(connection);
    case DRIVER_FREETDS:
    case DRIVER_OTHER:
        break;
    }
    /* A driver that has no timeout is still worth trying, so the result is not checked. */
    if (connection->timeout)
        SQLSetStmtAttr(connection->statement, SQL_ATTR_QUERY_TIMEOUT,
                       number_as_pointer(connection->timeout), 0);
    return true;
}

static bool info_holds(const Connection *connection, SQLUSMALLINT type, const char *part) {
    char text[256] = "";
    return SQL_SUCCEEDED(SQLGetInfo(connection->link, type, text, sizeof text - 1, NULL)) &&
           strstr(text, part);
}

/* Asks the open connection for its driver, because the driver's file may have any name. */
static Driver connected_driver(const Connection *connection) {
    if (connection->driver != DRIVER_OTHER)
        return connection->driver;
    if (info_holds(connection, SQL_DRIVER_NAME, "maodbc"))
        return DRIVER_MARIADB;
    return info_holds(connection, SQL_DBMS_NAME, "PostgreSQL") ? DRIVER_POSTGRESQL : DRIVER_OTHER;
}

static void enter_locale(Connection *connection) {
    if (!connection->host_locale)
        connection->host_locale = uselocale(connection->locale);
}

void connection_begin(Connection *connection, Error *error) {
    connection->error = error;
    connection->is_away = false;
    enter_locale(connection);
    start_clock(connection);
    watchdog_arm(&connection->watchdog);
}

void connection_end(Connection *connection) {
    watchdog_disarm(&connection->watchdog);
    if (connection->host_locale)
        uselocale(connection->host_locale);
    connection->host_locale = (locale_t)0;
}

bool connection_open(Connection *connection, const SqlSpec *spec, Error *error) {
    *connection = (Connection){.spec = spec,
                               .error = error,
                               .driver = connection_string_driver(spec),
                               .timeout = connection_query_seconds(spec),
                               .socket = -1};
    connection->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!connection->locale)
        connection->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!connection->locale)
        return FAIL_MEMORY(error);
    enter_locale(connection);
    if (!connect_link(connection))
        return false;
    if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_STMT, connection->link, &connection->statement)) ||
        !SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_STMT, connection->link, &connection->spare)))
        return fail(connection, NULL, "cannot start a query", "");
    connection->driver = connected_driver(connection);
    if (!start_watchdog(connection))
        return false;
    connection_begin(connection, error);
    return set_up_session(connection) ||
           connection_fail(connection, connection->statement, "cannot set up the session");
}

static bool set_autocommit(const Connection *connection, size_t mode) {
    return SQL_SUCCEEDED(
        SQLSetConnectAttr(connection->link, SQL_ATTR_AUTOCOMMIT, number_as_pointer(mode), 0));
}

bool connection_start_transaction(Connection *connection) {
    return set_autocommit(connection, SQL_AUTOCOMMIT_OFF) ||
           fail(connection, NULL, "cannot start a transaction", "");
}

bool connection_end_transaction(Connection *connection, SQLSMALLINT completion) {
    if (SQL_SUCCEEDED(SQLEndTran(SQL_HANDLE_DBC, connection->link, completion)) &&
        set_autocommit(connection, SQL_AUTOCOMMIT_ON))
        return true;
    return fail(connection, NULL, "cannot end the transaction", "");
}

void connection_abandon_transaction(const Connection *connection) {
    SQLFreeStmt(connection->statement, SQL_CLOSE);
    /* If this fails the connection is lost, and with it the transaction. */
    SQLEndTran(SQL_HANDLE_DBC, connection->link, SQL_ROLLBACK);
}

bool connection_has_transactions(const Connection *connection) {
    SQLUSMALLINT kind = SQL_TC_ALL;
    SQLGetInfo(connection->link, SQL_TXN_CAPABLE, &kind, sizeof kind, NULL);
    return kind != SQL_TC_NONE;
}

static void free_statement(const Connection *connection, SQLHSTMT statement) {
    if (!statement)
        return;
    /* PostgreSQL's driver leaks memory if a statement is freed before it is closed. */
    if (connection->driver == DRIVER_POSTGRESQL)
        SQLFreeStmt(statement, SQL_CLOSE);
    SQLFreeHandle(SQL_HANDLE_STMT, statement);
}

void connection_close(Connection *connection) {
    if (!connection->locale)
        return;
    /* Freeing a statement can wait for a server, so the watchdog stays on, except for SQLite.
     * Its time is short, since a pool may have many connections to a server that hangs. */
    watchdog_shorten(&connection->watchdog, 1);
    connection_begin(connection, NULL);
    if (connection->driver == DRIVER_SQLITE)
        watchdog_stop(&connection->watchdog);
    free_statement(connection, connection->statement);
    free_statement(connection, connection->spare);
    /* A query that left a transaction open makes some drivers refuse to disconnect. */
    if (connection->connected && !SQL_SUCCEEDED(SQLDisconnect(connection->link))) {
        SQLEndTran(SQL_HANDLE_DBC, connection->link, SQL_ROLLBACK);
        SQLDisconnect(connection->link);
    }
    if (connection->link)
        SQLFreeHandle(SQL_HANDLE_DBC, connection->link);
    if (connection->environment)
        SQLFreeHandle(SQL_HANDLE_ENV, connection->environment);
    connection_end(connection);
    watchdog_stop(&connection->watchdog);
    if (connection->socket >= 0)
        close(connection->socket);
    freelocale(connection->locale);
    buffer_free(&connection->server_text);
    *connection = (Connection){0};
}

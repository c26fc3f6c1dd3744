/* MariaDB cuts a result, or converts a text that is no number, with only a warning. Its driver does
 * not pass warnings on, nor say that there are any, so they are asked for after every query. */
#include "source/sql/databases.h"

enum { ILLEGAL_MIX_OF_COLLATIONS = 1267, ILLEGAL_MIX_OF_3 = 1270, ILLEGAL_MIX_OF_MANY = 1271 };

typedef struct {
    char level[16], message[1024];
    SQLINTEGER code;
} ServerWarning;

/* The server's limit that cut the result, if a warning with this code says so; or NULL. */
static const char *limit_behind(SQLINTEGER code) {
    switch (code) {
    case 1260:
        return "group_concat_max_len";
    case 1301:
        return "max_allowed_packet";
    case 1931:
        return "max_recursive_iterations or LIMIT ROWS EXAMINED";
    case 1969:
        return "max_statement_time";
    default:
        return NULL;
    }
}

static bool is_about_conversion(SQLINTEGER code) {
    /* A truncated or an incorrect value, in general, for a type, for a field or for a function. */
    return code == 1292 || code == 1525 || code == 1366 || code == 1367 || code == 1411;
}

static bool read_warning(SQLHSTMT statement, ServerWarning *warning) {
    SQLLEN size;
    return SQL_SUCCEEDED(SQLGetData(statement, 1, SQL_C_CHAR, warning->level, sizeof warning->level,
                                    &size)) &&
           SQL_SUCCEEDED(SQLGetData(statement, 2, SQL_C_SLONG, &warning->code, 0, &size)) &&
           SQL_SUCCEEDED(SQLGetData(statement, 3, SQL_C_CHAR, warning->message,
                                    sizeof warning->message, &size));
}

/* `number` counts the statement's warnings from 1. */
static bool take_warning(Connection *connection, const ServerWarning *warning, size_t number,
                         const Warnings *warnings) {
    Place place = connection->spec->query.place;
    const char *limit = limit_behind(warning->code);
    if (is_about_conversion(warning->code))
        buffer_add_text(&connection->server_text, warning->message);
    bool shown = warnings && number == 1 && strcmp(warning->level, "Note") != 0;
    if (!limit && !shown && number < MAX_WARNINGS)
        return true;
    Buffer masked = {0};
    connection_string_add_masked(&masked, slice_of(warning->message), connection->spec);
    if (limit)
        error_set(connection->error, XMLENRICH_ERROR_TABLE, place,
                  "the database cut the query's result; raise %s. It says: %s", limit,
                  buffer_text(&masked));
    else if (shown)
        send_warning(warnings, place, "the database warns: %s", buffer_text(&masked));
    else
        error_set(connection->error, XMLENRICH_ERROR_TABLE, place,
                  "the query gives too many warnings to tell whether its result is whole; mend "
                  "their cause: %s",
                  buffer_text(&masked));
    buffer_free(&masked);
    return shown && !limit;
}

bool mariadb_check_warnings(Connection *connection, const Warnings *warnings) {
    static const char failed[] = "cannot read the query's warnings";
    SQLHSTMT statement = connection->spare;
    buffer_clear(&connection->server_text);
    if (!SQL_SUCCEEDED(SQLExecDirect(statement, (SQLCHAR *)"SHOW WARNINGS", SQL_NTS)))
        return connection_fail(connection, statement, failed);
    bool whole = true;
    SQLRETURN result;
    for (size_t number = 1; whole && (result = SQLFetch(statement)) != SQL_NO_DATA; number++) {
        ServerWarning warning = {0};
        if (SQL_SUCCEEDED(result) && read_warning(statement, &warning))
            whole = take_warning(connection, &warning, number, warnings);
        else
            whole = connection_fail(connection, statement, failed);
    }
    SQLFreeStmt(statement, SQL_CLOSE);
    if (connection->server_text.failed)
        return FAIL_MEMORY(connection->error);
    return whole;
}

bool mariadb_refused_characters(const Connection *connection) {
    SQLINTEGER code = connection->native_code;
    return connection->driver == DRIVER_MARIADB &&
           (code == ILLEGAL_MIX_OF_COLLATIONS || code == ILLEGAL_MIX_OF_3 ||
            code == ILLEGAL_MIX_OF_MANY);
}

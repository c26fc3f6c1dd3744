/* The rows of a query's one result set. */
#include "source/odbc.h"
#include "base/text.h"
#include "source/value.h"

#include <limits.h>
#include <stdio.h>

typedef struct {
    const Load *load;
    Place place;
    Connection *connection;
    ValueReader values;
    size_t width; /* 0 until the result set is found */
    Slice *labels, *cells;
    SQLSMALLINT *types;
    Arena names;
    Buffer text; /* the current row's values, end to end */
} Query;

static bool describe_column(Query *query, size_t index) {
    Error *error = query->load->error;
    char *name = buffer_room(&query->text, SHRT_MAX);
    if (!name)
        return FAIL_MEMORY(error);
    SQLHSTMT statement = query->connection->statement;
    SQLUSMALLINT column = (SQLUSMALLINT)(index + 1);
    SQLSMALLINT size = 0;
    SQLLEN type = 0;
    *name = '\0';
    /* Not SQLDescribeCol, whose name SQLite's driver cuts at a dot. */
    if (!SQL_SUCCEEDED(
            SQLColAttribute(statement, column, SQL_DESC_LABEL, name, SHRT_MAX, &size, NULL)) ||
        !SQL_SUCCEEDED(
            SQLColAttribute(statement, column, SQL_DESC_CONCISE_TYPE, NULL, 0, NULL, &type)))
        return connection_fail(query->connection, "cannot describe the query's columns");
    if (!text_is_utf8(slice_of(name)))
        return FAIL_TABLE(error, query->place,
                          "the label of the query's column %zu is not UTF-8; rename it with AS",
                          index + 1);
    const char *label = arena_copy(&query->names, text_trim(slice_of(name)));
    if (!label)
        return FAIL_MEMORY(error);
    query->labels[index] = slice_of(label);
    query->types[index] = (SQLSMALLINT)type;
    return true;
}

static bool send_header(Query *query) {
    const Load *load = query->load;
    query->labels = calloc(query->width, sizeof *query->labels);
    query->cells = calloc(query->width, sizeof *query->cells);
    query->types = calloc(query->width, sizeof *query->types);
    if (!query->labels || !query->cells || !query->types)
        return FAIL_MEMORY(load->error);
    for (size_t i = 0; i < query->width; i++)
        if (!describe_column(query, i))
            return false;
    Header header = {query->labels, query->width, false, query->place, ""};
    return load->sink.header(load->sink.context, &header);
}

static bool fail_value(const Query *query, ValueResult result, size_t row, size_t index) {
    const Load *load = query->load;
    char what[320];
    snprintf(what, sizeof what, "%sthe value in row %zu, column '%.*s'",
             result == VALUE_FAILED ? "cannot read " : "", row, SHOWN(query->labels[index]));
    switch (result) {
    case VALUE_FAILED:
        return connection_fail(query->connection, what);
    case VALUE_TOO_LONG:
        return FAIL_LIMIT(load->limits, LIMIT_CELL, what, query->place, load->error);
    case VALUE_NOT_UNICODE:
        return FAIL_TABLE(load->error, query->place,
                          "%s is not valid %s; mend it, or set the driver's encoding to UTF-8",
                          what, value_type_is_wide(query->types[index]) ? "UTF-16" : "UTF-8");
    default:
        return FAIL_MEMORY(load->error);
    }
}

static bool send_row(Query *query, size_t row) {
    buffer_clear(&query->text);
    for (size_t i = 0; i < query->width; i++) {
        size_t start = query->text.size;
        ValueResult result =
            value_read(&query->values, (SQLUSMALLINT)(i + 1), query->types[i], &query->text);
        if (result != VALUE_READ)
            return fail_value(query, result, row, i);
        query->cells[i].size = query->text.size - start;
    }
    /* Only now has the buffer stopped moving. */
    for (size_t i = 0, start = 0; i < query->width; start += query->cells[i++].size)
        query->cells[i] = buffer_part(&query->text, start, query->cells[i].size);
    const RowSink *sink = &query->load->sink;
    return sink->row(sink->context, query->cells, &(RowPlace){query->place, row, false});
}

static bool send_rows(Query *query) {
    for (size_t row = 1;; row++) {
        SQLRETURN result = SQLFetch(query->connection->statement);
        if (result == SQL_NO_DATA)
            return true;
        if (!SQL_SUCCEEDED(result)) {
            char what[64];
            snprintf(what, sizeof what, "the query failed at row %zu", row);
            return connection_fail(query->connection, what);
        }
        if (!send_row(query, row))
            return false;
    }
}

/* A result with no columns is the row count of some other statement in a batch. */
static bool read_result(Query *query) {
    SQLSMALLINT width = 0;
    if (!SQL_SUCCEEDED(SQLNumResultCols(query->connection->statement, &width)))
        return connection_fail(query->connection, "the query failed");
    if (width <= 0)
        return true;
    if (query->width)
        return FAIL_TABLE(query->load->error, query->place,
                          "the query gives more than one result set; keep one SELECT in sqlQuery, "
                          "or join them with UNION ALL");
    query->width = (size_t)width;
    return send_header(query) && send_rows(query);
}

static bool read_results(Query *query) {
    SQLRETURN result;
    do {
        if (!read_result(query))
            return false;
        result = SQLMoreResults(query->connection->statement);
    } while (SQL_SUCCEEDED(result));
    if (result != SQL_NO_DATA)
        return connection_fail(query->connection, "a later statement of the query failed");
    return query->width ||
           FAIL_TABLE(query->load->error, query->place,
                      "the query gives no result set; sqlQuery needs a statement such as SELECT");
}

static bool check_executed(const Query *query, SQLRETURN result) {
    /* "No data" is a first statement that changed no rows. */
    return SQL_SUCCEEDED(result) || result == SQL_NO_DATA ||
           connection_fail(query->connection, "the query failed");
}

/* `sizes` must last until the statement has been executed. */
static SQLRETURN execute_with(SQLHSTMT statement, const Slice *values, SQLLEN *sizes,
                              size_t count) {
    for (size_t i = 0; i < count; i++) {
        Slice value = values ? values[i] : SLICE("");
        sizes[i] = values ? (SQLLEN)value.size : SQL_NULL_DATA;
        SQLRETURN result = SQLBindParameter(statement, (SQLUSMALLINT)(i + 1), SQL_PARAM_INPUT,
                                            SQL_C_CHAR, SQL_VARCHAR, larger(value.size, 1), 0,
                                            (void *)value.data, (SQLLEN)value.size, &sizes[i]);
        if (!SQL_SUCCEEDED(result))
            return result;
    }
    return SQLExecute(statement);
}

/* Dialects differ on what a comment or a string is. A ? that was counted but is no parameter would
 * give every key all the rows. */
static bool prepare(const Query *query, const SqlSpec *spec) {
    SQLHSTMT statement = query->connection->statement;
    if (!check_executed(query, SQLPrepare(statement, (SQLCHAR *)spec->query.text, SQL_NTS)))
        return false;
    SQLSMALLINT count = 0;
    return !SQL_SUCCEEDED(SQLNumParams(statement, &count)) || (size_t)count >= spec->parameters ||
           FAIL_TABLE(query->load->error, query->place,
                      "the query has a ? that the database does not take for a parameter; write "
                      "comments with -- or /* */, and a quote inside a string as ''");
}

static bool execute(Session *session, Query *query, const Slice *values) {
    const SqlSpec *spec = &query->load->spec->sql;
    SQLHSTMT statement = query->values.statement = session->connection.statement;
    if (spec->parameters == 0)
        return check_executed(query, connection_execute(query->connection, spec->query.text));
    if (!session->prepared && !prepare(query, spec))
        return false;
    session->prepared = true;
    SQLLEN *sizes = arena_take(&query->names, spec->parameters * sizeof *sizes);
    return sizes ? check_executed(query, execute_with(statement, values, sizes, spec->parameters))
                 : FAIL_MEMORY(query->load->error);
}

bool session_run(Session *session, const Load *load, const Slice *values) {
    const SqlSpec *spec = &load->spec->sql;
    Query query = {load, spec->query.place, &session->connection,
                   .values.limit = load->limits->of[LIMIT_CELL]};
    session->connection.error = load->error;
    bool done = (session->prepared || connection_open(&session->connection, spec, load->error)) &&
                execute(session, &query, values) && read_results(&query);
    if (done && session->prepared)
        SQLFreeStmt(session->connection.statement, SQL_CLOSE);
    else
        session_close(session);
    buffer_free(&query.values.units);
    buffer_free(&query.text);
    arena_free(&query.names);
    free(query.labels);
    free(query.cells);
    free(query.types);
    return done;
}

void session_close(Session *session) {
    connection_close(&session->connection);
    *session = (Session){0};
}

bool odbc_read(const Load *load) {
    Session session = {0};
    bool done = session_run(&session, load, NULL);
    session_close(&session);
    return done;
}

#include "source/sql/results.h"

#include "base/text.h"

#include <limits.h>
#include <stdio.h>

void results_init(Results *results, Connection *connection, const SourceRead *read) {
    *results = (Results){.read = read,
                         .connection = connection,
                         .values = {.statement = connection->statement,
                                    .limit = read->limits->of[LIMIT_CELL],
                                    .postgresql = connection->driver == DRIVER_POSTGRESQL}};
}

static Place place_of(const Results *results) {
    return results->read->spec->sql.query.place;
}

static bool fail(const Results *results, const char *what) {
    return connection_fail(results->connection, results->connection->statement, what);
}

/* A driver may fill all the room that it is given, so most labels get little. Not SQLDescribeCol,
 * whose name SQLite's driver cuts at a dot. */
static bool read_label(SQLHSTMT statement, SQLUSMALLINT column, char *label, SQLSMALLINT room) {
    SQLSMALLINT size = 0;
    *label = '\0';
    return SQL_SUCCEEDED(
        SQLColAttribute(statement, column, SQL_DESC_LABEL, label, room, &size, NULL));
}

static bool describe_column(Results *results, size_t index) {
    Error *error = results->read->error;
    SQLHSTMT statement = results->connection->statement;
    SQLUSMALLINT column = (SQLUSMALLINT)(index + 1);
    SQLLEN type = 0;
    char short_name[256], *name = short_name;
    bool is_read = read_label(statement, column, name, sizeof short_name);
    if (is_read && strnlen(name, sizeof short_name) > sizeof short_name / 2) {
        if (!(name = buffer_room(&results->text, SHRT_MAX)))
            return FAIL_MEMORY(error);
        is_read = read_label(statement, column, name, SHRT_MAX);
    }
    if (!is_read || !SQL_SUCCEEDED(SQLColAttribute(statement, column, SQL_DESC_CONCISE_TYPE, NULL,
                                                   0, NULL, &type)))
        return fail(results, "cannot describe the query's columns");
    if (!text_is_utf8(slice_of(name)))
        return FAIL_TABLE(error, place_of(results),
                          "the label of the query's column %zu is not UTF-8; rename it with AS",
                          index + 1);
    const char *label = arena_copy(&results->names, text_trim(slice_of(name)));
    if (!label)
        return FAIL_MEMORY(error);
    results->labels[index] = slice_of(label);
    results->types[index] = (SQLSMALLINT)type;
    return true;
}

static bool is_number_or_date(SQLSMALLINT type) {
    static const SQLSMALLINT types[] = {SQL_NUMERIC, SQL_DECIMAL,   SQL_INTEGER,       SQL_SMALLINT,
                                        SQL_TINYINT, SQL_BIGINT,    SQL_FLOAT,         SQL_REAL,
                                        SQL_DOUBLE,  SQL_TYPE_DATE, SQL_TYPE_TIMESTAMP};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (type == types[i])
            return true;
    return false;
}

bool results_send_header(Results *results, size_t width) {
    results->width = width;
    const SourceRead *read = results->read;
    results->labels = calloc(results->width, sizeof *results->labels);
    results->cells = calloc(results->width, sizeof *results->cells);
    results->types = calloc(results->width, sizeof *results->types);
    ColumnTyping *typings = arena_take(&results->names, width * sizeof *typings);
    if (!results->labels || !results->cells || !results->types || !typings)
        return FAIL_MEMORY(read->error);
    for (size_t i = 0; i < results->width; i++) {
        if (!describe_column(results, i))
            return false;
        typings[i] = is_number_or_date(results->types[i]) ? TYPING_TYPED : TYPING_TEXT;
    }
    Header header = {.labels = results->labels,
                     .count = width,
                     .place = place_of(results),
                     .advice = "",
                     .typings = typings};
    uselocale(results->connection->host_locale);
    bool taken = read->sink.header(read->sink.context, &header);
    uselocale(results->connection->locale);
    return taken;
}

static bool fail_value(const Results *results, ValueResult result, size_t row, size_t index) {
    const SourceRead *read = results->read;
    char what[320];
    snprintf(what, sizeof what, "%sthe value in row %zu, column '%.*s'",
             result == VALUE_FAILED ? "cannot read " : "", row, SHOWN(results->labels[index]));
    switch (result) {
    case VALUE_FAILED:
        return fail(results, what);
    case VALUE_TOO_LONG:
        return FAIL_LIMIT(read->limits, LIMIT_CELL, what, place_of(results), read->error);
    case VALUE_NOT_UNICODE:
        return FAIL_TABLE(read->error, place_of(results),
                          "%s is not valid %s; mend it, or set the driver's encoding to UTF-8",
                          what, value_type_is_wide(results->types[index]) ? "UTF-16" : "UTF-8");
    case VALUE_LOST:
        return FAIL_TABLE(
            read->error, place_of(results),
            "%s may be infinity, which the driver cannot give; cast the column to text", what);
    default:
        return FAIL_MEMORY(read->error);
    }
}

static bool send_row(Results *results, size_t row) {
    results->rows = row;
    buffer_clear(&results->text);
    for (size_t i = 0; i < results->width; i++) {
        size_t start = results->text.size;
        ValueResult result =
            value_read(&results->values, (SQLUSMALLINT)(i + 1), results->types[i], &results->text);
        if (result != VALUE_READ)
            return fail_value(results, result, row, i);
        results->cells[i].size = results->text.size - start;
    }
    /* Only now has the buffer stopped moving. */
    for (size_t i = 0, start = 0; i < results->width; start += results->cells[i++].size)
        results->cells[i] = buffer_part(&results->text, start, results->cells[i].size);
    const RowSink *sink = &results->read->sink;
    uselocale(results->connection->host_locale);
    bool taken = sink->row(sink->context, results->cells, &(RowPlace){place_of(results), row, 0});
    uselocale(results->connection->locale);
    return taken;
}

static bool send_rows(Results *results) {
    for (size_t row = 1;; row++) {
        SQLRETURN result = SQLFetch(results->connection->statement);
        if (result == SQL_NO_DATA)
            return true;
        if (!SQL_SUCCEEDED(result)) {
            char what[64];
            snprintf(what, sizeof what, "the query failed at row %zu", row);
            return fail(results, what);
        }
        if (!connection_check_time(results->connection) || !send_row(results, row))
            return false;
    }
}

/* A result with no columns is the row count of some other statement in a batch. */
static bool read_result(Results *results) {
    SQLSMALLINT width = 0;
    if (!SQL_SUCCEEDED(SQLNumResultCols(results->connection->statement, &width)))
        return fail(results, "the query failed");
    if (width <= 0)
        return true;
    if (results->width)
        return FAIL_TABLE(results->read->error, place_of(results),
                          "the query gives more than one result set; keep one SELECT in sqlQuery, "
                          "or join them with UNION ALL");
    return results_send_header(results, (size_t)width) && send_rows(results);
}

bool results_send(Results *results) {
    SQLRETURN result;
    do {
        if (!read_result(results))
            return false;
        result = SQLMoreResults(results->connection->statement);
    } while (SQL_SUCCEEDED(result));
    if (result != SQL_NO_DATA)
        return fail(results, "a later statement of the query failed");
    /* An interrupted function, such as MySQL's SLEEP, can return as if it had ended. */
    return connection_check_time(results->connection);
}

bool results_check_found(const Results *results) {
    if (results->width)
        return true;
    return FAIL_TABLE(results->read->error, place_of(results),
                      "the query gives no result set; sqlQuery needs a statement such as SELECT");
}

void results_free(Results *results) {
    buffer_free(&results->values.units);
    buffer_free(&results->text);
    arena_free(&results->names);
    free(results->labels);
    free(results->cells);
    free(results->types);
}

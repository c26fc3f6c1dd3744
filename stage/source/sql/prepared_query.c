#include "source/sql/prepared_query.h"

#include "base/text.h"
#include "config/sql_text.h"
#include "source/sql/databases.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

/* A substitute key for trial runs. Only a text column can hold it, and no table is likely to. */
#define STAND_IN SLICE("~xmlenrich~")

/* Stores a number key in `parameter`, and returns its ODBC C type. A number that a double would
 * round stays text. */
static SQLSMALLINT convert_number(SqlParameter *parameter, Slice number) {
    enum { EXACT_DIGITS = 15 };
    char text[128] = "", *end;
    if (number.size >= sizeof text)
        return SQL_C_CHAR;
    memcpy(text, number.data, number.size);
    errno = 0;
    parameter->integer = strtoll(text, &end, 10);
    if (!*end && !errno)
        return SQL_C_SBIGINT;
    size_t digits = 0;
    for (const char *at = text + strspn(text, "-0."); is_digit(*at) || *at == '.'; at++)
        digits += is_digit(*at);
    errno = 0;
    parameter->real = strtod(text, &end);
    return !*end && !errno && digits <= EXACT_DIGITS ? SQL_C_DOUBLE : SQL_C_CHAR;
}

/* `key` is NULL for SQL's NULL. */
static SQLRETURN bind_key(PreparedQuery *query, SQLHSTMT statement, size_t index,
                          const SqlKey *key) {
    SqlParameter *parameter = &query->parameters[index];
    Driver driver = query->connection.driver;
    SQLUSMALLINT number = (SQLUSMALLINT)(index + 1);
    Slice text = key ? key->text : SLICE("");
    parameter->size = key ? (SQLLEN)text.size : SQL_NULL_DATA;
    /* SQLite turns a text into a number only for a column that is declared to hold numbers. */
    SQLSMALLINT type = SQL_C_CHAR;
    if (key && key->type == KEY_NUMBER && driver == DRIVER_SQLITE)
        type = convert_number(parameter, text);
    if (type == SQL_C_SBIGINT)
        return SQLBindParameter(statement, number, SQL_PARAM_INPUT, type, SQL_BIGINT, 0, 0,
                                &parameter->integer, 0, NULL);
    if (type == SQL_C_DOUBLE)
        return SQLBindParameter(statement, number, SQL_PARAM_INPUT, type, SQL_DOUBLE, 0, 0,
                                &parameter->real, 0, NULL);
    /* SQL Server's varchar has only the characters of one code page. But an nvarchar key can keep
     * it from using the index of a varchar column, so ASCII stays varchar. */
    bool wide = driver == DRIVER_FREETDS && !text_is_ascii(text);
    return SQLBindParameter(statement, number, SQL_PARAM_INPUT, type,
                            wide ? SQL_WVARCHAR : SQL_VARCHAR, larger(text.size, 1), 0,
                            (void *)text.data, (SQLLEN)text.size, &parameter->size);
}

/* `keys` is NULL to bind NULL to all. */
static bool bind_keys(PreparedQuery *query, SQLHSTMT statement, const SqlKey *keys) {
    for (size_t i = 0; i < query->connection.spec->parameters; i++) {
        SQLRETURN result = bind_key(query, statement, i, keys ? &keys[i] : NULL);
        if (!connection_check(&query->connection, statement, result))
            return false;
    }
    return true;
}

static bool execute(PreparedQuery *query, SQLHSTMT statement, const SqlKey *keys) {
    return bind_keys(query, statement, keys) &&
           connection_check(&query->connection, statement, SQLExecute(statement));
}

static bool prepare_text(Connection *connection, SQLHSTMT statement, Buffer *sql) {
    const char *text = buffer_text(sql);
    if (sql->failed)
        return FAIL_MEMORY(connection->error);
    return connection_check(connection, statement, SQLPrepare(statement, (SQLCHAR *)text, SQL_NTS));
}

static bool prepare_query(Connection *connection) {
    Slice query = slice_of(connection->spec->query.text);
    Buffer sql = {0};
    bool ok = true;
    if (connection->driver == DRIVER_POSTGRESQL)
        ok = postgresql_add_query(&sql, connection, query);
    else if (connection->driver == DRIVER_SQLITE)
        sqlite_add_query(&sql, query, connection->spec->number_parameters);
    else
        buffer_add(&sql, query);
    ok = ok && prepare_text(connection, connection->statement, &sql);
    buffer_free(&sql);
    return ok;
}

static void describe_parameter(PreparedQuery *query, size_t index) {
    const Connection *connection = &query->connection;
    SqlParameter *parameter = &query->parameters[index];
    bool postgresql = connection->driver == DRIVER_POSTGRESQL;
    parameter->equated =
        sql_parameter_is_equated(slice_of(connection->spec->query.text),
                                 postgresql ? SYNTAX_POSTGRESQL : SYNTAX_SQLITE, index);
    SQLSMALLINT type = 0, digits, nullable;
    SQLULEN size;
    if (postgresql && parameter->equated)
        SQLDescribeParam(connection->statement, (SQLUSMALLINT)(index + 1), &type, &size, &digits,
                         &nullable);
    parameter->takes_day = type == SQL_TYPE_DATE;
}

static bool connect_and_prepare(PreparedQuery *query, const SourceRead *read) {
    const SqlSpec *spec = &read->spec->sql;
    Connection *connection = &query->connection;
    query->parameters = calloc(spec->parameters, sizeof *query->parameters);
    query->stand_ins = calloc(spec->parameters, sizeof *query->stand_ins);
    if (!query->parameters || !query->stand_ins)
        return FAIL_MEMORY(read->error);
    if (!connection_open(connection, spec, read->error) || !prepare_query(connection))
        return false;
    /* Dialects differ on what a comment or a string is. A ? that was counted but is no parameter
     * would give every key all the rows. */
    SQLSMALLINT count = 0;
    if (SQL_SUCCEEDED(SQLNumParams(connection->statement, &count)) &&
        (size_t)count < spec->parameters)
        return FAIL_TABLE(read->error, spec->query.place,
                          "the query has a ? that the database does not take for a parameter; "
                          "write comments with -- or /* */, and a quote inside a string as ''");
    for (size_t i = 0; i < spec->parameters; i++)
        describe_parameter(query, i);
    query->prepared = true;
    query->only_reads =
        sql_only_reads(slice_of(spec->query.text),
                       connection->driver == DRIVER_SQLITE ? SYNTAX_SQLITE : SYNTAX_COMMON);
    return true;
}

void prepared_query_close(PreparedQuery *query) {
    connection_close(&query->connection);
    free(query->parameters);
    free(query->stand_ins);
    buffer_free(&query->file);
    *query = (PreparedQuery){0};
}

/* Some statements, such as a procedure's call, have no columns until they run. */
static bool describe_by_running(PreparedQuery *query, Results *results) {
    Connection *connection = &query->connection;
    SQLHSTMT statement = connection->statement;
    if (!connection_start_transaction(connection))
        return false;
    bool ok = execute(query, statement, NULL);
    for (SQLRETURN more = SQL_SUCCESS; ok && more != SQL_NO_DATA;) {
        SQLSMALLINT width = 0;
        ok = connection_check(connection, statement, SQLNumResultCols(statement, &width));
        if (ok && width > 0) {
            ok = results_send_header(results, (size_t)width);
            break;
        }
        if (ok) {
            more = SQLMoreResults(statement);
            ok = connection_check(connection, statement, more);
        }
    }
    connection_abandon_transaction(connection);
    return ok;
}

static bool describe(PreparedQuery *query, Results *results) {
    Connection *connection = &query->connection;
    SQLSMALLINT width = 0;
    if (!bind_keys(query, connection->statement, NULL))
        return false;
    if (SQL_SUCCEEDED(SQLNumResultCols(connection->statement, &width)) && width > 0)
        return results_send_header(results, (size_t)width);
    /* SQLite's driver gives rows only for the statements that it can describe. */
    if (connection->driver != DRIVER_SQLITE && !describe_by_running(query, results))
        return false;
    return results_check_found(results);
}

bool prepared_query_describe(const SourceRead *read) {
    PreparedQuery query = {0};
    bool done = connect_and_prepare(&query, read);
    if (done) {
        Results results;
        results_init(&results, &query.connection, read);
        done = describe(&query, &results);
        results_free(&results);
    }
    prepared_query_close(&query);
    return done;
}

/* Runs the query. `*rows` becomes the number that were sent. */
static bool run(PreparedQuery *query, const SourceRead *read, const SqlKey *keys, size_t *rows) {
    Connection *connection = &query->connection;
    *connection->state = '\0';
    connection->native_code = 0;
    buffer_clear(&connection->server_text);
    Results results;
    results_init(&results, connection, read);
    bool done = execute(query, connection->statement, keys) && results_send(&results) &&
                results_check_found(&results);
    if (done && connection->driver == DRIVER_MARIADB)
        done = mariadb_check_warnings(connection, NULL);
    SQLFreeStmt(connection->statement, SQL_CLOSE);
    *rows = results.rows;
    results_free(&results);
    return done;
}

static bool ignore_header(void *context, const Header *header) {
    (void)context, (void)header;
    return true;
}

static bool ignore_row(void *context, const Slice *cells, const RowPlace *place) {
    (void)context, (void)cells, (void)place;
    return true;
}

/* Runs the query with `stand_ins` as its keys, to see what the database says, and rolls back. False
 * if the connection failed. */
static bool try_stand_ins(PreparedQuery *query, const SourceRead *read, bool *succeeded) {
    Connection *connection = &query->connection;
    if (!connection_start_transaction(connection))
        return false;
    Error ignored;
    SourceRead trial = *read;
    trial.sink = (RowSink){ignore_header, ignore_row, NULL};
    trial.error = connection->error = &ignored;
    size_t rows;
    *succeeded = run(query, &trial, query->stand_ins, &rows);
    connection->error = read->error;
    return connection_end_transaction(connection, SQL_ROLLBACK) &&
           connection_check_time(connection);
}

/* Whether `server_text` quotes `key`. The database may shorten a long key and escape what is not
 * printable ASCII, and the query may have changed the key's case. */
static bool quotes(Slice server_text, Slice key) {
    enum { SURELY_QUOTED = 32 };
    char quoted[SURELY_QUOTED + 2] = "'";
    size_t size = 0;
    while (size < smaller(key.size, SURELY_QUOTED) && key.data[size] >= ' ' &&
           key.data[size] <= '~')
        size++;
    memcpy(quoted + 1, key.data, size);
    quoted[size + 1] = '\'';
    Slice wanted = {quoted, size + 1 + (size == key.size)};
    for (size_t at = 0; at + wanted.size <= server_text.size; at++)
        if (slice_equal_caseless((Slice){server_text.data + at, wanted.size}, wanted))
            return true;
    return false;
}

/* MariaDB warns that it drops the Z of 2024-02-29T12:00:00Z, but the session is in UTC. */
static bool lost_only_z(Slice server_text, Slice key) {
    Slice shape = SLICE("0000-00-00T00:00:00");
    if (key.size <= shape.size || slice_end(key)[-1] != 'Z')
        return false;
    for (size_t i = 0; i + 1 < key.size; i++) {
        char wanted = i == shape.size ? '.' : '0';
        if (i < shape.size)
            wanted = shape.data[i];
        if (wanted == '0' ? !is_digit(key.data[i]) : key.data[i] != wanted)
            return false;
    }
    char warning[100];
    int size = snprintf(warning, sizeof warning, "Truncated incorrect datetime value: '%.*s'",
                        (int)smaller(key.size, 40), key.data);
    return slice_find(server_text, (Slice){warning, (size_t)size});
}

/* Decides whether a failed conversion is a key's fault, and so a miss. The value that the database
 * quotes may be in the table and only equal a key, so a trial run must get STAND_IN quoted too.
 * Returns `otherwise` if no key is at fault. */
static Asked judge_conversion(PreparedQuery *query, const SourceRead *read, const SqlKey *keys,
                              Asked otherwise) {
    const Buffer *server_text = &query->connection.server_text;
    size_t count = query->connection.spec->parameters, suspects = 0, suspect = 0;
    for (size_t i = 0; i < count; i++) {
        query->stand_ins[i] = keys[i];
        if (!quotes(buffer_slice(server_text), keys[i].text) ||
            lost_only_z(buffer_slice(server_text), keys[i].text))
            continue;
        if (query->parameters[i].converted)
            return ASKED_MISS;
        query->stand_ins[i].text = STAND_IN;
        suspect = i;
        suspects++;
    }
    if (suspects == 0)
        return otherwise;
    bool succeeded;
    if (!try_stand_ins(query, read, &succeeded))
        return ASKED_FAILED;
    if (!quotes(buffer_slice(server_text), STAND_IN))
        return otherwise;
    query->parameters[suspect].converted = suspects == 1;
    return ASKED_MISS;
}

/* MariaDB refuses to compare a column with a text that its character set cannot hold. */
static Asked judge_characters(PreparedQuery *query, const SourceRead *read, const SqlKey *keys) {
    bool suspected = false, succeeded = false;
    for (size_t i = 0; i < query->connection.spec->parameters; i++) {
        bool ascii = text_is_ascii(keys[i].text);
        query->stand_ins[i] = ascii ? keys[i] : (SqlKey){STAND_IN, KEY_TEXT};
        suspected |= !ascii;
    }
    if (!suspected || !try_stand_ins(query, read, &succeeded))
        return ASKED_FAILED;
    return succeeded ? ASKED_MISS : ASKED_FAILED;
}

/* What follows the whole number with which `key` starts. Empty if that is only a fraction of zeros,
 * or if the key does not start as a number does. */
static Slice after_whole_number(Slice key) {
    size_t end = 0;
    while (end < key.size && (key.data[end] == ' ' || key.data[end] == '+' || key.data[end] == '-'))
        end++;
    size_t start = end;
    while (end < key.size && is_digit(key.data[end]))
        end++;
    Slice rest = slice_from(key, end);
    bool has_point = slice_starts(rest, SLICE("."));
    if (has_point ? slice_count(rest, '0') == rest.size - 1 : end == start)
        return SLICE("");
    return rest;
}

/* A trial run with `head` and `tail`, joined in `text`, in place of the key at `index`. */
static bool try_joined(PreparedQuery *query, const SourceRead *read, size_t index, Slice head,
                       Slice tail, Buffer *text) {
    buffer_clear(text);
    buffer_add(text, head);
    buffer_add(text, tail);
    query->stand_ins[index].text = buffer_slice(text);
    bool succeeded;
    return text->failed ? FAIL_MEMORY(read->error) : try_stand_ins(query, read, &succeeded);
}

/* MariaDB takes 2024x and 2024.4 for the YEAR 2024, with no warning. That has happened if it warns
 * that the key is no number once its digits are replaced, but not once more is added to its end. */
static Asked judge_year(PreparedQuery *query, const SourceRead *read, const SqlKey *keys,
                        size_t index, Buffer *text) {
    const Buffer *server_text = &query->connection.server_text;
    SqlParameter *parameter = &query->parameters[index];
    Slice key = keys[index].text, rest = after_whole_number(key);
    if (parameter->is_no_year || rest.size == 0)
        return ASKED_ROWS;
    memcpy(query->stand_ins, keys, query->connection.spec->parameters * sizeof *keys);
    if (!try_joined(query, read, index, STAND_IN, rest, text))
        return ASKED_FAILED;
    Slice warnings = buffer_slice(server_text);
    parameter->is_no_year = !slice_find(warnings, SLICE("DECIMAL value: '~"));
    /* The query itself may take the rest off the key. */
    if (parameter->is_no_year || !quotes(warnings, buffer_slice(text)) ||
        quotes(warnings, STAND_IN))
        return ASKED_ROWS;
    if (!try_joined(query, read, index, key, SLICE("~"), text))
        return ASKED_FAILED;
    parameter->is_no_year = quotes(buffer_slice(server_text), buffer_slice(text));
    return parameter->is_no_year ? ASKED_ROWS : ASKED_MISS;
}

/* Decides whether the rows that came are those of the keys as they are written. */
static Asked judge_rows(PreparedQuery *query, const SourceRead *read, const SqlKey *keys) {
    const Connection *connection = &query->connection;
    Asked asked =
        connection->server_text.size ? judge_conversion(query, read, keys, ASKED_ROWS) : ASKED_ROWS;
    /* A rollback does not undo all that a trial run could write. */
    if (connection->driver != DRIVER_MARIADB || !query->only_reads)
        return asked;
    Buffer text = {0};
    for (size_t i = 0; asked == ASKED_ROWS && i < connection->spec->parameters; i++)
        asked = judge_year(query, read, keys, i, &text);
    buffer_free(&text);
    return asked;
}

static bool is_data_exception(const Connection *connection) {
    return strncmp(connection->state, "22", 2) == 0;
}

static bool run_key_check(PreparedQuery *query, const SqlKey *keys) {
    bool passed = execute(query, query->connection.spare, keys);
    SQLFreeStmt(query->connection.spare, SQL_CLOSE);
    return passed;
}

/* PostgreSQL has one class of errors for a bad key and for bad data in a table. The keys are at
 * fault if a statement that reads no table refuses them too, and accepts NULLs. */
static Asked judge_on_postgresql(PreparedQuery *query, const SqlKey *keys) {
    Connection *connection = &query->connection;
    Error ignored, *error = connection->error;
    connection->error = &ignored;
    if (!query->key_check_prepared) {
        Buffer sql = {0};
        query->key_check_prepared =
            postgresql_add_key_check(&sql, slice_of(connection->spec->query.text)) &&
            prepare_text(connection, connection->spare, &sql) && run_key_check(query, NULL);
        buffer_free(&sql);
    }
    /* 22012 is division by zero: EXPLAIN evaluates constants, and a key of 0 is a valid number. */
    bool refused = query->key_check_prepared && !run_key_check(query, keys) &&
                   is_data_exception(connection) && strcmp(connection->state, "22012") != 0;
    connection->error = error;
    return refused ? ASKED_MISS : ASKED_FAILED;
}

static Asked judge_failure(PreparedQuery *query, const SourceRead *read, const SqlKey *keys) {
    const Connection *connection = &query->connection;
    if (connection_is_late(connection))
        return ASKED_FAILED;
    if (mariadb_refused_characters(connection))
        return judge_characters(query, read, keys);
    if (!is_data_exception(connection))
        return ASKED_FAILED;
    if (connection->driver == DRIVER_POSTGRESQL)
        return judge_on_postgresql(query, keys);
    return judge_conversion(query, read, keys, ASKED_FAILED);
}

/* An SQLite column with no declared type may hold a number as text, which equals no number. Fills
 * `stand_ins` with the keys to ask for next, and returns whether they differ. */
static bool numbers_as_text(PreparedQuery *query, const SqlKey *keys) {
    bool differ = false;
    for (size_t i = 0; i < query->connection.spec->parameters; i++) {
        query->stand_ins[i] = keys[i];
        if (keys[i].type == KEY_NUMBER && query->parameters[i].equated) {
            query->stand_ins[i].type = KEY_TEXT;
            differ = true;
        }
    }
    return differ;
}

static Asked ask(PreparedQuery *query, const SourceRead *read, const SqlKey *keys) {
    const Connection *connection = &query->connection;
    for (size_t i = 0; i < query->connection.spec->parameters; i++)
        if (query->parameters[i].takes_day && keys[i].type == KEY_DATE &&
            slice_find(keys[i].text, SLICE(" ")))
            return ASKED_MISS;
    size_t rows;
    if (!run(query, read, keys, &rows))
        return judge_failure(query, read, keys);
    if (rows)
        return judge_rows(query, read, keys);
    if (connection->driver == DRIVER_SQLITE && numbers_as_text(query, keys))
        return run(query, read, query->stand_ins, &rows) ? ASKED_ROWS : ASKED_FAILED;
    return ASKED_ROWS;
}

/* Ends a call into the driver. After a failure it tells the kind, and closes the connection. */
static Asked conclude(PreparedQuery *query, Asked asked) {
    Connection *connection = &query->connection;
    connection_end(connection);
    if (asked != ASKED_FAILED)
        return asked;
    if (!connection_check_time(connection))
        asked = ASKED_TIMED_OUT;
    else if (connection->is_away)
        asked = ASKED_AWAY;
    prepared_query_close(query);
    return asked;
}

/* 0 if there is no file. */
static ino_t inode_of(Buffer *path) {
    struct stat status;
    return path->size && stat(buffer_text(path), &status) == 0 ? status.st_ino : 0;
}

Asked prepared_query_open(PreparedQuery *query, const SourceRead *read) {
    connection_string_add_database_file(&query->file, &read->spec->sql);
    query->file_inode = inode_of(&query->file);
    bool opened = query->file.failed ? FAIL_MEMORY(read->error) : connect_and_prepare(query, read);
    return conclude(query, opened ? ASKED_ROWS : ASKED_FAILED);
}

Asked prepared_query_ask(PreparedQuery *query, const SourceRead *read, const SqlKey *keys) {
    connection_begin(&query->connection, read->error);
    return conclude(query, ask(query, read, keys));
}

bool prepared_query_is_outdated(PreparedQuery *query) {
    ino_t inode = inode_of(&query->file);
    return inode && inode != query->file_inode;
}

void prepared_query_begin_reads(PreparedQuery *query) {
    if (query->connection.driver != DRIVER_SQLITE || !query->only_reads || query->is_reading)
        return;
    Error ignored;
    connection_begin(&query->connection, &ignored);
    query->is_reading = connection_start_transaction(&query->connection);
    connection_end(&query->connection);
}

void prepared_query_end_reads(PreparedQuery *query) {
    if (!query->is_reading)
        return;
    Error ignored;
    query->is_reading = false;
    connection_begin(&query->connection, &ignored);
    bool ended = connection_end_transaction(&query->connection, SQL_COMMIT);
    connection_end(&query->connection);
    if (!ended)
        prepared_query_close(query);
}

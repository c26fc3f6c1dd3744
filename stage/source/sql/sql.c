/* The SQL source: its settings, and the rows of a query that runs once. */
#include "config/compare.h"
#include "config/sql_text.h"
#include "source/sql/databases.h"
#include "source/sql/prepared_query.h"

#include <math.h>

static bool run(Results *results, const char *sql) {
    Connection *connection = results->connection;
    SQLRETURN result = connection_execute(connection, connection->statement, sql);
    return connection_check(connection, connection->statement, result) && results_send(results);
}

static bool run_on_sqlite(Results *results, const char *sql) {
    Buffer plain = {0};
    sqlite_add_query(&plain, slice_of(sql), 0);
    const char *text = buffer_text(&plain);
    bool done = plain.failed ? FAIL_MEMORY(results->read->error) : run(results, text);
    buffer_free(&plain);
    return done;
}

/* Whether `sql` is one statement that gives no rows, and that MariaDB could not roll back. */
static bool commits_on_mariadb(Slice sql) {
    Slice first = sql_next_token(&sql, SYNTAX_COMMON);
    for (Slice token; (token = sql_next_token(&sql, SYNTAX_COMMON)).size;)
        if (slice_is(token, ";") && sql_next_token(&sql, SYNTAX_COMMON).size)
            return false;
    return slice_is_among(first, "ALTER CREATE DROP GRANT RENAME REVOKE TRUNCATE ");
}

static bool send_rows(Results *results, const char *sql) {
    Driver driver = results->connection->driver;
    if (driver == DRIVER_MARIADB && commits_on_mariadb(slice_of(sql)))
        return results_check_found(results);
    return (driver == DRIVER_SQLITE ? run_on_sqlite(results, sql) : run(results, sql)) &&
           results_check_found(results) &&
           (driver != DRIVER_MARIADB ||
            mariadb_check_warnings(results->connection, results->read->warnings));
}

/* What a query changes is committed only once its rows have been read. A query that only reads
 * gets no transaction, within which SQLite's driver would fetch all rows at once. */
static bool load(Results *results) {
    Connection *connection = results->connection;
    const char *sql = connection->spec->query.text;
    if (connection->driver == DRIVER_POSTGRESQL)
        return postgresql_load(results, slice_of(sql));
    SqlSyntax syntax = connection->driver == DRIVER_SQLITE ? SYNTAX_SQLITE : SYNTAX_COMMON;
    if (sql_only_reads(slice_of(sql), syntax) || !connection_has_transactions(connection))
        return send_rows(results, sql);
    if (!connection_start_transaction(connection))
        return false;
    if (send_rows(results, sql))
        return connection_end_transaction(connection, SQL_COMMIT);
    connection_abandon_transaction(connection);
    return false;
}

static bool read_rows(const SourceRead *read) {
    if (read->spec->sql.parameters)
        return prepared_query_describe(read);
    Connection connection;
    bool done = connection_open(&connection, &read->spec->sql, read->error);
    if (done) {
        Results results;
        results_init(&results, &connection, read);
        done = load(&results);
        results_free(&results);
    }
    connection_close(&connection);
    return done;
}

static bool check_connection(const SqlSpec *sql, Error *error) {
    if (sql->connection_string.text && sql->pool.text)
        return FAIL_CONFIG(error, sql->pool.place,
                           "give either connectionString or connectionPoolName, not both");
    if (!sql->connection_string.text && !sql->pool.text)
        return FAIL_CONFIG(error, sql->query.place,
                           "sqlQuery needs a connectionString or a connectionPoolName");
    return true;
}

static bool check_max_connections(Number count, Error *error) {
    enum { MOST = 1000 };
    return !count.given || (count.value >= 1 && count.value <= MOST) ||
           FAIL_CONFIG(error, count.place, "maxConnections must be from 1 to %d, not %zu", MOST,
                       count.value);
}

/* Whether `sql` plainly changes rows. A function or a procedure that it calls may too. */
static bool changes_rows(Slice sql) {
    Slice before = SLICE("");
    for (Slice token; (token = sql_next_token(&sql, SYNTAX_COMMON)).size; before = token)
        if ((slice_is_among(token, "INSERT UPDATE DELETE MERGE ") &&
             !slice_is_among(before, "FOR KEY ")) ||
            (before.size == 0 && slice_equal_caseless(token, SLICE("REPLACE"))))
            return true;
    return false;
}

static bool complete(LookupSpec *lookup, Error *error) {
    enum { DEFAULT_MAX_CACHED = 10000, DEFAULT_CACHE_SECONDS = 60 };
    SqlSpec *sql = &lookup->source.sql;
    sql->parameters = sql_count_parameters(sql->query.text);
    if (!sql->max_cached.given)
        sql->max_cached.value = DEFAULT_MAX_CACHED;
    /* How often a query writes must not depend on how long the documents take. */
    if (sql->parameters && !sql->cache_seconds.given)
        sql->cache_seconds.value =
            changes_rows(slice_of(sql->query.text)) ? HUGE_VAL : DEFAULT_CACHE_SECONDS;
    sql->store_misses.value |= !sql->store_misses.given;
    for (size_t i = 0; i < smaller(lookup->keys.count, 64); i++)
        if (lookup->keys.items[i].type.value == KEY_NUMBER)
            sql->number_parameters |= UINT64_C(1) << i;
    return check_connection(sql, error) && check_max_connections(sql->max_connections, error);
}

static json_t *describe(const SourceSpec *source) {
    return json_pack("{ss}", "sqlQuery", source->sql.query.text);
}

static bool same_origin(const SourceSpec *one, const SourceSpec *other) {
    const SqlSpec *a = &one->sql, *b = &other->sql;
    return same_text(a->connection_string, b->connection_string) && same_text(a->user, b->user) &&
           same_text(a->password, b->password) && a->query_timeout.value == b->query_timeout.value;
}

static const ElementRule elements[] = {
    {"sqlQuery", read_text, AT(source.sql.query)},
    {"connectionString", read_text, AT(source.sql.connection_string)},
    {"connectionPoolName", read_text, AT(source.sql.pool)},
    {"loginTimeout", read_count, AT(source.sql.login_timeout)},
    {"queryTimeout", read_count, AT(source.sql.query_timeout)},
    {"maxConnections", read_count, AT(source.sql.max_connections)},
    {"cacheSeconds", read_seconds, AT(source.sql.cache_seconds)},
    {"maxCached", read_count, AT(source.sql.max_cached)},
    {"storeNulls", read_flag, AT(source.sql.store_misses)},
    {0},
};

const SourceType odbc_source = {
    .element = "sqlQuery",
    .elements = elements,
    .read_rows = read_rows,
    .describe = describe,
    .aspire_switch = "initializeFromSQL",
    .complete = complete,
    .same_origin = same_origin,
    .reloads_always = true,
};

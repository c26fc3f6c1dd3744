/* The rows of a query that runs once. */
#include "source/sql/databases.h"
#include "source/sql/prepared_query.h"

static bool run(Results *results, const char *sql) {
    Connection *connection = results->connection;
    SQLRETURN result = connection_execute(connection, connection->statement, sql);
    return connection_check(connection, connection->statement, result) && results_send(results);
}

static bool run_on_sqlite(Results *results, const char *sql) {
    Buffer plain = {0};
    sqlite_add_query(&plain, slice_of(sql), 0);
    const char *text = buffer_text(&plain);
    bool done = plain.failed ? FAIL_MEMORY(results->load->error) : run(results, text);
    buffer_free(&plain);
    return done;
}

static bool send_rows(Results *results) {
    const char *sql = results->load->spec->sql.query.text;
    switch (results->connection->driver) {
    case DRIVER_SQLITE:
        return run_on_sqlite(results, sql);
    case DRIVER_POSTGRESQL:
        return postgresql_load(results, slice_of(sql));
    case DRIVER_MARIADB:
        return run(results, sql) && results_check_found(results) &&
               mariadb_check_warnings(results->connection, results->load->warnings);
    case DRIVER_FREETDS:
    case DRIVER_OTHER:
        break;
    }
    return run(results, sql);
}

bool odbc_read(const SourceRead *load) {
    if (load->spec->sql.parameters)
        return prepared_query_describe(load);
    Connection connection;
    bool done = connection_open(&connection, &load->spec->sql, load->error);
    if (done) {
        Results results;
        results_init(&results, &connection, load);
        done = send_rows(&results) && results_check_found(&results);
        results_free(&results);
    }
    connection_close(&connection);
    return done;
}

#include "source/sql/probe.h"

#include "base/clock.h"

enum { ANSWER_SECONDS = 2, VALID_SECONDS = 1 };

void probe_init(Probe *probe, const SqlSpec *spec) {
    *probe = (Probe){
        .spec = *spec, .mutex = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};
    probe->spec.query_timeout = (Number){.value = ANSWER_SECONDS, .given = true};
}

void probe_free(Probe *probe) {
    connection_close(&probe->connection);
}

static bool fail_silent(const Probe *probe, Error *error) {
    return FAIL_TABLE(error, probe->spec.connection_string.place,
                      "the database did not answer within %d s", ANSWER_SECONDS);
}

static bool ping(Connection *connection) {
    /* SQLite would answer SELECT 1 without a look at its file. */
    const char *sql =
        connection->driver == DRIVER_SQLITE ? "SELECT count(*) FROM sqlite_master" : "SELECT 1";
    SQLHSTMT statement = connection->statement;
    bool answered = SQL_SUCCEEDED(connection_execute(connection, statement, sql)) ||
                    connection_fail(connection, statement, "the database does not answer");
    SQLFreeStmt(statement, SQL_CLOSE);
    return answered;
}

static bool ask(Probe *probe, Error *error) {
    Connection *connection = &probe->connection;
    bool answered = false;
    if (connection->connected) {
        connection_begin(connection, error);
        answered = ping(connection);
    }
    if (!answered && !connection_is_late(connection)) {
        connection_close(connection);
        /* A database of another kind may refuse a SELECT that has no FROM, which is an answer. */
        answered =
            connection_open(connection, &probe->spec, error) &&
            (ping(connection) || (connection->driver == DRIVER_OTHER && !connection->is_away));
    }
    connection_end(connection);
    if (!answered && connection_is_late(connection))
        fail_silent(probe, error);
    /* Only a new connection shows that an SQLite file is gone. */
    if (!answered || connection->driver == DRIVER_SQLITE)
        connection_close(connection);
    return answered;
}

/* Call this with the mutex, which it lets go of meanwhile. */
static void renew_outcome(Probe *probe) {
    probe->is_probing = true;
    probe->started = clock_seconds();
    pthread_mutex_unlock(&probe->mutex);
    Error failure;
    bool answered = ask(probe, &failure);
    pthread_mutex_lock(&probe->mutex);
    probe->outcome = answered ? (Error){0} : failure;
    probe->valid_until = clock_seconds() + VALID_SECONDS;
    probe->is_probing = false;
    pthread_cond_broadcast(&probe->ended);
}

bool probe_check(Probe *probe, Error *error) {
    pthread_mutex_lock(&probe->mutex);
    if (!probe->is_probing && clock_seconds() >= probe->valid_until)
        renew_outcome(probe);
    while (probe->is_probing && clock_seconds() < probe->started + ANSWER_SECONDS)
        condition_wait_until(&probe->ended, &probe->mutex, probe->started + ANSWER_SECONDS);
    bool answered = probe->is_probing ? fail_silent(probe, error)
                                      : probe->outcome.code == XMLENRICH_OK ||
                                            error_export(error, &probe->outcome);
    pthread_mutex_unlock(&probe->mutex);
    return answered;
}

/* ODBC through both of PostgreSQL's drivers. One test holds all that needs a server, since
 * Criterion gives each test a process of its own and a server takes a second to set up. */
#include "crash.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define PASSWORD "fir;co}ne 9%41+{x"

static Server server;

/* `options` ends the connection string. */
static Collected load_as(const char *driver, const char *options, const char *user,
                         const char *password, const char *query) {
    char string[200];
    snprintf(string, sizeof string, "Driver=%s;Server=127.0.0.1;Port=%d;%s", driver, server.port,
             options);
    SourceSpec spec = sql_source(string, query);
    spec.sql.user.text = user;
    spec.sql.password.text = password;
    Collected got = {0};
    collect(&got, &spec);
    return got;
}

static Collected load(const char *driver, const char *options, const char *query) {
    return load_as(driver, options, "postgres", NULL, query);
}

#define UTF8 "Database=postgres"
#define LATIN1 "Database=latin"
#define CURSOR UTF8 ";UseDeclareFetch=1;Fetch=2"

static void check_values(const char *driver) {
    static const char *const cases[][3] = {
        {UTF8, "select 1 as ID, null as \"B\", 'x'::char(3) c, 1.50 d, date '2024-02-29' e",
         "id|B|c|d|e/1||x  |1.50|2024-02-29/"},
        {UTF8, "select 'żó🌲' as \"é🌲\", length('żó🌲') n", "é🌲|n/żó🌲|3/"},
        {LATIN1, "select chr(233) || 'ö' as \"é\", length('ö') n", "é|n/éö|1/"},
        {UTF8, "select 1 a where false", "a/"},
        {CURSOR, "select generate_series(1, 5) a", "a/1/2/3/4/5/"},
        {UTF8,
         "create temp table t(a text); delete from t; insert into t values ('why?');"
         "select * from t; drop table t",
         "a/why?/"},
        {UTF8, "begin; select 1 a", "a/1/"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Collected got = load(driver, cases[i][0], cases[i][1]);
        expect_table(&got, cases[i][2], cases[i][1]);
    }
}

static void check_long_value(const char *driver) {
    Buffer table = {0};
    buffer_add_text(&table, "a/x");
    add_repeated(&table, "🌲\n", 70000);
    buffer_add_text(&table, "/");
    Collected got = load(driver, UTF8, "select ('x' || repeat(E'🌲\\n', 70000))::varchar a");
    expect_table(&got, buffer_text(&table), "long value");
    buffer_free(&table);
}

static void check_failures(const char *driver) {
    static const char *const cases[][3] = {
        {CURSOR, "select 10 / (5 - g) from generate_series(1, 9) g", "row 5: ERROR: division"},
        {UTF8, "select 1; select 1 / 0", "division by zero"},
        {UTF8, "select 1; select 2", "more than one result set"},
        {UTF8, "create temp table t(a text); delete from t", "no result set"},
        {UTF8, "select * from \"żó\"", "\"żó\" does not exist"},
        {"Database=trees", "select 1", "\"trees\" does not exist"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Collected got = load(driver, cases[i][0], cases[i][1]);
        expect_failure(&got, cases[i][2], cases[i][1]);
    }
}

static void check_passwords(const char *driver) {
    Collected got = load_as(driver, UTF8 ";PWD=old", "tree reader", PASSWORD, "select user a");
    expect_table(&got, "a/tree reader/", "password");
    got = load_as(driver, UTF8, "tree reader", "not;right", "select 1");
    expect_failure(&got, "authentication failed", "wrong password");
    got = load_as(driver, UTF8, "tree reader", PASSWORD, "select '" PASSWORD "'::int");
    expect_failure(&got, "integer: \"***\"", "password in a message");
}

static void check_crashes(const char *driver, const char *options) {
    char string[200];
    snprintf(string, sizeof string, "Driver=%s;Server=127.0.0.1;Port=%d;UID=postgres;%s", driver,
             server.port, options);
    expect_failure_when_killed(
        &server, string,
        "select repeat('x', 999) a, pg_sleep(g / 100 * 600) b from generate_series(1, 100) g",
        "select 1 from pg_stat_activity where wait_event = 'PgSleep'");
    expect_all_or_failure_when_killed(&server, string, "select generate_series(1, 100) a", 100);
}

static void stop_server(void) {
    server_stop(&server);
}

static void check_failed_loads_change_nothing(const char *driver) {
    static const char *const queries[] = {"delete from kept", "drop table kept",
                                          "delete from kept; delete from kept"};
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        Collected got = load(driver, UTF8, queries[i]);
        expect_failure(&got, "no result set", queries[i]);
        got = load(driver, UTF8, "select * from kept");
        expect_table(&got, "a/1/", queries[i]);
    }
}

Test(postgres, both_drivers, .fini = stop_server) {
    static const char *const drivers[] = {"PostgreSQL ANSI", "PostgreSQL Unicode"};
    static const char *const preparations[] = {
        "create database latin encoding 'LATIN1' template template0",
        "create table kept as select 1 a",
        "create user \"tree reader\" password '" PASSWORD "'",
    };
    setenv("LC_ALL", "C", 1);
    server_start(&server, &postgres_kind);
    char string[200];
    snprintf(string, sizeof string, "Driver=%s;Server=127.0.0.1;Port=%d;UID=postgres;" UTF8,
             drivers[0], server.port);
    for (size_t i = 0; i < COUNT_OF(preparations); i++)
        sql_run(string, preparations[i]);
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        check_values(drivers[i]);
        check_long_value(drivers[i]);
        check_failures(drivers[i]);
        check_failed_loads_change_nothing(drivers[i]);
        check_passwords(drivers[i]);
    }
    /* The two drivers differ only in how they pass text. */
    check_crashes(drivers[0], UTF8);
    check_crashes(drivers[1], CURSOR);
}

Test(postgres, a_silent_server_times_out) {
    int port, listener = bind_loopback(&port);
    cr_assert_eq(listen(listener, 1), 0);
    char string[100];
    snprintf(string, sizeof string,
             "Driver=PostgreSQL Unicode;Server=127.0.0.1;Port=%d;UID=u;" UTF8, port);
    SourceSpec spec = sql_source(string, "select 1");
    spec.sql.login_timeout = (Number){.value = 1, .given = true};
    Collected got = {0};
    collect(&got, &spec);
    expect_failure(&got, "timeout expired", "silent server");
    close(listener);
}

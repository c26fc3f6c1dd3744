/* What PostgreSQL's values and keys mean, whatever the server, the role and the host have set. */
#include "asking.h"
#include "server.h"

#include <locale.h>
#include <signal.h>

static Server server;
static char string[200];

static void use_driver(const char *driver, const char *database) {
    snprintf(string, sizeof string, "Driver=%s;Server=127.0.0.1;Port=%d;UID=postgres;Database=%s",
             driver, server.port, database);
}

static Collected load(const char *query) {
    SourceSpec spec = sql_source(string, query);
    Collected got = {0};
    collect(&got, &spec);
    return got;
}

static void expect_rows(const char *query, const char *table) {
    Collected got = load(query);
    expect_table(&got, table, query);
}

static void fill(void) {
    sql_run(string, "create database latin encoding 'LATIN1' template template0");
    expect_rows(
        "alter role postgres set timezone = 'Asia/Kolkata';"
        "alter role postgres set intervalstyle = iso_8601;"
        "alter database postgres set datestyle = 'German';"
        "alter database postgres set extra_float_digits = -5;"
        "create type kind as enum ('oak'); create sequence asked; create table log(k text);"
        "create table t(i int, u uuid, d date, z timestamptz, e kind, s text, v text);"
        "insert into t values (7, '0a1b2c3d-0000-4000-8000-00000000abcd', '2024-02-29',"
        "  '2024-02-29 12:00Z', 'oak', '7 dwarfs', 'Oak');"
        "create function note(k text) returns text language sql begin atomic"
        "  insert into log values (case when true then k end); select k; end;"
        "create procedure p(inout v text) language plpgsql as"
        "  $x$ begin v := note(v); end $x$;"
        "create procedure last_day(inout d date) language sql as 'select date ''infinity''';"
        "create procedure echo(inout z timestamp, inout u uuid) language sql as 'select z, u';"
        "select 1 a",
        "a/1/");
}

static void check_values(void) {
    static const char *const cases[][2] = {
        {"select z, timestamp '2024-02-29 12:00:00.25' t, array[z] a from t",
         "z|t|a/2024-02-29 12:00:00|2024-02-29 12:00:00.25|{\"2024-02-29 12:00:00+00\"}/"},
        {"set time zone 'Asia/Tokyo'; select z from t", "z/2024-02-29 12:00:00/"},
        {"select unnest('{infinity,-infinity,0044-03-15 BC,12345-01-02}'::date[]) d order by 1 "
         "desc",
         "d/infinity/12345-01-02/0044-03-15 BC/-infinity/"},
        {"values (timestamptz '-infinity', timestamp '0044-03-15 12:00 BC'); -- it's; all",
         "column1|column2/-infinity|0044-03-15 12:00:00 BC/"},
        {"select u \"a\"\"?\", array[u] a, d a from t for share",
         "a\"?|a|a/0a1b2c3d-0000-4000-8000-00000000abcd|{0a1b2c3d-0000-4000-8000-00000000abcd}|"
         "2024-02-29/"},
        {"create temp table n(d date); insert into n values ('-infinity') returning d",
         "d/-infinity/"},
        {"with n as (update t set i = i returning u) select u, timestamp 'infinity' t from n",
         "u|t/0a1b2c3d-0000-4000-8000-00000000abcd|infinity/"},
        {"with values as (select 1), update as (select 2) update t set i = i returning d",
         "d/2024-02-29/"},
        {"select 19.95 n, 0.1::float8 + 0.2 f, 1.5::real r, 1234.5::money m, interval '26 h' i",
         "n|f|r|m|i/19.95|0.30000000000000004|1.5|1234.50|26:00:00/"},
        {"select 'żö🌲' a, E'\\';' b, $x$;$$;$x$ c /* /* ; */ ; */", "a|b|c/żö🌲|';|;$$;/"},
        {"set local a.b = 'c'; select current_setting('a.b') a", "a/c/"},
        {"select 1 a into temp n; table n", "a/1/"},
        {"call echo('2024-02-29', '0A1B2C3D-0000-4000-8000-00000000ABCD')",
         "z|u/2024-02-29 00:00:00|0a1b2c3d-0000-4000-8000-00000000abcd/"},
        {"show intervalstyle", "IntervalStyle/postgres/"},
        /* The first piece is made while the cursor is open. */
        {"select count(*) n from pg_cursors where name != ''", "n/1/"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_rows(cases[i][0], cases[i][1]);
    cr_expect_str_eq(localeconv()->decimal_point, ",");
    Collected got = load("call last_day(null)");
    expect_failure(&got, "cast the column to text", "a date from a procedure");
    got = load("call echo('infinity', null)");
    expect_failure(&got, "cast the column to text", "the latest time from a procedure");
    got = load("call echo('-infinity', null)");
    expect_failure(&got, "cast the column to text", "the earliest time from a procedure");
    got = load("set lock_timeout = 0; copy (table t) to stdout");
    expect_failure(&got, "write a SELECT", "COPY to the client");
    got = load("copy t from stdin");
    expect_failure(&got, "write a SELECT", "COPY from the client");
    got = load("select 1 / (5000 - g) from generate_series(1, 9000) g");
    expect_failure(&got, "at row 4001", "rows come in pieces");
}

static void check_commits(void) {
    expect_rows("select note('a') a", "a/a/");
    expect_rows("insert into log values ('b'); call p('c')", "v/c/");
    expect_rows("begin; select note('never') a", "a/never/");
    Collected got = load("insert into log values ('never'); select 1 / 0");
    expect_failure(&got, "division by zero", "a later statement");
    static const char *const queries[] = {"insert into log values (?) returning k v",
                                          "select note(?) v", "call p(?)"};
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        Job job;
        cr_assert(asking_open(&job, string, "", queries[i]), "%s", job.error.message);
        expect_answer(&job, "d", "d");
        job_close(&job);
    }
    expect_rows("delete from log returning k", "k/a/b/c/d/d/d/");
}

static void check_keys(void) {
    static const KeyCase cases[] = {
        {"", "select v from t where i = ?", "7 dwarfs", .value = NULL},
        {"", "select v from t where i = ?", "99999999999", .value = NULL},
        {NUMBER_KEY, "select v from t where i = ?;", "7.4", .value = NULL},
        {"", "select v from t where u = ? -- why?", "7", .value = NULL},
        {"", "with w as (table t) select v from w where e = ?", "elm", .value = NULL},
        {"", "select v from t where d = ?", "2024-02-30", .value = NULL},
        {"", "update t set v = v where i = ? returning v", "x", .value = NULL},
        {"", "with w as (update t set v = v where i = ? returning v) table w", "x", .value = NULL},
        {"", "update t set i = 7 / ? returning v", "0", .says = "division by zero"},
        {"", "set lock_timeout = 0; select v from t where i = ?", "7", .value = "Oak"},
        {"", "select s::int v from t where i = ?", "7", .says = "invalid input syntax"},
        {"", "select s::int v from t where s = ?", "7 dwarfs", .says = "invalid input syntax"},
        {"", "update t set i = s::int where i = ? returning v", "7", .says = "invalid input"},
        {DATE_KEY, "select v from t where z = ?", "2024-02-29T13:00:00+01:00", .value = "Oak"},
        {DATE_KEY, "select v from t where d = ?", "2024-02-29", .value = "Oak"},
        {DATE_KEY, "select v from t where d = ?", "2024-02-29T13:00:00Z", .value = NULL},
        {DATE_KEY, "select v from t where d = ?::date", "2024-02-29T13:00:00Z", .value = "Oak"},
        {DATE_KEY, "select v from t where d <= ?", "2024-02-29T13:00:00Z", .value = "Oak"},
        {NUMBER_KEY, "select ? + 0.5 v", "1.25", .value = "1.75"},
        {"", "select date '-infinity' v where 'żö' = ?", "żö", .value = "-infinity"},
    };
    expect_key_cases(string, cases, COUNT_OF(cases));
    /* The number lives as long as the connection. */
    Job job;
    cr_assert(asking_open(&job, string, "",
                          "select set_config('a.n', concat(current_setting('a.n', true), i), false)"
                          " v from t where i = ?"));
    expect_answer(&job, "7", "7");
    expect_answer(&job, "x", NULL);
    expect_answer(&job, "7", "77");
    job_close(&job);
}

static void check_timeouts(void) {
    Job job;
    cr_assert(
        asking_open(&job, string, ONE_SECOND,
                    "select nextval('asked') v from (select setval('asked', nextval('asked')),"
                    " pg_sleep(?) offset 0) s"));
    expect_answer(&job, "0", "2");
    expect_no_answer(&job, "600", "queryTimeout of 1 s");
    expect_answer(&job, "0", "5");
    Collected got = load("select pid from pg_stat_activity where query like 'select nextval%'");
    const char *row = strchr(buffer_text(&got.table), '/');
    pid_t backend = row ? (pid_t)strtol(row + 1, NULL, 10) : 0;
    collected_free(&got);
    cr_assert(backend > 0 && kill(backend, SIGSTOP) == 0);
    expect_no_answer(&job, "0", "queryTimeout of 1 s");
    kill(backend, SIGCONT);
    job_close(&job);
    expect_load_timeout(string, "select pg_sleep(0.0001) from generate_series(1, 9000000)");
    cr_assert(asking_open(&job, string, "", "select current_setting(?) v"));
    expect_answer(&job, "statement_timeout", "30s");
    job_close(&job);
    expect_rows("show statement_timeout", "statement_timeout/0/");
}

static void stop_server(void) {
    server_stop(&server);
}

Test(postgres, values_and_keys, .fini = stop_server) {
    static const char *const drivers[] = {"PostgreSQL ANSI", "PostgreSQL Unicode"};
    static const KeyCase foreign = {"", "select 1 v where 'ö' = ?", "🌲", .value = NULL};
    server_start(&server, &postgres_kind);
    use_driver(drivers[0], "postgres");
    fill();
    use_german_locale();
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        use_driver(drivers[i], "latin");
        expect_key_cases(string, &foreign, 1);
        use_driver(drivers[i], "postgres");
        check_values();
        check_commits();
        check_keys();
        setenv("PGTZ", "America/New_York", 1);
    }
    check_timeouts();
}

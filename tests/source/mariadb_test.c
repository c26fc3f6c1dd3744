/* ODBC through MariaDB's driver. One test holds it all, since a server takes seconds to set up. */
#include "api/run.h"
#include "asking.h"
#include "crash.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#define PASSWORD "fir;co}ne 9%41+{x"
#define ROOT "UID=root;Database=trees"
/* A driver that can fetch rows as they are asked for then does; 3.1.15 cannot. */
#define STREAMING ROOT ";FORWARDONLY=1;NO_CACHE=1;STREAMRS=1"

#define COUNT_TO_5000                                                                              \
    "with recursive r(i) as (select 1 union all select i + 1 from r where i < 5000) "              \
    "select count(*) n from r"

static Server server;

/* Lasts until the next call. */
static const char *connection_string(const char *options) {
    static char string[200];
    snprintf(string, sizeof string, "Driver=MariaDB Unicode;Server=127.0.0.1;Port=%d;%s",
             server.port, options);
    return string;
}

static Collected load_as(const char *options, const char *user, const char *password,
                         const char *query) {
    SourceSpec spec = sql_source(connection_string(options), query);
    spec.sql.user.text = user;
    spec.sql.password.text = password;
    Collected got = {0};
    collect(&got, &spec);
    return got;
}

static Collected load(const char *options, const char *query) {
    return load_as(options, NULL, NULL, query);
}

static void fill(void) {
    static const char *const statements[] = {
        "create database trees character set utf8mb4",
        "create table trees.latin(`é` varchar(9), c char(3), t text) character set latin1",
        "insert into trees.latin values (x'e9f680', 'x', x'df')",
        "create table trees.names(k varchar(9) collate utf8mb4_bin, v text)",
        "insert into trees.names values (x'c5bcc3b3', 'p'), (x'f09f8cb2', x'f09f8cb3')",
        "insert into trees.names values (x'f09f8cb4', 'r'), ('?', 's'), ('a''\\\\', 't')",
        "create table trees.flags(b bit)",
        "insert into trees.flags values (1), (0), (null)",
        "create procedure trees.one() select 1 a",
        "create procedure trees.two() begin select 1; select 2; end",
        "create procedure trees.late() begin select 1; select * from trees.nothing; end",
        "create table trees.t(i int primary key, n int, d date, z timestamp, s text, v text)",
        ("insert into trees.t values (7, 7, '2024-02-29', '2024-02-29 12:00', '7 dwarfs', 'Oak'),"
         "(0, 0, null, null, 'ż', 'Nil')"),
        "create table trees.years as select cast(2024 as int) i, 'leap' v",
        "alter table trees.years add y year default 2024",
        "create procedure trees.of_year(k text) select v from trees.years where y + 0 = k",
        "create table trees.log(k text)",
        ("create procedure trees.note(k text) begin insert into trees.log values (k);"
         "select k v; end"),
        "create procedure trees.find(k text) select v from trees.t where n = k",
        "set global time_zone = '+05:30', global sql_select_limit = 2, global max_error_count = 0",
        ("create user 'tree reader'@'127.0.0.1' identified by '" PASSWORD "'"),
    };
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        sql_run(connection_string("UID=root"), statements[i]);
}

static void check_failed_loads_change_nothing(void) {
    static const char *const statements[] = {"delete from flags", "truncate flags",
                                             "drop table flags;"};
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        Collected got = load(ROOT, statements[i]);
        expect_failure(&got, "no result set", statements[i]);
        got = load(ROOT, "select count(*) n from flags");
        expect_table(&got, "n/3/", statements[i]);
    }
}

static void check_values(void) {
    static const char *const cases[][3] = {
        {ROOT, "select 1 as ID, null B, '' c, 1.50 d, date '2024-02-29' e",
         "ID|B|c|d|e/1|||1.50|2024-02-29/"},
        {ROOT, "select -12345678901234567890.0500 a, 18446744073709551615 b, 0.1e0 c",
         "a|b|c/-12345678901234567890.0500|18446744073709551615|0.1/"},
        {ROOT, "select timestamp '2024-02-29 13:05:00.25' a, time '-100:05:00' b",
         "a|b/2024-02-29 13:05:00.25|-100:05:00/"},
        {ROOT, "select cast('0000-00-00' as date) a, timestamp '2024-02-29 00:00:00' b",
         "a|b/0000-00-00|2024-02-29 00:00:00/"},
        {ROOT, "select 'żó🌲' as `ż€`, char_length('żó🌲') n", "ż€|n/żó🌲|3/"},
        {ROOT, "select * from flags", "b/1/0//"},
        {ROOT, "select * from latin", "é|c|t/éö€|x|ß/"},
        {ROOT ";INITSTMT={set sql_mode = PAD_CHAR_TO_FULL_LENGTH}", "select c from latin",
         "c/x  /"},
        {ROOT ";CHARSET=latin1", "select *, 'ż🌲' z from latin", "é|c|t|z/éö€|x|ß|ż🌲/"},
        {ROOT ";CHARSET=utf8", "select v from names where k = '🌲'", "v/🌳/"},
        {ROOT, "select 1 a from dual where false", "a/"},
        {ROOT, "select 'why?' a", "a/why?/"},
        {ROOT, "call one()", "a/1/"},
        {ROOT, "begin not atomic set @a = 7; select @a a; end", "a/7/"},
        {ROOT ";INITSTMT={set collation_connection = utf8mb4_bin}", "select 'a' = 'A' a", "a/0/"},
        {ROOT, "select z from t where i = 7", "z/2024-02-29 12:00:00/"},
        {ROOT, "select 19.95 a, 1.5e0 b, cast(1.5 as float) c", "a|b|c/19.95|1.5|1.5/"},
        {ROOT, "begin not atomic drop table if exists nothing; select 1 a; end", "a/1/"},
        {ROOT ";INITSTMT={set max_recursive_iterations = 5000}", COUNT_TO_5000, "n/5000/"},
        {STREAMING, "select seq from seq_1_to_3", "seq/1/2/3/"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Collected got = load(cases[i][0], cases[i][1]);
        expect_table(&got, cases[i][2], cases[i][1]);
    }
}

/* Five bytes or three UTF-16 units a time, so that pieces end at every place in a character. */
static void check_long_value(void) {
    Buffer table = {0};
    buffer_add_text(&table, "a|b/x");
    add_repeated(&table, "🌲\n", 500000);
    buffer_add_text(&table, "|");
    add_repeated(&table, "y", 4096);
    buffer_add_text(&table, "/");
    Collected got = load(ROOT, "select concat('x', repeat('🌲\\n', 500000)) a, repeat('y', 4096) b");
    expect_table(&got, buffer_text(&table), "long value");
    buffer_free(&table);
}

static void check_failures(void) {
    static const char *const cases[][3] = {
        {ROOT, "select (select seq from seq_1_to_2 where seq + 3 < g.seq) from seq_1_to_9 g",
         "more than 1 row"},
        {STREAMING, "select (select seq from seq_1_to_2 where seq + 3 < g.seq) from seq_1_to_9 g",
         "more than 1 row"},
        {ROOT, COUNT_TO_5000, "raise max_recursive_iterations"},
        {ROOT, "begin not atomic " COUNT_TO_5000 "; end", "raise max_recursive_iterations"},
        {ROOT, "select group_concat(repeat('x', 999), 1 / (seq div 99)) from seq_1_to_2000",
         "raise group_concat_max_len"},
        {ROOT, "select repeat('x', 999999999)", "raise max_allowed_packet"},
        {ROOT, "select sum(1 / (seq - seq)) from seq_1_to_70000", "too many warnings"},
        {ROOT, "call two()", "more than one result set"},
        {ROOT, "call late()", "nothing' doesn't exist"},
        {ROOT, "select 1 wher a like '%s%s%s%s'", "like '%s%s%s%s'"},
        /* MariaDB's names have no room for characters of four bytes. */
        {ROOT, "select 1 as `é🌲`", "Invalid utf8mb4 character string"},
        {ROOT, "set @a = 1", "no result set"},
        {ROOT, "select x'ff' a", "row 1, column 'a' is not valid UTF-8"},
        {ROOT, "select * from `żó`", "żó' doesn't exist"},
        {"UID=root;Database=shrubs", "select 1", "Unknown database 'shrubs'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Collected got = load(cases[i][0], cases[i][1]);
        expect_failure(&got, cases[i][2], cases[i][1]);
    }
}

static void check_passwords(void) {
    Collected got = load_as("PWD=old", "tree reader", PASSWORD, "select current_user a");
    expect_table(&got, "a/tree reader@127.0.0.1/", "password");
    got = load("UID=tree reader;PWD={fir;co}}ne 9%41+{x}", "select 1 a");
    expect_table(&got, "a/1/", "password in the connection string");
    got = load_as("", "tree reader", "not;ri}ght", "select 1");
    expect_failure(&got, "Access denied", "wrong password");
    got = load_as("", "tree reader", PASSWORD, "select `" PASSWORD "`");
    expect_failure(&got, "column '***'", "password in a message");
}

static void expect_enriched(Job *job, const char *document, const char *output) {
    cr_expect(job_run(job, slice_of(document), SIZE_MAX), "%s", job->error.message);
    cr_expect_str_eq(buffer_text(&job->output), output, "%s", buffer_text(&job->output));
}

static bool open_job(Job *job, const char *options, const char *query) {
    Buffer config = {0};
    buffer_format(
        &config,
        "<component><connectionString>%s</connectionString><sqlQuery>%s</sqlQuery>" TARGET(
            "//k") "</component>",
        connection_string(options), query);
    bool opened = job_open(job, (JobSpec){.config = buffer_text(&config)});
    buffer_free(&config);
    return opened;
}

static void check_false_parameters(void) {
    static const char *const queries[] = {"select k, v from names # why?",
                                          "select k, 'it\\'s?' v from names"};
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        Job job;
        cr_expect(!open_job(&job, ROOT, queries[i]) &&
                      strstr(job.error.message, "does not take for a parameter"),
                  "%s: %s", queries[i], job.error.message);
        job_close(&job);
    }
}

static void check_query_for_each_key(const char *options) {
    Job job;
    cr_assert(open_job(&job, options, "select v from names where k = ?"), "%s", job.error.message);
    expect_enriched(&job, "<d><k>żó</k><k>🌲</k><k>🌵</k><k>a'\\</k></d>",
                    "<d><k v=\"p\">żó</k><k v=\"🌳\">🌲</k><k>🌵</k><k v=\"t\">a'\\</k></d>");
    signal(SIGPIPE, SIG_DFL);
    server_kill(&server);
    cr_expect_not(job_run(&job, SLICE("<k>🌴</k>"), SIZE_MAX), "a server that is down gave a miss");
    server_resume(&server);
    expect_enriched(&job, "<k>🌴</k>", "<k v=\"r\">🌴</k>");
    job_close(&job);
}

static void check_harmless_warning(void) {
    Collected got = load(ROOT, "select 1 / 0 a, 2 / 0 b");
    cr_expect_str_eq(buffer_text(&got.warnings), "2: the database warns: Division by 0\n");
    expect_table(&got, "a|b/|/", "a warning");
}

static void check_keys(void) {
    static const KeyCase cases[] = {
        {"", "select v from t where i = ?", "7", .value = "Oak"},
        {"", "select v from t where i = ?", "7 dwarfs", .value = NULL},
        {"", "select v from t where i = ?", "7.4", .value = NULL},
        {"", "select v from t where i = ?", "elm", .value = NULL},
        {"", "select v from t where n = ?", "7'🌲", .value = NULL},
        {"", "select v from t where n = ?", "🌲", .value = NULL},
        {"", "select v from t where i = upper(?)", "7 dwarfs", .value = NULL},
        {"", "select v from t where i = lower(?)", "7 Dwarfs", .value = NULL},
        {"", "select v from t where z = ?", "2024-02-29T12:00:00Z", .value = "Oak"},
        {"", "select v from t where z = ?", "2024-02-29T12:00:00.000Z", .value = "Oak"},
        {"", "select v from t where d = ?", "2024-02-29T00:00:00Z", .value = "Oak"},
        {"", "select v from t where z = ?", "2024-02-29T12:00:00+01:00", .value = NULL},
        {"", "select v from t where i = ?", "0007-02-29T12:00:00Z", .value = NULL},
        {"", "select v from years where y = ?", "2024", .value = "leap"},
        {"", "select v from years where y = ?", "2024.0", .value = "leap"},
        {"", "select v from years where y = ?", "2024x", .value = NULL},
        {"", "select v from years where y = ?", "2024年", .value = NULL},
        {"", "select v from years where y in (?)", "2024-02-29", .value = NULL},
        {"", "select v from years where y >= ?", "24 hours", .value = NULL},
        {NUMBER_KEY, "select v from years where y = ?", "2024.4", .value = NULL},
        {NUMBER_KEY, "select v from years where i <= ?", "2024.4", .value = "leap"},
        {"", "select v from years where y = left(?, 4)", "2024x", .value = "leap"},
        {"", "select v from years where y = substring_index(?, '-', 1)", "2024-02",
         .value = "leap"},
        {"", "select v from years where y = replace(?, '年', '')", "2024年", .value = "leap"},
        {"", "call of_year(?)", "2024x", .value = NULL},
        {"", "call find(?)", "7 dwarfs", .value = NULL},
        {"", "select v from t where d = ?", "2024-02-29 or so", .value = NULL},
        {"", "select t v from latin where c = ?", "🌲", .value = NULL},
        {"", "select cast(s as int) v from t where i = ?", "7", .value = "7"},
        {"", "select cast(s as int) v from t where s = ?", "7 dwarfs", .value = "7"},
        {"", "select cast(s as int) v from t where s = ?", "ż", .value = "0"},
        {DATE_KEY, "select v from t where z = ?", "2024-02-29T13:00:00+01:00", .value = "Oak"},
        {DATE_KEY, "select v from t where d = ?", "2024-02-29T13:00:00Z", .value = NULL},
        {NUMBER_KEY, "select ? + 0.5 v", "1.25", .value = "1.75"},
        {"", "select group_concat(repeat(?, 999)) v from seq_1_to_2000", "x",
         .says = "group_concat_max_len"},
    };
    expect_key_cases(connection_string(ROOT), cases, COUNT_OF(cases));
    static const char *const writers[] = {"call note(?)",
                                          "insert into log values (?) returning k v"};
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        Job job;
        cr_assert(asking_open(&job, connection_string(ROOT), "", writers[i]), "%s",
                  job.error.message);
        expect_answer(&job, "a", "a");
        job_close(&job);
    }
    Collected got = load(ROOT, "select k from log");
    expect_table(&got, "k/a/a/", "what was committed");
}

static void check_away(void) {
    Job job;
    cr_assert(asking_open(&job, connection_string(ROOT), "", "select v from t where i = ?"));
    expect_answer(&job, "7", "Oak");
    cr_expect(stage_check_databases(job.stage, &job.error), "%s", job.error.message);
    server_kill(&server);
    expect_no_answer(&job, "7", "cannot connect");
    cr_expect(run_database_was_away(job.run));
    job_close(&job);
}

static void check_timeouts(void) {
    expect_load_timeout(connection_string(ROOT), "select sleep(600)");
    Job job;
    cr_assert(asking_open(&job, connection_string(ROOT), ONE_SECOND, "select sleep(?) v"));
    expect_answer(&job, "0", "0");
    expect_no_answer(&job, "600", "queryTimeout of 1 s");
    expect_answer(&job, "0", "0");
    kill(server.process, SIGSTOP);
    expect_no_answer(&job, "0", "queryTimeout of 1 s");
    kill(server.process, SIGCONT);
    expect_answer(&job, "0", "0");
    job_close(&job);
}

static void check_crashes(const char *options) {
    expect_failure_when_killed(
        &server, connection_string(options),
        "select repeat('x', 999) a, sleep(seq div 100 * 600) b from seq_1_to_100",
        "select 1 from information_schema.processlist where state = 'User sleep'");
    expect_all_or_failure_when_killed(&server, connection_string(options),
                                      "select seq from seq_1_to_100", 100);
}

static void stop_server(void) {
    server_stop(&server);
}

Test(mariadb, its_driver, .fini = stop_server) {
    setenv("LC_ALL", "C", 1);
    setenv("TZ", "UTC", 1);
    server_start(&server, &mariadb_kind);
    fill();
    check_values();
    use_german_locale();
    check_harmless_warning();
    check_failed_loads_change_nothing();
    check_keys();
    check_timeouts();
    check_values(); /* again, under that locale */
    check_long_value();
    check_failures();
    check_passwords();
    check_false_parameters();
    check_query_for_each_key(ROOT);
    check_query_for_each_key(ROOT ";CHARSET=latin1");
    setenv("LC_ALL", "C", 1);
    check_crashes(ROOT);
    check_crashes(STREAMING);
    check_away();
}

Test(mariadb, a_silent_server_times_out) {
    int listener = bind_loopback(&server.port);
    cr_assert_eq(listen(listener, 1), 0);
    SourceSpec spec = sql_source(connection_string(ROOT), "select 1");
    spec.sql.login_timeout = (Number){.value = 1, .given = true};
    Collected got = {0};
    collect(&got, &spec);
    expect_failure(&got, "cannot connect", "silent server");
    close(listener);
}

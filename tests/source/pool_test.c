/* Threads that share a query for each key. A lock that the test holds keeps queries from ending. */
#include "api/run.h"
#include "server.h"
#include "source/sql/connection.h"
#include "source/sql/sockets.h"
#include "support/job.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum { THREADS = 12 };

static Server server;
static char postgres[200];

/* Gives the key back, once the gate is open, and counts itself in the sequence `asked`. */
#define GATED                                                                                      \
    "select k v, nextval('asked') n from (select cast(? as text) k) t, "                           \
    "pg_advisory_xact_lock_shared(1)"
#define AT_THE_GATE "select count(*) n from pg_stat_activity where wait_event = 'advisory'"
#define SESSIONS "select count(*) n from pg_stat_activity where usename = 'reader'"
#define READER_LOGIN ";UID=reader;PWD=fircone9"

typedef struct {
    pthread_t thread;
    Run *run;
    char key[40];
    Buffer output;
    bool succeeded;
    Error error;
} Caller;

static void open_on(Job *job, const char *connection_string, const char *settings,
                    const char *query) {
    Buffer config = {0};
    buffer_format(&config,
                  "<component><connectionString>%s</connectionString><sqlQuery>%s</sqlQuery>%s"
                  "<valueMap><column label='v'/></valueMap>" TARGET("//k") "</component>",
                  connection_string, query, settings);
    cr_assert(job_open(job, (JobSpec){.config = buffer_text(&config)}), "%s", job->error.message);
    buffer_free(&config);
}

static bool take_output(void *context, const char *bytes, size_t size) {
    buffer_add(context, (Slice){bytes, size});
    return true;
}

static void *call(void *context) {
    Caller *caller = context;
    char document[100];
    int size = snprintf(document, sizeof document, "<k>%s</k>", caller->key);
    xmlenrich_feed(caller->run, document, (size_t)size, NULL);
    caller->succeeded = xmlenrich_finish(caller->run, &caller->error);
    return NULL;
}

static void take_no_turn(void *context) {
    (void)context;
}

/* Each caller's key is `key`, followed by its number if they are to differ. */
static void start(Caller *callers, size_t count, Job *job, const char *key, bool differ) {
    for (size_t i = 0; i < count; i++) {
        Caller *caller = &callers[i];
        *caller = (Caller){0};
        caller->run = xmlenrich_run_new(job->stage, take_output, &caller->output, NULL);
        cr_assert_not_null(caller->run);
        if (strcmp(key, "patient") == 0)
            caller->run->document.await_turn = take_no_turn;
        snprintf(caller->key, sizeof caller->key, "%s%zu", key, differ ? i : 0);
        cr_assert_eq(pthread_create(&caller->thread, NULL, call, caller), 0);
    }
}

/* Each must have got its key as the value; or, with `says`, have found the database away. */
static void finish(Caller *callers, size_t count, const char *says) {
    for (Caller *caller = callers; caller < callers + count; caller++) {
        pthread_join(caller->thread, NULL);
        char wanted[100];
        snprintf(wanted, sizeof wanted, "<k v=\"%s\">%s</k>", caller->key, caller->key);
        if (says)
            cr_expect(!caller->succeeded && strstr(caller->error.message, says), "%s: '%s'",
                      caller->key, caller->error.message);
        else
            cr_expect_str_eq(buffer_text(&caller->output), wanted, "%s: '%s'", caller->key,
                             caller->error.message);
        cr_expect_eq(run_database_was_away(caller->run), says != NULL, "%s", caller->key);
        xmlenrich_run_free(caller->run);
        buffer_free(&caller->output);
    }
}

static void call_all(size_t count, Job *job, const char *key, const char *says) {
    Caller callers[THREADS];
    start(callers, count, job, key, true);
    finish(callers, count, says);
}

static long number_from(const char *query) {
    SourceSpec spec = sql_source(postgres, query);
    Collected got = {0};
    collect(&got, &spec);
    cr_assert(got.loaded, "%s", got.error.message);
    long number = strtol(strchr(buffer_text(&got.table), '/') + 1, NULL, 10);
    collected_free(&got);
    return number;
}

static void await_number(const char *query, long wanted) {
    for (int tries = 0; number_from(query) != wanted; tries++) {
        cr_assert_lt(tries, 2000, "never %ld: %s", wanted, query);
        usleep(10000);
    }
}

static void await_health(Job *job, bool wanted) {
    for (int tries = 0; stage_check_databases(job->stage, &job->error) != wanted; tries++) {
        cr_assert_lt(tries, 2000, "%s", job->error.message);
        usleep(10000);
    }
}

/* Holds what `sql` locks until connection_close. */
static void hold(Connection *holder, const char *connection_string, const char *sql) {
    static SourceSpec spec;
    static Error error;
    spec = sql_source(connection_string, "");
    cr_assert(connection_open(holder, &spec.sql, &error), "%s", error.message);
    cr_assert_neq(connection_execute(holder, holder->statement, sql), SQL_ERROR);
}

static void shut(Connection *gate) {
    hold(gate, postgres, "select pg_advisory_lock(1)");
}

static void open_as_reader(Job *job, const char *settings, const char *query) {
    char string[200];
    snprintf(string, sizeof string,
             "Driver=PostgreSQL Unicode;Server=127.0.0.1;Port=%d;Database=postgres" READER_LOGIN,
             server.port);
    await_number(SESSIONS, 0);
    open_on(job, string, settings, query);
    await_number(SESSIONS, 0);
}

static void check_size(const char *settings, const char *query, long size) {
    Job job;
    Connection gate;
    Caller callers[THREADS];
    open_as_reader(&job, settings, query);
    call_all(1, &job, "cached", NULL);
    shut(&gate);
    start(callers, THREADS, &job, "k", true);
    await_number(AT_THE_GATE, size);
    call_all(1, &job, "cached", NULL);
    connection_close(&gate);
    finish(callers, THREADS, NULL);
    await_number(SESSIONS, size);
    job_close(&job);
}

static void check_one_key(const char *settings, long at_once, long queries) {
    Job job;
    Connection gate;
    Caller callers[THREADS];
    long before = number_from("select nextval('asked') n");
    open_as_reader(&job, settings, GATED);
    shut(&gate);
    start(callers, THREADS, &job, "k", false);
    await_number(AT_THE_GATE, at_once);
    connection_close(&gate);
    finish(callers, THREADS, NULL);
    cr_expect_eq(number_from("select last_value from asked") - before, queries);
    job_close(&job);
}

/* Each caller holds the one connection until its query times out, so the last would wait long. */
static void check_bounded_wait(void) {
    Job job;
    Connection gate;
    Caller first, later[3], patient;
    open_as_reader(&job, "<maxConnections>1</maxConnections><queryTimeout>1</queryTimeout>", GATED);
    shut(&gate);
    start(&first, 1, &job, "first", true);
    await_number(AT_THE_GATE, 1);
    start(later, COUNT_OF(later), &job, "later", true);
    start(&patient, 1, &job, "patient", true);
    finish(&first, 1, "did not end within its queryTimeout");
    finish(later, COUNT_OF(later), "queryTimeout of 1 s");
    size_t unserved = 0;
    for (size_t i = 0; i < COUNT_OF(later); i++)
        unserved += strstr(later[i].error.message, "became free") != NULL;
    cr_expect_gt(unserved, 0);
    pthread_join(patient.thread, NULL);
    cr_expect(patient.succeeded || !strstr(patient.error.message, "became free"));
    xmlenrich_run_free(patient.run);
    buffer_free(&patient.output);
    connection_close(&gate);
    job_close(&job);
}

/* A server that accepts a connection and says nothing keeps one caller, and no other. */
static void check_silent_server(Job *job) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)server.port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    cr_assert(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
              listen(listener, THREADS) == 0);
    Caller kept;
    start(&kept, 1, job, "kept", true);
    int accepted = accept(listener, NULL, NULL);
    call_all(THREADS, job, "turned", "cannot connect");
    cr_expect_eq(poll(&(struct pollfd){listener, POLLIN, 0}, 1, 0), 0);
    close(listener);
    close(accepted);
    finish(&kept, 1, "cannot connect");
}

static void check_restarts(void) {
    Job job;
    Connection gate;
    Caller callers[THREADS];
    open_as_reader(&job, "<loginTimeout>600</loginTimeout>", GATED);
    shut(&gate);
    start(callers, THREADS, &job, "a", true);
    await_number(AT_THE_GATE, 8);
    connection_close(&gate);
    finish(callers, THREADS, NULL);
    cr_expect(stage_check_databases(job.stage, &job.error), "%s", job.error.message);
    server_halt(&server);
    server_resume(&server);
    call_all(THREADS, &job, "b", NULL);
    cr_expect(stage_check_databases(job.stage, &job.error), "%s", job.error.message);

    server_halt(&server);
    call_all(THREADS, &job, "a", NULL);
    call_all(THREADS, &job, "c", "");
    for (size_t stale = 0; stale < 8; stale++)
        call_all(1, &job, "c", "");
    await_health(&job, false);
    cr_expect(strstr(job.error.message, "cannot connect") && !strstr(job.error.message, "fircone"));
    check_silent_server(&job);
    server_resume(&server);
    long asked = number_from("select last_value from asked");
    await_health(&job, true);
    cr_expect_eq(number_from("select last_value from asked"), asked);
    call_all(THREADS, &job, "c", NULL);
    job_close(&job);
}

/* After a failover, the old connections hang while new ones work. */
static void check_hung_connections(void) {
    enum { OPEN = 3 };
    Job job;
    Connection gate;
    Caller callers[OPEN];
    await_number("select count(*) from pg_stat_activity where usename = 'reader'", 0);
    open_as_reader(&job, "<queryTimeout>3</queryTimeout>", GATED);
    shut(&gate);
    start(callers, OPEN, &job, "a", true);
    await_number(AT_THE_GATE, OPEN);
    pid_t backends[OPEN];
    for (int i = 0; i < OPEN; i++) {
        char query[200];
        snprintf(query, sizeof query,
                 "select pid from pg_stat_activity where usename = 'reader' and state = 'active' "
                 "order by pid limit 1 offset %d",
                 i);
        backends[i] = (pid_t)number_from(query);
        cr_assert_gt(backends[i], 1);
    }
    connection_close(&gate);
    finish(callers, OPEN, NULL);
    for (int i = 0; i < OPEN; i++)
        kill(backends[i], SIGSTOP);
    call_all(1, &job, "b", "queryTimeout");
    call_all(1, &job, "c", NULL);
    job_close(&job);
    for (int i = 0; i < OPEN; i++)
        kill(backends[i], SIGCONT);
}

static void stop_server(void) {
    server_stop(&server);
}

Test(pool, on_postgres, .fini = stop_server) {
    server_start(&server, &postgres_kind);
    snprintf(postgres, sizeof postgres,
             "Driver=PostgreSQL Unicode;Server=127.0.0.1;Port=%d;UID=postgres;Database=postgres",
             server.port);
    sql_run(postgres, "create user reader password 'fircone9'; create sequence asked; "
                      "create table log(v text); grant all on asked, log to reader");
    check_size("<maxConnections>3</maxConnections>", GATED, 3);
    check_size("", "insert into log select v from (" GATED ") g returning v", 1);
    cr_expect_eq(number_from("select count(*) from log"), THREADS + 1);
    check_one_key("", 1, 1);
    check_one_key("<cacheSeconds>0</cacheSeconds>", 8, THREADS);
    check_bounded_wait();
    check_hung_connections();
    check_restarts();
    sql_run(postgres, "alter user reader connection limit 2");
    check_size("", GATED, 2);
}

static void ignore_value(void *context, const char *name, const char *value, size_t size) {
    (void)context, (void)name, (void)value, (void)size;
}

static xmlenrich_answer get(Job *job, const char *key) {
    return run_get(job->run, NULL, &key, 1, ignore_value, NULL, &job->error);
}

/* Makes an SQLite file with the table t, and puts its path and connection string in the buffers. */
static void make_file(const Folder *folder, const char *name, Buffer *path, Buffer *string) {
    folder_write(folder, name, SLICE(""), path);
    buffer_format(string, "Driver=SQLite3;Timeout=20;Database=%s", buffer_text(path));
    sql_run(buffer_text(string), "create table t as select 7 k, 'Oak' v");
}

Test(pool, an_sqlite_file_that_is_locked_changed_or_replaced) {
    Folder folder = folder_make();
    Buffer path = {0}, string = {0}, new_path = {0}, new_string = {0};
    make_file(&folder, "t.db", &path, &string);
    make_file(&folder, "new.db", &new_path, &new_string);
    Job job;
    open_on(&job, string.data, "<keyColumn type='number'>k</keyColumn>",
            "select v from t where k = ?");
    cr_expect_float_eq(job.stage->lookups->spec->source.sql.cache_seconds.value, 60, 0.1);
    cr_expect(get(&job, "7") == XMLENRICH_HIT && get(&job, "8") == XMLENRICH_MISS &&
              get(&job, "x") == XMLENRICH_MISS);
    xmlenrich_get(job.stage, NULL, (const char *[]){"7"}, 1, ignore_value, NULL, NULL);

    Connection holder;
    hold(&holder, string.data, "begin exclusive");
    cr_expect(get(&job, "9") == XMLENRICH_FAILED && run_database_was_away(job.run));
    cr_expect_not(stage_check_databases(job.stage, &job.error));
    connection_close(&holder);
    Counts counts = job.stage->lookups->counts;
    cr_expect(counts.hits == 1 && counts.misses == 1 && counts.unreadable == 1);

    sql_run(string.data, "insert into t values (8, 'Elm')");
    cr_expect(get(&job, "8") == XMLENRICH_MISS && !run_database_was_away(job.run));
    cr_assert(xmlenrich_reload(job.stage, NULL));
    cr_expect_eq(get(&job, "8"), XMLENRICH_HIT);

    sql_run(new_string.data, "insert into t values (9, 'Ash')");
    cr_assert_eq(rename(new_path.data, path.data), 0);
    cr_expect_eq(get(&job, "9"), XMLENRICH_HIT);

    sql_run(string.data, "drop table t");
    cr_expect(get(&job, "10") == XMLENRICH_FAILED && !run_database_was_away(job.run));
    cr_expect(!job_run(&job, SLICE("<k>10</k>"), SIZE_MAX) && !run_database_was_away(job.run));
    cr_expect(stage_check_databases(job.stage, &job.error), "%s", job.error.message);
    job_close(&job);
    buffer_free(&path);
    buffer_free(&string);
    buffer_free(&new_path);
    buffer_free(&new_string);
    folder_remove(&folder);
}

Test(pool, threads_that_write_to_sqlite_do_not_lock_each_other_out) {
    Folder folder = folder_make();
    Buffer path = {0}, string = {0};
    make_file(&folder, "t.db", &path, &string);
    Job job;
    open_on(&job, string.data, "<maxConnections>8</maxConnections>",
            "with w(v) as (select ?) insert into t(v) select v from w returning v");
    cr_expect_gt(job.stage->lookups->spec->source.sql.cache_seconds.value, 1e9);
    call_all(THREADS, &job, "k", NULL);
    job_close(&job);
    buffer_free(&path);
    buffer_free(&string);
    folder_remove(&folder);
}

Test(pool, a_socket_that_the_process_accepts_is_not_taken_for_a_login) {
    int port, listener = bind_loopback(&port);
    struct sockaddr_in address;
    cr_assert(listen(listener, 1) == 0 && getsockname(listener, (struct sockaddr *)&address,
                                                      &(socklen_t){sizeof address}) == 0);
    Sockets before = sockets_list();
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert_eq(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    int accepted = accept(listener, NULL, NULL), found = sockets_duplicate_new(&before);
    char byte;
    cr_assert(write(found, "x", 1) == 1 && write(accepted, "y", 1) == 1);
    cr_expect(read(found, &byte, 1) == 1 && byte == 'y');
    sockets_free(&before);
}

/* A query for each key, on a PostgreSQL server that numbers the queries it is asked. */
#include "server.h"
#include "support/job.h"

static Server server;

static void stop_server(void) {
    server_stop(&server);
}

static void open_job(Job *job, const char *settings, const char *query) {
    Buffer config = {0};
    buffer_format(
        &config,
        "<component><connectionString>Driver=PostgreSQL Unicode;Server=127.0.0.1;Port=%d;"
        "UID=postgres;Database=postgres</connectionString><sqlQuery>%s</sqlQuery>%s" TARGET(
            "//k") "</component>",
        server.port, query, settings);
    cr_assert(job_open(job, (JobSpec){.config = buffer_text(&config)}), "%s", job->error.message);
    buffer_free(&config);
}

/* Each key is one character of `keys`; `answers` has its value of n, or - for a miss. */
static void expect_answers(Job *job, const char *keys, const char *answers) {
    Buffer document = {0}, expected = {0};
    for (size_t i = 0; keys[i]; i++) {
        buffer_format(&document, "%s<k>%c</k>", i ? "" : "<d>", keys[i]);
        buffer_add_text(&expected, i ? "<k" : "<d><k");
        if (answers[i] != '-')
            buffer_format(&expected, " n=\"%c\"", answers[i]);
        buffer_format(&expected, ">%c</k>", keys[i]);
    }
    buffer_add_text(&document, "</d>");
    buffer_add_text(&expected, "</d>");
    cr_assert(job_run(job, buffer_slice(&document), SIZE_MAX), "%s", job->error.message);
    cr_expect_str_eq(buffer_text(&job->output), buffer_text(&expected), "%s",
                     buffer_text(&job->output));
    buffer_free(&document);
    buffer_free(&expected);
}

/* Any key but x is found, with the number of its query: a setting counts them in each session. */
#define COUNTING                                                                                   \
    "select n from (select cast(? as text) k, set_config('a.n', (coalesce(nullif(current_setting(" \
    "'a.n', true), ''), '0')::int + 1)::text, false) n offset 0) t where k != 'x' /* why? */"

static void check_cache(const char *settings, const char *keys, const char *answers) {
    Job job;
    open_job(&job, settings, COUNTING);
    expect_answers(&job, keys, answers);
    job_close(&job);
}

static void check_values(void) {
    Job job;
    open_job(&job,
             "<keyColumn from='@a'>a</keyColumn><keyColumn from='@b' type='number'>b</keyColumn>"
             "<keyColumn type='date'>c</keyColumn><onMultiple>all</onMultiple>",
             "select a, v from (values ('ż''; --', 0.05, date '2024-02-29', 'p'), ('ż''; --', "
             "0.05, '2024-02-29', 'q'))"
             " t(a, b, c, v) where a = ? and b = ? and c = ?");
    cr_assert(job_run(&job, SLICE("<k a=\"ż'; --\" b='5e-2'>20240229</k>"), SIZE_MAX), "%s",
              job.error.message);
    cr_expect_str_eq(buffer_text(&job.output), "<k v=\"p;q\" a=\"ż'; --\" b='5e-2'>20240229</k>");
    job_close(&job);
    open_job(&job, "", "select 6 / cast(? as int) n");
    cr_expect_not(job_run(&job, SLICE("<k>0</k>"), SIZE_MAX));
    cr_expect(strstr(job.error.message, "division by zero") && job.error.line == 1, "%s",
              job.error.message);
    expect_answers(&job, "2", "3");
    job_close(&job);
}

static void check_restart(void) {
    Job job;
    open_job(&job, "", COUNTING);
    expect_answers(&job, "ab", "12");
    server_halt(&server);
    server_resume(&server);
    expect_answers(&job, "cb", "12");
    server_halt(&server);
    expect_answers(&job, "a", "1");
    cr_expect_not(job_run(&job, SLICE("<k>d</k>"), SIZE_MAX), "a server that is down gave a miss");
    server_resume(&server);
    expect_answers(&job, "d", "1");
    job_close(&job);
}

Test(per_key, on_postgres, .fini = stop_server) {
    server_start(&server, &postgres_kind);
    check_cache("", "abaxxbc", "121--24");
    check_cache("<storeNulls>false</storeNulls>", "xxaa", "--33");
    check_cache("<maxCached>2</maxCached>", "abacab", "121314");
    check_cache("<maxCached>0</maxCached>", "aa", "12");
    check_cache("<cacheSeconds>0</cacheSeconds>", "aa", "12");
    check_cache("<cacheSeconds>0.000000001</cacheSeconds>", "axxa", "1--4");
    check_cache("<cacheSeconds>600.5</cacheSeconds>", "axxab", "1--13");
    check_values();
    check_restart();
}

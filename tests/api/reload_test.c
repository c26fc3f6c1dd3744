/* Reloading tables whose files have changed. */
#include "support/job.h"

#include <jansson.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static void rewrite(const Job *job, const char *table) {
    cr_assert_eq(ftruncate(job->table, 0), 0);
    cr_assert_eq(pwrite(job->table, table, strlen(table), 0), (ssize_t)strlen(table));
}

static void expect_enriched(Job *job, const char *document, const char *output) {
    cr_assert(job_run(job, slice_of(document), SIZE_MAX), "%s", job->error.message);
    cr_expect_str_eq(buffer_text(&job->output), output);
}

Test(reload, a_document_sees_one_version) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){0}));
    cr_assert(xmlenrich_feed(job.run, "<d><k>7</k>", 11, NULL));
    rewrite(&job, "id,size,kind\n7,tall,tree\n");
    cr_assert(xmlenrich_reload(job.stage, &job.error), "%s", job.error.message);
    cr_assert(xmlenrich_feed(job.run, "<k>8</k></d>", 12, NULL) && xmlenrich_finish(job.run, NULL));
    cr_expect_str_eq(buffer_text(&job.output), "<d><k name=\"Oak\">7</k><k name=\"Elm\">8</k></d>");
    expect_enriched(&job, "<d><k>7</k><k>8</k></d>",
                    "<d><k size=\"tall\" kind=\"tree\">7</k><k>8</k></d>");
    job_close(&job);
}

Test(reload, a_bad_file_is_told_once_and_the_old_table_stays) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){0}));
    rewrite(&job, "id,name\n7,\"As");
    cr_expect_not(xmlenrich_reload(job.stage, &job.error));
    cr_expect_eq(job.error.line, 2);
    cr_expect(xmlenrich_reload(job.stage, NULL));
    expect_enriched(&job, "<k>7</k>", "<k name=\"Oak\">7</k>");
    rewrite(&job, "id,name\n7,\"Ash\"\n");
    cr_expect(xmlenrich_reload(job.stage, NULL));
    expect_enriched(&job, "<k>7</k>", "<k name=\"Ash\">7</k>");
    job_close(&job);
}

Test(reload, a_table_that_was_cut_short_is_not_taken) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){0}));
    rewrite(&job, "id,name\n7,As");
    cr_expect_not(xmlenrich_reload(job.stage, &job.error));
    cr_expect(strstr(job.error.message, "middle of a line"), "%s", job.error.message);
    expect_enriched(&job, "<k>7</k>", "<k name=\"Oak\">7</k>");
    job_close(&job);
}

Test(reload, a_table_waits_for_its_writer_to_close_it) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){0}));
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", job.table);
    FILE *writer = fopen(path, "w");
    cr_assert(writer && fputs("id,name\n8,Yew\n", writer) >= 0 && fflush(writer) == 0);
    cr_expect_not(xmlenrich_reload(job.stage, &job.error));
    cr_expect(strstr(job.error.message, "open for writing"), "%s", job.error.message);
    cr_expect(xmlenrich_reload(job.stage, NULL));
    expect_enriched(&job, "<k>7</k>", "<k name=\"Oak\">7</k>");
    cr_assert(fputs("7,Ash\n", writer) >= 0 && fclose(writer) == 0);
    cr_expect(xmlenrich_reload(job.stage, &job.error), "%s", job.error.message);
    expect_enriched(&job, "<k>7</k>", "<k name=\"Ash\">7</k>");
    job_close(&job);
}

typedef struct {
    int table;
    atomic_bool stop;
} Appender;

static void *append_rows(void *context) {
    Appender *appender = context;
    while (!appender->stop && write(appender->table, "9,Yew\n", 6) == 6)
        usleep(1000);
    return NULL;
}

Test(reload, a_file_that_is_still_being_written_is_not_taken) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){0}));
    Appender appender = {job.table, false};
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, append_rows, &appender), 0);
    cr_assert_eq(write(job.table, "9,Yew\n", 6), 6);
    cr_expect_not(xmlenrich_reload(job.stage, &job.error));
    appender.stop = true;
    pthread_join(thread, NULL);
    cr_expect(strstr(job.error.message, "changed while"), "%s", job.error.message);
    expect_enriched(&job, "<k>9</k>", "<k>9</k>");
    cr_expect(xmlenrich_reload(job.stage, NULL));
    expect_enriched(&job, "<k>9</k>", "<k name=\"Yew\">9</k>");
    job_close(&job);
}

Test(reload, a_query_is_always_run_again) {
    Job job;
    cr_assert(job_open(
        &job, (JobSpec){.config = "<component><connectionString>Driver=SQLite3;Database=:memory:"
                                  "</connectionString><sqlQuery>select 7, hex(randomblob(16)) as n"
                                  "</sqlQuery>" TARGET("k") "</component>"}));
    cr_assert(job_run(&job, SLICE("<k>7</k>"), SIZE_MAX));
    char *before = strdup(buffer_text(&job.output));
    cr_assert(xmlenrich_reload(job.stage, NULL) && job_run(&job, SLICE("<k>7</k>"), SIZE_MAX));
    cr_expect_str_neq(buffer_text(&job.output), before);
    free(before);
    job_close(&job);
}

Test(statistics, misses_are_explained_in_bounded_memory) {
    Job job;
    cr_assert(job_open(
        &job, (JobSpec){"id,n\nOak,1\ncafé,2\n007,3\n", .options = {"explain-misses", "true"}}));
    Buffer document = {0};
    buffer_add_text(&document, "<d><k>Oak</k><k>cafe</k><k>7.0</k><k>7</k>");
    for (int i = 0; i < 5000; i++)
        buffer_format(&document, "<k>rare%d</k><k> OAK </k>", i);
    buffer_add_text(&document, "</d>");
    cr_assert(job_run(&job, buffer_slice(&document), SIZE_MAX));
    char *text = xmlenrich_statistics(job.stage, NULL);
    json_t *statistics = json_loads(text, 0, NULL);
    json_t *stage = json_array_get(json_object_get(statistics, "stages"), 0);
    int hits, misses, by_case, by_marks, by_number, count;
    const char *key;
    cr_assert_eq(json_unpack(stage, "{si si s{si si si} s[{ss si}]}", "hits", &hits, "misses",
                             &misses, "mended_by", "ignoreCase", &by_case, "removeDiacriticalMarks",
                             &by_marks, "number", &by_number, "missed_keys", "key", &key, "count",
                             &count),
                 0);
    cr_expect(hits == 1 && misses == 10003 && by_case == 5000 && by_marks == 1 && by_number == 2,
              "%s", text);
    cr_expect(strcmp(key, "OAK") == 0 && count > 4990 && count <= 5000, "%s", text);
    json_decref(statistics);
    free(text);
    buffer_free(&document);
    job_close(&job);
}

Test(statistics, the_outcome_of_a_document) {
    static const struct {
        const char *document;
        unsigned outcome;
    } cases[] = {{"<k>7</k>", XMLENRICH_HAD_TARGET | XMLENRICH_CHANGED},
                 {"<j>7</j>", 0},
                 {"<k>9</k>", XMLENRICH_HAD_TARGET},
                 {"<k name=\"Oak\">7</k>", XMLENRICH_HAD_TARGET}};
    Job job;
    cr_assert(job_open(&job, (JobSpec){0}));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert(job_run(&job, slice_of(cases[i].document), SIZE_MAX));
        cr_expect_eq(xmlenrich_outcome(job.run), cases[i].outcome, "%s", cases[i].document);
    }
    job_close(&job);
}

/* Files and folders through the public header. The command's tests cover what a batch does. */
#include "api/embedder.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static xmlenrich_stage *stage;
static xmlenrich_batch *batch;
static xmlenrich_error error;
static Notes notes;

static void start(void) {
    enter_folder();
    expect_shell("mkdir in; printf '<d><k>7</k><k>9</k></d>' > in/a.xml; "
                 "printf '<d><k>5</k>' > in/b.xml; printf '<k>8</k>' | gzip > in/c.xml.gz",
                 "");
    stage = open_table("t.csv", NO_SETTINGS, NULL);
}

static void finish(void) {
    xmlenrich_batch_free(batch);
    xmlenrich_close(stage);
    leave_folder();
}

TestSuite(batch, .init = start, .fini = finish, .timeout = 120);

static void make_batch(const char *const *settings) {
    xmlenrich_batch_free(batch);
    batch = xmlenrich_batch_new(stage, NULL);
    for (; *settings; settings += 2)
        cr_assert(xmlenrich_batch_set(batch, settings[0], settings[1], &error), "%s",
                  error.message);
}

static void expect_failed(bool ok, xmlenrich_code code, const char *says) {
    cr_expect(!ok && error.code == code && strstr(error.message, says), "%s", error.message);
}

Test(batch, one_call_takes_a_file_an_archive_or_a_folder) {
    cr_expect(xmlenrich_enrich_file(stage, "in/c.xml.gz", "c.xml.gz", NULL));
    expect_shell("gzip -dc c.xml.gz; tar czf in.tgz in/a.xml", "<k name=\"Elm\">8</k>");
    cr_expect(xmlenrich_enrich_file(stage, "in.tgz", "out.tar", NULL));
    expect_shell("tar xOf out.tar", "<d><k name=\"Oak\">7</k><k>9</k></d>");
    expect_failed(xmlenrich_enrich_file(stage, "in", "out", &error), XMLENRICH_ERROR_DOCUMENT, "");
    cr_expect_str_eq(error.file, "in/b.xml");
    expect_shell("ls -A out", "a.xml\nc.xml.gz\n");
}

static void expect_refused(const char *const *settings, const char *says) {
    make_batch(settings);
    expect_failed(xmlenrich_batch_run(batch, &error), XMLENRICH_ERROR_CONFIG, says);
}

Test(batch, wrong_settings_are_refused_by_name) {
    expect_refused(SETTINGS("input", "in"), "give one of the setting \"output\",");
    expect_refused(SETTINGS("output", "o"), "no input");
    expect_refused(SETTINGS("input", "in/a.xml", "output", "t.csv"),
                   "the setting \"output\" would replace this table");
    expect_failed(xmlenrich_batch_set(batch, "job", "1", &error), XMLENRICH_ERROR_CONFIG, "'jobs'");
    expect_failed(xmlenrich_batch_set(batch, "jobs", "0", &error), XMLENRICH_ERROR_CONFIG,
                  "\"jobs\"");
}

Test(batch, a_relative_table_is_not_mistaken_in_another_working_directory) {
    put_file("in/t.csv", "id,name\n7,Ash\n");
    cr_assert(chdir("in") == 0);
    expect_refused(SETTINGS("input", "a.xml", "output", "../t.csv"), "would replace this table");
    for (int i = 0; i < 2; i++)
        expect_failed(xmlenrich_reload(stage, &error), XMLENRICH_ERROR_TABLE, "working directory");
    cr_expect(xmlenrich_enrich_file(stage, "a.xml", "t.csv", NULL));
    expect_shell("cat t.csv", "<d><k name=\"Oak\">7</k><k>9</k></d>");
    cr_assert(chdir("..") == 0);
    cr_expect(xmlenrich_reload(stage, NULL));
}

static void note_failure(void *context, const xmlenrich_error *failure) {
    note(context, "failed %s\n", failure->file);
}

Test(batch, callbacks_come_in_order_and_the_report_counts) {
    make_batch(
        SETTINGS("input", "in", "output-dir", "out", "jobs", "3", "misses", "m", "resume", "true"));
    xmlenrich_batch_on_failure(batch, note_failure, &notes);
    xmlenrich_batch_on_keys(batch, note_key, note_key, &notes);
    for (int run = 0; run < 2; run++) {
        notes = (Notes){0};
        cr_expect_not(xmlenrich_batch_run(batch, NULL));
        cr_expect_str_eq(notes.text, "hit t in/a.xml:1 [7] name=Oak\nmiss t in/a.xml:1 [9]\n"
                                     "failed in/b.xml\nhit t in/c.xml.gz:1 [8] name=Elm\n");
        char *report = xmlenrich_batch_report(batch, NULL);
        cr_expect(strstr(report, run ? "\"up_to_date\": 2" : "\"documents\": 3") &&
                      strstr(report, "\"document\": \"in/b.xml\""),
                  "%s", report);
        free(report);
    }
    expect_shell("grep -c . m", "1\n");
}

static bool count_key(void *count, const xmlenrich_key *key) {
    return key->line == ++*(size_t *)count && strcmp(key->values[0], "Oak") == 0;
}

Test(batch, keys_that_spill_to_a_file_come_whole) {
    size_t count = 0;
    expect_shell("{ printf '<d>'; yes '<k>7</k>' | head -40000; echo '</d>'; } > big.xml", "");
    make_batch(SETTINGS("input", "big.xml", "output", "/dev/null", "jobs", "2"));
    xmlenrich_batch_on_keys(batch, count_key, NULL, &count);
    cr_expect(xmlenrich_batch_run(batch, NULL));
    cr_expect_eq(count, 40000);
}

static bool note_reject(void *context, const char *bytes, size_t size) {
    note(context, "%.7s %.9s;", bytes, bytes + size - strlen("</reject>"));
    return true;
}

static bool refuse_bytes(void *context, const char *bytes, size_t size) {
    (void)context, (void)bytes, (void)size;
    return false;
}

Test(batch, rejects_come_one_by_one_before_their_file_is_replaced) {
    xmlenrich_close(stage);
    stage = open_table("t.csv", SETTINGS("set", "onMiss=reject", "set", "recordElement=//k"), NULL);
    put_file("a.xml", "<d><k>7</k><k>1<reject></reject>\n</k><k>2</k></d>");
    expect_refused(SETTINGS("input", "a.xml", "in-place", "true", "min-hit-rate", "33.3"),
                   "\"rejects\"");
    xmlenrich_batch_on_reject(batch, refuse_bytes, NULL);
    expect_failed(xmlenrich_batch_run(batch, &error), XMLENRICH_ERROR_OUTPUT, "rejects");
    expect_shell("grep -c '<k>2' a.xml", "1\n");
    xmlenrich_batch_on_reject(batch, note_reject, &notes);
    cr_expect(xmlenrich_batch_set(batch, "rejects", "r.xml", NULL) &&
              xmlenrich_batch_run(batch, NULL));
    cr_expect_str_eq(notes.text, "<reject </reject>;<reject </reject>;");
    expect_shell("grep -c '^<reject ' r.xml; cat a.xml", "2\n<d><k name=\"Oak\">7</k></d>");
}

static void cancel_midway(void *context, size_t documents, size_t bytes) {
    (void)context, (void)documents;
    if (bytes > 200000)
        xmlenrich_batch_cancel(batch);
}

Test(batch, cancelling_leaves_no_file_and_ends_only_one_run) {
    expect_shell("{ echo '<d>'; yes '<k>7</k>' | head -50000; echo '</d>'; } > in/b.xml", "");
    make_batch(SETTINGS("input", "in", "output-dir", "out", "hits", "out/hits"));
    xmlenrich_batch_on_progress(batch, cancel_midway, NULL);
    expect_failed(xmlenrich_batch_run(batch, &error), XMLENRICH_ERROR_CANCELLED, "");
    expect_shell("ls -A out", "a.xml\n");
    xmlenrich_batch_on_progress(batch, NULL, NULL);
    xmlenrich_batch_cancel(batch);
    expect_failed(xmlenrich_batch_run(batch, &error), XMLENRICH_ERROR_CANCELLED, "");
    cr_expect(xmlenrich_batch_run(batch, NULL));
    expect_shell("ls -A out", "a.xml\nb.xml\nc.xml.gz\nhits\n");
}

static void *cancel_later(void *context) {
    usleep(20000);
    xmlenrich_batch_cancel(context);
    return NULL;
}

Test(batch, cancelling_ends_a_wait_for_standard_input) {
    int ends[2];
    cr_assert(pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) == 0 &&
              write(ends[1], "<k/>\n", 5) > 0);
    make_batch(SETTINGS("input", "-", "documents", "lines", "output", "out"));
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, cancel_later, batch), 0);
    expect_failed(xmlenrich_batch_run(batch, &error), XMLENRICH_ERROR_CANCELLED, "");
    pthread_join(thread, NULL);
    expect_shell("ls -A", "in\nt.csv\n");
}

Test(batch, a_failed_write_raises_no_signal) {
    signal(SIGPIPE, SIG_DFL);
    int ends[2];
    cr_assert(pipe(ends) == 0 && close(ends[0]) == 0);
    int output = dup(STDOUT_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    bool ok = xmlenrich_enrich_file(stage, "in/a.xml", "-", &error);
    dup2(output, STDOUT_FILENO);
    expect_failed(ok, XMLENRICH_ERROR_OUTPUT, "Broken pipe");

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    ok = xmlenrich_enrich_file(stage, "in/a.xml", "out", &error);
    setrlimit(RLIMIT_FSIZE, &before);
    expect_failed(ok, XMLENRICH_ERROR_OUTPUT, "too large");

    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    cr_expect(!sigismember(&mask, SIGPIPE) && !sigismember(&mask, SIGXFSZ));
}

Test(batch, a_trial_writes_nothing) {
    xmlenrich_options *options = xmlenrich_options_new();
    xmlenrich_options_add_table(options, "t.csv", "//k", NULL);
    xmlenrich_options_set(options, "trial", "true", NULL);
    xmlenrich_close(stage);
    stage = xmlenrich_open(options, NULL);
    xmlenrich_options_free(options);
    make_batch(SETTINGS("input", "in/a.xml", "input", "in/c.xml.gz", "hits", "hits"));
    xmlenrich_batch_on_keys(batch, NULL, note_key, &notes);
    cr_expect(xmlenrich_batch_run(batch, &error), "%s", error.message);
    cr_expect_str_eq(notes.text, "miss t in/a.xml:1 [9]\n");
    expect_shell("ls -A", "in\nt.csv\n");
}

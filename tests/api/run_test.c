/* Runs, through the public interface. */
#include "support/job.h"

#include <libxml/parser.h>

Test(run, output_keeps_up_but_the_last_tag_waits) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){0}));
    Slice document = SLICE("<d><k>7</k><e/></d><!--");
    cr_assert(xmlenrich_feed(job.run, document.data, document.size, NULL));
    cr_expect_str_eq(buffer_text(&job.output), "<d><k name=\"Oak\">7</k><e/>");
    cr_expect_not(xmlenrich_finish(job.run, &job.error));
    cr_expect_str_eq(buffer_text(&job.output), "<d><k name=\"Oak\">7</k><e/>");
    job_close(&job);
}

Test(run, a_failure_stays_until_the_next_document) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){0}));
    cr_expect_not(xmlenrich_feed(job.run, "<a></b> ", 8, NULL));
    cr_expect_not(xmlenrich_feed(job.run, "</a>", 4, &job.error));
    cr_expect_eq(job.error.code, XMLENRICH_ERROR_DOCUMENT);
    cr_expect_not(xmlenrich_finish(job.run, NULL));
    buffer_clear(&job.output);
    cr_expect(xmlenrich_feed(job.run, "<k>8</k>", 8, NULL) && xmlenrich_finish(job.run, NULL));
    cr_expect_str_eq(buffer_text(&job.output), "<k name=\"Elm\">8</k>");
    job_close(&job);
}

static bool refuse(void *context, const char *bytes, size_t size) {
    (void)context, (void)bytes, (void)size;
    return false;
}

Test(run, a_refused_write_fails_the_document) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){0}));
    xmlenrich_run *run = xmlenrich_run_new(job.stage, refuse, NULL, NULL);
    xmlenrich_feed(run, "<k>7</k>", 8, NULL);
    cr_expect_not(xmlenrich_finish(run, &job.error));
    cr_expect_eq(job.error.code, XMLENRICH_ERROR_OUTPUT);
    xmlenrich_run_free(run);
    job_close(&job);
}

static void count_error(void *count, const void *error) {
    *(size_t *)count += error != NULL;
}

Test(run, the_host_keeps_its_error_handler) {
    size_t errors = 0;
    xmlSetStructuredErrorFunc(&errors, (xmlStructuredErrorFunc)count_error);
    expect_rejection((JobSpec){0}, SLICE("<a></b>"), 1, "mismatch");
    cr_expect_eq(errors, 0);
    cr_expect_null(xmlReadMemory("<a", 2, NULL, NULL, 0));
    cr_expect_gt(errors, 0);
}

Test(run, input_can_be_put_in_its_room) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){.options = {"limit", "hold=100"}}));
    cr_expect_null(xmlenrich_room(job.run, 10));
    cr_assert(xmlenrich_feed(job.run, "<d><e/><k>", 10, NULL));
    cr_expect_null(xmlenrich_room(job.run, 99));
    char *room = xmlenrich_room(job.run, 20);
    cr_assert_not_null(room);
    cr_assert(xmlenrich_feed(job.run, room, (size_t)sprintf(room, "7</k></d>"), NULL));
    cr_assert(xmlenrich_finish(job.run, NULL));
    cr_expect_str_eq(buffer_text(&job.output), "<d><e/><k name=\"Oak\">7</k></d>");
    job_close(&job);
}

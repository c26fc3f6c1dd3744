/* The library's side of trying a join: the callback for misses, and the option "trial". */
#include "support/job.h"

#include <jansson.h>

static bool collect(void *context, const char *bytes, size_t size) {
    buffer_add(context, (Slice){bytes, size});
    return true;
}

Test(trial, misses_are_the_same_in_pieces_of_any_size) {
    Job job;
    cr_assert(
        job_open(&job, (JobSpec){.lookup = TARGET("//k") "<onMiss>drop</onMiss>"
                                                         "<recordElement>//r</recordElement>"}));
    Buffer misses = {0};
    xmlenrich_run_on_miss(job.run, collect, &misses);
    Slice document = SLICE("<d><r><k>7</k><k>1</k>\n<k>8</k><k>2</k></r></d>");
    for (size_t piece = 1; piece <= document.size; piece++) {
        buffer_clear(&misses);
        cr_assert(job_run(&job, document, piece), "%s", job.error.message);
        cr_assert_str_eq(
            buffer_text(&misses),
            "{\"document\":\"d.xml\",\"line\":1,\"lookup\":\"lookup1\",\"key\":[\"1\"]}\n"
            "{\"document\":\"d.xml\",\"line\":2,\"lookup\":\"lookup1\",\"key\":[\"2\"]}\n");
    }
    buffer_free(&misses);
    job_close(&job);
}

Test(trial, the_statistics_have_edits_and_a_better_key_from_documents_that_did_not_fail) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){.options = {"trial", "true"}}));
    cr_assert(!job_run(&job, SLICE("<d><k>8</k><k>Elm</k>"), 1));
    cr_assert(job_run(&job, SLICE("<d><k>Elm</k><k>7</k><k>Oak</k></d>"), SIZE_MAX));
    char *text = xmlenrich_statistics(job.stage, NULL);
    json_t *statistics = json_loads(text, 0, NULL);
    const char *added, *column;
    int hits;
    cr_assert_eq(json_unpack(statistics, "{s[{s{s[{ss}!] s{ss si}}}]}", "stages", "trial", "edits",
                             "added", &added, "better_key", "column", &column, "hits", &hits),
                 0, "%s", text);
    cr_expect(strcmp(added, " name=\"Oak\"") == 0 && strcmp(column, "name") == 0 && hits == 2, "%s",
              text);
    json_decref(statistics);
    free(text);
    job_close(&job);
}

/* One huge token, fed in small pieces. If each piece made any engine read the token again, this
 * would not finish. */
#include "support/job.h"

Test(chunks, a_huge_token_of_each_kind, .timeout = 120) {
    enum { SIZE = 4 << 20, PIECE = 64 };
    static const char *const engines[] = {"auto", "libxml2", "tree"};
    static const char *const tokens[][3] = {{"<k><!--", "->", "x-->7</k>"},
                                            {"<k><?p ", "x?", "?>7</k>"},
                                            {"<d><![CDATA[", "]>", "]]><k>7</k></d>"},
                                            {"<k a='", "x>", "'>7</k>"},
                                            {"<k", " \n", ">7</k>"},
                                            {"<k>7</k", "  ", ">"},
                                            {"<k>", "  ", "7</k>"},
                                            {"<d><k>7</k><", "ab", "/></d>"},
                                            {"<k>&#", "00", "55;</k>"},
                                            {"<!DOCTYPE k [<!ENTITY e '", "]>", "'>]><k>7</k>"},
                                            {"", " \n", "<k>7</k>"},
                                            {"<k>7</k>", " \n", ""}};
    for (size_t i = 0; i < COUNT_OF(tokens); i++) {
        Buffer document = {0};
        buffer_add_text(&document, tokens[i][0]);
        while (document.size < SIZE)
            buffer_add_text(&document, tokens[i][1]);
        buffer_add_text(&document, tokens[i][2]);
        for (size_t engine = 0; engine < COUNT_OF(engines); engine++) {
            Job job;
            cr_assert(job_open(&job, (JobSpec){.options = {"engine", engines[engine]}}));
            cr_expect(job_run(&job, buffer_slice(&document), PIECE), "%s: %s", tokens[i][0],
                      job.error.message);
            cr_expect_eq(job.output.size, document.size + strlen(" name='Oak'"), "%s",
                         tokens[i][0]);
            job_close(&job);
        }
        buffer_free(&document);
    }
}

/* The lines of JSON that a run writes for its hits. */
#include "api/run.h"
#include "support/job.h"

#define TREES(name, elements)                                                                      \
    "<component name='" name "'><fileName>${table}</fileName>"                                     \
    "<hasColumnLabels>true</hasColumnLabels>" elements "</component>"
#define HIT(line, lookup, key, values)                                                             \
    "{\"document\":\"d.xml\",\"line\":" #line ",\"lookup\":\"" lookup "\",\"key\":[\"" key         \
    "\"],\"values\":{" values "}}\n"
#define OAK "\"name\":\"Oak\""
#define ELM "\"name\":\"Elm\""
#define DROP "<onMiss>drop</onMiss><recordElement>//r</recordElement>"

static bool collect(void *context, Slice lines) {
    buffer_add(context, lines);
    return true;
}

static void expect_hits(JobSpec spec, const char *document, const char *expected) {
    Job job;
    Buffer hits = {0};
    cr_assert(job_open(&job, spec), "%s", job.error.message);
    job.run->document.hits = (Sink){collect, &hits};
    for (size_t piece = 1; piece <= strlen(document); piece++) {
        buffer_clear(&hits);
        cr_assert(job_run(&job, slice_of(document), piece), "%s", job.error.message);
        cr_assert_str_eq(buffer_text(&hits), expected, "%zu:\n%snot\n%s", piece, hits.data,
                         expected);
    }
    buffer_free(&hits);
    job_close(&job);
}

Test(hits, each_key_that_hits_has_a_line) {
    expect_hits((JobSpec){.config = TREES(
                              "a", TARGET("//k") "<keyColumn pattern='\\d'/><valueMap>"
                                                 "<column label='name' default='?'/></valueMap>")},
                "<d><k>9</k>\r\n<k\n>8 9 7</k></d>", HIT(2, "a", "8", ELM) HIT(2, "a", "7", OAK));
}

Test(hits, keys_are_as_the_document_spells_them_and_values_as_written) {
    expect_hits(
        (JobSpec){"id,n,a b,none\nx|y,7,1,\nx|y,7,2,\n",
                  .config = TREES(
                      "a", TARGET("//k") "<onMultiple>all</onMultiple>"
                                         "<keyColumn from='@a' ignoreCase='true'>id</keyColumn>"
                                         "<keyColumn type='number'>n</keyColumn>")},
        "<k a='X|&#89;'> 7.0 </k>", HIT(1, "a", "X|Y\",\"7.0", "\"a_b\":\"1;2\""));
}

Test(hits, lookups_that_share_a_pass_go_in_the_order_of_the_document) {
    expect_hits((JobSpec){.config = "<components>" TREES("a", TARGET("//k"))
                              TREES("b", TARGET("//j/@id")) "</components>"},
                "<d><j id='8'/><k>7<j id='7'/></k>\n<j id='8'/><k>8</k></d>",
                HIT(1, "b", "8", ELM) HIT(1, "a", "7", OAK) HIT(1, "b", "7", OAK)
                    HIT(2, "b", "8", ELM) HIT(2, "a", "8", ELM));
}

Test(hits, a_chain_of_passes_keeps_the_order_and_the_lines_of_the_input) {
    expect_hits(
        (JobSpec){.config = "<components>" TREES("a", TARGET("//k") "<writeAs>siblings</writeAs>")
                      TREES("b", TARGET("//j") DROP) TREES("c", TARGET("//k")) "</components>"},
        "<d>\n <r>\n  <k>7</k>\n  <j>8</j>\n </r>\n <r>\n  <k>7</k>\n  <j>7</j><j>9</j>\n "
        "</r><k>8</k>\n"
        " <j>7</j>\n</d>",
        HIT(3, "a", "7", OAK) HIT(3, "c", "7", OAK) HIT(4, "b", "8", ELM) HIT(9, "a", "8", ELM)
            HIT(9, "c", "8", ELM) HIT(10, "b", "7", OAK));
}

Test(hits, they_keep_their_places_where_a_removal_makes_a_bracket_be_escaped) {
    expect_hits((JobSpec){.config = "<components>" TREES("a", TARGET("//k") DROP)
                              TREES("b", TARGET("//j") DROP) "</components>"},
                "<d>]]<r><k>9</k></r>>]<r><k>9</k></r>]<r><k>9</k></r>><r><k>7</k><j>9</j></r>"
                "<r><k>8</k></r></d>",
                HIT(1, "a", "8", ELM));
}

Test(hits, a_dropped_root_has_none) {
    expect_hits((JobSpec){.config = "<components>" TREES("a", TARGET("//k"))
                              TREES("b", TARGET("//j") DROP) "</components>"},
                "<r><k>7</k><j>7</j><j>9</j></r>", "");
}

Test(hits, any_text_gives_valid_json) {
    Job job;
    Buffer hits = {0};
    cr_assert(job_open(&job, (JobSpec){"id,name\n7,\"é\"\"\\\n\xE2\x80\xA8.\"\n",
                                       .config = TREES("a", TARGET("//k"))}));
    xmlenrich_begin(job.run, "\xFF\x1B.xml");
    job.run->document.hits = (Sink){collect, &hits};
    cr_assert(xmlenrich_describe(job.run, "url", "https://h/\"", NULL));
    cr_assert(xmlenrich_feed(job.run, "<k>7</k>", 8, NULL) && xmlenrich_finish(job.run, NULL));
    cr_expect_str_eq(
        buffer_text(&hits),
        "{\"document\":\"\xEF\xBF\xBD\\u001b.xml\",\"url\":\"https://h/\\\"\",\"line\":1,"
        "\"lookup\":\"a\",\"key\":[\"7\"],"
        "\"values\":{\"name\":\"é\\\"\\\\\\u000a\\u2028.\"}}\n");
    buffer_free(&hits);
    job_close(&job);
}

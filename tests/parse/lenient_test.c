#include "api/run.h"
#include "support/differ.h"
#include "support/job.h"

static const size_t pieces[] = {1, 2, 3, 7, 64, SIZE_MAX};
static const char *const engines[] = {"auto", "libxml2"};

/* Runs `document` on each engine and in each size of piece. `forgiven` may be NULL. */
static void expect_lenient(JobSpec spec, Slice document, Slice output, const Forgiven *forgiven) {
    for (size_t i = 0; i < COUNT_OF(engines) * COUNT_OF(pieces); i++) {
        Job job;
        spec.options[0] = "format", spec.options[1] = "lenient";
        spec.options[2] = "engine", spec.options[3] = engines[i % COUNT_OF(engines)];
        cr_assert(job_open(&job, spec), "%s", job.error.message);
        cr_assert(job_run(&job, document, pieces[i / COUNT_OF(engines)]), "%.*s: %s",
                  SHOWN(document), job.error.message);
        Slice result = buffer_slice(job.rejects.size ? &job.rejects : &job.output);
        cr_assert(slice_equal(result, output), "run %zu gave %.*s", i, SHOWN(result));
        for (size_t fault = 0; forgiven && fault < FORGIVEN_COUNT; fault++)
            cr_assert_eq(job.run->chain.passes->reader.forgiven.of[fault], forgiven->of[fault],
                         "run %zu, fault %zu in %.*s", i, fault, SHOWN(document));
        job_close(&job);
    }
}

static void expect_failure(const char *format, Slice document, Place place, const char *ending) {
    for (size_t i = 0; i < COUNT_OF(engines) * COUNT_OF(pieces); i++) {
        Job job;
        cr_assert(job_open(&job, (JobSpec){.lookup = TARGET("//k"),
                                           .options = {"format", format, "engine",
                                                       engines[i % COUNT_OF(engines)]}}));
        cr_assert_not(job_run(&job, document, pieces[i / COUNT_OF(engines)]), "%.*s",
                      SHOWN(document));
        Slice message = slice_of(job.error.message);
        cr_assert(
            slice_is(slice_from(message, message.size - smaller(message.size, strlen(ending))),
                     ending),
            "%.*s: %s", SHOWN(document), message.data);
        cr_assert(!place.line || (job.error.line == place.line && job.error.column == place.column),
                  "%.*s: run %zu is at %zu:%zu", SHOWN(document), i, (size_t)job.error.line,
                  (size_t)job.error.column);
        job_close(&job);
    }
}

#define TAGGED(before, key, after)                                                                 \
    SLICE(before "<k>" key "</k>" after), SLICE(before "<k name=\"Oak\">" key "</k>" after)

static const JobSpec plain = {.lookup = TARGET("//k")};

Test(lenient, counts_each_fault_once) {
#define FAULTS "&\x01\0\xE9&nbsp;&foo;&#0;&#xD800;&#;&amp;&#65;\xEF\xBF\xBF\xC3\xA9&a=1"
    expect_lenient(plain,
                   TAGGED("\n<?xml version='1.0'?><d a='" FAULTS "'>" FAULTS, "7", "</d>&\x01\xE9"),
                   &(Forgiven){{2, 4, 6, 10, 2}});
    expect_lenient(plain, TAGGED("<!DOCTYPE d [<!--\0-->]><d a='" FAULTS "'>" FAULTS, "7", "</d>"),
                   &(Forgiven){{0, 4, 6, 11, 2}});
    expect_lenient(plain,
                   TAGGED("<d><![CDATA[" FAULTS "]]><!--" FAULTS "--><?p " FAULTS "?>", "7",
                          "</d><!--\x01-->"),
                   &(Forgiven){{0, 0, 0, 10, 3}});
}

Test(lenient, reads_keys_as_feed_readers_do) {
    JobSpec spec = {"id,name\n?a=1&copy=2,Oak\ncafé’,Oak\n&foo;,Oak\n<&>,Oak\na b,Oak\n",
                    .lookup = TARGET("//k")};
    expect_lenient(spec, TAGGED("<d>", "?a=1&copy=2", "</d>"), NULL);
    expect_lenient(spec, TAGGED("<d>", "caf\xE9\x92", "</d>"), NULL);
    expect_lenient(spec, TAGGED("<d>", "caf&eacute;<![CDATA[\x92]]>", "</d>"), NULL);
    expect_lenient(spec, TAGGED("<d>", "&foo;", "</d>"), NULL);
    expect_lenient(spec, TAGGED("<d>", "&LT;&AMP;&GT;", "</d>"), NULL);
    expect_lenient(spec, TAGGED("<d>", "a&#11;b\f", "</d>"), NULL);
    expect_lenient(spec, TAGGED("<!DOCTYPE d [<!ENTITY e 'caf\xE9&rsquo;'>]><d>", "&e;", "</d>"),
                   NULL);
    expect_lenient(plain,
                   SLICE("<d><k>7\0</k><k>\x01"
                         "7</k></d>"),
                   SLICE("<d><k>7\0</k><k>\x01"
                         "7</k></d>"),
                   NULL);
    spec.lookup = TARGET("//k/@x");
    expect_lenient(spec, SLICE("<d><k x='?a=1&copy=2'/><k x='&foo;'/><k x='caf&eacute;\x92'/></d>"),
                   SLICE("<d><k name=\"Oak\" x='?a=1&copy=2'/><k name=\"Oak\" x='&foo;'/><k "
                         "name=\"Oak\" x='caf&eacute;\x92'/></d>"),
                   NULL);
}

Test(lenient, passes_over_junk) {
    expect_lenient(plain, TAGGED("<b>Notice</b>: x<br />\n<rss>", "7", "</rss>"), &(Forgiven){{1}});
    expect_lenient(plain, TAGGED("<b><feed>", "7", "</feed></b>"), &(Forgiven){{0}});
    expect_lenient(
        plain, TAGGED("<br />\n<b>Warning</b>: \xE9\n<?xml version='1.0'?><rss>", "7", "</rss>"),
        &(Forgiven){{1}});
    expect_lenient(plain, TAGGED("<script>a()</script><?xml version='1.0'?><rss>", "7", "</rss>"),
                   &(Forgiven){{1}});
    expect_lenient(
        plain, TAGGED("<rss>", "7", "</rss>\0\0<script>w('<item>')</script><!-- <k> -- --><div>"),
        &(Forgiven){{1}});
    expect_lenient(plain, TAGGED("<rss>", "7", "</rss><html><title>500</title><o:p>"),
                   &(Forgiven){{1}});
    expect_lenient(plain, TAGGED("<b><!-- <?xml version='1.0'?> -->", "7", "</b> <!--a--><?p?>"),
                   &(Forgiven){{0}});
}

Test(lenient, refuses_data_after_the_root) {
    expect_failure("lenient", SLICE("<rss/>\n<?xml version='1.0'?><rss><k>7</k></rss>"),
                   (Place){NULL, 2, 22}, "one document after another");
    expect_failure("lenient", SLICE("<rss></rss>\x92<k>7</k>"), (Place){NULL, 1, 13},
                   "closed too early");
    expect_failure("lenient", SLICE("<rss></rss><html><item>"), NOWHERE, "closed too early");
    expect_failure("lenient", SLICE("<rss></rss><script><item>"), NOWHERE, "closed too early");
    expect_failure("lenient", SLICE("<rss></rss></rss>"), NOWHERE, "closed too early");
}

Test(lenient, keeps_true_places) {
    expect_failure("lenient", SLICE("x\n\n<rss>\n<a>& \x92\xE9\0&#1;</b></rss>"),
                   (Place){NULL, 4, 17}, "starts on line 4");
}

Test(lenient, never_passes_a_document_that_is_cut_short) {
    Slice whole = SLICE("x<rss a='&'>&\xE9<k>7</k><![CDATA[\0]]>&nbsp;<!--a--></rss>");
    for (size_t size = 0; size < whole.size; size++)
        expect_failure("lenient", slice_head(whole, size), NOWHERE, "");
}

Test(lenient, writes_beside_faults) {
    JobSpec append = {
        .lookup =
            TARGET("//k") "<onExisting>append</onExisting><valueSeparator>;</valueSeparator>"};
    expect_lenient(
        append, SLICE("<d><k name='a&b \xE9'>7</k><k name='AT&T'>7</k><k name='&;Oak'>7</k></d>"),
        SLICE(
            "<d><k name='a&b \xE9;Oak'>7</k><k name='AT&amp;T;Oak'>7</k><k name='&;Oak'>7</k></d>"),
        NULL);
    JobSpec text = {
        "id,name\n7,lt\n",
        .lookup = TARGET("//k") "<keyColumn pattern='7'>id</keyColumn><writeAs>text</writeAs>"};
    expect_lenient(text,
                   SLICE("<k>\xE9& \0&foo;7&#1;&7;<![CDATA[\x92"
                         "7]]></k>"),
                   SLICE("<k>\xE9& \0&foo;lt&#1;&amp;lt;<![CDATA[\x92lt]]></k>"), NULL);
    JobSpec before = {.lookup = TARGET("/d") "<keyColumn from='k'>id</keyColumn>"
                                             "<writeAs before='z'>children</writeAs>"};
    expect_lenient(before, SLICE("<d>\0&<k a='\0'>7</k><z/></d>"),
                   SLICE("<d>\0&<k a='\0'>7</k><name>Oak</name><z/></d>"), NULL);
}

Test(lenient, drops_the_root_with_its_junk) {
    expect_lenient(
        (JobSpec){.lookup = TARGET("//k") "<onMiss>drop</onMiss><recordElement>/*</recordElement>"},
        SLICE("some junk\n<rss>&<k>9</k></rss><br>"), SLICE(""), NULL);
}

Test(lenient, keeps_rejects_well_formed) {
    expect_lenient(
        (JobSpec){.lookup =
                      TARGET("//k") "<onMiss>reject</onMiss><recordElement>//k</recordElement>"},
        SLICE("<d><k a='&\xE9&foo;'>9&\0&LT;]&rsqb;><!--\x92--></k></d>"),
        SLICE("<reject stage=\"lookup1\" key=\"9&amp;\xEF\xBF\xBD&lt;]]&gt;\" "
              "document=\"d.xml\" line=\"1\"><k "
              "a=\"&amp;é&amp;foo;\">9&amp;\xEF\xBF\xBD&lt;]]&gt;<!--’--></k></reject>"),
        NULL);
}

Test(lenient, is_named_where_it_would_help) {
    static const char *const forgiven[] = {"<d>a & b</d>",
                                           "<d a='?a&b=1'/>",
                                           "<d>&nbsp;</d>",
                                           "<d>\x01</d>",
                                           "<d a='\x01'/>",
                                           "<d>&#1;</d>",
                                           "<d>\xE9 </d>",
                                           "<d><![CDATA[\x01]]></d>",
                                           "<d><!--\x01--></d>",
                                           "<d><![CDATA[\xE9 ]]></d>",
                                           " <?xml version='1.0'?><d/>",
                                           "x<d/>",
                                           "<d/>x",
                                           "<d/><br>"};
    for (size_t i = 0; i < COUNT_OF(forgiven); i++)
        expect_failure("xml", slice_of(forgiven[i]), NOWHERE, "\"format\" lenient");
    expect_failure("xml", SLICE("<d/><d/>"), NOWHERE, "after the root element");
    expect_failure("xml", SLICE("<d><a></d>"), NOWHERE, "line 1");
    expect_failure("xml", SLICE("plain text"), NOWHERE, "with <");
    expect_failure("xml", SLICE("<div><br></div>"), NOWHERE, "\"format\" html");
    expect_failure("xml", SLICE("<!doctype html><p>"), NOWHERE, "\"format\" html");
    expect_failure("lenient", SLICE("<html lang=en>"), NOWHERE, "\"format\" html");
}

Test(lenient, engines_agree_on_untidy_documents) {
    static const char *const parts[] = {"&",
                                        "amp;",
                                        "7",
                                        "8",
                                        "&nbsp;",
                                        "&foo;",
                                        "&#1;",
                                        "\x01",
                                        "\xE9",
                                        "\x92",
                                        "é",
                                        "\r",
                                        "\n",
                                        "]",
                                        ";",
                                        "#",
                                        "\v",
                                        "<k>7&</k>",
                                        "<k x='7&\xE9'/>",
                                        "<![CDATA[\xC3]]>",
                                        "<!--\x02-->",
                                        "<r><k>9&a;</k></r>"};
    unsigned seed = 16;
    for (unsigned round = 0; round < 1500; round++) {
        Buffer document = {0};
        buffer_add_text(&document, round % 7 ? "<d><k x='1'>" : "<!DOCTYPE d []><d><k x='1'>");
        for (int i = rand_r(&seed) % 30; i > 0; i--)
            buffer_add_text(&document, parts[(size_t)rand_r(&seed) % COUNT_OF(parts)]);
        buffer_add_text(&document, "</k></d>");
        const char *difference =
            lenient_reading_differs(buffer_slice(&document), (unsigned)rand_r(&seed));
        cr_assert_null(difference, "%s: %s", difference, buffer_text(&document));
        buffer_free(&document);
    }
}

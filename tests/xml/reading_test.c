#include "support/job.h"

static const JobSpec plain = {0};

Test(reading, malformed_documents_name_the_line_and_the_cause) {
    static const struct {
        const char *document;
        size_t line;
        const char *says;
    } cases[] = {
        {"", 1, "empty"},
        {"id,name\n", 1, "not XML"},
        {"<!--c-->\n", 2, "no whole root"},
        {"<p:d/>\n<e/>", 2, "Extra content"},
        {"<d>\n<k>7</j></d>", 2, "k line 2"},
        {"<d>\n<k>7</k>\n", 3, "before the element 'd'"},
        {"<d>\n<k a='7\n", 2, "inside a tag"},
        {"<d>\n<!-- \n</d>", 2, "inside a comment"},
        {"<d>\n<![CDATA[ \n</d>", 2, "inside a CDATA"},
        {"<d/>\n<d/>", 2, "Extra content"},
        {"<d>\n&nbsp;</d>", 2, "nbsp"},
        {"<d>\na]]>b</d>", 2, "]]>"},
        {"<d><!--\n a -- b --></d>", 2, "hyphen"},
        {"<d>\n<k a='1' a='2'/></d>", 2, "redefined"},
        {"<d>\ncaf\xE9 au lait</d>", 2, "--input-encoding"},
        {"<d>\n<![CDATA[\xC0\xAF]]></d>", 2, "--input-encoding"},
        {"<?xml version='1.0' encoding='nonesuch'?><d/>", 1, "nonesuch"},
        {"<?xml version='1.0' encoding='UTF-16'?><d/>", 1, "--input-encoding"},
        {"<?xml version='1.0' encoding='US-ASCII'?>\n<d>\n\xE9</d>", 3, "not US-ASCII"},
        {"<?xml version='1.0' standalone='yes'?><!DOCTYPE d SYSTEM 'x'>\n<d>&e;</d>", 2, "'e'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_rejection(plain, slice_of(cases[i].document), cases[i].line, cases[i].says);
}

Test(reading, line_ends_and_references_in_keys) {
    JobSpec spec = {"id,n\n\"a\nb\",1\na b,2\n<&,3\n", .lookup = TARGET("//k | //@a")};
    expect_output(
        spec,
        SLICE("<!DOCTYPE d [<!ENTITY s '&#10;'><!ENTITY l '&lt;&amp;'>]><d><k>a\r\nb</k><k>"
              "<![CDATA[a\rb]]></k><e a='a\r\nb'/><e a='a&#10;b'/><e a='a&s;b'/><e a='&l;'/></d>"),
        SLICE("<!DOCTYPE d [<!ENTITY s '&#10;'><!ENTITY l '&lt;&amp;'>]><d><k n=\"1\">a\r\nb</k>"
              "<k n=\"1\"><![CDATA[a\rb]]></k><e n=\"2\" a='a\r\nb'/><e n=\"1\" a='a&#10;b'/>"
              "<e n=\"2\" a='a&s;b'/><e n=\"3\" a='&l;'/></d>"));
}

Test(reading, unknown_text_is_a_miss) {
    Slice document = SLICE("<!DOCTYPE d SYSTEM 'x' [<!ENTITY i '7&u;'><!ENTITY e SYSTEM 'y'>]><d>"
                           "<k>7&u;</k><k>&i;</k><k>7&e;</k><e a='&i;'/><e a='&u;7'/></d>");
    expect_output((JobSpec){"id,n\n7,1\n7\x01,2\n", .lookup = TARGET("//k | //@a")}, document,
                  document);
}

Test(reading, ids_come_from_the_dtd) {
    expect_output(
        (JobSpec){.lookup = TARGET("id('b')") "<onExisting>keep</onExisting>"},
        SLICE("<!DOCTYPE d [<!ATTLIST k i ID #IMPLIED>]><d><k i='a'>7</k><k i='b'>8</k></d>"),
        SLICE("<!DOCTYPE d [<!ATTLIST k i ID #IMPLIED>]><d><k i='a'>7</k>"
              "<k name=\"Elm\" i='b'>8</k></d>"));
}

static void repeat(Buffer *out, const char *text, size_t count) {
    while (count--)
        buffer_add_text(out, text);
}

Test(limits, depth_and_attributes) {
    JobSpec spec = {.options = {"limit", "depth=2", "limit", "attributes=2"}};
    expect_output(spec, SLICE("<a><b x='' y=''/></a>"), SLICE("<a><b x='' y=''/></a>"));
    expect_rejection(spec, SLICE("<a><b>\n<c/></b></a>"), 2, "depth limit");
    expect_rejection(spec, SLICE("<a>\n<b x='' y='' z=''/></a>"), 2, "attributes limit");
}

Test(limits, hold) {
    static const char *const held[][2] = {
        {"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<e a='", "'/>"}, {"<?p ", "?>"}, {"<k>", "</k>"}};
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        Buffer document = {0};
        buffer_add_text(&document, "<d>");
        repeat(&document, "text", 1000);
        buffer_format(&document, "\n%s%*s%s</d>", held[i][0], 1000 + 100, "", held[i][1]);
        Job job;
        cr_assert(job_open(&job, (JobSpec){.options = {"limit", "hold=1000"}}));
        cr_expect_not(job_run(&job, buffer_slice(&document), SIZE_MAX));
        cr_expect(job.error.code == XMLENRICH_ERROR_LIMIT && job.error.line == 2, "%s", held[i][0]);
        job_close(&job);
        cr_assert(job_open(&job, (JobSpec){.options = {"limit", "hold=1500"}}));
        cr_expect(job_run(&job, buffer_slice(&document), SIZE_MAX), "%s", job.error.message);
        job_close(&job);
        buffer_free(&document);
    }
}

Test(limits, expansion) {
    static const char *const uses[] = {"<d>&e9;</d>", "<d a='&e9;'/>"};
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        Buffer document = {0};
        buffer_add_text(&document, "<!DOCTYPE d [<!ENTITY e0 'ha'>");
        for (int level = 1; level <= 9; level++) {
            buffer_format(&document, "<!ENTITY e%d '", level);
            for (int copy = 0; copy < 10; copy++)
                buffer_format(&document, "&e%d;", level - 1);
            buffer_add_text(&document, "'>");
        }
        buffer_format(&document, "]>%s", uses[i]);
        expect_rejection((JobSpec){.options = {"limit", "expansion=1K"}}, buffer_slice(&document),
                         1, "expansion limit");
        buffer_free(&document);
    }
}

Test(reading, a_bare_ampersand_fails_at_once) {
    Job job;
    cr_assert(job_open(&job, plain));
    Slice start = SLICE("<d><a>AT&T</a><a>and so on");
    cr_expect_not(xmlenrich_feed(job.run, start.data, start.size, &job.error));
    cr_expect(strstr(job.error.message, "';'"), "%s", job.error.message);
    job_close(&job);
}

Test(reading, text_and_elements_are_in_document_order) {
    expect_output((JobSpec){.lookup = TARGET("//p[(.//node())[last()] = 'z']/@k")},
                  SLICE("<p k='7'><b><i/></b>z</p>"),
                  SLICE("<p name=\"Oak\" k='7'><b><i/></b>z</p>"));
}

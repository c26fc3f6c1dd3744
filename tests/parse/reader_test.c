#include "support/job.h"

static const JobSpec plain = {0};

Test(reader, malformed_documents_name_the_line_and_the_cause) {
    static const struct {
        const char *document;
        size_t line;
        const char *says;
    } cases[] = {
        {"", 1, "empty"},
        {"id,name\n", 1, "not XML"},
        {"<!--c-->\n", 2, "no whole root"},
        {"<p:d/>\n<e/>", 2, "extra content"},
        {"<d>\n<k>7</j></d>", 2, "</j> does not close <k>, which starts on line 2"},
        {"<d>\n<k>7</k>\n", 3, "before the element 'd'"},
        {"<d>\n<k a='7\n", 2, "inside a tag"},
        {"<d>\n<!-- \n</d>", 2, "inside a comment"},
        {"<d>\n<![CDATA[ \n</d>", 2, "inside a CDATA"},
        {"<d/>\n<d/>", 2, "extra content"},
        {"<d>\n&nbsp;</d>", 2, "nbsp"},
        {"<d>\na]]>b</d>", 2, "]]>"},
        {"<d><!--\n a -- b --></d>", 2, "hyphen"},
        {"<d>\n<k a='1' a='2'/></d>", 2, "'a' stands twice"},
        {"<d>\ncaf\xE9 au lait</d>", 2, "\"input-encoding\""},
        {"<d>\n<![CDATA[\xC0\xAF]]></d>", 2, "\"input-encoding\""},
        {"<?xml version='1.0' encoding='nonesuch'?><d/>", 1, "nonesuch"},
        {"<?xml version='1.0' encoding='UTF-16'?><d/>", 1, "\"input-encoding\""},
        {"<?xml version='1.0' encoding='US-ASCII'?>\n<d>\n\xE9</d>", 3, "not US-ASCII"},
        {"<?xml version='1.0' standalone='yes'?><!DOCTYPE d SYSTEM 'x'>\n<d>&e;</d>", 2, "'e'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_rejection(plain, slice_of(cases[i].document), cases[i].line, cases[i].says);
}

Test(reader, faults_are_said_in_terms_of_the_input) {
    static const char *const cases[][2] = {
        {"<d>a & b</d>", "write &amp;"},
        {"<d a='?x=1&y=2'/>", "does not end with a semicolon"},
        {"<d>1 < 2</d>", "write &lt;"},
        {"<d a=1/>", "must be in quotes"},
        {"<d checked/>", "'checked' needs = and a value"},
        {"<d a='1'b='2'/>", "a space, or the tag's >"},
        {"<d p:a='1' p:a='2' xmlns:p='u'/>", "'p:a' stands twice"},
        {"<d>\x1B</d>", "XML 1.0 cannot hold the character U+001B"},
        {"<d><!--\x0C--></d>", "U+000C"},
        {"<d>&#0;</d>", "U+0000"},
        {"<d>&#x110000;</d>", "past the end of Unicode"},
        {"<d>&#xZ;</d>", "is written as &#233;"},
        {"<?xml version='1.1'?><d a='&#1;'/>", "U+0001, and XML 1.1 is read as XML 1.0"},
        {"<?xml version='1.1'?><d><![CDATA[a\x1B]]></d>", "U+001B, and XML 1.1"},
        {"<d a='\x02'/>", "U+0002"},
        {"<d><?p \x03?></d>", "U+0003"},
        {"<p:d></q:d>", "their prefixes differ"},
        {" <?xml version='1.0'?><d/>", "only at the very start"},
        {"<d></></d>", "</> does not close <d>"},
        {"<!DOCTYPE d [<!ELEMENT d x>]><d/>", "in the DOCTYPE, an element's content is declared"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_rejection(plain, slice_of(cases[i][0]), 1, cases[i][1]);
}

Test(reader, a_lone_cr_ends_a_line_and_cr_lf_ends_one) {
    static const char *const prologs[] = {"", "<!DOCTYPE d [<!ENTITY e 'x'>]>"};
    for (size_t i = 0; i < COUNT_OF(prologs); i++) {
        Buffer document = {0};
        buffer_format(&document, "%s<d>", prologs[i]);
        for (size_t round = 0; round < 200; round++)
            buffer_add_text(&document, "\r\r\n<e\ra='\r\n'/>\n\r<!--\r-->");
        buffer_add_text(&document, "<k>\r</j></d>");
        expect_rejection(plain, buffer_slice(&document), 1402, "which starts on line 1401");
        buffer_free(&document);
    }
}

Test(reader, html_names_resolve_where_the_dtd_is_not_read) {
    JobSpec spec = {"id,n\né€,1\nx€,2\n", .lookup = TARGET("//k | //@a | //p[@b='≠']/@c")};
    expect_output(spec, SLICE("<!DOCTYPE k SYSTEM 'x'><k>&eacute;&euro;</k>"),
                  SLICE("<!DOCTYPE k SYSTEM 'x'><k n=\"1\">&eacute;&euro;</k>"));
    /* This option makes expect_output skip xmlenrich_enrich_tree, since libxml2 drops such
     * references from a tree's attributes. */
    spec.options[0] = "input-encoding";
    spec.options[1] = "UTF-8";
#define BODY(n)                                                                                    \
    "<d><k" n ">&nbsp;&eacute;&euro;</k><e" n " a='&eacute;&euro;'/>"                              \
    "<p" n " b='&ne;' c='é€'/><k>&Eacute;&euro;</k><k>é€&eacut;</k></d>"
    expect_output(spec, SLICE("<!DOCTYPE d SYSTEM 'x'>" BODY("")),
                  SLICE("<!DOCTYPE d SYSTEM 'x'>" BODY(" n=\"1\"")));
#undef BODY
#define DOCUMENT(n)                                                                                \
    "<!DOCTYPE d SYSTEM 'x' [<!ENTITY eacute 'x'><!ENTITY i 'x&euro;'><!ENTITY pi SYSTEM 'y'>]>"   \
    "<d><k" n ">&eacute;&euro;</k><k" n ">&i;</k><k" n ">&i;</k><e" n " a='&i;'/><e" n             \
    " a='&eacute;&euro;'/><k>x&euro;&pi;</k></d>"
    expect_output(spec, SLICE(DOCUMENT("")), SLICE(DOCUMENT(" n=\"2\"")));
#undef DOCUMENT
}

Test(reader, names_from_html_5_resolve_too) {
#define DOCUMENT(n)                                                                                \
    "<!DOCTYPE d SYSTEM 'x'><d><k" n ">&Lstrok;&oacute;d&zacute;</k><k" n                          \
    ">&fjlig;&Aopf;&lcub;</k></d>"
    expect_output((JobSpec){.table = "id,n\nŁódź,1\nfj𝔸{,1\n"}, SLICE(DOCUMENT("")),
                  SLICE(DOCUMENT(" n=\"1\"")));
#undef DOCUMENT
}

Test(reader, line_ends_and_references_in_keys) {
    JobSpec spec = {"id,n\n\"a\nb\",1\na b,2\n<&,3\n", .lookup = TARGET("//k | //@a")};
    expect_output(
        spec,
        SLICE("<!DOCTYPE d [<!ENTITY s '&#10;'><!ENTITY l '&lt;&amp;'>]><d><k>a\r\nb</k><k>"
              "<![CDATA[a\rb]]></k><e a='a\r\nb'/><e a='a&#10;b'/><e a='a&s;b'/><e a='&l;'/></d>"),
        SLICE("<!DOCTYPE d [<!ENTITY s '&#10;'><!ENTITY l '&lt;&amp;'>]><d><k n=\"1\">a\r\nb</k>"
              "<k n=\"1\"><![CDATA[a\rb]]></k><e n=\"2\" a='a\r\nb'/><e n=\"1\" a='a&#10;b'/>"
              "<e n=\"2\" a='a&s;b'/><e n=\"3\" a='&l;'/></d>"));
}

Test(reader, unknown_text_is_a_miss) {
    Slice document = SLICE("<!DOCTYPE d SYSTEM 'x' [<!ENTITY i '7&u;'><!ENTITY e SYSTEM 'y'>]><d>"
                           "<k>7&u;</k><k>&i;</k><k>7&e;</k><e a='&i;'/><e a='&u;7'/></d>");
    expect_output((JobSpec){"id,n\n7,1\n7\x01,2\n", .lookup = TARGET("//k | //@a")}, document,
                  document);
}

Test(reader, ids_come_from_the_dtd) {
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

Test(reader, a_bare_ampersand_fails_at_once) {
    Job job;
    cr_assert(job_open(&job, plain));
    Slice start = SLICE("<d><a>AT&T</a><a>and so on");
    cr_expect_not(xmlenrich_feed(job.run, start.data, start.size, &job.error));
    cr_expect(strstr(job.error.message, "semicolon"), "%s", job.error.message);
    job_close(&job);
}

Test(reader, text_and_elements_are_in_document_order) {
    expect_output((JobSpec){.lookup = TARGET("//p[(.//node())[last()] = 'z']/@k")},
                  SLICE("<p k='7'><b><i/></b>z</p>"),
                  SLICE("<p name=\"Oak\" k='7'><b><i/></b>z</p>"));
}

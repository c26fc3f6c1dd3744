/* $url and $path, keys of type url, and a page's links under match domain. */
#include "support/job.h"

#define URLS "id,name\nhttps://h/a/x,AX\nhttps://h/b/x,BX\nhttps://h/a/,A\nhttps://h/x,X\n"
#define HOSTS "id,name\nexample.org,ours\nmd,Moldova\ncdn.net,CDN\n"
#define URL_KEY(from) "<keyColumn type='url' from='" from "'/>"
#define PAGE(content) "<html xmlns='http://www.w3.org/1999/xhtml'>" content "</html>"

/* Runs `document`, which has the URL `url` unless that is NULL. */
static bool run_at(Job *job, const char *url, Slice document, size_t piece) {
    buffer_clear(&job->output);
    xmlenrich_begin(job->run, "in/d.xml");
    if (url)
        cr_assert(xmlenrich_describe(job->run, "url", url, NULL));
    for (size_t at = 0; at < document.size; at += piece)
        xmlenrich_feed(job->run, document.data + at, smaller(piece, document.size - at), NULL);
    return xmlenrich_finish(job->run, &job->error);
}

/* `output` is also the input, once each of its attributes name="..." has been taken out. */
static void expect_names(const char *table, const char *lookup, const char *url,
                         const char *output) {
    Buffer input = {0};
    const char *rest = output;
    for (const char *name; (name = strstr(rest, " name=\"")); rest = strchr(name + 7, '"') + 1)
        buffer_add(&input, slice_between(rest, name));
    buffer_add_text(&input, rest);
    static const char *const engines[] = {"auto", "libxml2", "tree"};
    for (size_t i = 0; i < 2 * COUNT_OF(engines); i++) {
        Job job;
        /* Under the format xml, no page is held to be tried first. */
        JobSpec spec = {table, lookup, .options = {"engine", engines[i / 2], "format", "xml"}};
        cr_assert(job_open(&job, spec), "%s", job.error.message);
        for (size_t piece = i % 2 ? 1 : 1000, round = 0; round < 2; round++) {
            cr_assert(run_at(&job, url, buffer_slice(&input), piece), "%s", job.error.message);
            cr_expect_str_eq(buffer_text(&job.output), output, "%s, %zu: %s\nnot %s",
                             engines[i / 2], piece, job.output.data, output);
        }
        job_close(&job);
    }
    buffer_free(&input);
}

Test(addresses, variables_are_keys_and_conditions) {
    expect_names(URLS, TARGET("/d") "<keyColumn from='$url'/><match>prefix</match>",
                 "https://h/a/y", "<d name=\"A\"><k/></d>");
    expect_names("id,name\nin/d.xml,P\n", TARGET("//k") "<keyColumn from='$path'/>", NULL,
                 "<d><k name=\"P\"/></d>");
    expect_names(NULL, TARGET("//k") "<keyColumn from=\"substring-after($url, '=')\"/>",
                 "https://h/\xFF?id=8", "<d><k name=\"Elm\"/></d>");
    expect_names(NULL, TARGET("//k[@in = $path or contains($url, 'no')]"), "https://h/",
                 "<d><k name=\"Oak\" in='in/d.xml'>7</k><k>8</k></d>");
}

Test(addresses, a_document_with_no_url_fails_if_an_xpath_needs_it) {
    expect_rejection((JobSpec){.lookup = TARGET("//k") "<keyColumn from='$url'/>"}, SLICE("<k/>"),
                     0, "\"base-url\"");
    expect_rejection((JobSpec){.lookup = TARGET("//k[not($url)]")}, SLICE("<k/>"), 0,
                     "\"base-url\"");
    expect_refusal((JobSpec){.lookup = TARGET("//k[$urls]")}, "$url and $path");
}

Test(addresses, xml_base_is_scoped_and_nested) {
    expect_names(URLS, TARGET("//k") URL_KEY("."), "https://h/y",
                 "<d><e xml:base='a/'><k name=\"AX\">x</k><k name=\"BX\" xml:base='../b/'>x</k>"
                 "<k name=\"AX\">x</k><k/></e><k name=\"X\">x</k>"
                 "<k xml:base='//'>x</k><base href='b/'/></d>");
}

Test(addresses, each_node_has_its_own_base) {
    expect_names(URLS, TARGET("//k") URL_KEY("l/@h"), "https://h/",
                 "<k name=\"AX;BX;X;A\"><l xml:base='a/' h='x'/><l xml:base='b/' h='x'/><l h='x'/>"
                 "<l xml:base='a/'/><l xml:base='a/' h=''/></k>");
    expect_names(URLS, TARGET("//k") URL_KEY("../@h"), "https://h/",
                 "<d xml:base='a/' h='x'><k name=\"AX\" xml:base='/b/'/></d>");
    expect_names(URLS, TARGET("//k[l]") URL_KEY("../@h"), "https://h/",
                 "<d xml:base='a/' h='x'><k name=\"AX\" xml:base='/b/'><l/></k></d>");
    expect_names(URLS, TARGET("//e/k") URL_KEY("preceding-sibling::l"), "https://h/",
                 "<d><e><l xml:base='a/'>x</l><m/><k name=\"AX\"/></e>"
                 "<e><l xml:base='b/'>x</l><k name=\"BX\"/></e><m/><m/></d>");
    expect_names(URLS, TARGET("//@xml:base") URL_KEY("."), "https://h/",
                 "<d name=\"A\" xml:base='a/'/>");
}

Test(addresses, the_first_base_of_a_page_applies_to_all_of_it) {
    expect_names(
        URLS, TARGET("//@href") URL_KEY("."), "https://h/y",
        PAGE("<a name=\"AX\" href='x'/><base/><base name=\"A\" href='a/'/><base href='b/'/>"
             "<a name=\"A\" href=''/><a name=\"A\" href='#top'/>"));
    expect_names(URLS, TARGET("//a/@href") URL_KEY("."), "https://h/y",
                 PAGE("<base href='javascript:/a/'/><a name=\"X\" href='x'/>"));
}

Test(addresses, a_base_in_a_template_or_a_picture_is_not_that_of_the_page) {
    expect_names(
        URLS, TARGET("//a/@href") URL_KEY("."), "https://h/y",
        PAGE("<template><svg/><base href='b/'/></template><svg><g><base href='b/'/></g></svg>"
             "<p><base href='a/'/></p><a name=\"AX\" href='x'/>"));
}

Test(addresses, a_relative_reference_with_no_base_is_unreadable) {
    JobSpec spec = {URLS, .lookup = TARGET("//k") URL_KEY(".")};
    expect_settled(spec, "<d><k>x</k><k>//h/x</k></d>", "<d><k>x</k><k>//h/x</k></d>");
    expect_warning(spec, SLICE("<d><k>https://h/x</k><k>/x</k></d>"), "\"base-url\"");
}

Test(addresses, url_keys_go_with_patterns_prefixes_and_folding) {
    expect_names(URLS, TARGET("//k") "<keyColumn type='url' pattern='\\S+'/><match>prefix</match>",
                 "https://h/a/", "<k name=\"A;BX\">y HTTPS://H/b/xyz https://h.evil/x</k>");
    expect_names("id,name\nhttps://h/CAFÉ,C\n",
                 TARGET("//k") "<keyColumn type='url' ignoreCase='true'/>", "https://h/",
                 "<k name=\"C\">caf%c3%a9</k>");
}

Test(addresses, what_cannot_work_is_refused) {
    expect_refusal((JobSpec){.lookup = TARGET("//k") URL_KEY(".")}, "not an absolute URL");
    expect_refusal((JobSpec){URLS, .lookup = TARGET("//k") URL_KEY(".") "<match>fuzzy</match>"},
                   "type=\"url\"");
    expect_refusal((JobSpec){.lookup = TARGET("//k") "<rangeKey type='url' start='id' end='id'/>"},
                   "rangeKey");
}

#define DOMAIN "<match>domain</match>"

Test(addresses, a_link_is_never_taken_for_a_host) {
    expect_names(HOSTS, TARGET("//@href | //@title | //@src") DOMAIN, "https://www.example.org/",
                 PAGE("<a name=\"ours\" href='README.md'/><a name=\"Moldova\" title='gov.md'/>"
                      "<a name=\"CDN\" src='//cdn.net/a'/><a href='mailto:a@gov.md'/>"));
    expect_names(HOSTS, TARGET("//a") "<keyColumn from='normalize-space(@href)'/>" DOMAIN, NULL,
                 PAGE("<a href='README.md'/><a name=\"CDN\" href='//cdn.net'/><a href='/a.md'/>"));
    expect_names(HOSTS, TARGET("//a/@href") "<keyColumn pattern='[^@]+$'/>" DOMAIN, NULL,
                 PAGE("<a href='README.md'/><a name=\"Moldova\" href='mailto:a@gov.md'/>"));
}

Test(addresses, other_xml_has_links_only_under_type_url) {
    expect_names(HOSTS, TARGET("//a/@href") DOMAIN, "https://example.org/",
                 "<d><a name=\"Moldova\" href='gov.md'/></d>");
    expect_names(HOSTS, TARGET("//a/@href") URL_KEY(".") DOMAIN, "https://example.org/",
                 "<d><a name=\"ours\" href='gov.md'/></d>");
}

#include "base/simd/marks.h"
#include "base/text.h"
#include "support/differ.h"
#include "support/generate.h"
#include "support/job.h"

static bool is_allowed(Slice text) {
    return text_find_non_xml(text) == text.size;
}

static void check_markers(const NamedMarker *markers, size_t count, Slice text) {
    Marks expected[4], marks[4];
    bool allowed = is_allowed(text);
    for (size_t i = 0; i < count; i++)
        if (marks_make(markers[i].mark, text, i ? marks : expected) != allowed ||
            (i && allowed && memcmp(marks, expected, (text.size / BLOCK + 1) * sizeof *marks) != 0))
            cr_assert_fail("%s on %.*s", markers[i].name, SHOWN(text));
}

Test(marks, agree_with_icu_on_every_pair_of_bytes) {
    static const char *const endings[] = {"",     "\x80",     "\xBD",        "\xBE",
                                          "\xBF", "\x80\x80", "\x80\x80\x80"};
    NamedMarker markers[MAX_MARKERS];
    size_t count = markers_available(markers);
    char text[BLOCK * 2 + 8];
    for (unsigned pair = 0; pair < 0x10000; pair++)
        for (size_t i = 0; i < (pair < 0x8000 ? 1 : COUNT_OF(endings)); i++) {
            size_t at = (pair + i) % (sizeof text - 8);
            memset(text, ']', sizeof text);
            text[at] = (char)(pair >> 8);
            text[at + 1] = (char)pair;
            memcpy(text + at + 2, endings[i], strlen(endings[i]));
            check_markers(markers, count, (Slice){text, sizeof text});
        }
}

static void mutate(Dice *dice, Buffer *document) {
    Buffer changed = {0};
    Slice text = buffer_slice(document);
    size_t at = roll(dice, text.size + 1);
    buffer_add(&changed, slice_head(text, at));
    buffer_add_text(&changed, PICK(dice, "", "", "<", ">", "&", "'", "\"", "/", ":", "=", " ", "\r",
                                   "--", "]]>", "?>", "&#0;", "&u;", "\xC3", "\xEF\xBF\xBE", "é",
                                   "\x02", "<?xml ?>", "<a>", " x='1'", " xmlns:p=''",
                                   "<!DOCTYPE a SYSTEM 's'>", "<![CDATA[", "<é\xCC\x81/>"));
    buffer_add(&changed, slice_from(text, smaller(text.size, at + roll(dice, 2))));
    buffer_free(document);
    *document = changed;
}

Test(scanner, agrees_with_libxml2_on_damaged_documents) {
    Dice dice = {{9, 9, 9}};
    Buffer document = {0};
    for (size_t round = 0; round < 6000; round++) {
        buffer_clear(&document);
        generate_document(&dice, WITH_NAMESPACES, &document);
        for (size_t count = roll(&dice, 3); count--;)
            mutate(&dice, &document);
        const char *difference =
            engines_differ(buffer_slice(&document), (unsigned)roll(&dice, 1 << 16));
        cr_assert_null(difference, "%s: %s", difference, buffer_text(&document));
    }
    buffer_free(&document);
}

Test(scanner, agrees_with_libxml2_after_an_internal_subset) {
    Dice dice = {{1, 8, 1}};
    Buffer document = {0};
    for (size_t round = 0; round < 4000; round++) {
        buffer_clear(&document);
        generate_document(&dice, WITH_NAMESPACES | WITH_DTD | WITH_ANY_DTD, &document);
        for (size_t count = roll(&dice, 3); count--;)
            mutate(&dice, &document);
        const char *difference =
            lenient_reading_differs(buffer_slice(&document), (unsigned)roll(&dice, 1 << 16));
        cr_assert_null(difference, "%s: %s", difference, buffer_text(&document));
    }
    buffer_free(&document);
}

static double share_of(const char *engine, Slice document) {
    unsetenv("XMLENRICH_SCANNER");
    Job job;
    cr_assert(job_open(&job, (JobSpec){.options = {"engine", engine}}));
    cr_assert(job_run(&job, document, 5), "%s", job.error.message);
    char *statistics = xmlenrich_statistics(job.stage, NULL);
    double share = strtod(strchr(strstr(statistics, "scanner_share"), ':') + 1, NULL);
    free(statistics);
    job_close(&job);
    return share;
}

Test(scanner, takes_what_real_files_hold) {
    Slice document = SLICE(
        "\xEF\xBB\xBF<?xml version='1.0' encoding='utf-8' standalone='no' ?>\r\n<?xml-stylesheet "
        "a?>"
        "<!DOCTYPE p:d PUBLIC '-//A//EN' \"http://a.example/d.dtd\"><p:d xmlns:p='u' a='&amp;\t'>"
        "<!-- - --><größe>&nbsp;&#x20AC;😀<![CDATA[<&]]]></größe ><e/></p:d>\r\n");
    cr_expect_eq(share_of("auto", document), 1);
    cr_expect_eq(share_of("libxml2", document), 0);
    cr_expect_eq(share_of("auto", SLICE("<d><k>7</k><e a:b:c=''/></d>")) > 0.3, true);
}

Test(scanner, takes_the_body_after_a_plain_subset) {
    Buffer document = {0};
    buffer_add_text(&document, "<?xml version='1.0'?><!DOCTYPE d [<!-- ]> --><?p ]>?>"
                               "<!ELEMENT d ANY><!NOTATION n SYSTEM 'n'><!ENTITY unused '<k/>'>"
                               "<!ATTLIST d xmlns CDATA #FIXED 'u'>"
                               "<!ATTLIST e id ID #REQUIRED xml:lang CDATA 'eng' t (a|b) 'a'>");
    for (int i = 0; i < 1000; i++)
        buffer_format(&document, "<!ENTITY v-%d 'verb &amp; noun'>\n", i);
    buffer_add_text(&document, "]>\n<d xmlns='u'><e id='a' t='b' x='&v-1;'>&v-999;</e></d>");
    cr_expect_eq(share_of("auto", buffer_slice(&document)), 1);
    buffer_free(&document);
}

Test(scanner, hands_over_again_with_the_subset) {
    JobSpec spec = {.lookup = TARGET("//k")};
#define SUBSET "<!DOCTYPE d [\n<!ENTITY s '7'>\n<!ENTITY m '<e/>8'>]>\n"
    expect_output(spec, SLICE(SUBSET "<d><k>&s;</k><k>&m;</k></d>"),
                  SLICE(SUBSET "<d><k name=\"Oak\">&s;</k><k name=\"Elm\">&m;</k></d>"));
    expect_rejection(spec, SLICE(SUBSET "<d>&s;\n<a\n>\n&m;\n</b></d>"), 8,
                     "<a>, which starts on line 5");
    expect_rejection(spec, SLICE(SUBSET "<d>&s;\n&u;</d>"), 5, "'u'");
    expect_rejection(spec, SLICE("<!DOCTYPE d [<!ENTITY e ']]>'>]><d>&e;\n<![CDATA[]]></d>"), 1,
                     "]]>");
}

static size_t least_expansion_limit(const char *engine, Slice document) {
    size_t low = 1, high = 1 << 24;
    while (low < high) {
        size_t middle = (low + high) / 2;
        char limit[32];
        snprintf(limit, sizeof limit, "expansion=%zu", middle);
        Job job;
        cr_assert(job_open(&job, (JobSpec){.options = {"engine", engine, "limit", limit}}));
        if (job_run(&job, document, SIZE_MAX))
            high = middle;
        else
            low = middle + 1;
        job_close(&job);
    }
    return low;
}

Test(scanner, counts_expansion_as_libxml2_does) {
    static const char *const uses[] = {"&e;", "<a x='&e;&e;'/>", "<b xmlns='u'/>"};
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        Buffer document = {0};
        buffer_format(&document,
                      "<!DOCTYPE d [<!ENTITY e '%05000d'><!ATTLIST b x CDATA '%05000d'>]><d>", 0,
                      0);
        for (size_t count = 0; count < 400; count++)
            buffer_format(&document, "%s%s", uses[i], count == 300 ? "<e a:b:c=''/>" : "");
        buffer_add_text(&document, "</d>");
        size_t limit = least_expansion_limit("libxml2", buffer_slice(&document));
        cr_expect_gt(limit, 1);
        cr_expect_eq(least_expansion_limit("auto", buffer_slice(&document)), limit, "%s", uses[i]);
        buffer_free(&document);
    }
}

Test(scanner, hands_over_with_lines_namespaces_and_open_targets) {
    JobSpec spec = {.lookup = "<namespace prefix='n' uri='u'/>" TARGET("//n:k")};
    expect_output(
        spec, SLICE("<d xmlns:p='u'><p:k>7<e a:b:c=''/></p:k><p:k>8</p:k></d>"),
        SLICE(
            "<d xmlns:p='u'><p:k name=\"Oak\">7<e a:b:c=''/></p:k><p:k name=\"Elm\">8</p:k></d>"));
    expect_rejection(spec, SLICE("<d>\n<a\n>\n<b/>\n<e a:b:c=''/>\n</b></d>"), 6,
                     "<a>, which starts on line 2");
}

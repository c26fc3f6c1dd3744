/* What onExisting does to attributes and elements that a document has already. */
#include "support/job.h"

#define POLICY(word) "<onExisting>" word "</onExisting>"
#define CHOSEN "<valueMap><column label='name'/></valueMap>"
#define ALL "<onMultiple>all</onMultiple>"
#define SIBLINGS TARGET("//k") "<writeAs>siblings</writeAs>"
#define CHILDREN TARGET("//k") "<writeAs>children</writeAs>"

Test(existing, attributes) {
    const char *document = "<d>\n<k a='name' name = 'old'>7</k></d>";
    const char *replaced = "<d>\n<k a='name' name = \"Oak\">7</k></d>";
    expect_rejection((JobSpec){0}, slice_of(document), 2, "would overwrite name='old'");
    expect_settled((JobSpec){.lookup = TARGET("//k") CHOSEN}, document, replaced);
    expect_settled((JobSpec){.lookup = TARGET("//k") POLICY("replace")}, document, replaced);
    expect_settled((JobSpec){.lookup = TARGET("//k") POLICY("keep")}, document, document);
    expect_settled((JobSpec){.lookup = TARGET("//k") POLICY("append")}, document,
                   "<d>\n<k a='name' name = 'old;Oak'>7</k></d>");
    expect_rejection((JobSpec){.lookup = TARGET("//k") POLICY("fail")}, slice_of(document), 2,
                     "onExisting is fail");
    expect_warning((JobSpec){.lookup = TARGET("//k") CHOSEN},
                   SLICE("<d><k name='a'>7</k><k name='b'>7</k></d>"), "name='a'");
}

Test(existing, an_equal_or_empty_attribute_needs_no_choice) {
    const char *equal = "<!DOCTYPE k [<!ENTITY e 'k'>]><k name='&#79;a&e;'>7</k>";
    expect_settled((JobSpec){0}, equal, equal);
    expect_warning((JobSpec){0}, slice_of(equal), NULL);
    expect_settled((JobSpec){0}, "<k name=''>7</k>", "<k name=\"Oak\">7</k>");
}

Test(existing, only_a_stated_replace_removes_a_cleared_value) {
    const char *table = "id,a,b,c\n7,,2,\n",
               *document = "<d><k\na='1' z='' c='3'>7</k><k a='1'>9</k></d>";
    expect_settled((JobSpec){table, .lookup = TARGET("//k") POLICY("replace")}, document,
                   "<d><k b=\"2\" z=''>7</k><k a='1'>9</k></d>");
    expect_settled((JobSpec){table, .lookup = TARGET("//k")}, document,
                   "<d><k b=\"2\"\na='1' z='' c='3'>7</k><k a='1'>9</k></d>");
    expect_settled((JobSpec){table, .lookup = SIBLINGS POLICY("replace")},
                   "<d><k>7</k><a>1</a> <c/><k>9</k><a>1</a></d>",
                   "<d><k>7</k><b>2</b> <k>9</k><a>1</a></d>");
    expect_settled((JobSpec){table, .lookup = TARGET("//k") POLICY(
                                        "replace") "<valueMap><column label='a' "
                                                   "default=''/><column label='c'/></valueMap>"},
                   "<k a='1' c='3'>9</k>", "<k c='3'>9</k>");
}

Test(existing, elements) {
    const char *document = "<d><k>7</k><z/>\n<name lang='en'>Ash</name></d>";
    expect_rejection((JobSpec){.lookup = SIBLINGS CHOSEN}, slice_of(document), 2,
                     "replace, keep or append");
    expect_settled((JobSpec){.lookup = SIBLINGS POLICY("replace")}, document,
                   "<d><k>7</k><z/>\n<name lang='en'>Oak</name></d>");
    expect_settled((JobSpec){.lookup = SIBLINGS POLICY("keep")}, document, document);
    expect_settled((JobSpec){.lookup = SIBLINGS POLICY("append")}, document,
                   "<d><k>7</k><name>Oak</name><z/>\n<name lang='en'>Ash</name></d>");
    expect_rejection((JobSpec){.lookup = SIBLINGS POLICY("fail")}, slice_of(document), 2,
                     "onExisting is fail");
    expect_rejection((JobSpec){.lookup = SIBLINGS POLICY("replace")},
                     SLICE("<d><k>7</k>\n<name><first>A</first></name></d>"), 2, "child elements");
}

Test(existing, an_equal_or_empty_element_needs_no_choice) {
    const char *equal = "<d><name a='1'>\n <![CDATA[O]]>&#97;<!---->k </name><k>7</k></d>";
    expect_settled((JobSpec){.lookup = SIBLINGS}, equal, equal);
    expect_settled((JobSpec){.lookup = SIBLINGS}, "<d><k>7</k><name/><k>8</k><name></name></d>",
                   "<d><k>7</k><name>Oak</name><k>8</k><name>Elm</name></d>");
    expect_rejection((JobSpec){.lookup = SIBLINGS}, SLICE("<d><k>7</k><name ref='x'/></d>"), 1,
                     "another value");
}

Test(existing, aspires_default_subtype_appends) {
    expect_settled(
        (JobSpec){.config = "<component subType='default'><fileName>${table}</fileName>"
                            "<hasColumnLabels>true</hasColumnLabels>" TARGET("//k") "</component>"},
        "<d><k>7</k><name>Ash</name></d>", "<d><k>7</k><name>Oak</name><name>Ash</name></d>");
}

Test(existing, replace_fits_a_list_to_the_rows) {
    JobSpec spec = {"id,v\n7,1\n7,2\n8,3\n",
                    .lookup = TARGET("//k/@id")
                        ALL POLICY("replace") "<writeAs element='t' nameAttribute='n' "
                                              "valueAttribute='v'>children</writeAs>"};
    expect_settled(spec,
                   "<d><k id='7'><t n='v'/><t n='w' v='9'/></k><k id='8'><t v='1' n='v'/><t n='v' "
                   "v='2'/></k></d>",
                   "<d><k id='7'><t v=\"1\" n='v'/><t n=\"v\" v=\"2\"/><t n='w' v='9'/></k>"
                   "<k id='8'><t v=\"3\" n='v'/></k></d>");
}

Test(existing, a_sibling_of_a_dropped_target_is_no_other_targets) {
    expect_output(
        (JobSpec){.lookup = SIBLINGS POLICY(
                      "replace") "<onMiss>drop</onMiss><recordElement>//k</recordElement>"},
        SLICE("<d><k>7</k><k>9</k><name>Ash</name></d>"),
        SLICE("<d><k>7</k><name>Oak</name><name>Ash</name></d>"));
}

/* Returns `before`, some 8 kB of other elements, and `after`. */
static Buffer far_apart(const char *before, const char *after) {
    Buffer document = {0};
    buffer_add_text(&document, before);
    for (int i = 0; i < 1000; i++)
        buffer_add_text(&document, "<z>z</z>");
    buffer_add_text(&document, after);
    return document;
}

Test(existing, only_so_much_is_held_for_a_sibling) {
    static const char *const cases[][3] = {
        {"<d><name>Title</name>", "<r><k>7</k></r></d>", NULL},
        {"<d><k>7</k>", "<r><name>Ash</name></r></d>", NULL},
        {"<d><k>9</k>", "<name>Ash</name></d>", NULL},
        {"<d><name>Ash</name>", "<k>7</k></d>", "1000 bytes apart"},
        {"<d><k>7</k>", "<name>Ash</name></d>", "1000 bytes apart"}};
    for (size_t i = 0; i < COUNT_OF(cases) * 2; i++) {
        const char *const *test = cases[i / 2];
        Job job;
        cr_assert(job_open(&job, (JobSpec){.lookup = SIBLINGS POLICY("replace"),
                                           .options = {"limit", "hold=4000"}}));
        Buffer document = far_apart(test[0], test[1]);
        bool done = job_run(&job, buffer_slice(&document), i % 2 ? 7 : SIZE_MAX);
        cr_expect(test[2] ? !done && strstr(job.error.message, test[2]) : done, "case %zu: %s",
                  i / 2, job.error.message);
        buffer_free(&document);
        job_close(&job);
    }
}

Test(existing, written_children_are_no_part_of_the_key) {
    static const char *const froms[] = {".", "normalize-space(.)", "* | text()"};
    for (size_t i = 0; i < COUNT_OF(froms); i++) {
        Buffer lookup = {0};
        buffer_format(&lookup, CHILDREN "<onMiss>fail</onMiss><keyColumn from='%s'/>", froms[i]);
        expect_settled((JobSpec){.lookup = buffer_text(&lookup)}, "<d><k>7</k><k><b>8</b></k></d>",
                       "<d><k>7<name>Oak</name></k><k><b>8</b><name>Elm</name></k></d>");
        buffer_free(&lookup);
    }
    expect_settled((JobSpec){.lookup = CHILDREN "<onMiss>fail</onMiss><keyColumn from='*'/>"},
                   "<k><b>8</b></k>", "<k><b>8</b><name>Elm</name></k>");
    expect_settled((JobSpec){.lookup = CHILDREN}, "<k><k>7</k></k>",
                   "<k><k>7<name>Oak</name></k><name>Oak</name></k>");
    expect_output((JobSpec){.lookup = CHILDREN POLICY("replace") "<keyColumn from='name'/>"},
                  SLICE("<k><name>7</name></k>"), SLICE("<k><name>Oak</name></k>"));
}

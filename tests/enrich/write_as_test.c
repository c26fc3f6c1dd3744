#include "support/job.h"

#define WRITE(attributes, form) "<writeAs " attributes ">" form "</writeAs>"
#define ALL "<onMultiple>all</onMultiple>"

Test(write_as, text) {
    JobSpec spec = {"id,a,b\n7,\"<\"\"\r\n\",x\n8,,y\n9,é,z\n",
                    .lookup = TARGET("//k | //@r") WRITE("", "text")};
    expect_output(spec, SLICE("<d><k><!--c--><![CDATA[7]]></k><k>8</k><e r='9'><k/></e></d>"),
                  SLICE("<d><k>&lt;\"</k><k></k><e r=\"é\"><k/></e></d>"));
    expect_rejection(spec, SLICE("<d>\n<k>7<b/></k></d>"), 2, "child elements");
}

#define DEFAULT(text) "<valueMap><column label='name' default='" text "'/></valueMap>"

Test(write_as, an_empty_value_or_default_empties_the_text) {
    expect_output(
        (JobSpec){"id,name\n7,\n", .lookup = TARGET("//k | //@r") WRITE("", "text") DEFAULT("")},
        SLICE("<d r='7'><k>7<!--a--></k><k>9</k><k/><e r='9'/></d>"),
        SLICE("<d r=\"\"><k></k><k></k><k/><e r=\"\"/></d>"));
    expect_refusal(
        (JobSpec){"id,a,b\n",
                  .lookup = TARGET("//k") WRITE(
                      "", "text") "<valueMap><column label='a'/><column label='b'/></valueMap>"},
        "both 'a' and 'b'");
}

#define IN_PLACE(target, pattern)                                                                  \
    TARGET(target) WRITE("", "text") "<keyColumn pattern='" pattern "'/>"

static void expect_replaced(const char *table, const char *lookup, const char *document,
                            const char *output) {
    expect_output((JobSpec){table, .lookup = lookup}, slice_of(document), slice_of(output));
}

Test(write_as, text_replaces_each_match_where_it_stands) {
    expect_replaced(NULL, IN_PLACE("//k", "\\d+"), "<k> &#65;&amp;7<!--8-->, 9 <?p 7?>&#56;\n</k>",
                    "<k> &#65;&amp;Oak<!--8-->, 9 <?p 7?>Elm\n</k>");
    expect_replaced(NULL, IN_PLACE("//k", "#(\\d)"), "<k>7 #7 #8x</k>", "<k>7 #Oak #Elmx</k>");
    expect_replaced(NULL, IN_PLACE("//k", "[^,]+"), "<k>7 , 8</k>", "<k>Oak , Elm</k>");
    expect_replaced(NULL, IN_PLACE("//k", "\\d") DEFAULT("?"), "<d><k>9 7</k><k>none</k></d>",
                    "<d><k>? Oak</k><k>none</k></d>");
    expect_replaced("id,name\n7,a\n7,b\n", IN_PLACE("//k", "\\d") ALL, "<k>(7)(7)</k>",
                    "<k>(a;b)(a;b)</k>");
    expect_replaced("id,name\n78,Ash\né,E\n", IN_PLACE("//k", "\\d+|é"),
                    "<k>o\u0308 e\u0301 7<!---->&#56; u\u0308</k>",
                    "<k>o\u0308 E Ash<!----> u\u0308</k>");
    expect_replaced("id,name\n7,it's\n", IN_PLACE("//@a", "\\d"), "<k a='\"7\"&#9;9'/>",
                    "<k a='\"it&apos;s\"&#9;9'/>");
}

Test(write_as, replaced_matches_leave_the_document_well_formed) {
    const char *table = "id,name\n7,Oak\n8,]]\n9,\n";
    expect_replaced(table, IN_PLACE("//k", "\\d"), "<k><![CDATA[<7> 8> ]]9>]]></k>",
                    "<k><![CDATA[<Oak> ]]>]]<![CDATA[> ]]]]><![CDATA[>]]></k>");
    expect_replaced(table, IN_PLACE("//k", "\\d"), "<k>8> ]9]> ]]9></k>",
                    "<k>]]&gt; ]]&gt; ]]&gt;</k>");
    expect_replaced(table, IN_PLACE("//k | //@a", "\\d"),
                    "<!DOCTYPE k [<!ENTITY e 'x'><!ENTITY f 'y7'>]><k a='&e;7'>&e; &f;</k>",
                    "<!DOCTYPE k [<!ENTITY e 'x'><!ENTITY f 'y7'>]><k a='&e;Oak'>&e; yOak</k>");
}

Test(write_as, joined_lists_stay_in_step) {
    JobSpec spec = {"id,a,b,c\n7,1,,\n7,,,\n7,3,4,\n", .lookup = TARGET("//k") ALL};
    expect_settled(spec, "<k>7</k>", "<k a=\"1;;3\" b=\";;4\">7</k>");
}

Test(write_as, children) {
    JobSpec spec = {"id,a,b\n7,1,\n7,2,3\n",
                    .lookup = TARGET("//k/@id") ALL WRITE("before='z | y'", "children")};
    expect_settled(spec, "<k id='7' ><x><z/></x><!--<y/>--> <y/><z/></k>",
                   "<k id='7' ><x><z/></x><!--<y/>--> <a>1</a><a>2</a><b>3</b><y/><z/></k>");
    expect_settled(spec, "<k id='7'><a>2</a><k id='7' /></k>",
                   "<k id='7'><a>2</a><k id='7' ><a>1</a><a>2</a><b>3</b></k><a>1</a><b>3</b></k>");
}

Test(write_as, siblings) {
    JobSpec spec = {.lookup = TARGET("//k") WRITE("", "siblings")};
    expect_settled(spec, "<d><k>7</k><k>7</k><name>Oak</name><k>8</k>\n<x><name>Elm</name></x></d>",
                   "<d><k>7</k><name>Oak</name><k>7</k><name>Oak</name><k>8</k><name>Elm</name>\n"
                   "<x><name>Elm</name></x></d>");
    expect_rejection(spec, SLICE("<k>7</k>"), 1, "root");
}

#define SOLR(label)                                                                                \
    "<component "                                                                                  \
    "subType='default'><fileName>${table}</fileName><hasColumnLabels>true</hasColumnLabels>"       \
    "<valueMap><column label='" label                                                              \
    "'/></valueMap><writeAs element='f' nameAttribute='n'/>" TARGET("//f[@n='id']") "</component>"

Test(write_as, siblings_of_two_stages_and_names_as_text) {
    expect_settled((JobSpec){"id,name:en,b\n7,1,2\n",
                             .config = "<components>" SOLR("name:en") SOLR("b") "</components>"},
                   "<d><f n='id'>7</f></d>",
                   "<d><f n='id'>7</f><f n=\"b\">2</f><f n=\"name:en\">1</f></d>");
}

Test(write_as, a_siblings_prefix_must_be_in_scope_outside_the_target) {
    JobSpec spec = {.lookup = TARGET("//k") WRITE("element='p:v'", "siblings")};
    expect_settled(spec, "<d xmlns:p='u'><k>7</k></d>",
                   "<d xmlns:p='u'><k>7</k><p:v>Oak</p:v></d>");
    expect_rejection(spec, SLICE("<d><k xmlns:p='u'>7</k></d>"), 1, "prefix 'p'");
}

#define ON_MISS(policy, record)                                                                    \
    TARGET("//k") "<onMiss>" policy "</onMiss><recordElement>" record "</recordElement>"

Test(misses, drop) {
    JobSpec spec = {.lookup = ON_MISS("drop", "//r")};
    expect_output(spec, SLICE("<d><r><k>7</k><r><k/></r></r> <k>7</k><r/><r><k>8</k></r></d>"),
                  SLICE("<d> <k name=\"Oak\">7</k><r/><r><k name=\"Elm\">8</k></r></d>"));
    expect_output(spec, SLICE("<?xml version='1.0'?><!--a--><r><k>9</k></r>\n"), SLICE(""));
    expect_rejection(spec, SLICE("<d><r/>\n<k>9</k></d>"), 2, "no recordElement");
    expect_rejection(spec, SLICE("<r><k>9</k></r>\n<r/>"), 2, "extra content");
    expect_rejection((JobSpec){.lookup = ON_MISS("fail", "//r")}, SLICE("<r>\n<k>9</k></r>"), 2,
                     "'9'");
}

Test(misses, text_that_meets_across_a_dropped_record_is_no_cdata_end) {
    JobSpec spec = {.lookup = ON_MISS("drop", "//k")};
    expect_output(spec, SLICE("<d>]]<k/>>a]<k/>]>b]<k/>]<k/><k/>>c]<k/>>]]<k/>]]<e/>></d>"),
                  SLICE("<d>]]&gt;a]]&gt;b]]&gt;c]>]]]]<e/>></d>"));
}

Test(misses, a_record_without_a_target_is_kept_with_a_warning) {
    expect_warning((JobSpec){.lookup = ON_MISS("drop", "//r")},
                   SLICE("<d><r><k>7</k></r>\n<r/><r/></d>"), "2: this record has no target");
}

#define UNREAD_DTD "<!DOCTYPE d SYSTEM 'x'>"

Test(misses, a_key_whose_text_is_unknown_removes_nothing) {
    JobSpec spec = {.lookup = ON_MISS("drop", "//r")};
    expect_rejection(spec, SLICE(UNREAD_DTD "<d><r>\n<k>&seven;</k></r></d>"), 2, "entity");
    expect_output(spec, SLICE(UNREAD_DTD "<d><r><k>&seven;</k><k>9</k></r></d>"),
                  SLICE(UNREAD_DTD "<d></d>"));
    spec.lookup = TARGET("//k") WRITE("", "text") DEFAULT("none");
    expect_output(spec, SLICE(UNREAD_DTD "<d><k>&seven;</k><k>9</k></d>"),
                  SLICE(UNREAD_DTD "<d><k>&seven;</k><k>none</k></d>"));
    expect_warning(spec, SLICE(UNREAD_DTD "<d><k>7</k><k>a&seven;</k></d>"), "uses an entity");
}

Test(misses, a_reject_stands_on_its_own) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){.lookup = ON_MISS("reject", "/*/r")}));
    cr_assert(job_run(
        &job,
        SLICE("<?xml version='1.0' encoding='ISO-8859-1'?><!DOCTYPE d [<!ENTITY e '\xE9&amp;'>"
              "<!ENTITY m '<b c=\"&e;\">&e;</b>'>]><d xmlns='u' xmlns:p='v' xmlns:q='w'>\n"
              "<r xmlns:q='x'><k>7</k><k>\"&#57;</k>&m;<![CDATA[&m;]]></r></d>"),
        3));
    cr_expect(strstr(buffer_text(&job.output), "'w'>\n</d>"));
    cr_expect_str_eq(buffer_text(&job.rejects),
                     "<reject stage=\"lookup1\" key=\"&quot;9\" document=\"d.xml\" line=\"2\">"
                     "<r xmlns=\"u\" xmlns:p=\"v\" xmlns:q='x'><k>7</k><k>\"&#57;</k>"
                     "<b c=\"é&amp;\">é&amp;</b><![CDATA[&m;]]></r></reject>");
    job_close(&job);
    expect_rejection((JobSpec){.lookup = ON_MISS("reject", "/*/r")},
                     SLICE("<!DOCTYPE d SYSTEM 'x'><d>\n<r><k/>&legal;</r></d>"), 2, "legal");
}

Test(misses, contradictions_name_both_settings) {
    static const char *const cases[][2] = {
        {TARGET("k") "<onMiss>drop</onMiss>", "onMiss drop needs a recordElement"},
        {ON_MISS("drop", "//r/@a"), "select elements"},
        {ON_MISS("fail", "r") "<valueMap><column label='name' default='x'/></valueMap>",
         "default of 'name' would never be written, because onMiss"},
        {TARGET("k") WRITE("before='a'", "siblings"), "before needs writeAs"},
        {TARGET("k") WRITE("element='a'", "text"), "element needs writeAs"},
        {TARGET("k") WRITE("nameAttribute='a'", "children"), "nameAttribute needs element"},
        {TARGET("k") "<keyColumn format='yyyy'>id</keyColumn>",
         "format is a date pattern, so it needs type"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refusal((JobSpec){.lookup = cases[i][0]}, cases[i][1]);
}

Test(write_as, what_follows_the_next_target_is_its_own) {
    expect_settled((JobSpec){.lookup = TARGET("//a | //b[. = 7]")
                                 WRITE("element='b' nameAttribute='n'", "siblings")},
                   "<d><a>7</a><b>7</b><b n=\"name\">Oak</b></d>",
                   "<d><a>7</a><b n=\"name\">Oak</b><b>7</b><b n=\"name\">Oak</b></d>");
}

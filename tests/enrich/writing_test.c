#include "support/job.h"

#define RENAMED(name) TARGET("//k") "<metadataMap><map from='name' to='" name "'/></metadataMap>"
#define STAGE(elements)                                                                            \
    "<component><fileName>${table}</fileName><hasColumnLabels>true</hasColumnLabels>" elements     \
    "</component>"

Test(writing, a_default_from_the_dtd_is_not_an_existing_attribute) {
    expect_output((JobSpec){.lookup = TARGET("//k") "<onExisting>fail</onExisting>"},
                  SLICE("<!DOCTYPE k [<!ATTLIST k name CDATA 'x'>]><k>7</k>"),
                  SLICE("<!DOCTYPE k [<!ATTLIST k name CDATA 'x'>]><k name=\"Oak\">7</k>"));
}

Test(writing, prefixes_must_be_in_scope) {
    expect_output((JobSpec){.lookup = RENAMED("p:n")}, SLICE("<d xmlns:p='u'><k>7</k></d>"),
                  SLICE("<d xmlns:p='u'><k p:n=\"Oak\">7</k></d>"));
    expect_output((JobSpec){.lookup = RENAMED("p:n")},
                  SLICE("<k xmlns:p='u' xmlns:q='u' xmlns:r='v' r:n='a' q:n='b'>7</k>"),
                  SLICE("<k xmlns:p='u' xmlns:q='u' xmlns:r='v' r:n='a' q:n=\"Oak\">7</k>"));
    expect_rejection((JobSpec){"id,name,b\n7,1,2\n",
                               .lookup = TARGET("//k") "<metadataMap><map from='name' to='p:n'/>"
                                                       "<map from='b' to='q:n'/></metadataMap>"},
                     SLICE("<k xmlns:p='u' xmlns:q='u'>7</k>"), 1, "one attribute");
    expect_output((JobSpec){.config = "<components>" STAGE(RENAMED("p:n"))
                                STAGE(RENAMED("q:n")) "</components>"},
                  SLICE("<k xmlns:p='u' xmlns:q='u'>7</k>"),
                  SLICE("<k p:n=\"Oak\" xmlns:p='u' xmlns:q='u'>7</k>"));
    expect_output((JobSpec){.lookup = RENAMED("xml:lang")}, SLICE("<k>7</k>"),
                  SLICE("<k xml:lang=\"Oak\">7</k>"));
    expect_rejection((JobSpec){.lookup = RENAMED("p:n")},
                     SLICE("<d><e xmlns:p='u'/>\n<k>7</k></d>"), 2, "prefix 'p'");
}

#define BOUND "<namespace prefix='p' uri='u'/>"

Test(writing, a_bound_prefix_gives_an_attribute_its_namespace) {
    JobSpec spec = {.lookup = RENAMED("p:n") BOUND};
    expect_settled(spec, "<d xmlns:a='u'><k>7</k></d>", "<d xmlns:a='u'><k a:n=\"Oak\">7</k></d>");
    expect_settled(spec, "<k xmlns='u'>7</k>", "<k xmlns:p=\"u\" p:n=\"Oak\" xmlns='u'>7</k>");
    expect_settled(spec, "<d xmlns:a='u' xmlns:p='v'><k xmlns:a='w' xmlns:p1='x' p:n='1'>7</k></d>",
                   "<d xmlns:a='u' xmlns:p='v'><k xmlns:p2=\"u\" p2:n=\"Oak\" xmlns:a='w' "
                   "xmlns:p1='x' p:n='1'>7</k></d>");
    expect_settled(
        (JobSpec){"id,x,y\n7,1,\n8,,2\n",
                  .lookup = TARGET("//k/@a | //k/@b") BOUND
                  "<metadataMap><map from='x' to='p:x'/><map from='y' to='p:y'/></metadataMap>"},
        "<k a='7' b='8'/>", "<k xmlns:p=\"u\" p:x=\"1\" p:y=\"2\" a='7' b='8'/>");
}

Test(writing, a_bound_prefix_gives_an_element_its_namespace) {
    JobSpec spec = {.lookup = RENAMED("p:n") BOUND
                    "<writeAs>siblings</writeAs><onExisting>replace</onExisting>"};
    expect_settled(spec, "<d xmlns='u'><k>7</k></d>", "<d xmlns='u'><k>7</k><n>Oak</n></d>");
    expect_settled(spec, "<d><k xmlns:p='u'>7</k></d>",
                   "<d><k xmlns:p='u'>7</k><p:n xmlns:p=\"u\">Oak</p:n></d>");
    expect_settled(spec, "<d xmlns:p='v'><k>7</k><p:n>1</p:n><n>2</n><n xmlns='u'>3</n></d>",
                   "<d xmlns:p='v'><k>7</k><p:n>1</p:n><n>2</n><n xmlns='u'>Oak</n></d>");
}

Test(writing, names_suit_the_fourth_edition_of_xml) {
    expect_output((JobSpec){.table = "id,€,größe,名前,a🌲,ሀ2\n7,1,2,3,4,5\n"}, SLICE("<k>7</k>"),
                  SLICE("<k _=\"1\" größe=\"2\" 名前=\"3\" a_=\"4\" _2=\"5\">7</k>"));
    expect_refusal((JobSpec){.lookup = RENAMED("price€")}, "expat and Java");
}

Test(writing, two_keys_of_one_element) {
    JobSpec spec = {.lookup = TARGET("//k/@*") "<onExisting>replace</onExisting>"};
    expect_output(spec, SLICE("<k a='9' b='8'/>"), SLICE("<k name=\"Elm\" a='9' b='8'/>"));
    expect_rejection(spec, SLICE("<k a='7' b='8'/>"), 1, "two keys");
}

Test(writing, only_an_attribute_of_the_target_itself_counts_as_read) {
    expect_refusal((JobSpec){.lookup = TARGET("//k/@name")}, "onExisting");
    expect_refusal((JobSpec){.lookup = TARGET("//*[@name]/k")}, "onExisting");
    expect_output((JobSpec){.lookup = TARGET("/d[@name='x']/k")}, SLICE("<d name='x'><k>7</k></d>"),
                  SLICE("<d name='x'><k name=\"Oak\">7</k></d>"));
}

Test(writing, names_that_collide) {
    expect_refusal((JobSpec){.table = "id,a b,a_b\n7,1,2\n"}, "a_b");
    expect_refusal((JobSpec){"id,name,n\n7,1,2\n", .lookup = RENAMED("n")},
                   "both be written as 'n'");
    expect_refusal((JobSpec){"id,name,n\n7,1,2\n",
                             .lookup = RENAMED("m") "<valueMap><column label='n'/></valueMap>"},
                   "valueMap");
}

Test(writing, stages_act_as_a_pipe) {
    JobSpec sharing = {.config =
                           "<components>" STAGE(RENAMED("a")) STAGE(RENAMED("b")) "</components>"};
    expect_output(sharing, SLICE("<k a=''>7</k>"), SLICE("<k b=\"Oak\" a=\"Oak\">7</k>"));
    expect_output(sharing, SLICE("<k>7</k>"), SLICE("<k b=\"Oak\" a=\"Oak\">7</k>"));
    JobSpec chained = {"id,name\n7,8\n8,Elm\n", .config = "<components>" STAGE(RENAMED("a"))
                                                    STAGE(TARGET("//@a")) "</components>"};
    expect_output(chained, SLICE("<k>7</k>"), SLICE("<k name=\"Elm\" a=\"8\">7</k>"));
}

Test(writing, warnings_about_targets) {
    expect_warning((JobSpec){.lookup = TARGET("/d/k")}, SLICE("<r><d><p:K/><p:K/></d><k/></r>"),
                   "are at /r/d/p:K /r/k\n");
    expect_warning((JobSpec){0}, SLICE("<!DOCTYPE d [<!ENTITY e '<k>7</k>'>]><d>&e;&e;</d>"),
                   "entity");
    expect_warning((JobSpec){0}, SLICE("<k> id </k>"), "no header");
}

#include "support/job.h"

#define RENAMED(name) TARGET("//k") "<metadataMap><map from='name' to='" name "'/></metadataMap>"
#define STAGE(elements)                                                                            \
    "<component><fileName>${table}</fileName><hasColumnLabels>true</hasColumnLabels>" elements     \
    "</component>"

Test(writing, existing_attributes) {
    Slice document = SLICE("<d>\n<k a='name' name = 'old'>7</k></d>");
    expect_output((JobSpec){0}, document, SLICE("<d>\n<k a='name' name = \"Oak\">7</k></d>"));
    expect_output((JobSpec){.lookup = TARGET("//k") "<onExisting>keep</onExisting>"}, document,
                  document);
    expect_rejection((JobSpec){.lookup = TARGET("//k") "<onExisting>fail</onExisting>"}, document,
                     2, "onExisting");
    expect_warning((JobSpec){0}, SLICE("<d><k name='a'>7</k><k name='b'>7</k></d>"), "name='a'");
    expect_warning((JobSpec){0}, SLICE("<k name='&#79;ak'>7</k>"), NULL);
}

Test(writing, a_default_from_the_dtd_is_not_an_existing_attribute) {
    expect_output((JobSpec){.lookup = TARGET("//k") "<onExisting>fail</onExisting>"},
                  SLICE("<!DOCTYPE k [<!ATTLIST k name CDATA 'x'>]><k>7</k>"),
                  SLICE("<!DOCTYPE k [<!ATTLIST k name CDATA 'x'>]><k name=\"Oak\">7</k>"));
}

Test(writing, prefixes_must_be_in_scope) {
    expect_output((JobSpec){.lookup = RENAMED("p:n")}, SLICE("<d xmlns:p='u'><k>7</k></d>"),
                  SLICE("<d xmlns:p='u'><k p:n=\"Oak\">7</k></d>"));
    expect_output((JobSpec){.lookup = RENAMED("xml:lang")}, SLICE("<k>7</k>"),
                  SLICE("<k xml:lang=\"Oak\">7</k>"));
    expect_rejection((JobSpec){.lookup = RENAMED("p:n")},
                     SLICE("<d><e xmlns:p='u'/>\n<k>7</k></d>"), 2, "prefix 'p'");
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

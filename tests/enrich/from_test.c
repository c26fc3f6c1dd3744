/* Keys that keyColumn's `from` selects, and what is said of keys that find nothing. */
#include "support/job.h"

static void expect_names(const char *from, const char *before, const char *after,
                         const char *names) {
    Buffer lookup = {0}, document = {0}, output = {0};
    buffer_format(&lookup, TARGET("//k") "<keyColumn from=\"%s\"/>", from);
    buffer_format(&document, "%s<k%s", before, after);
    buffer_format(&output, "%s<k name=\"%s\"%s", before, names, after);
    expect_output((JobSpec){"id,name\n7,Oak\n8,Elm\n5012345678900,Pen\nn0.000001,Tiny\n-0.3,Sum\n",
                            .lookup = buffer_text(&lookup)},
                  buffer_slice(&document), buffer_slice(&output));
    buffer_free(&lookup);
    buffer_free(&document);
    buffer_free(&output);
}

Test(from, each_node_below_the_target_is_a_key) {
    expect_names("r", "", "><r>8</r><r/><r>9</r><r> 7 </r></k>", "Elm;Oak");
    expect_names("@b | @a | r | r", "", " a='7' b='8'><r>7</r></k>", "Oak;Elm;Oak");
    expect_names(".//a//r/@*", "", "><a><a><r x='7' y='8'/></a></a></k>", "Oak;Elm");
    expect_names("r[. != 9]", "", "><r>8</r><r>9</r><r>7</r></k>", "Elm;Oak");
    expect_names("text()", "", ">7<br/>8<br/> </k>", "Oak;Elm");
    expect_names("r[1]", "", "><r>8</r><r>7</r></k>", "Elm");
}

Test(from, a_node_that_misses_is_a_miss) {
    expect_rejection(
        (JobSpec){.lookup = TARGET("//k") "<keyColumn from='r'/><onMiss>fail</onMiss>"},
        SLICE("<k><r>7</r><r>9</r></k>"), 1, "'9'");
}

Test(from, a_path_that_leaves_the_target_takes_its_first_node) {
    static const char *const cases[][3] = {
        {"../s", "<d><s>7</s><s>7 </s><s>8</s><k/></d>", "both '7' and '8'"},
        {"../s", "<d><s>7</s><s>7 </s><k/></d>", NULL},
        {"ancestor::*/@s", "<d s='7'><e s='8'><e s='7'><k/></e></e></d>", "both '7' and '8'"},
        {"ancestor::*/@s", "<d s='7'><e s='7'><k/></e></d>", NULL}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer lookup = {0};
        buffer_format(&lookup, TARGET("//k") "<keyColumn from='%s'/>", cases[i][0]);
        expect_warning((JobSpec){.lookup = buffer_text(&lookup)}, slice_of(cases[i][1]),
                       cases[i][2]);
        buffer_free(&lookup);
    }
    expect_names("../s", "<d><s>7</s><s>8</s>", "/></d>", "Oak");
}

Test(from, a_number_has_no_exponent) {
    expect_names("@a * 100", "", " a='50123456789'/>", "Pen");
    expect_names("concat('n', @a div 1000000)", "", " a='1'/>", "Tiny");
    expect_names("substring(number(.) * 10, 1, 13)", "", ">5012345678900</k>", "Pen");
    expect_names("-0.1 - @a", "", " a='0.2'/>", "Sum");
    expect_output((JobSpec){.lookup = TARGET("//k[string(@n + 0) = '3000000000']")},
                  SLICE("<k n='3000000000'>7</k>"), SLICE("<k name=\"Oak\" n='3000000000'>7</k>"));
}

Test(from, a_function_of_unknown_text_drops_no_record) {
#define DROPPING(from)                                                                             \
    TARGET("/d/k")                                                                                 \
    "<keyColumn from=\"" from "\"/><onMiss>drop</onMiss><recordElement>/d/k</recordElement>"
#define DOCTYPE "<!DOCTYPE d SYSTEM 'x'>"
    static const char *const lookups[] = {DROPPING("number()"), DROPPING("s * 1"),
                                          DROPPING("substring-before(s, '-')")};
    for (size_t i = 0; i < COUNT_OF(lookups); i++)
        expect_rejection((JobSpec){.lookup = lookups[i]},
                         SLICE(DOCTYPE "<d><k><s>7&sep;1</s></k></d>"), 1, "cannot tell");
    expect_output((JobSpec){.lookup = lookups[2]},
                  SLICE(DOCTYPE "<d><k><s>7-&sep;</s></k><k><s>7</s>&sep;</k></d>"),
                  SLICE(DOCTYPE "<d><k name=\"Oak\"><s>7-&sep;</s></k></d>"));
#undef DOCTYPE
#undef DROPPING
}

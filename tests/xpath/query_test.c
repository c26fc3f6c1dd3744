#include "xpath/query.h"

#include "support/job.h"
#include "support/xpath_oracle.h"

#include <criterion/criterion.h>

static bool compile(Query *query, const char *target, const char *part, Error *error) {
    static const Pairs none = {0};
    SettingList targets = {&(Setting){.text = target}, 1, 1},
                parts = {&(Setting){.text = part}, 1, 1};
    return query_compile(query, &(QuerySpec){&targets, &parts, &none, .whole_tree = false}, error);
}

Test(query, says_what_it_holds) {
    static const char *const cases[][3] = {
        {"/a//b[@x='1' or not(@y)][2]/@z", ".", "one start tag"},
        {"//*[local-name()='a']", "b//c[2]/@x | d", "one target"},
        {"//a", "../../@x", "with what it is tested on"},
        {"//a[b > 1]", "preceding-sibling::h[1]", "with what it is tested on"},
        {"/feed/doc[price > 500]/sku", ".", "the end of /feed/doc"},
        {"/feed/doc/sku[../price > 500]", ".", "the end of /feed/doc"},
        {"//doc/sku[last()]", ".", "the end of //doc"},
        {"//doc//sku", "ancestor::doc/price", "the end of //doc"},
        {"//sku[../price]", ".", "the end of an element around it"},
        {"//sku", "//currency", "the end of the document"},
        {"/feed/sku[. = ../code]", ".", "and each earlier /feed/code that may matter again"},
        {"/feed/doc[preceding::a]", ".", "the document"},
        {"(//a)[1]", ".", "the document"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Query query = {0};
        Error error;
        cr_assert(compile(&query, cases[i][0], cases[i][1], &error), "%s", error.message);
        Buffer held = {0};
        query_describe_held(&query, &held);
        const char *text = buffer_text(&held);
        cr_expect_str_eq(text + held.size - smaller(held.size, strlen(cases[i][2])), cases[i][2],
                         "%s: %s", cases[i][0], text);
        cr_expect_eq(query.scope == SCOPE_DOCUMENT, strcmp(cases[i][2], "the document") == 0);
        buffer_free(&held);
        query_free(&query);
    }
}

Test(query, results_are_those_of_libxml2) {
    enum { CASES = 4000 };
    Dice dice = {{18, 1, 77}};
    Buffer why = {0};
    size_t matches = 0;
    for (size_t i = 0; i < CASES; i++)
        cr_assert(xpath_case_agrees(&dice, &matches, &why), "%s", buffer_text(&why));
    cr_expect_gt(matches, CASES);
}

Test(query, faults_are_found_before_any_document) {
    static const char *const cases[][2] = {
        {"//a[", "expected a name"},
        {"//a[@b='c]", "quote"},
        {"//a]", "unexpected"},
        {"//a/", "at its end"},
        {"//a[matches(.)]", "no such"},
        {"//a[not()]", "arguments"},
        {"//a[$x]", "variables"},
        {"kid::a", "axis"},
        {"count(//a)", "a value"},
        {"//a | 'b'", "only nodes"},
        {"//a[count(1)]", "takes nodes"},
        {"//a/text()", "last step"},
        {"@id", "no element"},
        {"/", "no element"},
        {"//a/name()", "cannot be a step"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Query query = {0};
        Error error;
        cr_assert_not(compile(&query, cases[i][0], ".", &error), "%s", cases[i][0]);
        cr_expect(strstr(error.message, cases[i][1]), "%s", error.message);
        query_free(&query);
    }
}

Test(query, names_that_only_the_fifth_edition_allows) {
    expect_output(
        (JobSpec){.lookup = "<namespace prefix='q' uri='u'/>" TARGET("//q:\u037F[last()]/@\u037F")},
        SLICE("<p:\u037F xmlns:p='u' \u037F='7'/>"),
        SLICE("<p:\u037F name=\"Oak\" xmlns:p='u' \u037F='7'/>"));
}

Test(query, nested_targets_share_their_text_and_its_white_space) {
    Buffer document = {0}, output = {0};
    const char *form = "<k%s>%300s<k%s><k/>%300s7<k%s>%300s</k></k>%300s</k>";
    buffer_format(&document, form, "", "", "", "", "", "", "");
    buffer_format(&output, form, " name=\"Oak\"", "", " name=\"Oak\"", "", "", "", "");
    expect_output((JobSpec){0}, buffer_slice(&document), buffer_slice(&output));
    buffer_free(&document);
    buffer_free(&output);
}

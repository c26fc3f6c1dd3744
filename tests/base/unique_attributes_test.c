#include "support/job.h"

#define XML_URI "'http://www.w3.org/XML/1998/namespace'"

static const JobSpec plain = {0};

/* Each version of libxml2 lets some of these through. */
static const struct {
    const char *attributes, *says;
} repeats[] = {
    {"a:x='1' a:x='2'", "'a:x' stands twice"},
    {"a:x = 'a:y=' b:x='' z='>'\ta:x\t=\t''", "'a:x' stands twice"},
    {"xmlns:a='u' a:x='1' a:x='2'", "'a:x' stands twice"},
    {"xmlns:a='u' xmlns:b='u' a:x='1' b:x='2' b:x='3'", "'b:x' stands twice"},
    {"xmlns:a='u' xmlns:a='v'", "'xmlns:a' stands twice"},
    {"xmlns:a='' xmlns:a=''", "'xmlns:a' stands twice"},
    {"xmlns:a='u' xmlns:a=''", "'xmlns:a' stands twice"},
    {"xmlns:xmlns='u' xmlns:xmlns='u'", "'xmlns:xmlns' stands twice"},
    {"xmlns='http://www.w3.org/2000/xmlns/' xmlns='u'", "'xmlns' stands twice"},
    {"xmlns:xml=" XML_URI " xmlns:xml=" XML_URI, "'xmlns:xml' stands twice"},
};

static Slice around(Buffer *out, const char *before, const char *attributes, const char *after) {
    buffer_clear(out);
    buffer_format(out, "%s<k %s/>%s", before, attributes, after);
    return buffer_slice(out);
}

Test(unique_attributes, a_repeated_name_fails_the_document) {
    static const char *const places[][2] = {
        {"\n", ""}, {"<d><k>7</k>\n", "</d>"}, {"<!DOCTYPE d [<!ENTITY e \"", "\">]>\n<d>&e;</d>"}};
    Buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(repeats); i++)
        for (size_t j = 0; j < COUNT_OF(places); j++)
            expect_rejection(plain,
                             around(&text, places[j][0], repeats[i].attributes, places[j][1]), 2,
                             repeats[i].says);
    buffer_free(&text);
}

Test(unique_attributes, a_repeated_name_fails_a_configuration) {
    Buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(repeats); i++) {
        Slice config = around(&text, "<component>", repeats[i].attributes, "</component>");
        expect_refusal((JobSpec){.config = config.data}, repeats[i].says);
    }
    buffer_free(&text);
}

Test(unique_attributes, a_repeat_is_found_in_a_long_tag) {
    Buffer text = {0};
    buffer_add_text(&text, "<k a:x=''");
    for (int i = 0; i < 200; i++)
        buffer_format(&text, " a:x%d='%100s'", i, "");
    buffer_add_text(&text, " a:x=''/>");
    expect_rejection(plain, buffer_slice(&text), 1, "'a:x' stands twice");
    buffer_free(&text);
}

Test(unique_attributes, names_that_differ_as_written_pass) {
    static const char *const documents[] = {
        "<d a:x='1' b:x='2' x='3' a:xx='4'/>",
        "<d xmlns:a='u' xmlns:b='u' a:x='1' b:x='2'/>",
        "<d a:x=\" a:x='1' \" y=' a:x=\"2\" '><e a:x='1'/></d>",
        "<d xmlns:a='' xmlns:b='' xmlns:xml='http://www.w3.org/XML/1998/namespace'/>",
        "<!DOCTYPE d [<!ATTLIST d a:x CDATA 'default'>]><d a:x='1'/>",
    };
    for (size_t i = 0; i < COUNT_OF(documents); i++)
        expect_output(plain, slice_of(documents[i]), slice_of(documents[i]));
}

#include "support/job.h"

#define TABLE "id,name\n7,Oak\n7,Elm\n8,Ash\n9,é\n9,€\n"
#define REPEAT(record) "<onMultiple>repeat</onMultiple><recordElement>" record "</recordElement>"

Test(repeater, copies_have_the_leading_space) {
    expect_output((JobSpec){TABLE, .lookup = TARGET("//k") REPEAT("//r")},
                  SLICE("<d>a\n\t <r><k>7</k></r>\n<r><k>8</k></r><r><k>7</k></r><r/></d>"),
                  SLICE("<d>a\n\t <r><k name=\"Oak\">7</k></r>\n\t <r><k name=\"Elm\">7</k></r>\n"
                        "<r><k name=\"Ash\">8</k></r><r><k name=\"Oak\">7</k></r>"
                        "<r><k name=\"Elm\">7</k></r><r/></d>"));
}

Test(repeater, several_keys_give_every_combination) {
    expect_output((JobSpec){TABLE, .lookup = TARGET("//k") REPEAT("//r") "<writeAs>text</writeAs>"},
                  SLICE("<d><r><k>7</k><k>0</k><r><k>9</k></r></r></d>"),
                  SLICE("<d><r><k>Oak</k><k>0</k><r><k>é</k></r></r>"
                        "<r><k>Oak</k><k>0</k><r><k>€</k></r></r>"
                        "<r><k>Elm</k><k>0</k><r><k>é</k></r></r>"
                        "<r><k>Elm</k><k>0</k><r><k>€</k></r></r></d>"));
    expect_output(
        (JobSpec){TABLE, .lookup = TARGET("//k") REPEAT("//k") "<writeAs>text</writeAs>"
                                                               "<keyColumn pattern='\\d'/>"},
        SLICE("<d><k>8, 0, 7</k></d>"), SLICE("<d><k>Ash, 0, Oak</k><k>Ash, 0, Elm</k></d>"));
}

#define OTHER_MARKUP "<!--c--><?p i?><![CDATA[<]]>&e;<p:e xmlns=\"\" p:a=\"&e;\"/></r>"
#define OPENING "<!DOCTYPE d [<!ENTITY e 'x'>]><d xmlns:p='v'>"

Test(repeater, a_copy_has_all_the_markup) {
    expect_output((JobSpec){TABLE, .lookup = TARGET("//r/@k") REPEAT("//r")},
                  SLICE(OPENING "<r xmlns='u' k='7'>" OTHER_MARKUP "</d>"),
                  SLICE(OPENING "<r name=\"Oak\" xmlns='u' k='7'>" OTHER_MARKUP
                                "<r name=\"Elm\" xmlns='u' k='7'>" OTHER_MARKUP "</d>"));
}

Test(repeater, elements_are_written_for_each_copy) {
    expect_output(
        (JobSpec){TABLE, .lookup = TARGET("//k") REPEAT("//k") "<writeAs>siblings</writeAs>"},
        SLICE("<d><k>7</k><k>7</k><name/></d>"),
        SLICE("<d><k>7</k><name>Oak</name><k>7</k><name>Elm</name>"
              "<k>7</k><name>Oak</name><k>7</k><name>Elm</name></d>"));
    expect_output((JobSpec){TABLE, .lookup = TARGET("//k/@id")
                                       REPEAT("//r") "<writeAs>children</writeAs>"
                                                     "<onExisting>replace</onExisting>"},
                  SLICE("<d><r><k id='7'><name>old</name></k><k id='8'/></r></d>"),
                  SLICE("<d><r><k id='7'><name>Oak</name></k><k id='8'><name>Ash</name></k></r>"
                        "<r><k id='7'><name>Elm</name></k><k id='8'><name>Ash</name></k></r></d>"));
}

#define LATIN "<?xml version='1.0' encoding='ISO-8859-1'?>"

Test(repeater, in_another_encoding) {
    expect_output((JobSpec){TABLE, .lookup = TARGET("//k") REPEAT("//r")},
                  SLICE(LATIN "<d><r>\xF8<k>9</k></r></d>"),
                  SLICE(LATIN "<d><r>\xF8<k name=\"\xE9\">9</k></r>"
                              "<r>\xF8<k name=\"&#8364;\">9</k></r></d>"));
}

Test(repeater, a_miss_removes_every_copy) {
    expect_output((JobSpec){TABLE, .lookup = TARGET("//k") REPEAT("//r") "<onMiss>drop</onMiss>"},
                  SLICE("<d><r><k>7</k><k>0</k></r><r><k>7</k></r><r><k>0</k></r></d>"),
                  SLICE("<d><r><k name=\"Oak\">7</k></r><r><k name=\"Elm\">7</k></r></d>"));
}

Test(repeater, what_cannot_be_repeated_fails) {
    JobSpec spec = {TABLE, .lookup = TARGET("//k") REPEAT("//r")};
    expect_output(spec, SLICE("<r><k>8</k></r>"), SLICE("<r><k name=\"Ash\">8</k></r>"));
    expect_rejection(spec, SLICE("\n<r><k>7</k></r>"), 2, "root element");
    expect_rejection(spec, SLICE("<d><k>8</k>\n<k>7</k></d>"), 2, "no recordElement");
    expect_refusal((JobSpec){.lookup = TARGET("//k") "<onMultiple>repeat</onMultiple>"},
                   "repeat needs a recordElement");
}

/* Lookups whose targets, keys or records are decided only after their start tags. */
#include "document/markup.h"
#include "support/job.h"
#include "support/xpath_grammar.h"

static void add_xpath(Dice *dice, void (*generate)(Dice *, Buffer *), Buffer *out) {
    Buffer xpath = {0};
    generate(dice, &xpath);
    markup_escape(out, buffer_slice(&xpath), IN_ATTRIBUTE, NULL);
    buffer_free(&xpath);
}

static void add_lookup(Dice *dice, Buffer *out) {
    buffer_add_text(out, "<targetElement>");
    if (roll(dice, 2))
        add_xpath(dice, grammar_add_target, out);
    else
        buffer_add_text(out, PICK(dice, "//k", "//a", "//*[@x]"));
    buffer_add_text(out, "</targetElement><keyColumn from=\"");
    if (roll(dice, 2))
        add_xpath(dice, grammar_add_part, out);
    else
        buffer_add_text(out, PICK(dice, ".", "string(.)", "@x", "string(..)"));
    /* The documents already have elements named b. */
    buffer_format(out,
                  "\">id</keyColumn><metadataMap><map from='name' to='b'/></metadataMap>"
                  "<onExisting>replace</onExisting>%s",
                  PICK(dice, "", "<writeAs>children</writeAs>", "<writeAs>children</writeAs>",
                       "<writeAs>siblings</writeAs>", "<writeAs>text</writeAs>"));
    if (roll(dice, 3) == 0)
        buffer_format(out, "<onMiss>%s</onMiss><recordElement>%s</recordElement>",
                      PICK(dice, "drop", "reject"),
                      PICK(dice, "/*[k]", "/*/*[k or @x]", "//*[not(b)]", "//*[../@x][last()]"));
}

Test(pending, any_pieces_give_what_a_tree_does) {
    Dice dice = {{18, 2, 3}};
    size_t changed = 0;
    for (size_t round = 0; round < 3000; round++) {
        Buffer lookup = {0}, document = {0};
        add_lookup(&dice, &lookup);
        grammar_add_document(&dice, &document);
        Job streamed, tree;
        bool opened = job_open(&streamed, (JobSpec){.lookup = buffer_text(&lookup)});
        job_open(&tree, (JobSpec){.lookup = buffer_text(&lookup), .options = {"engine", "tree"}});
        bool ok = opened && job_run(&tree, buffer_slice(&document), SIZE_MAX);
        cr_assert(!opened || job_run(&streamed, buffer_slice(&document), 1 + round % 9) == ok,
                  "%s\n%s", buffer_text(&lookup), buffer_text(&document));
        if (ok) {
            cr_assert_str_eq(buffer_text(&streamed.output), buffer_text(&tree.output),
                             "%s\n%s\n%s\n%s", lookup.data, buffer_text(&document),
                             streamed.output.data, tree.output.data);
            cr_assert_str_eq(buffer_text(&streamed.rejects), buffer_text(&tree.rejects));
            changed += !slice_equal(buffer_slice(&tree.output), buffer_slice(&document));
        }
        job_close(&streamed);
        job_close(&tree);
        buffer_free(&lookup);
        buffer_free(&document);
    }
    cr_expect_gt(changed, 500);
}

Test(pending, a_record_may_have_a_test_on_its_content) {
    expect_output((JobSpec){.lookup =
                                TARGET("//k") "<onMiss>drop</onMiss>"
                                              "<recordElement>//*[price > 1]</recordElement>"},
                  SLICE("<d><r><k>9</k><price>2</price></r><r><k>7</k><price>0</price></r></d>"),
                  SLICE("<d><r><k name=\"Oak\">7</k><price>0</price></r></d>"));
}

Test(pending, a_header_keeps_its_xml_base) {
    Buffer document = {0}, output = {0};
    for (size_t i = 0; i < 2; i++) {
        Buffer *out = i ? &output : &document;
        buffer_add_text(out, "<d><h xml:base='http://a.test/'><u>x</u></h>");
        for (size_t n = 0; n < 50; n++)
            buffer_format(out, "<k%s xml:base='http://b.test/%zu/'/>", i ? " name=\"A\"" : "", n);
        buffer_add_text(out, "</d>");
    }
    expect_output((JobSpec){.table = "id,name\nhttp://a.test/x,A\n",
                            .lookup = TARGET("//k") "<keyColumn type='url' from='../h/u'/>"},
                  buffer_slice(&document), buffer_slice(&output));
    buffer_free(&document);
    buffer_free(&output);
}

Test(pending, more_paths_than_a_node_has_bits) {
    Buffer lookup = {0};
    for (size_t i = 0; i < 100; i++)
        buffer_format(&lookup, "<targetElement>/d/r%zu[t]/k</targetElement>", i);
    expect_output((JobSpec){.lookup = buffer_text(&lookup)},
                  SLICE("<d><r1><k>7</k><t/></r1><r2><k>7</k></r2><r99><t/><k>8</k></r99>"
                        "<x><r1><k>7</k><t/></r1></x></d>"),
                  SLICE("<d><r1><k name=\"Oak\">7</k><t/></r1><r2><k>7</k></r2><r99><t/>"
                        "<k name=\"Elm\">8</k></r99><x><r1><k>7</k><t/></r1></x></d>"));
    buffer_free(&lookup);
}

Test(pending, ids_and_namespaces_are_seen) {
    expect_output((JobSpec){.lookup = TARGET("id(//@to)")},
                  SLICE("<d to='b c'><k xml:id='a'>7</k><k xml:id='b'>8</k></d>"),
                  SLICE("<d to='b c'><k xml:id='a'>7</k><k name=\"Elm\" xml:id='b'>8</k></d>"));
    expect_output((JobSpec){.lookup = TARGET("//k[namespace::p = 'u']")},
                  SLICE("<d><k>7</k><r xmlns:p='u'><k>8</k></r></d>"),
                  SLICE("<d><k>7</k><r xmlns:p='u'><k name=\"Elm\">8</k></r></d>"));
}

Test(pending, a_minus_sign_is_no_number) {
    expect_output((JobSpec){.lookup = TARGET("//k[@n < 1]")},
                  SLICE("<d><k n='-'>7</k><k n='-.5'>8</k></d>"),
                  SLICE("<d><k n='-'>7</k><k name=\"Elm\" n='-.5'>8</k></d>"));
}

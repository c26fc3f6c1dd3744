/* Templates, fragments and indentation. */
#include "support/generate.h"
#include "support/job.h"

#define BY_ID TARGET("//k/@id")
#define ALL "<onMultiple>all</onMultiple>"
#define EXISTING(policy) "<onExisting>" policy "</onExisting>"
#define FRAGMENT(markup) "<fragment>" markup "</fragment>"
#define INDENT(form) "<writeAs indent='true'>" form "</writeAs>"
#define TEMPLATE(text) "<valueMap><column name='t' template='" text "'/></valueMap>"

static const char table[] = "id,a,b\n7,1,x\n7,2,y\n8,3,\n9,,\n6,<é€>,{a}\n";

static void expect(const char *lookup, const char *document, const char *output) {
    expect_settled((JobSpec){table, .lookup = lookup}, document, output);
}

static void expect_refused(const char *lookup, const char *says) {
    expect_refusal((JobSpec){table, .lookup = lookup}, says);
}

Test(templates, cells_stay_text_and_empty_ones_write_nothing) {
    expect(BY_ID TEMPLATE("{{{id}}} {a} {b}"), "<k id='6'/>",
           "<k t=\"{6} &lt;é€&gt; {a}\" id='6'/>");
    expect(BY_ID TEMPLATE("{a} {b}"), "<d><k id='8'/><k id='9'/></d>",
           "<d><k t=\"3\" id='8'/><k id='9'/></d>");
    expect(BY_ID TEMPLATE("yes"), "<d><k id='9'/><k id='0'/></d>",
           "<d><k t=\"yes\" id='9'/><k id='0'/></d>");
}

Test(templates, each_row_has_its_own_value) {
    expect(BY_ID ALL TEMPLATE("{a}{b}"), "<k id='7'/>", "<k t=\"1x;2y\" id='7'/>");
    expect(BY_ID ALL TEMPLATE("{a}{b}") "<writeAs>children</writeAs>", "<k id='7'/>",
           "<k id='7'><t>1x</t><t>2y</t></k>");
    expect(TARGET("//k") TEMPLATE("{a}{b}") "<writeAs>text</writeAs><keyColumn pattern='[67]'/>",
           "<k>7, 6</k>", "<k>2y, &lt;é€&gt;{a}</k>");
}

Test(templates, beside_all_columns) {
    expect(BY_ID "<valueMap columns='all'><column name='t' template='{id}{a}' default='?'/>"
                 "<column label='b' default='-'/></valueMap>",
           "<d><k id='7'/><k id='0'/></d>",
           "<d><k a=\"2\" b=\"y\" t=\"72\" id='7'/><k b=\"-\" t=\"?\" id='0'/></d>");
}

Test(templates, mistakes) {
    expect_refused(BY_ID TEMPLATE("{a"), "write '{{' for a brace");
    expect_refused(BY_ID TEMPLATE("a}"), "write '}}' for a brace");
    expect_refused(BY_ID TEMPLATE("{}"), "belongs to no {column}");
    expect_refused(BY_ID TEMPLATE("{c}"), "'c'");
    expect_refused(BY_ID "<valueMap><column name='t'/></valueMap>", "both name and template");
    expect_refused(BY_ID "<valueMap><column name='1 t' template='x'/></valueMap>", "'1 t'");
}

#define PAIR FRAGMENT("<p n='{a}'><v>{b}</v></p>")
#define ONE "<p n=\"1\"><v>x</v></p>"
#define TWO "<p n=\"2\"><v>y</v></p>"
#define OTHER "<p n='0'><v>old</v></p>"

Test(fragments, are_written_for_each_row) {
    expect(BY_ID ALL PAIR, "<d><k id='7'/><k id='8'></k><k id='9'/></d>",
           "<d><k id='7'>" ONE TWO "</k><k id='8'><p n=\"3\"><v></v></p></k><k id='9'/></d>");
    expect(TARGET("//k") ALL PAIR, "<k>7</k>", "<k>7" ONE TWO "</k>");
    expect(TARGET("//k") ALL PAIR "<writeAs>siblings</writeAs>", "<d><k>7</k> <k>7</k></d>",
           "<d><k>7</k>" ONE TWO " <k>7</k>" ONE TWO "</d>");
}

Test(fragments, empty_cells_leave_no_stray_text) {
    expect(BY_ID FRAGMENT("<p c='{b} {a} {b}'><v>{b} EUR</v><w>{a} {b}</w><x> {a} </x></p>"),
           "<k id='8'/>", "<k id='8'><p c=\"3\"><v></v><w>3</w><x> 3 </x></p></k>");
    expect(BY_ID FRAGMENT("<p><i>{a}</i> {b} or <i>{a}</i></p>"), "<k id='8'/>",
           "<k id='8'><p><i>3</i>  or <i>3</i></p></k>");
}

Test(fragments, an_element_that_is_there_is_known_however_it_is_spelt) {
    const char *document = "<k id='7'><p  n='&#50;'>\n <!--c--><v><![CDATA[y]]></v>\n</p></k>";
    expect(BY_ID PAIR, document, document);
}

Test(fragments, on_existing) {
    const char *document = "<k id='7'>" OTHER "<z/></k>";
    expect(BY_ID ALL PAIR EXISTING("keep"), document, document);
    expect(BY_ID ALL PAIR EXISTING("append"), document, "<k id='7'>" OTHER "<z/>" ONE TWO "</k>");
    expect(BY_ID ALL PAIR EXISTING("replace"), document, "<k id='7'>" ONE TWO "<z/></k>");
    expect(BY_ID PAIR EXISTING("replace"), "<k id='7'>" OTHER OTHER "</k>",
           "<k id='7'>" TWO "</k>");
    expect(BY_ID PAIR, "<k id='7'><p/><z/></k>", "<k id='7'>" TWO "<z/></k>");
    expect_rejection((JobSpec){table, .lookup = BY_ID PAIR}, slice_of(document), 1,
                     "set onExisting");
    expect_rejection((JobSpec){table, .lookup = BY_ID PAIR EXISTING("fail")}, slice_of(document), 1,
                     "onExisting is fail");
    expect_rejection((JobSpec){table, .lookup = BY_ID PAIR EXISTING("replace")},
                     SLICE("<k id='7'><p><k id='8'/></p></k>"), 1, "would remove a target");
}

Test(fragments, fixed_parts_tell_their_elements_from_others) {
    expect(BY_ID FRAGMENT("<s><type>1</type><v>{b}</v></s><f n='b'>{b}</f>") EXISTING("replace"),
           "<k id='7'><s><type>2</type><v>o</v></s><s><type>1</type><v>o</v></s><f n='a'>o</f></k>",
           "<k id='7'><s><type>2</type><v>o</v></s><s><type>1</type><v>y</v></s><f n='a'>o</f>"
           "<f n=\"b\">y</f></k>");
}

Test(fragments, inner_attributes_and_flags_are_fixed_parts) {
    expect(BY_ID FRAGMENT("<party><id scheme='GLN'>{b}</id></party>") EXISTING("replace"),
           "<k id='7'><party scheme='GLN'><id scheme='VAT'>o</id></party>"
           "<party><id scheme='GLN'>o</id></party></k>",
           "<k id='7'><party scheme='GLN'><id scheme='VAT'>o</id></party>"
           "<party><id scheme=\"GLN\">y</id></party></k>");
    expect(BY_ID FRAGMENT("<s><main/><v>{b}</v></s>") EXISTING("replace"),
           "<k id='7'><s><v>o</v></s><s><main></main><v>o</v></s></k>",
           "<k id='7'><s><v>o</v></s><s><main/><v>y</v></s></k>");
    expect(BY_ID FRAGMENT("<p>{a}<br/>{b}</p>") EXISTING("replace"), "<k id='7'><p>o</p></k>",
           "<k id='7'><p>2<br/>y</p></k>");
}

#define NAMED_AS_TARGET ALL FRAGMENT("<k>{b}</k><n>{a}</n>")
#define BESIDE TARGET("//k") "<writeAs>siblings</writeAs>"
#define ADDED "<k>x</k><n>1</n><k>y</k><n>2</n>"

Test(fragments, new_elements_that_are_targets_are_not_added_again) {
    const char *document = "<d><k>7</k><k>0</k><k>7</k></d>";
    const char *output = "<d><k>7</k>" ADDED "<k>0</k><k>7</k>" ADDED "</d>";
    expect(BESIDE NAMED_AS_TARGET, document, output);
    expect(BESIDE NAMED_AS_TARGET EXISTING("replace"), document, output);
    expect(BESIDE NAMED_AS_TARGET EXISTING("append"), document, output);
    expect(BESIDE NAMED_AS_TARGET EXISTING("keep"), document, output);
    expect_rejection((JobSpec){table, .lookup = BESIDE NAMED_AS_TARGET EXISTING("fail")},
                     slice_of(output), 1, "onExisting is fail");
    expect(BESIDE ALL FRAGMENT("<n>{a}</n><k>{b}</k>") EXISTING("replace"), "<d><k>7</k></d>",
           "<d><k>7</k><n>1</n><k>x</k><n>2</n><k>y</k></d>");
    expect(BESIDE ALL FRAGMENT("<n/><k>{b}</k>") EXISTING("replace"), "<d><k>7</k></d>",
           "<d><k>7</k><n/><k>x</k><n/><k>y</k></d>");
    expect(BESIDE FRAGMENT("<k>{b}</k><n>{a}</n>"), "<d><k>7</k><k>0</k><n>2</n></d>",
           "<d><k>7</k><k>y</k><n>2</n><k>0</k><n>2</n></d>");
    expect(BY_ID FRAGMENT("<k id='{b}'/>"), "<k id='7'><k id='0'/></k>",
           "<k id='7'><k id='0'/><k id=\"y\"/></k>");
}

Test(fragments, defaults_and_templates) {
    expect(BY_ID FRAGMENT("<p>{t}</p>") "<valueMap><column name='t' template='{a}/{b}' "
                                        "default='none'/></valueMap>",
           "<d><k id='7'/><k id='0'/></d>",
           "<d><k id='7'><p>2/y</p></k><k id='0'><p>none</p></k></d>");
    expect(BY_ID FRAGMENT("<listed/>"), "<d><k id='9'/><k id='0'/></d>",
           "<d><k id='9'><listed/></k><k id='0'/></d>");
}

Test(fragments, namespaces) {
    const char *prefixed = BY_ID FRAGMENT("<q:p xmlns:q='u' q:n='{a}'/>");
    expect(prefixed, "<k id='8'/>", "<k id='8'><q:p xmlns:q=\"u\" q:n=\"3\"/></k>");
    expect(prefixed, "<k xmlns:q='u' id='8'/>", "<k xmlns:q='u' id='8'><q:p q:n=\"3\"/></k>");
    expect(BY_ID FRAGMENT("<q:p>{a}</q:p>") "<namespace prefix='q' uri='u'/>",
           "<k xmlns:r='u' id='8'/>", "<k xmlns:r='u' id='8'><r:p>3</r:p></k>");
    expect(BY_ID FRAGMENT("<p xmlns='v'><i>{a}</i></p>"), "<k id='8'><p>o</p></k>",
           "<k id='8'><p>o</p><p xmlns=\"v\"><i>3</i></p></k>");
    expect(BY_ID FRAGMENT("<p>{a}</p>"), "<k xmlns='u' id='8'/>",
           "<k xmlns='u' id='8'><p>3</p></k>");
    expect_rejection((JobSpec){table, .lookup = BY_ID FRAGMENT("<q:p>{a}</q:p>")},
                     SLICE("<k id='8'/>"), 1, "prefix 'q'");
}

#define LATIN "<?xml version='1.0' encoding='ISO-8859-1'?>"

Test(fragments, in_another_encoding) {
    expect(BY_ID FRAGMENT("<ø n='{a}'>{a}</ø>") INDENT(""), LATIN "<d>\r\n\t<k id='6'/>\r\n</d>",
           LATIN "<d>\r\n\t<k id='6'>\r\n\t\t<\xF8 n=\"&lt;\xE9&#8364;&gt;\">&lt;\xE9&#8364;&gt;"
                 "</\xF8>\r\n\t</k>\r\n</d>");
}

Test(fragments, the_configurations_layout_is_not_written) {
    expect(BY_ID FRAGMENT("\n <p>\n  <i>{a}</i> <i>of\n   {b}</i>\n </p>\n"), "<k id='7'/>",
           "<k id='7'><p><i>2</i> <i>of y</i></p></k>");
}

Test(fragments, mistakes) {
    expect_refused(BY_ID FRAGMENT("{a}<p/>"), "must be inside one");
    expect_refused(BY_ID FRAGMENT(""), "needs an element");
    expect_refused(BY_ID FRAGMENT("<p>{c}</p>"), "'c'");
    expect_refused(BY_ID FRAGMENT("<p xmlns='{a}'/>"), "xmlns cannot hold");
    expect_refused(BY_ID PAIR "<writeAs>text</writeAs>", "children or siblings");
    expect_refused(BY_ID PAIR "<writeAs element='e'>children</writeAs>", "its own elements");
    expect_refused(BY_ID PAIR TEMPLATE("x"), "has no {t}");
    expect_refused(BY_ID INDENT("attributes"), "children or siblings");
}

Test(indent, follows_the_neighbours) {
    expect(BY_ID INDENT("siblings"), "<d>\r\n\t<k id='7'/>\r\n</d>",
           "<d>\r\n\t<k id='7'/>\r\n\t<a>2</a>\r\n\t<b>y</b>\r\n</d>");
    expect(BY_ID INDENT("children"), "<d>\n <k id='8'>\n    <z/>\n </k>\n <k id='8'/>\n</d>",
           "<d>\n <k id='8'>\n    <z/>\n    <a>3</a>\n </k>\n <k id='8'>\n  <a>3</a>\n </k>\n</d>");
    expect(BY_ID "<writeAs indent='true' before='z'>children</writeAs>",
           "<k id='8'>\n\t<y/>\n\t<z/>\n</k>", "<k id='8'>\n\t<y/>\n\t<a>3</a>\n\t<z/>\n</k>");
    expect(BY_ID PAIR INDENT(""), "<k id='7'>\n   <z/>\n</k>",
           "<k id='7'>\n   <z/>\n   <p n=\"2\">\n      <v>y</v>\n   </p>\n</k>");
}

Test(indent, adds_no_space_to_text_or_to_a_single_line) {
    expect(BY_ID INDENT("children"), "<d><k id='8'/></d>", "<d><k id='8'><a>3</a></k></d>");
    expect(TARGET("//k") INDENT("children"), "<d>\n <k>8</k>\n</d>",
           "<d>\n <k>8<a>3</a></k>\n</d>");
    expect(BY_ID INDENT("siblings"), "<d>See\n <k id='8'/>\n</d>",
           "<d>See\n <k id='8'/><a>3</a>\n</d>");
    expect(BY_ID INDENT("siblings"), "<d>\n <k id='8'/>s</d>", "<d>\n <k id='8'/><a>3</a>s</d>");
    expect(BY_ID INDENT("siblings"), "<d xml:space='preserve'>\n <k id='8'/>\n</d>",
           "<d xml:space='preserve'>\n <k id='8'/><a>3</a>\n</d>");
}

Test(indent, a_removed_element_takes_its_line) {
    expect(BY_ID INDENT("children") EXISTING("replace"),
           "<k id='8'>\n <a>0</a>\n <a>1</a>\n <b>2</b>\n</k>", "<k id='8'>\n <a>3</a>\n</k>");
}

Test(indent, in_repeated_records) {
    expect_output((JobSpec){table, .lookup = BY_ID FRAGMENT("<p><v>{b}</v></p>")
                                       INDENT("") "<onMultiple>repeat</onMultiple>"
                                                  "<recordElement>//k</recordElement>"},
                  SLICE("<d>\n <k id='7'/>\n</d>"),
                  SLICE("<d>\n <k id='7'>\n  <p>\n   <v>x</v>\n  </p>\n </k>"
                        "\n <k id='7'>\n  <p>\n   <v>y</v>\n  </p>\n </k>\n</d>"));
}

static void add_content(Dice *dice, size_t depth, Buffer *out) {
    for (size_t count = roll(dice, 4); count--;) {
        buffer_add_text(out, PICK(dice, "", "\n", "\n ", "\n  ", "\n\t", " ", "\n\n  "));
        if (depth == 3 || roll(dice, 2)) {
            buffer_add_text(out, PICK(dice, "<k id='7'/>", "<k id='8'/>", "<z/>", "<a/>", "<p/>",
                                      "<a>0</a>", OTHER, ONE, "t", "<!--c-->", "<![CDATA[ ]]>"));
            continue;
        }
        const char *name = PICK(dice, "k", "z");
        buffer_format(out, "<%s id='%s'>", name, PICK(dice, "7", "8", "9", "0"));
        add_content(dice, depth + 1, out);
        buffer_format(out, "%s</%s>", PICK(dice, "", "\n", "\n "), name);
    }
}

Test(indent, random_documents_give_one_result_that_a_second_run_keeps) {
    Dice dice = {{17}};
    for (int i = 0; i < 300; i++) {
        Buffer lookup = {0}, document = {0};
        buffer_format(&lookup, BY_ID "%s%s<onExisting>%s</onExisting>%s", PICK(&dice, "", ALL),
                      PICK(&dice, "", PAIR, FRAGMENT("<a>{a}</a><p><v>{b}</v></p>")),
                      PICK(&dice, "replace", "keep", "append"),
                      PICK(&dice, INDENT("children"), INDENT("siblings"),
                           "<writeAs indent='true' before='z'>children</writeAs>"));
        buffer_add_text(&document, "<d>");
        add_content(&dice, 0, &document);
        buffer_add_text(&document, "\n</d>");
        JobSpec spec = {table, .lookup = buffer_text(&lookup)};
        Job job;
        cr_assert(job_open(&job, spec) && job_run(&job, buffer_slice(&document), SIZE_MAX), "%s",
                  job.error.message);
        expect_settled(spec, buffer_text(&document), buffer_text(&job.output));
        job_close(&job);
        buffer_free(&lookup);
        buffer_free(&document);
    }
}

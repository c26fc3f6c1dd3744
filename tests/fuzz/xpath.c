/* Fuzzes XPath. An input is a target's XPath, a key's and a document, with a line end after each of
 * the first two. The engine auto, fed a few bytes at a time, must give what a tree of the whole
 * document does. The input also seeds a generated case, which is held against libxml2. */
#include "fuzz_support.h"
#include "support/xpath_oracle.h"

#include <stdio.h>

static const char config[] =
    "<component><rows>7,a\n8,b\n78,c\n1,d\n2,e\ntrue,f</rows><namespace prefix='q' uri='urn:1'/>"
    "<onExisting>replace</onExisting><keyColumn from='${from}'/>"
    "<targetElement>${target}</targetElement></component>";

static const char document[] =
    "<d x='1' xmlns:p='urn:1'><a x='7'><k>7</k><!--8--><k y='8'>8</k></a>"
    "<a><a y='2'><p:k p:x='7'>7<b/>8</p:k></a><k xmlns='urn:1'>1</k></a><b x='8'/></d>";

static Slice take_line(Slice *rest, Slice otherwise) {
    const char *end = memchr(rest->data, '\n', rest->size);
    Slice line = end ? slice_between(rest->data, end) : *rest;
    *rest = slice_from(*rest, line.size + (end != NULL));
    return line.size ? line : otherwise;
}

static void check_generated_case(Slice input) {
    Dice dice = {0};
    for (size_t i = 0; i < input.size; i++)
        dice.state[i % 3] = (unsigned short)(dice.state[i % 3] * 31 + (unsigned char)input.data[i]);
    Buffer why = {0};
    size_t matches = 0;
    bool agrees = xpath_case_agrees(&dice, &matches, &why);
    require(agrees, buffer_text(&why));
    buffer_free(&why);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Slice rest = {(const char *)data, size};
    check_generated_case(rest);
    /* Each predicate in another multiplies the work, as XPath allows. */
    if (slice_count(rest, '[') > 4)
        return 0;
    Slice target = take_line(&rest, SLICE("//k")), from = take_line(&rest, SLICE("."));
    Slice text = rest.size ? rest : slice_of(document);
    char properties[2][256];
    snprintf(properties[0], sizeof *properties, "target=%.*s", SHOWN(target));
    snprintf(properties[1], sizeof *properties, "from=%.*s", SHOWN(from));
    Buffer outputs[2] = {0};
    bool accepted[2];
    for (size_t i = 0; i < 2; i++) {
        xmlenrich_stage *stage = open_stage(
            config, (const char *[]){"property", properties[0], "property", properties[1], "engine",
                                     i ? "tree" : "auto", NULL});
        accepted[i] = stage && enrich_in_pieces(stage, text, i ? SIZE_MAX : 3, &outputs[i]);
        xmlenrich_close(stage);
    }
    require(accepted[0] == accepted[1], "both accept or both refuse");
    require(!accepted[0] || slice_equal(buffer_slice(&outputs[0]), buffer_slice(&outputs[1])),
            "the outputs agree");
    buffer_free(&outputs[0]);
    buffer_free(&outputs[1]);
    return 0;
}

/* Fuzzes XPath. An input is a target's XPath and, after a line end, a key's. The engine auto, which
 * streams or builds small trees, must give what a tree of the whole document does. */
#include "fuzz_support.h"

#include <stdio.h>

static const char config[] =
    "<component><rows>7,a\n8,b\n78,c\n1,d\n2,e\ntrue,f</rows><namespace prefix='q' uri='urn:1'/>"
    "<onExisting>replace</onExisting><keyColumn from='${from}'/>"
    "<targetElement>${target}</targetElement></component>";

static const char document[] =
    "<d x='1' xmlns:p='urn:1'><a x='7'><k>7</k><!--8--><k y='8'>8</k></a>"
    "<a><a y='2'><p:k p:x='7'>7<b/>8</p:k></a><k xmlns='urn:1'>1</k></a><b x='8'/></d>";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data, *split = memchr(text, '\n', size);
    Slice target = {text, split ? (size_t)(split - text) : size};
    Slice from = split ? slice_between(split + 1, text + size) : SLICE(".");
    /* Each predicate in another multiplies the work, as XPath allows. */
    if (slice_count((Slice){text, size}, '[') > 4)
        return 0;
    char properties[2][256];
    snprintf(properties[0], sizeof *properties, "target=%.*s", SHOWN(target));
    snprintf(properties[1], sizeof *properties, "from=%.*s", SHOWN(from));
    Buffer outputs[2] = {0};
    bool accepted[2];
    for (size_t i = 0; i < 2; i++) {
        xmlenrich_stage *stage = open_stage(
            config, (const char *[]){"property", properties[0], "property", properties[1], "engine",
                                     i ? "tree" : "auto", NULL});
        accepted[i] = stage && enrich_in_pieces(stage, slice_of(document), SIZE_MAX, &outputs[i]);
        xmlenrich_close(stage);
    }
    require(accepted[0] == accepted[1], "both accept or both refuse");
    require(!accepted[0] || slice_equal(buffer_slice(&outputs[0]), buffer_slice(&outputs[1])),
            "the outputs agree");
    buffer_free(&outputs[0]);
    buffer_free(&outputs[1]);
    return 0;
}

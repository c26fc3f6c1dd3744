#include "support/html_differ.h"

#include "base/buffer.h"
#include "xmlenrich.h"

#include <stdlib.h>

#define LOOKUP(elements) "<component><rows>7,9\n8,9</rows>" elements "</component>"
#define EVERY_TARGET "<valueMap><column label='column2' default='9'/></valueMap>"
#define AS_ZZ                                                                                      \
    "<metadataMap><map from='column2' to='zz'/></metadataMap><onExisting>keep</onExisting>"
#define INDENTED(form)                                                                             \
    "<writeAs indent='true'>" form "</writeAs><onExisting>replace</onExisting>"                    \
    "<fragment><zz n='{column2}'><yy>{column2}</yy></zz></fragment>"
#define ADDED " zz=\"9\""

typedef enum { ADDS_ATTRIBUTE, CHANGES_ATTRIBUTE, ADDS_ELEMENT, CHANGES_CONTENT } Effect;

/* A pattern's replacement shows how the value around it was decoded. */
static const struct {
    Effect effect;
    const char *config;
} lookups[] = {
    {ADDS_ATTRIBUTE, LOOKUP("<targetElement>//a/@href</targetElement>" AS_ZZ EVERY_TARGET)},
    {ADDS_ATTRIBUTE, LOOKUP("<targetElement>//@x</targetElement>" AS_ZZ EVERY_TARGET)},
    {ADDS_ATTRIBUTE,
     LOOKUP("<targetElement>//img | //k[not(@y='8')] | //option | //title | //script"
            "</targetElement><keyColumn from='@x'/>" AS_ZZ EVERY_TARGET)},
    {CHANGES_ATTRIBUTE, LOOKUP("<targetElement>//a/@href | //*[@y]/@x</targetElement>"
                               "<keyColumn pattern='7'/><writeAs>text</writeAs>")},
    {CHANGES_ATTRIBUTE,
     LOOKUP("<targetElement>//a/@href</targetElement><onExisting>append"
            "</onExisting><metadataMap><map from='column2' to='X'/></metadataMap>")},
    {ADDS_ELEMENT, LOOKUP("<targetElement>//*[@x]</targetElement><keyColumn from='@x'/>"
                          "<writeAs>children</writeAs>" AS_ZZ)},
    {ADDS_ELEMENT, LOOKUP("<targetElement>//*[@x]</targetElement><keyColumn from='@x'/>"
                          "<writeAs>siblings</writeAs>" AS_ZZ)},
    {ADDS_ELEMENT, LOOKUP("<targetElement>//*/@x</targetElement>" INDENTED("children"))},
    {ADDS_ELEMENT, LOOKUP("<targetElement>//*/@x</targetElement>" INDENTED("siblings"))},
    {CHANGES_CONTENT, LOOKUP("<targetElement>//*[not(*)]</targetElement><keyColumn pattern='7'/>"
                             "<writeAs>text</writeAs>")},
    {CHANGES_CONTENT, LOOKUP("<targetElement>//*/@x</targetElement><onMiss>drop</onMiss>"
                             "<recordElement>//*[@x]</recordElement>" AS_ZZ)},
};

typedef struct {
    char *bytes; /* NULL if the page was refused */
    size_t size;
    xmlenrich_error error;
} Result;

static Result enrich(size_t lookup, bool only_gumbo, Slice page) {
    static xmlenrich_stage *stages[COUNT_OF(lookups)][2];
    xmlenrich_stage **stage = &stages[lookup][only_gumbo];
    if (!*stage) {
        xmlenrich_options *options = xmlenrich_options_new();
        xmlenrich_options_add_text(options, lookups[lookup].config, NULL, NULL);
        xmlenrich_options_set(options, "format", "html", NULL);
        xmlenrich_options_set(options, "input-encoding", "UTF-8", NULL);
        xmlenrich_options_set(options, "engine", only_gumbo ? "libxml2" : "auto", NULL);
        *stage = xmlenrich_open(options, NULL);
        xmlenrich_options_free(options);
    }
    if (!*stage)
        abort();
    Result result = {0};
    result.bytes = xmlenrich_enrich(*stage, page.data, page.size, &result.size, &result.error);
    return result;
}

static Slice output_of(const Result *result) {
    return (Slice){result->bytes, result->size};
}

static bool only_adds(Slice page, Slice output) {
    if (slice_find(page, SLICE("zz")))
        return true;
    for (const char *at; (at = slice_find(output, SLICE(ADDED)));) {
        Slice before = slice_between(output.data, at);
        if (!slice_starts(page, before))
            return false;
        page = slice_from(page, before.size);
        output = slice_from(output, before.size + strlen(ADDED));
    }
    return slice_equal(page, output);
}

static const char *compare(Effect effect, Slice page, const Result *first, const Result *second) {
    if (!first->bytes)
        return first->error.code == XMLENRICH_ERROR_MEMORY ? "it is said to take all memory" : NULL;
    if (effect == ADDS_ATTRIBUTE && !only_adds(page, output_of(first)))
        return "other bytes changed";
    if (effect == CHANGES_CONTENT ||
        (second->bytes && slice_equal(output_of(first), output_of(second))))
        return NULL;
    return effect == ADDS_ELEMENT ? "a second run changes it" : "the tag scanner and gumbo differ";
}

const char *html_fault(Slice page, unsigned choice) {
    size_t lookup = choice % COUNT_OF(lookups);
    Effect effect = lookups[lookup].effect;
    Result first = enrich(lookup, true, page), second = {0};
    if (first.bytes && effect != CHANGES_CONTENT)
        second = enrich(lookup, false, effect == ADDS_ELEMENT ? output_of(&first) : page);
    const char *fault = compare(effect, page, &first, &second);
    free(first.bytes);
    free(second.bytes);
    return fault;
}

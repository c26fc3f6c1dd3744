/* libxml2 compares attributes after it has resolved their prefixes, so it misses a repeated name
 *   - whose prefix is not declared (from 2.13),
 *   - that follows the same name under another prefix for the same namespace (in 2.9),
 *   - in a namespace declaration that it leaves out, such as xmlns:a="" or any xmlns:xml.
 * Its callback is not told of the last kind, so the names are taken from the tag's own text. */
#include "base/unique_attributes.h"

#include "base/text.h"
#include "base/vector.h"

#include <libxml/globals.h>
#include <stdio.h>

/* The parser stands at the tag's > or />, and has kept its text. No tag holds a second <. */
static Slice current_tag(const xmlParserCtxt *parser) {
    Slice read = slice_between((const char *)parser->input->base, (const char *)parser->input->cur);
    const char *start = memrchr(read.data, '<', read.size);
    return start ? slice_between(start, slice_end(read)) : SLICE("");
}

/* Every case but a correct xmlns:xml raises a namespace error, which the parser remembers. */
static bool may_be_missed(const xmlParserCtxt *parser, Slice tag) {
    const size_t shortest = 2 * strlen(" xmlns:xml='http://www.w3.org/XML/1998/namespace'");
    return !parser->nsWellFormed || (tag.size > shortest && slice_find(tag, SLICE("xmlns:xml")));
}

static Slice last_word(Slice text) {
    text = text_trim(text);
    size_t start = text.size;
    while (start > 0 && !is_xml_space(text.data[start - 1]))
        start--;
    return slice_from(text, start);
}

/* False if memory ran out. */
static bool list_names(Slice tag, Slices *names) {
    for (const char *equals; (equals = memchr(tag.data, '=', tag.size));) {
        if (!VECTOR_ADD(*names, last_word(slice_between(tag.data, equals))))
            return false;
        Slice value = text_trim(slice_between(equals + 1, slice_end(tag)));
        const char *close = value.size ? memchr(value.data + 1, *value.data, value.size - 1) : NULL;
        if (!close)
            break;
        tag = slice_between(close + 1, slice_end(value));
    }
    return true;
}

/* Sorts `names`. Returns one that is there twice, or NULL. */
static const Slice *find_repeated(Slices *names) {
    if (names->count < 2)
        return NULL;
    qsort(names->items, names->count, sizeof *names->items, slices_in_order);
    for (size_t i = 1; i < names->count; i++)
        if (slice_equal(names->items[i - 1], names->items[i]))
            return &names->items[i];
    return NULL;
}

/* Raises the error as libxml2 would have, so that it is worded and placed like the others. */
static void raise_error(xmlParserCtxt *parser, xmlParserErrors code, Slice name) {
    char shown[256];
    snprintf(shown, sizeof shown, "%.*s", SHOWN(name));
    xmlError error = {.domain = XML_FROM_PARSER,
                      .code = (int)code,
                      .level = XML_ERR_FATAL,
                      .line = parser->input->line,
                      .int2 = parser->input->col,
                      .str1 = shown,
                      .ctxt = parser};
    xmlStructuredError(xmlStructuredErrorContext, &error);
    parser->wellFormed = 0;
    xmlStopParser(parser);
}

bool unique_attributes_check(xmlParserCtxt *parser) {
    Slice tag = current_tag(parser);
    if (!may_be_missed(parser, tag))
        return true;
    Slices names = {0};
    bool listed = list_names(tag, &names);
    const Slice *repeated = listed ? find_repeated(&names) : NULL;
    if (!listed)
        raise_error(parser, XML_ERR_NO_MEMORY, SLICE(""));
    else if (repeated)
        raise_error(parser, XML_ERR_ATTRIBUTE_REDEFINED, *repeated);
    free(names.items);
    return listed && !repeated;
}

#include "base/dom.h"

#include "base/text.h"
#include "base/unique_attributes.h"

#include <libxml/SAX2.h>
#include <limits.h>

Place dom_place(const char *file, const xmlNode *node) {
    long line = xmlGetLineNo(node);
    return file ? (Place){file, line > 0 ? (size_t)line : 0, 0} : NOWHERE;
}

/* An entity is not expanded, so what it stood for would be missing without a word. */
static bool refuse_entities(const xmlNode *node, const char *file, Error *error) {
    for (const xmlNode *child = node->children; child; child = child->next) {
        if (child->type == XML_ENTITY_REF_NODE)
            return FAIL_CONFIG(error, dom_place(file, node),
                               "this file cannot use the entity &%s;: use a ${property}",
                               node_name(child));
        if (child->type == XML_ELEMENT_NODE && !refuse_entities(child, file, error))
            return false;
    }
    return true;
}

static void on_start(void *parser, const xmlChar *local, const xmlChar *prefix, const xmlChar *uri,
                     int declared, const xmlChar **declarations, int count, int defaulted,
                     const xmlChar **attributes) {
    if (unique_attributes_check(parser))
        xmlSAX2StartElementNs(parser, local, prefix, uri, declared, declarations, count, defaulted,
                              attributes);
}

static xmlDoc *parse(Slice text, const char *file, Error *error) {
    if (text.size == 0 || text.size > INT_MAX) {
        error_set(error, XMLENRICH_ERROR_CONFIG, (Place){.file = file}, "the configuration is %s",
                  text.size ? "too large" : "empty");
        return NULL;
    }
    xmlDoc *document = NULL;
    Trap trap;
    trap_set(&trap);
    xmlParserCtxt *parser = xmlNewParserCtxt();
    if (parser) {
        libxml_configure(parser, 0);
        parser->sax->startElementNs = on_start;
        document = xmlCtxtReadMemory(parser, text.data, (int)text.size, NULL, NULL,
                                     XML_PARSE_NONET | XML_PARSE_BIG_LINES);
        xmlFreeParserCtxt(parser);
    }
    trap_release(&trap);
    if (trap.sprung || !xmlDocGetRootElement(document)
            ? trap_report(&trap, XMLENRICH_ERROR_CONFIG, file, error)
            : refuse_entities(xmlDocGetRootElement(document), file, error))
        return document;
    xmlFreeDoc(document);
    return NULL;
}

static bool extends_ascii(Slice text) {
    int size = (int)smaller(text.size, 4);
    xmlCharEncoding family = xmlDetectCharEncoding((const xmlChar *)text.data, size);
    return family == XML_CHAR_ENCODING_UTF8 || family == XML_CHAR_ENCODING_NONE;
}

xmlDoc *dom_parse(Slice text, const char *file, Error *error) {
    if (!text_find_lone_cr(text) || !extends_ascii(text))
        return parse(text, file, error);
    Buffer copy = {0};
    buffer_add(&copy, text);
    if (copy.failed) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    text_replace_lone_crs(&copy);
    xmlDoc *document = parse(buffer_slice(&copy), file, error);
    buffer_free(&copy);
    return document;
}

const xmlNode *dom_attribute(const xmlNode *node, const char *name) {
    for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
        if (!attribute->ns && slice_is(slice_of_xml(attribute->name), name))
            return (const xmlNode *)attribute;
    return NULL;
}

void dom_add_text(Buffer *out, const xmlNode *holder) {
    xmlChar *content = xmlNodeGetContent(holder);
    out->failed |= !content;
    buffer_add(out, slice_of_xml(content));
    xmlFree(content);
}

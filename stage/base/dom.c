#include "base/dom.h"

#include "base/text.h"
#include "base/unique_attributes.h"

#include <libxml/SAX2.h>
#include <limits.h>

Place dom_place(const char *file, const xmlNode *node) {
    long line = xmlGetLineNo(node);
    return file ? (Place){file, line > 0 ? (size_t)line : 0, 0} : NOWHERE;
}

/* Entities are not expanded, so the text that one stands for would be silently missing. */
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
    XmlErrorCapture capture;
    error_capture_begin(&capture);
    xmlParserCtxt *parser = xmlNewParserCtxt();
    if (parser) {
        libxml_configure(parser, 0);
        parser->sax->startElementNs = on_start;
        document = xmlCtxtReadMemory(parser, text.data, (int)text.size, NULL, NULL,
                                     XML_PARSE_NONET | XML_PARSE_BIG_LINES);
        xmlFreeParserCtxt(parser);
    }
    error_capture_end(&capture);
    const xmlNode *root = xmlDocGetRootElement(document);
    if (capture.has_error || !root)
        error_capture_report(&capture, XMLENRICH_ERROR_CONFIG, file, error);
    else if (refuse_entities(root, file, error))
        return document;
    xmlFreeDoc(document);
    return NULL;
}

static bool extends_ascii(Slice text) {
    int size = (int)smaller(text.size, 4);
    xmlCharEncoding family = xmlDetectCharEncoding((const xmlChar *)text.data, size);
    return family == XML_CHAR_ENCODING_UTF8 || family == XML_CHAR_ENCODING_NONE;
}

static xmlDoc *parse_any_line_ends(Slice text, const char *file, Error *error) {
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

/* Whether `text` starts with the lower-case `word`. NULs are skipped, for the sake of UTF-16. */
static bool starts_with_word(Slice text, const char *word) {
    size_t most = smaller(text.size, 4 * strlen(word));
    for (size_t at = 0; *word && at < most; at++) {
        char byte = text.data[at];
        if (byte >= 'A' && byte <= 'Z')
            byte |= 0x20;
        if (byte && byte != *word++)
            return false;
    }
    return !*word;
}

static bool starts_a_secret(Slice text) {
    static const char *const words[] = {"pwd",   "passw", "passphrase",      "secret",
                                        "token", "jdbc",  "connectionstring"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (starts_with_word(text, words[i]))
            return true;
    return false;
}

bool dom_mentions_secret(Slice text) {
    for (size_t at = 0; at < text.size; at++)
        if (starts_a_secret(slice_from(text, at)))
            return true;
    return false;
}

/* Whether a fault on `fault_line` may come from an unescaped & or < in a password. A password is
 * taken to reach from a word such as PWD to the line of the next end tag. If the password opens a
 * comment or a processing instruction, the fault may be found anywhere later. */
static bool may_be_in_secret(Slice text, size_t fault_line) {
    bool in_secret = false;
    char before = '\0';
    for (size_t at = 0, line = 1; at < text.size && line <= fault_line; at++) {
        Slice rest = slice_from(text, at);
        if (!*rest.data)
            continue;
        in_secret |= before != '/' && starts_a_secret(rest);
        if (in_secret && line == fault_line)
            return true;
        bool in_value = in_secret && !is_xml_space(before) && before != '>';
        if (in_value && (starts_with_word(rest, "<!--") || starts_with_word(rest, "<?")))
            return true;
        in_secret &= !starts_with_word(rest, "</");
        line += *rest.data == '\n' || (*rest.data == '\r' && !starts_with_word(rest, "\r\n"));
        before = *rest.data;
    }
    return false;
}

xmlDoc *dom_parse(Slice text, const char *file, Error *error) {
    xmlDoc *document = parse_any_line_ends(text, file, error);
    if (!document && error->code == XMLENRICH_ERROR_CONFIG && may_be_in_secret(text, error->line))
        error_set(
            error, XMLENRICH_ERROR_CONFIG, (Place){file, error->line, error->column},
            "the XML is not well-formed here, and is not quoted since it may hold a password; "
            "check its tags and encoding, and write & as &amp; and < as &lt;");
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

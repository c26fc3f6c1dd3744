#include "source/xlsx/xml_part.h"

/* libxml2 slows with the number of different names, and with the namespaces in scope. A real part
 * has a few hundred of the one and a dozen of the other. */
enum { PIECE_SIZE = 32 << 10, MAX_NAMES = 10000, MAX_NAMESPACES = 200 };

static void stop(XmlPart *part) {
    part->failed = true;
    xmlStopParser(part->parser);
}

static bool fail_damaged(const XmlPart *part, const char *reason) {
    return FAIL_TABLE(part->zip->read->error, (Place){.file = part->zip->name},
                      "the workbook is damaged: %s, line %d: %s", part->zip->entry,
                      part->parser->input ? part->parser->input->line : 0, reason);
}

static bool fail_limit(const XmlPart *part, Limit limit, const char *what) {
    return table_fail_limit(part->zip->read, limit, what,
                            part->place ? *part->place : (Place){.file = part->zip->name});
}

static bool check_element(const XmlPart *part, int new_namespaces) {
    const Limits *limits = part->zip->read->limits;
    if (part->depth > limits->of[LIMIT_DEPTH])
        return fail_limit(part, LIMIT_DEPTH, "an element of the workbook");
    if (part->attribute_count > limits->of[LIMIT_ATTRIBUTES])
        return fail_limit(part, LIMIT_ATTRIBUTES, "the number of attributes");
    return !new_namespaces || libxml_namespaces_in_scope(part->parser) <= MAX_NAMESPACES ||
           fail_damaged(part, "it has too many namespaces");
}

static void start_element(void *context, const xmlChar *name, const xmlChar *prefix,
                          const xmlChar *uri, int namespace_count, const xmlChar **namespaces,
                          int attribute_count, int defaulted, const xmlChar **attributes) {
    (void)prefix, (void)uri, (void)namespaces, (void)defaulted;
    XmlPart *part = context;
    part->attributes = attributes;
    part->attribute_count = (size_t)attribute_count;
    bool is_handled = ++part->depth <= PART_PATH_SIZE;
    if (is_handled)
        part->path[part->depth] = slice_of_xml(name);
    if (!check_element(part, namespace_count) || (is_handled && !part->start(part->context, part)))
        stop(part);
}

static void end_element(void *context, const xmlChar *name, const xmlChar *prefix,
                        const xmlChar *uri) {
    (void)name, (void)prefix, (void)uri;
    XmlPart *part = context;
    part->text = NULL;
    if (part->depth <= PART_PATH_SIZE && part->end && !part->end(part->context, part))
        stop(part);
    part->depth--;
}

static void take_text(void *context, const xmlChar *text, int size) {
    XmlPart *part = context;
    if (!part->text)
        return;
    buffer_add(part->text, (Slice){(const char *)text, (size_t)size});
    if (part->text->failed)
        FAIL_MEMORY(part->zip->read->error);
    else if (part->text->size > part->zip->read->limits->of[LIMIT_CELL])
        fail_limit(part, LIMIT_CELL, "a cell");
    else
        return;
    stop(part);
}

static void refuse_doctype(void *context, const xmlChar *name, const xmlChar *public_id,
                           const xmlChar *system_id) {
    (void)name, (void)public_id, (void)system_id;
    fail_damaged(context, "a workbook cannot have a DOCTYPE");
    stop(context);
}

static bool push(XmlPart *part, Slice piece, const XmlErrorCapture *capture) {
    xmlParseChunk(part->parser, piece.data, (int)piece.size, piece.size == 0);
    if (part->failed)
        return false;
    if (capture->has_error && capture->code != XML_ERR_NO_MEMORY)
        return fail_damaged(part, capture->message);
    if (capture->has_error || !part->parser->wellFormed || part->parser->disableSAX)
        return FAIL_MEMORY(part->zip->read->error);
    return xmlDictSize(part->parser->dict) <= MAX_NAMES ||
           fail_damaged(part, "it has too many different names");
}

/* libxml2 keeps a tag until it is whole, and then checks its attributes in quadratic time. So they
 * are counted, by their equals signs, in the pieces that take the parser no further. */
static bool push_all(XmlPart *part, ByteSource bytes, const XmlErrorCapture *capture) {
    const Limits *limits = part->zip->read->limits;
    char room[PIECE_SIZE];
    size_t offset = 0, held = 0, attributes = 0;
    for (Slice piece = {room, 1}; piece.size;) {
        if (!bytes.read(bytes.context, room, sizeof room, &piece.size) ||
            !push(part, piece, capture))
            return false;
        bool has_moved = libxml_offset(part->parser) != offset;
        offset = libxml_offset(part->parser);
        held = has_moved ? 0 : held + piece.size;
        attributes = has_moved ? 0 : attributes + slice_count(piece, '=');
        if (held > limits->of[LIMIT_HOLD])
            return fail_limit(part, LIMIT_HOLD, "a tag of the workbook");
        if (attributes > limits->of[LIMIT_ATTRIBUTES])
            return fail_limit(part, LIMIT_ATTRIBUTES, "the number of attributes");
    }
    return true;
}

bool xml_part_read(XmlPart *part, ZipFile *zip, size_t entry) {
    ByteSource bytes;
    if (!zip_file_start(zip, entry, &bytes))
        return false;
    xmlSAXHandler handler = {.initialized = XML_SAX2_MAGIC,
                             .internalSubset = refuse_doctype,
                             .startElementNs = start_element,
                             .endElementNs = end_element,
                             .characters = take_text,
                             .ignorableWhitespace = take_text,
                             .cdataBlock = take_text};
    part->zip = zip;
    part->path[0] = SLICE("");
    libxml_start();
    XmlErrorCapture capture;
    error_capture_begin(&capture);
    part->parser = xmlCreatePushParserCtxt(&handler, part, NULL, 0, NULL);
    /* Without NOENT, "&amp;" in an attribute would come as "&#38;". */
    if (part->parser)
        libxml_configure(part->parser, XML_PARSE_NOENT);
    bool done = part->parser ? push_all(part, bytes, &capture) : FAIL_MEMORY(zip->read->error);
    if (part->parser)
        xmlFreeDoc(part->parser->myDoc);
    xmlFreeParserCtxt(part->parser);
    error_capture_end(&capture);
    return done;
}

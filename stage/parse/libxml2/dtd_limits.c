#include "parse/libxml2/dtd_limits.h"

#include "parse/libxml2/chunk_boundary.h"
#include "parse/libxml2/old_dictionary.h"
#include "parse/scanner/subset.h"

#include <libxml/valid.h>

static size_t limit_of(const Callbacks *callbacks, Limit limit) {
    return callbacks_document(callbacks)->limits->of[limit];
}

static bool fail(const Callbacks *callbacks, Limit limit, const char *what) {
    const Document *document = callbacks_document(callbacks);
    return FAIL_LIMIT(document->limits, limit, what, callbacks_place(callbacks), document->error);
}

static size_t allowance(const Callbacks *callbacks) {
    return expansion_allowance(callbacks_document(callbacks)->limits, callbacks_offset(callbacks));
}

bool dtd_limit_expand(Callbacks *callbacks, size_t size) {
    callbacks->expanded += size + REFERENCE_COST;
    return callbacks->expanded <= allowance(callbacks) ||
           fail(callbacks, LIMIT_EXPANSION, "the text of entities and defaults");
}

static bool check_names(const Callbacks *callbacks) {
    return dictionary_cost(callbacks->parser) <= allowance(callbacks) ||
           fail(callbacks, LIMIT_EXPANSION, "the number of names in the DTD and its entities");
}

static bool check_markup(const Callbacks *callbacks, const xmlEntity *entity) {
    Window text = {callbacks_document(callbacks),
                   .bytes = {(char *)entity->content, .size = (size_t)entity->length}};
    bool is_parameter = entity->etype == XML_INTERNAL_PARAMETER_ENTITY;
    ChunkBoundary boundary;
    chunk_boundary_init(&boundary, is_parameter ? WITHIN_SUBSET : WITHIN_CONTENT, 0);
    bool ok = chunk_boundary_advance(&boundary, &text);
    free(boundary.misleading.items);
    if (!ok)
        error_locate(text.document->error, callbacks_place(callbacks));
    return ok;
}

bool dtd_limit_reference(Callbacks *callbacks, const xmlEntity *entity) {
    size_t size = entity && entity->content ? (size_t)entity->length : 0;
    return dtd_limit_expand(callbacks, size) && check_names(callbacks) &&
           (size <= limit_of(callbacks, LIMIT_ATTRIBUTES) || check_markup(callbacks, entity));
}

bool dtd_limit_declaration(Callbacks *callbacks, const xmlChar *element) {
    const xmlDoc *document = callbacks->parser->myDoc;
    const xmlElement *declared =
        element && document ? xmlGetDtdElementDesc(document->intSubset, element) : NULL;
    size_t count = 0;
    for (const xmlAttribute *each = declared ? declared->attributes : NULL; each;
         each = each->nexth)
        count++;
    /* libxml2 also walks the element's attributes, for each attribute that is declared. */
    callbacks->expanded += count / 8;
    if (count >= limits_longest_list(callbacks_document(callbacks)->limits))
        return fail(callbacks, LIMIT_ATTRIBUTES, "this list of attributes");
    return dtd_limit_expand(callbacks, 0) && check_names(callbacks);
}

/* Namespaces are limited too, since libxml2 looks for each prefix among all that are in scope. */
bool dtd_limit_tag(Callbacks *callbacks, const xmlParserCtxt *parser, size_t count) {
    const Limits *limits = callbacks_document(callbacks)->limits;
    if (count > limits->of[LIMIT_ATTRIBUTES])
        return fail(callbacks, LIMIT_ATTRIBUTES, "this element");
    if (libxml_namespaces_in_scope(parser) > limits_longest_list(limits))
        return fail(callbacks, LIMIT_ATTRIBUTES, "this element, with the namespaces in scope,");
    return parser == callbacks->parser || check_names(callbacks);
}

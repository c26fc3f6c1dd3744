#include "parse/libxml2/dtd_limits.h"

#include "parse/libxml2/chunk_boundary.h"
#include "parse/libxml2/old_dictionary.h"

#include <libxml/valid.h>

/* What a reference costs besides its text, so that empty entities cannot be nested for free. */
enum { REFERENCE_COST = 20, EXPANSION_RATIO = 100 };

static size_t limit_of(const Events *events, Limit limit) {
    return events_document(events)->limits->of[limit];
}

static bool fail(const Events *events, Limit limit, const char *what) {
    const Document *document = events_document(events);
    return FAIL_LIMIT(document->limits, limit, what, events_place(events), document->error);
}

static size_t allowance(const Events *events) {
    return limit_of(events, LIMIT_EXPANSION) + EXPANSION_RATIO * events_offset(events);
}

bool guard_expand(Events *events, size_t size) {
    events->expanded += size + REFERENCE_COST;
    return events->expanded <= allowance(events) ||
           fail(events, LIMIT_EXPANSION, "the text of entities and defaults");
}

static bool check_names(const Events *events) {
    return names_cost(events->parser) <= allowance(events) ||
           fail(events, LIMIT_EXPANSION, "the number of names in the DTD and its entities");
}

static bool check_markup(const Events *events, const xmlEntity *entity) {
    Window text = {events_document(events),
                   .bytes = {(char *)entity->content, .size = (size_t)entity->length}};
    Framer framer = {.mode = entity->etype == XML_INTERNAL_PARAMETER_ENTITY ? FRAME_SUBSET
                                                                            : FRAME_CONTENT};
    bool ok = framer_advance(&framer, &text);
    free(framer.misleading.items);
    if (!ok)
        error_locate(text.document->error, events_place(events));
    return ok;
}

bool guard_reference(Events *events, const xmlEntity *entity) {
    size_t size = entity && entity->content ? (size_t)entity->length : 0;
    return guard_expand(events, size) && check_names(events) &&
           (size <= limit_of(events, LIMIT_ATTRIBUTES) || check_markup(events, entity));
}

bool guard_declaration(Events *events, const xmlChar *element) {
    const xmlDoc *document = events->parser->myDoc;
    const xmlElement *declared =
        element && document ? xmlGetDtdElementDesc(document->intSubset, element) : NULL;
    size_t count = 0;
    for (const xmlAttribute *each = declared ? declared->attributes : NULL; each;
         each = each->nexth)
        count++;
    /* libxml2 walks that list too, for each one that is added to it. */
    events->expanded += count / 8;
    return (count < limits_longest_list(events_document(events)->limits) ||
            fail(events, LIMIT_ATTRIBUTES, "this list of attributes")) &&
           guard_expand(events, 0) && check_names(events);
}

/* Each name's prefix is looked for among all the declarations in scope. */
bool guard_tag(Events *events, const xmlParserCtxt *parser, size_t count) {
    const Limits *limits = events_document(events)->limits;
    return (count <= limits->of[LIMIT_ATTRIBUTES] ||
            fail(events, LIMIT_ATTRIBUTES, "this element")) &&
           (libxml_namespaces_in_scope(parser) <= limits_longest_list(limits) ||
            fail(events, LIMIT_ATTRIBUTES, "this element, with the namespaces in scope,")) &&
           (parser == events->parser || check_names(events));
}

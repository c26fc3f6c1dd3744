#include "parse/libxml2/callbacks.h"

#include "base/text.h"
#include "base/unique_attributes.h"
#include "document/markup.h"
#include "parse/libxml2/dtd_limits.h"
#include "parse/scanner/subset.h"

#include <libxml/SAX2.h>
#include <libxml/valid.h>

enum { MAX_ENTITY_DEPTH = 1024 };

void callbacks_reset(Callbacks *callbacks, Selector *selector, xmlParserCtxt *parser) {
    buffer_clear(&callbacks->strings);
    *callbacks = (Callbacks){selector,
                             parser,
                             .attributes = callbacks->attributes,
                             .strings = callbacks->strings,
                             .forgiven = callbacks->forgiven,
                             .repairs = callbacks->repairs};
    /* libxml2 passes a predefined entity's text on as it is, in content and in attributes. */
    callbacks->unknown = (xmlEntity){.type = XML_ENTITY_DECL,
                                     .name = BAD_CAST "unknown",
                                     .content = BAD_CAST UNKNOWN_TEXT,
                                     .length = 1,
                                     .etype = XML_INTERNAL_PREDEFINED_ENTITY};
    parser->_private = callbacks;
}

void callbacks_free(Callbacks *callbacks) {
    free(callbacks->attributes.items);
    free(callbacks->repairs.items);
    buffer_free(&callbacks->strings);
}

static Callbacks *callbacks_of(void *context) {
    return ((xmlParserCtxt *)context)->_private;
}

/* Each nested parser is stopped from a callback of its own, where libxml2 expects it. */
static void stop_unless(bool ok, void *context) {
    if (ok)
        return;
    callbacks_of(context)->failed = true;
    ((xmlParserCtxt *)context)->wellFormed = 0;
    xmlStopParser(context);
}

static xmlEntity *count_reference(void *context, xmlEntity *entity) {
    Callbacks *callbacks = callbacks_of(context);
    stop_unless(!callbacks->failed && dtd_limit_reference(callbacks, entity), context);
    return callbacks->failed ? NULL : entity;
}

bool callbacks_allow_any_entity(const Callbacks *callbacks) {
    const xmlParserCtxt *parser = callbacks->parser;
    if (!parser)
        return callbacks->scanner_saw_unread_dtd;
    return parser->standalone != 1 &&
           (parser->hasExternalSubset || parser->hasPErefs || callbacks->unread_declarations);
}

static bool forgives_entities(const Callbacks *callbacks) {
    return callbacks->forgiven && !callbacks_allow_any_entity(callbacks);
}

/* What libxml2 gets for an entity that is forgiven, or may be declared in an unread DTD. Of a
 * predefined entity it puts only the first byte in an attribute, so an entity with a known text is
 * given as declared and empty: its reference then reaches on_reference or add_entity. */
static xmlEntity *undeclared_entity(void *context, const xmlChar *name) {
    Callbacks *callbacks = callbacks_of(context);
    const xmlParserCtxt *parser = callbacks->parser;
    bool has_text = forgives_entities(callbacks) || html_entity_find(slice_of_xml(name));
    /* In the DTD, only an attribute's default uses an entity; other calls are to declare one. */
    if (parser->inSubset && (!has_text || parser->instate != XML_PARSER_ATTRIBUTE_VALUE))
        return NULL;
    if (!has_text)
        return &callbacks->unknown;
    /* libxml2 may free `name` before it uses the entity. */
    const xmlChar *kept = xmlDictLookup(parser->dict, name, -1);
    if (!kept) {
        stop_unless(FAIL_MEMORY(callbacks_document(callbacks)->error), context);
        return NULL;
    }
    callbacks->html = (xmlEntity){.type = XML_ENTITY_DECL,
                                  .name = kept,
                                  .content = callbacks->no_text,
                                  .etype = XML_INTERNAL_GENERAL_ENTITY};
    return &callbacks->html;
}

static xmlEntity *get_entity(void *context, const xmlChar *name) {
    Callbacks *callbacks = callbacks_of(context);
    xmlEntity *entity = count_reference(context, xmlSAX2GetEntity(context, name));
    bool is_allowed = callbacks->forgiven || callbacks_allow_any_entity(callbacks);
    return !entity && !callbacks->failed && is_allowed ? undeclared_entity(context, name) : entity;
}

static xmlEntity *get_parameter_entity(void *context, const xmlChar *name) {
    xmlEntity *entity = count_reference(context, xmlSAX2GetParameterEntity(context, name));
    if (entity && entity->etype == XML_EXTERNAL_PARAMETER_ENTITY)
        callbacks_of(context)->unread_declarations = true;
    return entity;
}

static void on_attribute_declaration(void *context, const xmlChar *element, const xmlChar *name,
                                     int type, int presence, const xmlChar *value,
                                     xmlEnumeration *choices) {
    Callbacks *callbacks = callbacks_of(context);
    if (!callbacks->failed && dtd_limit_declaration(callbacks, element)) {
        xmlSAX2AttributeDecl(context, element, name, type, presence, value, choices);
    } else {
        xmlFreeEnumeration(choices);
        stop_unless(false, context);
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is libxml2's */
static void on_element_declaration(void *context, const xmlChar *name, int type,
                                   xmlElementContent *model) {
    (void)name, (void)type, (void)model;
    stop_unless(!callbacks_of(context)->failed &&
                    dtd_limit_declaration(callbacks_of(context), NULL),
                context);
}

static void take_text(void *context, Slice text) {
    Callbacks *callbacks = callbacks_of(context);
    stop_unless(!callbacks->failed && (!selector_is_listening(callbacks->selector) ||
                                       selector_text(callbacks->selector, text)),
                context);
}

static void on_text(void *context, const xmlChar *text, int size) {
    take_text(context, (Slice){(const char *)text, (size_t)size});
}

static void take_forgiven_entity(void *context, Slice name) {
    Callbacks *callbacks = callbacks_of(context);
    callbacks->forgiven->of[FORGIVEN_ENTITY]++;
    callbacks->strings.size = 0;
    untidy_add_entity(&callbacks->strings, name);
    if (callbacks->strings.failed)
        stop_unless(FAIL_MEMORY(callbacks_document(callbacks)->error), context);
    else
        take_text(context, buffer_slice(&callbacks->strings));
}

static void on_reference(void *context, const xmlChar *name) {
    const xmlEntity *entity = xmlGetDocEntity(callbacks_of(context)->parser->myDoc, name);
    if (entity && entity->etype == XML_EXTERNAL_GENERAL_PARSED_ENTITY)
        take_text(context, SLICE(UNKNOWN_TEXT));
    else if (!entity && forgives_entities(callbacks_of(context)))
        take_forgiven_entity(context, slice_of_xml(name));
    else if (!entity && html_entity_find(slice_of_xml(name)))
        take_text(context, html_entity_text(slice_of_xml(name)));
}

/* In CDATA, libxml2 2.9's push parser passes overlong UTF-8 and line ends on unchanged. */
static bool take_cdata(Callbacks *callbacks, Slice text) {
    callbacks->is_forgivable = !text_is_utf8(text);
    if (callbacks->is_forgivable)
        return FAIL_DOCUMENT(callbacks_document(callbacks)->error, callbacks_place(callbacks),
                             "this CDATA section is not UTF-8; %s",
                             window_encoding_advice(callbacks->selector->window).text);
    if (!selector_is_listening(callbacks->selector))
        return true;
    callbacks->strings.size = 0;
    markup_add_lines(&callbacks->strings, text);
    return callbacks->strings.failed
               ? FAIL_MEMORY(callbacks_document(callbacks)->error)
               : selector_text(callbacks->selector, buffer_slice(&callbacks->strings));
}

static void on_cdata(void *context, const xmlChar *text, int size) {
    Callbacks *callbacks = callbacks_of(context);
    stop_unless(!callbacks->failed &&
                    take_cdata(callbacks, (Slice){(const char *)text, (size_t)size}),
                context);
}

static void on_instruction(void *context, const xmlChar *target, const xmlChar *text) {
    Callbacks *callbacks = callbacks_of(context);
    bool wanted = selector_is_listening(callbacks->selector) && !callbacks->parser->inSubset;
    stop_unless(!callbacks->failed &&
                    (!wanted || selector_comment_or_pi(callbacks->selector, slice_of_xml(target),
                                                       slice_of_xml(text))),
                context);
}

static void on_comment(void *context, const xmlChar *text) {
    on_instruction(context, NULL, text);
}

static const xmlEntity *find_declared(const Callbacks *callbacks, Slice name) {
    const xmlParserCtxt *parser = callbacks->parser;
    const xmlChar *known =
        parser ? xmlDictExists(parser->dict, BAD_CAST name.data, (int)name.size) : NULL;
    return known ? xmlGetDocEntity(parser->myDoc, known) : NULL;
}

bool callbacks_add_forgiven_entity(const Callbacks *callbacks, Slice name, Buffer *out) {
    if (!forgives_entities(callbacks) || find_declared(callbacks, name))
        return false;
    untidy_add_entity(out, name);
    return true;
}

Slice callbacks_entity_text(const Callbacks *callbacks, Slice name) {
    const xmlEntity *entity = find_declared(callbacks, name);
    if (!entity)
        return html_entity_text(name);
    return entity->etype == XML_INTERNAL_GENERAL_ENTITY ? slice_of_xml(entity->content)
                                                        : SLICE(UNKNOWN_TEXT);
}

/* libxml2 has checked the references in an attribute, but leaves them in. */
static bool add_entity(void *context, Slice name, Buffer *out) {
    Callbacks *callbacks = context;
    if (callbacks_add_forgiven_entity(callbacks, name, out)) {
        callbacks->forgiven->of[FORGIVEN_ENTITY]++;
        return dtd_limit_expand(callbacks, name.size);
    }
    Slice text = callbacks_entity_text(callbacks, name);
    if (callbacks->nesting == MAX_ENTITY_DEPTH)
        return FAIL_DOCUMENT(callbacks_document(callbacks)->error, callbacks_place(callbacks),
                             "the entity '%.*s' refers to itself", SHOWN(name));
    callbacks->nesting++;
    bool ok = dtd_limit_expand(callbacks, text.size) &&
              markup_decode(out, text, true, add_entity, callbacks);
    callbacks->nesting--;
    return ok;
}

/* `strings` may move as it grows, so a string that is made there has only a size, and NULL `data`,
 * until take_start calls point_at_string. */
static Slice make_name(Callbacks *callbacks, const xmlChar *prefix, const xmlChar *local) {
    if (!prefix)
        return slice_of_xml(local);
    size_t start = callbacks->strings.size;
    buffer_add(&callbacks->strings, slice_of_xml(prefix));
    buffer_add_byte(&callbacks->strings, ':');
    buffer_add(&callbacks->strings, slice_of_xml(local));
    return (Slice){NULL, callbacks->strings.size - start};
}

static void point_at_string(Slice *made, const char **at) {
    if (made->data)
        return;
    made->data = *at;
    *at += made->size;
}

static bool add_attribute(Callbacks *callbacks, Slice name, Slice value) {
    if (memchr(value.data, '&', value.size)) {
        size_t start = callbacks->strings.size;
        if (!markup_decode(&callbacks->strings, value, false, add_entity, callbacks))
            return false;
        value = (Slice){NULL, callbacks->strings.size - start};
    }
    return VECTOR_ADD(callbacks->attributes, (Attribute){name, value, false}) ||
           FAIL_MEMORY(callbacks_document(callbacks)->error);
}

typedef struct {
    const xmlChar *local, *prefix;
    size_t declared, count, defaulted;
    const xmlChar **declarations, **attributes;
} StartEvent;

static bool list_attributes(Callbacks *callbacks, const StartEvent *start) {
    for (size_t i = 0; i < start->declared; i++) {
        const xmlChar *prefix = start->declarations[i * 2];
        Slice name = prefix ? make_name(callbacks, BAD_CAST "xmlns", prefix) : SLICE("xmlns");
        if (!add_attribute(callbacks, name, slice_of_xml(start->declarations[i * 2 + 1])))
            return false;
    }
    for (size_t i = 0; i < start->count; i++) {
        const xmlChar **fields = start->attributes + i * 5;
        Slice value = slice_between((const char *)fields[3], (const char *)fields[4]);
        if (!add_attribute(callbacks, make_name(callbacks, fields[1], fields[0]), value) ||
            (i + start->defaulted >= start->count &&
             !dtd_limit_expand(callbacks, default_size(value, start->count))))
            return false;
    }
    return true;
}

static void mark_ids(Callbacks *callbacks, const StartEvent *start) {
    xmlDtd *subset = callbacks->parser->myDoc ? callbacks->parser->myDoc->intSubset : NULL;
    if (!subset || !subset->attributes || !callbacks->selector->reads_ids)
        return;
    xmlChar *element = xmlBuildQName(start->local, start->prefix, NULL, 0);
    for (size_t i = 0; element && i < start->count; i++) {
        const xmlChar **fields = start->attributes + i * 5;
        const xmlAttribute *declared = xmlGetDtdQAttrDesc(subset, element, fields[0], fields[1]);
        callbacks->attributes.items[start->declared + i].is_id =
            declared && declared->atype == XML_ATTRIBUTE_ID;
    }
    if (element != start->local)
        xmlFree(element);
}

static bool in_entity(const Callbacks *callbacks, const xmlParserCtxt *caller) {
    return caller != callbacks->parser || caller->inputNr > 1;
}

/* No tag holds a second <. */
static size_t tag_start(const Callbacks *callbacks, size_t within) {
    const Window *window = callbacks->selector->window;
    return window_offset(window, memrchr(window->bytes.data, '<', within - window->base));
}

static bool take_start(Callbacks *callbacks, const xmlParserCtxt *caller, const StartEvent *start) {
    const Document *document = callbacks_document(callbacks);
    size_t at = callbacks_offset(callbacks);
    callbacks->attributes.count = callbacks->strings.size = 0;
    Tag tag = {make_name(callbacks, start->prefix, start->local), .start = at, .end = at,
               .is_untagged = in_entity(callbacks, caller)};
    /* An entity's element stands inside the reference, and so before a record that follows that. */
    if (tag.is_untagged)
        tag.start = tag.end = at - 1;
    if (!dtd_limit_tag(callbacks, caller, start->declared + start->count) ||
        !list_attributes(callbacks, start))
        return false;
    if (callbacks->strings.failed)
        return FAIL_MEMORY(document->error);
    const char *made = buffer_slice(&callbacks->strings).data;
    point_at_string(&tag.name, &made);
    FOR_EACH (attribute, callbacks->attributes) {
        point_at_string(&attribute->name, &made);
        point_at_string(&attribute->value, &made);
    }
    mark_ids(callbacks, start);
    tag.attributes = callbacks->attributes.items;
    tag.count = callbacks->attributes.count;
    if (!tag.is_untagged) {
        /* The parser stands on the tag's > or />. */
        tag.start = tag_start(callbacks, at);
        tag.end = at + (*window_at(callbacks->selector->window, at) == '/' ? 2 : 1);
    }
    return selector_start(callbacks->selector, &tag);
}

static void on_start(void *context, const xmlChar *local, const xmlChar *prefix, const xmlChar *uri,
                     int declared, const xmlChar **declarations, int count, int defaulted,
                     const xmlChar **attributes) {
    (void)uri;
    Callbacks *callbacks = callbacks_of(context);
    StartEvent start = {.local = local,
                        .prefix = prefix,
                        .declared = (size_t)declared,
                        .count = (size_t)count,
                        .defaulted = (size_t)defaulted,
                        .declarations = declarations,
                        .attributes = attributes};
    if (callbacks->events_to_skip)
        callbacks->events_to_skip--;
    else if (callbacks->failed || unique_attributes_check(context))
        stop_unless(!callbacks->failed && take_start(callbacks, context, &start), context);
}

static void on_end(void *context, const xmlChar *local, const xmlChar *prefix, const xmlChar *uri) {
    (void)local, (void)prefix, (void)uri;
    Callbacks *callbacks = callbacks_of(context);
    if (callbacks->events_to_skip) {
        callbacks->events_to_skip--;
        return;
    }
    size_t at = callbacks_offset(callbacks);
    stop_unless(!callbacks->failed &&
                    selector_end(callbacks->selector,
                                 in_entity(callbacks, context) ? at : tag_start(callbacks, at), at),
                context);
}

void callbacks_fill_handler(xmlSAXHandler *handler) {
    *handler = (xmlSAXHandler){
        .initialized = XML_SAX2_MAGIC,
        .startDocument = xmlSAX2StartDocument,
        .internalSubset = xmlSAX2InternalSubset,
        .entityDecl = xmlSAX2EntityDecl,
        .unparsedEntityDecl = xmlSAX2UnparsedEntityDecl,
        .attributeDecl = on_attribute_declaration,
        .elementDecl = on_element_declaration,
        .notationDecl = xmlSAX2NotationDecl,
        .getEntity = get_entity,
        .getParameterEntity = get_parameter_entity,
        .reference = on_reference,
        .startElementNs = on_start,
        .endElementNs = on_end,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .cdataBlock = on_cdata,
        .comment = on_comment,
        .processingInstruction = on_instruction,
    };
}

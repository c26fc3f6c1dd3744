#include "parse/libxml2/callbacks.h"

#include "base/text.h"
#include "base/unique_attributes.h"
#include "document/html_entities.h"
#include "document/markup.h"
#include "parse/libxml2/dtd_limits.h"

#include <libxml/SAX2.h>
#include <libxml/valid.h>

enum { DEEPEST_ENTITY = 1024 };

void events_reset(Events *events, Finder *finder, xmlParserCtxt *parser, size_t shift) {
    buffer_clear(&events->strings);
    *events = (Events){finder, parser, shift, .attributes = events->attributes,
                       .strings = events->strings};
    /* libxml2 passes a predefined entity's text on as it is, in content and in attributes. */
    events->unknown = (xmlEntity){.type = XML_ENTITY_DECL,
                                  .name = BAD_CAST "unknown",
                                  .content = BAD_CAST UNKNOWN_TEXT,
                                  .length = 1,
                                  .etype = XML_INTERNAL_PREDEFINED_ENTITY};
    parser->_private = events;
}

void events_free(Events *events) {
    free(events->attributes.items);
    buffer_free(&events->strings);
}

static Events *events_of(void *context) {
    return ((xmlParserCtxt *)context)->_private;
}

/* Each nested parser is stopped from a callback of its own, where libxml2 expects it. */
static void go_on_if(bool ok, void *context) {
    if (ok)
        return;
    events_of(context)->failed = true;
    ((xmlParserCtxt *)context)->wellFormed = 0;
    xmlStopParser(context);
}

static xmlEntity *counted(void *context, xmlEntity *entity) {
    Events *events = events_of(context);
    go_on_if(!events->failed && guard_reference(events, entity), context);
    return events->failed ? NULL : entity;
}

/* Of a predefined entity, libxml2 puts only the first byte in an attribute. So one of HTML's is
 * given as declared and empty: its reference then reaches on_reference or add_entity. */
static xmlEntity *stand_in(Events *events, const xmlChar *name) {
    const xmlParserCtxt *parser = events->parser;
    const HtmlEntity *html = html_entity_find(slice_of_xml(name));
    /* In the DTD, only the default of an attribute uses an entity; other calls are to declare one.
     */
    if (parser->inSubset && (!html || parser->instate != XML_PARSER_ATTRIBUTE_VALUE))
        return NULL;
    if (!html)
        return &events->unknown;
    events->html = (xmlEntity){.type = XML_ENTITY_DECL,
                               .name = BAD_CAST html->name,
                               .content = BAD_CAST "",
                               .etype = XML_INTERNAL_GENERAL_ENTITY};
    return &events->html;
}

static xmlEntity *get_entity(void *context, const xmlChar *name) {
    Events *events = events_of(context);
    const xmlParserCtxt *parser = events->parser;
    xmlEntity *entity = counted(context, xmlSAX2GetEntity(context, name));
    bool may_be_declared =
        parser->standalone != 1 &&
        (parser->hasExternalSubset || parser->hasPErefs || events->unread_declarations);
    return !entity && !events->failed && may_be_declared ? stand_in(events, name) : entity;
}

static xmlEntity *get_parameter_entity(void *context, const xmlChar *name) {
    xmlEntity *entity = counted(context, xmlSAX2GetParameterEntity(context, name));
    if (entity && entity->etype == XML_EXTERNAL_PARAMETER_ENTITY)
        events_of(context)->unread_declarations = true;
    return entity;
}

static void on_attribute_declaration(void *context, const xmlChar *element, const xmlChar *name,
                                     int type, int presence, const xmlChar *value,
                                     xmlEnumeration *choices) {
    Events *events = events_of(context);
    if (!events->failed && guard_declaration(events, element)) {
        xmlSAX2AttributeDecl(context, element, name, type, presence, value, choices);
    } else {
        xmlFreeEnumeration(choices);
        go_on_if(false, context);
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is libxml2's */
static void on_element_declaration(void *context, const xmlChar *name, int type,
                                   xmlElementContent *model) {
    (void)name, (void)type, (void)model;
    go_on_if(!events_of(context)->failed && guard_declaration(events_of(context), NULL), context);
}

static void take_text(void *context, Slice text) {
    Events *events = events_of(context);
    go_on_if(!events->failed &&
                 (!finder_is_listening(events->finder) || finder_text(events->finder, text)),
             context);
}

static void on_text(void *context, const xmlChar *text, int size) {
    take_text(context, (Slice){(const char *)text, (size_t)size});
}

static void on_reference(void *context, const xmlChar *name) {
    const xmlEntity *entity = xmlGetDocEntity(events_of(context)->parser->myDoc, name);
    if (entity && entity->etype == XML_EXTERNAL_GENERAL_PARSED_ENTITY)
        take_text(context, SLICE(UNKNOWN_TEXT));
    else if (!entity && html_entity_find(slice_of_xml(name)))
        take_text(context, html_entity_text(slice_of_xml(name)));
}

/* In CDATA, the push parser of libxml2 2.9 lets overlong UTF-8 and line ends through as they are.
 */
static bool take_cdata(Events *events, Slice text) {
    if (!text_is_utf8(text))
        return FAIL_DOCUMENT(events_document(events)->error, events_place(events),
                             "this CDATA section is not UTF-8; %s",
                             window_encoding_advice(events->finder->window));
    if (!finder_is_listening(events->finder))
        return true;
    events->strings.size = 0;
    markup_add_lines(&events->strings, text);
    return events->strings.failed ? FAIL_MEMORY(events_document(events)->error)
                                  : finder_text(events->finder, buffer_slice(&events->strings));
}

static void on_cdata(void *context, const xmlChar *text, int size) {
    Events *events = events_of(context);
    go_on_if(!events->failed && take_cdata(events, (Slice){(const char *)text, (size_t)size}),
             context);
}

static void on_instruction(void *context, const xmlChar *target, const xmlChar *text) {
    Events *events = events_of(context);
    bool wanted = finder_is_listening(events->finder) && !events->parser->inSubset;
    go_on_if(!events->failed && (!wanted || finder_aside(events->finder, slice_of_xml(target),
                                                         slice_of_xml(text))),
             context);
}

static void on_comment(void *context, const xmlChar *text) {
    on_instruction(context, NULL, text);
}

Slice events_entity_text(const Events *events, Slice name) {
    const xmlParserCtxt *parser = events->parser;
    const xmlChar *known =
        parser ? xmlDictExists(parser->dict, BAD_CAST name.data, (int)name.size) : NULL;
    const xmlEntity *entity = known ? xmlGetDocEntity(parser->myDoc, known) : NULL;
    if (!entity)
        return html_entity_text(name);
    return entity->etype == XML_INTERNAL_GENERAL_ENTITY ? slice_of_xml(entity->content)
                                                        : SLICE(UNKNOWN_TEXT);
}

/* libxml2 has checked the references in an attribute, but leaves them in. */
static bool add_entity(void *context, Slice name, Buffer *out) {
    Events *events = context;
    Slice text = events_entity_text(events, name);
    if (events->nesting == DEEPEST_ENTITY)
        return FAIL_DOCUMENT(events_document(events)->error, events_place(events),
                             "the entity '%.*s' refers to itself", SHOWN(name));
    events->nesting++;
    bool ok = guard_expand(events, text.size) && markup_decode(out, text, true, add_entity, events);
    events->nesting--;
    return ok;
}

/* Strings made for a tag may move while more are made. Until the last is, one has only a size. */
static Slice make_name(Events *events, const xmlChar *prefix, const xmlChar *local) {
    if (!prefix)
        return slice_of_xml(local);
    size_t start = events->strings.size;
    buffer_add(&events->strings, slice_of_xml(prefix));
    buffer_add_byte(&events->strings, ':');
    buffer_add(&events->strings, slice_of_xml(local));
    return (Slice){NULL, events->strings.size - start};
}

static void settle(Slice *made, const char **at) {
    if (made->data)
        return;
    made->data = *at;
    *at += made->size;
}

static bool add_attribute(Events *events, Slice name, Slice value) {
    if (memchr(value.data, '&', value.size)) {
        size_t start = events->strings.size;
        if (!markup_decode(&events->strings, value, false, add_entity, events))
            return false;
        value = (Slice){NULL, events->strings.size - start};
    }
    return VECTOR_ADD(events->attributes, (Attribute){name, value, false}) ||
           FAIL_MEMORY(events_document(events)->error);
}

typedef struct {
    const xmlChar *local, *prefix;
    size_t declared, count, defaulted;
    const xmlChar **declarations, **attributes;
} Start;

static bool list_attributes(Events *events, const Start *start) {
    for (size_t i = 0; i < start->declared; i++) {
        const xmlChar *prefix = start->declarations[i * 2];
        Slice name = prefix ? make_name(events, BAD_CAST "xmlns", prefix) : SLICE("xmlns");
        if (!add_attribute(events, name, slice_of_xml(start->declarations[i * 2 + 1])))
            return false;
    }
    /* Before it adds a default, libxml2 compares its name with all the others. */
    for (size_t i = 0; i < start->count; i++) {
        const xmlChar **fields = start->attributes + i * 5;
        Slice value = slice_between((const char *)fields[3], (const char *)fields[4]);
        if (!add_attribute(events, make_name(events, fields[1], fields[0]), value) ||
            (i + start->defaulted >= start->count &&
             !guard_expand(events, value.size + start->count / 8)))
            return false;
    }
    return true;
}

static void mark_ids(Events *events, const Start *start) {
    xmlDtd *subset = events->parser->myDoc ? events->parser->myDoc->intSubset : NULL;
    if (!subset || !subset->attributes || !events->finder->trees)
        return;
    xmlChar *element = xmlBuildQName(start->local, start->prefix, NULL, 0);
    for (size_t i = 0; element && i < start->count; i++) {
        const xmlChar **fields = start->attributes + i * 5;
        const xmlAttribute *declared = xmlGetDtdQAttrDesc(subset, element, fields[0], fields[1]);
        events->attributes.items[start->declared + i].is_id =
            declared && declared->atype == XML_ATTRIBUTE_ID;
    }
    if (element != start->local)
        xmlFree(element);
}

static bool in_entity(const Events *events, const xmlParserCtxt *caller) {
    return caller != events->parser || caller->inputNr > 1;
}

/* No tag holds a second <. */
static size_t tag_start(const Events *events, size_t within) {
    const Window *window = events->finder->window;
    return window_offset(window, memrchr(window->bytes.data, '<', within - window->base));
}

static bool take_start(Events *events, const xmlParserCtxt *caller, const Start *start) {
    const Document *document = events_document(events);
    size_t at = events_offset(events);
    events->attributes.count = events->strings.size = 0;
    Tag tag = {make_name(events, start->prefix, start->local), .start = at, .end = at,
               .in_entity = in_entity(events, caller)};
    if (!guard_tag(events, caller, start->declared + start->count) ||
        !list_attributes(events, start))
        return false;
    if (events->strings.failed)
        return FAIL_MEMORY(document->error);
    const char *made = buffer_slice(&events->strings).data;
    settle(&tag.name, &made);
    FOR_EACH (attribute, events->attributes) {
        settle(&attribute->name, &made);
        settle(&attribute->value, &made);
    }
    mark_ids(events, start);
    tag.attributes = events->attributes.items;
    tag.count = events->attributes.count;
    if (!tag.in_entity) {
        /* The parser stands on the tag's > or />. */
        tag.start = tag_start(events, at);
        tag.end = at + (*window_at(events->finder->window, at) == '/' ? 2 : 1);
    }
    return finder_start(events->finder, &tag);
}

static void on_start(void *context, const xmlChar *local, const xmlChar *prefix, const xmlChar *uri,
                     int declared, const xmlChar **declarations, int count, int defaulted,
                     const xmlChar **attributes) {
    (void)uri;
    Events *events = events_of(context);
    Start start = {local,        prefix,    (size_t)declared, (size_t)count, (size_t)defaulted,
                   declarations, attributes};
    if (events->muted)
        events->muted--;
    else if (events->failed || unique_attributes_check(context))
        go_on_if(!events->failed && take_start(events, context, &start), context);
}

static void on_end(void *context, const xmlChar *local, const xmlChar *prefix, const xmlChar *uri) {
    (void)local, (void)prefix, (void)uri;
    Events *events = events_of(context);
    if (events->muted) {
        events->muted--;
        return;
    }
    size_t at = events_offset(events);
    go_on_if(
        !events->failed &&
            finder_end(events->finder, in_entity(events, context) ? at : tag_start(events, at), at),
        context);
}

void events_fill_handler(xmlSAXHandler *handler) {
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

#include "enrich/excerpt.h"

#include "base/text.h"
#include "document/markup.h"

typedef struct {
    Reader *reader;
    const Element *element;
    Buffer value;
} Excerpt;

static bool fail_unknown(const Excerpt *excerpt, Slice name) {
    Window *window = &excerpt->reader->window;
    return FAIL_DOCUMENT(window->document->error, window_place(window, excerpt->element->start),
                         "this record cannot be moved to the rejects: the text of the entity "
                         "'%.*s' is unknown",
                         SHOWN(name));
}

/* The parser has been through every one of these, so their nesting and size are within limits. */
static bool find_entity(const Excerpt *excerpt, Slice name, Slice *text) {
    *text = callbacks_entity_text(&excerpt->reader->push_parser.callbacks, name);
    return !slice_is(*text, UNKNOWN_TEXT) || fail_unknown(excerpt, name);
}

static bool decode_entity(void *context, Slice name, Buffer *out) {
    Slice text;
    return find_entity(context, name, &text) &&
           markup_decode(out, text, true, decode_entity, context);
}

/* The first reference in `text` that needs a DTD; its data is NULL if there is none. */
static Slice find_reference(Slice text) {
    for (const char *at; (at = memchr(text.data, '&', text.size));) {
        text = slice_between(at + 1, slice_end(text));
        Slice name = slice_between(text.data, memchr(text.data, ';', text.size));
        if (markup_character(name) < 0)
            return name;
    }
    return (Slice){NULL, 0};
}

static void add_value(Buffer *out, Slice value) {
    buffer_add_byte(out, '"');
    markup_escape(out, value, IN_ATTRIBUTE, NULL);
    buffer_add_byte(out, '"');
}

/* `rest` is a start tag from past its name on. */
static bool add_attributes(Excerpt *excerpt, Slice rest, Buffer *out) {
    const char *copied = rest.data;
    for (RawAttribute attribute; markup_next_attribute(&rest, &attribute);) {
        if (!find_reference(attribute.quoted).data)
            continue;
        excerpt->value.size = 0;
        if (!markup_decode(&excerpt->value, markup_unquoted(&attribute), true, decode_entity,
                           excerpt))
            return false;
        buffer_add(out, slice_between(copied, attribute.quoted.data));
        add_value(out, buffer_slice(&excerpt->value));
        copied = rest.data;
    }
    buffer_add(out, slice_between(copied, slice_end(rest)));
    return true;
}

static bool has_attribute(Slice rest, Slice name) {
    for (RawAttribute attribute; markup_next_attribute(&rest, &attribute);)
        if (slice_equal(attribute.name, name))
            return true;
    return false;
}

static bool add_tag(Excerpt *excerpt, Slice tag, Slice scope, Buffer *out) {
    Slice rest = slice_from(tag, 1 + markup_name(tag).size);
    buffer_add(out, slice_between(tag.data, rest.data));
    while (scope.size) {
        Slice name = slice_of(scope.data), value = slice_of(slice_end(name) + 1);
        scope = slice_from(scope, name.size + value.size + 2);
        if (slice_find(value, SLICE(UNKNOWN_TEXT)))
            return fail_unknown(excerpt, name);
        if (!has_attribute(rest, name)) {
            buffer_format(out, " %s=", name.data);
            add_value(out, value);
        }
    }
    return add_attributes(excerpt, rest, out);
}

static bool add_content(Excerpt *excerpt, Slice content, Slice scope, Buffer *out);

static bool add_text(Excerpt *excerpt, Slice text, Buffer *out) {
    for (Slice name, replacement; (name = find_reference(text)).data;) {
        buffer_add(out, slice_between(text.data, name.data - 1));
        if (!find_entity(excerpt, name, &replacement) ||
            !add_content(excerpt, replacement, SLICE(""), out))
            return false;
        text = slice_between(slice_end(name) + 1, slice_end(text));
    }
    /* Pieces that were apart must not come together as "]]>". */
    const char *angle = memchr(text.data, '>', smaller(text.size, 2));
    if (angle && out->size && out->data[out->size - 1] == ']') {
        buffer_add(out, slice_between(text.data, angle));
        buffer_add_text(out, "&gt;");
        text = slice_between(angle + 1, slice_end(text));
    }
    buffer_add(out, text);
    return true;
}

static bool add_content(Excerpt *excerpt, Slice content, Slice scope, Buffer *out) {
    Slice token;
    for (TokenKind kind; (kind = markup_next_token(&content, &token)) != TOKEN_NONE;
         scope.size = 0) {
        if (kind == TOKEN_CLOSE || kind == TOKEN_OTHER)
            buffer_add(out, token);
        else if (!(kind == TOKEN_TEXT ? add_text(excerpt, token, out)
                                      : add_tag(excerpt, token, scope, out)))
            return false;
    }
    return true;
}

bool excerpt_add(Buffer *out, Reader *reader, const Element *element, Slice scope) {
    Excerpt excerpt = {reader, element, {0}};
    bool ok = add_content(&excerpt, window_between(&reader->window, element->start, element->end),
                          scope, out);
    out->failed |= excerpt.value.failed;
    buffer_free(&excerpt.value);
    return ok;
}

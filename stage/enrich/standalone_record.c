#include "enrich/standalone_record.h"

#include "base/text.h"
#include "document/markup.h"
#include "document/repair.h"

typedef struct {
    Reader *reader;
    const Element *element;
    Buffer value;
} RecordCopy;

static bool fail_unknown(const RecordCopy *copy, Slice name) {
    Window *window = &copy->reader->window;
    return FAIL_DOCUMENT(window->document->error, window_place(window, copy->element->start),
                         "this record cannot be moved to the rejects: the text of the entity "
                         "'%.*s' is unknown",
                         SHOWN(name));
}

/* The parser has already expanded every reference, so entities nest and grow within the limits. */
static bool find_entity(const RecordCopy *copy, Slice name, Slice *text) {
    *text = callbacks_entity_text(&copy->reader->push_parser.callbacks, name);
    return !slice_is(*text, UNKNOWN_TEXT) || fail_unknown(copy, name);
}

static bool add_forgiven(const RecordCopy *copy, Slice name, Buffer *out) {
    return callbacks_add_forgiven_entity(&copy->reader->push_parser.callbacks, name, out);
}

static bool decode_entity(void *context, Slice name, Buffer *out) {
    if (add_forgiven(context, name, out))
        return true;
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

static void add_quoted(Buffer *out, Slice value) {
    buffer_add_byte(out, '"');
    markup_escape(out, value, IN_ATTRIBUTE, NULL);
    buffer_add_byte(out, '"');
}

/* `rest` is a start tag from past its name on. */
static bool add_attributes(RecordCopy *copy, Slice rest, Buffer *out) {
    const char *copied = rest.data;
    for (RawAttribute attribute; markup_next_attribute(&rest, &attribute);) {
        if (!find_reference(attribute.quoted).data)
            continue;
        copy->value.size = 0;
        if (!markup_decode(&copy->value, markup_unquoted(&attribute), true, decode_entity, copy))
            return false;
        buffer_add(out, slice_between(copied, attribute.quoted.data));
        add_quoted(out, buffer_slice(&copy->value));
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

static bool add_tag(RecordCopy *copy, Slice tag, Slice scope, Buffer *out) {
    Slice rest = slice_from(tag, 1 + markup_name(tag).size);
    buffer_add(out, slice_between(tag.data, rest.data));
    while (scope.size) {
        Slice name = slice_of(scope.data), value = slice_of(slice_end(name) + 1);
        scope = slice_from(scope, name.size + value.size + 2);
        if (slice_find(value, SLICE(UNKNOWN_TEXT)))
            return fail_unknown(copy, name);
        if (!has_attribute(rest, name)) {
            buffer_format(out, " %s=", name.data);
            add_quoted(out, value);
        }
    }
    return add_attributes(copy, rest, out);
}

static bool add_content(RecordCopy *copy, Slice content, Slice scope, Buffer *out);

static void add_plain_text(Slice text, Buffer *out) {
    /* Pieces that were apart must not come together as "]]>". */
    const char *angle = memchr(text.data, '>', smaller(text.size, 2));
    if (angle && out->size && out->data[out->size - 1] == ']') {
        buffer_add(out, slice_between(text.data, angle));
        buffer_add_text(out, "&gt;");
        text = slice_between(angle + 1, slice_end(text));
    }
    buffer_add(out, text);
}

static bool add_text(RecordCopy *copy, Slice text, Buffer *out) {
    for (Slice name, replacement; (name = find_reference(text)).data;) {
        add_plain_text(slice_between(text.data, name.data - 1), out);
        copy->value.size = 0;
        if (add_forgiven(copy, name, &copy->value))
            markup_escape(out, buffer_slice(&copy->value), IN_TEXT, NULL);
        else if (!find_entity(copy, name, &replacement) ||
                 !add_content(copy, replacement, SLICE(""), out))
            return false;
        text = slice_between(slice_end(name) + 1, slice_end(text));
    }
    add_plain_text(text, out);
    return true;
}

static bool add_content(RecordCopy *copy, Slice content, Slice scope, Buffer *out) {
    Slice token;
    for (TokenKind kind; (kind = markup_next_token(&content, &token)) != TOKEN_NONE;
         scope.size = 0) {
        if (kind == TOKEN_CLOSE || kind == TOKEN_OTHER)
            buffer_add(out, token);
        else if (!(kind == TOKEN_TEXT ? add_text(copy, token, out)
                                      : add_tag(copy, token, scope, out)))
            return false;
    }
    return true;
}

bool standalone_record_add(Buffer *out, Reader *reader, const Element *element, Slice scope) {
    RecordCopy copy = {reader, element, {0}};
    Slice markup = window_between(&reader->window, element->start, element->end);
    Buffer repaired = {0};
    if (reader->window.document->format == FORMAT_LENIENT) {
        Repair repair = repair_init(NULL, NULL, 0);
        repair_markup(&repair, markup, element->start, true, &repaired);
        markup = buffer_slice(&repaired);
    }
    bool ok = repaired.failed || add_content(&copy, markup, scope, out);
    out->failed |= copy.value.failed || repaired.failed;
    buffer_free(&repaired);
    buffer_free(&copy.value);
    return ok;
}

#include "enrich/write/outline.h"

#include "base/name.h"
#include "base/text.h"
#include "document/html/element_names.h"

enum { MARK_START = 2, MARK_ATTRIBUTE, MARK_VALUE, MARK_VALUE_END, MARK_CONTENT, MARK_END };

/* Moves the writer's `outline`, from `start` on, to the arena. */
static Slice take_from(Writer *writer, size_t start) {
    Slice text = slice_from(buffer_slice(&writer->outline), start);
    writer->outline.size = start;
    text.data = arena_copy(&writer->strings, text);
    writer->outline.failed |= !text.data;
    return writer->outline.failed ? SLICE("") : text;
}

static void add_name(Writer *writer, char mark, Slice name) {
    Buffer *out = &writer->outline;
    buffer_add_byte(out, mark);
    size_t start = out->size;
    buffer_add(out, name_local(name));
    for (size_t i = start; writer_is_html(writer) && i < out->size; i++)
        out->data[i] = html_lower(out->data[i]);
}

Slice outline_of_attribute(Writer *writer, Slice name, Slice value) {
    size_t start = writer->outline.size;
    add_name(writer, MARK_ATTRIBUTE, name);
    buffer_add_byte(&writer->outline, MARK_VALUE);
    buffer_add(&writer->outline, value);
    buffer_add_byte(&writer->outline, MARK_VALUE_END);
    return take_from(writer, start);
}

static Slice name_in_tag(const Writer *writer, Slice tag) {
    return writer_is_html(writer) ? html_name(slice_from(tag, 1)) : markup_name(tag);
}

static void add_start_tag(Writer *writer, Slice tag) {
    Slice name = name_in_tag(writer, tag), rest = slice_from(tag, 1 + name.size);
    add_name(writer, MARK_START, name);
    Slices attributes = {0};
    for (RawAttribute raw; writer_next_attribute(writer, &rest, &raw);)
        if (!is_declaration(raw.name))
            writer->outline.failed |=
                !VECTOR_ADD(attributes, outline_of_attribute(writer, raw.name,
                                                             writer_attribute_value(writer, &raw)));
    if (attributes.count > 1)
        qsort(attributes.items, attributes.count, sizeof(Slice), slices_in_order);
    FOR_EACH (attribute, attributes)
        buffer_add(&writer->outline, *attribute);
    free(attributes.items);
    buffer_add_byte(&writer->outline, MARK_CONTENT);
}

/* Like markup_next_token. */
static TokenKind next_html_token(Slice *rest, Slice *token) {
    if (rest->size == 0)
        return TOKEN_NONE;
    size_t size = html_markup_size(*rest);
    const char *next = memchr(rest->data + 1, '<', rest->size - 1);
    *token =
        size ? slice_head(*rest, size) : slice_between(rest->data, next ? next : slice_end(*rest));
    *rest = slice_from(*rest, token->size);
    if (size == 0)
        return TOKEN_TEXT;
    if (slice_starts(*token, SLICE("</")))
        return TOKEN_CLOSE;
    if (!html_starts_name(token->data[1]))
        return TOKEN_OTHER;
    bool is_void = html_traits(html_name(slice_from(*token, 1))) & HTML_VOID;
    return is_void || html_is_self_closing(*token) ? TOKEN_EMPTY : TOKEN_OPEN;
}

static void add_text(Writer *writer, const Element *target, Slice raw) {
    Slice text = writer_decode(writer, target, raw), trimmed = text_trim(text);
    if (trimmed.size)
        buffer_add(&writer->outline, writer->bound->lookup->spec->trim.value ? trimmed : text);
}

Slice outline_of_element(Writer *writer, const Element *target, Slice markup) {
    TokenKind (*next)(Slice *, Slice *) =
        writer_is_html(writer) ? next_html_token : markup_next_token;
    const char *text_start = markup.data;
    size_t depth = 0;
    Slice token;
    for (TokenKind kind; (kind = next(&markup, &token)) != TOKEN_NONE;) {
        if (kind == TOKEN_TEXT || kind == TOKEN_OTHER)
            continue;
        add_text(writer, target, slice_between(text_start, token.data));
        text_start = slice_end(token);
        if (kind != TOKEN_CLOSE)
            add_start_tag(writer, token);
        if (kind != TOKEN_OPEN)
            buffer_add_byte(&writer->outline, MARK_END);
        depth = depth + (kind == TOKEN_OPEN) - (kind == TOKEN_CLOSE && depth);
    }
    /* HTML may leave out the last end tags. */
    add_text(writer, target, slice_between(text_start, markup.data));
    for (; depth; depth--)
        buffer_add_byte(&writer->outline, MARK_END);
    return take_from(writer, 0);
}

Slice outline_start_tag(Slice outline) {
    const char *end = memchr(outline.data, MARK_CONTENT, outline.size);
    return end ? slice_between(outline.data, end + 1) : outline;
}

size_t outline_count_attributes(Slice outline) {
    return slice_count(outline, MARK_ATTRIBUTE);
}

bool outline_has_content(Slice outline) {
    return outline.size > outline_start_tag(outline).size + 1;
}

/* The start of `text`, up to the first mark. */
static Slice before_mark(Slice text) {
    size_t size = 0;
    while (size < text.size && (text.data[size] < MARK_START || text.data[size] > MARK_END))
        size++;
    return slice_head(text, size);
}

Slice outline_name(Slice outline) {
    return outline.size ? before_mark(slice_from(outline, 1)) : outline;
}

Slice outline_attribute_value(Slice outline, Slice name) {
    Slice rest = outline_start_tag(outline);
    for (const char *mark; (mark = memchr(rest.data, MARK_ATTRIBUTE, rest.size));) {
        rest = slice_between(mark + 1, slice_end(rest));
        Slice found = before_mark(rest);
        if (found.size < rest.size && slice_equal_caseless(found, name))
            return before_mark(slice_from(rest, found.size + 1));
    }
    return SLICE("");
}

Slice outline_content(Slice outline) {
    return outline_has_content(outline)
               ? slice_between(slice_end(outline_start_tag(outline)), slice_end(outline) - 1)
               : SLICE("");
}

bool outline_next_child(Slice *content, Slice *child) {
    const char *start = memchr(content->data, MARK_START, content->size);
    if (!start)
        return false;
    const char *end = start + 1;
    for (size_t depth = 1; depth && end < slice_end(*content); end++)
        depth = depth + (*end == MARK_START) - (*end == MARK_END);
    *child = slice_between(start, end);
    *content = slice_between(end, slice_end(*content));
    return true;
}

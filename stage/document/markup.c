#include "document/markup.h"

#include "base/text.h"

#include <stdlib.h>

bool markup_next_attribute(Slice *rest, RawAttribute *attribute) {
    const char *at = rest->data;
    while (at < slice_end(*rest) && is_xml_space(*at))
        at++;
    if (at == slice_end(*rest) || *at == '>' || *at == '/')
        return false;
    const char *name = at;
    while (*at != '=' && !is_xml_space(*at))
        at++;
    attribute->name = slice_between(name, at);
    while (*at != '"' && *at != '\'')
        at++;
    const char *end = memchr(at + 1, *at, (size_t)(slice_end(*rest) - at - 1));
    attribute->quoted = slice_between(at, end + 1);
    *rest = slice_between(end + 1, slice_end(*rest));
    return true;
}

static const char *past(Slice text, size_t skipped, Slice closer) {
    const char *at = text.size < skipped ? NULL : slice_find(slice_from(text, skipped), closer);
    return at ? at + closer.size : NULL;
}

static const char *past_tag(Slice text) {
    for (const char *at = text.data, *end = slice_end(text); at < end; at++) {
        if (*at == '>')
            return at + 1;
        if ((*at == '"' || *at == '\'') && !(at = memchr(at + 1, *at, (size_t)(end - at - 1))))
            return NULL;
    }
    return NULL;
}

TokenKind markup_next_token(Slice *rest, Slice *token) {
    if (rest->size == 0 || slice_is(*rest, "<"))
        return TOKEN_NONE;
    TokenKind kind = TOKEN_OTHER;
    const char *end;
    if (*rest->data != '<') {
        kind = TOKEN_TEXT;
        end = memchr(rest->data, '<', rest->size);
        end = end ? end : slice_end(*rest);
    } else if (rest->data[1] == '?') {
        end = past(*rest, 2, SLICE("?>"));
    } else if (rest->data[1] == '!') {
        end = past(*rest, 4, slice_starts(*rest, SLICE("<!--")) ? SLICE("-->") : SLICE("]]>"));
    } else if (rest->data[1] == '/') {
        end = past_tag(*rest);
        kind = TOKEN_CLOSE;
    } else {
        end = past_tag(*rest);
        kind = end && end[-2] == '/' ? TOKEN_EMPTY : TOKEN_OPEN;
    }
    if (!end)
        return TOKEN_NONE;
    *token = slice_between(rest->data, end);
    *rest = slice_from(*rest, token->size);
    return kind;
}

TokenKind markup_next_node(Slice *rest, Slice *node) {
    Slice after = *rest;
    TokenKind kind = markup_next_token(&after, node);
    for (size_t depth = kind == TOKEN_OPEN; depth;) {
        TokenKind inner = markup_next_token(&after, node);
        if (inner == TOKEN_NONE)
            return TOKEN_NONE;
        depth = depth + (inner == TOKEN_OPEN) - (inner == TOKEN_CLOSE);
    }
    *node = slice_between(rest->data, after.data);
    *rest = after;
    return kind;
}

Slice markup_name(Slice tag) {
    return (Slice){tag.data + 1, strcspn(tag.data + 1, " \t\r\n/>")};
}

static int32_t number_of(Slice digits, int32_t radix) {
    int32_t number = 0;
    for (size_t i = 0; i < digits.size; i++) {
        int letter = digits.data[i] | 0x20;
        int32_t digit = letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : radix;
        if (is_digit(digits.data[i]))
            digit = digits.data[i] - '0';
        if (digit >= radix || (number = number * radix + digit) > 0x10FFFF)
            return -1;
    }
    bool allowed = number >= ' ' ? (number < 0xD800 || number > 0xDFFF) && (number | 1) != 0xFFFF
                                 : is_xml_space((char)number);
    return allowed ? number : -1;
}

int32_t markup_character(Slice reference) {
    if (slice_starts(reference, SLICE("#x")))
        return number_of(slice_from(reference, 2), 16);
    if (slice_starts(reference, SLICE("#")))
        return number_of(slice_from(reference, 1), 10);
    if (slice_equal(reference, SLICE("amp")))
        return '&';
    if (slice_equal(reference, SLICE("lt")))
        return '<';
    if (slice_equal(reference, SLICE("gt")))
        return '>';
    if (slice_equal(reference, SLICE("quot")))
        return '"';
    return slice_equal(reference, SLICE("apos")) ? '\'' : -1;
}

/* libxml2's own table has only HTML 4's names, is searched one by one, and has no UTF-8 text. */
static const HtmlEntity entities[] = {
#include "document/html_entities.inc"
};

static int compare_entity(const void *name, const void *entity) {
    return slice_compare(*(const Slice *)name, slice_of(((const HtmlEntity *)entity)->name));
}

const HtmlEntity *html_entity_find(Slice name) {
    return bsearch(&name, entities, COUNT_OF(entities), sizeof *entities, compare_entity);
}

Slice html_entity_text(Slice name) {
    const HtmlEntity *entity = html_entity_find(name);
    return slice_of(entity ? entity->text : UNKNOWN_TEXT);
}

static void add_normalising_space(Buffer *out, Slice text) {
    size_t start = out->size;
    markup_add_lines(out, text);
    for (size_t i = start; i < out->size; i++)
        if (is_xml_space(out->data[i]))
            out->data[i] = ' ';
}

bool markup_decode(Buffer *out, Slice value, bool raw, EntityFn *entity, void *context) {
    for (;;) {
        const char *open = memchr(value.data, '&', value.size), *end = slice_end(value);
        const char *close = open ? memchr(open, ';', (size_t)(end - open)) : NULL;
        (raw ? add_normalising_space : buffer_add)(out,
                                                   slice_between(value.data, close ? open : end));
        if (!close)
            return true;
        Slice name = slice_between(open + 1, close);
        int32_t character = markup_character(name);
        if (character >= 0)
            text_add_character(out, character);
        else if (!entity)
            buffer_add(out, SLICE(UNKNOWN_TEXT));
        else if (!entity(context, name, out))
            return false;
        value = slice_between(close + 1, end);
    }
}

const char *markup_text_cut(const char *start, const char *end) {
    const char *at = end;
    if (at > start && at[-1] == '\r')
        return at - 1;
    while (at > start && end - at < 2 && at[-1] == ']')
        at--;
    return at < end ? at : slice_end(text_whole_characters(slice_between(start, end)));
}

void markup_add_lines(Buffer *out, Slice text) {
    for (const char *at; (at = memchr(text.data, '\r', text.size));) {
        buffer_add(out, slice_between(text.data, at));
        text = slice_between(at + 1, slice_end(text));
        if (!slice_starts(text, SLICE("\n")))
            buffer_add_byte(out, '\n');
    }
    buffer_add(out, text);
}

static const struct {
    unsigned char where, size;
    char text[6];
} escapes[256] = {
    ['&'] = {IN_ATTRIBUTE | IN_TEXT, 5, "&amp;"},
    ['<'] = {IN_ATTRIBUTE | IN_TEXT, 4, "&lt;"},
    ['>'] = {IN_ATTRIBUTE | IN_TEXT, 4, "&gt;"},
    ['"'] = {IN_ATTRIBUTE, 6, "&quot;"},
    ['\t'] = {IN_ATTRIBUTE, 4, "&#9;"},
    ['\n'] = {IN_ATTRIBUTE | IN_TEXT, 5, "&#10;"},
    ['\r'] = {IN_ATTRIBUTE | IN_TEXT, 5, "&#13;"},
};

static void escape_markup(Buffer *out, Slice text, Quoting where) {
    enum { STEP = 256, GROWTH = sizeof escapes->text };
    for (Slice piece; (piece = slice_head(text, STEP)).size; text = slice_from(text, piece.size)) {
        char *at = buffer_room(out, piece.size * GROWTH);
        for (size_t i = 0; at && i < piece.size; i++) {
            unsigned char byte = (unsigned char)piece.data[i];
            bool escaped = escapes[byte].where & where;
            memcpy(at, escapes[byte].text, GROWTH);
            *at = (char)(escaped ? '&' : piece.data[i]);
            at += escaped ? escapes[byte].size : 1;
        }
        out->size = at ? (size_t)(at - out->data) : out->size;
    }
}

static void add_reference(Buffer *out, int32_t character) {
    char text[sizeof "&#1114111;"], *end = text + sizeof text, *at = end;
    *--at = ';';
    uint32_t rest = character < 0 ? 0xFFFD : (uint32_t)character;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    *--at = '#';
    *--at = '&';
    buffer_add(out, slice_between(at, end));
}

void markup_escape(Buffer *out, Slice text, Quoting where, const Repertoire *writable_chars) {
    for (size_t at; writable_chars && (at = repertoire_span(writable_chars, text)) < text.size;
         text = slice_from(text, at)) {
        escape_markup(out, slice_head(text, at), where);
        add_reference(out, text_next(text, &at));
    }
    escape_markup(out, text, where);
}

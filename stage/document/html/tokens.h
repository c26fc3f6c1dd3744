/* Where HTML's tags, attributes, comments and raw text end (WHATWG HTML, section 13.2.5). Any bytes
 * are HTML, so nothing here fails. */
#pragma once

#include "document/markup.h"

static inline bool is_html_space(char byte) {
    const uint64_t spaces = 1ULL << ' ' | 1 << '\t' | 1 << '\n' | 1 << '\f' | 1 << '\r';
    return (unsigned char)byte <= ' ' && (spaces >> byte & 1);
}

static inline bool html_ends_name(char byte) {
    const uint64_t ends =
        1ULL << '>' | 1ULL << '/' | 1ULL << ' ' | 1 << '\t' | 1 << '\n' | 1 << '\f' | 1 << '\r';
    return (unsigned char)byte <= '>' && (ends >> byte & 1);
}

static inline bool html_starts_name(char byte) {
    return (unsigned char)((byte | 0x20) - 'a') < 26;
}

/* The tag name that `text` starts with, as it is written. */
Slice html_name(Slice text);

static inline const char *html_skip_space(const char *at, const char *end) {
    while (at < end && is_html_space(*at))
        at++;
    return at;
}

/* Passes the value that starts at `at`, with its quotes if it has any. */
static inline const char *html_skip_value(const char *at, const char *end) {
    if (at < end && (*at == '"' || *at == '\'')) {
        const char *close = memchr(at + 1, *at, (size_t)(end - at - 1));
        return close ? close + 1 : end;
    }
    while (at < end && *at != '>' && !is_html_space(*at))
        at++;
    return at;
}

/* Takes the next attribute off `rest`, a tag from past its name on. If there is none, `rest` then
 * starts at the tag's >, or is empty if that never comes. `quoted` may lack quotes. For an
 * attribute with no =, it is empty and stands at the end of the name. */
static inline bool html_next_attribute(Slice *rest, RawAttribute *attribute) {
    const char *at = rest->data, *end = slice_end(*rest);
    while (at < end && (*at == '/' || is_html_space(*at)))
        at++;
    *rest = slice_between(at, end);
    if (at == end || *at == '>')
        return false;
    const char *name = at++;
    while (at < end && *at != '=' && !html_ends_name(*at))
        at++;
    attribute->name = slice_between(name, at);
    const char *value = at, *equals = html_skip_space(at, end);
    if (equals < end && *equals == '=')
        at = html_skip_value(value = html_skip_space(equals + 1, end), end);
    attribute->quoted = slice_between(value, at);
    *rest = slice_between(at, end);
    return true;
}

static inline bool html_has_quotes(const RawAttribute *attribute) {
    Slice quoted = attribute->quoted;
    return quoted.size > 1 && (*quoted.data == '"' || *quoted.data == '\'');
}

static inline Slice html_unquoted(const RawAttribute *attribute) {
    return html_has_quotes(attribute) ? markup_unquoted(attribute) : attribute->quoted;
}

/* Whether a whole start tag ends in "/>", and that slash is no part of a value. */
bool html_is_self_closing(Slice tag);

/* The size of the tag, comment or DOCTYPE that `text` starts with; 0 if it starts with text. Markup
 * that never ends takes all of `text`. */
size_t html_markup_size(Slice text);

/* Where the end tag of the element `name` starts, which has raw or escapable text from the start of
 * `content` on; the end of `content` if it has none. */
const char *html_find_text_end(Slice content, Slice name);

#include "document/encoding/prescan.h"

#define CHARSET SLICE("charset")

static bool starts_caseless(Slice text, Slice prefix) {
    return slice_equal_caseless(slice_head(text, prefix.size), prefix);
}

/* `text` from its first "charset", in any case, on; empty if it has none. A page that declares
 * nothing is searched to its end, so this tests two letters at 16 places at a time. */
static Slice from_charset(Slice text) {
    typedef char Block __attribute__((vector_size(16)));
    typedef uint64_t Halves __attribute__((vector_size(16)));
    for (; text.size >= sizeof(Block) + CHARSET.size; text = slice_from(text, sizeof(Block))) {
        Block second, fifth;
        memcpy(&second, text.data + 1, sizeof second);
        memcpy(&fifth, text.data + 4, sizeof fifth);
        Halves found = (Halves)(((second | 0x20) == 'h') & ((fifth | 0x20) == 's'));
        for (size_t i = 0; (found[0] | found[1]) && i < sizeof(Block); i++)
            if (((Block)found)[i] && starts_caseless(slice_from(text, i), CHARSET))
                return slice_from(text, i);
    }
    while (text.size && !starts_caseless(text, CHARSET))
        text = slice_from(text, 1);
    return text;
}

static Slice past_spaces(Slice text) {
    while (text.size && is_web_space(*text.data))
        text = slice_from(text, 1);
    return text;
}

/* `text` from its first `byte` on; empty if it has none. */
static Slice from_byte(Slice text, char byte) {
    const char *at = memchr(text.data, byte, text.size);
    return slice_between(at ? at : slice_end(text), slice_end(text));
}

/* Takes bytes off `*text` up to white space, `one` or `other`. */
static Slice take_word(Slice *text, char one, char other) {
    size_t size = 0;
    while (size < text->size && text->data[size] != one && text->data[size] != other &&
           !is_web_space(text->data[size]))
        size++;
    Slice word = slice_head(*text, size);
    *text = slice_from(*text, size);
    return word;
}

/* Takes a value, quoted or else up to white space or `end`. With no closing quote it is empty. */
static Slice take_value(Slice *text, char end) {
    if (text->size == 0 || (*text->data != '"' && *text->data != '\''))
        return take_word(text, end, end);
    const char *start = text->data + 1;
    Slice close = from_byte(slice_from(*text, 1), *text->data);
    *text = slice_from(close, close.size > 0);
    return close.size ? slice_between(start, close.data) : SLICE("");
}

/* False at the tag's >, or at the end of the page. */
static bool take_attribute(Slice *text, Slice *name, Slice *value) {
    while (text->size && (is_web_space(*text->data) || *text->data == '/'))
        *text = slice_from(*text, 1);
    if (text->size == 0 || *text->data == '>')
        return false;
    size_t size = 1;
    while (size < text->size && text->data[size] != '=' && text->data[size] != '/' &&
           text->data[size] != '>' && !is_web_space(text->data[size]))
        size++;
    *name = slice_head(*text, size);
    *value = SLICE("");
    *text = past_spaces(slice_from(*text, size));
    if (slice_starts(*text, SLICE("="))) {
        *text = past_spaces(slice_from(*text, 1));
        *value = take_value(text, '>');
    }
    return true;
}

/* The encoding in a content attribute, such as "text/html; charset=utf-8"; or NULL. */
static const WebEncoding *encoding_in_content(Slice content) {
    while ((content = from_charset(content)).size) {
        content = past_spaces(slice_from(content, CHARSET.size));
        if (slice_starts(content, SLICE("="))) {
            content = past_spaces(slice_from(content, 1));
            return web_encoding_of_label(take_value(&content, ';'));
        }
    }
    return NULL;
}

/* Takes the attributes of a <meta>. Of those with one name, only the first counts. */
static const WebEncoding *take_meta(Slice *text) {
    Slice charset = {0}, content = {0}, http_equiv = {0};
    for (Slice name, value; take_attribute(text, &name, &value);) {
        if (!charset.data && slice_equal_caseless(name, CHARSET))
            charset = value;
        else if (!content.data && slice_equal_caseless(name, SLICE("content")))
            content = value;
        else if (!http_equiv.data && slice_equal_caseless(name, SLICE("http-equiv")))
            http_equiv = value;
    }
    if (text->size == 0)
        return NULL;
    if (charset.data)
        return web_encoding_of_label(charset);
    bool is_pragma = http_equiv.data && slice_equal_caseless(http_equiv, SLICE("content-type"));
    return is_pragma && content.data ? encoding_in_content(content) : NULL;
}

/* Whether `text` starts with `opening`, which is < or </, and the whole of the tag name `name`. */
static bool starts_tag(Slice text, Slice opening, Slice name) {
    size_t size = opening.size + name.size;
    return text.size > size && slice_starts(text, opening) &&
           starts_caseless(slice_from(text, opening.size), name) &&
           (is_web_space(text.data[size]) || text.data[size] == '/' || text.data[size] == '>');
}

static bool has_raw_text(Slice name) {
    static const char *const names[] = {"script", "style",   "title",    "textarea", "xmp",
                                        "iframe", "noembed", "noframes", "plaintext"};
    for (size_t i = 0; name.size > 2 && i < COUNT_OF(names); i++)
        if ((*name.data | 0x20) == *names[i] && slice_equal_caseless(name, slice_of(names[i])))
            return true;
    return false;
}

/* `text` from the end tag of the raw-text element `name` on. In a script, an end tag does not count
 * if it closes a <script> that stands between <!-- and -->. */
static Slice past_raw_text(Slice text, Slice name) {
    if (slice_equal_caseless(name, SLICE("plaintext")))
        return slice_from(text, text.size);
    bool is_script = slice_equal_caseless(name, SLICE("script")), is_nested = false;
    bool is_escaped = false;
    for (const char *previous = text.data; (text = from_byte(text, '<')).size;
         text = slice_from(text, 1)) {
        if (is_escaped && slice_find(slice_between(previous, text.data), SLICE("-->")))
            is_escaped = is_nested = false;
        previous = text.data;
        if (starts_tag(text, SLICE("</"), name)) {
            if (!is_nested)
                break;
            is_nested = false;
        }
        is_nested |= is_escaped && starts_tag(text, SLICE("<"), name);
        is_escaped |= is_script && slice_starts(text, SLICE("<!--"));
    }
    return text;
}

/* `text` starts with <!--. Those dashes can also be the ones of -->, but not of --!>. */
static Slice to_comment_end(Slice text) {
    const char *body = text.data + strlen("<!--");
    for (; (text = from_byte(text, '>')).size; text = slice_from(text, 1))
        if (memcmp(text.data - 2, "--", 2) == 0 ||
            (text.data - 3 >= body && memcmp(text.data - 3, "--!", 3) == 0))
            break;
    return text;
}

static bool starts_with_letter(Slice text) {
    return text.size && (*text.data | 0x20) >= 'a' && (*text.data | 0x20) <= 'z';
}

/* Takes the markup that starts at the < of `*text`, and returns the encoding that it declares. */
static const WebEncoding *take_markup(Slice *text) {
    if (slice_starts(*text, SLICE("<!--"))) {
        *text = to_comment_end(*text);
        return NULL;
    }
    bool is_end_tag = slice_starts(*text, SLICE("</"));
    *text = slice_from(*text, is_end_tag ? 2 : 1);
    if (!starts_with_letter(*text)) {
        if (is_end_tag || slice_starts(*text, SLICE("!")) || slice_starts(*text, SLICE("?")))
            *text = from_byte(*text, '>');
        return NULL;
    }
    Slice tag = take_word(text, '/', '>'), name, value;
    if (!is_end_tag && slice_equal_caseless(tag, SLICE("meta")))
        return take_meta(text);
    while (take_attribute(text, &name, &value))
        continue;
    if (!is_end_tag && has_raw_text(tag))
        *text = past_raw_text(*text, tag);
    return NULL;
}

const WebEncoding *prescan_page(Slice page) {
    /* Markup is read only as far as the word that every declaration has. */
    for (Slice word; (word = from_charset(page)).size;)
        while ((page = from_byte(page, '<')).data < word.data) {
            const WebEncoding *declared = take_markup(&page);
            if (declared)
                return declared;
        }
    return NULL;
}

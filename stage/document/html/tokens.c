#include "document/html/tokens.h"

Slice html_name(Slice text) {
    size_t size = 0;
    while (size < text.size && !html_ends_name(text.data[size]))
        size++;
    return slice_head(text, size);
}

bool html_is_self_closing(Slice tag) {
    Slice rest = slice_from(tag, 1 + html_name(slice_from(tag, 1)).size);
    const char *last_end = rest.data;
    for (RawAttribute attribute; html_next_attribute(&rest, &attribute);)
        last_end = rest.data;
    return rest.data > last_end && rest.data[-1] == '/';
}

static size_t size_through_angle(Slice text, const char *from) {
    const char *at = memchr(from, '>', (size_t)(slice_end(text) - from));
    return at ? (size_t)(at + 1 - text.data) : text.size;
}

/* "<!-->" and "<!--->" are whole comments, and "--!>" ends one too. */
static size_t comment_size(Slice text) {
    const size_t opener = strlen("<!--");
    for (size_t size = opener; size < text.size;) {
        size = size_through_angle(text, text.data + size);
        const char *end = text.data + size;
        if (memcmp(end - 3, "-->", 3) == 0 || (size >= opener + 4 && !memcmp(end - 4, "--!>", 4)))
            return size;
    }
    return text.size;
}

size_t html_markup_size(Slice text) {
    if (text.size < 2 || *text.data != '<')
        return 0;
    bool is_end_tag = text.data[1] == '/';
    if (is_end_tag && text.size == 2)
        return 0;
    Slice rest = slice_from(text, 1U + is_end_tag);
    if (html_starts_name(*rest.data)) {
        rest = slice_from(rest, html_name(rest).size);
        for (RawAttribute attribute; html_next_attribute(&rest, &attribute);)
            continue;
        return size_through_angle(text, rest.data);
    }
    if (slice_starts(text, SLICE("<!--")))
        return comment_size(text);
    bool is_markup = is_end_tag || text.data[1] == '!' || text.data[1] == '?';
    return is_markup ? size_through_angle(text, rest.data) : 0;
}

/* Whether `text` starts with `name`, and a tag's name would end there. */
static bool starts_with_name(Slice text, Slice name) {
    return text.size > name.size && html_ends_name(text.data[name.size]) &&
           slice_equal_caseless(slice_head(text, name.size), name);
}

static bool starts_end_tag(Slice text, Slice name) {
    return slice_starts(text, SLICE("</")) && starts_with_name(slice_from(text, 2), name);
}

/* Between "<!--" and "-->" in a script, each <script> hides the next </script>. Returns where the
 * "-->" ends, or where the script's own end tag starts if that comes first. */
static const char *skip_script_comment(Slice comment) {
    bool is_hidden = false;
    for (Slice rest = slice_from(comment, strlen("<!--")); rest.size; rest = slice_from(rest, 1)) {
        if (*rest.data == '>' && rest.data[-1] == '-' && rest.data[-2] == '-')
            return rest.data + 1;
        if (*rest.data != '<')
            continue;
        bool is_end_tag = starts_end_tag(rest, SLICE("script"));
        if (is_end_tag && !is_hidden)
            return rest.data;
        if (is_end_tag || starts_with_name(slice_from(rest, 1), SLICE("script")))
            is_hidden = !is_end_tag;
    }
    return slice_end(comment);
}

const char *html_find_text_end(Slice content, Slice name) {
    const char *end = slice_end(content);
    if (slice_equal_caseless(name, SLICE("plaintext")))
        return end;
    bool is_script = slice_equal_caseless(name, SLICE("script"));
    for (const char *at = content.data; (at = memchr(at, '<', (size_t)(end - at)));) {
        Slice rest = slice_between(at, end);
        if (starts_end_tag(rest, name))
            return at;
        at = is_script && slice_starts(rest, SLICE("<!--")) ? skip_script_comment(rest) : at + 1;
    }
    return end;
}

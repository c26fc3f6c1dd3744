#include "enrich/write/page_gaps.h"

#include "base/text.h"
#include "document/html/tokens.h"

/* No reference's name is longer than the first. The second bounds the search for a word. */
enum { MAX_REFERENCE_SIZE = 32, MAX_WORD_DISTANCE = 1024 };

static bool is_alphanumeric(char byte) {
    return html_starts_name(byte) || is_digit(byte);
}

/* Whether `next` could continue a tag or a reference that starts at the end of `before`. */
static bool makes_markup(Slice before, char next) {
    if (before.size && slice_end(before)[-1] == '<')
        return html_starts_name(next) || next == '/' || next == '!' || next == '?';
    if (!is_alphanumeric(next) && next != '#' && next != ';')
        return false;
    const char *at = slice_end(before), *first = at - smaller(before.size, MAX_REFERENCE_SIZE);
    while (at > first && (is_alphanumeric(at[-1]) || at[-1] == '#'))
        at--;
    return at > before.data && at[-1] == '&';
}

/* Whether a browser ends a line or a cell at this start or end tag. */
static bool parts_words(Slice tag) {
    return slice_is_among(
        html_name(slice_from(tag, slice_starts(tag, SLICE("</")) ? 2 : 1)),
        "address article aside blockquote body br caption center dd details dialog dir div dl dt "
        "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html "
        "legend "
        "li main menu nav ol option p pre section summary table tbody td tfoot th thead title tr "
        "ul ");
}

static bool holds_break(Slice markup) {
    for (const char *at; (at = memchr(markup.data, '<', markup.size));) {
        markup = slice_between(at, slice_end(markup));
        size_t size = html_markup_size(markup);
        if (size && parts_words(slice_head(markup, size)))
            return true;
        markup = slice_from(markup, larger(size, 1));
    }
    return false;
}

/* Whether a word starts `text`, with nothing before it but tags within a line. */
static bool starts_with_word(Slice text) {
    text = slice_head(text, MAX_WORD_DISTANCE);
    for (size_t size; text.size && (size = html_markup_size(text)); text = slice_from(text, size))
        if (parts_words(slice_head(text, size)))
            return false;
    return text.size && !is_html_space(*text.data);
}

static bool ends_with_word(Slice text) {
    text = slice_from(text, text.size - smaller(text.size, MAX_WORD_DISTANCE));
    while (text.size && slice_end(text)[-1] == '>') {
        const char *start = memrchr(text.data, '<', text.size);
        Slice tag = slice_between(start ? start : text.data, slice_end(text));
        if (html_markup_size(tag) != tag.size)
            return true;
        if (parts_words(tag))
            return false;
        text.size -= tag.size;
    }
    return text.size && !is_html_space(slice_end(text)[-1]);
}

static bool removes_element(const Edit *edit, const Window *window) {
    return edit->size == 0 && edit->removed && *window_at(window, edit->offset) == '<';
}

/* The text for the gap that is left between the offsets `start` and `end`. */
static Slice filling_for(const Window *window, size_t start, size_t end) {
    Slice before = window_between(window, 0, start);
    Slice after = window_between(window, end, window_end(window));
    if (starts_with_word(after) && ends_with_word(before) &&
        holds_break(window_between(window, start, end)))
        return SLICE(" ");
    return after.size && makes_markup(before, *after.data) ? SLICE("<!---->") : SLICE("");
}

void page_fill_gaps(EditList *list, const Window *window) {
    Edit *edits = list->edits.items;
    for (size_t i = 0; i < list->edits.count; i++) {
        if (!removes_element(&edits[i], window))
            continue;
        size_t start = edits[i].offset, end = start + edits[i].removed;
        while (i + 1 < list->edits.count && edits[i + 1].offset == end &&
               removes_element(&edits[i + 1], window))
            end += edits[++i].removed;
        Slice filling = filling_for(window, start, end);
        if (filling.size == 0)
            continue;
        edits[i].start = list->text.size;
        buffer_add(&list->text, filling);
        edits[i].size = list->text.size - edits[i].start;
    }
}

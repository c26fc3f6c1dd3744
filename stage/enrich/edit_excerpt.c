#include "enrich/edit_excerpt.h"

#include "base/json_text.h"
#include "base/text.h"

/* In bytes: of the unchanged text on each side, and of the two ends of a long changed text. */
enum { CONTEXT_SIZE = 60, HEAD_SIZE = 160, TAIL_SIZE = 40 };

#define ELLIPSIS "\xE2\x80\xA6"

EditChange edit_change_at(const EditList *list, size_t index, const Window *window) {
    const Edit *edit = &list->edits.items[index];
    Slice old = window_between(window, edit->offset, edit->offset + edit->removed);
    Slice text = buffer_part(&list->text, edit->start, edit->size);
    size_t most = smaller(old.size, text.size), head = 0, tail = 0;
    while (head < most && old.data[head] == text.data[head])
        head++;
    while (head && text_splits_character(old, head))
        head--;
    while (tail < most - head && old.data[old.size - tail - 1] == text.data[text.size - tail - 1])
        tail++;
    while (text_splits_character(old, old.size - tail))
        tail--;
    return (EditChange){edit->offset + head,
                        edit->offset + old.size - tail,
                        {text.data + head, text.size - head - tail},
                        text.size == 0 && slice_starts(text_trim(old), SLICE("<"))};
}

static Slice without_cut_start(Slice text) {
    while (text_splits_character(text, 0))
        text = slice_from(text, 1);
    return text;
}

static void add_shortened(Buffer *out, Slice text) {
    if (text.size > HEAD_SIZE + TAIL_SIZE) {
        text_add_presentable(out, text_whole_characters(slice_head(text, HEAD_SIZE)));
        buffer_add_text(out, ELLIPSIS);
        text = without_cut_start(slice_from(text, text.size - TAIL_SIZE));
    }
    text_add_presentable(out, text);
}

static bool is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

/* Adds the end of `text`, from its last start tag or line end on. */
static void add_left(Buffer *out, Slice text) {
    size_t least = text.size - smaller(text.size, CONTEXT_SIZE);
    bool is_cut = least > 0;
    size_t start = text.size;
    for (; start > least; start--) {
        bool opens = start < text.size && text.data[start] == '<' && text.data[start + 1] != '/';
        if (opens || is_line_end(text.data[start - 1])) {
            is_cut = false;
            break;
        }
    }
    while (start < text.size && is_xml_space(text.data[start]))
        start++;
    buffer_add_text(out, is_cut ? ELLIPSIS : "");
    text_add_presentable(out, without_cut_start(slice_from(text, start)));
}

/* Adds the start of `text`, up to its first start tag or line end, or past its first end tag. */
static void add_right(Buffer *out, Slice text) {
    size_t most = smaller(text.size, CONTEXT_SIZE), size = 0;
    bool is_cut = most < text.size;
    for (bool in_end_tag = false; size < most; size++) {
        char byte = text.data[size];
        bool closes = in_end_tag && text.data[size - 1] == '>';
        in_end_tag |= byte == '<';
        if (closes || is_line_end(byte) || (byte == '<' && text.data[size + 1] != '/')) {
            is_cut = false;
            break;
        }
    }
    text_add_presentable(out, text_whole_characters(slice_head(text, size)));
    buffer_add_text(out, is_cut ? ELLIPSIS : "");
}

/* Moves `text` into the member `name` of `out`. */
static void add_member(Buffer *out, const char *name, Buffer *text) {
    buffer_format(out, ",\"%s\":", name);
    json_text_add_string(out, buffer_slice(text));
    out->failed |= text->failed;
    buffer_free(text);
}

static bool has_tag_bound(Slice text) {
    return memchr(text.data, '<', text.size) || memchr(text.data, '>', text.size);
}

size_t edit_excerpt_add(Buffer *out, const EditList *list, size_t index, const Window *window,
                        size_t end) {
    Buffer left = {0}, removed = {0}, added = {0}, right = {0};
    EditChange change = edit_change_at(list, index, window);
    if (!change.removes_element)
        add_left(&left, window_between(window, window->base, change.start));
    size_t right_end = window_end(window);
    for (;;) {
        add_shortened(&removed, window_between(window, change.start, change.end));
        add_shortened(&added, change.text);
        if (++index == list->edits.count || change.removes_element ||
            list->edits.items[index].offset >= end)
            break;
        EditChange next = edit_change_at(list, index, window);
        Slice between = window_between(window, change.end, larger(change.end, next.start));
        if (next.removes_element || has_tag_bound(between) || between.size > HEAD_SIZE ||
            larger(added.size, removed.size) > HEAD_SIZE) {
            right_end = change.end + between.size;
            break;
        }
        text_add_presentable(&removed, between);
        text_add_presentable(&added, between);
        change = next;
    }
    if (!change.removes_element)
        add_right(&right, window_between(window, change.end, right_end));
    add_member(out, "left", &left);
    add_member(out, "removed", &removed);
    add_member(out, "added", &added);
    add_member(out, "right", &right);
    return index;
}

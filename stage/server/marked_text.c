#include "server/marked_text.h"

#include "base/json_text.h"

static void add_byte(MarkedText *text, MarkedByte byte) {
    text->failed |= !VECTOR_ADD(text->bytes, byte);
}

void marked_text_add(MarkedText *text, Slice bytes, SpanKind kind) {
    for (size_t i = 0; i < bytes.size; i++)
        add_byte(text, (MarkedByte){.byte = bytes.data[i], .kind = (uint8_t)kind});
}

static int by_offset(const void *left, const void *right) {
    const MissPlace *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* A mark runs from the start of a tag to the first > that is not in quotes. */
static void mark_misses(MarkedText *text, const MissPlaces *misses) {
    size_t offset = 0, next = 0;
    uint32_t mark = 0;
    char quote = 0;
    FOR_EACH (marked, text->bytes) {
        if (marked->kind == SPAN_REMOVED)
            continue;
        for (; next < misses->count && misses->items[next].offset <= offset; next++) {
            mark = misses->items[next].number + 1;
            quote = 0;
        }
        offset++;
        if (!mark)
            continue;
        marked->miss = mark;
        if (marked->byte == quote)
            quote = 0;
        else if (!quote && (marked->byte == '"' || marked->byte == '\''))
            quote = marked->byte;
        else if (!quote && marked->byte == '>')
            mark = 0;
    }
}

/* Reads a MarkedText by the offsets of the bytes that are not removed. */
typedef struct {
    const MarkedText *text;
    size_t index, offset;
} MarkedCursor;

/* Copies the bytes before `end` to `out`. With `removes`, they become removed, or vanish if an
 * earlier pass had added them. */
static void copy_until(MarkedCursor *from, size_t end, bool removes, MarkedText *out) {
    while (from->offset < end && from->index < from->text->bytes.count) {
        MarkedByte marked = from->text->bytes.items[from->index++];
        from->offset += marked.kind != SPAN_REMOVED;
        if (removes && marked.kind == SPAN_ADDED)
            continue;
        if (removes)
            marked.kind = SPAN_REMOVED;
        add_byte(out, marked);
    }
}

/* Whether the bytes that are not removed, from `cursor` on, start with `expected`. */
static bool comes_next(MarkedCursor cursor, Slice expected) {
    for (; expected.size && cursor.index < cursor.text->bytes.count; cursor.index++) {
        MarkedByte marked = cursor.text->bytes.items[cursor.index];
        if (marked.kind == SPAN_REMOVED)
            continue;
        if (marked.byte != *expected.data)
            return false;
        expected = slice_from(expected, 1);
    }
    return expected.size == 0;
}

void marked_text_apply(MarkedText *text, MissPlaces *misses, const EditList *edits) {
    if (misses->count)
        qsort(misses->items, misses->count, sizeof *misses->items, by_offset);
    mark_misses(text, misses);
    MarkedText out = {.failed = text->failed || edits->text.failed};
    MarkedCursor cursor = {.text = text};
    for (size_t i = 0; !out.failed && i < edits->edits.count; i++) {
        Edit edit = edits->edits.items[i];
        Slice added = buffer_part(&edits->text, edit.start, edit.size);
        copy_until(&cursor, edit.offset, false, &out);
        if (edit.removed == added.size && comes_next(cursor, added))
            continue;
        copy_until(&cursor, edit.offset + edit.removed, true, &out);
        marked_text_add(&out, added, SPAN_ADDED);
    }
    copy_until(&cursor, SIZE_MAX, false, &out);
    free(text->bytes.items);
    *text = out;
}

bool marked_text_is(const MarkedText *text, Slice expected) {
    size_t size = 0;
    FOR_EACH (marked, text->bytes)
        size += marked->kind != SPAN_REMOVED;
    return size == expected.size && comes_next((MarkedCursor){.text = text}, expected);
}

void marked_text_add_json(const MarkedText *text, Buffer *json) {
    static const char *const kinds[] = {
        [SPAN_KEPT] = "kept", [SPAN_ADDED] = "added", [SPAN_REMOVED] = "removed"};
    const MarkedByte *bytes = text->bytes.items;
    Buffer span = {0};
    buffer_add_byte(json, '[');
    for (size_t start = 0, end = 0; start < text->bytes.count; start = end) {
        MarkedByte first = bytes[start];
        for (span.size = 0; end < text->bytes.count && bytes[end].kind == first.kind &&
                            bytes[end].miss == first.miss;
             end++)
            buffer_add_byte(&span, bytes[end].byte);
        buffer_format(json, "%s{\"kind\":\"%s\",\"text\":", start ? "," : "", kinds[first.kind]);
        json_text_add_string(json, buffer_slice(&span));
        if (first.miss)
            buffer_format(json, ",\"miss\":%u", first.miss - 1);
        buffer_add_byte(json, '}');
    }
    buffer_add_byte(json, ']');
    json->failed |= span.failed || text->failed;
    buffer_free(&span);
}

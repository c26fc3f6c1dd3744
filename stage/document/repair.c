#include "document/repair.h"

#include "base/text.h"

/* ---- Offsets ---- */

static size_t count_ended(const RepairMap *map, size_t copy_offset) {
    size_t low = 0, high = map->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (map->items[middle].copy <= copy_offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t repair_map_original(const RepairMap *map, size_t copy_offset) {
    size_t count = count_ended(map, copy_offset);
    if (count == 0)
        return copy_offset;
    return map->items[count - 1].original + (copy_offset - map->items[count - 1].copy);
}

void repair_map_release(RepairMap *map, size_t copy_offset) {
    size_t count = count_ended(map, copy_offset);
    if (count < 2)
        return;
    map->count -= count - 1;
    memmove(map->items, map->items + count - 1, map->count * sizeof *map->items);
}

/* ---- Copying ---- */

/* The state of one call. The input is appended to `out` only up to each repair, and at the end. */
typedef struct {
    Repair *repair;
    Buffer *out;
    Slice input;
    size_t offset;      /* of `input` in the document */
    const char *copied; /* the input before this is in `out` */
    const char *bad;    /* the first bad character that has not been passed, or the input's end */
} Copy;

static void find_bad(Copy *copy, const char *from) {
    copy->bad = from + untidy_find(slice_between(from, slice_end(copy->input)));
}

static Copy copy_init(Repair *repair, Slice input, size_t offset, Buffer *out) {
    Copy copy = {repair, out, input, .offset = offset, .copied = input.data};
    find_bad(&copy, input.data);
    return copy;
}

static size_t offset_of(const Copy *copy, const char *at) {
    return copy->offset + (size_t)(at - copy->input.data);
}

static void replace(Copy *copy, Slice faulty, int32_t character, ForgivenFault fault) {
    Buffer *out = copy->out;
    buffer_add(out, slice_between(copy->copied, faulty.data));
    copy->copied = slice_end(faulty);
    size_t before = out->size;
    if (character == '&')
        buffer_add(out, SLICE("&amp;"));
    else
        text_add_character(out, character);
    if (copy->repair->forgiven)
        copy->repair->forgiven->of[fault]++;
    RepairMap *map = copy->repair->map;
    if (!map)
        return;
    RepairEnd last = map->count ? VECTOR_LAST(*map) : (RepairEnd){0};
    size_t start = offset_of(copy, faulty.data);
    RepairEnd end = {last.copy + (start - last.original) + (out->size - before),
                     start + faulty.size};
    out->failed |= !VECTOR_ADD(*map, end);
}

/* Before the root only white space may stand, so there `is_blank` has every control read as that.
 */
static void repair_characters(Copy *copy, Slice text, bool is_blank) {
    if (copy->bad < text.data)
        find_bad(copy, text.data);
    while (copy->bad < slice_end(text)) {
        BadCharacter bad = untidy_character(slice_between(copy->bad, slice_end(text)));
        bool is_space = is_blank && bad.fault == FORGIVEN_CONTROL;
        replace(copy, (Slice){copy->bad, bad.size}, is_space ? ' ' : bad.read_as, bad.fault);
        find_bad(copy, copy->copied);
    }
}

/* Returns the end of `text`, or the start of an unfinished reference. */
static const char *repair_with_references(Copy *copy, Slice text, bool is_whole) {
    for (const char *at; (at = memchr(text.data, '&', text.size));) {
        repair_characters(copy, slice_between(text.data, at), false);
        text = slice_between(at, slice_end(text));
        Reference reference = untidy_reference(text, is_whole);
        if (reference.kind == REFERENCE_UNFINISHED)
            return at;
        if (reference.kind == REFERENCE_NONE || reference.kind == REFERENCE_FORBIDDEN)
            replace(copy, slice_head(text, reference.size), reference.read_as,
                    reference.kind == REFERENCE_NONE ? FORGIVEN_AMPERSAND : FORGIVEN_CONTROL);
        text = slice_from(text, reference.size);
    }
    repair_characters(copy, text, false);
    return slice_end(text);
}

/* Repairs only the values: a tag with a fault elsewhere is not forgiven. Returns the tag's end. */
static const char *repair_tag(Copy *copy, Slice rest) {
    const char *at = rest.data + 1, *end = slice_end(rest);
    for (; at < end && *at != '>' && *at != '<'; at++) {
        if (*at != '"' && *at != '\'')
            continue;
        const char *close = memchr(at + 1, *at, (size_t)(end - at - 1));
        at = repair_with_references(copy, slice_between(at + 1, close ? close : end), true);
        if (!close)
            return end;
    }
    if (at == end || *at == '<')
        return at;
    Repair *repair = copy->repair;
    if (rest.data[1] == '/')
        repair->depth -= repair->depth > 0;
    else
        repair->depth += at[-1] != '/';
    repair->root_ended = repair->depth == 0;
    return at + 1;
}

/* Sections are short, and for those memchr is much quicker than memmem. */
static size_t size_through(Slice rest, Slice opener, Slice closer) {
    Slice inside = slice_from(rest, opener.size);
    for (const char *at; (at = memchr(inside.data, *closer.data, inside.size));) {
        inside = slice_between(at, slice_end(rest));
        if (slice_starts(inside, closer))
            return rest.size - inside.size + closer.size;
        inside = slice_from(inside, 1);
    }
    return rest.size;
}

/* The size of the comment, CDATA section, instruction or DOCTYPE that starts `rest`; or 0. */
static size_t size_without_references(const Copy *copy, Slice rest) {
    if (slice_starts(rest, SLICE("<!--")))
        return size_through(rest, SLICE("<!--"), SLICE("-->"));
    if (slice_starts(rest, SLICE("<![CDATA[")))
        return size_through(rest, SLICE("<![CDATA["), SLICE("]]>"));
    if (slice_starts(rest, SLICE("<?")))
        return size_through(rest, SLICE("<?"), SLICE("?>"));
    if (!slice_starts(rest, SLICE("<!DOCTYPE")))
        return 0;
    size_t start = offset_of(copy, rest.data), end = copy->repair->doctype_end;
    return end > start ? smaller(end - start, rest.size) : rest.size;
}

/* Repairs the text or markup that starts `rest`, and returns how far that got. */
static const char *repair_next(Copy *copy, Slice rest, bool is_last) {
    if (*rest.data == '<') {
        size_t size = size_without_references(copy, rest);
        if (size == 0)
            return repair_tag(copy, rest);
        repair_characters(copy, slice_head(rest, size), false);
        return rest.data + size;
    }
    const char *markup = memchr(rest.data, '<', rest.size);
    Slice text = markup ? slice_between(rest.data, markup) : rest;
    if (copy->repair->depth)
        return repair_with_references(copy, text, markup || is_last);
    repair_characters(copy, text, true);
    return slice_end(text);
}

size_t repair_markup(Repair *repair, Slice markup, size_t offset, bool is_last, Buffer *out) {
    Copy copy = copy_init(repair, markup, offset, out);
    const char *at = markup.data;
    for (bool moved = true; moved && at < slice_end(markup) && !repair->root_ended;) {
        const char *next = repair_next(&copy, slice_between(at, slice_end(markup)), is_last);
        moved = next > at;
        at = next;
    }
    buffer_add(out, slice_between(copy.copied, at));
    return (size_t)(at - markup.data);
}

void repair_text(Repair *repair, Slice text, bool has_references, Buffer *out) {
    Copy copy = copy_init(repair, text, 0, out);
    if (has_references)
        repair_with_references(&copy, text, true);
    else
        repair_characters(&copy, text, false);
    buffer_add(out, slice_between(copy.copied, slice_end(text)));
}

/* Replaces a pattern's matches where they stand in a target's text. Everything around the matches
 * keeps its bytes: references, line ends, CDATA sections and comments. */
#include "base/text.h"
#include "enrich/write/script_guard.h"
#include "enrich/write/writer.h"

/* The progress through one target, whose new raw text is being appended to the edits' text. */
typedef struct {
    Writer *writer;
    TargetValues rows;
    size_t next;     /* in the writer's `order`: the first row that is not yet written */
    size_t at;       /* how much of the old text, as a parser gives it, has been dealt with */
    size_t skip_end; /* the old text before this offset is replaced */
    size_t start;    /* of the new raw text, in the edits' text */
    char quote;      /* of the attribute; 0 in an element */
} Replacement;

static int by_start(const void *left, const void *right, void *ranges) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const TextRange *all = ranges;
    if (all[a].start != all[b].start)
        return all[a].start < all[b].start ? -1 : 1;
    return (a > b) - (a < b);
}

/* Lists the rows that have both a value and a match, in the order of their matches. */
static bool order_rows(Writer *writer, TargetValues rows) {
    size_t width = writer->bound->outputs.count;
    writer->order.count = 0;
    for (size_t row = 0; row * width < rows.count; row++)
        if (!is_no_value(rows.values[row * width]) &&
            rows.ranges[row].end > rows.ranges[row].start && !VECTOR_ADD(writer->order, row))
            return false;
    if (writer->order.count > 1)
        qsort_r(writer->order.items, writer->order.count, sizeof(size_t), by_start,
                (void *)rows.ranges);
    return true;
}

static size_t next_start(const Replacement *replacement) {
    const Writer *writer = replacement->writer;
    return replacement->next < writer->order.count
               ? replacement->rows.ranges[writer->order.items[replacement->next]].start
               : SIZE_MAX;
}

/* Takes the next row, and those whose matches overlap its own, and returns their joined values. */
static Slice take_values(Replacement *replacement) {
    Writer *writer = replacement->writer;
    Buffer *joined = &writer->decoded;
    joined->size = 0;
    size_t first = replacement->next;
    bool any_filled = false;
    do {
        if (replacement->next > first)
            buffer_add(joined, bound_lookup_value_separator(writer->bound));
        size_t row = writer->order.items[replacement->next++];
        Slice value = replacement->rows.values[row * writer->bound->outputs.count];
        buffer_add(joined, value);
        any_filled |= value.size > 0;
        replacement->skip_end = larger(replacement->skip_end, replacement->rows.ranges[row].end);
    } while (next_start(replacement) < replacement->skip_end);
    return any_filled ? buffer_slice(joined) : SLICE("");
}

static bool suits_cdata(const Writer *writer, Slice text) {
    /* A page's CDATA section is none to a browser that is told that the page is HTML. */
    const char *unsuited = writer_guards_scripts(writer) ? "]>\r<" : "]>\r";
    for (size_t i = 0; i < text.size; i++)
        if (strchr(unsuited, text.data[i]))
            return false;
    return text.size && markup_can_spell(text, writer->transcoder->writable_chars);
}

/* In lenient reading, what was added from `joint` on must not complete a bare & as a reference. */
static void keep_bare(const Replacement *replacement, size_t joint, bool in_cdata) {
    if (replacement->writer->callbacks->forgiven && !in_cdata)
        untidy_keep_bare(&replacement->writer->edits->text, replacement->start, joint);
}

/* HTML can have a bare & or <, which the next text must not turn into markup. */
static void escape_last_delimiter(const Replacement *replacement) {
    Buffer *out = &replacement->writer->edits->text;
    char last = (char)(out->size > replacement->start ? out->data[out->size - 1] : ' ');
    if (last == '&' || (last == '<' && !replacement->quote)) {
        edit_take_back_byte(replacement->writer->edits);
        buffer_add_text(out, last == '&' ? "&amp;" : "&lt;");
    }
}

static void add_escaped(const Replacement *replacement, Slice text, bool in_cdata) {
    Writer *writer = replacement->writer;
    Buffer *out = &writer->edits->text;
    if (writer_is_html(writer))
        escape_last_delimiter(replacement);
    size_t joint = out->size;
    if (replacement->quote) {
        writer_add_quoted(writer, text, replacement->quote);
    } else if (in_cdata && suits_cdata(writer, text)) {
        buffer_add(out, text);
    } else {
        buffer_add_text(out, in_cdata ? "]]>" : "");
        markup_escape(out, text, IN_TEXT, writer->transcoder->writable_chars);
        buffer_add_text(out, in_cdata ? "<![CDATA[" : "");
    }
    keep_bare(replacement, joint, in_cdata);
}

/* Old text that comes to follow a value, or other old text, must not complete "]]>". */
static void add_raw(const Replacement *replacement, Slice raw, bool in_cdata) {
    Buffer *out = &replacement->writer->edits->text;
    size_t joint = out->size, before_angle = slice_starts(raw, SLICE("]>"));
    if (!in_cdata && !replacement->quote && out->size > replacement->start &&
        out->data[out->size - 1] == ']' && raw.size && raw.data[before_angle] == '>') {
        buffer_add(out, slice_head(raw, before_angle));
        buffer_add(out, SLICE("&gt;"));
        raw = slice_from(raw, before_angle + 1);
    }
    if (replacement->writer->transcoder->converts)
        edit_note_kept(replacement->writer->edits, replacement->writer->window, raw);
    buffer_add(out, raw);
    keep_bare(replacement, joint, in_cdata);
}

static void take_piece(Replacement *replacement, const TextPiece *piece) {
    size_t start = replacement->at, end = start + piece->text.size;
    if (start == end || (start >= replacement->skip_end && next_start(replacement) >= end)) {
        add_raw(replacement, piece->raw, piece->in_cdata);
        replacement->at = end;
    }
    while (replacement->at < end) {
        if (next_start(replacement) <= replacement->at)
            add_escaped(replacement, take_values(replacement), piece->in_cdata);
        size_t from = larger(replacement->at, smaller(replacement->skip_end, end));
        replacement->at = smaller(next_start(replacement), end);
        Slice kept = {piece->text.data + (from - start), replacement->at - from};
        if (piece->text.data == piece->raw.data)
            add_raw(replacement, kept, piece->in_cdata);
        else if (kept.size)
            add_escaped(replacement, kept, piece->in_cdata);
    }
}

/* In HTML, white space after a stray end tag can belong to an element whose bytes end before it. */
static bool gives_text(Writer *writer, const Element *element, Slice raw, Slice text) {
    Slice decoded = writer_decode(writer, element, raw);
    if (!element || !writer_is_html(writer))
        return slice_equal(decoded, text);
    return slice_starts(text, decoded) && text_trim(slice_from(text, decoded.size)).size == 0;
}

/* A DTD can make a target's text differ from what its bytes show: by a default or a type for an
 * attribute, or by an entity that holds markup. That text is then written out whole. `element` is
 * NULL for an attribute. */
static void add_replaced(Replacement *replacement, const Element *element, Slice raw, Slice text) {
    Writer *writer = replacement->writer;
    if (!gives_text(writer, element, raw, text)) {
        take_piece(replacement, &(TextPiece){.raw = raw, .text = text});
        return;
    }
    TextPieces pieces = writer_pieces(writer, element, raw);
    for (TextPiece piece; text_pieces_next(&pieces, &piece);)
        take_piece(replacement, &piece);
}

static bool replace_in_attribute(Replacement *replacement, const Element *element, Slice name,
                                 Slice text) {
    Writer *writer = replacement->writer;
    Buffer *out = &writer->edits->text;
    RawAttribute old;
    if (!writer_find_attribute(writer, element, name, &old)) {
        buffer_add_byte(out, ' ');
        buffer_add(out, name);
        buffer_add_byte(out, '=');
        old.quoted = slice_head(writer_attributes_of(writer, element), 0);
    }
    bool has_quotes = html_has_quotes(&old);
    replacement->quote = (char)(has_quotes ? *old.quoted.data : '"');
    buffer_add_byte(out, replacement->quote);
    size_t start = out->size;
    bool fits_quotes = has_quotes || !memchr(old.quoted.data, '"', old.quoted.size);
    add_replaced(replacement, NULL, fits_quotes ? html_unquoted(&old) : SLICE(""), text);
    if (writer_guards_scripts(writer) &&
        !guard_attribute(writer->window, element, name, writer_is_asked_for(writer, name),
                         writer_decode(writer, NULL, slice_from(buffer_slice(out), start))))
        return false;
    buffer_add_byte(out, replacement->quote);
    edit_add(writer->edits, window_offset(writer->window, old.quoted.data), old.quoted.size,
             replacement->start);
    return true;
}

/* HTML ignores a line end at the very start of these elements. */
static size_t ignored_line_end_size(const Writer *writer, const Element *element, Slice content) {
    if (!writer_is_html(writer) ||
        !slice_is_among(writer_name_of(writer, element), "pre textarea listing "))
        return 0;
    return slice_starts(content, SLICE("\r\n")) ? 2 : slice_starts(content, SLICE("\n"));
}

bool write_matches(Writer *writer, const Element *element, Slice attribute, Slice text,
                   TargetValues rows) {
    writer->edits->text.failed |= !order_rows(writer, rows);
    if (writer->order.count == 0)
        return true;
    Replacement replacement = {.writer = writer, .rows = rows, .start = writer->edits->text.size};
    if (attribute.size)
        return replace_in_attribute(&replacement, element, attribute, text);
    if (!writer_check_content(writer, element, true))
        return false;
    Slice content = writer_content_of(writer, element);
    content = slice_from(content, ignored_line_end_size(writer, element, content));
    add_replaced(&replacement, element, content, text);
    edit_add(writer->edits, window_offset(writer->window, content.data), content.size,
             replacement.start);
    return true;
}

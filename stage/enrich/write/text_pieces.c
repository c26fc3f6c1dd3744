#include "enrich/write/text_pieces.h"

#include "base/text.h"
#include "document/markup.h"

TextPieces text_pieces_init(Slice raw, bool in_attribute, const Callbacks *callbacks,
                            Buffer *scratch) {
    return (TextPieces){
        .rest = raw, .callbacks = callbacks, .in_attribute = in_attribute, .scratch = scratch};
}

/* The parser has already expanded every reference, so entities nest and grow within the limits. */
static bool add_entity(void *context, Slice name, Buffer *out) {
    const TextPieces *pieces = context;
    return callbacks_add_forgiven_entity(pieces->callbacks, name, out) ||
           markup_decode(out, callbacks_entity_text(pieces->callbacks, name), pieces->in_attribute,
                         add_entity, context);
}

static size_t size_through(Slice text, size_t skipped, Slice closer) {
    return (size_t)(slice_find(slice_from(text, skipped), closer) - text.data) + closer.size;
}

/* The size of the comment, instruction or CDATA delimiter that `rest` starts with; or 0. */
static size_t take_markup(TextPieces *pieces) {
    Slice rest = pieces->rest;
    Slice delimiter = pieces->in_cdata ? SLICE("]]>") : SLICE("<![CDATA[");
    if (slice_starts(rest, delimiter) && !pieces->in_attribute) {
        pieces->in_cdata = !pieces->in_cdata;
        return delimiter.size;
    }
    if (pieces->in_cdata || *rest.data != '<')
        return 0;
    return rest.data[1] == '?' ? size_through(rest, strlen("<?"), SLICE("?>"))
                               : size_through(rest, strlen("<!--"), SLICE("-->"));
}

static bool stands_for_itself(const TextPieces *pieces, size_t at) {
    char byte = pieces->rest.data[at];
    if (pieces->in_cdata)
        return byte != '\r' && !slice_starts(slice_from(pieces->rest, at), SLICE("]]>"));
    if (pieces->in_attribute && (byte == '\n' || byte == '\t'))
        return false;
    return byte != '\r' && byte != '&' && byte != '<';
}

/* The size of the character at `at`; 0 for a bad one, which only lenient reading lets through. */
static size_t character_size(Slice text, size_t at) {
    if ((signed char)text.data[at] >= ' ')
        return 1;
    size_t end = at;
    text_next(text, &end);
    return untidy_find((Slice){text.data + at, end - at}) ? end - at : 0;
}

static size_t give_character(TextPieces *pieces, TextPiece *piece, int32_t character, size_t size) {
    pieces->scratch->size = 0;
    text_add_character(pieces->scratch, character);
    piece->text = buffer_slice(pieces->scratch);
    return size;
}

/* Sets the piece's text, and returns its raw size. */
static size_t take_text(TextPieces *pieces, TextPiece *piece) {
    Slice rest = pieces->rest;
    size_t size = 0;
    for (size_t step = 1; step && size < rest.size && stands_for_itself(pieces, size); size += step)
        step = character_size(rest, size);
    if (size) {
        piece->text = slice_head(rest, size);
        return size;
    }
    if (character_size(rest, 0) == 0) {
        BadCharacter bad = untidy_character(rest);
        return give_character(pieces, piece, bad.read_as, bad.size);
    }
    if (*rest.data != '&') {
        piece->text = pieces->in_attribute ? SLICE(" ") : SLICE("\n");
        return slice_starts(rest, SLICE("\r\n")) ? 2 : 1;
    }
    if (pieces->callbacks->forgiven) {
        Reference reference = untidy_reference(rest, true);
        if (reference.kind != REFERENCE_ENTITY)
            return give_character(pieces, piece, reference.read_as, reference.size);
    }
    size = size_through(rest, 1, SLICE(";"));
    pieces->scratch->size = 0;
    markup_decode(pieces->scratch, slice_head(rest, size), false, add_entity, pieces);
    piece->text = buffer_slice(pieces->scratch);
    return size;
}

bool text_pieces_next(TextPieces *pieces, TextPiece *piece) {
    if (pieces->rest.size == 0)
        return false;
    *piece = (TextPiece){.text = SLICE(""), .in_cdata = pieces->in_cdata};
    if (pieces->is_html) {
        const char *start = pieces->rest.data;
        piece->text = html_take_piece(&pieces->rest, pieces->place, pieces->scratch);
        piece->raw = slice_between(start, pieces->rest.data);
        return true;
    }
    size_t size = take_markup(pieces);
    piece->raw = slice_head(pieces->rest, size ? size : take_text(pieces, piece));
    pieces->rest = slice_from(pieces->rest, piece->raw.size);
    return true;
}

void text_pieces_decode(TextPieces pieces, Buffer *out) {
    for (TextPiece piece; text_pieces_next(&pieces, &piece);)
        buffer_add(out, piece.text);
    out->failed |= pieces.scratch->failed;
}

#include "source/csv/decoder.h"

#include "source/csv/cells.h"
#include "source/csv/file_kind.h"

enum { READ_SIZE = 128 << 10, MAX_CHARACTER_SIZE = 4 };

/* Appends READ_SIZE bytes, or all that are left. */
static bool read_more(Decoder *decoder, Buffer *out) {
    char *room = buffer_room(out, READ_SIZE + BLOCK);
    if (!room)
        return FAIL_MEMORY(decoder->error);
    for (size_t filled = 0, size = 0; filled < READ_SIZE && !decoder->ended; filled += size) {
        if (!decoder->source.read(decoder->source.context, room + filled, READ_SIZE - filled,
                                  &size))
            return false;
        out->size += size;
        decoder->ended = size == 0;
    }
    return true;
}

/* Whether `text` is valid UTF-8 that XML can hold. This check is quicker than utf8_length, and
 * nearly every table passes it. */
static bool is_xml_text(Decoder *decoder, Slice text) {
    return decoder->marker && VECTOR_RESERVE(decoder->marks, text.size / BLOCK + 1) &&
           marks_make(decoder->marker, text, decoder->marks.items);
}

/* The length of the longest beginning that is whole, valid characters. */
static size_t utf8_length(Slice text) {
    size_t valid = 0;
    for (size_t at = 0; at < text.size && text_next(text, &at) >= 0;)
        valid = at;
    return valid;
}

static void check_utf8(Decoder *decoder) {
    Slice fresh = slice_from(buffer_slice(&decoder->text), decoder->ready);
    Slice whole = text_whole_characters(fresh);
    bool suits_xml = is_xml_text(decoder, whole);
    size_t valid = suits_xml ? whole.size : utf8_length(fresh);
    decoder->suits_xml &= suits_xml;
    decoder->ready += valid;
    decoder->broken = fresh.size - valid >= (decoder->ended ? 1 : MAX_CHARACTER_SIZE);
}

static void convert(Decoder *decoder) {
    decoder->broken = !conversion_run(&decoder->conversion, buffer_slice(&decoder->raw),
                                      decoder->ended, &decoder->text);
    decoder->ready = decoder->text.size;
    buffer_clear(&decoder->raw);
}

/* Holds back a CR that an LF may follow, and gives the last line a line end if it has none. */
static void adjust_window_end(Decoder *decoder) {
    Buffer *text = &decoder->text;
    if (decoder->ready) {
        char last = text->data[decoder->ready - 1];
        decoder->line_open = !is_line_end(last);
        decoder->ready -= last == '\r' && !decoder->ended;
    }
    if (decoder->ended && !decoder->broken && decoder->line_open) {
        buffer_add_byte(text, '\n');
        decoder->ready = text->size;
    }
}

/* Takes the bytes that were just read into the window. */
static bool decode(Decoder *decoder) {
    if (decoder->converts)
        convert(decoder);
    else
        check_utf8(decoder);
    decoder->ended |= decoder->broken;
    adjust_window_end(decoder);
    return (buffer_room(&decoder->text, BLOCK) && !decoder->text.failed) ||
           FAIL_MEMORY(decoder->error);
}

static void drop(Decoder *decoder, size_t size) {
    buffer_drop_front(&decoder->text, size);
    decoder->ready -= size;
}

bool decoder_advance(Decoder *decoder, size_t used) {
    drop(decoder, used);
    if (decoder->ended)
        return true;
    return read_more(decoder, decoder->converts ? &decoder->raw : &decoder->text) &&
           decode(decoder);
}

static bool check_bytes(const Decoder *decoder, Slice head, const Setting *encoding) {
    if (head.size == 0)
        return FAIL_TABLE(decoder->error, ((Place){.file = decoder->source.name}),
                          "the table is empty: it has no bytes");
    const char *kind = file_kind_by_signature(head);
    bool may_be_wide = encoding_of_mark(head) || encoding->text;
    if (!kind && !may_be_wide && file_is_binary(head))
        kind = "binary data of an unknown kind";
    return file_kind_check(kind, decoder->source.name, decoder->error);
}

static bool choose_encoding(Decoder *decoder, Slice head, const Setting *configured) {
    if (configured->text && !encoding_is_known(configured->text))
        return FAIL_CONFIG(decoder->error, configured->place, "unknown encoding '%s'",
                           configured->text);
    const char *marked = encoding_of_mark(head);
    /* UTF-7's mark is plain ASCII, which a cell could begin with. */
    if (marked && strcmp(marked, "UTF-7") != 0)
        decoder->encoding = marked;
    else
        decoder->encoding = configured->text ? configured->text : "UTF-8";
    decoder->converts = ucnv_compareNames(decoder->encoding, "UTF-8") != 0;
    if (!decoder->converts) {
        decoder->suits_xml = true;
        decoder->text = decoder->raw;
        decoder->raw = (Buffer){0};
        return true;
    }
    return conversion_open(&decoder->conversion, decoder->encoding, "UTF-8") ||
           FAIL_MEMORY(decoder->error);
}

/* UTF-16 without a mark passes for UTF-8 that has a NUL beside every letter. */
static bool check_first_line(const Decoder *decoder) {
    Slice text = decoder_window(decoder);
    for (size_t i = 0; i < text.size && !is_line_end(text.data[i]); i++)
        if (text.data[i] == '\0')
            return FAIL_TABLE(decoder->error, ((Place){decoder->source.name, 1, 0}),
                              "the first line has NUL bytes; if the table is UTF-16 without a "
                              "byte order mark, set encoding to %s",
                              i == 0 ? "UTF-16BE" : "UTF-16LE");
    return true;
}

bool decoder_open(Decoder *decoder, ByteSource source, const Setting *encoding, Error *error) {
    *decoder = (Decoder){.source = source, .error = error, .marker = marker_choose()};
    if (!read_more(decoder, &decoder->raw))
        return false;
    Slice head = buffer_slice(&decoder->raw);
    if (!check_bytes(decoder, head, encoding) || !choose_encoding(decoder, head, encoding) ||
        !decode(decoder))
        return false;
    /* A tool that took the mark for text may have put a second one before it. */
    const Slice mark = BYTE_ORDER_MARK;
    size_t marks = 0;
    while (slice_starts(slice_from(decoder_window(decoder), marks), mark))
        marks += mark.size;
    drop(decoder, marks);
    return check_first_line(decoder) && file_kind_check(file_kind_by_text(decoder_window(decoder)),
                                                        decoder->source.name, decoder->error);
}

bool decoder_check_end(const Decoder *decoder, size_t line) {
    if (!decoder->broken)
        return true;
    return FAIL_TABLE(decoder->error, ((Place){decoder->source.name, line, 0}),
                      "this line has bytes that are not %s; set encoding to the table's own%s",
                      decoder->encoding, decoder->converts ? "" : ", such as windows-1252");
}

void decoder_close(Decoder *decoder) {
    conversion_close(&decoder->conversion);
    free(decoder->marks.items);
    buffer_free(&decoder->raw);
    buffer_free(&decoder->text);
}

#include "batch/container/http.h"

#include "base/text.h"
#include "batch/container/coding.h"
#include "batch/container/fields.h"

enum { MAX_CHUNK_LINE = 256, MAX_CHUNK_DIGITS = 15, MAX_CODINGS = 8, MAX_INTERIM_RESPONSES = 16 };
enum { STATUS_SWITCHING = 101, STATUS_OK = 200, STATUS_PARTIAL = 206 };

/* 0 if the first line has no status. */
static size_t status_of(Slice header) {
    const char *space = memchr(header.data, ' ', header.size);
    size_t status;
    Slice rest = space ? fields_trim(slice_between(space, slice_end(header))) : SLICE("");
    return text_to_count(text_take_digits(&rest), &status) ? status : 0;
}

bool http_take_header(Item *item, Buffer *room, Slice *header) {
    for (size_t count = 0;; count++) {
        Slice head;
        *header = SLICE("");
        if (!part_view(part_head(item->document, MAX_HEADER_SIZE), room, &head, &item->error))
            return false;
        if (!slice_starts(head, SLICE("HTTP/")))
            return true;
        *header = slice_head(head, fields_header_size(head, 0));
        if (header->size == 0)
            return ITEM_FAIL(item, "its HTTP header does not end");
        item->document = part_from(item->document, header->size);
        size_t status = status_of(*header);
        if (!status || status >= STATUS_OK || status == STATUS_SWITCHING ||
            count == MAX_INTERIM_RESPONSES)
            return true;
    }
}

/* ---- Chunks ---- */

static int hex_value(char digit) {
    if (is_digit(digit))
        return digit - '0';
    int lower = digit | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* Reads the line that starts a chunk, and returns its length; 0 if `text` starts with no such line.
 * The line end of the chunk before may come first. */
static size_t read_chunk_line(Slice text, size_t *size) {
    size_t at = slice_starts(text, SLICE("\r\n")) ? 2 : slice_starts(text, SLICE("\n"));
    size_t first = at;
    for (*size = 0; at < text.size && hex_value(text.data[at]) >= 0; at++)
        *size = *size << 4 | (size_t)hex_value(text.data[at]);
    const char *end = memchr(text.data + at, '\n', text.size - at);
    if (at == first || at - first > MAX_CHUNK_DIGITS || !end)
        return 0;
    Slice extension = fields_trim(slice_between(text.data + at, end));
    return extension.size == 0 || *extension.data == ';' ? (size_t)(end + 1 - text.data) : 0;
}

/* `*is_chunked` is false for a body whose chunking the crawler has already undone. */
static Decoded join_chunks(SpoolPart rest, Spool *out, bool *is_chunked, Buffer *room,
                           Error *error) {
    for (*is_chunked = false;; *is_chunked = true) {
        Slice text;
        size_t size;
        if (!part_view(part_head(rest, MAX_CHUNK_LINE), room, &text, error))
            return DECODED_FAILED;
        size_t line = read_chunk_line(text, &size);
        if (line == 0)
            return rest.size < MAX_CHUNK_DIGITS ? DECODED_CUT_SHORT : DECODED_DAMAGED;
        rest = part_from(rest, line);
        if (!spool_add_part(out, part_head(rest, size), error))
            return DECODED_FAILED;
        if (size == 0 || size > rest.size) {
            *is_chunked = true;
            return size ? DECODED_CUT_SHORT : DECODED_WHOLE;
        }
        rest = part_from(rest, size);
    }
}

static bool undo_chunking(const Container *container, Item *item) {
    Spool joined = {0};
    Buffer room = {0};
    bool is_chunked;
    Decoded status = join_chunks(item->document, &joined, &is_chunked, &room, &item->error);
    if (is_chunked)
        item_set_unpacked(item, &joined);
    spool_free(&joined);
    buffer_free(&room);
    if (status == DECODED_WHOLE || (!is_chunked && status != DECODED_FAILED))
        return true;
    return item_fail_decoding(container, item, status, SLICE("chunked"));
}

/* ---- Codings ---- */

/* Compressed data has control bytes all through it. */
static bool looks_like_text(Slice head) {
    if (slice_starts(head, SLICE("\xFF\xFE")) || slice_starts(head, SLICE("\xFE\xFF")))
        return true;
    for (size_t i = 0; i < head.size; i++)
        if ((unsigned char)head.data[i] < '\t')
            return false;
    return memchr(head.data, '<', head.size) != NULL;
}

static bool has_zlib_header(Slice head) {
    enum { METHOD_MASK = 0x8F, CHECK_DIVISOR = 31 };
    const unsigned char *bytes = (const unsigned char *)head.data;
    return head.size >= 2 && (bytes[0] & METHOD_MASK) == 8 &&
           (bytes[0] << 8 | bytes[1]) % CHECK_DIVISOR == 0;
}

/* The bytes decide before the header does: crawlers undo a coding and leave its name, and servers
 * name the wrong one. NULL if there is nothing to undo, or no means to. */
static const Coder *choose_decoder(Slice coding, Slice head, Slice *magic) {
    const Compression *compression = compression_of_bytes(head);
    *magic = compression ? compression->magic : SLICE("");
    if (compression)
        return &compression->decoder;
    if (slice_equal_caseless(coding, SLICE("br")))
        return &brotli_decoder;
    if (has_zlib_header(head))
        return &zlib_decoder;
    return slice_equal_caseless(coding, SLICE("deflate")) ? &deflate_decoder : NULL;
}

static bool undo_coding(const Container *container, Item *item, Slice coding) {
    enum { HEAD_SIZE = 1024 };
    Buffer room = {0};
    Slice head = SLICE(""), magic;
    bool ok = part_view(part_head(item->document, HEAD_SIZE), &room, &head, &item->error);
    const Coder *decoder = choose_decoder(coding, head, &magic);
    bool may_be_plain = magic.size == 0 && looks_like_text(head);
    buffer_free(&room);
    if (!ok || (!decoder && may_be_plain))
        return ok;
    if (!decoder)
        return ITEM_FAIL(item, "its coding '%.*s' cannot be undone", SHOWN(coding));
    Spool decoded = {0};
    Decoded status = coding_decode(decoder, magic, item->document,
                                   container->limits->of[LIMIT_HOLD], &decoded, &item->error);
    if (may_be_plain && status != DECODED_WHOLE && status != DECODED_FAILED) {
        spool_free(&decoded);
        return true;
    }
    item_set_unpacked(item, &decoded);
    /* Browsers ignore what follows the data. */
    return status == DECODED_WHOLE || status == DECODED_WITH_JUNK ||
           item_fail_decoding(container, item, status, coding);
}

typedef struct {
    Slice names[MAX_CODINGS]; /* in the order in which they were applied */
    size_t count;
    bool is_chunked;
} Codings;

static void list_codings(Codings *codings, Slice header, const char *field) {
    for (Slice list; fields_next(&header, field, &list);)
        while (list.size && codings->count < MAX_CODINGS) {
            const char *comma = memchr(list.data, ',', list.size);
            Slice name = fields_trim(slice_between(list.data, comma ? comma : slice_end(list)));
            list = slice_between(comma ? comma + 1 : slice_end(list), slice_end(list));
            if (slice_equal_caseless(name, SLICE("chunked")))
                codings->is_chunked = true;
            else if (name.size && !slice_equal_caseless(name, SLICE("identity")))
                codings->names[codings->count++] = name;
        }
}

/* Whether a Content-Range is `bytes 0-N/M`, with M one more than N. */
static bool is_whole_range(Slice range) {
    size_t last, size;
    if (!slice_starts(range, SLICE("bytes 0-")))
        return false;
    range = slice_from(range, strlen("bytes 0-"));
    return text_to_count(text_take_digits(&range), &last) && slice_starts(range, SLICE("/")) &&
           text_to_count(slice_from(range, 1), &size) && size == last + 1;
}

bool http_decode_body(const Container *container, Item *item, Slice header) {
    Codings codings = {0};
    list_codings(&codings, header, "Content-Encoding");
    list_codings(&codings, header, "Transfer-Encoding");
    size_t stored = item->document.size, promised;
    if (codings.is_chunked && !undo_chunking(container, item))
        return false;
    for (size_t i = codings.count; i > 0 && item->document.size; i--)
        if (!undo_coding(container, item, codings.names[i - 1]))
            return false;
    if (status_of(header) == STATUS_PARTIAL && !is_whole_range(fields_get(header, "Content-Range")))
        return ITEM_FAIL(item, "the response has only a part of the document (status 206)");
    /* A coding shows its own end. If the crawler undid it, the length is of other bytes. */
    if (!codings.is_chunked && codings.count == 0 &&
        text_to_count(fields_get(header, "Content-Length"), &promised) && stored < promised)
        return ITEM_FAIL(item, "the response is cut short: it has %zu of %zu bytes", stored,
                         promised);
    return true;
}

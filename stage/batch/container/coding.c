#include "batch/container/coding.h"

#include "document/sniff.h"

#include <brotli/decode.h>
#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>

enum { PIECE_SIZE = 32 << 10, MAX_RATIO = 100, DEFLATE_MEMORY_LEVEL = 8 };

/* ---- Coders ---- */

static void *open_inflater(int window_bits) {
    z_stream *stream = calloc(1, sizeof *stream);
    if (stream && inflateInit2(stream, window_bits) == Z_OK)
        return stream;
    free(stream);
    return NULL;
}

static void *open_zlib(void) {
    return open_inflater(MAX_WBITS);
}

static void *open_deflate(void) {
    return open_inflater(-MAX_WBITS);
}

static CoderStatus run_flate(z_stream *stream, CoderStep *step, int (*run)(z_stream *, int)) {
    stream->next_in = (const Bytef *)step->input.data;
    stream->avail_in = (uInt)smaller(step->input.size, INT_MAX);
    stream->next_out = (Bytef *)step->output;
    stream->avail_out = (uInt)step->room;
    int status = run(stream, step->is_last ? Z_FINISH : Z_NO_FLUSH);
    step->input = slice_between((const char *)stream->next_in, slice_end(step->input));
    step->made = step->room - stream->avail_out;
    if (status == Z_OK || status == Z_BUF_ERROR)
        return CODER_GOING;
    if (status == Z_STREAM_END)
        return CODER_ENDED;
    return status == Z_MEM_ERROR ? CODER_NO_MEMORY : CODER_DAMAGED;
}

static CoderStatus run_inflater(void *state, CoderStep *step) {
    return run_flate(state, step, inflate);
}

static void close_inflater(void *state) {
    inflateEnd(state);
    free(state);
}

static void *open_deflater(void) {
    z_stream *stream = calloc(1, sizeof *stream);
    if (stream && deflateInit2(stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS,
                               DEFLATE_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK)
        return stream;
    free(stream);
    return NULL;
}

static CoderStatus run_deflater(void *state, CoderStep *step) {
    return run_flate(state, step, deflate);
}

static void close_deflater(void *state) {
    deflateEnd(state);
    free(state);
}

static void *open_brotli(void) {
    return BrotliDecoderCreateInstance(NULL, NULL, NULL);
}

static CoderStatus run_brotli(void *state, CoderStep *step) {
    const uint8_t *input = (const uint8_t *)step->input.data;
    uint8_t *output = (uint8_t *)step->output;
    size_t left = step->input.size, room = step->room;
    BrotliDecoderResult result =
        BrotliDecoderDecompressStream(state, &left, &input, &room, &output, NULL);
    step->input = slice_from(step->input, step->input.size - left);
    step->made = step->room - room;
    if (result != BROTLI_DECODER_RESULT_ERROR)
        return result == BROTLI_DECODER_RESULT_SUCCESS ? CODER_ENDED : CODER_GOING;
    BrotliDecoderErrorCode code = BrotliDecoderGetErrorCode(state);
    bool lacks_memory = code <= BROTLI_DECODER_ERROR_ALLOC_CONTEXT_MODES &&
                        code >= BROTLI_DECODER_ERROR_ALLOC_BLOCK_TYPE_TREES;
    return lacks_memory ? CODER_NO_MEMORY : CODER_DAMAGED;
}

static void close_brotli(void *state) {
    BrotliDecoderDestroyInstance(state);
}

const Coder zlib_decoder = {open_zlib, run_inflater, close_inflater};
const Coder deflate_decoder = {open_deflate, run_inflater, close_inflater};
const Coder deflate_encoder = {open_deflater, run_deflater, close_deflater};
const Coder brotli_decoder = {open_brotli, run_brotli, close_brotli};

/* ---- From spool to spool ---- */

typedef struct {
    const Coder *coder;
    void *state;
    Spool *out;
    Buffer room; /* for part_view */
    Error *error;
} Coding;

/* Runs the coder once on the start of `*rest`, and takes what it used off that. `*is_full` tells
 * whether more output may wait. CODER_NO_MEMORY stands for any failure that fills the error. */
static CoderStatus code_some(Coding *coding, SpoolPart *rest, bool encodes, bool *is_full) {
    char piece[PIECE_SIZE];
    CoderStep step = {.output = piece, .room = sizeof piece};
    if (!part_view(part_head(*rest, PIECE_SIZE), &coding->room, &step.input, coding->error))
        return CODER_NO_MEMORY;
    size_t offered = step.input.size;
    step.is_last = encodes && offered == rest->size;
    CoderStatus status = coding->coder->run(coding->state, &step);
    *rest = part_from(*rest, offered - step.input.size);
    *is_full = step.made == step.room;
    if (status == CODER_NO_MEMORY || (encodes && status == CODER_DAMAGED)) {
        FAIL_MEMORY(coding->error);
        return CODER_NO_MEMORY;
    }
    return spool_add(coding->out, (Slice){piece, step.made}, coding->error) ? status
                                                                            : CODER_NO_MEMORY;
}

static Decoded decode_members(Coding *coding, Slice magic, SpoolPart rest, size_t limit) {
    for (;;) {
        bool is_full;
        CoderStatus status = code_some(coding, &rest, false, &is_full);
        if (status == CODER_NO_MEMORY)
            return DECODED_FAILED;
        if (status == CODER_DAMAGED)
            return DECODED_DAMAGED;
        if (spool_size(coding->out) > limit)
            return DECODED_TOO_LARGE;
        if (rest.size == 0 && (status == CODER_ENDED || !is_full))
            return status == CODER_ENDED ? DECODED_WHOLE : DECODED_CUT_SHORT;
        if (status != CODER_ENDED)
            continue;
        Slice next;
        if (!part_view(part_head(rest, magic.size), &coding->room, &next, coding->error))
            return DECODED_FAILED;
        if (magic.size == 0 || !slice_equal(next, magic))
            return DECODED_WITH_JUNK;
    }
}

Decoded coding_decode(const Coder *decoder, Slice magic, SpoolPart packed, size_t limit, Spool *out,
                      Error *error) {
    Coding coding = {.coder = decoder, .state = decoder->open(), .out = out, .error = error};
    if (!coding.state) {
        FAIL_MEMORY(error);
        return DECODED_FAILED;
    }
    Decoded status = decode_members(&coding, magic, packed, limit);
    decoder->close(coding.state);
    buffer_free(&coding.room);
    return status;
}

bool coding_encode(const Coder *encoder, Spool *spool, Error *error) {
    Spool packed = {0};
    Coding coding = {.coder = encoder, .state = encoder->open(), .out = &packed, .error = error};
    if (!coding.state)
        return FAIL_MEMORY(error);
    SpoolPart rest = spool_whole(spool);
    CoderStatus status = CODER_GOING;
    for (bool is_full; status == CODER_GOING;)
        status = code_some(&coding, &rest, true, &is_full);
    encoder->close(coding.state);
    buffer_free(&coding.room);
    spool_free(spool);
    *spool = packed;
    return status == CODER_ENDED;
}

/* ---- The document of an item ---- */

size_t coding_limit(const Container *container, size_t packed_size) {
    return larger(container->limits->of[LIMIT_HOLD], MAX_RATIO * packed_size);
}

void item_set_unpacked(Item *item, Spool *unpacked) {
    spool_free(&item->unpacked);
    item->unpacked = spool_take(unpacked);
    item->document = spool_whole(&item->unpacked);
}

bool item_fail_decoding(const Container *container, Item *item, Decoded status, Slice coding) {
    if (status == DECODED_FAILED)
        return false;
    if (status != DECODED_TOO_LARGE)
        return ITEM_FAIL(item, "its %.*s data is %s", SHOWN(coding),
                         status == DECODED_CUT_SHORT ? "cut short" : "damaged");
    limits_report(container->limits, LIMIT_HOLD, "the unpacked document", NOWHERE, &item->error);
    item->kind = ITEM_BAD;
    return true;
}

bool item_sniff(Item *item, SpoolPart text, const char *path, bool *is_markup) {
    Buffer room = {0};
    Evidence evidence = {.path = path,
                         .content_type =
                             item->content_type.size ? buffer_text(&item->content_type) : NULL};
    bool ok = part_view(part_head(text, SNIFF_SIZE), &room, &evidence.head, &item->error);
    *is_markup = ok && sniff_is_markup(&evidence);
    buffer_free(&room);
    return ok;
}

static bool find_compression(Item *item) {
    enum { MAGIC_ROOM = 16 };
    Buffer room = {0};
    Slice head;
    bool ok = part_view(part_head(item->document, MAGIC_ROOM), &room, &head, &item->error);
    item->compression = ok ? compression_of_bytes(head) : NULL;
    buffer_free(&room);
    return ok;
}

static Decoded unpack_file(Item *item, size_t limit, Spool *out) {
    return coding_decode(&item->compression->decoder, item->compression->magic, item->document,
                         limit, out, &item->error);
}

bool item_take_file(const Container *container, Item *item, const char *path) {
    Spool unpacked = {0};
    bool is_markup = false;
    bool ok = find_compression(item) &&
              (!item->compression || unpack_file(item, SNIFF_SIZE, &unpacked) != DECODED_FAILED) &&
              item_sniff(item, item->compression ? spool_whole(&unpacked) : item->document, path,
                         &is_markup);
    spool_free(&unpacked);
    item->kind = is_markup ? ITEM_DOCUMENT : ITEM_OTHER;
    if (!is_markup || !item->compression)
        return ok;
    Decoded status = unpack_file(item, coding_limit(container, item->document.size), &unpacked);
    item_set_unpacked(item, &unpacked);
    return status == DECODED_WHOLE ||
           item_fail_decoding(container, item, status, SLICE("compressed"));
}

bool item_pack_file(Item *item) {
    return !item->has_result || !item->compression ||
           coding_encode(&item->compression->encoder, &item->result, &item->error);
}

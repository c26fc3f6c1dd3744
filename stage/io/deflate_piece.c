/* libdeflate writes only whole streams: it marks its last block as final, and pads that to a byte.
 * To let another piece follow, the mark is cleared and an empty stored block fills the byte. Blocks
 * start at any bit, and only inflating them tells where. */
#include "io/deflate_piece.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <stdlib.h>

enum { LEVEL = 6, BLOCK_HEADER_BITS = 3 };

/* Inflates the block at the bit `start` into `scratch`, and returns the bit after it, or 0 on
 * failure. The block must be marked as final. Any history will do, since the text is not used. */
static size_t find_block_end(struct inflate_state *inflater, Slice stream, size_t start,
                             Buffer *scratch) {
    static const uint8_t history[ISAL_DEF_HIST_SIZE];
    const uint8_t *first = (const uint8_t *)stream.data + start / 8;
    isal_inflate_init(inflater);
    isal_inflate_set_dict(inflater, (uint8_t *)history, sizeof history);
    inflater->read_in = *first >> start % 8;
    inflater->read_in_length = (int32_t)(8 - start % 8);
    inflater->next_in = (uint8_t *)first + 1;
    inflater->avail_in = (uint32_t)(stream.size - start / 8 - 1);
    inflater->next_out = (uint8_t *)scratch->data;
    inflater->avail_out = (uint32_t)scratch->capacity;
    if (isal_inflate(inflater) != ISAL_DECOMP_OK || inflater->block_state != ISAL_BLOCK_FINISH)
        return 0;
    return 8 * (stream.size - inflater->avail_in) - (size_t)inflater->read_in_length;
}

/* Reopens the stream that starts at `offset` in `out`. */
static bool reopen_stream(Deflater *deflater, Buffer *out, size_t offset, Buffer *scratch) {
    if (!deflater->inflater && !(deflater->inflater = malloc(sizeof *deflater->inflater)))
        return false;
    size_t bit = 8 * offset, size = 8 * out->size;
    for (bool was_final = false; !was_final;) {
        uint8_t *header = (uint8_t *)out->data + bit / 8, final = (uint8_t)(1U << bit % 8);
        was_final = *header & final;
        *header |= final;
        bit = find_block_end(deflater->inflater, buffer_slice(out), bit, scratch);
        *header ^= final;
        if (bit == 0 || bit > size || (was_final ? size - bit >= 8 : bit == size))
            return false;
    }
    /* The stored block's header is all zeros, as the padding is. */
    if (size - bit < BLOCK_HEADER_BITS)
        buffer_add_byte(out, 0);
    buffer_add(out, SLICE("\0\0\xFF\xFF"));
    return !out->failed;
}

bool deflate_piece(Deflater *deflater, Buffer *text, bool is_last, Buffer *out) {
    if (!deflater->compressor && !(deflater->compressor = libdeflate_alloc_compressor(LEVEL)))
        return false;
    size_t offset = out->size;
    size_t most = libdeflate_deflate_compress_bound(deflater->compressor, text->size);
    char *room = buffer_room(out, most);
    if (!room)
        return false;
    out->size += libdeflate_deflate_compress(deflater->compressor, buffer_slice(text).data,
                                             text->size, room, most);
    return out->size > offset && (is_last || reopen_stream(deflater, out, offset, text));
}

void deflater_free(Deflater *deflater) {
    libdeflate_free_compressor(deflater->compressor);
    free(deflater->inflater);
}

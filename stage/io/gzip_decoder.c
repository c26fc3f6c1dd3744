/* ISA-L inflates a member and checks its CRC and size, several times as fast as zlib. zlib reads
 * the member's header, because ISA-L checks less of that. */
#include "io/gzip_decoder.h"

#include <isa-l/igzip_lib.h>
#include <limits.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_FORMAT = MAX_WBITS + 16, ZLIB_AT_BLOCK_START = 128 };

typedef struct {
    enum { IN_HEADER, IN_BODY, AT_DAMAGE } place;
    z_stream header;
    struct inflate_state body;
    Slice before_damage; /* text that `body` had inflated ahead, and that is still to be given */
} GzipDecoder;

void *gzip_decoder_open(void) {
    GzipDecoder *decoder = malloc(sizeof *decoder);
    if (!decoder)
        return NULL;
    decoder->place = IN_HEADER;
    decoder->header = (z_stream){0};
    if (inflateInit2(&decoder->header, GZIP_FORMAT) == Z_OK)
        return decoder;
    free(decoder);
    return NULL;
}

void gzip_decoder_close(void *state) {
    inflateEnd(&((GzipDecoder *)state)->header);
    free(state);
}

static CoderStatus read_header(GzipDecoder *decoder, CoderStep *step) {
    z_stream *header = &decoder->header;
    header->next_in = (const Bytef *)step->input.data;
    header->avail_in = (uInt)smaller(step->input.size, INT_MAX);
    header->next_out = (Bytef *)step->output;
    header->avail_out = 0;
    int status = inflate(header, Z_BLOCK);
    step->input = slice_between((const char *)header->next_in, slice_end(step->input));
    if (status != Z_OK && status != Z_BUF_ERROR)
        return status == Z_MEM_ERROR ? CODER_NO_MEMORY : CODER_DAMAGED;
    if (header->data_type & ZLIB_AT_BLOCK_START) {
        inflateReset(header);
        isal_inflate_init(&decoder->body);
        decoder->body.crc_flag = ISAL_GZIP_NO_HDR_VER;
        decoder->place = IN_BODY;
    }
    return CODER_GOING;
}

static CoderStatus read_body(GzipDecoder *decoder, CoderStep *step) {
    struct inflate_state *body = &decoder->body;
    body->next_in = (uint8_t *)step->input.data;
    body->avail_in = (uint32_t)smaller(step->input.size, INT_MAX);
    body->next_out = (uint8_t *)step->output;
    body->avail_out = (uint32_t)smaller(step->room, INT_MAX);
    uint32_t offered = body->avail_in;
    int status = isal_inflate(body);
    step->input = slice_from(step->input, offered - smaller(body->avail_in, offered));
    step->made = (size_t)((char *)body->next_out - step->output);
    if (status != ISAL_DECOMP_OK) {
        const char *ahead = (const char *)body->tmp_out_buffer;
        decoder->before_damage =
            slice_between(ahead + body->tmp_out_processed, ahead + body->tmp_out_valid);
        decoder->place = AT_DAMAGE;
    } else if (body->block_state == ISAL_BLOCK_FINISH) {
        decoder->place = IN_HEADER;
        return CODER_ENDED;
    }
    return CODER_GOING;
}

/* Damage is reported only after all the text before it, which may tell what kind of file it is. */
static CoderStatus reach_damage(GzipDecoder *decoder, CoderStep *step) {
    Slice text = slice_head(decoder->before_damage, step->room - step->made);
    memcpy(step->output + step->made, text.data, text.size);
    step->made += text.size;
    decoder->before_damage = slice_from(decoder->before_damage, text.size);
    return decoder->before_damage.size ? CODER_GOING : CODER_DAMAGED;
}

CoderStatus gzip_decoder_run(void *state, CoderStep *step) {
    GzipDecoder *decoder = state;
    CoderStatus status = CODER_GOING;
    step->made = 0;
    if (decoder->place == IN_HEADER)
        status = read_header(decoder, step);
    if (decoder->place == IN_BODY)
        status = read_body(decoder, step);
    return decoder->place == AT_DAMAGE ? reach_damage(decoder, step) : status;
}

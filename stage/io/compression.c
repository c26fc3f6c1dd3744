#include "io/compression.h"

#include "io/gzip_decoder.h"
#include "io/gzip_encoder.h"
#include "io/path.h"

#include <bzlib.h>
#include <limits.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* A header chooses how much memory its decoder takes. Every level of zstd and xz fits in this. */
enum { MAX_WINDOW_LOG = 27 };
#define WINDOW_TOO_LARGE " data needs a window of more than 128 MiB; unpack it into a pipe with "

/* ---- zstd ---- */

static CoderStatus zstd_failure(size_t result, CoderStep *step) {
    ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
    if (code == ZSTD_error_frameParameter_windowTooLarge)
        step->problem = "the zstd" WINDOW_TOO_LARGE "zstd -dc --long=31";
    else if (code == ZSTD_error_dictionary_wrong)
        step->problem = "the zstd data needs a dictionary; unpack it into a pipe with zstd -dc -D";
    return code == ZSTD_error_memory_allocation ? CODER_NO_MEMORY : CODER_DAMAGED;
}

static void *open_zstd_decoder(void) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (context)
        ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    return context;
}

static CoderStatus run_zstd_decoder(void *state, CoderStep *step) {
    ZSTD_inBuffer in = {step->input.data, step->input.size, 0};
    ZSTD_outBuffer out = {step->output, step->room, 0};
    size_t result = ZSTD_decompressStream(state, &out, &in);
    step->input = slice_from(step->input, in.pos);
    step->made = out.pos;
    if (ZSTD_isError(result))
        return zstd_failure(result, step);
    return result == 0 ? CODER_ENDED : CODER_GOING;
}

static void close_zstd_decoder(void *state) {
    ZSTD_freeDCtx(state);
}

static void *open_zstd_encoder(void) {
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (context)
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    return context;
}

static CoderStatus run_zstd_encoder(void *state, CoderStep *step) {
    ZSTD_inBuffer in = {step->input.data, step->input.size, 0};
    ZSTD_outBuffer out = {step->output, step->room, 0};
    size_t result =
        ZSTD_compressStream2(state, &out, &in, step->is_last ? ZSTD_e_end : ZSTD_e_continue);
    step->input = slice_from(step->input, in.pos);
    step->made = out.pos;
    if (ZSTD_isError(result))
        return zstd_failure(result, step);
    return step->is_last && result == 0 ? CODER_ENDED : CODER_GOING;
}

static void close_zstd_encoder(void *state) {
    ZSTD_freeCCtx(state);
}

/* ---- xz ---- */

/* xz's own default, 6, takes three times the memory for each thread, and is far slower. */
enum { XZ_LEVEL = 3, XZ_DECODER_OVERHEAD = 1 << 20 };

/* liblzma must be started anew for each member. */
typedef struct {
    lzma_stream stream;
    bool in_member;
} XzCoder;

static void *open_xz(void) {
    return calloc(1, sizeof(XzCoder));
}

static CoderStatus run_xz(XzCoder *coder, CoderStep *step, lzma_ret status, lzma_action action) {
    lzma_stream *stream = &coder->stream;
    stream->next_in = (const uint8_t *)step->input.data;
    stream->avail_in = step->input.size;
    stream->next_out = (uint8_t *)step->output;
    stream->avail_out = step->room;
    if (status == LZMA_OK)
        status = lzma_code(stream, action);
    step->input = slice_from(step->input, step->input.size - stream->avail_in);
    step->made = step->room - stream->avail_out;
    coder->in_member = status == LZMA_OK || status == LZMA_BUF_ERROR;
    if (coder->in_member)
        return CODER_GOING;
    if (status == LZMA_STREAM_END)
        return CODER_ENDED;
    if (status == LZMA_MEMLIMIT_ERROR)
        step->problem = "the xz" WINDOW_TOO_LARGE "xz -dc";
    return status == LZMA_MEM_ERROR ? CODER_NO_MEMORY : CODER_DAMAGED;
}

static CoderStatus run_xz_decoder(void *state, CoderStep *step) {
    XzCoder *coder = state;
    lzma_ret status = LZMA_OK;
    if (!coder->in_member)
        status = lzma_stream_decoder(&coder->stream, (1U << MAX_WINDOW_LOG) + XZ_DECODER_OVERHEAD,
                                     LZMA_TELL_UNSUPPORTED_CHECK);
    return run_xz(coder, step, status, LZMA_RUN);
}

static CoderStatus run_xz_encoder(void *state, CoderStep *step) {
    XzCoder *coder = state;
    lzma_ret status = LZMA_OK;
    if (!coder->in_member)
        status = lzma_easy_encoder(&coder->stream, XZ_LEVEL, LZMA_CHECK_CRC64);
    return run_xz(coder, step, status, step->is_last ? LZMA_FINISH : LZMA_RUN);
}

static void close_xz(void *state) {
    lzma_end(&((XzCoder *)state)->stream);
    free(state);
}

/* ---- bzip2 ---- */

enum { BZIP2_LEVEL = 9 };

/* libbz2 must be started anew for each member. Between members, the stream has no `state`. */
static void *open_bzip2(void) {
    return calloc(1, sizeof(bz_stream));
}

static void give_to_bzip2(bz_stream *stream, const CoderStep *step) {
    stream->next_in = (char *)step->input.data;
    stream->avail_in = (unsigned)smaller(step->input.size, INT_MAX);
    stream->next_out = step->output;
    stream->avail_out = (unsigned)smaller(step->room, INT_MAX);
}

static CoderStatus take_from_bzip2(bz_stream *stream, CoderStep *step, int status,
                                   int (*end)(bz_stream *)) {
    step->input = slice_between(stream->next_in, slice_end(step->input));
    step->made = (size_t)(stream->next_out - step->output);
    if (status == BZ_STREAM_END) {
        end(stream);
        return CODER_ENDED;
    }
    if (status >= BZ_OK)
        return CODER_GOING;
    return status == BZ_MEM_ERROR ? CODER_NO_MEMORY : CODER_DAMAGED;
}

static CoderStatus run_bzip2_decoder(void *state, CoderStep *step) {
    bz_stream *stream = state;
    int status = stream->state ? BZ_OK : BZ2_bzDecompressInit(stream, 0, 0);
    give_to_bzip2(stream, step);
    if (status == BZ_OK)
        status = BZ2_bzDecompress(stream);
    return take_from_bzip2(stream, step, status, BZ2_bzDecompressEnd);
}

static void close_bzip2_decoder(void *state) {
    BZ2_bzDecompressEnd(state);
    free(state);
}

static CoderStatus run_bzip2_encoder(void *state, CoderStep *step) {
    bz_stream *stream = state;
    int status = stream->state ? BZ_OK : BZ2_bzCompressInit(stream, BZIP2_LEVEL, 0, 0);
    give_to_bzip2(stream, step);
    bool finishes = step->is_last && stream->avail_in == step->input.size;
    /* libbz2 takes a call with nothing to do for a mistake. */
    if (status == BZ_OK && (finishes || step->input.size))
        status = BZ2_bzCompress(stream, finishes ? BZ_FINISH : BZ_RUN);
    return take_from_bzip2(stream, step, status, BZ2_bzCompressEnd);
}

static void close_bzip2_encoder(void *state) {
    BZ2_bzCompressEnd(state);
    free(state);
}

/* ---- Telling the formats apart ---- */

#define BYTES(literal)                                                                             \
    { literal, sizeof(literal) - 1 }
#define MESSAGES(name)                                                                             \
    .damaged = "the " name " data is damaged", .cut_short = "the " name " data is cut short"

enum { GZIP, ZSTD, XZ, BZIP2 };

static const Compression compressions[] = {
    [GZIP] = {MESSAGES("gzip"), .magic = BYTES("\x1F\x8B"), .suffix = ".gz", .tar_suffix = ".tgz",
              .decoder = {gzip_decoder_open, gzip_decoder_run, gzip_decoder_close},
              .encoder = {gzip_encoder_open, gzip_encoder_run, gzip_encoder_close},
              .set_threads = gzip_encoder_set_threads},
    [ZSTD] = {MESSAGES("zstd"), .magic = BYTES("\x28\xB5\x2F\xFD"), .suffix = ".zst",
              .tar_suffix = ".tzst",
              .decoder = {open_zstd_decoder, run_zstd_decoder, close_zstd_decoder},
              .encoder = {open_zstd_encoder, run_zstd_encoder, close_zstd_encoder}},
    [XZ] = {MESSAGES("xz"), .magic = BYTES("\xFD\x37zXZ\0"), .suffix = ".xz", .tar_suffix = ".txz",
            .decoder = {open_xz, run_xz_decoder, close_xz},
            .encoder = {open_xz, run_xz_encoder, close_xz}},
    [BZIP2] = {MESSAGES("bzip2"), .magic = BYTES("BZh"), .suffix = ".bz2", .tar_suffix = ".tbz2",
               .decoder = {open_bzip2, run_bzip2_decoder, close_bzip2_decoder},
               .encoder = {open_bzip2, run_bzip2_encoder, close_bzip2_encoder}},
};

/* How a compressed file can start: each byte lies between those of `lowest` and `highest`. */
typedef struct {
    const Compression *compression;
    Slice lowest;
    const char *highest;
} FileStart;

static const FileStart file_starts[] = {
    {&compressions[GZIP], BYTES("\x1F\x8B"), "\x1F\x8B"},
    {&compressions[ZSTD], BYTES("\x28\xB5\x2F\xFD"), "\x28\xB5\x2F\xFD"},
    /* A skippable frame, such as pzstd writes first. */
    {&compressions[ZSTD], BYTES("\x50\x2A\x4D\x18"), "\x5F\x2A\x4D\x18"},
    {&compressions[XZ], BYTES("\xFD\x37zXZ\0"), "\xFD\x37zXZ\0"},
    /* Text can start with BZh, so the level and the mark of a block, or of the end, must follow. */
    {&compressions[BZIP2], BYTES("BZh11AY&SY"), "BZh91AY&SY"},
    {&compressions[BZIP2], BYTES("BZh1\x17rE8P\x90"), "BZh9\x17rE8P\x90"},
};

static bool agrees_so_far(const FileStart *start, Slice head) {
    for (size_t i = 0; i < smaller(head.size, start->lowest.size); i++) {
        unsigned char byte = (unsigned char)head.data[i];
        if (byte < (unsigned char)start->lowest.data[i] || byte > (unsigned char)start->highest[i])
            return false;
    }
    return true;
}

const Compression *compression_of_bytes(Slice head) {
    for (size_t i = 0; i < COUNT_OF(file_starts); i++)
        if (head.size >= file_starts[i].lowest.size && agrees_so_far(&file_starts[i], head))
            return file_starts[i].compression;
    return NULL;
}

const Compression *compression_of_name(const char *path) {
    for (size_t i = 0; i < COUNT_OF(compressions); i++)
        if (path_ends_with(path, compressions[i].suffix) ||
            path_ends_with(path, compressions[i].tar_suffix))
            return &compressions[i];
    return NULL;
}

bool compression_needs_more(Slice head) {
    for (size_t i = 0; i < COUNT_OF(file_starts); i++)
        if (head.size < file_starts[i].lowest.size && agrees_so_far(&file_starts[i], head))
            return true;
    return false;
}

#include "io/compression.h"

#include "io/path.h"

#include <limits.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_FORMAT = MAX_WBITS + 16, GZIP_MEMORY_LEVEL = 8 };

static CoderStatus run_zlib(z_stream *stream, CoderStep *step, int (*run)(z_stream *, int),
                            int flush) {
    stream->next_in = (const Bytef *)step->input.data;
    stream->avail_in = (uInt)smaller(step->input.size, INT_MAX);
    stream->next_out = (Bytef *)step->output;
    stream->avail_out = (uInt)smaller(step->room, INT_MAX);
    int status = run(stream, stream->avail_in == step->input.size ? flush : Z_NO_FLUSH);
    step->input = slice_between((const char *)stream->next_in, slice_end(step->input));
    step->made = (size_t)((char *)stream->next_out - step->output);
    switch (status) {
    case Z_OK:
    case Z_BUF_ERROR:
        return CODER_GOING;
    case Z_STREAM_END:
        return CODER_ENDED;
    case Z_MEM_ERROR:
        return CODER_NO_MEMORY;
    default:
        return CODER_DAMAGED;
    }
}

static void *open_inflater(void) {
    z_stream *stream = calloc(1, sizeof *stream);
    if (stream && inflateInit2(stream, GZIP_FORMAT) == Z_OK)
        return stream;
    free(stream);
    return NULL;
}

static CoderStatus run_inflater(void *state, CoderStep *step) {
    CoderStatus status = run_zlib(state, step, inflate, Z_NO_FLUSH);
    if (status == CODER_ENDED)
        inflateReset(state);
    return status;
}

static void close_inflater(void *state) {
    inflateEnd(state);
    free(state);
}

static void *open_deflater(void) {
    z_stream *stream = calloc(1, sizeof *stream);
    if (stream && deflateInit2(stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_FORMAT,
                               GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK)
        return stream;
    free(stream);
    return NULL;
}

static CoderStatus run_deflater(void *state, CoderStep *step) {
    return run_zlib(state, step, deflate, step->is_last ? Z_FINISH : Z_NO_FLUSH);
}

static void close_deflater(void *state) {
    deflateEnd(state);
    free(state);
}

static const Compression compressions[] = {
    {.magic = {"\x1F\x8B", 2},
     .suffix = ".gz",
     .damaged = "the gzip data is damaged",
     .cut_short = "the gzip data is cut short",
     .decoder = {open_inflater, run_inflater, close_inflater},
     .encoder = {open_deflater, run_deflater, close_deflater}},
};

const Compression *compression_of_bytes(Slice head) {
    for (size_t i = 0; i < COUNT_OF(compressions); i++)
        if (slice_starts(head, compressions[i].magic))
            return &compressions[i];
    return NULL;
}

const Compression *compression_of_name(const char *path) {
    for (size_t i = 0; i < COUNT_OF(compressions); i++)
        if (path_ends_with(path, compressions[i].suffix))
            return &compressions[i];
    return NULL;
}

bool compression_needs_more(Slice head) {
    for (size_t i = 0; i < COUNT_OF(compressions); i++)
        if (head.size < compressions[i].magic.size && slice_starts(compressions[i].magic, head))
            return true;
    return false;
}

/* Deflates pieces of a text one by one, in such a way that the results join into one stream. */
#pragma once

#include "base/buffer.h"

/* One thread's means of deflating. A zeroed Deflater is ready. */
typedef struct {
    struct libdeflate_compressor *compressor;
    struct inflate_state *inflater;
} Deflater;

/* Adds the deflated `text` to `out`, and may overwrite `text`. False if memory ran out. */
bool deflate_piece(Deflater *deflater, Buffer *text, bool is_last, Buffer *out);

void deflater_free(Deflater *deflater);

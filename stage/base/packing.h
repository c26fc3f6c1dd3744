/* Counts and texts as bytes that this same process reads back, so nothing is checked. Each unpack_
 * function takes its value off the front of `*packed`. */
#pragma once

#include "base/buffer.h"

static inline void pack_count(Buffer *out, size_t count) {
    buffer_add(out, (Slice){(const char *)&count, sizeof count});
}

static inline size_t unpack_count(Slice *packed) {
    size_t count;
    memcpy(&count, packed->data, sizeof count);
    *packed = slice_from(*packed, sizeof count);
    return count;
}

static inline void pack_text(Buffer *out, Slice text) {
    pack_count(out, text.size);
    buffer_add(out, text);
}

static inline Slice unpack_text(Slice *packed) {
    size_t size = unpack_count(packed);
    Slice text = slice_head(*packed, size);
    *packed = slice_from(*packed, size);
    return text;
}

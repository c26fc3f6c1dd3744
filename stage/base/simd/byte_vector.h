/* Sixteen bytes at a time, with the vectors that the processor is sure to have. */
#pragma once

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* A comparison gives -1 where it holds. Bytes are signed: from 0x80 up they run from -128 to -1. */
typedef signed char Bytes __attribute__((vector_size(16)));

static inline Bytes bytes_load(const char *at) {
    Bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* A bit for each result of a comparison, the lowest for the first. */
static inline uint64_t bytes_to_bits_portably(Bytes flags) {
    static const Bytes weights = {1, 2, 4, 8, 16, 32, 64, -128, 1, 2, 4, 8, 16, 32, 64, -128};
    flags &= weights;
    uint64_t halves[2], each = 0x0101010101010101;
    memcpy(halves, &flags, sizeof halves);
    /* The product has the sum of the eight in its top byte. */
    return halves[0] * each >> 56 | halves[1] * each >> 56 << 8;
}

static inline uint64_t bytes_to_bits(Bytes flags) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)flags);
#else
    return bytes_to_bits_portably(flags);
#endif
}

/* The Marker for processors with AVX2. */
#include "base/simd/marks.h"

#ifdef __x86_64__
#include <immintrin.h>

/* The rules of marks_portable.c about a byte and the one before it, as three tables indexed by
 * halves of those bytes. A pair breaks a rule if that rule's bit is set in all three entries. */
enum {
    BAD_LEAD = 1 << 0,   /* C0 or C1, then anything */
    LONG_THREE = 1 << 1, /* E0, then 80..9F */
    SURROGATE = 1 << 2,  /* ED, then A0..BF */
    LONG_FOUR = 1 << 3,  /* F0, then 80..8F */
    PAST_END = 1 << 4,   /* F4, then 90..BF */
    NO_LEAD = 1 << 5,    /* F5..FF, then anything */
    ALWAYS = BAD_LEAD | NO_LEAD
};

#define BY_PREVIOUS_HIGH                                                                           \
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, BAD_LEAD, 0, LONG_THREE | SURROGATE,                       \
        LONG_FOUR | PAST_END | NO_LEAD

#define BY_PREVIOUS_LOW                                                                            \
    BAD_LEAD | LONG_THREE | LONG_FOUR, BAD_LEAD, 0, 0, PAST_END, NO_LEAD, NO_LEAD, NO_LEAD,        \
        NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD | SURROGATE, NO_LEAD, NO_LEAD

#define BY_OWN_HIGH                                                                                \
    ALWAYS, ALWAYS, ALWAYS, ALWAYS, ALWAYS, ALWAYS, ALWAYS, ALWAYS,                                \
        ALWAYS | LONG_THREE | LONG_FOUR, ALWAYS | LONG_THREE | PAST_END,                           \
        ALWAYS | SURROGATE | PAST_END, ALWAYS | SURROGATE | PAST_END, ALWAYS, ALWAYS, ALWAYS,      \
        ALWAYS

/* Indexed by a byte's low half, these two give back that byte only if it is one that they list. */
#define VALUE_STOPS -1, -1, '"', -1, -1, -1, '&', '\'', -1, '\t', '\n', -1, '<', '\r', -1, -1
#define TEXT_STOPS -1, -1, -1, -1, -1, -1, '&', -1, -1, -1, -1, -1, '<', ']', -1, -1

/* Whether a block's UTF-8 needs checking, given masks of the non-ASCII bytes in that block and the
 * one before. Listing such blocks first and checking them later spares an unpredictable branch. */
static inline uint64_t needs_check(uint64_t high, uint64_t high_before) {
    return (high | high_before >> (BLOCK - LOOK_BEHIND)) != 0;
}

#define AVX2 __attribute__((target("avx2")))
#define ALL(byte) _mm256_set1_epi8((char)(byte))
#define LOOK_UP(table, index) _mm256_shuffle_epi8(_mm256_setr_epi8(table, table), index)
#define EQUAL _mm256_cmpeq_epi8
#define LOAD(at) _mm256_loadu_si256((const void *)(at))
#define ABOVE(bytes, floor) _mm256_subs_epu8(bytes, ALL(floor)) /* not zero where bytes > floor */

typedef __m256i Bytes;

AVX2 static inline Bytes high_halves(Bytes bytes) {
    return _mm256_srli_epi16(bytes, 4) & ALL(0x0F);
}

/* Not zero where a byte is wrong. */
AVX2 static inline Bytes wrong_utf8(const char *at) {
    Bytes own = LOAD(at), one = LOAD(at - 1), two = LOAD(at - 2), three = LOAD(at - 3);
    Bytes bad_pair = LOOK_UP(BY_PREVIOUS_HIGH, high_halves(one)) &
                     LOOK_UP(BY_PREVIOUS_LOW, one & ALL(0x0F)) &
                     LOOK_UP(BY_OWN_HIGH, high_halves(own));
    Bytes may_start = EQUAL(ABOVE(one, 0xBF) | ABOVE(two, 0xDF) | ABOVE(three, 0xEF), ALL(0));
    Bytes continues = _mm256_cmpgt_epi8(ALL(0xC0), own);
    Bytes non_character = EQUAL(two, ALL(0xEF)) & EQUAL(one, ALL(0xBF)) & ABOVE(own, 0xBD);
    return bad_pair | EQUAL(may_start, continues) | non_character;
}

AVX2 static inline uint64_t top_bits(Bytes first, Bytes second) {
    return (uint32_t)_mm256_movemask_epi8(first) | (uint64_t)(uint32_t)_mm256_movemask_epi8(second)
                                                       << 32;
}

AVX2 bool mark_with_avx2(const char *bytes, size_t count, Marks *marks) {
    Bytes wrong = ALL(0);
    uint64_t to_check = 0, high_before = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        Bytes own[2], in_text[2], in_value[2];
        for (size_t half = 0; half < 2; half++) {
            own[half] = LOAD(bytes + i * BLOCK + half * sizeof(Bytes));
            in_text[half] = EQUAL(LOOK_UP(TEXT_STOPS, own[half]), own[half]);
            in_value[half] = EQUAL(LOOK_UP(VALUE_STOPS, own[half]), own[half]);
            wrong |= ~in_value[half] & _mm256_subs_epu8(ALL(' '), own[half]);
        }
        marks[i] = (Marks){top_bits(in_text[0], in_text[1]), top_bits(in_value[0], in_value[1])};
        uint64_t high = top_bits(own[0], own[1]);
        to_check |= needs_check(high, high_before) << i;
        high_before = high;
    }
    for (; to_check; to_check &= to_check - 1) {
        const char *at = bytes + (size_t)__builtin_ctzll(to_check) * BLOCK;
        wrong |= wrong_utf8(at) | wrong_utf8(at + sizeof(Bytes));
    }
    return _mm256_testz_si256(wrong, wrong);
}
#endif

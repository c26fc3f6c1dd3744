#include "base/simd/marks.h"

#ifdef __x86_64__
#include "base/simd/marks_tables.h"

#include <immintrin.h>

#define AVX512 __attribute__((target("avx512bw,bmi2")))
#define ALL(byte) _mm512_set1_epi8((char)(byte))
#define LOOK_UP(table, index)                                                                      \
    _mm512_shuffle_epi8(_mm512_broadcast_i32x4(_mm_setr_epi8(table)), index)
#define EQUAL _mm512_cmpeq_epi8_mask
#define ABOVE(bytes, floor) _mm512_subs_epu8(bytes, ALL(floor)) /* not zero where they are */

typedef __m512i Bytes;

AVX512 static inline Bytes high_halves(Bytes bytes) {
    return _mm512_srli_epi16(bytes, 4) & ALL(0x0F);
}

/* Not zero where a byte is wrong. */
AVX512 static inline Bytes wrong_utf8(const char *at) {
    Bytes own = _mm512_loadu_si512(at), one = _mm512_loadu_si512(at - 1);
    Bytes two = _mm512_loadu_si512(at - 2), three = _mm512_loadu_si512(at - 3);
    Bytes bad_pair = LOOK_UP(BY_PREVIOUS_HIGH, high_halves(one)) &
                     LOOK_UP(BY_PREVIOUS_LOW, one & ALL(0x0F)) &
                     LOOK_UP(BY_OWN_HIGH, high_halves(own));
    /* These two say it in each byte's top bit. */
    Bytes must_continue =
        ABOVE(one, 0xC0 - 0x80) | ABOVE(two, 0xE0 - 0x80) | ABOVE(three, 0xF0 - 0x80);
    Bytes continues = own & ~_mm512_add_epi8(own, own);
    Bytes unlike_fffe = (two ^ ALL(0xEF)) | (one ^ ALL(0xBF)) | ((own | ALL(1)) ^ ALL(0xBF));
    return bad_pair | ((must_continue ^ continues) & ALL(0x80)) |
           _mm512_subs_epu8(ALL(1), unlike_fffe);
}

AVX512 bool mark_with_avx512(const char *bytes, size_t count, Marks *marks) {
    Bytes wrong = ALL(0);
    uint64_t to_check = 0, high_before = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        Bytes own = _mm512_loadu_si512(bytes + i * BLOCK);
        uint64_t in_value = EQUAL(LOOK_UP(VALUE_STOPS, own), own), high = _mm512_movepi8_mask(own);
        marks[i] = (Marks){EQUAL(LOOK_UP(TEXT_STOPS, own), own), in_value};
        wrong |= _mm512_maskz_subs_epu8(~in_value, ALL(' '), own);
        to_check |= needs_check(high, high_before) << i;
        high_before = high;
    }
    for (; to_check; to_check &= to_check - 1)
        wrong |= wrong_utf8(bytes + (size_t)__builtin_ctzll(to_check) * BLOCK);
    return _mm512_test_epi8_mask(wrong, wrong) == 0;
}
#endif

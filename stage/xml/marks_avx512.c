#include "xml/marks.h"

#ifdef __x86_64__
#include "xml/marks_tables.h"

#include <immintrin.h>

#define AVX512 __attribute__((target("avx512bw")))
#define ALL(byte) _mm512_set1_epi8((char)(byte))
#define LOOK_UP(table, index)                                                                      \
    _mm512_shuffle_epi8(_mm512_broadcast_i32x4(_mm_setr_epi8(table)), index)
#define IS_ZERO(bytes) _mm512_testn_epi8_mask(bytes, bytes)
#define ABOVE(bytes, floor) _mm512_subs_epu8(bytes, ALL(floor)) /* not zero where they are */

typedef __m512i Bytes;

AVX512 static inline Bytes high_halves(Bytes bytes) {
    return _mm512_srli_epi16(bytes, 4) & ALL(0x0F);
}

/* Not zero where a byte is wrong. `one` to `three` are the bytes before each. */
AVX512 static inline Bytes wrong_utf8(Bytes own, Bytes one, Bytes two, Bytes three) {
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
    for (size_t i = 0; i < count; i++, bytes += BLOCK) {
        Bytes own = _mm512_loadu_si512(bytes), one = _mm512_loadu_si512(bytes - 1);
        Bytes two = _mm512_loadu_si512(bytes - 2), three = _mm512_loadu_si512(bytes - 3);
        Bytes unlike_stop = LOOK_UP(VALUE_STOPS, own) ^ own;
        Bytes unlike_end = (own ^ ALL('>')) | (one ^ ALL(']')) | (two ^ ALL(']'));
        Bytes unlike_text_stop = _mm512_min_epu8(LOOK_UP(TEXT_STOPS, own) ^ own, unlike_end);
        Bytes control = _mm512_min_epu8(unlike_stop, _mm512_subs_epu8(ALL(' '), own));
        wrong |= control | wrong_utf8(own, one, two, three);
        marks[i] = (Marks){IS_ZERO(unlike_text_stop), IS_ZERO(unlike_stop)};
    }
    return _mm512_test_epi8_mask(wrong, wrong) == 0;
}
#endif

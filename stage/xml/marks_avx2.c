#include "xml/marks.h"

#ifdef __x86_64__
#include "xml/marks_tables.h"

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define ALL(byte) _mm256_set1_epi8((char)(byte))
#define LOOK_UP(table, index) _mm256_shuffle_epi8(_mm256_setr_epi8(table, table), index)
#define EQUAL _mm256_cmpeq_epi8
#define ABOVE(bytes, floor) _mm256_subs_epu8(bytes, ALL(floor)) /* not zero where they are */

typedef __m256i Bytes;

AVX2 static inline Bytes high_halves(Bytes bytes) {
    return _mm256_srli_epi16(bytes, 4) & ALL(0x0F);
}

/* Not zero where a byte is wrong. `one` to `three` are the bytes before each. */
AVX2 static inline Bytes wrong_utf8(Bytes own, Bytes one, Bytes two, Bytes three) {
    Bytes bad_pair = LOOK_UP(BY_PREVIOUS_HIGH, high_halves(one)) &
                     LOOK_UP(BY_PREVIOUS_LOW, one & ALL(0x0F)) &
                     LOOK_UP(BY_OWN_HIGH, high_halves(own));
    Bytes may_start = EQUAL(ABOVE(one, 0xBF) | ABOVE(two, 0xDF) | ABOVE(three, 0xEF), ALL(0));
    Bytes continues = _mm256_cmpgt_epi8(ALL(0xC0), own);
    Bytes non_character = EQUAL(two, ALL(0xEF)) & EQUAL(one, ALL(0xBF)) & ABOVE(own, 0xBD);
    return bad_pair | EQUAL(may_start, continues) | non_character;
}

AVX2 static inline Marks mark_half(const char *at, Bytes *wrong) {
    Bytes own = _mm256_loadu_si256((const void *)at),
          one = _mm256_loadu_si256((const void *)(at - 1));
    Bytes two = _mm256_loadu_si256((const void *)(at - 2)),
          three = _mm256_loadu_si256((const void *)(at - 3));
    Bytes in_value = EQUAL(LOOK_UP(VALUE_STOPS, own), own);
    Bytes in_text = EQUAL(LOOK_UP(TEXT_STOPS, own), own) |
                    (EQUAL(own, ALL('>')) & EQUAL(one, ALL(']')) & EQUAL(two, ALL(']')));
    Bytes control = _mm256_andnot_si256(in_value, _mm256_subs_epu8(ALL(' '), own));
    *wrong |= control | wrong_utf8(own, one, two, three);
    return (Marks){(uint32_t)_mm256_movemask_epi8(in_text),
                   (uint32_t)_mm256_movemask_epi8(in_value)};
}

AVX2 bool mark_with_avx2(const char *bytes, size_t count, Marks *marks) {
    Bytes wrong = ALL(0);
    for (size_t i = 0; i < count; i++, bytes += BLOCK) {
        Marks low = mark_half(bytes, &wrong), high = mark_half(bytes + BLOCK / 2, &wrong);
        marks[i] = (Marks){low.in_text | high.in_text << 32, low.in_value | high.in_value << 32};
    }
    return _mm256_testz_si256(wrong, wrong);
}
#endif

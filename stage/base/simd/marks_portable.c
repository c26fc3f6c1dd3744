/* The Marker for any processor. It states the rules that marks_avx2.c also follows. */
#include "base/simd/marks.h"

#include "base/simd/byte_vector.h"

#define BYTE(value) ((signed char)(value))
#define FROM(bytes, least) (((bytes) < 0) & ((bytes) >= BYTE(least)))

static inline Bytes wrong_utf8(const char *at) {
    Bytes own = bytes_load(at), one = bytes_load(at - 1), two = bytes_load(at - 2),
          three = bytes_load(at - 3);
    Bytes continues = own < BYTE(0xC0);
    Bytes must_continue = FROM(one, 0xC0) | FROM(two, 0xE0) | FROM(three, 0xF0);
    Bytes never_leads = ((own | 1) == BYTE(0xC1)) | FROM(own, 0xF5);
    Bytes overlong =
        ((one == BYTE(0xE0)) & (own < BYTE(0xA0))) | ((one == BYTE(0xF0)) & (own < BYTE(0x90)));
    Bytes surrogate = (one == BYTE(0xED)) & (own >= BYTE(0xA0));
    Bytes beyond = (one == BYTE(0xF4)) & (own >= BYTE(0x90));
    Bytes non_character = (two == BYTE(0xEF)) & (one == BYTE(0xBF)) & (own >= BYTE(0xBE));
    return (continues ^ must_continue) | never_leads | overlong | surrogate | beyond |
           non_character;
}

static inline bool any(Bytes flags) {
    uint64_t halves[2];
    memcpy(halves, &flags, sizeof halves);
    return halves[0] | halves[1];
}

bool mark_portably(const char *bytes, size_t count, Marks *marks) {
    Bytes wrong = {0};
    for (size_t block = 0; block < count; block++, bytes += BLOCK) {
        Bytes seen = bytes_load(bytes - LOOK_BEHIND);
        Marks own_marks = {0};
        for (size_t at = 0; at < BLOCK; at += sizeof(Bytes)) {
            Bytes own = bytes_load(bytes + at), markup = (own == '<') | (own == '&');
            Bytes space = (own == '\t') | (own == '\n') | (own == '\r');
            own_marks.in_text |= bytes_to_bits_portably(markup | (own == ']')) << at;
            own_marks.in_value |=
                bytes_to_bits_portably(markup | space | (own == '"') | (own == '\'')) << at;
            wrong |= ((own | 0x1F) == 0x1F) & ~space;
            seen |= own;
        }
        marks[block] = own_marks;
        for (size_t at = 0; any(seen < 0) && at < BLOCK; at += sizeof(Bytes))
            wrong |= wrong_utf8(bytes + at);
    }
    return !any(wrong);
}

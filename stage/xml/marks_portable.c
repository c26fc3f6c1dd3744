/* The rules that the vector files follow, a byte at a time. They have no branches, so that the
 * compiler can use whatever vectors the processor is sure to have. */
#include "xml/marks.h"

#include <endian.h>

static inline uint8_t is_wrong(const uint8_t *at) {
    uint8_t byte = at[0], one = at[-1], two = at[-2], three = at[-3];
    uint8_t continues = (byte & 0xC0) == 0x80;
    uint8_t must_continue = (one >= 0xC0) | (two >= 0xE0) | (three >= 0xF0);
    uint8_t never_leads = ((byte & 0xFE) == 0xC0) | (byte > 0xF4);
    uint8_t overlong = ((one == 0xE0) & (byte < 0xA0)) | ((one == 0xF0) & (byte < 0x90));
    uint8_t surrogate_or_beyond =
        ((one == 0xED) & (byte >= 0xA0)) | ((one == 0xF4) & (byte >= 0x90));
    uint8_t non_character = (two == 0xEF) & (one == 0xBF) & (byte >= 0xBE);
    uint8_t control = (byte < ' ') & (byte != '\t') & (byte != '\n') & (byte != '\r');
    return (continues ^ must_continue) | never_leads | overlong | surrogate_or_beyond |
           non_character | control;
}

/* From 64 bytes that are 0 or 1. */
static uint64_t to_bits(const uint8_t *flags) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < BLOCK; i += 8) {
        uint64_t eight;
        memcpy(&eight, flags + i, sizeof eight);
        /* The product gathers the eight in its top byte. */
        bits |= (le64toh(eight) * 0x0102040810204080 >> 56) << i;
    }
    return bits;
}

bool mark_portably(const char *bytes, size_t count, Marks *marks) {
    uint8_t wrong = 0;
    for (size_t block = 0; block < count; block++) {
        const uint8_t *at = (const uint8_t *)bytes + block * BLOCK;
        uint8_t in_text[BLOCK], in_value[BLOCK];
        for (int i = 0; i < BLOCK; i++) {
            uint8_t markup = (at[i] == '<') | (at[i] == '&');
            in_text[i] = (uint8_t)(markup | (at[i] == ']'));
            in_value[i] = (uint8_t)(markup | (at[i] == '"') | (at[i] == '\'') | (at[i] < ' '));
            wrong |= is_wrong(at + i);
        }
        marks[block] = (Marks){to_bits(in_text), to_bits(in_value)};
    }
    return !wrong;
}

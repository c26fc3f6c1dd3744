#include "document/encoding/utf16.h"

#include "base/text.h"

#include <unicode/utf16.h>

enum { LANES = 8 };

typedef uint16_t Units __attribute__((vector_size(2 * LANES)));
typedef uint16_t TwiceUnits __attribute__((vector_size(4 * LANES)));
typedef uint8_t TwiceBytes __attribute__((vector_size(2 * LANES)));

/* How far an ASCII character lies from the low end of a unit that is loaded as it is. */
static int ascii_shift(bool is_big_endian) {
    return is_big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) ? 0 : 8;
}

size_t utf16_copy_ascii(const char *units, size_t count, bool is_big_endian, char *out) {
    int shift = ascii_shift(is_big_endian);
    uint16_t beyond_ascii = (uint16_t) ~(0x7FU << shift);
    size_t done = 0;
    for (; count - done >= sizeof(TwiceBytes); done += sizeof(TwiceBytes)) {
        union {
            Units half[2];
            TwiceUnits whole;
        } loaded;
        memcpy(&loaded.half[0], units + 2 * done, sizeof(Units));
        memcpy(&loaded.half[1], units + 2 * (done + LANES), sizeof(Units));
        Units found = (loaded.half[0] | loaded.half[1]) & beyond_ascii;
        uint64_t words[2];
        memcpy(words, &found, sizeof words);
        if (words[0] | words[1])
            break;
        loaded.half[0] >>= shift;
        loaded.half[1] >>= shift;
        TwiceBytes bytes = __builtin_convertvector(loaded.whole, TwiceBytes);
        memcpy(out + done, &bytes, sizeof bytes);
    }
    for (; done < count; done++) {
        uint16_t unit;
        memcpy(&unit, units + 2 * done, sizeof unit);
        if (unit & beyond_ascii)
            break;
        out[done] = (char)(unit >> shift);
    }
    return done;
}

static char *put_unit(char *at, uint32_t unit, bool is_big_endian) {
    at[is_big_endian] = (char)unit;
    at[!is_big_endian] = (char)(unit >> 8);
    return at + 2;
}

/* Widens one vector of `text` into `out`, unless it has more than ASCII. The first `repeated`
 * characters are there already, just before `out`. */
static bool widen_ascii(const char *text, bool is_big_endian, char *out, size_t repeated) {
    uint64_t words[2];
    memcpy(words, text, sizeof words);
    if ((words[0] | words[1]) & 0x8080808080808080U)
        return false;
    TwiceBytes bytes;
    memcpy(&bytes, text, sizeof bytes);
    TwiceUnits units = __builtin_convertvector(bytes, TwiceUnits) << ascii_shift(is_big_endian);
    memcpy(out - 2 * repeated, &units, sizeof units);
    return true;
}

bool utf16_encode(Slice text, bool is_big_endian, Buffer *out) {
    enum { STEP = sizeof(TwiceBytes) };
    char *end = buffer_room(out, 2 * text.size);
    if (!end)
        return true;
    size_t at = 0, narrow_until = 0;
    while (at < text.size) {
        if (at >= narrow_until && text.size >= STEP) {
            /* The last vector overlaps the one before it. */
            size_t start = smaller(at, text.size - STEP);
            narrow_until = start + STEP;
            if (widen_ascii(text.data + start, is_big_endian, end, at - start)) {
                end += 2 * (narrow_until - at);
                at = narrow_until;
                continue;
            }
        }
        int32_t character = (unsigned char)text.data[at];
        if (character < 0x80)
            at++;
        else if ((character = text_next(text, &at)) < 0)
            return false;
        if (!U_IS_BMP(character)) {
            end = put_unit(end, U16_LEAD(character), is_big_endian);
            character = U16_TRAIL(character);
        }
        end = put_unit(end, (uint32_t)character, is_big_endian);
    }
    out->size = (size_t)(end - out->data);
    return true;
}

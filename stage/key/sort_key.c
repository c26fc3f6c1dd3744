#include "key/sort_key.h"

#include "base/text.h"

enum { LOWEST_BYTE = 3, BASE = 250, MAX_EXPONENT = 30000 };
enum { NEGATIVE = 'n', ZERO = 'o', POSITIVE = 'p' };

static void add_base_digit(Buffer *out, int value, bool reversed) {
    buffer_add_byte(out, (char)(LOWEST_BYTE + (reversed ? BASE - value : value)));
}

/* Two digits a byte; other characters are passed over. */
static void add_digits(Buffer *out, Slice text, bool reversed) {
    int first = -1;
    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.data[i]))
            continue;
        if (first >= 0)
            add_base_digit(out, first * 10 + text.data[i] - '0', reversed);
        first = first >= 0 ? -1 : text.data[i] - '0';
    }
    if (first >= 0)
        add_base_digit(out, first * 10, reversed);
}

bool sort_key_add_number(Buffer *out, Slice key) {
    bool negative = slice_starts(key, SLICE("-"));
    key = slice_from(key, negative);
    Slice digits = text_take_digits(&key);
    if (slice_is(digits, "0")) {
        buffer_add_byte(out, ZERO);
        return true;
    }
    bool small = slice_starts(key, SLICE("e-"));
    size_t size = 0;
    if (key.size)
        text_to_count(slice_from(key, small ? 2 : 1), &size);
    int64_t exponent =
        (int64_t)digits.size + (small ? -(int64_t)size : (int64_t)size) + MAX_EXPONENT;
    if (exponent < 0 || exponent > 2 * (int64_t)MAX_EXPONENT)
        return false;
    while (slice_end(digits)[-1] == '0')
        digits.size--;
    buffer_add_byte(out, negative ? NEGATIVE : POSITIVE);
    add_base_digit(out, (int)(exponent / BASE), negative);
    add_base_digit(out, (int)(exponent % BASE), negative);
    add_digits(out, digits, negative);
    /* So that -1 comes after -1.01. */
    if (negative)
        add_base_digit(out, -1, true);
    return true;
}

void sort_key_add_date(Buffer *out, Slice key) {
    /* An offset can move the first or the last day of the calendar out of four digits. */
    if (key.data[0] == '-')
        buffer_add_byte(out, NEGATIVE);
    else
        buffer_add_byte(out, key.data[4] == '-' ? ZERO : POSITIVE);
    add_digits(out, key, false);
}

void sort_key_add_collated(Buffer *out, Slice text, const UCollator *collator, Buffer *units) {
    /* From each mark that may start a contraction, ICU reads to the end of the run of marks. */
    int32_t count = text_to_stream_safe_utf16(units, text);
    int32_t size = count ? ucol_getSortKey(collator, (const void *)units->data, count, NULL, 0) : 0;
    uint8_t *key = size ? malloc((size_t)size) : NULL;
    out->failed |= !key;
    if (key)
        ucol_getSortKey(collator, (const void *)units->data, count, key, size);
    for (int32_t i = 0; key && i < size; i++) {
        if (key[i] <= LOWEST_BYTE)
            buffer_add_byte(out, LOWEST_BYTE);
        buffer_add_byte(out, (char)(key[i] <= LOWEST_BYTE ? key[i] + LOWEST_BYTE : key[i]));
    }
    free(key);
}

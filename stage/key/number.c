#include "key/number.h"

#include "base/text.h"

#include <errno.h>

static bool take_sign(Slice *text) {
    bool negative = slice_starts(*text, SLICE("-"));
    *text = slice_from(*text, negative || slice_starts(*text, SLICE("+")));
    return negative;
}

static bool parse_exponent(Slice text, int64_t *exponent) {
    *exponent = 0;
    if (text.size == 0)
        return true;
    Slice digits = slice_from(text, 1);
    bool negative = take_sign(&digits);
    size_t size;
    if ((text.data[0] | 0x20) != 'e' || !text_to_count(digits, &size) || size > INT64_MAX / 2)
        return false;
    *exponent = negative ? -(int64_t)size : (int64_t)size;
    return true;
}

/* Appends the digits without leading and trailing zeros, and adjusts `*exponent` to match. */
static void add_significant(Buffer *out, Slice whole, Slice fraction, int64_t *exponent) {
    while (fraction.size && slice_end(fraction)[-1] == '0')
        fraction.size--;
    *exponent -= (int64_t)fraction.size;
    for (; fraction.size == 0 && whole.size && slice_end(whole)[-1] == '0'; whole.size--)
        ++*exponent;
    while (slice_starts(whole, SLICE("0")))
        whole = slice_from(whole, 1);
    while (whole.size == 0 && slice_starts(fraction, SLICE("0")))
        fraction = slice_from(fraction, 1);
    buffer_add(out, whole);
    buffer_add(out, fraction);
}

bool number_add_key(Buffer *out, Slice text) {
    enum { MAX_PLAIN_ZEROS = 20 };
    bool negative = take_sign(&text);
    Slice whole = text_take_digits(&text), fraction = SLICE("");
    if (slice_starts(text, SLICE("."))) {
        text = slice_from(text, 1);
        fraction = text_take_digits(&text);
    }
    int64_t exponent;
    if (whole.size + fraction.size == 0 || !parse_exponent(text, &exponent))
        return false;
    size_t start = out->size;
    buffer_add(out, negative ? SLICE("-") : SLICE(""));
    add_significant(out, whole, fraction, &exponent);
    if (out->size - start == negative) {
        out->size = start;
        buffer_add_byte(out, '0');
    } else if (exponent >= 0 && exponent <= MAX_PLAIN_ZEROS) {
        buffer_add(out, (Slice){"00000000000000000000", (size_t)exponent});
    } else {
        buffer_format(out, "e%lld", (long long)exponent);
    }
    return true;
}

/* The number 0.`digits` times ten to the `exponent`, with a `sign` of -1, 0 or 1. */
typedef struct {
    int sign;
    Slice digits;
    int64_t exponent;
} Decimal;

static Decimal decimal_of(Slice key) {
    Decimal decimal = {.sign = take_sign(&key) ? -1 : 1};
    decimal.digits = text_take_digits(&key);
    parse_exponent(key, &decimal.exponent);
    decimal.exponent += (int64_t)decimal.digits.size;
    while (decimal.digits.size && slice_end(decimal.digits)[-1] == '0')
        decimal.digits.size--;
    decimal.sign *= decimal.digits.size > 0;
    return decimal;
}

int number_compare(Slice one, Slice other) {
    Decimal a = decimal_of(one), b = decimal_of(other);
    if (a.sign != b.sign)
        return a.sign - b.sign;
    if (a.exponent != b.exponent)
        return a.exponent < b.exponent ? -a.sign : a.sign;
    return a.sign * slice_compare(a.digits, b.digits);
}

bool number_may_be_grouped(Slice text) {
    take_sign(&text);
    Slice whole = text_take_digits(&text);
    /* Nobody writes 250 as 0.250. */
    return whole.size && !slice_is(whole, "0") && slice_starts(text, SLICE("."));
}

void number_add_plain(Buffer *out, Slice key) {
    enum { MAX_PLACES = 100 };
    Slice rest = key;
    bool negative = take_sign(&rest);
    Slice digits = text_take_digits(&rest);
    int64_t exponent;
    if (!parse_exponent(rest, &exponent) || exponent >= 0 || exponent < -MAX_PLACES) {
        buffer_add(out, key);
        return;
    }
    size_t places = (size_t)-exponent, whole = digits.size - smaller(digits.size, places);
    buffer_format(out, "%s%.*s.", negative ? "-" : "", whole ? (int)whole : 1,
                  whole ? digits.data : "0");
    for (; places > digits.size; places--)
        buffer_add_byte(out, '0');
    buffer_add(out, slice_from(digits, whole));
}

UNumberFormat *number_open(const char *locale) {
    UErrorCode status = U_ZERO_ERROR;
    UNumberFormat *format = unum_open(UNUM_DECIMAL, NULL, 0, locale, NULL, &status);
    if (U_FAILURE(status))
        return NULL;
    unum_setAttribute(format, UNUM_LENIENT_PARSE, 0);
    return format;
}

/* Even when strict, ICU takes a point or a comma for grouping in a locale that groups by spaces. */
static bool has_foreign_mark(Slice text, const UNumberFormat *format) {
    UChar decimal[8] = {0}, grouping[8] = {0};
    UErrorCode status = U_ZERO_ERROR;
    unum_getSymbol(format, UNUM_DECIMAL_SEPARATOR_SYMBOL, decimal, COUNT_OF(decimal), &status);
    unum_getSymbol(format, UNUM_GROUPING_SEPARATOR_SYMBOL, grouping, COUNT_OF(grouping), &status);
    for (const char *mark = ".,"; *mark; mark++)
        if (*mark != *decimal && *mark != *grouping && memchr(text.data, *mark, text.size))
            return true;
    return false;
}

bool number_add_local_key(Buffer *out, Slice text, const UNumberFormat *format, Buffer *units) {
    char plain[1024];
    int32_t count = text.size < sizeof plain / 2 ? text_to_utf16(units, text) : 0, parsed = 0;
    if (count == 0 || has_foreign_mark(text, format))
        return false;
    UErrorCode status = U_ZERO_ERROR;
    errno = 0;
    int32_t size = unum_parseDecimal(format, (const void *)units->data, count, &parsed, plain,
                                     sizeof plain, &status);
    bool whole = U_SUCCESS(status) && parsed == count;
    /* ICU may not report that it ran out of memory. */
    out->failed |= errno == ENOMEM;
    return whole && number_add_key(out, (Slice){plain, (size_t)size});
}

#include "source/xlsx/cell_text.h"

#include "base/text.h"

#include <stdlib.h>
#include <time.h>
#include <unicode/utf16.h>

/* ---- Strings ---- */

enum { ESCAPE_SIZE = sizeof "_x0000_" - 1, NO_ESCAPE = 0x110000 };

/* The UTF-16 unit of the escape that `text` starts with, or NO_ESCAPE. */
static uint32_t escaped_unit(Slice text) {
    if (text.size < ESCAPE_SIZE || !slice_starts(text, SLICE("_x")) || text.data[6] != '_' ||
        strspn(text.data + 2, "0123456789ABCDEFabcdef") != 4)
        return NO_ESCAPE;
    return (uint32_t)strtoul(text.data + 2, NULL, 16);
}

void cell_text_of_string(Buffer *out, Slice stored) {
    for (const char *mark; (mark = memchr(stored.data, '_', stored.size));) {
        buffer_add(out, slice_between(stored.data, mark));
        stored = slice_between(mark, slice_end(stored));
        uint32_t character = escaped_unit(stored);
        uint32_t trail =
            U16_IS_LEAD(character) ? escaped_unit(slice_from(stored, ESCAPE_SIZE)) : NO_ESCAPE;
        size_t size = ESCAPE_SIZE;
        if (U16_IS_TRAIL(trail)) {
            character = (uint32_t)U16_GET_SUPPLEMENTARY(character, trail);
            size += ESCAPE_SIZE;
        } else if (character == NO_ESCAPE || U16_IS_SURROGATE(character)) {
            character = '_';
            size = 1;
        }
        text_add_character(out, (int32_t)character);
        stored = slice_from(stored, size);
    }
    buffer_add(out, stored);
}

/* ---- Numbers ---- */

/* A spreadsheet shows 15 digits; the further ones that it stores come of binary arithmetic. */
enum { SHOWN_DIGITS = 15, MAX_DIGITS = 40, MAX_EXPONENT = 400 };

typedef struct {
    bool is_negative;
    char digits[MAX_DIGITS]; /* with no zeros at either end */
    int count;
    int point; /* how many digits stand before the decimal point; may be negative, or past `count`
                */
} StoredNumber;

static bool take_byte(Slice *text, char byte) {
    bool is_there = text->size && *text->data == byte;
    *text = slice_from(*text, is_there);
    return is_there;
}

/* True for a minus. */
static bool take_sign(Slice *text) {
    return !take_byte(text, '+') && take_byte(text, '-');
}

static void add_digits(StoredNumber *number, Slice digits) {
    for (size_t i = 0; i < digits.size && number->count < MAX_DIGITS; i++)
        if (number->count || digits.data[i] != '0')
            number->digits[number->count++] = digits.data[i];
        else
            number->point--;
}

/* `count` is less than the number's. */
static void round_to(StoredNumber *number, int count) {
    number->count = count;
    if (number->digits[count] < '5') {
        while (number->count && number->digits[number->count - 1] == '0')
            number->count--;
        return;
    }
    while (number->count && number->digits[number->count - 1] == '9')
        number->count--;
    if (number->count == 0) {
        number->digits[number->count++] = '0';
        number->point++;
    }
    number->digits[number->count - 1]++;
}

static bool parse_number(StoredNumber *number, Slice text) {
    *number = (StoredNumber){.is_negative = take_sign(&text)};
    Slice whole = text_take_digits(&text);
    bool is_spelt_in_full = text.size == 0;
    Slice fraction = take_byte(&text, '.') ? text_take_digits(&text) : SLICE("");
    size_t exponent = 0;
    bool is_small = false;
    if (take_byte(&text, 'e') || take_byte(&text, 'E')) {
        is_small = take_sign(&text);
        if (!text_to_count(text_take_digits(&text), &exponent))
            return false;
    }
    if (text.size || whole.size + fraction.size == 0 ||
        larger(exponent, larger(whole.size, fraction.size)) > MAX_EXPONENT)
        return false;
    number->point = (int)whole.size + (is_small ? -(int)exponent : (int)exponent);
    add_digits(number, whole);
    add_digits(number, fraction);
    if (number->count > SHOWN_DIGITS && !is_spelt_in_full)
        round_to(number, SHOWN_DIGITS);
    while (number->count && number->digits[number->count - 1] == '0')
        number->count--;
    if (number->count == 0)
        *number = (StoredNumber){0};
    return true;
}

/* A subtraction moves the noise into the shown digits: 100.1 - 100 is 0.0999999999999943. It is
 * known by a run of zeros or nines in the fraction, with more digits after it than `decimals`
 * shows.
 */
static void drop_noise(StoredNumber *number, size_t decimals) {
    enum { LEAST_DIGITS = 13, LEAST_RUN = 6, LEAST_RUN_END = 10 };
    if (number->count < LEAST_DIGITS)
        return;
    for (int end, start = number->point > 0 ? number->point : 0; start < number->count;
         start = end) {
        char digit = number->digits[start];
        for (end = start; end < number->count && number->digits[end] == digit;)
            end++;
        if ((digit == '0' || digit == '9') && end - start >= LEAST_RUN && end >= LEAST_RUN_END &&
            end - number->point >= (int)decimals)
            round_to(number, start);
    }
}

static double approximate(const StoredNumber *number) {
    double value = 0, scale = 1;
    for (int i = 0; i < number->count; i++)
        value = 10 * value + (number->digits[i] - '0');
    for (int i = abs(number->point - number->count); i > 0; i--)
        scale *= 10;
    value = number->point > number->count ? value * scale : value / scale;
    return number->is_negative ? -value : value;
}

static char digit_at(const StoredNumber *number, int index) {
    return (char)(index >= 0 && index < number->count ? number->digits[index] : '0');
}

static void write_plain(Buffer *out, const StoredNumber *number, size_t zeros) {
    if (number->is_negative)
        buffer_add_byte(out, '-');
    int first = number->point - (int)larger(zeros, 1);
    for (int i = first < 0 ? first : 0; i < number->point || i < number->count; i++) {
        if (i == number->point)
            buffer_add_byte(out, '.');
        buffer_add_byte(out, digit_at(number, i));
    }
}

/* Digits that the mask has no place for go before its first. */
static void write_masked(Buffer *out, const StoredNumber *number, Slice mask) {
    int places = (int)(slice_count(mask, MASK_ZERO) + slice_count(mask, MASK_DIGIT));
    int index = number->point - places, written = 0;
    for (size_t i = 0; i < mask.size; i++) {
        if (mask.data[i] != MASK_ZERO && mask.data[i] != MASK_DIGIT) {
            buffer_add_byte(out, mask.data[i]);
            continue;
        }
        if (index < 0 && mask.data[i] == MASK_ZERO)
            buffer_add_byte(out, '0');
        for (index++; written < index; written++)
            buffer_add_byte(out, digit_at(number, written));
    }
}

static bool meets_condition(const FormatSection *section, const StoredNumber *number) {
    StoredNumber bound;
    if (section->comparison.size == 0 || !parse_number(&bound, section->bound))
        return true;
    double excess = approximate(number) - approximate(&bound);
    return slice_count(section->comparison, (char)(excess < 0 ? '<' : excess > 0 ? '>' : '='));
}

static void write_number(Buffer *out, const StoredNumber *number, const NumberFormat *format) {
    const FormatSection *section = format->sections, *end = section + format->section_count;
    while (section != end && !meets_condition(section, number))
        section++;
    if (section == end)
        write_plain(out, number, 1);
    else if (section->mask.size && !number->is_negative && number->point >= number->count)
        write_masked(out, number, section->mask);
    else
        write_plain(out, number, section->zeros);
}

/* ---- Dates and times ---- */

enum {
    DAY_SECONDS = 86400,
    DAY_MILLISECONDS = 1000 * DAY_SECONDS,
    /* These are days since 1899-12-30, which is how the 1900 system counts from March 1900 on. */
    FALSE_LEAP_DAY = 60,
    DAY_OF_1904 = 1462,
    DAY_OF_1970 = 25569,
    DAY_OF_YEAR_1 = -693593,
    DAY_OF_YEAR_10000 = 2958466
};

/* Writes `before`, unless that is NUL, and then `value` in at least `width` digits. */
static void write_field(Buffer *out, char before, int64_t value, int width) {
    char text[24], *end = text + sizeof text, *start = end;
    for (; value || width > 0; value /= 10, width--)
        *--start = (char)('0' + value % 10);
    if (before)
        *--start = before;
    buffer_add(out, slice_between(start, end));
}

static void write_clock(Buffer *out, char before, int64_t milliseconds) {
    write_field(out, before, milliseconds / 3600000, 2);
    write_field(out, ':', milliseconds / 60000 % 60, 2);
    write_field(out, ':', milliseconds / 1000 % 60, 2);
    if (milliseconds % 1000)
        write_field(out, '.', milliseconds % 1000, 3);
}

static void write_day(Buffer *out, int64_t day) {
    struct tm date;
    gmtime_r(&(time_t){(day - DAY_OF_1970) * DAY_SECONDS}, &date);
    write_field(out, 0, date.tm_year + 1900, 4);
    write_field(out, '-', date.tm_mon + 1, 2);
    write_field(out, '-', date.tm_mday, 2);
}

static int64_t to_milliseconds(double days, const NumberFormat *format) {
    /* Rounded to seconds, the end of a day would be the next date. */
    int64_t unit = format->has_milliseconds || format->shows == SHOWS_DATE ? 1 : 1000;
    return unit * (int64_t)(days * DAY_MILLISECONDS / (double)unit + (days < 0 ? -0.5 : 0.5));
}

static StoredValue write_moment(Buffer *out, int64_t milliseconds, Shows shows, bool from_1904) {
    int64_t clock = (milliseconds % DAY_MILLISECONDS + DAY_MILLISECONDS) % DAY_MILLISECONDS;
    int64_t day = (milliseconds - clock) / DAY_MILLISECONDS;
    if (shows == SHOWS_DURATION || (shows == SHOWS_TIME && day < 0)) {
        write_clock(out, day < 0 ? '-' : 0, llabs(milliseconds));
        return STORED_VALID;
    }
    bool lacks_day = day == 0 && (!from_1904 || shows == SHOWS_DATE_OR_TIME);
    if (shows == SHOWS_TIME || (lacks_day && (clock || shows == SHOWS_DATE_OR_TIME))) {
        write_clock(out, 0, clock);
        return STORED_VALID;
    }
    if (!from_1904 && (day == 0 || day == FALSE_LEAP_DAY)) {
        buffer_add_text(out, day ? "1900-02-29" : "1900-01-00");
        return STORED_FALSE_DATE;
    }
    day += from_1904 ? DAY_OF_1904 : day > 0 && day < FALSE_LEAP_DAY;
    /* A database's latest moment, which stands for no end, is not rounded up. */
    if (day == DAY_OF_YEAR_10000) {
        day--;
        clock = DAY_MILLISECONDS - 1000;
    }
    write_day(out, day);
    if (shows == SHOWS_DATE_AND_TIME || (shows == SHOWS_DATE_OR_TIME && clock))
        write_clock(out, 'T', clock);
    return STORED_VALID;
}

StoredValue cell_text_of_number(Buffer *out, Slice stored, const NumberFormat *format,
                                bool counts_from_1904, bool is_computed) {
    StoredNumber number;
    if (!parse_number(&number, stored))
        return STORED_MALFORMED;
    if (format->shows == SHOWS_NUMBER) {
        if (is_computed)
            drop_noise(&number, format->sections[0].decimals);
        write_number(out, &number, format);
        return STORED_VALID;
    }
    double days = approximate(&number), epoch = counts_from_1904 ? DAY_OF_1904 : 0;
    if (days + epoch >= DAY_OF_YEAR_1 && days + epoch < DAY_OF_YEAR_10000)
        return write_moment(out, to_milliseconds(days, format), format->shows, counts_from_1904);
    write_plain(out, &number, 1);
    return STORED_VALID;
}

/* Takes three numbers with `separator` between them. */
static bool take_fields(Slice *text, char separator, size_t fields[3]) {
    Slice rest = *text;
    for (size_t i = 0; i < 3; i++)
        if ((i && !take_byte(&rest, separator)) ||
            !text_to_count(text_take_digits(&rest), &fields[i]) || fields[i] > 9999)
            return false;
    *text = rest;
    return true;
}

void cell_text_of_date(Buffer *out, Slice stored, const NumberFormat *format) {
    Slice rest = stored;
    size_t date[3], clock[3];
    bool has_date = take_fields(&rest, '-', date);
    take_byte(&rest, 'T');
    bool has_clock = take_fields(&rest, ':', clock);
    if (rest.size && slice_end(rest)[-1] == 'Z')
        rest.size--;
    StoredNumber fraction = {0};
    if (!has_clock || (has_date && date[0] == 0) ||
        (rest.size && (*rest.data != '.' || !parse_number(&fraction, rest))) ||
        fraction.point > 0) {
        buffer_add(out, stored);
        return;
    }
    double seconds = (double)(3600 * clock[0] + 60 * clock[1] + clock[2]) + approximate(&fraction);
    int64_t milliseconds = to_milliseconds(seconds / DAY_SECONDS, format);
    if (!has_date || format->shows == SHOWS_TIME) {
        write_clock(out, 0, milliseconds);
        return;
    }
    struct tm midnight = {
        .tm_year = (int)date[0] - 1900, .tm_mon = (int)date[1] - 1, .tm_mday = (int)date[2]};
    milliseconds +=
        (timegm(&midnight) / DAY_SECONDS + DAY_OF_1970 - DAY_OF_1904) * DAY_MILLISECONDS;
    write_moment(out, milliseconds, format->shows == SHOWS_DATE ? SHOWS_DATE : SHOWS_DATE_AND_TIME,
                 true);
}

#include "table/date.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unicode/ucal.h>

static void add_instant(Buffer *out, time_t seconds, Slice fraction) {
    while (fraction.size && slice_end(fraction)[-1] == '0')
        fraction.size--;
    struct tm time = {0};
    gmtime_r(&seconds, &time);
    buffer_format(out, "%04d-%02d-%02dT%02d:%02d:%02d%s", time.tm_year + 1900, time.tm_mon + 1,
                  time.tm_mday, time.tm_hour, time.tm_min, time.tm_sec, fraction.size ? "." : "");
    buffer_add(out, fraction);
}

static bool accept(Slice *text, const char *any) {
    bool found = text->size && *text->data && strchr(any, *text->data);
    *text = slice_from(*text, found);
    return found;
}

static bool take_field(Slice *text, size_t digits, size_t most, int *field) {
    size_t value;
    if (text->size < digits || !text_to_count(slice_head(*text, digits), &value) || value > most)
        return false;
    *text = slice_from(*text, digits);
    *field = (int)value;
    return true;
}

/* Takes two digits, with or without a colon in front, if they are there. */
static bool take_sixtieths(Slice *text, int *field) {
    bool there = accept(text, ":") || (text->size && is_digit(*text->data));
    return !there || take_field(text, 2, 59, field);
}

static bool take_day(Slice *text, struct tm *time) {
    if (!take_field(text, 4, 9999, &time->tm_year))
        return false;
    bool dashed = accept(text, "-");
    if (!take_field(text, 2, 12, &time->tm_mon) || accept(text, "-") != dashed ||
        !take_field(text, 2, 31, &time->tm_mday))
        return false;
    time->tm_year -= 1900;
    time->tm_mon--;
    struct tm normalised = *time;
    timegm(&normalised);
    return normalised.tm_mon == time->tm_mon;
}

static bool take_time(Slice *text, struct tm *time, Slice *fraction) {
    size_t size = text->size;
    if (!take_field(text, 2, 23, &time->tm_hour) || !take_sixtieths(text, &time->tm_min) ||
        !take_sixtieths(text, &time->tm_sec))
        return false;
    bool has_seconds = size - text->size >= strlen("hhmmss");
    if (!has_seconds || !accept(text, ".,"))
        return true;
    *fraction = text_take_digits(text);
    return fraction->size > 0;
}

static bool take_offset(Slice *text, time_t *offset) {
    int sign = slice_starts(*text, SLICE("-")) ? -1 : 1, hours = 0, minutes = 0;
    if (!accept(text, "Zz") && accept(text, "+-") &&
        !(take_field(text, 2, 23, &hours) && take_sixtieths(text, &minutes)))
        return false;
    *offset = (time_t)sign * (hours * 60 + minutes) * 60;
    return true;
}

bool date_add_key(Buffer *out, Slice text) {
    struct tm time = {0};
    Slice fraction = SLICE("");
    time_t offset;
    /* SQL writes a space for the T. */
    if (!take_day(&text, &time) || (accept(&text, "Tt ") && !take_time(&text, &time, &fraction)) ||
        !take_offset(&text, &offset) || text.size)
        return false;
    add_instant(out, timegm(&time) - offset, fraction);
    return true;
}

/* ICU accepts any pattern. With a stray letter it then fails on every date; and with D (day of the
 * year) for d, Y (year of the week) for y, or m (minute) for M, it gives the wrong ones. */
static bool check_letters(const char *pattern, bool *four_digit_year) {
    bool quoted = false, any = false, has[128] = {0};
    for (const char *at = pattern; *at; at++) {
        quoted ^= *at == '\'';
        if (quoted || (*at | 0x20) < 'a' || (*at | 0x20) > 'z')
            continue;
        if (!strchr("GyYuUrQqMLwWdDFgEecabBhHkKmsSAzZOvVXx", *at))
            return false;
        any = has[*at & 0x7F] = true;
        *four_digit_year |= strncmp(at, "yyyy", 4) == 0;
    }
    bool has_hour = has['H'] || has['h'] || has['k'] || has['K'];
    bool slip =
        (has['D'] && has['M']) || (has['Y'] && !has['w']) || (has['m'] && !has_hour && !has['s']);
    return any && !quoted && !slip;
}

bool date_open(DatePattern *date, const char *pattern, const char *locale, Buffer *units) {
    int32_t count = text_to_utf16(units, slice_of(pattern));
    if (count == 0 || !check_letters(pattern, &date->four_digit_year))
        return false;
    UErrorCode status = U_ZERO_ERROR;
    locale = locale ? locale : "en_US_POSIX";
    date->format = udat_open(UDAT_PATTERN, UDAT_PATTERN, locale, u"UTC", -1,
                             (const void *)units->data, count, &status);
    UCalendar *calendar = ucal_open(u"UTC", -1, locale, UCAL_GREGORIAN, &status);
    ucal_setGregorianChange(calendar, -1e17, &status);
    if (U_SUCCESS(status)) {
        udat_setCalendar(date->format, calendar);
        udat_setLenient(date->format, false);
    }
    ucal_close(calendar);
    return U_SUCCESS(status);
}

void date_close(DatePattern *date) {
    if (date->format)
        udat_close(date->format);
}

/* Even when strict, ICU takes "24" and "20245" for yyyy. */
static bool has_four_digit_year(Slice text, time_t seconds) {
    struct tm time = {0};
    gmtime_r(&seconds, &time);
    int year = time.tm_year + 1900;
    char padded[16];
    snprintf(padded, sizeof padded, "%04d", year);
    return year <= 9999 && (year >= 1000 || slice_find(text, slice_of(padded)));
}

bool date_add_patterned_key(Buffer *out, Slice text, const DatePattern *date, Buffer *units) {
    int32_t count = text_to_utf16(units, text), parsed = 0;
    if (count == 0)
        return false;
    UErrorCode status = U_ZERO_ERROR;
    errno = 0;
    UDate instant = udat_parse(date->format, (const void *)units->data, count, &parsed, &status);
    /* Short of memory, ICU may say only that the text does not parse, or give another value. */
    out->failed |= errno == ENOMEM;
    if (U_FAILURE(status) || parsed != count)
        return false;
    int64_t milliseconds = (int64_t)instant, rest = (milliseconds % 1000 + 1000) % 1000;
    time_t seconds = (milliseconds - rest) / 1000;
    if (date->four_digit_year && !has_four_digit_year(text, seconds))
        return false;
    char fraction[8];
    snprintf(fraction, sizeof fraction, "%03d", (int)rest);
    add_instant(out, seconds, slice_of(fraction));
    return true;
}

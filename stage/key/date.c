#include "key/date.h"

#include "base/text.h"

static void add_time(Buffer *out, const struct tm *time, Slice fraction) {
    while (fraction.size && slice_end(fraction)[-1] == '0')
        fraction.size--;
    buffer_format(out, "%04d-%02d-%02dT%02d:%02d:%02d%s", time->tm_year + 1900, time->tm_mon + 1,
                  time->tm_mday, time->tm_hour, time->tm_min, time->tm_sec,
                  fraction.size ? "." : "");
    buffer_add(out, fraction);
}

static struct tm in_utc(const Date *date) {
    time_t seconds = date->local - date->offset;
    struct tm time = {0};
    gmtime_r(&seconds, &time);
    return time;
}

void date_add_key(Buffer *out, const Date *date) {
    struct tm time = in_utc(date);
    add_time(out, &time, date->fraction);
}

/* Keys are compared digit by digit, so an hour 24, a day 32 or a month 13 serves. */
void date_add_closing_key(Buffer *out, const Date *date) {
    struct tm time = in_utc(date);
    if (date->precision == DATE_DAY)
        time.tm_hour = 24;
    else if (date->precision == DATE_MONTH)
        time.tm_mday = 32;
    else if (date->precision == DATE_YEAR)
        time.tm_mon = 12;
    add_time(out, &time, date->fraction);
}

/* Takes the first byte off `*text` if that byte is in `any`. */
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
static bool take_minutes_or_seconds(Slice *text, int *field) {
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
    if (!take_field(text, 2, 23, &time->tm_hour) || !take_minutes_or_seconds(text, &time->tm_min) ||
        !take_minutes_or_seconds(text, &time->tm_sec))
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
        !(take_field(text, 2, 23, &hours) && take_minutes_or_seconds(text, &minutes)))
        return false;
    *offset = (time_t)sign * (hours * 60 + minutes) * 60;
    return true;
}

bool date_parse(Slice text, Date *date) {
    struct tm time = {0};
    *date = (Date){.fraction = SLICE(""), .precision = DATE_DAY};
    if (!take_day(&text, &time))
        return false;
    /* SQL writes a space for the T. */
    if (accept(&text, "Tt ")) {
        date->precision = DATE_INSTANT;
        if (!take_time(&text, &time, &date->fraction))
            return false;
    }
    date->local = timegm(&time);
    return take_offset(&text, &date->offset) && text.size == 0;
}

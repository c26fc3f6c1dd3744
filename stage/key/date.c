#include "key/date.h"

#include "base/text.h"

enum { DAY_SECONDS = 86400, ERA_YEARS = 400, ERA_DAYS = 146097 };

/* Days are counted in years that begin in March, so that a leap day comes last. The count starts
 * one era before the year 0, and this is 1970-01-01. */
enum { EPOCH_DAY = 719468 + ERA_DAYS };

static int days_before_year(int year) {
    return year * 365 + year / 4 - year / 100 + year / ERA_YEARS;
}

static int days_before_month(int months_since_march) {
    return (153 * months_since_march + 2) / 5;
}

static int days_in_month(int year, int month) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 || year % ERA_YEARS == 0));
}

bool date_fields_to_seconds(const DateFields *fields, time_t *seconds) {
    const int *of = fields->of;
    int month = of[FIELD_MONTH];
    if (month < 1 || month > 12 || of[FIELD_DAY] < 1 ||
        of[FIELD_DAY] > days_in_month(of[FIELD_YEAR], month) || of[FIELD_HOUR] > 23 ||
        of[FIELD_MINUTE] > 59 || of[FIELD_SECOND] > 59)
        return false;
    time_t days = days_before_year(of[FIELD_YEAR] + ERA_YEARS - (month < 3)) +
                  days_before_month((month + 9) % 12) + of[FIELD_DAY] - 1 - EPOCH_DAY;
    *seconds = ((days * 24 + of[FIELD_HOUR]) * 60 + of[FIELD_MINUTE]) * 60 + of[FIELD_SECOND];
    return true;
}

static time_t divide_down(time_t number, time_t divisor) {
    return number / divisor - (number % divisor < 0);
}

DateFields date_fields_of(time_t seconds) {
    time_t days = divide_down(seconds, DAY_SECONDS), era = divide_down(days + EPOCH_DAY, ERA_DAYS);
    int second = (int)(seconds - days * DAY_SECONDS);
    int day = (int)(days + EPOCH_DAY - era * ERA_DAYS), year = day / 365;
    year -= days_before_year(year) > day;
    day -= days_before_year(year);
    int month = (5 * day + 2) / 153;
    return (DateFields){{(int)(era - 1) * ERA_YEARS + year + (month >= 10), (month + 2) % 12 + 1,
                         day - days_before_month(month) + 1, second / 3600, second / 60 % 60,
                         second % 60}};
}

static char *put_two_digits(char *at, int number) {
    *at++ = (char)('0' + number / 10);
    *at++ = (char)('0' + number % 10);
    return at;
}

static void add_fields(Buffer *out, const DateFields *fields, Slice fraction) {
    char text[sizeof "yyyy-MM-ddThh:mm:ss"], *at = text;
    int year = fields->of[FIELD_YEAR];
    if (year < 0 || year > 9999)
        buffer_format(out, "%04d", year);
    else
        at = put_two_digits(put_two_digits(at, year / 100), year % 100);
    for (size_t field = FIELD_MONTH; field < FIELD_COUNT; field++) {
        *at++ = "--T::"[field - FIELD_MONTH];
        at = put_two_digits(at, fields->of[field]);
    }
    buffer_add(out, slice_between(text, at));
    while (fraction.size && slice_end(fraction)[-1] == '0')
        fraction.size--;
    if (fraction.size) {
        buffer_add_byte(out, '.');
        buffer_add(out, fraction);
    }
}

void date_add_key(Buffer *out, const Date *date) {
    DateFields fields = date_fields_of(date->local - date->offset);
    add_fields(out, &fields, date->fraction);
}

/* Keys are compared digit by digit, so an hour 24, a day 32 or a month 13 serves. */
void date_add_closing_key(Buffer *out, const Date *date) {
    DateFields fields = date_fields_of(date->local - date->offset);
    if (date->precision == DATE_DAY)
        fields.of[FIELD_HOUR] = 24;
    else if (date->precision == DATE_MONTH)
        fields.of[FIELD_DAY] = 32;
    else if (date->precision == DATE_YEAR)
        fields.of[FIELD_MONTH] = 13;
    add_fields(out, &fields, date->fraction);
}

/* Takes the first byte off `*text` if that byte is in `any`. */
static inline bool accept(Slice *text, const char *any) {
    for (; text->size && *any; any++)
        if (*text->data == *any) {
            *text = slice_from(*text, 1);
            return true;
        }
    return false;
}

static inline bool take_field(Slice *text, size_t digits, int most, int *field) {
    if (text->size < digits)
        return false;
    *field = 0;
    for (size_t i = 0; i < digits; i++) {
        if (!is_digit(text->data[i]))
            return false;
        *field = *field * 10 + text->data[i] - '0';
    }
    *text = slice_from(*text, digits);
    return *field <= most;
}

/* Takes two digits, with or without a colon in front, if they are there. */
static bool take_minutes_or_seconds(Slice *text, int *field) {
    bool there = accept(text, ":") || (text->size && is_digit(*text->data));
    return !there || take_field(text, 2, 59, field);
}

static bool take_day(Slice *text, int *fields) {
    if (!take_field(text, 4, 9999, &fields[FIELD_YEAR]))
        return false;
    bool dashed = accept(text, "-");
    return take_field(text, 2, 12, &fields[FIELD_MONTH]) && accept(text, "-") == dashed &&
           take_field(text, 2, 31, &fields[FIELD_DAY]);
}

static bool take_time(Slice *text, int *fields, Slice *fraction) {
    size_t size = text->size;
    if (!take_field(text, 2, 23, &fields[FIELD_HOUR]) ||
        !take_minutes_or_seconds(text, &fields[FIELD_MINUTE]) ||
        !take_minutes_or_seconds(text, &fields[FIELD_SECOND]))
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
    DateFields fields = {0};
    *date = (Date){.fraction = SLICE(""), .precision = DATE_DAY};
    if (!take_day(&text, fields.of))
        return false;
    /* SQL writes a space for the T. */
    if (accept(&text, "Tt ")) {
        date->precision = DATE_INSTANT;
        if (!take_time(&text, fields.of, &date->fraction))
            return false;
    }
    return date_fields_to_seconds(&fields, &date->local) && take_offset(&text, &date->offset) &&
           text.size == 0;
}

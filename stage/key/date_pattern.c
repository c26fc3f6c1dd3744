#include "key/date_pattern.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <unicode/ucal.h>
#include <unicode/uchar.h>
#include <unicode/ustring.h>

#define TIME_LETTERS "HhKkmsSAabB"
#define ZONE_LETTERS "zZOvVXx"

/* A run of one pattern letter, or else literal text, whose `letter` is 0. */
typedef struct {
    char letter;
    Slice text;
} PatternField;

/* Takes the next field off `*pattern`. At the end, its text is empty. */
static PatternField take_field(const char **pattern) {
    const char *start = *pattern, *end = start + (*start != '\0');
    bool is_letter = (*start | 0x20) >= 'a' && (*start | 0x20) <= 'z';
    while (is_letter && *end == *start)
        end++;
    if (*start == '\'') {
        end = strchrnul(end, '\'');
        end += *end != '\0';
    }
    *pattern = end;
    return (PatternField){(char)(is_letter ? *start : 0), slice_between(start, end)};
}

static bool is_any_of(PatternField field, const char *letters) {
    return field.letter && strchr(letters, field.letter);
}

static bool is_numeric(PatternField field) {
    return is_any_of(field, "yYurwWdDFgHhKkmsSA") ||
           (is_any_of(field, "MLQqec") && field.text.size < 3);
}

static bool has_any_of(const char *pattern, const char *letters) {
    while (*pattern)
        if (is_any_of(take_field(&pattern), letters))
            return true;
    return false;
}

bool date_pattern_lacks_period(const char *pattern) {
    return has_any_of(pattern, "hK") && !has_any_of(pattern, "abB");
}

bool date_pattern_check_period(Setting pattern, Error *error) {
    if (!pattern.text || !date_pattern_lacks_period(pattern.text))
        return true;
    return FAIL_CONFIG(error, pattern.place,
                       "the date pattern '%s' counts hours up to 12 but has no am or pm, so noon "
                       "would be midnight; use HH for hours up to 23, or add a",
                       pattern.text);
}

/* ICU accepts any pattern. With a stray letter it then fails on every date; and with D (day of the
 * year) for d, Y (year of the week) for y, or m (minute) for M, it gives the wrong ones. */
static bool is_pattern(const char *pattern) {
    bool any = false;
    for (const char *rest = pattern; *rest;) {
        PatternField field = take_field(&rest);
        if (field.letter && !is_any_of(field, "GyYuUrQqMLwWdDFgEec" TIME_LETTERS ZONE_LETTERS))
            return false;
        any |= field.letter != 0;
    }
    bool has_mistaken_letter = (has_any_of(pattern, "D") && has_any_of(pattern, "M")) ||
                               (has_any_of(pattern, "Y") && !has_any_of(pattern, "w")) ||
                               (has_any_of(pattern, "m") && !has_any_of(pattern, "HhKks"));
    return any && !has_mistaken_letter && slice_count(slice_of(pattern), '\'') % 2 == 0;
}

static DatePrecision precision_of(const char *pattern) {
    if (has_any_of(pattern, TIME_LETTERS))
        return DATE_INSTANT;
    if (has_any_of(pattern, "QqwWdDFgEec"))
        return DATE_DAY;
    return has_any_of(pattern, "ML") ? DATE_MONTH : DATE_YEAR;
}

static void note_month_name(DatePattern *date, PatternField field) {
    bool wide = field.text.size == 4;
    date->has_month_name = true;
    if (field.letter == 'M')
        date->month_names = wide ? UDAT_MONTHS : UDAT_SHORT_MONTHS;
    else
        date->month_names = wide ? UDAT_STANDALONE_MONTHS : UDAT_STANDALONE_SHORT_MONTHS;
}

/* Records in `date` which fields `pattern` has, and appends to `out` the pattern that ICU is given,
 * which has a single letter for the fraction and for each field that may have one digit, as in
 * Java. Versions of ICU differ on whether a doubled letter allows that.
 * Returns the size of the prefix of `out` that `date->before_fraction` is to read. */
static size_t analyse_pattern(DatePattern *date, const char *pattern, Buffer *out) {
    size_t before_fraction = 0;
    PatternField previous = {0, SLICE("")}, field = take_field(&pattern);
    while (field.text.size) {
        PatternField next = take_field(&pattern);
        bool abuts = is_numeric(previous) || is_numeric(next);
        bool one_letter = is_any_of(field, "dMLHhKkms") && field.text.size == 2 && !abuts;
        if (field.letter == 'S' && !date->has_fraction) {
            one_letter = date->has_fraction = true;
            date->fraction_abuts = is_numeric(previous);
            date->fraction_width = abuts ? field.text.size : 0;
            before_fraction = out->size + date->fraction_abuts;
        }
        if (is_any_of(field, "ML") && !is_numeric(field))
            note_month_name(date, field);
        date->four_digit_year |= field.letter == 'y' && field.text.size >= 4;
        buffer_add(out, slice_head(field.text, one_letter ? 1 : SIZE_MAX));
        previous = field;
        field = next;
    }
    return before_fraction;
}

/* NULL on failure. */
static UDateFormat *open_format(Slice pattern, const char *locale, const UCalendar *calendar) {
    Buffer units = {0};
    int32_t count = text_to_utf16(&units, pattern);
    UErrorCode status = count ? U_ZERO_ERROR : U_MEMORY_ALLOCATION_ERROR;
    UDateFormat *format = udat_open(UDAT_PATTERN, UDAT_PATTERN, locale, u"UTC", -1,
                                    (const void *)units.data, count, &status);
    buffer_free(&units);
    if (U_FAILURE(status))
        return NULL;
    udat_setCalendar(format, calendar);
    udat_setLenient(format, false);
    return format;
}

static bool open_formats(DatePattern *date, const char *pattern, const char *locale) {
    UErrorCode status = U_ZERO_ERROR;
    date->calendar = ucal_open(u"UTC", -1, locale, UCAL_GREGORIAN, &status);
    ucal_setGregorianChange(date->calendar, -1e17, &status);
    if (U_FAILURE(status))
        return false;
    ucal_setAttribute(date->calendar, UCAL_LENIENT, false);
    Buffer own = {0};
    size_t head = analyse_pattern(date, pattern, &own);
    if (!own.failed)
        date->format = open_format(buffer_slice(&own), locale, date->calendar);
    if (date->format && head)
        date->before_fraction = open_format(buffer_part(&own, 0, head), locale, date->calendar);
    buffer_free(&own);
    return date->format && (head == 0 || date->before_fraction);
}

/* A locale can have numbers or years of its own, so the layout is used only if ICU agrees with it
 * on a sample. False if memory ran out. */
static bool open_layout(DatePattern *date, const char *pattern) {
    DateLayout layout = date_layout_of(pattern);
    Buffer sample = {0}, units = {0};
    date_layout_add_sample(&sample, &layout);
    Date expected;
    time_t seconds;
    /* Parsing clears errno, by which the caller tells that ICU has been short of memory. */
    int earlier = errno;
    if (date_layout_read(&layout, buffer_slice(&sample), &seconds) &&
        date_pattern_parse(date, buffer_slice(&sample), &expected, &units) &&
        expected.local == seconds && expected.offset == 0)
        date->layout = layout;
    errno = earlier;
    bool failed = sample.failed || units.failed;
    buffer_free(&sample);
    buffer_free(&units);
    return !failed;
}

bool date_pattern_open(DatePattern *date, const char *pattern, const char *locale, Error *error) {
    *date = (DatePattern){0};
    if (!is_pattern(pattern))
        return FAIL_CONFIG(
            error, NOWHERE,
            "'%s' is not a date pattern; letter case matters, as in yyyy-MM-dd'T'HH:mm", pattern);
    locale = locale ? locale : "en_US_POSIX";
    bool english = slice_equal_caseless((Slice){locale, strcspn(locale, "_-@")}, SLICE("en"));
    date->takes_mail_zones = english && has_any_of(pattern, ZONE_LETTERS);
    date->precision = precision_of(pattern);
    return (open_formats(date, pattern, locale) && open_layout(date, pattern)) ||
           FAIL_MEMORY(error);
}

void date_pattern_close(DatePattern *date) {
    if (date->format)
        udat_close(date->format);
    if (date->before_fraction)
        udat_close(date->before_fraction);
    ucal_close(date->calendar);
    buffer_free(&date->fraction);
}

enum { MAX_DATE_SIZE = 256, MAX_MONTH_SIZE = 64, MONTHS = 12 };

/* A date's text in UTF-16, in which words can be replaced. */
typedef struct {
    int32_t count;
    UChar units[MAX_DATE_SIZE];
} DateText;

/* Puts `word` in place of the units from `start` to `end`. False if there is no room. */
static bool replace(DateText *text, int32_t start, int32_t end, const UChar *word) {
    int32_t size = u_strlen(word), count = text->count - (end - start) + size;
    if (count > MAX_DATE_SIZE)
        return false;
    u_memmove(text->units + start + size, text->units + end, text->count - end);
    u_memcpy(text->units + start, word, size);
    text->count = count;
    return true;
}

/* Parses `text` into `calendar`. Returns the number of UTF-16 units read, or -1. */
static int32_t read_fields(const UDateFormat *format, UCalendar *calendar, const DateText *text) {
    UErrorCode status = U_ZERO_ERROR;
    int32_t parsed = 0;
    ucal_clear(calendar);
    udat_parseCalendar(format, calendar, text->units, text->count, &parsed, &status);
    return U_SUCCESS(status) ? parsed : -1;
}

/* Copies the fraction's digits to `pattern->fraction`, and leaves only the first in `text`. */
static bool take_fraction(DatePattern *pattern, DateText *text) {
    int32_t start = 0;
    if (pattern->before_fraction)
        start = read_fields(pattern->before_fraction, pattern->calendar, text);
    start -= pattern->fraction_abuts;
    if (start < 0)
        return false;
    size_t width = pattern->fraction_width;
    int32_t end = start;
    for (; end < text->count && u_isdigit(text->units[end]); end++) {
        if (width && (size_t)(end - start) == width)
            break;
        buffer_add_byte(&pattern->fraction, (char)('0' + u_charDigitValue(text->units[end])));
    }
    return end > start && (size_t)(end - start) >= width && replace(text, start + 1, end, u"");
}

static bool parse_exactly(DatePattern *pattern, const DateText *text, Date *date) {
    DateText shortened;
    buffer_clear(&pattern->fraction);
    if (pattern->has_fraction) {
        shortened = *text;
        text = &shortened;
        if (!take_fraction(pattern, &shortened))
            return false;
    }
    if (read_fields(pattern->format, pattern->calendar, text) != text->count)
        return false;
    UErrorCode status = U_ZERO_ERROR;
    int64_t milliseconds = (int64_t)ucal_getMillis(pattern->calendar, &status);
    int64_t rest = (milliseconds % 1000 + 1000) % 1000;
    int32_t offset = ucal_get(pattern->calendar, UCAL_ZONE_OFFSET, &status);
    offset += ucal_get(pattern->calendar, UCAL_DST_OFFSET, &status);
    /* The letter A, for the milliseconds in the day, gives a fraction too. */
    if (!pattern->has_fraction && rest)
        buffer_format(&pattern->fraction, "%03d", (int)rest);
    date->offset = offset / 1000;
    date->local = (milliseconds - rest) / 1000 + date->offset;
    date->fraction = buffer_slice(&pattern->fraction);
    date->precision = pattern->precision;
    return U_SUCCESS(status);
}

/* Moves `*start` and `*end` on to the first word from `*end` on. False if there is none. */
static bool next_word(const DateText *text, int32_t *start, int32_t *end) {
    for (*start = *end; *start < text->count && !u_isalpha(text->units[*start]);)
        ++*start;
    for (*end = *start; *end < text->count && u_isalpha(text->units[*end]);)
        ++*end;
    return *end > *start;
}

/* Replaces an RFC 822 zone name, as feeds use, with its offset; false if `text` has none. ICU knows
 * these names only in some locales, and only for the letter z. */
static bool replace_mail_zone(DateText *text) {
    static const UChar zones[][2][6] = {{u"UT", u"+0000"},  {u"UTC", u"+0000"}, {u"GMT", u"+0000"},
                                        {u"EST", u"-0500"}, {u"EDT", u"-0400"}, {u"CST", u"-0600"},
                                        {u"CDT", u"-0500"}, {u"MST", u"-0700"}, {u"MDT", u"-0600"},
                                        {u"PST", u"-0800"}, {u"PDT", u"-0700"}};
    for (int32_t start, end = 0; next_word(text, &start, &end);) {
        /* The GMT of GMT+1 is part of an offset. */
        if (end < text->count && text->units[end] != ' ')
            continue;
        for (size_t i = 0; i < COUNT_OF(zones); i++)
            if (u_strCompare(text->units + start, end - start, zones[i][0], -1, false) == 0)
                return replace(text, start, end, zones[i][1]);
    }
    return false;
}

/* Fills `name`, which is left empty on failure. */
static void get_month(const DatePattern *pattern, UDateFormatSymbolType kind, int32_t month,
                      UChar name[MAX_MONTH_SIZE]) {
    UErrorCode status = U_ZERO_ERROR;
    udat_getSymbols(pattern->format, kind, month, name, MAX_MONTH_SIZE, &status);
    if (U_FAILURE(status) || status == U_STRING_NOT_TERMINATED_WARNING)
        name[0] = 0;
}

/* The one month that has a name which starts with `word`, counted from 0; or -1. */
static int32_t find_month(const DatePattern *pattern, const UChar *word, int32_t size) {
    enum { MIN_NAME_SIZE = 3 };
    static const UDateFormatSymbolType kinds[] = {
        UDAT_MONTHS, UDAT_SHORT_MONTHS, UDAT_STANDALONE_MONTHS, UDAT_STANDALONE_SHORT_MONTHS};
    int32_t found = -1;
    for (int32_t month = 0; size >= MIN_NAME_SIZE && month < MONTHS; month++)
        for (size_t i = 0; i < COUNT_OF(kinds) && found != month; i++) {
            UChar name[MAX_MONTH_SIZE];
            get_month(pattern, kinds[i], month, name);
            if (u_strlen(name) < size || u_memcasecmp(name, word, size, U_FOLD_CASE_DEFAULT) != 0)
                continue;
            if (found >= 0)
                return -1;
            found = month;
        }
    return found;
}

/* ICU has one abbreviation for each month, such as Sept in British English, and changes it between
 * releases. Tries the text with ICU's name in place of each word that can only mean one month. */
static bool parse_with_other_month_name(DatePattern *pattern, const DateText *text, Date *date) {
    for (int32_t start, end = 0; next_word(text, &start, &end);) {
        int32_t month = find_month(pattern, text->units + start, end - start);
        if (month < 0)
            continue;
        UChar name[MAX_MONTH_SIZE];
        get_month(pattern, pattern->month_names, month, name);
        /* A dot after the word belongs either to the pattern or to the abbreviation. */
        bool has_dot = end < text->count && text->units[end] == '.';
        for (int32_t dots = 0; dots <= has_dot; dots++) {
            DateText other = *text;
            if (replace(&other, start, end + dots, name) && parse_exactly(pattern, &other, date))
                return true;
        }
    }
    return false;
}

static bool parse_any_spelling(DatePattern *pattern, DateText *text, Date *date) {
    if (parse_exactly(pattern, text, date))
        return true;
    if (pattern->has_month_name && parse_with_other_month_name(pattern, text, date))
        return true;
    return pattern->takes_mail_zones && replace_mail_zone(text) &&
           parse_any_spelling(pattern, text, date);
}

/* Even when strict, ICU takes "24" and "20245" for yyyy. */
static bool has_four_digit_year(Slice text, time_t seconds) {
    int year = date_fields_of(seconds).of[FIELD_YEAR];
    if (year >= 1000)
        return year <= 9999;
    char padded[16];
    snprintf(padded, sizeof padded, "%04d", year);
    return slice_find(text, slice_of(padded));
}

bool date_pattern_parse(DatePattern *pattern, Slice text, Date *date, Buffer *units) {
    *date = (Date){.fraction = SLICE(""), .precision = pattern->precision};
    if (date_layout_read(&pattern->layout, text, &date->local))
        return true;
    DateText own;
    own.count = text_to_utf16(units, text);
    if (own.count == 0 || own.count > MAX_DATE_SIZE)
        return false;
    u_memcpy(own.units, (const void *)units->data, own.count);
    errno = 0;
    bool parsed = parse_any_spelling(pattern, &own, date);
    /* Short of memory, ICU may say only that the text does not parse, or give another value. */
    units->failed |= errno == ENOMEM || pattern->fraction.failed;
    return parsed && (!pattern->four_digit_year || has_four_digit_year(text, date->local));
}

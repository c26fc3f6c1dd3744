#include "source/xlsx/number_format.h"

#include "base/text.h"

/* The state of reading one section of a format's code. */
typedef struct {
    Slice rest;
    FormatSection *section;
    char *mask, *mask_end;
    bool has_digits;  /* a placeholder for one, other than in a fraction of a second */
    bool is_amount;   /* it has decimals, grouping or the like, so it is no code with a mask */
    bool after_units; /* the digits before the decimal point are over */
    bool is_scaled;   /* its digits are those of a percentage, a mantissa or a fraction */
    bool has_leading_zero;
    bool has_date, has_clock, has_m, has_elapsed, has_milliseconds;
} SectionReader;

static Slice take(SectionReader *reader, size_t size) {
    Slice taken = slice_head(reader->rest, size);
    reader->rest = slice_from(reader->rest, taken.size);
    return taken;
}

static bool take_word(SectionReader *reader, const char *word) {
    return slice_starts_caseless(reader->rest, slice_of(word)) && take(reader, strlen(word)).size;
}

static Slice take_character(SectionReader *reader) {
    size_t size = 0;
    if (reader->rest.size)
        text_next(reader->rest, &size);
    return take(reader, size);
}

/* Takes the text up to `closer`, and drops that. */
static Slice take_until(SectionReader *reader, char closer) {
    const char *end = memchr(reader->rest.data, closer, reader->rest.size);
    Slice taken = take(reader, end ? (size_t)(end - reader->rest.data) : SIZE_MAX);
    take(reader, 1);
    return taken;
}

static void add_to_mask(SectionReader *reader, Slice text) {
    reader->mask_end = mempcpy(reader->mask_end, text.data, text.size);
}

/* Brackets hold a condition, a unit of elapsed time, a colour or a locale. */
static void read_brackets(SectionReader *reader) {
    Slice inside = take_until(reader, ']');
    Slice comparison = slice_head(inside, strspn(inside.data, "<=>"));
    if (comparison.size) {
        reader->section->comparison = comparison;
        reader->section->bound = text_trim(slice_from(inside, comparison.size));
    }
    reader->has_elapsed |= slice_is_among(inside, "h hh m mm s ss ");
}

static void read_digit(SectionReader *reader, char placeholder) {
    if (reader->after_units && (reader->has_clock || reader->has_elapsed)) {
        reader->has_milliseconds = true;
        return;
    }
    /* A leading zero is a placeholder, as in 0####, or text, as in "0"#. */
    bool follows_zero =
        reader->mask_end != reader->mask && (*reader->mask == '0' || reader->mask_end[-1] == '0');
    reader->has_leading_zero |= reader->has_digits ? reader->section->zeros > 0 : follows_zero;
    reader->has_digits = true;
    reader->section->zeros += placeholder == '0' && !reader->after_units;
    reader->section->decimals += reader->after_units;
    *reader->mask_end++ = placeholder == '0' ? MASK_ZERO : MASK_DIGIT;
}

static void read_token(SectionReader *reader) {
    if (take_word(reader, "General") || take_word(reader, "Standard") ||
        take_word(reader, "BOOLEAN")) {
        read_digit(reader, '0');
        return;
    }
    if (take_word(reader, "AM/PM") || take_word(reader, "A/P")) {
        reader->has_clock = true;
        return;
    }
    Slice token = take_character(reader);
    char byte = *token.data;
    if (byte == '"')
        add_to_mask(reader, take_until(reader, '"'));
    else if (byte == '\\')
        add_to_mask(reader, take_character(reader));
    else if (byte == '_' || byte == '*')
        take_character(reader); /* only spacing */
    else if (byte == '[')
        read_brackets(reader);
    else if (strchr("0#?", byte))
        read_digit(reader, byte);
    else
        add_to_mask(reader, token);
    bool is_exponent =
        strchr("eE", byte) && (*reader->rest.data == '+' || *reader->rest.data == '-');
    reader->after_units |= byte == '.' || is_exponent;
    reader->is_scaled |= byte == '%' || byte == '/' || is_exponent;
    reader->is_amount |= reader->after_units || reader->is_scaled || strchr(",?", byte);
    /* Besides days and years: eras, their years, Buddhist years and Japanese days of the week. */
    reader->has_date |= strchr("dDyYeEbBaA", byte) != NULL;
    reader->has_clock |= strchr("hHsS", byte) != NULL;
    reader->has_m |= byte == 'm' || byte == 'M';
}

static Shows shown_by(const SectionReader *reader) {
    if (reader->has_digits)
        return SHOWS_NUMBER;
    if (reader->has_elapsed)
        return SHOWS_DURATION;
    if (reader->has_clock)
        return reader->has_date ? SHOWS_DATE_AND_TIME : SHOWS_TIME;
    return reader->has_date || reader->has_m ? SHOWS_DATE : SHOWS_NUMBER;
}

bool number_format_parse(NumberFormat *format, Slice code, Arena *arena) {
    *format = (NumberFormat){0};
    char *masks = arena_take(arena, code.size + 1);
    if (!masks || !(code.data = arena_copy(arena, code)))
        return false;
    while (code.size && format->section_count < MAX_SECTIONS) {
        FormatSection *section = &format->sections[format->section_count++];
        *section = (FormatSection){.comparison = SLICE(""), .bound = SLICE("")};
        SectionReader reader = {.rest = code, .section = section, .mask = masks, .mask_end = masks};
        while (reader.rest.size && !take_word(&reader, ";"))
            read_token(&reader);
        if (reader.is_scaled)
            section->zeros = 0;
        bool is_code = reader.has_leading_zero && !reader.is_amount;
        section->mask = slice_between(masks, is_code ? reader.mask_end : masks);
        if (format->shows == SHOWS_NUMBER) {
            format->shows = shown_by(&reader);
            format->has_milliseconds = reader.has_milliseconds;
        }
        code = reader.rest;
        masks = reader.mask_end;
    }
    return true;
}

const NumberFormat *number_format_built_in(size_t id) {
    /* From 27 on, but for 45 to 47, they are East Asian and Thai. Four of those are times in
     * Chinese and dates in Japanese and Korean. */
    static const struct {
        size_t first, last;
        NumberFormat format;
    } ranges[] = {{14, 17, {.shows = SHOWS_DATE}},
                  {18, 21, {.shows = SHOWS_TIME}},
                  {22, 22, {.shows = SHOWS_DATE_AND_TIME}},
                  {27, 31, {.shows = SHOWS_DATE}},
                  {32, 33, {.shows = SHOWS_TIME}},
                  {34, 35, {.shows = SHOWS_DATE_OR_TIME}},
                  {36, 36, {.shows = SHOWS_DATE}},
                  {45, 45, {.shows = SHOWS_TIME}},
                  {46, 46, {.shows = SHOWS_DURATION}},
                  {47, 47, {.shows = SHOWS_TIME, .has_milliseconds = true}},
                  {50, 54, {.shows = SHOWS_DATE}},
                  {55, 56, {.shows = SHOWS_DATE_OR_TIME}},
                  {57, 58, {.shows = SHOWS_DATE}},
                  {71, 74, {.shows = SHOWS_DATE}},
                  {75, 76, {.shows = SHOWS_TIME}},
                  {77, 77, {.shows = SHOWS_DATE_AND_TIME}},
                  {78, 78, {.shows = SHOWS_TIME}},
                  {79, 79, {.shows = SHOWS_DURATION}},
                  {80, 80, {.shows = SHOWS_TIME, .has_milliseconds = true}},
                  {81, 81, {.shows = SHOWS_DATE}}};
    static const NumberFormat general = {0};
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (id >= ranges[i].first && id <= ranges[i].last)
            return &ranges[i].format;
    return &general;
}

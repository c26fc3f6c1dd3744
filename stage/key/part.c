#include "key/part.h"

#include "config/index_type.h"

#include <unicode/ures.h>

/* ICU would quietly use the host's locale in place of one that it does not know. */
static bool check_locale(Setting locale, Error *error) {
    UErrorCode status = U_ZERO_ERROR;
    if (locale.text)
        ures_close(ures_open(NULL, locale.text, &status));
    if (U_FAILURE(status) || status == U_USING_DEFAULT_WARNING)
        return FAIL_CONFIG(error, locale.place, "unknown locale '%s'", locale.text);
    return true;
}

static Setting locale_of(const KeyBuilder *builder, const KeySpec *spec) {
    bool own = builder->side == SIDE_DOCUMENT && spec->document_locale.text;
    return own ? spec->document_locale : spec->locale;
}

static Setting format_of(const KeyBuilder *builder, const KeySpec *spec) {
    return builder->side == SIDE_TABLE ? spec->format : spec->document_format;
}

bool part_open(KeyBuilder *builder, KeyPart *part, Error *error) {
    const KeySpec *spec = part->spec;
    Setting pattern = builder->side == SIDE_TABLE ? spec->table_pattern : spec->pattern;
    Setting format = format_of(builder, spec), locale = locale_of(builder, spec);
    if (!check_locale(locale, error))
        return false;
    if (pattern.text && !(part->pattern = pattern_open(pattern, error)))
        return false;
    part->takes_xml_numbers = builder->side == SIDE_DOCUMENT && !spec->document_locale.text;
    if (spec->type.value == KEY_NUMBER && locale.text && !(part->number = number_open(locale.text)))
        return FAIL_MEMORY(error);
    UErrorCode status = U_ZERO_ERROR;
    if (spec->type.value == KEY_TEXT && locale.text &&
        !(part->collator = ucol_open(locale.text, &status)))
        return FAIL_MEMORY(error);
    if (!format.text || date_pattern_open(&part->date, format.text, locale.text, error))
        return true;
    error_locate(error, format.place);
    return false;
}

unsigned key_form_of(const KeyBuilder *builder, const KeySpec *key) {
    unsigned no_marks = FORM_NO_MARKS | (builder->format_1 ? FORM_NO_KANA_MARKS : 0U);
    return (key->ignore_case.value ? FORM_FOLD_CASE : 0U) |
           (builder->lookup->remove_marks.value ? no_marks : 0U);
}

bool text_is_unmatchable(Slice text) {
    return memchr(text.data, UNKNOWN_TEXT[0], text.size) ||
           memchr(text.data, KEY_SEPARATOR, text.size);
}

static PartResult made_if(bool parsed) {
    return parsed ? PART_MADE : PART_UNPARSED;
}

static PartResult add_number(KeyBuilder *builder, const KeyPart *part, Slice text, Buffer *out) {
    if (!part->number)
        return made_if(number_add_key(out, text));
    size_t start = out->size;
    if (!part->takes_xml_numbers || !number_add_key(out, text))
        return made_if(number_add_local_key(out, text, part->number, &builder->units));
    size_t end = out->size;
    bool differs =
        number_may_be_grouped(text) &&
        number_add_local_key(out, text, part->number, &builder->units) &&
        !slice_equal(buffer_part(out, start, end - start), buffer_part(out, end, out->size - end));
    out->size = end;
    return differs ? PART_AMBIGUOUS : PART_MADE;
}

static PartResult add_date(KeyBuilder *builder, KeyPart *part, Slice text, DateEdge edge,
                           Buffer *out) {
    Date date;
    bool parsed = part->date.format ? date_pattern_parse(&part->date, text, &date, &builder->units)
                                    : date_parse(text, &date);
    if (!parsed)
        return PART_UNPARSED;
    /* A date with no time is its calendar day, whatever its zone. A compiled table of format 1
     * instead has the instant at which that day begins in its zone, and only milliseconds from a
     * pattern. */
    if (date.precision != DATE_INSTANT && !builder->format_1)
        date.offset = 0;
    if (part->date.format && builder->format_1)
        date.fraction = slice_head(date.fraction, 3);
    if (edge == EDGE_CLOSING)
        date_add_closing_key(out, &date);
    else
        date_add_key(out, &date);
    return PART_MADE;
}

static PartResult add_typed(KeyBuilder *builder, KeyPart *part, Slice text, DateEdge edge,
                            Buffer *out) {
    if (part->spec->type.value == KEY_NUMBER)
        return add_number(builder, part, text, out);
    if (part->spec->type.value == KEY_DATE)
        return add_date(builder, part, text, edge, out);
    text_add_normalised(out, text, key_form_of(builder, part->spec));
    return PART_MADE;
}

PartResult part_add_ordered(KeyBuilder *builder, KeyPart *part, Slice text, DateEdge edge) {
    Buffer *out = &builder->scratch;
    buffer_clear(&builder->typed);
    PartResult outcome = add_typed(builder, part, text, edge, &builder->typed);
    Slice typed = buffer_slice(&builder->typed);
    out->failed |= builder->typed.failed;
    if (outcome != PART_MADE || out->failed || typed.size == 0)
        return outcome;
    if (part->spec->type.value == KEY_NUMBER)
        return made_if(sort_key_add_number(out, typed));
    if (part->spec->type.value == KEY_DATE)
        sort_key_add_date(out, typed);
    else if (part->collator)
        sort_key_add_collated(out, typed, part->collator, &builder->units);
    else
        buffer_add(out, typed);
    return PART_MADE;
}

/* Only the last part of a key matches other than exactly. */
static const IndexType *match_of(const KeyBuilder *builder, const KeyPart *part) {
    return part == &VECTOR_LAST(builder->parts) ? builder->lookup->match : &exact_index;
}

static PartResult add_for_match(KeyBuilder *builder, KeyPart *part, Slice text) {
    Buffer *out = &builder->scratch;
    const IndexType *match = match_of(builder, part);
    bool in_table = builder->side == SIDE_TABLE;
    if (part->spec->start.text)
        return part_add_ordered(builder, part, text, EDGE_OPENING);
    PartResult result =
        match->spell_key
            ? made_if(match->spell_key(out, text, (KeyOrigin){in_table, builder->format_1}))
            : add_typed(builder, part, text, EDGE_OPENING, out);
    bool too_long = in_table && match->max_key_size && out->size > match->max_key_size;
    return too_long ? PART_UNPARSED : result;
}

PartResult part_add(KeyBuilder *builder, KeyPart *part, Slice text) {
    /* Short of dropping marks, no form shrinks text to less than a quarter. This spares the work on
     * a target that holds a whole page. */
    bool too_long = part->spec->type.value == KEY_TEXT && !builder->lookup->remove_marks.value &&
                    text.size / 4 > builder->longest;
    if (text.size == 0 || too_long)
        return PART_EMPTY;
    if (text_is_unmatchable(text))
        return PART_UNKNOWN;
    size_t start = builder->scratch.size;
    PartResult outcome = add_for_match(builder, part, text);
    return outcome == PART_MADE && builder->scratch.size == start ? PART_EMPTY : outcome;
}

bool part_fail_unparsed(const KeyBuilder *builder, const KeyPart *part, Slice text, Error *error) {
    const KeySpec *spec = part->spec;
    bool in_table = builder->side == SIDE_TABLE;
    xmlenrich_code code = in_table ? XMLENRICH_ERROR_TABLE : XMLENRICH_ERROR_DOCUMENT;
    const IndexType *match = match_of(builder, part);
    const char *fault = in_table ? match->bad_table_key : match->bad_document_key;
    const char *locale = locale_of(builder, spec).text, *format = format_of(builder, spec).text;
    const char *locale_name = in_table ? "locale" : "documentLocale";
    const char *format_name = in_table ? "format" : "documentFormat";
    if (fault)
        return FAIL(error, code, NOWHERE, "the key '%.*s' %s", SHOWN(text), fault);
    if (spec->type.value == KEY_NUMBER && !locale)
        return FAIL(error, code, NOWHERE,
                    "the key '%.*s' is not a number; the attribute %s allows local forms",
                    SHOWN(text), locale_name);
    if (spec->type.value == KEY_NUMBER)
        return FAIL(error, code, NOWHERE,
                    "the key '%.*s' is not a number in %sthe locale %s; the attribute %s gives "
                    "another",
                    SHOWN(text), part->takes_xml_numbers ? "XML's form or in " : "", locale,
                    locale_name);
    if (format && part->date.has_month_name)
        return FAIL(error, code, NOWHERE,
                    "the key '%.*s' is not a date in the format %s and the locale %s; the "
                    "attributes %s and %s give others",
                    SHOWN(text), format, locale ? locale : "en", format_name, locale_name);
    return FAIL(error, code, NOWHERE,
                "the key '%.*s' is not a date in the format %s; the attribute %s gives another",
                SHOWN(text), format ? format : "of ISO 8601", format_name);
}

bool part_fail_ambiguous(const KeyPart *part, Slice text, Error *error) {
    const char *locale = part->spec->locale.text;
    return FAIL_DOCUMENT(error, NOWHERE,
                         "the key '%.*s' reads as two numbers; set documentLocale to en if the "
                         "document's point is a decimal point, or to %s if it groups thousands",
                         SHOWN(text), locale);
}

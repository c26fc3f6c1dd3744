#include "table/part.h"

#include "table/address.h"

#include <unicode/ures.h>

/* ICU would quietly use the host's locale in place of one that it does not know. */
static bool check_locale(Setting locale, Error *error) {
    UErrorCode status = U_ZERO_ERROR;
    if (locale.text)
        ures_close(ures_open(NULL, locale.text, &status));
    return (U_SUCCESS(status) && status != U_USING_DEFAULT_WARNING) ||
           FAIL_CONFIG(error, locale.place, "unknown locale '%s'", locale.text);
}

bool part_open(Keyer *keyer, KeyPart *part, Error *error) {
    const KeySpec *spec = part->spec;
    Setting pattern = keyer->side == SIDE_TABLE ? spec->table_pattern : spec->pattern;
    Setting format = keyer->side == SIDE_TABLE ? spec->format : spec->document_format;
    if (!check_locale(spec->locale, error) ||
        (pattern.text && !(part->pattern = pattern_open(pattern, error))))
        return false;
    if (spec->type.value == KEY_NUMBER && spec->locale.text &&
        !(part->number = number_open(spec->locale.text)))
        return FAIL_MEMORY(error);
    UErrorCode status = U_ZERO_ERROR;
    if (spec->type.value == KEY_TEXT && spec->locale.text &&
        !(part->collator = ucol_open(spec->locale.text, &status)))
        return FAIL_MEMORY(error);
    return !format.text || date_open(&part->date, format.text, spec->locale.text, &keyer->units) ||
           FAIL_CONFIG(error, format.place,
                       "'%s' is not a date pattern; letter case matters, as in yyyy-MM-dd'T'HH:mm",
                       format.text);
}

unsigned key_form_of(const Keyer *keyer, const KeySpec *key) {
    unsigned no_marks = FORM_NO_MARKS | (keyer->format_1 ? FORM_NO_KANA_MARKS : 0U);
    return (key->ignore_case.value ? FORM_FOLD_CASE : 0U) |
           (keyer->lookup->remove_marks.value ? no_marks : 0U);
}

bool text_is_unmatchable(Slice text) {
    return memchr(text.data, UNKNOWN_TEXT[0], text.size) || memchr(text.data, KEY_JOINT, text.size);
}

static bool add_typed(Keyer *keyer, const KeyPart *part, Slice text, Buffer *out) {
    if (part->spec->type.value == KEY_TEXT) {
        text_add_normalised(out, text, key_form_of(keyer, part->spec));
        return true;
    }
    if (part->spec->type.value == KEY_NUMBER)
        return part->number ? number_add_local_key(out, text, part->number, &keyer->units)
                            : number_add_key(out, text);
    return part->date.format ? date_add_patterned_key(out, text, &part->date, &keyer->units)
                             : date_add_key(out, text);
}

bool part_add_ordered(Keyer *keyer, const KeyPart *part, Slice text) {
    Buffer *out = &keyer->scratch;
    buffer_clear(&keyer->typed);
    bool parsed = add_typed(keyer, part, text, &keyer->typed);
    Slice typed = buffer_slice(&keyer->typed);
    out->failed |= keyer->typed.failed;
    if (!parsed || out->failed || typed.size == 0)
        return parsed;
    if (part->spec->type.value == KEY_NUMBER)
        return order_add_number(out, typed);
    if (part->spec->type.value == KEY_DATE)
        order_add_date(out, typed);
    else if (part->collator)
        order_add_collated(out, typed, part->collator, &keyer->units);
    else
        buffer_add(out, typed);
    return true;
}

/* Only the last part of a key matches other than exactly. */
static size_t match_of(const Keyer *keyer, const KeyPart *part) {
    return part == &VECTOR_LAST(keyer->parts) ? keyer->lookup->match.value : MATCH_EXACT;
}

static bool add_spelt(Keyer *keyer, const KeyPart *part, Slice text) {
    Buffer *out = &keyer->scratch;
    switch (match_of(keyer, part)) {
    case MATCH_DOMAIN:
        return host_add_key(out, text, keyer->side == SIDE_TABLE);
    case MATCH_CIDR:
        return network_add_key(out, text);
    case MATCH_FUZZY:
        return add_typed(keyer, part, text, out) && out->size <= LONGEST_FUZZY_KEY;
    default:
        return part->spec->start.text ? part_add_ordered(keyer, part, text)
                                      : add_typed(keyer, part, text, out);
    }
}

PartOutcome part_add(Keyer *keyer, const KeyPart *part, Slice text) {
    /* Short of dropping marks, no form shrinks text to less than a quarter. This spares the work on
     * a target that holds a whole page. */
    bool too_long = part->spec->type.value == KEY_TEXT && !keyer->lookup->remove_marks.value &&
                    text.size / 4 > keyer->longest;
    if (text.size == 0 || too_long)
        return PART_EMPTY;
    if (text_is_unmatchable(text))
        return PART_UNKNOWN;
    size_t start = keyer->scratch.size;
    if (!add_spelt(keyer, part, text))
        return PART_UNPARSED;
    return keyer->scratch.size > start ? PART_MADE : PART_EMPTY;
}

bool part_fail_unparsed(const Keyer *keyer, const KeyPart *part, Slice text, Error *error) {
    static const char *const faults[] = {
        [MATCH_FUZZY] = "is longer than 1000 bytes, which is too long for match fuzzy",
        [MATCH_DOMAIN] = "is not a host name alone; for ports and paths there is match prefix",
        [MATCH_CIDR] = "is not an IP address, or a network with no bits set past its prefix"};
    const KeySpec *spec = part->spec;
    if (faults[match_of(keyer, part)])
        return FAIL_TABLE(error, NOWHERE, "the key '%.*s' %s", SHOWN(text),
                          faults[match_of(keyer, part)]);
    if (spec->type.value == KEY_NUMBER)
        return FAIL_TABLE(error, NOWHERE, "the key '%.*s' is not a number%s", SHOWN(text),
                          spec->locale.text ? " in its locale"
                                            : "; the attribute locale allows local forms");
    return FAIL_TABLE(error, NOWHERE, "the key '%.*s' is not a date in the format %s", SHOWN(text),
                      spec->format.text ? spec->format.text
                                        : "of ISO 8601; the attribute format gives another");
}

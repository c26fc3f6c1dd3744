#include "table/key.h"

#include "table/address.h"

#include <unicode/ures.h>

/* Patterns on several parts multiply. */
enum { MOST_COMBINATIONS = 100000, LONGEST_SHOWN = 1000 };

/* ICU would quietly use the host's locale in place of one that it does not know. */
static bool check_locale(Setting locale, Error *error) {
    UErrorCode status = U_ZERO_ERROR;
    if (locale.text)
        ures_close(ures_open(NULL, locale.text, &status));
    return (U_SUCCESS(status) && status != U_USING_DEFAULT_WARNING) ||
           FAIL_CONFIG(error, locale.place, "unknown locale '%s'", locale.text);
}

static bool open_part(Keyer *keyer, KeyPart *part, Error *error) {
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

static unsigned form_of(const LookupSpec *lookup) {
    return (lookup->ignore_case.value ? FORM_FOLD_CASE : 0U) |
           (lookup->remove_marks.value ? FORM_NO_MARKS : 0U);
}

bool keyer_open(Keyer *keyer, const LookupSpec *lookup, Side side, Error *error) {
    keyer->lookup = lookup;
    keyer->side = side;
    keyer->longest = SIZE_MAX;
    keyer->count = side == SIDE_TABLE ? lookup_exact_count(lookup) : lookup->keys.count;
    FOR_EACH (spec, lookup->keys) {
        if (!VECTOR_ADD(keyer->parts, (KeyPart){.spec = spec}))
            return FAIL_MEMORY(error);
        KeyPart *part = &VECTOR_LAST(keyer->parts);
        if (!open_part(keyer, part, error))
            return false;
        keyer->plain = lookup->keys.count == 1 && !part->pattern && spec->type.value == KEY_TEXT &&
                       form_of(lookup) == FORM_NFC && lookup->trim.value && !lookup->range_count &&
                       lookup->match.value == MATCH_EXACT;
    }
    return true;
}

void keyer_close(Keyer *keyer) {
    FOR_EACH (part, keyer->parts) {
        uregex_close(part->pattern);
        unum_close(part->number);
        date_close(&part->date);
        ucol_close(part->collator);
        free(part->texts.items);
    }
    free(keyer->parts.items);
    free(keyer->keys.items);
    free(keyer->shown.items);
    arena_free(&keyer->made);
    buffer_free(&keyer->scratch);
    buffer_free(&keyer->units);
    buffer_free(&keyer->typed);
}

static Slice trimmed(const Keyer *keyer, Slice text) {
    return keyer->lookup->trim.value ? text_trim(text) : text;
}

static bool is_unmatchable(Slice text) {
    return memchr(text.data, UNKNOWN_TEXT[0], text.size) || memchr(text.data, KEY_JOINT, text.size);
}

static bool compose(Keyer *keyer, Slice *text) {
    buffer_clear(&keyer->scratch);
    text_add_normalised(&keyer->scratch, *text, FORM_NFC);
    *text = (Slice){arena_copy(&keyer->made, buffer_slice(&keyer->scratch)), keyer->scratch.size};
    return text->data && !keyer->scratch.failed;
}

/* A pattern sees a document's text untrimmed first, so that fixed positions stay where they are. */
static bool pick_texts(Keyer *keyer, KeyPart *part, Slice text, Error *error) {
    Slice bare = trimmed(keyer, text);
    part->texts.count = part->chosen = 0;
    if (!part->pattern || is_unmatchable(text))
        return VECTOR_ADD(part->texts, bare) || FAIL_MEMORY(error);
    if (!text_is_ascii(text) && !compose(keyer, &text))
        return FAIL_MEMORY(error);
    bare = trimmed(keyer, text);
    if (keyer->side == SIDE_DOCUMENT && bare.size != text.size &&
        !pattern_match(part->pattern, text, &part->texts, error))
        return false;
    return part->texts.count || pattern_match(part->pattern, bare, &part->texts, error);
}

static bool add_typed(Keyer *keyer, const KeyPart *part, Slice text, Buffer *out) {
    if (part->spec->type.value == KEY_TEXT) {
        text_add_normalised(out, text, form_of(keyer->lookup));
        return true;
    }
    if (part->spec->type.value == KEY_NUMBER)
        return part->number ? number_add_local_key(out, text, part->number, &keyer->units)
                            : number_add_key(out, text);
    return part->date.format ? date_add_patterned_key(out, text, &part->date, &keyer->units)
                             : date_add_key(out, text);
}

static bool add_ordered(Keyer *keyer, const KeyPart *part, Slice text) {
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
        return part->spec->start.text ? add_ordered(keyer, part, text)
                                      : add_typed(keyer, part, text, out);
    }
}

typedef enum { PART_MADE, PART_EMPTY, PART_UNPARSED } PartOutcome;

static PartOutcome add_part(Keyer *keyer, const KeyPart *part, Slice text) {
    /* Short of dropping marks, no form shrinks text to less than a quarter. This spares the work on
     * a target that holds a whole page. */
    bool too_long = part->spec->type.value == KEY_TEXT && !keyer->lookup->remove_marks.value &&
                    text.size / 4 > keyer->longest;
    if (text.size == 0 || too_long || is_unmatchable(text))
        return PART_EMPTY;
    size_t start = keyer->scratch.size;
    if (!add_spelt(keyer, part, text))
        return PART_UNPARSED;
    return keyer->scratch.size > start ? PART_MADE : PART_EMPTY;
}

static bool fail_unparsed(const Keyer *keyer, const KeyPart *part, Slice text, Error *error) {
    static const char *const faults[] = {
        [MATCH_FUZZY] = "is longer than 1000 bytes, which is too long for match fuzzy",
        [MATCH_DOMAIN] = "is not a host name; for paths there is match prefix",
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

static Slice chosen_text(const Keyer *keyer, const KeyPart *part, Slice otherwise) {
    return trimmed(keyer, part->texts.count ? part->texts.items[part->chosen] : otherwise);
}

static bool keep_scratch(Keyer *keyer, Slices *list, Error *error) {
    Slice copy = {arena_copy(&keyer->made, buffer_slice(&keyer->scratch)), keyer->scratch.size};
    return (copy.data && !keyer->scratch.failed && !keyer->units.failed &&
            VECTOR_ADD(*list, copy)) ||
           FAIL_MEMORY(error);
}

static bool add_key(Keyer *keyer, Error *error) {
    bool whole = true;
    buffer_clear(&keyer->scratch);
    /* Rows that have only ranges all have the same key. */
    bool only_ranges = lookup_exact_count(keyer->lookup) == 0;
    if (only_ranges)
        buffer_add_byte(&keyer->scratch, '*');
    for (size_t i = 0; i < keyer->count; i++) {
        const KeyPart *part = &keyer->parts.items[i];
        if (i || only_ranges)
            buffer_add_byte(&keyer->scratch, KEY_JOINT);
        Slice text = chosen_text(keyer, part, SLICE(""));
        PartOutcome outcome = add_part(keyer, part, text);
        if (outcome == PART_UNPARSED && keyer->side == SIDE_TABLE)
            return fail_unparsed(keyer, part, text, error);
        whole &= outcome == PART_MADE;
    }
    if (!whole)
        keyer->scratch.size = 0;
    return keep_scratch(keyer, &keyer->keys, error);
}

static bool add_shown(Keyer *keyer, const Slice *texts, Error *error) {
    const KeyPart *parts = keyer->parts.items;
    if (keyer->parts.count == 1)
        return VECTOR_ADD(keyer->shown, chosen_text(keyer, parts, texts[0])) || FAIL_MEMORY(error);
    buffer_clear(&keyer->scratch);
    for (size_t i = 0; i < keyer->parts.count; i++) {
        buffer_add(&keyer->scratch, i ? SLICE("|") : SLICE(""));
        buffer_add(&keyer->scratch,
                   slice_head(chosen_text(keyer, &parts[i], texts[i]), LONGEST_SHOWN));
    }
    return keep_scratch(keyer, &keyer->shown, error);
}

/* Moves on to the next combination of the parts' texts; false after the last. */
static bool choose_next(Keyer *keyer) {
    for (size_t i = keyer->count; i-- > 0;) {
        KeyPart *part = &keyer->parts.items[i];
        if (++part->chosen < part->texts.count)
            return true;
        part->chosen = 0;
    }
    return false;
}

bool keyer_add_any(Keyer *keyer, const Slice *texts, Error *error) {
    size_t combinations = 1;
    for (size_t i = 0; i < keyer->count; i++) {
        KeyPart *part = &keyer->parts.items[i];
        if (!pick_texts(keyer, part, texts[i], error))
            return false;
        if (combinations > 1 && part->texts.count > larger(1, MOST_COMBINATIONS / combinations))
            return FAIL(error, XMLENRICH_ERROR_LIMIT, NOWHERE,
                        "the patterns of this composite key give more than %d keys",
                        MOST_COMBINATIONS);
        combinations *= larger(part->texts.count, 1);
    }
    do {
        if (!add_key(keyer, error) ||
            (keyer->side == SIDE_DOCUMENT && !add_shown(keyer, texts, error)))
            return false;
    } while (choose_next(keyer));
    return true;
}

bool keyer_make_bound(Keyer *keyer, size_t range, Slice text, Slice *bound, Error *error) {
    const KeyPart *part = &keyer->parts.items[keyer->count + range];
    text = trimmed(keyer, text);
    buffer_clear(&keyer->scratch);
    if (text.size && !add_ordered(keyer, part, text))
        return fail_unparsed(keyer, part, text, error);
    *bound = (Slice){arena_copy(&keyer->made, buffer_slice(&keyer->scratch)), keyer->scratch.size};
    return (bound->data && !keyer->scratch.failed) || FAIL_MEMORY(error);
}

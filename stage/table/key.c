#include "table/key.h"

#include "table/part.h"

#include <errno.h>

/* Patterns on several parts multiply. */
enum { MOST_COMBINATIONS = 100000, LONGEST_SHOWN = 1000 };

bool keyer_open(Keyer *keyer, const LookupSpec *lookup, Side side, Error *error) {
    keyer->lookup = lookup;
    keyer->side = side;
    keyer->longest = SIZE_MAX;
    keyer->count = side == SIDE_TABLE ? lookup_exact_count(lookup) : lookup->keys.count;
    FOR_EACH (spec, lookup->keys) {
        if (!VECTOR_ADD(keyer->parts, (KeyPart){.spec = spec}))
            return FAIL_MEMORY(error);
        KeyPart *part = &VECTOR_LAST(keyer->parts);
        errno = 0;
        if (!part_open(keyer, part, error))
            return false;
        /* Short of memory, ICU may compile a pattern that matches less, and not say so. */
        if (errno == ENOMEM)
            return FAIL_MEMORY(error);
        keyer->plain = lookup->keys.count == 1 && !part->pattern && spec->type.value == KEY_TEXT &&
                       key_form_of(lookup, spec) == FORM_NFC && spec->trim.value &&
                       !lookup->range_count && lookup->match.value == MATCH_EXACT;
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

static Slice trimmed(const KeyPart *part, Slice text) {
    return part->spec->trim.value ? text_trim(text) : text;
}

static bool compose(Keyer *keyer, Slice *text) {
    buffer_clear(&keyer->scratch);
    text_add_normalised(&keyer->scratch, *text, FORM_NFC);
    *text = (Slice){arena_copy(&keyer->made, buffer_slice(&keyer->scratch)), keyer->scratch.size};
    return text->data && !keyer->scratch.failed;
}

/* A pattern sees a document's text untrimmed first, so that fixed positions stay where they are. */
static bool pick_texts(Keyer *keyer, KeyPart *part, Slice text, Error *error) {
    Slice bare = trimmed(part, text);
    part->texts.count = part->chosen = 0;
    if (!part->pattern || text_is_unmatchable(text))
        return VECTOR_ADD(part->texts, bare) || FAIL_MEMORY(error);
    if (!text_is_ascii(text) && !compose(keyer, &text))
        return FAIL_MEMORY(error);
    bare = trimmed(part, text);
    if (keyer->side == SIDE_DOCUMENT && bare.size != text.size &&
        !pattern_match(part->pattern, text, &part->texts, error))
        return false;
    return part->texts.count || pattern_match(part->pattern, bare, &part->texts, error);
}

static Slice chosen_text(const KeyPart *part, Slice otherwise) {
    return trimmed(part, part->texts.count ? part->texts.items[part->chosen] : otherwise);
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
        Slice text = chosen_text(part, SLICE(""));
        PartOutcome outcome = part_add(keyer, part, text);
        if (keyer->scratch.failed || keyer->units.failed)
            return FAIL_MEMORY(error);
        if (outcome == PART_UNPARSED && keyer->side == SIDE_TABLE)
            return part_fail_unparsed(keyer, part, text, error);
        whole &= outcome == PART_MADE;
    }
    if (!whole)
        keyer->scratch.size = 0;
    return keep_scratch(keyer, &keyer->keys, error);
}

static bool add_shown(Keyer *keyer, const Slice *texts, Error *error) {
    const KeyPart *parts = keyer->parts.items;
    if (keyer->parts.count == 1)
        return VECTOR_ADD(keyer->shown, chosen_text(parts, texts[0])) || FAIL_MEMORY(error);
    buffer_clear(&keyer->scratch);
    for (size_t i = 0; i < keyer->parts.count; i++) {
        buffer_add(&keyer->scratch, i ? SLICE("|") : SLICE(""));
        buffer_add(&keyer->scratch, slice_head(chosen_text(&parts[i], texts[i]), LONGEST_SHOWN));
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
    text = trimmed(part, text);
    buffer_clear(&keyer->scratch);
    if (text.size && !part_add_ordered(keyer, part, text))
        return part_fail_unparsed(keyer, part, text, error);
    *bound = (Slice){arena_copy(&keyer->made, buffer_slice(&keyer->scratch)), keyer->scratch.size};
    return (bound->data && !keyer->scratch.failed) || FAIL_MEMORY(error);
}

#include "key/key.h"

#include "document/markup.h"
#include "key/part.h"

#include <errno.h>

/* The matches and nodes of several parts multiply. */
enum { MOST_COMBINATIONS = 100000, LONGEST_SHOWN = 1000 };

const char unreadable_key[] = "unreadable", unknown_key[] = "unknown";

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
                       key_form_of(keyer, spec) == FORM_NFC && spec->trim.value &&
                       !lookup->range_count && lookup->match.value == MATCH_EXACT;
    }
    return true;
}

void keyer_close(Keyer *keyer) {
    FOR_EACH (part, keyer->parts) {
        uregex_close(part->pattern);
        unum_close(part->number);
        date_pattern_close(&part->date);
        ucol_close(part->collator);
        free(part->nodes.items);
        free(part->texts.items);
        free(part->ranges.items);
    }
    free(keyer->parts.items);
    free(keyer->keys.items);
    free(keyer->shown.items);
    free(keyer->ranges.items);
    arena_free(&keyer->made);
    buffer_free(&keyer->scratch);
    buffer_free(&keyer->units);
    buffer_free(&keyer->typed);
}

static Slice trimmed(const Keyer *keyer, const KeyPart *part, Slice text) {
    if (!part->spec->trim.value)
        return text;
    return keyer->format_1 ? text_trim(text) : text_trim_invisible(text);
}

/* Points `*text` at a lasting copy of the keyer's scratch. */
static bool keep_as(Keyer *keyer, Slice *text) {
    *text = (Slice){arena_copy(&keyer->made, buffer_slice(&keyer->scratch)), keyer->scratch.size};
    return text->data && !keyer->scratch.failed;
}

static bool compose(Keyer *keyer, Slice *text) {
    buffer_clear(&keyer->scratch);
    text_add_normalised(&keyer->scratch, *text, FORM_NFC);
    return keep_as(keyer, text);
}

/* A parser turns a document's line ends into LF, so a table's must be that too. */
static bool normalise_line_ends(Keyer *keyer, Slice *text) {
    if (keyer->format_1 || !memchr(text->data, '\r', text->size))
        return true;
    buffer_clear(&keyer->scratch);
    markup_add_lines(&keyer->scratch, *text);
    return keep_as(keyer, text);
}

/* Notes where in `original` the part's texts stand, which were picked from its NFC form. */
static bool locate_matches(Keyer *keyer, KeyPart *part, Slice original, Slice composed) {
    NfcOffsets offsets = {.original = original};
    bool same = slice_equal(original, composed);
    buffer_clear(&keyer->scratch);
    FOR_EACH (text, part->texts) {
        Slice bare = trimmed(keyer, part, *text);
        size_t start = (size_t)(bare.data - composed.data), end = start + bare.size;
        if (!same) {
            start = nfc_offset_in_original(&offsets, start, &keyer->scratch);
            end = nfc_offset_in_original(&offsets, end, &keyer->scratch);
        }
        if (!VECTOR_ADD(part->ranges, (TextRange){start, end}))
            return false;
    }
    return !keyer->scratch.failed;
}

/* A pattern sees a document's text untrimmed first, so that fixed positions stay where they are. */
static bool pick_matches(Keyer *keyer, KeyPart *part, Slice node, Error *error) {
    Slice text = node;
    if (!text_is_ascii(text) && !compose(keyer, &text))
        return FAIL_MEMORY(error);
    Slice bare = trimmed(keyer, part, text);
    size_t before = part->texts.count;
    if (keyer->side == SIDE_DOCUMENT && bare.size != text.size &&
        !pattern_match(part->pattern, text, &part->texts, error))
        return false;
    if (part->texts.count == before && !pattern_match(part->pattern, bare, &part->texts, error))
        return false;
    return !part->locates_matches || locate_matches(keyer, part, node, text) || FAIL_MEMORY(error);
}

static bool pick_texts(Keyer *keyer, KeyPart *part, Error *error) {
    part->texts.count = part->ranges.count = part->chosen = 0;
    FOR_EACH (node, part->nodes) {
        if (part->pattern && !text_is_unmatchable(*node)) {
            if (!pick_matches(keyer, part, *node, error))
                return false;
            continue;
        }
        Slice bare = trimmed(keyer, part, *node);
        if (bare.size && !VECTOR_ADD(part->texts, bare))
            return FAIL_MEMORY(error);
    }
    return true;
}

static Slice chosen_text(const Keyer *keyer, const KeyPart *part) {
    return part->texts.count ? trimmed(keyer, part, part->texts.items[part->chosen]) : SLICE("");
}

/* For messages: the whole node, if no text was picked from it. */
static Slice shown_text(const Keyer *keyer, const KeyPart *part) {
    if (part->texts.count || part->nodes.count == 0)
        return chosen_text(keyer, part);
    return trimmed(keyer, part, part->nodes.items[0]);
}

static bool keep_scratch(Keyer *keyer, Slices *list, Error *error) {
    Slice copy;
    return (keep_as(keyer, &copy) && !keyer->units.failed && VECTOR_ADD(*list, copy)) ||
           FAIL_MEMORY(error);
}

/* Appends the part's chosen text to the key in the scratch. If the key can then match nothing,
 * sets `*fault` to what its data is to point at. */
static bool add_part(Keyer *keyer, KeyPart *part, const char **fault, Error *error) {
    Slice text = chosen_text(keyer, part);
    PartOutcome outcome = part_add(keyer, part, text);
    if (keyer->scratch.failed || keyer->units.failed)
        return FAIL_MEMORY(error);
    if (outcome == PART_MADE)
        return true;
    if (outcome == PART_AMBIGUOUS)
        return part_fail_ambiguous(part, text, error);
    if (outcome == PART_UNPARSED && keyer->side == SIDE_TABLE)
        return part_fail_unparsed(keyer, part, text, error);
    if (outcome == PART_UNPARSED) {
        if (!keyer->unreadable_part) {
            keyer->unreadable_part = part;
            keyer->unreadable_text = text;
        }
        *fault = *fault == unknown_key ? unknown_key : unreadable_key;
    } else if (outcome == PART_UNKNOWN) {
        *fault = unknown_key;
    } else if (!*fault) {
        *fault = "";
    }
    return true;
}

static bool add_key(Keyer *keyer, Error *error) {
    for (size_t i = 0; i < keyer->count; i++) {
        const KeyPart *part = &keyer->parts.items[i];
        if (part->texts.count && !normalise_line_ends(keyer, &part->texts.items[part->chosen]))
            return FAIL_MEMORY(error);
    }
    buffer_clear(&keyer->scratch);
    /* Rows that have only ranges all have the same key. */
    bool only_ranges = lookup_exact_count(keyer->lookup) == 0;
    if (only_ranges)
        buffer_add_byte(&keyer->scratch, '*');
    const char *fault = NULL;
    for (size_t i = 0; i < keyer->count; i++) {
        if (i || only_ranges)
            buffer_add_byte(&keyer->scratch, KEY_JOINT);
        if (!add_part(keyer, &keyer->parts.items[i], &fault, error))
            return false;
    }
    if (fault)
        return VECTOR_ADD(keyer->keys, (Slice){fault, 0}) || FAIL_MEMORY(error);
    return keep_scratch(keyer, &keyer->keys, error);
}

void keyer_explain_unreadable(const Keyer *keyer, Error *error) {
    part_fail_unparsed(keyer, keyer->unreadable_part, keyer->unreadable_text, error);
}

static bool add_shown(Keyer *keyer, Error *error) {
    const KeyPart *parts = keyer->parts.items;
    if (keyer->parts.count == 1)
        return VECTOR_ADD(keyer->shown, shown_text(keyer, parts)) || FAIL_MEMORY(error);
    buffer_clear(&keyer->scratch);
    for (size_t i = 0; i < keyer->parts.count; i++) {
        buffer_add(&keyer->scratch, i ? SLICE("|") : SLICE(""));
        buffer_add(&keyer->scratch, slice_head(shown_text(keyer, &parts[i]), LONGEST_SHOWN));
    }
    return keep_scratch(keyer, &keyer->shown, error);
}

/* Adds the range that covers the chosen matches of all the parts that locate theirs. */
static bool add_range(Keyer *keyer, Error *error) {
    TextRange range = {SIZE_MAX, 0};
    FOR_EACH (part, keyer->parts) {
        if (part->ranges.count == 0)
            continue;
        range.start = smaller(range.start, part->ranges.items[part->chosen].start);
        range.end = larger(range.end, part->ranges.items[part->chosen].end);
    }
    range.start = smaller(range.start, range.end);
    return VECTOR_ADD(keyer->ranges, range) || FAIL_MEMORY(error);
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

bool keyer_add_nodes(Keyer *keyer, Error *error) {
    size_t combinations = 1;
    for (size_t i = 0; i < keyer->count; i++) {
        KeyPart *part = &keyer->parts.items[i];
        if (!pick_texts(keyer, part, error))
            return false;
        if (combinations > 1 && part->texts.count > larger(1, MOST_COMBINATIONS / combinations))
            return FAIL(error, XMLENRICH_ERROR_LIMIT, NOWHERE,
                        "the parts of this composite key combine to more than %d keys",
                        MOST_COMBINATIONS);
        combinations *= larger(part->texts.count, 1);
    }
    do {
        if (!add_key(keyer, error) || (keyer->side == SIDE_DOCUMENT && !add_shown(keyer, error)) ||
            (keyer->locates_matches && !add_range(keyer, error)))
            return false;
    } while (choose_next(keyer));
    return true;
}

bool keyer_add_any(Keyer *keyer, const Slice *texts, Error *error) {
    for (size_t i = 0; i < keyer->count; i++) {
        Slices *nodes = &keyer->parts.items[i].nodes;
        nodes->count = 0;
        if (!VECTOR_ADD(*nodes, texts[i]))
            return FAIL_MEMORY(error);
    }
    return keyer_add_nodes(keyer, error);
}

static bool make_bound(Keyer *keyer, KeyPart *part, Slice text, Edge edge, Slice *bound,
                       Error *error) {
    buffer_clear(&keyer->scratch);
    bool parsed = text.size == 0 || part_add_ordered(keyer, part, text, edge) == PART_MADE;
    if (keyer->units.failed || !keep_as(keyer, bound))
        return FAIL_MEMORY(error);
    return parsed || part_fail_unparsed(keyer, part, text, error);
}

/* A date with no time stands for a whole day. An excluded start and an included end lie at the
 * close of that day. */
bool keyer_make_bound(Keyer *keyer, size_t range, Slice text, Slice *bound, Error *error) {
    KeyPart *part = &keyer->parts.items[keyer->count + range];
    const KeySpec *spec = part->spec;
    bool is_end = keyer->awaits_end;
    bool closes = is_end ? spec->end_included.value : !spec->start_included.value;
    Edge edge = closes && spec->type.value == KEY_DATE ? EDGE_CLOSING : EDGE_OPENING;
    keyer->awaits_end = false;
    text = trimmed(keyer, part, text);
    if (!make_bound(keyer, part, text, edge, bound, error))
        return false;
    if (!is_end) {
        keyer->awaits_end = true;
        keyer->range_start = keyer->range_first = *bound;
        return edge == EDGE_OPENING ||
               make_bound(keyer, part, text, EDGE_OPENING, &keyer->range_first, error);
    }
    /* A range that ends within its excluded first day is empty, and not reversed. */
    if (bound->size && slice_compare(keyer->range_first, *bound) <= 0 &&
        slice_compare(*bound, keyer->range_start) < 0)
        *bound = keyer->range_start;
    return true;
}

#include "key/key.h"

#include "document/markup.h"
#include "key/part.h"

#include <errno.h>

/* The matches and nodes of several parts multiply. */
enum { MAX_COMBINATIONS = 100000, MAX_SHOWN_SIZE = 1000 };

const char unreadable_key[] = "unreadable", unknown_key[] = "unknown";

bool key_builder_open(KeyBuilder *key_builder, const LookupSpec *lookup, Side side, Error *error) {
    key_builder->lookup = lookup;
    key_builder->side = side;
    key_builder->longest = SIZE_MAX;
    key_builder->count = side == SIDE_TABLE ? lookup_exact_count(lookup) : lookup->keys.count;
    FOR_EACH (spec, lookup->keys) {
        if (!VECTOR_ADD(key_builder->parts, (KeyPart){.spec = spec}))
            return FAIL_MEMORY(error);
        KeyPart *part = &VECTOR_LAST(key_builder->parts);
        errno = 0;
        if (!part_open(key_builder, part, error))
            return false;
        /* Short of memory, ICU may compile a pattern that matches less, and not say so. */
        if (errno == ENOMEM)
            return FAIL_MEMORY(error);
        key_builder->plain = lookup->keys.count == 1 && !part->pattern &&
                             spec->type.value == KEY_TEXT &&
                             key_form_of(key_builder, spec) == FORM_NFC && spec->trim.value &&
                             !lookup->range_count && lookup->match.value == MATCH_EXACT;
    }
    return true;
}

void key_builder_close(KeyBuilder *key_builder) {
    FOR_EACH (part, key_builder->parts) {
        uregex_close(part->pattern);
        unum_close(part->number);
        date_pattern_close(&part->date);
        ucol_close(part->collator);
        free(part->nodes.items);
        free(part->texts.items);
        free(part->ranges.items);
    }
    free(key_builder->parts.items);
    free(key_builder->keys.items);
    free(key_builder->shown.items);
    free(key_builder->ranges.items);
    arena_free(&key_builder->made);
    buffer_free(&key_builder->scratch);
    buffer_free(&key_builder->units);
    buffer_free(&key_builder->typed);
}

static Slice trimmed(const KeyBuilder *key_builder, const KeyPart *part, Slice text) {
    if (!part->spec->trim.value)
        return text;
    return key_builder->format_1 ? text_trim(text) : text_trim_invisible(text);
}

/* Points `*text` at a lasting copy of the keyer's scratch. */
static bool keep_as(KeyBuilder *key_builder, Slice *text) {
    *text = (Slice){arena_copy(&key_builder->made, buffer_slice(&key_builder->scratch)),
                    key_builder->scratch.size};
    return text->data && !key_builder->scratch.failed;
}

static bool compose(KeyBuilder *key_builder, Slice *text) {
    buffer_clear(&key_builder->scratch);
    text_add_normalised(&key_builder->scratch, *text, FORM_NFC);
    return keep_as(key_builder, text);
}

/* A parser turns a document's line ends into LF, so a table's must be that too. */
static bool normalise_line_ends(KeyBuilder *key_builder, Slice *text) {
    if (key_builder->format_1 || !memchr(text->data, '\r', text->size))
        return true;
    buffer_clear(&key_builder->scratch);
    markup_add_lines(&key_builder->scratch, *text);
    return keep_as(key_builder, text);
}

/* Notes where in `original` the part's texts stand, which were picked from its NFC form. */
static bool locate_matches(KeyBuilder *key_builder, KeyPart *part, Slice original, Slice composed) {
    NfcOffsets offsets = {.original = original};
    bool same = slice_equal(original, composed);
    buffer_clear(&key_builder->scratch);
    FOR_EACH (text, part->texts) {
        Slice bare = trimmed(key_builder, part, *text);
        size_t start = (size_t)(bare.data - composed.data), end = start + bare.size;
        if (!same) {
            start = nfc_offset_in_original(&offsets, start, &key_builder->scratch);
            end = nfc_offset_in_original(&offsets, end, &key_builder->scratch);
        }
        if (!VECTOR_ADD(part->ranges, (TextRange){start, end}))
            return false;
    }
    return !key_builder->scratch.failed;
}

/* A pattern sees a document's text untrimmed first, so that fixed positions stay where they are. */
static bool pick_matches(KeyBuilder *key_builder, KeyPart *part, Slice node, Error *error) {
    Slice text = node;
    if (!text_is_ascii(text) && !compose(key_builder, &text))
        return FAIL_MEMORY(error);
    Slice bare = trimmed(key_builder, part, text);
    size_t before = part->texts.count;
    if (key_builder->side == SIDE_DOCUMENT && bare.size != text.size &&
        !pattern_match(part->pattern, text, &part->texts, error))
        return false;
    if (part->texts.count == before && !pattern_match(part->pattern, bare, &part->texts, error))
        return false;
    return !part->locates_matches || locate_matches(key_builder, part, node, text) ||
           FAIL_MEMORY(error);
}

static bool pick_texts(KeyBuilder *key_builder, KeyPart *part, Error *error) {
    part->texts.count = part->ranges.count = part->chosen = 0;
    FOR_EACH (node, part->nodes) {
        if (part->pattern && !text_is_unmatchable(*node)) {
            if (!pick_matches(key_builder, part, *node, error))
                return false;
            continue;
        }
        Slice bare = trimmed(key_builder, part, *node);
        if (bare.size && !VECTOR_ADD(part->texts, bare))
            return FAIL_MEMORY(error);
    }
    return true;
}

static Slice chosen_text(const KeyBuilder *key_builder, const KeyPart *part) {
    return part->texts.count ? trimmed(key_builder, part, part->texts.items[part->chosen])
                             : SLICE("");
}

/* For messages: the whole node, if no text was picked from it. */
static Slice shown_text(const KeyBuilder *key_builder, const KeyPart *part) {
    if (part->texts.count || part->nodes.count == 0)
        return chosen_text(key_builder, part);
    return trimmed(key_builder, part, part->nodes.items[0]);
}

static bool keep_scratch(KeyBuilder *key_builder, Slices *list, Error *error) {
    Slice copy;
    return (keep_as(key_builder, &copy) && !key_builder->units.failed && VECTOR_ADD(*list, copy)) ||
           FAIL_MEMORY(error);
}

/* Appends the part's chosen text to the key in the scratch. If the key can then match nothing,
 * sets `*fault` to what its data is to point at. */
static bool add_part(KeyBuilder *key_builder, KeyPart *part, const char **fault, Error *error) {
    Slice text = chosen_text(key_builder, part);
    PartOutcome outcome = part_add(key_builder, part, text);
    if (key_builder->scratch.failed || key_builder->units.failed)
        return FAIL_MEMORY(error);
    if (outcome == PART_MADE)
        return true;
    if (outcome == PART_AMBIGUOUS)
        return part_fail_ambiguous(part, text, error);
    if (outcome == PART_UNPARSED && key_builder->side == SIDE_TABLE)
        return part_fail_unparsed(key_builder, part, text, error);
    if (outcome == PART_UNPARSED) {
        if (!key_builder->unreadable_part) {
            key_builder->unreadable_part = part;
            key_builder->unreadable_text = text;
        }
        *fault = *fault == unknown_key ? unknown_key : unreadable_key;
    } else if (outcome == PART_UNKNOWN) {
        *fault = unknown_key;
    } else if (!*fault) {
        *fault = "";
    }
    return true;
}

static bool add_key(KeyBuilder *key_builder, Error *error) {
    for (size_t i = 0; i < key_builder->count; i++) {
        const KeyPart *part = &key_builder->parts.items[i];
        if (part->texts.count &&
            !normalise_line_ends(key_builder, &part->texts.items[part->chosen]))
            return FAIL_MEMORY(error);
    }
    buffer_clear(&key_builder->scratch);
    /* Rows that have only ranges all have the same key. */
    bool only_ranges = lookup_exact_count(key_builder->lookup) == 0;
    if (only_ranges)
        buffer_add_byte(&key_builder->scratch, '*');
    const char *fault = NULL;
    for (size_t i = 0; i < key_builder->count; i++) {
        if (i || only_ranges)
            buffer_add_byte(&key_builder->scratch, KEY_JOINT);
        if (!add_part(key_builder, &key_builder->parts.items[i], &fault, error))
            return false;
    }
    if (fault)
        return VECTOR_ADD(key_builder->keys, (Slice){fault, 0}) || FAIL_MEMORY(error);
    return keep_scratch(key_builder, &key_builder->keys, error);
}

void key_builder_explain_unreadable(const KeyBuilder *key_builder, Error *error) {
    part_fail_unparsed(key_builder, key_builder->unreadable_part, key_builder->unreadable_text,
                       error);
}

static bool add_shown(KeyBuilder *key_builder, Error *error) {
    const KeyPart *parts = key_builder->parts.items;
    if (key_builder->parts.count == 1)
        return VECTOR_ADD(key_builder->shown, shown_text(key_builder, parts)) || FAIL_MEMORY(error);
    buffer_clear(&key_builder->scratch);
    for (size_t i = 0; i < key_builder->parts.count; i++) {
        buffer_add(&key_builder->scratch, i ? SLICE("|") : SLICE(""));
        buffer_add(&key_builder->scratch,
                   slice_head(shown_text(key_builder, &parts[i]), MAX_SHOWN_SIZE));
    }
    return keep_scratch(key_builder, &key_builder->shown, error);
}

/* Adds the range that covers the chosen matches of all the parts that locate theirs. */
static bool add_range(KeyBuilder *key_builder, Error *error) {
    TextRange range = {SIZE_MAX, 0};
    FOR_EACH (part, key_builder->parts) {
        if (part->ranges.count == 0)
            continue;
        range.start = smaller(range.start, part->ranges.items[part->chosen].start);
        range.end = larger(range.end, part->ranges.items[part->chosen].end);
    }
    range.start = smaller(range.start, range.end);
    return VECTOR_ADD(key_builder->ranges, range) || FAIL_MEMORY(error);
}

/* Moves on to the next combination of the parts' texts; false after the last. */
static bool choose_next(KeyBuilder *key_builder) {
    for (size_t i = key_builder->count; i-- > 0;) {
        KeyPart *part = &key_builder->parts.items[i];
        if (++part->chosen < part->texts.count)
            return true;
        part->chosen = 0;
    }
    return false;
}

bool key_builder_add_nodes(KeyBuilder *key_builder, Error *error) {
    size_t combinations = 1;
    for (size_t i = 0; i < key_builder->count; i++) {
        KeyPart *part = &key_builder->parts.items[i];
        if (!pick_texts(key_builder, part, error))
            return false;
        if (combinations > 1 && part->texts.count > larger(1, MAX_COMBINATIONS / combinations))
            return FAIL(error, XMLENRICH_ERROR_LIMIT, NOWHERE,
                        "the parts of this composite key combine to more than %d keys",
                        MAX_COMBINATIONS);
        combinations *= larger(part->texts.count, 1);
    }
    do {
        if (!add_key(key_builder, error) ||
            (key_builder->side == SIDE_DOCUMENT && !add_shown(key_builder, error)) ||
            (key_builder->locates_matches && !add_range(key_builder, error)))
            return false;
    } while (choose_next(key_builder));
    return true;
}

bool key_builder_add_any(KeyBuilder *key_builder, const Slice *texts, Error *error) {
    for (size_t i = 0; i < key_builder->count; i++) {
        Slices *nodes = &key_builder->parts.items[i].nodes;
        nodes->count = 0;
        if (!VECTOR_ADD(*nodes, texts[i]))
            return FAIL_MEMORY(error);
    }
    return key_builder_add_nodes(key_builder, error);
}

static bool make_bound(KeyBuilder *key_builder, KeyPart *part, Slice text, Edge edge, Slice *bound,
                       Error *error) {
    buffer_clear(&key_builder->scratch);
    bool parsed = text.size == 0 || part_add_ordered(key_builder, part, text, edge) == PART_MADE;
    if (key_builder->units.failed || !keep_as(key_builder, bound))
        return FAIL_MEMORY(error);
    return parsed || part_fail_unparsed(key_builder, part, text, error);
}

/* A date with no time stands for a whole day. An excluded start and an included end lie at the
 * close of that day. */
bool key_builder_make_bound(KeyBuilder *key_builder, size_t range, Slice text, Slice *bound,
                            Error *error) {
    KeyPart *part = &key_builder->parts.items[key_builder->count + range];
    const KeySpec *spec = part->spec;
    bool is_end = key_builder->awaits_end;
    bool closes = is_end ? spec->end_included.value : !spec->start_included.value;
    Edge edge = closes && spec->type.value == KEY_DATE ? EDGE_CLOSING : EDGE_OPENING;
    key_builder->awaits_end = false;
    text = trimmed(key_builder, part, text);
    if (!make_bound(key_builder, part, text, edge, bound, error))
        return false;
    if (!is_end) {
        key_builder->awaits_end = true;
        key_builder->range_start = key_builder->range_first = *bound;
        return edge == EDGE_OPENING ||
               make_bound(key_builder, part, text, EDGE_OPENING, &key_builder->range_first, error);
    }
    /* A range that ends within its excluded first day is empty, and not reversed. */
    if (bound->size && slice_compare(key_builder->range_first, *bound) <= 0 &&
        slice_compare(*bound, key_builder->range_start) < 0)
        *bound = key_builder->range_start;
    return true;
}

#include "key/key.h"

#include "config/index_type.h"
#include "key/java_order.h"

#include <errno.h>
#include <unicode/ures.h>

/* A composite key is made for each combination of its parts' texts, so their number is limited. */
enum { MAX_COMBINATIONS = 100000, MAX_SHOWN_SIZE = 1000 };

const char unreadable_key[] = "unreadable", unknown_key[] = "unknown";

/* Which end of its day, month or year a date with no time is taken for. */
typedef enum { EDGE_OPENING, EDGE_CLOSING } DateEdge;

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

/* Opens the ICU objects that `part->spec` needs on the builder's side. */
static bool part_open(KeyBuilder *builder, KeyPart *part, Error *error) {
    const KeySpec *spec = part->spec;
    Setting pattern = builder->side == SIDE_TABLE ? spec->table_pattern : spec->pattern;
    Setting format = format_of(builder, spec), locale = locale_of(builder, spec);
    part->has_java_order =
        spec->type.value == KEY_TEXT && locale.text && strcmp(locale.text, JAVA_LOCALE) == 0;
    if (part->has_java_order)
        locale.text = NULL;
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

/* The TextForm in which the lookup compares text. */
static unsigned key_form_of(const KeyBuilder *builder, const KeySpec *key) {
    unsigned no_marks = FORM_NO_MARKS | (builder->format_1 ? FORM_NO_KANA_MARKS : 0U);
    return (key->ignore_case.value ? FORM_FOLD_CASE : 0U) |
           (builder->lookup->remove_marks.value ? no_marks : 0U);
}

static PartResult made_if(bool parsed) {
    return parsed ? PART_MADE : PART_UNPARSED;
}

static PartResult add_number(KeyBuilder *builder, const KeyPart *part, Slice text, Buffer *out) {
    if (!part->number)
        return made_if(number_add_key(out, text));
    size_t start = out->size;
    if ((!part->takes_xml_numbers && part->typing == TYPING_TEXT) || !number_add_key(out, text))
        return made_if(number_add_local_key(out, text, part->number, &builder->units));
    if (part->typing == TYPING_TYPED)
        return PART_MADE;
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
    bool is_typed = part->typing != TYPING_TEXT && text.size > strlen("yyyy") &&
                    text.data[strlen("yyyy")] == '-' && date_parse(text, &date);
    if (!is_typed &&
        !(part->date.format ? date_pattern_parse(&part->date, text, &date, &builder->units)
                            : date_parse(text, &date)))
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

/* Like part_add, but appends a sort key, for a range. `text` is not empty. */
static PartResult part_add_ordered(KeyBuilder *builder, KeyPart *part, Slice text, DateEdge edge) {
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
    else if (part->has_java_order)
        java_order_add_key(out, typed);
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

static LinkContext chosen_context(const KeyPart *part) {
    return part->text_contexts.count ? part->text_contexts.items[part->chosen] : (LinkContext){0};
}

static PartResult add_url(KeyBuilder *builder, const KeyPart *part, Slice text) {
    Url url;
    UrlResult result = url_resolve(&url, &builder->typed, text, chosen_context(part).base);
    builder->scratch.failed |= builder->typed.failed;
    if (result == URL_VALID)
        link_add_key(&builder->scratch, &url, key_form_of(builder, part->spec), &builder->units);
    return made_if(result == URL_VALID);
}

/* Whether the part's chosen text stands for the host of the URL that it resolves to. */
static bool is_link_to_host(const KeyBuilder *builder, const KeyPart *part) {
    return part->resolves && match_of(builder, part)->takes_hosts &&
           (part->spec->type.value == KEY_URL || chosen_context(part).links != LINKS_NONE);
}

static PartResult add_host_of_link(KeyBuilder *builder, const KeyPart *part, Slice text) {
    Slice host;
    bool is_valid = link_find_host(text, chosen_context(part).base, &builder->typed, &host);
    builder->scratch.failed |= builder->typed.failed;
    if (!is_valid)
        return PART_UNPARSED;
    if (host.size == 0)
        return PART_EMPTY;
    KeyOrigin origin = {.format_1 = builder->format_1};
    return made_if(match_of(builder, part)->spell_key(&builder->scratch, host, origin));
}

static PartResult add_for_match(KeyBuilder *builder, KeyPart *part, Slice text) {
    Buffer *out = &builder->scratch;
    const IndexType *match = match_of(builder, part);
    bool in_table = builder->side == SIDE_TABLE;
    if (is_link_to_host(builder, part))
        return add_host_of_link(builder, part, text);
    if (part->spec->type.value == KEY_URL && !match->takes_hosts)
        return add_url(builder, part, text);
    if (part->spec->start.text)
        return part_add_ordered(builder, part, text, EDGE_OPENING);
    PartResult result =
        match->spell_key
            ? made_if(match->spell_key(out, text, (KeyOrigin){in_table, builder->format_1}))
            : add_typed(builder, part, text, EDGE_OPENING, out);
    bool too_long = in_table && match->max_key_size && out->size > match->max_key_size;
    return too_long ? PART_UNPARSED : result;
}

static PartResult add_text(KeyBuilder *builder, KeyPart *part, Slice text) {
    if (text_is_unmatchable(text))
        return PART_UNKNOWN;
    size_t start = builder->scratch.size;
    PartResult outcome = add_for_match(builder, part, text);
    return outcome == PART_MADE && builder->scratch.size == start ? PART_EMPTY : outcome;
}

/* Like add_text, but the work is not done again for the same text, and what cannot match is cut
 * off. */
static PartResult add_long_text(KeyBuilder *builder, KeyPart *part, Slice text) {
    Buffer *out = &builder->scratch;
    LongText source = {text, chosen_context(part)};
    size_t start = out->size;
    if (long_text_equal(source, part->made_from)) {
        buffer_add(out, buffer_slice(&part->made));
        return part->made_result;
    }
    key_builder_note_read(builder, text.size);
    part->made_result = add_text(builder, part, text);
    if (out->size - start > larger(builder->longest, LONG_TEXT_SIZE))
        out->size = start + larger(builder->longest + 1, LONG_TEXT_SIZE);
    part->made_from = (LongText){0};
    if (out->size - start > LONG_TEXT_SIZE)
        return part->made_result;
    buffer_clear(&part->made);
    buffer_add(&part->made, buffer_part(out, start, out->size - start));
    out->failed |= part->made.failed;
    part->made_from = source;
    builder->remembers = true;
    return part->made_result;
}

/* Appends the key of `text`, which has been trimmed, to `builder->scratch`. */
static PartResult part_add(KeyBuilder *builder, KeyPart *part, Slice text) {
    Slice deciding = key_part_deciding_text(builder, part, text);
    if (deciding.size == 0 && (text.size || !chosen_context(part).is_attribute))
        return PART_EMPTY;
    return deciding.size > LONG_TEXT_SIZE ? add_long_text(builder, part, deciding)
                                          : add_text(builder, part, deciding);
}

static bool fail_url(Slice text, bool in_table, Error *error) {
    Url url;
    Buffer scratch = {0};
    bool is_relative = url_resolve(&url, &scratch, text, NULL) == URL_NEEDS_BASE;
    buffer_free(&scratch);
    xmlenrich_code code = in_table ? XMLENRICH_ERROR_TABLE : XMLENRICH_ERROR_DOCUMENT;
    if (!is_relative)
        return FAIL(error, code, NOWHERE, "the key '%.*s' is not a valid URL", SHOWN(text));
    if (in_table)
        return FAIL(error, code, NOWHERE,
                    "the key '%.*s' is not an absolute URL, such as https://example.org/",
                    SHOWN(text));
    return FAIL(error, code, NOWHERE,
                "the key '%.*s' is not an absolute URL, and no base makes it one; give one with %s",
                SHOWN(text), BASE_URL_SETTING);
}

static bool part_fail_unparsed(const KeyBuilder *builder, const KeyPart *part, Slice text,
                               Error *error) {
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
    if (spec->type.value == KEY_URL)
        return fail_url(text, in_table, error);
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

static bool part_fail_ambiguous(const KeyPart *part, Slice text, Error *error) {
    const char *locale = part->spec->locale.text;
    if (part->typing == TYPING_MIXED)
        return FAIL_TABLE(error, NOWHERE,
                          "the key '%.*s' reads as two numbers, since its column has both numbers "
                          "and texts for the locale %s; make them all numbers or all texts",
                          SHOWN(text), locale);
    return FAIL_DOCUMENT(error, NOWHERE,
                         "the key '%.*s' reads as two numbers; set documentLocale to en if the "
                         "document's point is a decimal point, or to %s if it groups thousands",
                         SHOWN(text), locale);
}

bool key_builder_open(KeyBuilder *builder, const LookupSpec *lookup, Side side, Error *error) {
    *builder = (KeyBuilder){.lookup = lookup, .side = side, .longest = SIZE_MAX};
    builder->count = side == SIDE_TABLE ? lookup_exact_count(lookup) : lookup->keys.count;
    FOR_EACH (spec, lookup->keys) {
        if (!VECTOR_ADD(builder->parts, (KeyPart){.spec = spec}))
            return FAIL_MEMORY(error);
        KeyPart *part = &VECTOR_LAST(builder->parts);
        bool is_last = spec == &VECTOR_LAST(lookup->keys);
        part->resolves = side == SIDE_DOCUMENT &&
                         (spec->type.value == KEY_URL || (is_last && lookup->match->takes_hosts));
        errno = 0;
        if (!part_open(builder, part, error))
            return false;
        /* Short of memory, ICU may compile a pattern that matches less, and not say so. */
        if (errno == ENOMEM)
            return FAIL_MEMORY(error);
        builder->single = lookup->keys.count == 1 && builder->count == 1 && !part->pattern;
        builder->plain = builder->single && spec->type.value == KEY_TEXT &&
                         key_form_of(builder, spec) == FORM_NFC && spec->trim.value &&
                         !lookup->range_count && lookup->match == &exact_index;
    }
    return true;
}

void key_builder_close(KeyBuilder *builder) {
    FOR_EACH (part, builder->parts) {
        uregex_close(part->pattern);
        unum_close(part->number);
        date_pattern_close(&part->date);
        ucol_close(part->collator);
        free(part->nodes.items);
        free(part->texts.items);
        free(part->node_contexts.items);
        free(part->text_contexts.items);
        free(part->ranges.items);
        buffer_free(&part->made);
    }
    free(builder->parts.items);
    free(builder->keys.items);
    free(builder->shown.items);
    free(builder->shown_parts.items);
    free(builder->ranges.items);
    arena_free(&builder->made);
    buffer_free(&builder->scratch);
    buffer_free(&builder->units);
    buffer_free(&builder->typed);
}

static Slice chosen_text(const KeyBuilder *builder, const KeyPart *part) {
    return part->texts.count ? key_part_trim(builder, part, part->texts.items[part->chosen])
                             : SLICE("");
}

/* For messages: the whole node, if no text was picked from it. */
static Slice shown_text(const KeyBuilder *builder, const KeyPart *part) {
    if (part->texts.count || part->nodes.count == 0)
        return chosen_text(builder, part);
    return key_part_trim(builder, part, part->nodes.items[0]);
}

static bool add_scratch_to(KeyBuilder *builder, Slices *list, Error *error) {
    Slice copy;
    if (!key_builder_copy_scratch(builder, &copy) || builder->units.failed ||
        !VECTOR_ADD(*list, copy))
        return FAIL_MEMORY(error);
    return true;
}

/* Appends the part's chosen text to the key in `builder->scratch`. If the key can then match
 * nothing, sets `*fault` to unknown_key, unreadable_key or "", in that order of precedence. */
static bool add_part(KeyBuilder *builder, KeyPart *part, const char **fault, Error *error) {
    Slice text = chosen_text(builder, part);
    PartResult outcome = part_add(builder, part, text);
    if (outcome == PART_EMPTY && part->is_blank && builder->lookup->match_empty.value &&
        !part->spec->start.text) {
        buffer_add_byte(&builder->scratch, KEY_EMPTY_PART);
        outcome = PART_MADE;
    }
    if (builder->scratch.failed || builder->units.failed)
        return FAIL_MEMORY(error);
    if (outcome == PART_MADE)
        return true;
    if (outcome == PART_AMBIGUOUS)
        return part_fail_ambiguous(part, text, error);
    if (outcome == PART_UNPARSED && builder->side == SIDE_TABLE)
        return part_fail_unparsed(builder, part, text, error);
    if (outcome == PART_UNPARSED) {
        if (!builder->unreadable_part) {
            builder->unreadable_part = part;
            builder->unreadable_text = text;
        }
        *fault = *fault == unknown_key ? unknown_key : unreadable_key;
    } else if (outcome == PART_UNKNOWN) {
        *fault = unknown_key;
    } else if (!*fault) {
        *fault = "";
    }
    return true;
}

/* Rows that have only ranges all have the same key. Returns whether that was added. */
static bool start_key(KeyBuilder *builder) {
    buffer_clear(&builder->scratch);
    bool only_ranges = lookup_exact_count(builder->lookup) == 0;
    if (only_ranges)
        buffer_add_byte(&builder->scratch, '*');
    return only_ranges;
}

static bool add_key(KeyBuilder *builder, Error *error) {
    bool only_ranges = start_key(builder);
    const char *fault = NULL;
    for (size_t i = 0; i < builder->count; i++) {
        if (i || only_ranges)
            buffer_add_byte(&builder->scratch, KEY_SEPARATOR);
        if (!add_part(builder, &builder->parts.items[i], &fault, error))
            return false;
    }
    if (fault)
        return VECTOR_ADD(builder->keys, (Slice){fault, 0}) || FAIL_MEMORY(error);
    return add_scratch_to(builder, &builder->keys, error);
}

void key_builder_explain_unreadable(const KeyBuilder *builder, Error *error) {
    part_fail_unparsed(builder, builder->unreadable_part, builder->unreadable_text, error);
}

static bool add_shown(KeyBuilder *builder, Error *error) {
    const KeyPart *parts = builder->parts.items;
    if (builder->parts.count == 1)
        return VECTOR_ADD(builder->shown, shown_text(builder, parts)) || FAIL_MEMORY(error);
    buffer_clear(&builder->scratch);
    for (size_t i = 0; i < builder->parts.count; i++) {
        buffer_add(&builder->scratch, i ? SLICE("|") : SLICE(""));
        Slice text = shown_text(builder, &parts[i]);
        buffer_add(&builder->scratch, slice_head(text, MAX_SHOWN_SIZE));
        if (builder->keeps_parts && !VECTOR_ADD(builder->shown_parts, text))
            return FAIL_MEMORY(error);
    }
    return add_scratch_to(builder, &builder->shown, error);
}

/* Adds the range that covers the chosen matches of all the parts that locate theirs. */
static bool add_range(KeyBuilder *builder, Error *error) {
    TextRange range = {SIZE_MAX, 0};
    FOR_EACH (part, builder->parts) {
        if (part->ranges.count == 0)
            continue;
        range.start = smaller(range.start, part->ranges.items[part->chosen].start);
        range.end = larger(range.end, part->ranges.items[part->chosen].end);
    }
    range.start = smaller(range.start, range.end);
    return VECTOR_ADD(builder->ranges, range) || FAIL_MEMORY(error);
}

/* Moves on to the next combination of the parts' texts; false after the last. */
static bool choose_next(KeyBuilder *builder) {
    for (size_t i = builder->count; i-- > 0;) {
        KeyPart *part = &builder->parts.items[i];
        if (++part->chosen < part->texts.count)
            return true;
        part->chosen = 0;
    }
    return false;
}

/* One key may have any size, since the text that it is made of is bounded. */
static bool check_limits(const KeyBuilder *builder, Error *error) {
    enum { MAX_READINGS = 100 };
    const Limits *limits = builder->limits;
    if (builder->keys.count > 1 && key_builder_size(builder) > limits_waiting_size(limits))
        return FAIL_LIMIT(limits, LIMIT_HOLD, "the list of keys of this target or record", NOWHERE,
                          error);
    size_t allowed =
        limits->of[LIMIT_EXPANSION] + MAX_READINGS * (builder->offset + builder->longest_read);
    return builder->long_read <= allowed ||
           FAIL_LIMIT(limits, LIMIT_EXPANSION,
                      "the text that is read again for each target that shares it", NOWHERE, error);
}

bool key_builder_add_nodes(KeyBuilder *builder, Error *error) {
    size_t combinations = 1;
    for (size_t i = 0; i < builder->count; i++) {
        KeyPart *part = &builder->parts.items[i];
        if (!key_part_pick_texts(builder, part, error))
            return false;
        if (combinations > 1 && part->texts.count > larger(1, MAX_COMBINATIONS / combinations))
            return FAIL(error, XMLENRICH_ERROR_LIMIT, NOWHERE,
                        "the parts of this composite key combine to more than %d keys",
                        MAX_COMBINATIONS);
        combinations *= larger(part->texts.count, 1);
    }
    do {
        if (!add_key(builder, error))
            return false;
        if (builder->side == SIDE_DOCUMENT && !add_shown(builder, error))
            return false;
        if (builder->locates_matches && !add_range(builder, error))
            return false;
        if (builder->limits && !check_limits(builder, error))
            return false;
    } while (choose_next(builder));
    return true;
}

bool key_builder_add_any(KeyBuilder *builder, const Slice *texts, Error *error) {
    for (size_t i = 0; i < builder->count; i++) {
        Slices *nodes = &builder->parts.items[i].nodes;
        nodes->count = builder->parts.items[i].node_contexts.count = 0;
        if (!VECTOR_ADD(*nodes, texts[i]))
            return FAIL_MEMORY(error);
    }
    return key_builder_add_nodes(builder, error);
}

/* Whether picking would leave `text` as it is: short, trimmed, and free of control characters. */
static bool is_bare(const KeyBuilder *builder, Slice text) {
    if (text.size == 0 || text.size > SHORT_KEY_SIZE || text.size / 4 > builder->longest)
        return false;
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] < ' ')
            return false;
    return key_trimmed_size(text) == text.size;
}

/* A text that gives no key goes the long way, which knows why. */
bool key_builder_add_single(KeyBuilder *builder, Slice text, Error *error) {
    KeyPart *part = builder->parts.items;
    if (!is_bare(builder, text))
        return key_builder_add_any(builder, &text, error);
    part->texts.count = part->text_contexts.count = 0;
    part->picked_from = (LongText){0};
    if (start_key(builder))
        buffer_add_byte(&builder->scratch, KEY_SEPARATOR);
    size_t start = builder->scratch.size;
    PartResult outcome = add_for_match(builder, part, text);
    if (builder->scratch.failed || builder->units.failed)
        return FAIL_MEMORY(error);
    if (outcome != PART_MADE || builder->scratch.size == start)
        return key_builder_add_any(builder, &text, error);
    if (builder->side == SIDE_DOCUMENT && !VECTOR_ADD(builder->shown, text))
        return FAIL_MEMORY(error);
    return add_scratch_to(builder, &builder->keys, error) &&
           (!builder->limits || check_limits(builder, error));
}

static bool make_bound(KeyBuilder *builder, KeyPart *part, Slice text, DateEdge edge, Slice *bound,
                       Error *error) {
    buffer_clear(&builder->scratch);
    bool parsed = text.size == 0 || part_add_ordered(builder, part, text, edge) == PART_MADE;
    if (builder->units.failed || !key_builder_copy_scratch(builder, bound))
        return FAIL_MEMORY(error);
    return parsed || part_fail_unparsed(builder, part, text, error);
}

/* A date with no time stands for a whole day. An excluded start and an included end lie at the
 * close of that day. */
bool key_builder_make_bound(KeyBuilder *builder, size_t range, Slice text, Slice *bound,
                            Error *error) {
    KeyPart *part = &builder->parts.items[builder->count + range];
    const KeySpec *spec = part->spec;
    bool is_end = builder->awaits_end;
    bool closes = is_end ? spec->end_included.value : !spec->start_included.value;
    DateEdge edge = closes && spec->type.value == KEY_DATE ? EDGE_CLOSING : EDGE_OPENING;
    builder->awaits_end = false;
    text = key_part_trim(builder, part, text);
    if (!make_bound(builder, part, text, edge, bound, error))
        return false;
    if (!is_end) {
        builder->awaits_end = true;
        builder->range_start = builder->range_first = *bound;
        return edge == EDGE_OPENING ||
               make_bound(builder, part, text, EDGE_OPENING, &builder->range_first, error);
    }
    /* A range that ends within its excluded first day is empty, and not reversed. */
    if (bound->size && slice_compare(builder->range_first, *bound) <= 0 &&
        slice_compare(*bound, builder->range_start) < 0)
        *bound = builder->range_start;
    return true;
}

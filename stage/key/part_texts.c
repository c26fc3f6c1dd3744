/* The first step of making keys: picking, from the nodes of a key's part, the texts that go into
 * keys. The function is declared in key.h. */
#include "key/key.h"

#include "config/index_type.h"
#include "document/markup.h"

/* Short of dropping marks, no form shrinks text to less than a quarter. */
Slice key_part_deciding_text(const KeyBuilder *builder, const KeyPart *part, Slice text) {
    const LookupSpec *lookup = builder->lookup;
    if (text.size / 4 <= builder->longest || part->spec->type.value != KEY_TEXT ||
        lookup->remove_marks.value)
        return text;
    if (lookup->match->compiled_search != SEARCH_LONGEST_PREFIX)
        return slice_head(text, 0);
    if (text.size <= LONG_TEXT_SIZE ||
        (part == &VECTOR_LAST(builder->parts) && lookup->match->spell_key))
        return text;
    /* Folding case can change the last character that is kept, so some more are. */
    return text_stable_head(text, 4 * (builder->longest + SLACK));
}

Slice key_part_keep_escaped(const KeyBuilder *builder, const KeyPart *part, Slice text,
                            Slice bare) {
    if (builder->side != SIDE_TABLE || part != &VECTOR_LAST(builder->parts) ||
        !lookup_has_rules(builder->lookup))
        return bare;
    size_t backslashes = 0;
    while (backslashes < bare.size && bare.data[bare.size - 1 - backslashes] == '\\')
        backslashes++;
    if (backslashes % 2)
        text_next(slice_between(bare.data, slice_end(text)), &bare.size);
    return bare;
}

/* Fills `part->ranges` with the offsets in `original` of `part->texts`, which point into
 * `composed`, the NFC form of `original`. */
static bool locate_matches(KeyBuilder *builder, KeyPart *part, Slice original, Slice composed) {
    NfcOffsets offsets = {.original = original};
    bool same = slice_equal(original, composed);
    buffer_clear(&builder->scratch);
    FOR_EACH (text, part->texts) {
        Slice bare = key_part_trim(builder, part, *text);
        size_t start = (size_t)(bare.data - composed.data), end = start + bare.size;
        if (!same) {
            start = nfc_offset_in_original(&offsets, start, &builder->scratch);
            end = nfc_offset_in_original(&offsets, end, &builder->scratch);
        }
        if (!VECTOR_ADD(part->ranges, (TextRange){start, end}))
            return false;
    }
    return !builder->scratch.failed;
}

/* A pattern sees a document's text untrimmed first, so that fixed positions stay where they are. */
static bool pick_matches(KeyBuilder *builder, KeyPart *part, Slice node, LinkContext context,
                         Error *error) {
    Slice text = node;
    if (!text_is_ascii(text)) {
        buffer_clear(&builder->scratch);
        text_add_normalised(&builder->scratch, text, FORM_NFC);
        if (!key_builder_copy_scratch(builder, &text))
            return FAIL_MEMORY(error);
    }
    Slice bare = key_part_trim(builder, part, text);
    size_t before = part->texts.count;
    /* So many keys are past the hold limit, whatever more there are. */
    size_t most =
        builder->limits ? limits_waiting_size(builder->limits) / sizeof(Slice) / 2 + 1 : SIZE_MAX;
    if (builder->side == SIDE_DOCUMENT && bare.size != text.size &&
        !pattern_match(part->pattern, text, most, &part->texts, error))
        return false;
    if (part->texts.count == before &&
        !pattern_match(part->pattern, bare, most, &part->texts, error))
        return false;
    if (part->locates_matches && !locate_matches(builder, part, node, text))
        return FAIL_MEMORY(error);
    for (size_t i = before; part->resolves && i < part->texts.count; i++) {
        bool is_inner = context.links == LINKS_WHOLE && part->texts.items[i].data > bare.data;
        LinkContext own = {.base = context.base, .links = is_inner ? LINKS_NONE : context.links};
        if (!VECTOR_ADD(part->text_contexts, own))
            return FAIL_MEMORY(error);
    }
    return true;
}

/* An attribute that is there but empty, as in href="", refers to its base. */
static bool is_empty_reference(const KeyPart *part, LinkContext context) {
    return context.is_attribute && context.base &&
           (part->spec->type.value == KEY_URL || context.links == LINKS_WHOLE);
}

/* An XML parser turns a document's line ends into LF, so a table's are turned into LF too. */
static bool normalise_line_ends(KeyBuilder *builder, const KeyPart *part, Slice *text) {
    Slice deciding = key_part_deciding_text(builder, part, *text);
    if (builder->format_1 || !memchr(deciding.data, '\r', deciding.size))
        return true;
    key_builder_note_read(builder, text->size);
    buffer_clear(&builder->scratch);
    markup_add_lines(&builder->scratch, *text);
    return key_builder_copy_scratch(builder, text);
}

static LinkContext context_of(const KeyPart *part, size_t node) {
    return part->node_contexts.count ? part->node_contexts.items[node] : (LinkContext){0};
}

static bool pick_texts(KeyBuilder *builder, KeyPart *part, Error *error) {
    part->texts.count = part->text_contexts.count = part->ranges.count = 0;
    part->is_blank = true;
    for (size_t i = 0; i < part->nodes.count; i++) {
        Slice node = part->nodes.items[i];
        LinkContext context = context_of(part, i);
        Slice bare = key_part_trim(builder, part, node);
        key_builder_note_read(builder, part->pattern ? node.size : node.size - bare.size);
        part->is_blank &= bare.size == 0;
        if (part->pattern && !text_is_unmatchable(node)) {
            if (!pick_matches(builder, part, node, context, error))
                return false;
            continue;
        }
        if (bare.size == 0 && !is_empty_reference(part, context))
            continue;
        if (!VECTOR_ADD(part->texts, bare) ||
            (part->resolves && !VECTOR_ADD(part->text_contexts, context)))
            return FAIL_MEMORY(error);
    }
    FOR_EACH (text, part->texts)
        if (!normalise_line_ends(builder, part, text))
            return FAIL_MEMORY(error);
    return true;
}

bool key_part_pick_texts(KeyBuilder *builder, KeyPart *part, Error *error) {
    enum { FEW_TEXTS = 64 };
    LongText source = {0};
    if (part->nodes.count == 1 && part->nodes.items->size > LONG_TEXT_SIZE)
        source = (LongText){part->nodes.items[0], context_of(part, 0)};
    part->chosen = 0;
    if (source.text.size && long_text_equal(source, part->picked_from) &&
        part->texts.count <= FEW_TEXTS)
        return true;
    builder->remembers |= source.text.size > 0;
    part->picked_from = source;
    return pick_texts(builder, part, error);
}

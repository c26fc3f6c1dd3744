/* The first step of making keys: picking, from the nodes of a key's part, the texts that go into
 * keys. The function is declared in key.h. */
#include "key/key.h"

#include "config/index_type.h"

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
    if (builder->side == SIDE_DOCUMENT && bare.size != text.size &&
        !pattern_match(part->pattern, text, &part->texts, error))
        return false;
    if (part->texts.count == before && !pattern_match(part->pattern, bare, &part->texts, error))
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

bool key_part_pick_texts(KeyBuilder *builder, KeyPart *part, Error *error) {
    part->texts.count = part->text_contexts.count = part->ranges.count = part->chosen = 0;
    part->is_blank = true;
    for (size_t i = 0; i < part->nodes.count; i++) {
        Slice node = part->nodes.items[i];
        LinkContext context =
            part->node_contexts.count ? part->node_contexts.items[i] : (LinkContext){0};
        Slice bare = key_part_trim(builder, part, node);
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
    return true;
}

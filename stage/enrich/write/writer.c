#include "enrich/write/writer.h"

#include "base/name.h"
#include "document/markup.h"

bool writer_init(Writer *writer, const BoundLookup *bound, const RunContext *context,
                 Reader *reader, EditList *edits) {
    *writer = (Writer){.bound = bound,
                       .window = &reader->window,
                       .callbacks = &reader->push_parser.callbacks,
                       .transcoder = context->transcoder,
                       .warnings = context->warnings,
                       .edits = edits};
    writer->written_on = calloc(writer->bound->outputs.count + 1, sizeof *writer->written_on);
    return writer->written_on != NULL;
}

void writer_reset(Writer *writer) {
    memset(writer->written_on, 0, writer->bound->outputs.count * sizeof *writer->written_on);
    writer->scope_serial = 0;
    buffer_clear(&writer->scope);
    buffer_clear(&writer->scratch);
    buffer_clear(&writer->decoded);
}

void writer_free(Writer *writer) {
    free(writer->written_on);
    free(writer->order.items);
    buffer_free(&writer->scope);
    buffer_free(&writer->scratch);
    buffer_free(&writer->decoded);
    arena_free(&writer->strings);
}

ExistingPolicy bound_lookup_existing_policy(const BoundLookup *bound) {
    static const ExistingPolicy stated[] = {[EXISTING_REPLACE] = POLICY_REPLACE,
                                            [EXISTING_KEEP] = POLICY_KEEP,
                                            [EXISTING_FAIL] = POLICY_FAIL,
                                            [EXISTING_APPEND] = POLICY_APPEND};
    const LookupSpec *spec = bound->lookup->spec;
    if (spec->on_existing.given)
        return stated[spec->on_existing.value];
    return spec->write.appends && spec_writes_elements(spec) ? POLICY_APPEND : POLICY_UNSTATED;
}

static bool needs_declaration(Slice name) {
    return name_prefix(name).size && !slice_is(name_prefix(name), "xml");
}

Slice writer_uri_of(const Writer *writer, Slice name) {
    if (!needs_declaration(name))
        return SLICE("");
    Slice bound = lookup_bound_uri(writer->bound->lookup, name);
    return bound.size ? bound : scope_uri(buffer_slice(&writer->scope), name_prefix(name));
}

/* Declares a free prefix for `uri`, and leaves it in `scratch`: `wanted`, with a number if need
 * be. */
static void declare(Writer *writer, Slice wanted, Slice uri, Buffer *declarations) {
    Buffer *prefix = &writer->scratch;
    buffer_add(prefix, wanted);
    for (size_t number = 1;
         !prefix->failed && scope_uri(buffer_slice(&writer->scope), buffer_slice(prefix)).size;
         number++) {
        prefix->size = wanted.size;
        buffer_format(prefix, "%zu", number);
    }
    buffer_format(declarations, " xmlns:%s=\"", buffer_text(prefix));
    markup_escape(declarations, uri, IN_ATTRIBUTE, writer->transcoder->writable_chars);
    buffer_add_byte(declarations, '"');
    scope_bind(&writer->scope, buffer_slice(prefix), uri);
}

static bool respell(Writer *writer, Slice uri, bool is_attribute, Slice *name,
                    Buffer *declarations) {
    Buffer *spelt = &writer->scratch;
    Slice prefix;
    spelt->size = 0;
    if (scope_find_prefix(buffer_slice(&writer->scope), uri, !is_attribute, &prefix))
        buffer_add(spelt, prefix);
    else
        declare(writer, name_prefix(*name), uri, declarations);
    buffer_add(spelt, spelt->size ? SLICE(":") : SLICE(""));
    buffer_add(spelt, name_local(*name));
    *name = (Slice){arena_copy(&writer->strings, buffer_slice(spelt)), spelt->size};
    return (name->data && !writer_failed(writer)) || FAIL_MEMORY(writer->window->document->error);
}

bool writer_spell_name(Writer *writer, const Element *element, bool is_attribute, Slice *name,
                       Buffer *declarations) {
    if (needs_declaration(*name)) {
        Slice uri = writer_uri_of(writer, *name), prefix = name_prefix(*name);
        if (uri.size == 0)
            return FAIL_AT(writer, element,
                           "cannot write '%.*s': the prefix '%.*s' is not declared here; bind it "
                           "with namespace (-N)",
                           SHOWN(*name), SHOWN(prefix));
        if (!slice_equal(scope_uri(buffer_slice(&writer->scope), prefix), uri) &&
            !respell(writer, uri, is_attribute, name, declarations))
            return false;
    }
    return markup_can_spell(*name, writer->transcoder->writable_chars) ||
           FAIL_AT(writer, element,
                   "the name '%.*s' cannot be written in %s; rename it in metadataMap",
                   SHOWN(*name), writer->transcoder->name);
}

bool writer_find_attribute(const Writer *writer, const Element *element, Slice name,
                           RawAttribute *attribute) {
    for (Slice rest = writer_attributes_of(writer, element);
         markup_next_attribute(&rest, attribute);)
        if (slice_equal(attribute->name, name))
            return true;
    return false;
}

Slice writer_decode(Writer *writer, Slice raw, bool in_attribute) {
    writer->decoded.size = 0;
    text_pieces_decode(text_pieces_init(raw, in_attribute, writer->callbacks, &writer->scratch),
                       &writer->decoded);
    return buffer_slice(&writer->decoded);
}

void writer_add_quoted(Writer *writer, Slice value, char quote) {
    Buffer *text = &writer->edits->text;
    for (const char *at; quote == '\'' && (at = memchr(value.data, quote, value.size));) {
        markup_escape(text, slice_between(value.data, at), IN_ATTRIBUTE,
                      writer->transcoder->writable_chars);
        buffer_add(text, SLICE("&apos;"));
        value = slice_between(at + 1, slice_end(value));
    }
    markup_escape(text, value, IN_ATTRIBUTE, writer->transcoder->writable_chars);
}

bool writer_claim(Writer *writer, const Element *element, size_t output) {
    if (writer->written_on[output] == element->serial)
        return FAIL_AT(writer, element,
                       "two keys of this element would both write '%s'; look each up in a "
                       "component of its own, with its own metadataMap",
                       writer->bound->outputs.items[output].name.data);
    writer->written_on[output] = element->serial;
    return true;
}

static bool has_no_end_tag(const Element *element) {
    return element->end == element->tag_end;
}

size_t writer_begin_content(Writer *writer, const Element *element) {
    size_t start = writer->edits->text.size;
    if (has_no_end_tag(element))
        buffer_add_byte(&writer->edits->text, '>');
    return start;
}

void writer_end_content(Writer *writer, const Element *element, size_t start, size_t offset,
                        size_t removed) {
    if (has_no_end_tag(element)) {
        Buffer *text = &writer->edits->text;
        buffer_add(text, SLICE("</"));
        buffer_add(text,
                   (Slice){window_at(writer->window, element->start + 1), element->name_size});
        offset = element->tag_end - strlen("/>");
        removed = 1;
    }
    edit_add(writer->edits, offset, removed, start);
}

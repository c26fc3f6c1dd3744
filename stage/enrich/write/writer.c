#include "enrich/write/writer.h"

#include "base/name.h"
#include "document/html/element_names.h"
#include "enrich/write/script_guard.h"

bool writer_init(Writer *writer, const BoundLookup *bound, const RunContext *context,
                 Reader *reader, EditList *edits) {
    *writer = (Writer){.bound = bound,
                       .window = &reader->window,
                       .callbacks = &reader->push_parser.callbacks,
                       .page = &reader->html.page,
                       .transcoder = context->transcoder,
                       .warnings = context->warnings,
                       .edits = edits,
                       .selector = &reader->selector};
    FOR_EACH (output, bound->outputs)
        writer->may_write_script |= attribute_may_run(output->name);
    writer->written_on = calloc(writer->bound->outputs.count + 1, sizeof *writer->written_on);
    return writer->written_on != NULL;
}

void writer_reset(Writer *writer) {
    memset(writer->written_on, 0, writer->bound->outputs.count * sizeof *writer->written_on);
    writer->scope_serial = writer->placements.count = 0;
    buffer_clear(&writer->scope);
    buffer_clear(&writer->scratch);
    buffer_clear(&writer->decoded);
    buffer_clear(&writer->outline);
}

void writer_free(Writer *writer) {
    free(writer->written_on);
    free(writer->order.items);
    free(writer->placements.items);
    buffer_free(&writer->scope);
    buffer_free(&writer->scratch);
    buffer_free(&writer->decoded);
    buffer_free(&writer->outline);
    arena_free(&writer->strings);
}

ExistingPolicy writer_existing_policy(const Writer *writer) {
    static const ExistingPolicy stated[] = {[EXISTING_REPLACE] = POLICY_REPLACE,
                                            [EXISTING_KEEP] = POLICY_KEEP,
                                            [EXISTING_FAIL] = POLICY_FAIL,
                                            [EXISTING_APPEND] = POLICY_APPEND};
    const LookupSpec *spec = writer->bound->lookup->spec;
    if (writer->only_adds)
        return POLICY_APPEND;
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

void writer_add_declaration(const Writer *writer, Slice prefix, Slice uri, Buffer *out) {
    buffer_format(out, " xmlns%s%.*s=\"", prefix.size ? ":" : "", (int)prefix.size, prefix.data);
    markup_escape(out, uri, IN_ATTRIBUTE, writer->transcoder->writable_chars);
    buffer_add_byte(out, '"');
}

/* Declares a free prefix for `uri`, and leaves it in `scratch`: `wanted`, with a number if need
 * be. */
static void declare(Writer *writer, Slice wanted, Slice uri, Buffer *declarations) {
    Buffer *prefix = &writer->scratch;
    buffer_add(prefix, wanted);
    for (size_t number = 1;
         !prefix->failed && scope_uri(buffer_slice(&writer->scope), buffer_slice(prefix)).size;
         number = scope_next_number(number)) {
        prefix->size = wanted.size;
        buffer_format(prefix, "%zu", number);
    }
    writer_add_declaration(writer, buffer_slice(prefix), uri, declarations);
    scope_bind(&writer->scope, buffer_slice(prefix), uri);
}

static bool respell(Writer *writer, Slice uri, bool is_attribute, Slice *name,
                    Buffer *declarations) {
    Buffer *spelt = &writer->scratch;
    Slice scope = buffer_slice(&writer->scope), prefix;
    spelt->size = 0;
    /* Inside a fragment, an earlier binding in the scope may hide the one that is found. */
    if (scope_find_prefix(scope, uri, !is_attribute, &prefix) &&
        slice_equal(scope_uri(scope, prefix), uri))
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
    return writer_spell_bound_name(writer, element, is_attribute,
                                   lookup_bound_uri(writer->bound->lookup, *name), name,
                                   declarations);
}

bool writer_spell_bound_name(Writer *writer, const Element *element, bool is_attribute, Slice bound,
                             Slice *name, Buffer *declarations) {
    if (needs_declaration(*name)) {
        Slice prefix = name_prefix(*name);
        Slice uri = bound.size ? bound : scope_uri(buffer_slice(&writer->scope), prefix);
        if (uri.size == 0)
            return FAIL_AT(writer, element,
                           "cannot write '%.*s': the prefix '%.*s' is not declared here; bind it "
                           "with namespace (%s)",
                           SHOWN(*name), SHOWN(prefix), SHORT_SETTING("namespace"));
        if (!slice_equal(scope_uri(buffer_slice(&writer->scope), prefix), uri) &&
            !respell(writer, uri, is_attribute, name, declarations))
            return false;
    }
    return markup_can_spell(*name, writer->transcoder->writable_chars) ||
           FAIL_AT(writer, element, "the name '%.*s' cannot be written in %s; rename it in %s",
                   SHOWN(*name), writer->transcoder->name,
                   writer->bound->lookup->spec->fragment.nodes ? "the fragment" : "metadataMap");
}

static bool find_attribute_in(const Writer *writer, Slice rest, Slice name,
                              RawAttribute *attribute) {
    while (writer_next_attribute(writer, &rest, attribute))
        if (writer_same_name(writer, attribute->name, name))
            return true;
    return false;
}

/* Targets that are attributes of one tag come in order, so the search starts past the latest value
 * that was replaced there. In HTML a name may repeat, and only the first counts. */
bool writer_find_attribute(const Writer *writer, const Element *element, Slice name,
                           RawAttribute *attribute) {
    const Edit *latest = writer->edits->edits.count ? &VECTOR_LAST(writer->edits->edits) : NULL;
    if (latest && latest->offset > element->start &&
        latest->offset + latest->removed < element->tag_end && latest->removed >= strlen("''") &&
        !writer_is_html(writer) &&
        find_attribute_in(
            writer,
            window_between(writer->window, latest->offset + latest->removed, element->tag_end),
            name, attribute))
        return true;
    return find_attribute_in(writer, writer_attributes_of(writer, element), name, attribute);
}

TextPieces writer_pieces(Writer *writer, const Element *element, Slice raw) {
    if (!writer_is_html(writer))
        return text_pieces_init(raw, !element, writer->callbacks, &writer->scratch);
    HtmlPlace place = HTML_IN_VALUE;
    if (element) {
        unsigned traits = page_element(writer->page, element->serial)->traits;
        place = traits & (HTML_ESCAPABLE_TEXT | HTML_RAW_TEXT) ? HTML_IN_TEXT : HTML_IN_CONTENT;
    }
    return text_pieces_init_html(raw, place, &writer->scratch);
}

Slice writer_decode(Writer *writer, const Element *element, Slice raw) {
    writer->decoded.size = 0;
    text_pieces_decode(writer_pieces(writer, element, raw), &writer->decoded);
    return buffer_slice(&writer->decoded);
}

Slice writer_attribute_value(Writer *writer, const RawAttribute *attribute) {
    return writer_decode(writer, NULL, html_unquoted(attribute));
}

bool writer_check_content(Writer *writer, const Element *element, bool is_text) {
    Slice name = writer_name_of(writer, element);
    if (writer_guards_scripts(writer) && !guard_content(writer->window, element, name))
        return false;
    if (!writer_is_html(writer))
        return true;
    unsigned refusing = HTML_VOID | (is_text ? HTML_HOLDS_NO_TEXT : HTML_ESCAPABLE_TEXT);
    if (!(page_element(writer->page, element->serial)->traits & refusing))
        return true;
    return FAIL_AT(writer, element, "in HTML, '%.*s' cannot hold %s", SHOWN(name),
                   is_text ? "text" : "elements");
}

bool writer_is_asked_for(const Writer *writer, Slice name) {
    if (writer->bound->lookup->spec->write.value_attribute.text)
        return true;
    FOR_EACH (target, writer->bound->lookup->targets.targets)
        FOR_BRANCHES (branch, target->expr)
            for (const Step *step = branch->steps; step; step = step->next)
                if (step->axis == AXIS_ATTRIBUTE && slice_equal_caseless(step->name, name))
                    return true;
    return false;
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

static bool is_empty_element_tag(const Writer *writer, const Element *element) {
    if (writer_is_html(writer))
        return page_element(writer->page, element->serial)->is_self_closed;
    return element->end == element->tag_end;
}

size_t writer_begin_content(Writer *writer, const Element *element) {
    size_t start = writer->edits->text.size;
    if (is_empty_element_tag(writer, element))
        buffer_add_byte(&writer->edits->text, '>');
    return start;
}

size_t writer_end_content(Writer *writer, const Element *element, size_t start, size_t offset,
                          size_t removed) {
    if (is_empty_element_tag(writer, element)) {
        Buffer *text = &writer->edits->text;
        buffer_add(text, SLICE("</"));
        buffer_add(text, writer_name_of(writer, element));
        offset = element->tag_end - strlen("/>");
        removed = 1;
    }
    edit_add(writer->edits, offset, removed, start);
    return offset;
}

#include "pipeline/writer.h"

#include "base/name.h"
#include "xml/markup.h"

bool writer_init(Writer *writer) {
    writer->values = calloc(writer->join->outputs.count + 1, sizeof *writer->values);
    writer->written_on = calloc(writer->join->outputs.count + 1, sizeof *writer->written_on);
    return writer->values && writer->written_on;
}

void writer_reset(Writer *writer) {
    memset(writer->written_on, 0, writer->join->outputs.count * sizeof *writer->written_on);
    buffer_clear(&writer->scratch);
}

void writer_free(Writer *writer) {
    free(writer->values);
    free(writer->written_on);
    buffer_free(&writer->scratch);
}

#define FAIL_AT(writer, element, ...)                                                              \
    FAIL_DOCUMENT((writer)->window->document->error,                                               \
                  window_place((writer)->window, (element)->start), __VA_ARGS__)

static bool check_name(Writer *writer, const Element *element, const Output *output) {
    if (output->prefix_bit & ~element->prefixes)
        return FAIL_AT(writer, element, "cannot write '%s': the prefix '%.*s' is not declared here",
                       output->name.data, SHOWN(name_prefix(output->name)));
    if (!markup_can_spell(output->name, writer->codec->repertoire))
        return FAIL_AT(writer, element,
                       "the name '%s' cannot be written in %s; rename it in metadataMap",
                       output->name.data, writer->codec->name);
    return true;
}

static bool claim_names(Writer *writer, const Element *element) {
    const Join *join = writer->join;
    for (size_t i = 0; i < join->outputs.count; i++) {
        if (writer->values[i].size == 0)
            continue;
        if (writer->written_on[i] == element->serial)
            return FAIL_AT(writer, element,
                           "two keys of this element would both write '%s'; look each up in a "
                           "component of its own, with its own metadataMap",
                           join->outputs.items[i].name.data);
        writer->written_on[i] = element->serial;
        if (!check_name(writer, element, &join->outputs.items[i]))
            return false;
    }
    return true;
}

static void add_quoted(Writer *writer, Slice value) {
    Buffer *text = &writer->edits->text;
    buffer_add_byte(text, '"');
    markup_escape(text, value, IN_ATTRIBUTE, writer->codec->repertoire);
    buffer_add_byte(text, '"');
}

static void warn_if_changed(Writer *writer, const Element *element, const RawAttribute *old,
                            Slice value) {
    Lookup *lookup = writer->join->lookup;
    if (lookup->spec->on_existing.given || lookup_has_warned(lookup, ONCE_REPLACED))
        return;
    buffer_clear(&writer->scratch);
    markup_decode(&writer->scratch, (Slice){old->quoted.data + 1, old->quoted.size - 2}, true, NULL,
                  NULL);
    if (!slice_equal(buffer_slice(&writer->scratch), value) &&
        lookup_may_warn(lookup, ONCE_REPLACED))
        send_warning(writer->warnings, window_place(writer->window, element->start),
                     "replacing %.*s=%.*s with '%.*s', and any later ones likewise; onExisting "
                     "chooses replace, keep or fail",
                     SHOWN(old->name), SHOWN(old->quoted), SHOWN(value));
}

static bool meet_existing(Writer *writer, const Element *element, const RawAttribute *old,
                          Slice value) {
    OnExisting policy = writer->join->lookup->spec->on_existing.value;
    if (policy == EXISTING_FAIL)
        return FAIL_AT(writer, element,
                       "the attribute '%.*s' is there already, and onExisting is fail",
                       SHOWN(old->name));
    if (policy == EXISTING_KEEP)
        return true;
    warn_if_changed(writer, element, old, value);
    size_t start = writer->edits->text.size;
    add_quoted(writer, value);
    edit_add(writer->edits, window_offset(writer->window, old->quoted.data), old->quoted.size,
             start);
    return true;
}

/* Deals with the values whose attributes the tag has already, and empties them. */
static bool write_over_existing(Writer *writer, const Element *element, size_t name_end) {
    const Join *join = writer->join;
    Slice rest = window_between(writer->window, name_end, element->tag_end);
    for (RawAttribute old; markup_next_attribute(&rest, &old);)
        for (size_t i = 0; i < join->outputs.count; i++) {
            if (!slice_equal(join->outputs.items[i].name, old.name) || writer->values[i].size == 0)
                continue;
            if (!meet_existing(writer, element, &old, writer->values[i]))
                return false;
            writer->values[i].size = 0;
        }
    return true;
}

bool write_attributes(Writer *writer, const Element *element) {
    size_t name_end = element->start + 1 + element->name_size;
    if (!claim_names(writer, element) || !write_over_existing(writer, element, name_end))
        return false;
    Buffer *text = &writer->edits->text;
    size_t start = text->size;
    for (size_t i = 0; i < writer->join->outputs.count; i++) {
        if (writer->values[i].size == 0)
            continue;
        buffer_add_byte(text, ' ');
        buffer_add(text, writer->join->outputs.items[i].name);
        buffer_add_byte(text, '=');
        add_quoted(writer, writer->values[i]);
    }
    if (text->size > start)
        edit_add(writer->edits, name_end, 0, start);
    return true;
}

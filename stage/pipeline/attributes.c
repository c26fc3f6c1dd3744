/* Writing values as attributes, or in place of a target's text or of its key attribute's value. */
#include "pipeline/writer.h"
#include "xml/markup.h"

static size_t name_end(const Element *element) {
    return element->start + 1 + element->name_size;
}

static void replace_value(Writer *writer, const RawAttribute *old, Slice value) {
    Buffer *text = &writer->edits->text;
    size_t start = text->size;
    buffer_add_byte(text, '"');
    markup_escape(text, value, IN_ATTRIBUTE, writer->codec->repertoire);
    buffer_add_byte(text, '"');
    edit_add(writer->edits, window_offset(writer->window, old->quoted.data), old->quoted.size,
             start);
}

static void warn_if_changed(Writer *writer, const Element *element, const RawAttribute *old,
                            Slice value) {
    Lookup *lookup = writer->join->lookup;
    if (lookup->spec->on_existing.given || lookup_has_warned(lookup, ONCE_REPLACED))
        return;
    buffer_clear(&writer->scratch);
    markup_decode(&writer->scratch, markup_unquoted(old), true, NULL, NULL);
    if (!slice_equal(buffer_slice(&writer->scratch), value) &&
        lookup_may_warn(lookup, ONCE_REPLACED))
        send_warning(writer->warnings, window_place(writer->window, element->start),
                     "replacing %.*s=%.*s with '%.*s', and any later ones likewise; onExisting "
                     "chooses replace, keep or fail",
                     SHOWN(old->name), SHOWN(old->quoted), SHOWN(value));
}

static bool meet_existing(Writer *writer, const Element *element, const RawAttribute *old,
                          Slice value) {
    size_t policy = writer->join->lookup->spec->on_existing.value;
    if (policy == EXISTING_FAIL)
        return FAIL_AT(writer, element,
                       "the attribute '%.*s' is there already, and onExisting is fail",
                       SHOWN(old->name));
    if (policy == EXISTING_REPLACE) {
        warn_if_changed(writer, element, old, value);
        replace_value(writer, old, value);
    }
    return true;
}

/* Deals with the values whose attributes the tag has already, and empties them. */
static bool write_over_existing(Writer *writer, const Element *element, Slice *values) {
    const Join *join = writer->join;
    Slice rest = window_between(writer->window, name_end(element), element->tag_end);
    for (RawAttribute old; markup_next_attribute(&rest, &old);)
        for (size_t i = 0; i < join->outputs.count; i++) {
            if (!slice_equal(join->outputs.items[i].name, old.name) || values[i].size == 0)
                continue;
            if (!meet_existing(writer, element, &old, values[i]))
                return false;
            values[i].size = 0;
        }
    return true;
}

static bool check_names(Writer *writer, const Element *element, const Slice *values) {
    const Output *outputs = writer->join->outputs.items;
    for (size_t i = 0; i < writer->join->outputs.count; i++)
        if (values[i].size &&
            !(writer_claim(writer, element, i) &&
              writer_check_name(writer, element, outputs[i].name, outputs[i].prefix_bit)))
            return false;
    return true;
}

bool write_attributes(Writer *writer, const Element *element, Answer *answer) {
    answer_flatten(answer);
    const Output *outputs = writer->join->outputs.items;
    Slice *values = answer->values.items;
    if ((writer->join->may_clash || writer->codec->repertoire) &&
        !check_names(writer, element, values))
        return false;
    if (element->tag_end - name_end(element) > strlen("/>") &&
        !write_over_existing(writer, element, values))
        return false;
    size_t start = writer->edits->text.size;
    for (size_t i = 0; i < answer->values.count; i++)
        if (values[i].size)
            writer_add_attribute(writer, outputs[i].name, values[i]);
    if (writer->edits->text.size > start)
        edit_add(writer->edits, name_end(element), 0, start);
    return true;
}

/* The attribute is not in the tag if it is a default from the DTD. */
static void set_attribute(Writer *writer, const Element *element, Slice name, Slice value) {
    Slice rest = window_between(writer->window, name_end(element), element->tag_end);
    for (RawAttribute old; markup_next_attribute(&rest, &old);)
        if (slice_equal(old.name, name)) {
            replace_value(writer, &old, value);
            return;
        }
    size_t start = writer->edits->text.size;
    writer_add_attribute(writer, name, value);
    edit_add(writer->edits, name_end(element), 0, start);
}

bool write_text(Writer *writer, const Element *element, Slice key_attribute, Answer *answer) {
    answer_flatten(answer);
    Slice value = answer->values.items[0];
    if (value.size && key_attribute.size) {
        set_attribute(writer, element, key_attribute, value);
    } else if (value.size) {
        size_t start = writer_begin_content(writer, element);
        markup_escape(&writer->edits->text, value, IN_TEXT, writer->codec->repertoire);
        writer_end_content(writer, element, start, element->tag_end,
                           element->end_tag - element->tag_end);
    }
    return true;
}

/* Writing values as attributes, or in place of a target's text or of its key attribute's value. */
#include "base/name.h"
#include "base/text.h"
#include "enrich/write/script_guard.h"
#include "enrich/write/writer.h"

static size_t name_end(const Element *element) {
    return element->start + 1 + element->name_size;
}

/* Puts the edits' text from `start` on in place of the old value and its quotes. */
static void replace_quoted(Writer *writer, const RawAttribute *old, size_t start) {
    edit_add(writer->edits, window_offset(writer->window, old->quoted.data), old->quoted.size,
             start);
}

static void replace_value(Writer *writer, const RawAttribute *old, Slice value) {
    Buffer *text = &writer->edits->text;
    size_t start = text->size;
    bool has_equals = old->quoted.data != slice_end(old->name);
    buffer_add_text(text, has_equals ? "\"" : "=\"");
    writer_add_quoted(writer, value, '"');
    buffer_add_byte(text, '"');
    replace_quoted(writer, old, start);
}

/* The white space in front of the attribute goes with it, unless HTML needs that to part what is
 * left, as in <a b=1 c="2"/>. */
static void remove_attribute(Writer *writer, const RawAttribute *old) {
    const char *start = old->name.data, *end = slice_end(old->quoted);
    bool keeps_space = writer_is_html(writer) && *end != '>' && !is_html_space(*end);
    while (!keeps_space && is_xml_space(start[-1]))
        start--;
    edit_add(writer->edits, window_offset(writer->window, start), (size_t)(end - start),
             writer->edits->text.size);
}

/* An HTML tag can repeat a name, and the next would then stand in for the one that is removed. */
static void remove_all_named(Writer *writer, const Element *element, Slice name) {
    Slice rest = writer_attributes_of(writer, element);
    for (RawAttribute old; writer_next_attribute(writer, &rest, &old);)
        if (writer_same_name(writer, old.name, name))
            remove_attribute(writer, &old);
}

/* Whether `items` stands in `list` with a separator or an end on either side. */
static bool list_holds(Slice list, Slice items, Slice separator) {
    for (Slice rest = list;;) {
        if (slice_starts(rest, items) &&
            (rest.size == items.size || slice_starts(slice_from(rest, items.size), separator)))
            return true;
        const char *next = slice_find(rest, separator);
        if (!next || rest.size == 0)
            return false;
        rest = slice_between(next + larger(separator.size, 1), slice_end(rest));
    }
}

/* Whether HTML can have text follow the old value's bytes in their quotes. After "R&reg", a ; could
 * not.
 */
static bool can_extend(const RawAttribute *old) {
    Slice raw = html_unquoted(old);
    const char *ampersand = memrchr(raw.data, '&', raw.size);
    return html_has_quotes(old) &&
           (!ampersand || memchr(ampersand, ';', (size_t)(slice_end(raw) - ampersand)));
}

static void append_value(Writer *writer, const RawAttribute *old, Slice old_value, Slice value) {
    Slice separator = bound_lookup_value_separator(writer->bound);
    if (list_holds(old_value, value, separator))
        return;
    Buffer *text = &writer->edits->text;
    size_t start = text->size;
    char quote = (char)(html_has_quotes(old) ? *old->quoted.data : '"');
    buffer_add_byte(text, quote);
    if (!writer_is_html(writer) || can_extend(old))
        buffer_add(text, html_unquoted(old));
    else
        writer_add_quoted(writer, old_value, quote);
    size_t joint = text->size;
    writer_add_quoted(writer, separator, quote);
    writer_add_quoted(writer, value, quote);
    if (writer->callbacks->forgiven)
        untidy_keep_bare(text, start, joint);
    buffer_add_byte(text, quote);
    replace_quoted(writer, old, start);
}

/* Without onExisting, only a column that the user chose may replace a value. */
static bool allow_replacing(Writer *writer, const Element *element, const OutputColumn *output,
                            const RawAttribute *old, Slice value) {
    if (!output->chosen)
        return FAIL_AT(writer, element,
                       "the column '%.*s' would overwrite %.*s=%.*s with '%.*s'; set onExisting to "
                       "replace, keep or append, or choose the columns in valueMap (%s)",
                       SHOWN(output->name), SHOWN(old->name), SHOWN(old->quoted), SHOWN(value),
                       SHORT_SETTING("values"));
    if (writer_may_warn(writer, ONCE_REPLACED))
        send_warning(writer->warnings, window_place(writer->window, element->start),
                     "replacing %.*s=%.*s with '%.*s', and any later ones likewise; onExisting "
                     "chooses replace, keep, append or fail",
                     SHOWN(old->name), SHOWN(old->quoted), SHOWN(value));
    return true;
}

static bool apply_policy(Writer *writer, const Element *element, size_t output,
                         const RawAttribute *old, Slice value) {
    ExistingPolicy policy = writer_existing_policy(writer);
    if (value.size == 0) {
        if (policy != POLICY_REPLACE || is_no_value(value))
            return true;
        remove_all_named(writer, element, old->name);
        return writer_claim(writer, element, output);
    }
    if (policy == POLICY_FAIL)
        return FAIL_AT(writer, element,
                       "the attribute '%.*s' is there already, and onExisting is fail",
                       SHOWN(old->name));
    Slice old_value = writer_attribute_value(writer, old);
    if (policy == POLICY_KEEP || slice_equal(old_value, value))
        return true;
    bool is_blank = text_trim(old_value).size == 0;
    if (policy == POLICY_APPEND && !is_blank) {
        if (writer_guards_scripts(writer) &&
            !guard_attribute(writer->window, element, old->name, true, old_value))
            return false;
        append_value(writer, old, old_value, value);
        return true;
    }
    if (policy == POLICY_UNSTATED && !is_blank &&
        !allow_replacing(writer, element, &writer->bound->outputs.items[output], old, value))
        return false;
    replace_value(writer, old, value);
    return true;
}

/* Whether a name that is written and one in the document are one attribute. */
static bool is_same_attribute(const Writer *writer, Slice written, Slice found) {
    Slice uri = writer_uri_of(writer, written);
    if (uri.size == 0)
        return writer_same_name(writer, written, found);
    return name_prefix(found).size && slice_equal(name_local(written), name_local(found)) &&
           slice_equal(uri, scope_uri(buffer_slice(&writer->scope), name_prefix(found)));
}

/* Applies onExisting where the tag has an output's attribute, and takes that value out of
 * `values`. */
static bool write_over_existing(Writer *writer, const Element *element, Slice *values) {
    const BoundLookup *bound = writer->bound;
    bool has_prefixes = bound->lookup->targets.prefixes.count > 0;
    Slice rest = writer_attributes_of(writer, element);
    for (RawAttribute old; writer_next_attribute(writer, &rest, &old);)
        FOR_OUTPUTS_LIKE (output, bound, old.name) {
            size_t i = (size_t)(output - bound->outputs.items);
            Slice name = output->name;
            if (has_prefixes ? !is_same_attribute(writer, name, old.name)
                             : !writer_same_name(writer, name, old.name))
                continue;
            if (!apply_policy(writer, element, i, &old, values[i]))
                return false;
            values[i] = NO_VALUE;
        }
    return true;
}

static bool check_distinct(Writer *writer, const Element *element, size_t index) {
    const OutputColumn *outputs = writer->bound->outputs.items;
    Slice name = outputs[index].name, uri = writer_uri_of(writer, name);
    if (uri.size == 0)
        return true;
    FOR_OUTPUTS_LIKE (other, writer->bound, name)
        if (other < outputs + index && slice_equal(name_local(other->name), name_local(name)) &&
            slice_equal(writer_uri_of(writer, other->name), uri))
            return FAIL_AT(writer, element,
                           "'%s' and '%s' are one attribute here, since both prefixes stand for "
                           "%.*s; rename one in metadataMap",
                           other->name.data, name.data, SHOWN(uri));
    return true;
}

static bool claim_outputs(Writer *writer, const Element *element, Slice scope,
                          const Slice *values) {
    /* An earlier key of this element may have declared a prefix on it. */
    if (writer->scope_serial != element->serial) {
        writer->scope_serial = element->serial;
        writer->scope.size = 0;
        buffer_add(&writer->scope, scope);
    }
    for (size_t i = 0; i < writer->bound->outputs.count; i++)
        if (!check_distinct(writer, element, i) ||
            (values[i].size && !writer_claim(writer, element, i)))
            return false;
    return true;
}

__attribute__((noinline)) static bool add_checked(Writer *writer, const Element *element,
                                                  Slice name, Slice value) {
    arena_empty(&writer->strings);
    if (!writer_spell_name(writer, element, true, &name, &writer->edits->text))
        return false;
    writer_add_attribute(writer, name, value);
    return true;
}

__attribute__((noinline)) static bool check_for_browsers(Writer *writer, const Element *element,
                                                         const Slice *values) {
    const BoundLookup *bound = writer->bound;
    if (bound->case_twin && writer_is_html(writer))
        return FAIL_AT(writer, element,
                       "HTML ignores case, so '%s' has the name of an earlier column; rename one "
                       "in metadataMap",
                       bound->case_twin);
    for (size_t i = 0; writer->may_write_script && i < bound->outputs.count; i++) {
        const OutputColumn *output = &bound->outputs.items[i];
        if (values[i].size &&
            !guard_attribute(writer->window, element, output->name, output->chosen, values[i]))
            return false;
    }
    return true;
}

bool write_attributes(Writer *writer, const Element *element, Slice scope, Slice *values) {
    const BoundLookup *bound = writer->bound;
    if (writer_guards_scripts(writer) && !check_for_browsers(writer, element, values))
        return false;
    bool checks_names = writer_checks_names(writer);
    if (checks_names && !claim_outputs(writer, element, scope, values))
        return false;
    if ((element->name_bits & bound->name_bits) && !write_over_existing(writer, element, values))
        return false;
    size_t start = writer->edits->text.size;
    for (size_t i = 0; i < bound->outputs.count; i++) {
        if (values[i].size == 0)
            continue;
        if (!checks_names)
            writer_add_attribute(writer, bound->outputs.items[i].name, values[i]);
        else if (!add_checked(writer, element, bound->outputs.items[i].name, values[i]))
            return false;
    }
    if (writer->edits->text.size > start)
        edit_add(writer->edits, name_end(element), 0, start);
    return true;
}

void write_new_attributes(Writer *writer, const Element *element, const Row *row) {
    size_t start = writer->edits->text.size;
    Slice value = row_key(row);
    FOR_EACH (output, writer->bound->outputs)
        if ((value = field_at(slice_end(value))).size)
            writer_add_attribute(writer, output->name, value);
    if (writer->edits->text.size > start)
        edit_add(writer->edits, name_end(element), 0, start);
}

/* The attribute is not in the tag if it is a default from the DTD. */
static void set_attribute(Writer *writer, const Element *element, Slice name, Slice value) {
    RawAttribute old;
    if (writer_find_attribute(writer, element, name, &old)) {
        replace_value(writer, &old, value);
        return;
    }
    Buffer *text = &writer->edits->text;
    size_t start = text->size;
    buffer_add_byte(text, ' ');
    buffer_add(text, name);
    buffer_add(text, SLICE("=\""));
    writer_add_quoted(writer, value, '"');
    buffer_add_byte(text, '"');
    edit_add(writer->edits, name_end(element), 0, start);
}

bool write_text(Writer *writer, const Element *element, Slice attribute, Slice value) {
    if (is_no_value(value))
        return true;
    if (attribute.size) {
        if (writer_guards_scripts(writer) &&
            !guard_attribute(writer->window, element, attribute,
                             writer_is_asked_for(writer, attribute), value))
            return false;
        set_attribute(writer, element, attribute, value);
        return true;
    }
    Slice content = writer_content_of(writer, element);
    if (value.size + content.size == 0)
        return true;
    if (!writer_check_content(writer, element, true))
        return false;
    size_t start = writer_begin_content(writer, element);
    markup_escape(&writer->edits->text, value, IN_TEXT, writer->transcoder->writable_chars);
    writer_end_content(writer, element, start, element->tag_end, content.size);
    return true;
}

/* Writes values as elements, inside a target or after it, and applies onExisting to the elements
 * that are there already. */
#include "base/name.h"
#include "base/text.h"
#include "document/html/element_names.h"
#include "enrich/write/insertion.h"
#include "enrich/write/script_guard.h"

/* One target's elements being written. */
typedef struct {
    Writer *writer;
    const WriteSpec *spec;
    const Element *target;
    Slice scope;
    TargetValues rows; /* a value is emptied once it has its element */
} ElementWrite;

/* Whether all outputs have elements of one form. Those then count as the first output's. */
static bool outputs_look_alike(const WriteSpec *spec) {
    return spec->element.text && !spec->name_attribute.text;
}

/* ---- New elements ---- */

static bool spell(const ElementWrite *write, bool is_attribute, Slice *name, Buffer *declarations) {
    return name->size == 0 ||
           writer_spell_name(write->writer, write->target, is_attribute, name, declarations);
}

static Slice text_of(Setting setting) {
    return slice_of(setting.text ? setting.text : "");
}

/* Fails unless a browser would show `value` in an element called `name`, as text. */
static bool check_new_element(const ElementWrite *write, Slice name, Slice value) {
    Writer *writer = write->writer;
    Slice attribute = text_of(write->spec->value_attribute);
    if (attribute.size && !guard_attribute(writer->window, write->target, attribute, true, value))
        return false;
    if (attribute.size && write->spec->element.text)
        return true;
    if (!guard_content(writer->window, write->target, name))
        return false;
    if (attribute.size || !writer_is_html(writer) ||
        !(html_traits(name) & (HTML_VOID | HTML_HOLDS_NO_TEXT)))
        return true;
    return FAIL_AT(writer, write->target,
                   "in HTML, '%.*s' cannot hold text; rename it in metadataMap, or set "
                   "valueAttribute",
                   SHOWN(name));
}

static bool add_element(const ElementWrite *write, Insertion *insertion, const OutputColumn *output,
                        Slice value) {
    Writer *writer = write->writer;
    Buffer *text = &writer->edits->text, *declarations = &writer->decoded;
    Slice name = write->spec->element.text ? text_of(write->spec->element) : output->name;
    Slice name_attribute = text_of(write->spec->name_attribute);
    Slice value_attribute = text_of(write->spec->value_attribute);
    writer->scope.size = declarations->size = 0;
    buffer_add(&writer->scope, write->scope);
    if (!spell(write, false, &name, declarations) ||
        !spell(write, true, &name_attribute, declarations) ||
        !spell(write, true, &value_attribute, declarations))
        return false;
    if (name_attribute.size && slice_equal(name_attribute, value_attribute))
        return FAIL_AT(writer, write->target,
                       "nameAttribute and valueAttribute are both '%.*s' here",
                       SHOWN(name_attribute));
    if (writer_guards_scripts(writer) && !check_new_element(write, name, value))
        return false;
    insertion_add_element(writer, insertion);
    buffer_add_byte(text, '<');
    buffer_add(text, name);
    buffer_add(text, buffer_slice(declarations));
    if (name_attribute.size)
        writer_add_attribute(writer, name_attribute, output->name);
    if (value_attribute.size)
        writer_add_attribute(writer, value_attribute, value);
    if (value_attribute.size && (!writer_is_html(writer) || (html_traits(name) & HTML_VOID))) {
        buffer_add(text, SLICE("/>"));
        return true;
    }
    buffer_add_byte(text, '>');
    if (!value_attribute.size)
        markup_escape(text, value, IN_TEXT, writer->transcoder->writable_chars);
    buffer_add(text, SLICE("</"));
    buffer_add(text, name);
    buffer_add_byte(text, '>');
    return true;
}

/* Completes `insertion` with an element for each filled value from `first` on, `step` apart, and
 * empties those values. */
static bool add_elements(const ElementWrite *write, Insertion *insertion, size_t first,
                         size_t step) {
    const BoundLookup *bound = write->writer->bound;
    for (size_t i = first; i < write->rows.count; i += step) {
        Slice *value = &write->rows.values[i];
        if (value->size &&
            !add_element(write, insertion, &bound->outputs.items[i % bound->outputs.count], *value))
            return false;
        value->size = 0;
    }
    insertion_end(write->writer, insertion);
    return true;
}

/* ---- Existing elements ---- */

/* The existing elements of one output, and that output's values among the rows. */
typedef struct {
    Neighbour *neighbours;
    size_t count;
    size_t first, step; /* the index of the first value, and the distance to each next */
} OutputElements;

/* The index of the output's first filled value from `at` on; past the rows if there is none. */
static size_t next_filled(const ElementWrite *write, const OutputElements *group, size_t at) {
    while (at < write->rows.count && write->rows.values[at].size == 0)
        at += group->step;
    return at;
}

/* The valueAttribute as an existing element spells it, which may be with another prefix. */
static Slice value_attribute_of(const ElementWrite *write, const Element *element) {
    Slice name = text_of(write->spec->value_attribute);
    Slice rest = writer_attributes_of(write->writer, element);
    for (RawAttribute old;
         name_prefix(name).size && writer_next_attribute(write->writer, &rest, &old);)
        if (name_prefix(old.name).size && !is_declaration(old.name) &&
            slice_equal(name_local(old.name), name_local(name)))
            return old.name;
    return name;
}

static bool read_value(const ElementWrite *write, Neighbour *neighbour) {
    Writer *writer = write->writer;
    const Element *element = &neighbour->existing->element;
    /* No table has this value, so an element that holds others never equals one. */
    Slice value = SLICE(UNKNOWN_TEXT);
    RawAttribute old;
    if (write->spec->value_attribute.text)
        value = writer_find_attribute(writer, element, value_attribute_of(write, element), &old)
                    ? writer_attribute_value(writer, &old)
                    : SLICE("");
    else if (!element->has_children)
        value = writer_decode(writer, element, writer_content_of(writer, element));
    if (writer->bound->lookup->spec->trim.value)
        value = text_trim(value);
    neighbour->value = (Slice){arena_copy(&writer->strings, value), value.size};
    return neighbour->value.data || FAIL_MEMORY(writer->window->document->error);
}

static bool fail_has_children(const ElementWrite *write, const Element *element) {
    return FAIL_AT(write->writer, element,
                   "onExisting replace would remove the child elements of this '%.*s'",
                   SHOWN(writer_name_of(write->writer, element)));
}

static bool set_value(const ElementWrite *write, const Neighbour *neighbour, Slice *value) {
    const Element *element = &neighbour->existing->element;
    Slice attribute = value_attribute_of(write, element);
    if (element->has_children && attribute.size == 0)
        return fail_has_children(write, element);
    if (!slice_equal(neighbour->value, *value) &&
        !write_text(write->writer, element, attribute, *value))
        return false;
    value->size = 0;
    return true;
}

static bool has_any_value(const ElementWrite *write, const OutputElements *group) {
    for (size_t i = group->first; i < write->rows.count; i += group->step)
        if (!is_no_value(write->rows.values[i]))
            return true;
    return false;
}

/* The existing elements take the values in turn. Spare elements are removed, and spare values are
 * added after the last element. */
static bool replace_existing(const ElementWrite *write, const OutputElements *group) {
    if (!has_any_value(write, group))
        return true;
    size_t at = group->first;
    for (size_t i = 0; i < group->count; i++) {
        const Element *element = &group->neighbours[i].existing->element;
        at = next_filled(write, group, at);
        if (at < write->rows.count) {
            if (!set_value(write, &group->neighbours[i], &write->rows.values[at]))
                return false;
        } else if (element->has_children) {
            return fail_has_children(write, element);
        } else {
            element_remove(write->writer, element);
        }
    }
    Insertion insertion = insertion_begin_after(
        write->writer, &group->neighbours[group->count - 1].existing->element);
    return add_elements(write, &insertion, at, group->step);
}

static int by_value(const void *left, const void *right) {
    return slice_compare(((const Neighbour *)left)->value, ((const Neighbour *)right)->value);
}

static int by_output_and_place(const void *left, const void *right) {
    const ExistingElement *a = ((const Neighbour *)left)->existing;
    const ExistingElement *b = ((const Neighbour *)right)->existing;
    if (a->output != b->output)
        return a->output < b->output ? -1 : 1;
    return (a->element.start > b->element.start) - (a->element.start < b->element.start);
}

/* Empties the values that an element has already, and notes those elements as matched. */
static void match_values(const ElementWrite *write, const OutputElements *group) {
    Neighbour *all = group->neighbours;
    qsort(all, group->count, sizeof *all, by_value);
    for (size_t i = group->first; (i = next_filled(write, group, i)) < write->rows.count;
         i += group->step) {
        Neighbour wanted = {.value = write->rows.values[i]};
        Neighbour *equal = bsearch(&wanted, all, group->count, sizeof *all, by_value);
        if (equal) {
            equal->matched = true;
            write->rows.values[i].size = 0;
        }
    }
    for (size_t i = 1; i < group->count; i++)
        all[i].matched |= all[i - 1].matched && by_value(&all[i - 1], &all[i]) == 0;
    for (size_t i = group->count - 1; i > 0; i--)
        all[i - 1].matched |= all[i].matched && by_value(&all[i - 1], &all[i]) == 0;
    qsort(all, group->count, sizeof *all, by_output_and_place);
}

/* Whether an existing element has no value, and no attribute that could stand for one. */
static bool is_placeholder(const ElementWrite *write, const Neighbour *neighbour) {
    Slice rest = writer_attributes_of(write->writer, &neighbour->existing->element);
    Slice name = name_local(text_of(write->spec->name_attribute));
    Slice value = name_local(text_of(write->spec->value_attribute));
    for (RawAttribute old; writer_next_attribute(write->writer, &rest, &old);)
        if (!is_declaration(old.name) &&
            !writer_same_name(write->writer, name_local(old.name), name) &&
            !writer_same_name(write->writer, name_local(old.name), value))
            return false;
    return text_trim(neighbour->value).size == 0;
}

/* Without onExisting, an empty element is filled, and one with another value needs a choice. */
static bool fill_or_refuse(const ElementWrite *write, const OutputElements *group, Slice example) {
    size_t at = group->first;
    for (const Neighbour *neighbour = group->neighbours;
         neighbour < group->neighbours + group->count; neighbour++) {
        const Element *element = &neighbour->existing->element;
        if (neighbour->matched)
            continue;
        if (!is_placeholder(write, neighbour))
            return FAIL_AT(write->writer, element,
                           "this '%.*s' is there already, with another value than '%.*s'; set "
                           "onExisting to replace, keep or append",
                           SHOWN(writer_name_of(write->writer, element)), SHOWN(example));
        at = next_filled(write, group, at);
        if (at < write->rows.count && !set_value(write, neighbour, &write->rows.values[at]))
            return false;
    }
    return true;
}

static bool apply_policy(const ElementWrite *write, const OutputElements *group) {
    ExistingPolicy policy = writer_existing_policy(write->writer);
    if (policy == POLICY_REPLACE)
        return replace_existing(write, group);
    size_t first = next_filled(write, group, group->first);
    if (first >= write->rows.count)
        return true;
    const Element *element = &group->neighbours->existing->element;
    if (policy == POLICY_FAIL)
        return FAIL_AT(write->writer, element,
                       "the element '%.*s' is there already, and onExisting is fail",
                       SHOWN(writer_name_of(write->writer, element)));
    if (policy == POLICY_KEEP) {
        for (size_t i = first; i < write->rows.count; i += group->step)
            write->rows.values[i].size = 0;
        return true;
    }
    Slice example = write->rows.values[first];
    match_values(write, group);
    return policy == POLICY_APPEND || fill_or_refuse(write, group, example);
}

static bool apply_policy_to_all(const ElementWrite *write, NeighbourList *neighbours) {
    FOR_EACH (neighbour, *neighbours)
        if (!read_value(write, neighbour))
            return false;
    Neighbour *all = neighbours->items;
    if (neighbours->count > 1)
        qsort(all, neighbours->count, sizeof *all, by_output_and_place);
    size_t step = outputs_look_alike(write->spec) ? 1 : write->writer->bound->outputs.count;
    for (size_t start = 0, end = 0; start < neighbours->count; start = end) {
        size_t output = all[start].existing->output;
        while (end < neighbours->count && all[end].existing->output == output)
            end++;
        OutputElements group = {
            .neighbours = all + start, .count = end - start, .first = output, .step = step};
        if (!apply_policy(write, &group))
            return false;
    }
    return true;
}

static bool has_filled_value(TargetValues rows) {
    for (size_t i = 0; i < rows.count; i++)
        if (rows.values[i].size)
            return true;
    return false;
}

bool write_elements(Writer *writer, const Element *element, Slice scope, TargetValues rows,
                    NeighbourList *neighbours) {
    if (writer->bound->lookup->spec->fragment.nodes)
        return write_fragment(writer, element, scope, rows, neighbours);
    ElementWrite write = {.writer = writer,
                          .spec = &writer->bound->lookup->spec->write,
                          .target = element,
                          .scope = scope,
                          .rows = rows};
    bool may_remove = neighbours->count && writer_existing_policy(writer) == POLICY_REPLACE;
    if (!may_remove && !has_filled_value(rows))
        return true;
    arena_empty(&writer->strings);
    if (!writer_claim(writer, element, 0) || !apply_policy_to_all(&write, neighbours))
        return false;
    if (!has_filled_value(rows))
        return true;
    Insertion insertion;
    return insertion_begin(writer, element, &insertion) && add_elements(&write, &insertion, 0, 1);
}

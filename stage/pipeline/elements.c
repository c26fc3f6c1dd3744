/* Writing values as elements, inside a target or after it, unless they stand there already. */
#include "base/text.h"
#include "config/check.h"
#include "pipeline/writer.h"
#include "xml/markup.h"

/* How much may lie between a target and its siblings from an earlier run: other stages' siblings.
 */
enum { FOREIGN_BYTES = 1 << 18 };

static const WriteSpec *shape_of(const Writer *writer) {
    return &writer->join->lookup->spec->write;
}

static bool check_setting(Writer *writer, const Element *element, Setting name) {
    return !name.text ||
           writer_check_name(writer, element, slice_of(name.text),
                             lookup_prefix_bit(writer->join->lookup, slice_of(name.text)));
}

static bool check_names(Writer *writer, const Element *element, const Output *output) {
    const WriteSpec *shape = shape_of(writer);
    return (shape->element.text
                ? check_setting(writer, element, shape->element)
                : writer_check_name(writer, element, output->name, output->prefix_bit)) &&
           check_setting(writer, element, shape->name_attribute) &&
           check_setting(writer, element, shape->value_attribute);
}

static void add_element(Writer *writer, const Output *output, Slice value) {
    const WriteSpec *shape = shape_of(writer);
    Buffer *text = &writer->edits->text;
    Slice name = shape->element.text ? slice_of(shape->element.text) : output->name;
    buffer_add_byte(text, '<');
    buffer_add(text, name);
    if (shape->name_attribute.text)
        writer_add_attribute(writer, slice_of(shape->name_attribute.text), output->name);
    if (shape->value_attribute.text) {
        writer_add_attribute(writer, slice_of(shape->value_attribute.text), value);
        buffer_add(text, SLICE("/>"));
        return;
    }
    buffer_add_byte(text, '>');
    markup_escape(text, value, IN_TEXT, writer->codec->repertoire);
    buffer_add(text, SLICE("</"));
    buffer_add(text, name);
    buffer_add_byte(text, '>');
}

/* Adds the answer's elements that are not among those standing. */
static bool add_elements(Writer *writer, const Element *element, const Answer *answer) {
    Buffer *text = &writer->edits->text;
    const Slices *standing = &writer->standing;
    if (standing->count > 1)
        qsort(standing->items, standing->count, sizeof(Slice), slices_in_order);
    bool claimed = false;
    for (size_t i = 0; i < answer->values.count; i++) {
        const Output *output = &writer->join->outputs.items[i % writer->join->outputs.count];
        if (answer->values.items[i].size == 0)
            continue;
        if (!(claimed || writer_claim(writer, element, 0)) || !check_names(writer, element, output))
            return false;
        claimed = true;
        size_t start = text->size;
        add_element(writer, output, answer->values.items[i]);
        Slice added = buffer_part(text, start, text->size - start);
        if (standing->count &&
            bsearch(&added, standing->items, standing->count, sizeof added, slices_in_order))
            text->size = start;
    }
    return true;
}

/* Whether the join writes elements called `name`. */
static bool is_own_name(const Writer *writer, Slice name) {
    if (shape_of(writer)->element.text)
        return slice_is(name, shape_of(writer)->element.text);
    FOR_EACH (output, writer->join->outputs)
        if (slice_equal(output->name, name))
            return true;
    return false;
}

static void note_standing(Writer *writer, Slice element) {
    if (is_own_name(writer, markup_name(element)) && !VECTOR_ADD(writer->standing, element))
        writer->edits->text.failed = true;
}

static bool is_listed(const char *names, Slice name) {
    for (Slice list = slice_of(names ? names : ""); list.size;)
        if (slice_equal(take_listed_name(&list), name))
            return true;
    return false;
}

static bool is_element(TokenKind kind) {
    return kind == TOKEN_OPEN || kind == TOKEN_EMPTY;
}

bool write_children(Writer *writer, const Element *element, const Answer *answer) {
    size_t offset = element->end_tag;
    Slice rest = window_between(writer->window, element->tag_end, larger(offset, element->tag_end)),
          node;
    writer->standing.count = 0;
    for (TokenKind kind; (kind = markup_next_node(&rest, &node)) != TOKEN_NONE;) {
        if (!is_element(kind))
            continue;
        note_standing(writer, node);
        if (is_listed(shape_of(writer)->before.text, markup_name(node)))
            offset = smaller(offset, window_offset(writer->window, node.data));
    }
    Buffer *text = &writer->edits->text;
    size_t start = writer_begin_content(writer, element), opened = text->size;
    if (!add_elements(writer, element, answer))
        return false;
    if (text->size > opened)
        writer_end_content(writer, element, start, offset, 0);
    else
        text->size = start;
    return true;
}

/* Sets `run` to the elements without child elements, and the white space, that follow `element`.
 * False if more of the document is needed to tell where that ends. */
static bool find_run(const Writer *writer, const Element *element, Horizon horizon, Slice *run) {
    Slice rest = window_between(writer->window, element->end, larger(horizon.offset, element->end)),
          token;
    *run = slice_head(rest, 0);
    bool own = false, inside = false;
    for (size_t foreign = 0;;) {
        TokenKind kind = markup_next_token(&rest, &token);
        if (kind == TOKEN_NONE)
            return horizon.at_target;
        if (is_element(kind) && inside)
            return true;
        if (!inside && !is_element(kind) && (kind != TOKEN_TEXT || text_trim(token).size))
            return true;
        own = inside ? own : is_element(kind) && is_own_name(writer, markup_name(token));
        if (!own && (foreign += token.size) > FOREIGN_BYTES)
            return true;
        inside = kind == TOKEN_OPEN || (inside && kind != TOKEN_CLOSE);
        if (!inside)
            *run = slice_between(run->data, rest.data);
    }
}

bool siblings_are_known(const Writer *writer, const Element *element, Horizon horizon) {
    Slice run;
    return element->in_entity || element->serial == 1 || find_run(writer, element, horizon, &run);
}

bool write_siblings(Writer *writer, const Element *element, const Answer *answer, Horizon horizon) {
    Slice run = SLICE(""), node;
    if (element->serial != 1)
        find_run(writer, element, horizon, &run);
    writer->standing.count = 0;
    for (TokenKind kind; (kind = markup_next_node(&run, &node)) != TOKEN_NONE;)
        if (is_element(kind))
            note_standing(writer, node);
    size_t start = writer->edits->text.size;
    if (!add_elements(writer, element, answer))
        return false;
    if (writer->edits->text.size == start)
        return true;
    edit_add(writer->edits, element->end, 0, start);
    return element->serial != 1 ||
           FAIL_AT(writer, element,
                   "the root element cannot have siblings; set writeAs to children");
}

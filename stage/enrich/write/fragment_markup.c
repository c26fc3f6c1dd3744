#include "enrich/write/fragment_markup.h"

#include "base/name.h"
#include "base/text.h"
#include "config/template.h"
#include "document/html/element_names.h"
#include "enrich/write/script_guard.h"

static bool ends_with_cell(const Template *template) {
    while (template->next)
        template = template->next;
    return template->text.size == 0;
}

/* Fills in the node's template, in the writer's `decoded`. False if all of its cells are empty. */
static bool fill(const FragmentRow *row, const FragmentNode *node, Slice *text) {
    Writer *writer = row->writer;
    writer->decoded.size = 0;
    bool has_value =
        template_fill(node->text, row->values, writer->bound->fragment_outputs, &writer->decoded);
    *text = buffer_slice(&writer->decoded);
    return has_value;
}

/* Like fill, for all of an attribute's or an element's value. That loses the space which an empty
 * cell leaves at either end, but not the space that the template itself starts or ends with. */
static bool fill_value(const FragmentRow *row, const FragmentNode *node, Slice *value) {
    if (!fill(row, node, value))
        return false;
    if (node->is_fixed || !row->writer->bound->lookup->spec->trim.value)
        return true;
    Slice trimmed = text_trim(*value);
    *value = slice_between(node->text->text.size ? value->data : trimmed.data,
                           slice_end(ends_with_cell(node->text) ? trimmed : *value));
    return true;
}

static void add_text(const FragmentRow *row, Slice text) {
    Writer *writer = row->writer;
    markup_escape(&writer->edits->text, text, IN_TEXT, writer->transcoder->writable_chars);
}

static bool is_guarded(const FragmentRow *row) {
    return !row->is_draft && writer_guards_scripts(row->writer);
}

/* Any declaration that the name needs goes to `declarations`. */
static bool spell(const FragmentRow *row, const FragmentNode *node, Slice *name,
                  Buffer *declarations) {
    *name = node->name;
    return writer_spell_bound_name(row->writer, row->target, node->text != NULL,
                                   lookup_node_uri(row->writer->bound->lookup, node), name,
                                   declarations);
}

/* Sets the writer's scope to that inside `element`, and appends those of the element's declarations
 * that `outer` lacks. They come first in the scope, and so hide the outer ones. */
static bool declare_own(const FragmentRow *row, const FragmentNode *element, Slice outer,
                        Buffer *declarations) {
    Writer *writer = row->writer;
    writer->scope.size = 0;
    for (const FragmentNode *own = element->declarations; own; own = own->next) {
        Slice uri = slice_of(own->uri), prefix = own->name;
        if (slice_equal(scope_uri(outer, prefix), uri))
            continue;
        if (!writer_spell_name(writer, row->target, true, &prefix, declarations))
            return false;
        writer_add_declaration(writer, prefix, uri, declarations);
        scope_bind(&writer->scope, prefix, uri);
    }
    buffer_add(&writer->scope, outer);
    return true;
}

static Slice uri_of(const Writer *writer, const FragmentNode *attribute) {
    Slice bound = lookup_node_uri(writer->bound->lookup, attribute);
    Slice prefix = name_prefix(attribute->name);
    return bound.size || prefix.size == 0 ? bound : scope_uri(buffer_slice(&writer->scope), prefix);
}

/* Two prefixes may stand for one URI in the document, and HTML ignores case. */
static bool check_distinct(const FragmentRow *row, const FragmentNode *first,
                           const FragmentNode *attribute) {
    Writer *writer = row->writer;
    for (; first != attribute; first = first->next)
        if (writer_same_name(writer, first->name, attribute->name) ||
            (slice_equal(name_local(first->name), name_local(attribute->name)) &&
             uri_of(writer, first).size &&
             slice_equal(uri_of(writer, first), uri_of(writer, attribute))))
            return FAIL_AT(writer, row->target,
                           "the fragment's '%.*s' and '%.*s' are one attribute here",
                           SHOWN(first->name), SHOWN(attribute->name));
    return true;
}

static bool add_attributes(const FragmentRow *row, const FragmentNode *element) {
    Writer *writer = row->writer;
    for (const FragmentNode *node = element->attributes; node; node = node->next) {
        Slice name, value;
        if (!fill_value(row, node, &value))
            continue;
        Buffer *text = &writer->edits->text;
        if (!spell(row, node, &name, text) || !check_distinct(row, element->attributes, node))
            return false;
        if (is_guarded(row) && !node->is_fixed &&
            !guard_fragment_attribute(writer->window, row->target, element->name, name, value))
            return false;
        buffer_add_byte(text, ' ');
        buffer_add(text, name);
        buffer_add(text, SLICE("=\""));
        writer_add_quoted(writer, value, '"');
        buffer_add_byte(text, '"');
    }
    return true;
}

/* Fails unless a browser would take the element's content as it is meant. */
static bool check_content(const FragmentRow *row, const FragmentNode *element) {
    Writer *writer = row->writer;
    if (!guard_content(writer->window, row->target, element->name))
        return false;
    unsigned traits = writer_is_html(writer) ? html_traits(element->name) : 0;
    for (const FragmentNode *child = element->children; child; child = child->next) {
        bool is_text = child->name.size == 0;
        if (traits & (HTML_VOID | (is_text ? HTML_HOLDS_NO_TEXT : 0)))
            return FAIL_AT(writer, row->target, "in HTML, the fragment's '%.*s' cannot hold %s",
                           SHOWN(element->name), is_text ? "text" : "elements");
    }
    return true;
}

/* Appends the start tag but for its >. `*scope` becomes that inside the element. */
static bool open_element(const FragmentRow *row, const FragmentNode *element, Slice *name,
                         Slice *scope) {
    Writer *writer = row->writer;
    Buffer *text = &writer->edits->text, *declarations = &writer->decoded;
    declarations->size = 0;
    if ((is_guarded(row) && !check_content(row, element)) ||
        !declare_own(row, element, *scope, declarations) ||
        !spell(row, element, name, declarations))
        return false;
    buffer_add_byte(text, '<');
    buffer_add(text, *name);
    buffer_add(text, buffer_slice(declarations));
    if (!add_attributes(row, element))
        return false;
    if (writer->scope.size != scope->size)
        *scope =
            (Slice){arena_copy(&writer->strings, buffer_slice(&writer->scope)), writer->scope.size};
    return (scope->data && !writer_failed(writer)) || FAIL_MEMORY(writer->window->document->error);
}

static bool add_children(const FragmentRow *row, const FragmentNode *element, Slice scope,
                         Indent indent) {
    Writer *writer = row->writer;
    if (element->children && !element->has_elements) {
        Slice value;
        if (fill_value(row, element->children, &value))
            add_text(row, value);
        return true;
    }
    bool is_html = writer_is_html(writer);
    if (!element->may_be_spaced || (is_html && slice_is_among(element->name, "pre listing ")))
        indent.line = SLICE("");
    Indent inner = indent;
    inner.depth++;
    for (const FragmentNode *child = element->children; child; child = child->next) {
        indent_add(inner, &writer->edits->text);
        if (is_html && child->name.size && !row->is_draft &&
            !VECTOR_ADD(writer->placements, (Placement){.parent = NEW_PARENT}))
            return FAIL_MEMORY(writer->window->document->error);
        if (!fragment_add_node(row, child, scope, inner))
            return false;
    }
    if (element->children)
        indent_add(indent, &writer->edits->text);
    return true;
}

bool fragment_add_node(const FragmentRow *row, const FragmentNode *node, Slice scope,
                       Indent indent) {
    Writer *writer = row->writer;
    Buffer *text = &writer->edits->text;
    if (node->name.size == 0) {
        Slice words;
        fill(row, node, &words);
        add_text(row, words);
        return true;
    }
    Slice name;
    if (!open_element(row, node, &name, &scope))
        return false;
    if (!node->children && (!writer_is_html(writer) || (html_traits(name) & HTML_VOID))) {
        buffer_add(text, SLICE("/>"));
        return true;
    }
    buffer_add_byte(text, '>');
    if (!add_children(row, node, scope, indent))
        return false;
    buffer_add(text, SLICE("</"));
    buffer_add(text, name);
    buffer_add_byte(text, '>');
    return true;
}

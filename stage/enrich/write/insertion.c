#include "enrich/write/insertion.h"

#include "base/text.h"
#include "config/validate.h"

void indent_add(Indent indent, Buffer *out) {
    buffer_add(out, indent.line);
    for (size_t i = 0; indent.line.size && i < indent.depth * indent.layout.step; i++)
        buffer_add_byte(out, indent.layout.fill);
}

static Slice line_of(const Writer *writer, const Element *element) {
    return window_between(writer->window, element->start - element->layout.line_size,
                          element->start);
}

static Insertion begin_at(const Writer *writer, size_t parent, size_t offset) {
    return (Insertion){.parent = parent,
                       .offset = offset,
                       .start = writer->edits->text.size,
                       .first_placement = writer->placements.count,
                       .indent.line = SLICE(""),
                       .last_line = SLICE("")};
}

/* ---- Children ---- */

/* Whether content that has no element is more than white space, comments and instructions. */
static bool has_text(const Writer *writer, Slice rest) {
    for (Slice token = rest; rest.size;) {
        if (is_xml_space(*rest.data)) {
            rest = slice_from(rest, 1);
        } else if (writer_is_html(writer)) {
            size_t size = html_markup_size(rest);
            if (size == 0)
                return true;
            rest = slice_from(rest, size);
        } else if (markup_next_token(&rest, &token) != TOKEN_OTHER ||
                   slice_starts(token, SLICE("<!["))) {
            return true;
        }
    }
    return false;
}

/* What a target's children tell about the place for new ones. */
typedef struct {
    size_t before; /* the start of the first child that `before` lists, or 0 */
    size_t open;   /* in HTML, the element that is still open where the new ones go; or 0 */
    size_t end;    /* past the last child, or else past the target's start tag */
    Slice line;    /* in front of the child at `before`, or else of the last that starts a line */
    bool has_text; /* in front of some child */
} Children;

static bool is_listed(const Writer *writer, const char *names, Slice name) {
    for (Slice list = slice_of(names ? names : ""); list.size;)
        if (writer_same_name(writer, take_listed_name(&list), name))
            return true;
    return false;
}

/* Returns whether this is the child that the new ones go ahead of. */
static bool note_child(const Writer *writer, Children *children, Slice child, Slice name) {
    const WriteSpec *spec = &writer->bound->lookup->spec->write;
    size_t start = window_offset(writer->window, child.data);
    bool is_next = !children->before && is_listed(writer, spec->before.text, name);
    if (spec->indent.value) {
        children->has_text |=
            start > children->end &&
            has_text(writer, window_between(writer->window, children->end, start));
        Slice line = indentation_line(writer->window, start);
        if (is_next || (line.size && !children->before))
            children->line = line;
    }
    children->before = is_next ? start : children->before;
    children->end = larger(children->end, start + child.size);
    return is_next;
}

static void note_page_children(const Writer *writer, const Element *element, Children *children) {
    const PageElement *target = page_element(writer->page, element->serial);
    const PageElement *end = &VECTOR_LAST(writer->page->elements) + 1;
    for (const PageElement *at = target + 1; at < end && at->depth > target->depth; at++)
        if (at->depth == target->depth + 1 &&
            note_child(writer, children, window_between(writer->window, at->start, at->end),
                       page_element_name(at, writer->window)))
            children->open = at->open_sibling;
}

static Children survey_children(const Writer *writer, const Element *target) {
    const WriteSpec *spec = &writer->bound->lookup->spec->write;
    Children children = {.end = target->tag_end, .line = SLICE("")};
    if (writer_is_html(writer))
        children.open = page_element(writer->page, target->serial)->open_child;
    if (!spec->before.text && !spec->indent.value)
        return children;
    if (writer_is_html(writer)) {
        note_page_children(writer, target, &children);
        return children;
    }
    Slice rest = writer_content_of(writer, target), node;
    for (TokenKind kind; (spec->indent.value || !children.before) &&
                         (kind = markup_next_node(&rest, &node)) != TOKEN_NONE;)
        if (kind == TOKEN_OPEN || kind == TOKEN_EMPTY)
            note_child(writer, &children, node, markup_name(node));
    return children;
}

/* Gives new children the lines of the old ones or, if there are none, a step more than the
 * target's. */
static void indent_children(const Writer *writer, const Element *target, const Children *children,
                            Insertion *insertion) {
    const Window *window = writer->window;
    size_t end = larger(target->end_tag, target->tag_end);
    if (target->layout.preserves || children->has_text ||
        has_text(writer, window_between(window, smaller(children->end, end), end)))
        return;
    Slice own = line_of(writer, target);
    Slice closing = end > target->tag_end ? indentation_line(window, end) : SLICE("");
    Indent *indent = &insertion->indent;
    *indent = (Indent){.line = children->line, .layout = target->layout};
    if (children->end == target->tag_end) {
        indent->line = closing.size ? closing : own;
        indent->depth = 1;
        insertion->last_line = closing.size ? SLICE("") : own;
    } else if (own.size || target->depth == 1) {
        layout_set_step(&indent->layout, indentation_of_line(children->line),
                        indentation_of_line(own).size);
    }
    if (children->before)
        insertion->offset -= indent->line.size;
    else if (indent->line.size && insertion->last_line.size == 0)
        insertion->offset = indentation_start(window, target->tag_end, end);
}

static Insertion begin_children(Writer *writer, const Element *target) {
    Children children = survey_children(writer, target);
    Insertion insertion =
        begin_at(writer, target->serial, children.before ? children.before : target->end_tag);
    insertion.holder = target;
    if (writer->bound->lookup->spec->write.indent.value)
        indent_children(writer, target, &children, &insertion);
    writer_begin_content(writer, target);
    if (writer_is_html(writer))
        page_add_end_tags(writer->page, writer->window, children.open, &writer->edits->text);
    return insertion;
}

/* ---- Siblings ---- */

/* The window is sure to hold a quarter of the hold limit past a sibling, or else the next tag. */
static bool is_followed_by_text(const Writer *writer, const Element *element) {
    const Window *window = writer->window;
    size_t most = smaller(MAX_INDENTATION, window->document->limits->of[LIMIT_HOLD] / 4);
    Slice rest = slice_head(window_between(window, element->end, window_end(window)), most);
    while (rest.size && is_xml_space(*rest.data))
        rest = slice_from(rest, 1);
    return rest.size && (*rest.data != '<' || slice_starts(rest, SLICE("<![")));
}

static Indent indent_beside(const Writer *writer, const Element *element) {
    bool follows = element->layout.line_size && !is_followed_by_text(writer, element);
    return (Indent){follows ? line_of(writer, element) : SLICE(""), .layout = element->layout};
}

Insertion insertion_begin_after(Writer *writer, const Element *element) {
    Insertion insertion = begin_at(writer, element->parent, element->end);
    insertion.indent = indent_beside(writer, element);
    if (!writer_is_html(writer) || !page_element(writer->page, element->serial)->is_open)
        return insertion;
    page_add_end_tags(writer->page, writer->window, element->serial, &writer->edits->text);
    /* An element with no end tag has taken in the indentation of the next tag. */
    if (insertion.indent.line.size)
        insertion.offset = indentation_start(writer->window, element->tag_end, element->end);
    return insertion;
}

Insertion insertion_begin_instead(Writer *writer, const Element *element) {
    Insertion insertion = begin_at(writer, element->parent, element->start);
    insertion.removed = element->end - element->start;
    insertion.indent = indent_beside(writer, element);
    insertion.is_in_place = true;
    return insertion;
}

/* ---- Either ---- */

bool insertion_begin(Writer *writer, const Element *target, Insertion *insertion) {
    if (writer->bound->lookup->spec->write.form.value == WRITE_CHILDREN) {
        if (!writer_check_content(writer, target, false))
            return false;
        *insertion = begin_children(writer, target);
        return true;
    }
    if (target->depth == 1)
        return FAIL_AT(writer, target,
                       "the root element cannot have siblings; set writeAs to children");
    *insertion = insertion_begin_after(writer, target);
    return true;
}

void insertion_add_element(Writer *writer, Insertion *insertion) {
    if (insertion->count++ || !insertion->is_in_place)
        indent_add(insertion->indent, &writer->edits->text);
    if (writer_is_html(writer) &&
        !VECTOR_ADD(writer->placements, (Placement){.parent = insertion->parent}))
        writer->edits->text.failed = true;
}

void insertion_end(Writer *writer, const Insertion *insertion) {
    EditList *edits = writer->edits;
    size_t offset = insertion->offset;
    if (insertion->count == 0) {
        edits->text.size = insertion->start;
        return;
    }
    buffer_add(&edits->text, insertion->last_line);
    if (insertion->holder)
        offset = writer_end_content(writer, insertion->holder, insertion->start, offset, 0);
    else
        edit_add(edits, offset, insertion->removed, insertion->start);
    for (size_t i = insertion->first_placement; i < writer->placements.count; i++)
        writer->placements.items[i].offset = offset;
}

void element_remove(Writer *writer, const Element *element) {
    EditList *edits = writer->edits;
    size_t line_size = element->layout.line_size, start = element->start;
    /* In HTML, the line may lie inside an element with no end tag, or end this one. */
    if (writer_is_html(writer)) {
        const PageElement *own = page_element(writer->page, element->serial);
        line_size = own->is_open || own->open_sibling ? 0 : line_size;
    }
    if (line_size && !is_followed_by_text(writer, element))
        edit_add(edits, start - line_size, line_size, edits->text.size);
    edit_add(edits, start, element->end - start, edits->text.size);
}

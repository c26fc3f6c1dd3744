/* While rows are gathered, a label marks an attribute with @ and a row's own text with #. The mark
 * is dropped at the end, unless the label would then be that of another column. */
#include "source/xml_columns.h"

#include "base/text.h"

#define MARKS "@#"

/* Adds `columns->text` under the current label. See gathered_rows_add_item for `position`. */
static GatheredColumn *add_value(XmlColumns *columns, size_t *position) {
    GatheredRows *rows = &columns->rows;
    Slice label = buffer_slice(&columns->label), text = buffer_slice(&columns->text);
    bool ok = (!columns->label.failed && !columns->text.failed) || FAIL_MEMORY(rows->read->error);
    if (ok && slice_find(text, SLICE(UNKNOWN_TEXT)))
        ok = FAIL_TABLE(rows->read->error, rows->place,
                        "the column '%.*s' uses an entity whose text is unknown", SHOWN(label));
    GatheredColumn *column = ok ? gathered_rows_column(rows, label) : NULL;
    return column && gathered_rows_add_item(rows, column, text, position) ? column : NULL;
}

/* Makes the label that of a node inside the element whose label has `size` bytes. */
static void set_label(XmlColumns *columns, size_t size, NodeId id) {
    Buffer *label = &columns->label;
    label->size = size;
    buffer_add_text(label, size ? "." : "");
    buffer_add_text(label, tree_node(columns->tree, id)->kind == NODE_ATTRIBUTE ? "@" : "");
    buffer_add(label, tree_name(columns->tree, id));
}

/* A row inside a row is no part of the outer one. */
static bool is_cell(const TreeNode *node) {
    return node->kind == NODE_ELEMENT && !node->is_target;
}

static bool has_elements(const Tree *tree, NodeId element) {
    FOR_AXIS (child, tree, AXIS_CHILD, element)
        if (tree_node(tree, child)->kind == NODE_ELEMENT)
            return true;
    return false;
}

/* Puts the element's text in `columns->text`, and tells whether it is more than white space. */
static bool load_text(XmlColumns *columns, NodeId element, bool with_descendants) {
    const Tree *tree = columns->tree;
    columns->text.size = 0;
    for (NodeId id = element + 1, end = tree_end(tree, element); id < end;) {
        const TreeNode *node = tree_node(tree, id);
        if (node->kind == NODE_TEXT)
            buffer_add(&columns->text, tree_text(tree, id));
        id = with_descendants && is_cell(node) ? id + 1 : node->end;
    }
    return text_trim(buffer_slice(&columns->text)).size > 0;
}

static bool add_attribute(XmlColumns *columns, NodeId attribute, size_t label_size,
                          size_t position) {
    set_label(columns, label_size, attribute);
    columns->text.size = 0;
    buffer_add(&columns->text, tree_text(columns->tree, attribute));
    return add_value(columns, &position);
}

/* Where an element stands in its row. */
typedef struct {
    size_t label_size; /* of its label, which is at the start of the current one; 0 for the row */
    size_t position;   /* in its column's list; the values inside it keep in step with that */
    bool in_text;      /* its text is part of an outer element's, as that of inline markup is */
} Nesting;

static bool add_attributes(XmlColumns *columns, NodeId element, Nesting own) {
    FOR_AXIS (attribute, columns->tree, AXIS_ATTRIBUTE, element)
        if (!add_attribute(columns, attribute, own.label_size, own.position))
            return false;
    return true;
}

static bool add_children(XmlColumns *columns, NodeId element, Nesting own);

/* An element that only holds elements is hidden as a column, unless it has text in another row: a
 * row's child then counts with all its text, as <name><i>Oak</i></name> should. */
static bool add_element(XmlColumns *columns, NodeId element, Nesting parent) {
    set_label(columns, parent.label_size, element);
    if (columns->label.failed)
        return FAIL_MEMORY(columns->rows.read->error);
    /* This also bounds the recursion, whatever the depth limit is. */
    if (!gathered_rows_check_label(&columns->rows, buffer_slice(&columns->label)))
        return false;
    Nesting own = {columns->label.size, parent.position, parent.in_text};
    if (!parent.in_text) {
        own.in_text = load_text(columns, element, false);
        bool is_parent = has_elements(columns->tree, element);
        if (is_parent && (own.in_text || parent.label_size == 0))
            load_text(columns, element, true);
        GatheredColumn *column = add_value(columns, &own.position);
        if (!column)
            return false;
        if (own.in_text)
            column->visibility = COLUMN_KEPT;
        else if (is_parent && column->visibility == COLUMN_SHOWN)
            column->visibility = COLUMN_HIDDEN;
    }
    return add_attributes(columns, element, own) && add_children(columns, element, own);
}

static bool add_children(XmlColumns *columns, NodeId element, Nesting own) {
    FOR_AXIS (child, columns->tree, AXIS_CHILD, element)
        if (is_cell(tree_node(columns->tree, child)) && !add_element(columns, child, own))
            return false;
    return true;
}

static bool add_own_text(XmlColumns *columns, NodeId row) {
    if (!load_text(columns, row, false))
        return !columns->text.failed || FAIL_MEMORY(columns->rows.read->error);
    columns->label.size = 0;
    buffer_add_text(&columns->label, "#text");
    return add_value(columns, &(size_t){0});
}

bool xml_columns_add_row(XmlColumns *columns, const Tree *tree, NodeId id, Place place) {
    columns->tree = tree;
    columns->rows.place = place;
    bool ok = tree_node(tree, id)->kind == NODE_ATTRIBUTE
                  ? add_attribute(columns, id, 0, 0)
                  : add_attributes(columns, id, (Nesting){0}) && add_own_text(columns, id) &&
                        add_children(columns, id, (Nesting){0});
    return ok && gathered_rows_end_row(&columns->rows);
}

static bool drop_mark(XmlColumns *columns, GatheredColumn *column) {
    size_t at = strcspn(column->label.data, MARKS);
    if (at == column->label.size)
        return true;
    Buffer *label = &columns->label;
    label->size = 0;
    buffer_add(label, slice_head(column->label, at));
    buffer_add(label, slice_from(column->label, at + 1));
    return label->failed ? FAIL_MEMORY(columns->rows.read->error)
                         : gathered_rows_relabel(&columns->rows, column, buffer_slice(label));
}

bool xml_columns_send(XmlColumns *columns, Setting rows) {
    Place place = {.file = columns->rows.place.file};
    size_t shown = 0;
    FOR_EACH (column, columns->rows.columns) {
        shown += (*column)->visibility != COLUMN_HIDDEN;
        if (!drop_mark(columns, *column))
            return false;
    }
    if (shown == 0)
        return FAIL_TABLE(columns->rows.read->error, place,
                          "the rows that %s selects have no attributes, children or text",
                          rows.text);
    return gathered_rows_send(&columns->rows, (Header){.place = place, .advice = ""});
}

void xml_columns_free(XmlColumns *columns) {
    gathered_rows_free(&columns->rows);
    buffer_free(&columns->label);
    buffer_free(&columns->text);
}

/* While rows are gathered, a label marks an attribute with @ and a row's own text with #. The mark
 * is dropped at the end, unless the label would then be that of another column. */
#include "source/xml_columns.h"

#include "base/text.h"
#include "match/subtree/build.h"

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
static void set_label(XmlColumns *columns, size_t size, const xmlNode *node) {
    Buffer *label = &columns->label;
    label->size = size;
    buffer_add_text(label, size ? "." : "");
    buffer_add_text(label, node->type == XML_ATTRIBUTE_NODE ? "@" : "");
    const xmlNs *ns = node->type == XML_ATTRIBUTE_NODE ? ((const xmlAttr *)node)->ns : node->ns;
    if (ns && ns->prefix)
        buffer_format(label, "%s:", (const char *)ns->prefix);
    buffer_add(label, slice_of_xml(node->name));
}

/* A row inside a row is no part of the outer one. */
static bool is_cell(const xmlNode *node) {
    return node->type == XML_ELEMENT_NODE && !tree_node_offsets(node)->is_target;
}

static void add_text(Buffer *out, const xmlNode *holder, bool with_descendants) {
    for (const xmlNode *node = holder->children; node;) {
        if (node->type == XML_TEXT_NODE)
            buffer_add(out, slice_of_xml(node->content));
        if (with_descendants && is_cell(node) && node->children) {
            node = node->children;
            continue;
        }
        while (!node->next && node->parent != holder)
            node = node->parent;
        node = node->next;
    }
}

/* Puts the node's text in `columns->text`, and tells whether it is more than white space. */
static bool load_text(XmlColumns *columns, const xmlNode *node, bool with_descendants) {
    columns->text.size = 0;
    add_text(&columns->text, node, with_descendants);
    return text_trim(buffer_slice(&columns->text)).size > 0;
}

static bool add_attribute(XmlColumns *columns, const xmlNode *attribute, size_t label_size,
                          size_t position) {
    set_label(columns, label_size, attribute);
    load_text(columns, attribute, false);
    return add_value(columns, &position);
}

/* Where an element stands in its row. */
typedef struct {
    size_t label_size; /* of its label, which is at the start of the current one; 0 for the row */
    size_t position;   /* in its column's list; the values inside it keep in step with that */
    bool in_text;      /* its text is part of an outer element's, as that of inline markup is */
} Nesting;

static bool add_attributes(XmlColumns *columns, const xmlNode *element, Nesting own) {
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        if (!add_attribute(columns, (const xmlNode *)attribute, own.label_size, own.position))
            return false;
    return true;
}

static bool add_children(XmlColumns *columns, const xmlNode *element, Nesting own);

/* An element that only holds elements is hidden as a column, unless it has text in another row: a
 * row's child then counts with all its text, as <name><i>Oak</i></name> should. */
static bool add_element(XmlColumns *columns, const xmlNode *element, Nesting parent) {
    set_label(columns, parent.label_size, element);
    if (columns->label.failed)
        return FAIL_MEMORY(columns->rows.read->error);
    /* This also bounds the recursion, whatever the depth limit is. */
    if (!gathered_rows_check_label(&columns->rows, buffer_slice(&columns->label)))
        return false;
    Nesting own = {columns->label.size, parent.position, parent.in_text};
    if (!parent.in_text) {
        own.in_text = load_text(columns, element, false);
        bool has_elements = xmlFirstElementChild((xmlNode *)element) != NULL;
        if (has_elements && (own.in_text || parent.label_size == 0))
            load_text(columns, element, true);
        GatheredColumn *column = add_value(columns, &own.position);
        if (!column)
            return false;
        if (own.in_text)
            column->visibility = COLUMN_KEPT;
        else if (has_elements && column->visibility == COLUMN_SHOWN)
            column->visibility = COLUMN_HIDDEN;
    }
    return add_attributes(columns, element, own) && add_children(columns, element, own);
}

static bool add_children(XmlColumns *columns, const xmlNode *element, Nesting own) {
    for (const xmlNode *child = element->children; child; child = child->next)
        if (is_cell(child) && !add_element(columns, child, own))
            return false;
    return true;
}

static bool add_own_text(XmlColumns *columns, const xmlNode *row) {
    if (!load_text(columns, row, false))
        return !columns->text.failed || FAIL_MEMORY(columns->rows.read->error);
    columns->label.size = 0;
    buffer_add_text(&columns->label, "#text");
    return add_value(columns, &(size_t){0});
}

bool xml_columns_add_row(XmlColumns *columns, const xmlNode *node, Place place) {
    columns->rows.place = place;
    bool ok = node->type == XML_ATTRIBUTE_NODE
                  ? add_attribute(columns, node, 0, 0)
                  : add_attributes(columns, node, (Nesting){0}) && add_own_text(columns, node) &&
                        add_children(columns, node, (Nesting){0});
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

/* The rows of an xmlSource that lists no columns. Each attribute and each element inside a row is a
 * cell, with the names on the way to it as its label. */
#pragma once

#include "match/tree/tree.h"
#include "source/gathered_rows.h"

/* Set `rows.read` and zero the rest. */
typedef struct {
    GatheredRows rows;
    const Tree *tree; /* that has the current row */
    Buffer label, text;
} XmlColumns;

/* `id` is an element or an attribute, and the tree has all that is inside it. */
bool xml_columns_add_row(XmlColumns *columns, const Tree *tree, NodeId id, Place place);

/* Sends the header and the rows. `rows` is the XPath that selected them. */
bool xml_columns_send(XmlColumns *columns, Setting rows);

void xml_columns_free(XmlColumns *columns);

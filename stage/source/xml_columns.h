/* The rows of an xmlSource that lists no columns. Each attribute and each element inside a row is a
 * cell, with the names on the way to it as its label. */
#pragma once

#include "source/gathered_rows.h"

#include <libxml/tree.h>

/* Set `rows.read` and zero the rest. */
typedef struct {
    GatheredRows rows;
    Buffer label, text;
} XmlColumns;

/* `node` is an element or an attribute in a Tree (see match/subtree/build.h). */
bool xml_columns_add_row(XmlColumns *columns, const xmlNode *node, Place place);

/* Sends the header and the rows. `rows` is the XPath that selected them. */
bool xml_columns_send(XmlColumns *columns, Setting rows);

void xml_columns_free(XmlColumns *columns);

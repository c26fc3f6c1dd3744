/* The XML source. Each match of the `rows` XPath is a row, and each `select` gives a cell.
 * Where there is no `select`, xml_columns.h finds the cells. */
#pragma once

#include "match/selector.h"
#include "source/source.h"

bool xml_rows_compile(Query *query, const XmlSpec *spec, bool whole_tree, Error *error);

bool xml_rows_send_header(const SourceRead *read, Place place);

/* Sends the rows that `state`, of a query from xml_rows_compile, has found in a whole document. */
bool xml_rows_send_all(const SourceRead *read, QueryState *state, Window *window);

/* Rows from XML: a row is what a query finds, and its cells are the query's parts. */
#pragma once

#include "match/selector.h"
#include "source/source.h"

bool xml_rows_compile(Query *query, const XmlSpec *spec, bool whole_tree, Error *error);

bool xml_rows_send_header(const SourceRead *load, Place place);

/* Sends the rows that a search for such a query has found in a whole document. */
bool xml_rows_send_all(const SourceRead *load, QueryState *state, Window *window);

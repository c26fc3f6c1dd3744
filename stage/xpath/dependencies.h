/* Tells whether what one lookup writes can change what another's query finds. */
#pragma once

#include "xpath/query.h"

/* Whether writing the attribute `name` on what `writer` finds could change what `reader` finds. */
bool query_reads(const Query *reader, const Query *writer, Slice name);

/* Like query_reads, for `name` as HTML reads it back: in lower case. */
bool query_reads_in_html(const Query *reader, const Query *writer, Slice name);

/* Whether the two queries could find the same element. */
bool queries_may_meet(const Query *a, const Query *b);

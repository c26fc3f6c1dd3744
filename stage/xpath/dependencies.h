/* Tells whether what one lookup writes can change what another's query finds. */
#pragma once

#include "xpath/query.h"

/* Whether writing the attribute `name` on what `writer` finds could change what `reader` finds. */
bool query_reads(const Query *reader, const Query *writer, Slice name);

/* Whether the two queries could find the same element. */
bool queries_may_meet(const Query *a, const Query *b);

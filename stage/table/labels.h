/* Finding a column by what the configuration calls it. */
#pragma once

#include "source/source.h"

/* Labels match exactly or, failing that, without regard to case and surrounding space. A column
 * with no label of its own answers to columnN. Fails if none matches, or several do. */
bool label_find(const Header *header, Setting wanted, size_t *column, Error *error);

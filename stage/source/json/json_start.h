/* Tells JSON from CSV whose first cell happens to start with a bracket or a brace. */
#pragma once

#include "source/source.h"

/* `text` is the start of a table. If `expects_csv`, a doubtful line such as [1,5] is CSV. */
bool starts_as_json(Slice text, bool expects_csv);

/* Checks edits to the content of an HTML page, by parsing the result. Where an element ends up in
 * HTML depends on its name and on all that is open around it: a div ends a paragraph, most elements
 * leave a table, and removing one can reopen another. Only the parser knows all of those rules. */
#pragma once

#include "enrich/write/writer.h"

/* Fails unless, after the writer's edits, every element that was not removed has the place that it
 * had, and each new one has the place that it was meant for. The window holds the whole page. */
bool page_check_edits(Writer *writer);

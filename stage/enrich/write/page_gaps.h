/* Keeps apart the texts on either side of elements that are removed from an HTML page. */
#pragma once

#include "document/edits.h"

/* Gives a removal a space as its text where it would join two words that a browser showed apart,
 * and an empty comment where it would make a tag or a reference. `window` holds the whole page. */
void page_fill_gaps(EditList *list, const Window *window);

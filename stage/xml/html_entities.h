/* The named characters of HTML 4 and XHTML 1, for documents whose DTD is not read. */
#pragma once

#include "base/slice.h"

typedef struct {
    char name[sizeof "thetasym"];
    char text[4]; /* one character in UTF-8, which is never longer than its reference */
} HtmlEntity;

/* NULL if HTML has no such name, and for the five that XML itself has. */
const HtmlEntity *html_entity_find(Slice name);

/* The entity's text, which lasts; or UNKNOWN_TEXT. */
Slice html_entity_text(Slice name);

#include "document/html_entities.h"

#include "base/text.h"

#include <stdlib.h>

/* libxml2 knows only the names of HTML 4, searches them one by one, and gives no text that lasts.
 */
static const HtmlEntity entities[] = {
#include "document/html_entities.inc"
};

static int compare(const void *name, const void *entity) {
    return slice_compare(*(const Slice *)name, slice_of(((const HtmlEntity *)entity)->name));
}

const HtmlEntity *html_entity_find(Slice name) {
    return bsearch(&name, entities, COUNT_OF(entities), sizeof *entities, compare);
}

Slice html_entity_text(Slice name) {
    const HtmlEntity *entity = html_entity_find(name);
    return slice_of(entity ? entity->text : UNKNOWN_TEXT);
}

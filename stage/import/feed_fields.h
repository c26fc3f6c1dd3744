/* Learning a feed's fields from outside the job: from --schema, or from a file's header. */
#pragma once

#include "import/feed.h"

/* Fills in the feed's types, or all its fields, from its --schema. Without one, unknown fields are
 * taken from the header of the file that -D gives for the feed. */
void fields_complete(ImportContext *import, Feed *feed);

/* The source's labelled columns. None if it cannot be read; `import->error` then says why. */
Fields fields_peek(ImportContext *import, const SourceSpec *source);

/* Learning a feed's fields from outside the job: from --schema, or from a file's header. */
#pragma once

#include "import/feed.h"

/* Takes the types, or all the fields, from its --schema; or else, if the job does not give them,
 * the fields from the header of the file that -D gives for it. */
void schema_complete(ImportContext *import, Feed *feed);

/* If the feed's file is at hand and its header agrees with the job, goes by its labels. */
void schema_prefer_labels(ImportContext *import, Feed *feed);

/* The labelled columns of a source. */
Fields schema_of_source(ImportContext *import, const SourceSpec *source);

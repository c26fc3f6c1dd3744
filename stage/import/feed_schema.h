/* Learning a feed's fields from outside the job: from --schema, or from a file's header. */
#pragma once

#include "import/job.h"

/* Fills in the feed's types, or all its fields, from its --schema. Without one, unknown fields are
 * taken from the header of the file that -D gives for the feed. */
void schema_complete(ImportContext *import, Feed *feed);

/* Sets HEADER_LABELS if the feed's file can be read and its header agrees with the job. */
void schema_prefer_labels(const Job *job, Feed *feed);

/* Whether the feed's file can be read, and has no cell of these `kinds` in `field`. */
bool schema_lacks_cells(const Job *job, const Feed *feed, const Field *field, unsigned kinds);

/* The labelled columns of a source. */
Fields schema_of_source(ImportContext *import, const SourceSpec *source);

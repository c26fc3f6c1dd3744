/* What can be learnt from a feed's rows, if they are at hand during the import. */
#pragma once

#include "import/job.h"

/* Sets HEADER_LABELS if the feed's file can be read and its header agrees with the job. */
void schema_prefer_labels(const Job *job, Feed *feed);

/* Whether the feed's rows can be read, and have no cell of these `kinds` in `field`. */
bool schema_lacks_cells(const Job *job, const Feed *feed, const Field *field, unsigned kinds);

/* Whether the lookup's rows can be read, and two have the same bounds in all its ranges. */
bool schema_repeats_bounds(const Job *job, const JobLookup *lookup);

/* The labelled columns of a source. */
Fields schema_of_source(ImportContext *import, const SourceSpec *source);

/* What a DataStage link carries: the fields and the source of its rows. */
#pragma once

#include "import/datastage/dsx.h"

/* The stage that writes to the link of this name, or NULL. */
const OshStage *datastage_producer(const DsxJob *script, const char *link);

/* Whether the stage gives the rows that it receives, perhaps on other partitions. */
bool datastage_passes(const OshStage *stage);

/* The feed on `link`, named after the stage at the start of the link. */
Feed datastage_feed(ImportContext *import, const DsxJob *script, const char *link);

/* What the job's design says of the link's columns; NULL if it says nothing. */
const LinkColumns *datastage_design(ImportContext *import, const DsxJob *script, const char *link);

/* Whether the link's column is known not to be nullable. */
bool datastage_forbids_null(ImportContext *import, const DsxJob *script, const char *link,
                            const char *column);

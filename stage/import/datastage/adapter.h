/* The `view` and `modify` adapters on DataStage's links, which rename, type and choose columns. */
#pragma once

#include "import/datastage/osh.h"
#include "import/job.h"

/* Takes the type from a declaration such as `nullable string[4]`. */
void adapter_read_type(Tokens declaration, Field *field);

/* The columns after the link's adapter. If `stream` is open, a column that it lacks is taken to
 * come from `table`. */
JobStream adapter_apply(Job *job, JobStream stream, const Link *link, size_t table);

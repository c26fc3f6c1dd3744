/* The order of a job's lookups in a configuration. */
#pragma once

#include "import/job.h"

/* A tool rejects a row as the step received it. So a lookup that rejects comes before those of its
 * step that keep every record. Where the rejects still differ, it is unsettled or has a warning. */
JobLookups run_order(const Job *job);

/* Filling in a job's properties, whose defaults may refer to other properties. */
#pragma once

#include "import/job.h"

/* `template` with the value of each property, from -D or else the job. A property that has no
 * value stays as it is. */
const char *job_fill(const Job *job, const char *template);

/* The default of a property as plain text; NULL if the job's defaults alone do not give one. */
const char *job_default(const Job *job, const char *name);

/* `template`, in which each default that job_default cannot give stands in its property's place.
 * A configuration can then fill in the properties that those defaults refer to. */
const char *job_unnest(const Job *job, const char *template);

/* Gives a column the value for a miss, as a template. */
void job_set_fallback(const Job *job, JobColumn *column, const char *template);

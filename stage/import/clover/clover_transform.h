/* The plain field mappings in the transform of a CloverETL join. */
#pragma once

#include "import/job.h"

typedef struct {
    const char *code;
    Place place;
    const char *record_names[2]; /* which may stand for the two ports; each may be NULL */
    Fields output;               /* none if they are not known */
} Transform;

/* Makes the job's stream what the transform gives, and names all in it that is more than a mapping.
 * False, with the stream as it was, if the code is Java. */
bool clover_apply_transform(Job *job, JobLookup *lookup, const Transform *transform);

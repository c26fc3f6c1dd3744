/* The plain field mappings in the transform of a CloverETL join. */
#pragma once

#include "import/job.h"

typedef struct {
    const char *code;
    Place place;
    const char *record_names[2]; /* code may use these for the input and the table; or NULL */
    Fields output;               /* none if they are not known */
} Transform;

/* Sets the job's stream to the transform's output, and warns of each statement that is more than a
 * mapping. Returns false, and leaves the stream as it was, if the code is Java. */
bool clover_apply_transform(Job *job, JobLookup *lookup, const Transform *transform);

/* DataStage's export files: the jobs in one, each with its script, parameters and links. */
#pragma once

#include "import/datastage/osh.h"
#include "import/job.h"

typedef struct {
    const char *stage, *name;
    Fields fields;
} LinkColumns;

typedef struct {
    const char *name;    /* may be NULL */
    const char *charset; /* of its files; NULL if it does not say */
    OshStages stages;
    Pairs defaults; /* of its parameters */
    Names secrets;
    VECTOR(LinkColumns) links;
} DsxJob;

typedef VECTOR(DsxJob) DsxJobs;

DsxJobs dsx_parse(ImportContext *import, Slice bytes, const char *path);

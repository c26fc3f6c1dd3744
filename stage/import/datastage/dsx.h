/* DataStage's export files: the jobs in one, each with its script, parameters and links. */
#pragma once

#include "import/datastage/osh.h"
#include "import/job.h"

typedef struct {
    const char *stage, *name;
    Fields fields;
    Names required;      /* the fields that are not nullable */
    Names derived;       /* the fields that are no copy of an input's field of the same name */
    bool has_constraint; /* a Transformer sends only some rows along the link */
} LinkColumns;

typedef struct {
    const char *name;    /* may be NULL */
    const char *charset; /* of its files; NULL if it does not say */
    const char *text;    /* of its script; NULL if it has none */
    OshStages stages;
    Place lookup;     /* of a Lookup stage in its design; the line is 0 if there is none */
    bool has_variant; /* an earlier job of its name has another script */
    Pairs defaults;   /* of its parameters */
    Names secrets;
    VECTOR(LinkColumns) links;
} DsxJob;

typedef VECTOR(DsxJob) DsxJobs;

/* Of several jobs with one name, only the last is returned. */
DsxJobs dsx_parse(ImportContext *import, Slice bytes, const char *path);

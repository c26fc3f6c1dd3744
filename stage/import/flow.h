/* The graph of an ETL job's steps, which decides which lookups to import and in what order. */
#pragma once

#include "import/job.h"

typedef enum {
    STEP_OTHER,
    STEP_PASSES, /* the step passes rows on unchanged */
    STEP_LOOKUP,
    STEP_UNSUPPORTED /* a lookup of a kind that cannot be imported */
} StepRole;

typedef struct FlowStep {
    const char *name;
    Names aliases; /* other names that --step takes */
    Place place;
    StepRole role;
    /* For STEP_OTHER: the columns that it sets, renames to or alters; and whether that is all. */
    Names changes;
    bool changes_are_known;
    struct FlowStep *input; /* where its main rows come from; NULL if that is not known */
    void *source;           /* whatever the tool's reader keeps for the step */
    size_t depth;           /* how many steps are upstream */
} FlowStep;

typedef VECTOR(FlowStep *) Flow;

FlowStep *flow_add(ImportContext *import, Flow *flow, FlowStep step);

/* The first step called `name`; NULL if there is none, or `name` is NULL. */
FlowStep *flow_find(const Flow *flow, const char *name);

/* Calls `add` for each lookup that --step selects, upstream ones first. Fails at `place` if there
 * is none; `what` is the tool's word for a lookup, for that message. */
typedef void FlowAdd(Job *job, const FlowStep *step, void *context);
void flow_import(Job *job, const Flow *flow, Place place, const char *what, FlowAdd *add,
                 void *context);

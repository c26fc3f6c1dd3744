/* A job's steps along its main streams: which lookups are wanted, and in what order. */
#pragma once

#include "import/job.h"

typedef enum {
    STEP_OTHER,
    STEP_PASSES, /* it leaves rows as they are */
    STEP_LOOKUP,
    STEP_FOREIGN /* a lookup of a kind that cannot be imported */
} StepRole;

typedef struct FlowStep {
    const char *name;
    Names aliases; /* other names that --step takes */
    Place place;
    StepRole role;
    struct FlowStep *input; /* where its main rows come from; NULL if that is not known */
    void *source;           /* the reader's own */
    size_t depth;
} FlowStep;

typedef VECTOR(FlowStep *) Flow;

FlowStep *flow_add(ImportContext *import, Flow *flow, FlowStep step);

/* The first step of that name, which may be NULL; or NULL. */
FlowStep *flow_find(const Flow *flow, const char *name);

/* Calls `add` for each wanted lookup, those upstream first. Fails at `place` if there is none;
 * `what` is the tool's word for one. */
typedef void FlowAdd(Job *job, const FlowStep *step, void *context);
void flow_import(Job *job, const Flow *flow, Place place, const char *what, FlowAdd *add,
                 void *context);

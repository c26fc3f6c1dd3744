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
    const char *obstacle; /* for STEP_UNSUPPORTED, what it has that cannot be imported; or NULL */
    /* The columns that the step sets, renames to or alters; those among them that its input is
     * known to lack; and whether it changes no other column. */
    Names changes, adds;
    bool changes_are_known;
    bool chooses_rows;      /* it may drop a row, or send it another way */
    struct FlowStep *input; /* where its main rows come from; NULL if that is not known */
    VECTOR(struct FlowStep *) more_inputs; /* whose rows it merges with those */
    struct FlowStep *table;                /* where a lookup's table comes from; may be NULL */
    void *source;                          /* whatever the tool's reader keeps for the step */

    /* flow.c fills in the rest. */
    size_t lookups_above;             /* on the way through `input`; see flow_choose_inputs */
    size_t depth;                     /* how many steps are upstream */
    size_t first_lookup, last_lookup; /* the numbers of its JobLookups; 0 if it has none */
    size_t visit;                     /* the last walk that reached it */
    const JobLookup *doubted_by;      /* the last lookup whose keys it was said to endanger */
    bool is_counted, feeds_table, feeds_result, is_named;
} FlowStep;

typedef VECTOR(FlowStep *) Flow;

FlowStep *flow_add(ImportContext *import, Flow *flow, FlowStep step);

/* The first step called `name`; NULL if there is none, or `name` is NULL. */
FlowStep *flow_find(const Flow *flow, const char *name);

/* Where a step merges several inputs, makes `input` the one that has passed the most lookups. */
void flow_choose_inputs(const Flow *flow);

/* Calls `add` for each lookup that --step selects, upstream ones first. Fails at `place` if there
 * is none; `what` is the tool's word for a lookup, for that message.
 *
 * The documents stand for the rows that reach the first lookup. Every step on the way to a lookup
 * is named in a warning, and the lookup is unsettled if the step may change one of its keys, or
 * chooses among the rows of an earlier lookup. */
typedef void FlowAdd(Job *job, const FlowStep *step, void *context);
void flow_import(Job *job, const Flow *flow, Place place, const char *what, FlowAdd *add,
                 void *context);

#include "import/flow.h"

/* Far beyond any real job. Following the links takes time quadratic in the number of steps. */
enum { MAX_STEPS = 20000 };

FlowStep *flow_add(ImportContext *import, Flow *flow, FlowStep step) {
    if (flow->count == MAX_STEPS)
        REFUSE(import, step.place, "the file has more than %d steps; export fewer jobs", MAX_STEPS);
    FlowStep *kept = import_alloc(import, sizeof *kept);
    *kept = step;
    ADD(import, *flow, kept);
    return kept;
}

FlowStep *flow_find(const Flow *flow, const char *name) {
    FOR_EACH (step, *flow)
        if (same((*step)->name, name))
            return *step;
    return NULL;
}

static bool answers_to(const FlowStep *step, const char *name) {
    return same(step->name, name) || names_have(step->aliases, name);
}

static void measure_depth(ImportContext *import, const Flow *flow, FlowStep *step) {
    for (const FlowStep *above = step->input; above; above = above->input)
        if (++step->depth > flow->count)
            REFUSE(import, step->place, "the steps before '%s' form a loop", step->name);
}

/* The lookups' names for a message, with an alias in place of a name that repeats. */
static const char *list_lookups(ImportContext *import, const Flow *flow) {
    Names names = {0};
    FOR_EACH (step, *flow)
        if ((*step)->role == STEP_LOOKUP) {
            bool repeats = flow_find(flow, (*step)->name) != *step && (*step)->aliases.count;
            ADD(import, names, repeats ? (*step)->aliases.items[0] : (*step)->name);
        }
    return import_list(import, names);
}

static Flow choose_lookups(ImportContext *import, const Flow *flow) {
    const char *wanted = import->request->step;
    Flow chosen = {0};
    FOR_EACH (each, *flow) {
        FlowStep *step = *each;
        if (step->role == STEP_UNSUPPORTED && !wanted)
            NOTE(import, step->place, "'%s' is a kind of lookup that cannot be imported",
                 step->name);
        if (step->role != STEP_LOOKUP || (wanted && !answers_to(step, wanted)))
            continue;
        measure_depth(import, flow, step);
        ADD(import, chosen, step);
        for (size_t at = chosen.count - 1; at && chosen.items[at - 1]->depth > step->depth; at--) {
            chosen.items[at] = chosen.items[at - 1];
            chosen.items[at - 1] = step;
        }
    }
    return chosen;
}

/* Steps that are not imported may use the columns that earlier lookups added, so marks those
 * columns as needed. */
static void keep_added_columns(Job *job) {
    FOR_EACH (column, job->stream.columns)
        (*column)->needed |= !(*column)->is_key;
    job->stream.open = true;
}

/* Warns or fails unless rows go unchanged from the lookup `previous` to the lookup `step`. */
static void check_steps_between(Job *job, const FlowStep *previous, const FlowStep *step) {
    ImportContext *import = job->import;
    Names between = {0};
    const FlowStep *above = step->input;
    for (; above && above != previous; above = above->input)
        if (above->role != STEP_PASSES)
            ADD(import, between, above->name);
    if (!step->input || (above && between.count == 0))
        return;
    keep_added_columns(job);
    if (above) {
        NOTE(import, step->place, "the steps between '%s' and '%s' are not carried over: %s",
             previous->name, step->name, import_list(import, between));
        return;
    }
    if (import->request->product != IMPORT_CONFIGURATION)
        REFUSE(
            import, step->place,
            "'%s' and '%s' work on different rows, so they are not one SELECT; choose with --step",
            previous->name, step->name);
    NOTE(import, step->place,
         "in the job, '%s' and '%s' work on different rows, but here both work on every record; "
         "choose one with --step",
         previous->name, step->name);
    job->stream = (JobStream){.open = true};
}

void flow_import(Job *job, const Flow *flow, Place place, const char *what, FlowAdd *add,
                 void *context) {
    ImportContext *import = job->import;
    const char *wanted = import->request->step;
    Flow chosen = choose_lookups(import, flow);
    if (chosen.count == 0 || (wanted && chosen.count > 1)) {
        const char *names = list_lookups(import, flow);
        if (!*names)
            REFUSE(import, place, "the job has no lookup: there is no %s in it", what);
        REFUSE(import, place, "%s lookup is called '%s'; there are %s",
               chosen.count ? "more than one" : "no", wanted, names);
    }
    for (size_t i = 0; i < chosen.count; i++) {
        if (i)
            check_steps_between(job, chosen.items[i - 1], chosen.items[i]);
        add(job, chosen.items[i], context);
    }
}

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

static void mark_upstream(FlowStep *step, bool of_table) {
    for (; step; step = step->input) {
        bool *mark = of_table ? &step->feeds_table : &step->feeds_result;
        if (*mark)
            return;
        *mark = true;
        FOR_EACH (other, step->more_inputs)
            mark_upstream(*other, of_table);
    }
}

static bool is_lookup(const FlowStep *step) {
    return step->role == STEP_LOOKUP || step->role == STEP_UNSUPPORTED;
}

/* How many lookups the rows that leave `step` have passed. */
static size_t count_lookups(FlowStep *step) {
    if (step->input && !step->is_counted) {
        step->is_counted = true;
        step->lookups_above = count_lookups(step->input);
        FOR_EACH (other, step->more_inputs)
            if (count_lookups(*other) > step->lookups_above) {
                FlowStep *best = *other;
                step->lookups_above = count_lookups(best);
                *other = step->input;
                step->input = best;
            }
    }
    return step->lookups_above + (step->role == STEP_LOOKUP);
}

void flow_choose_inputs(const Flow *flow) {
    FOR_EACH (step, *flow)
        count_lookups(*step);
}

static void mark_uses(const Flow *flow) {
    FOR_EACH (step, *flow)
        if (is_lookup(*step))
            mark_upstream((*step)->table, true);
    FOR_EACH (step, *flow)
        if (is_lookup(*step) && !(*step)->feeds_table)
            mark_upstream(*step, false);
}

/* Such a lookup's work is in the table that the user exports. */
static bool only_prepares_table(const FlowStep *step) {
    return step->feeds_table && !step->feeds_result;
}

static Flow choose_lookups(ImportContext *import, const Flow *flow) {
    const char *wanted = import->request->step;
    Flow chosen = {0};
    FOR_EACH (each, *flow) {
        FlowStep *step = *each;
        if (step->role != STEP_LOOKUP ||
            (wanted ? !answers_to(step, wanted) : only_prepares_table(step)))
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

/* Prepares the job's stream for `step`. False if its rows do not come from the lookup `previous`.
 */
static bool follow_rows(Job *job, const FlowStep *previous, const FlowStep *step) {
    ImportContext *import = job->import;
    bool unchanged = true;
    const FlowStep *above = step->input;
    for (; above && above != previous; above = above->input)
        unchanged &= above->role == STEP_PASSES;
    if (!step->input || (above && unchanged))
        return true;
    keep_added_columns(job);
    if (above)
        return true;
    if (import->request->product != IMPORT_CONFIGURATION)
        REFUSE(
            import, step->place,
            "'%s' and '%s' work on different rows, so they are not one SELECT; choose with --step",
            previous->name, step->name);
    job->stream = (JobStream){.open = true};
    return false;
}

/* A walk upstream from a lookup, for one of its keys or for none. */
typedef struct {
    Job *job;
    JobLookup *lookup;
    const JobColumn *key; /* may be NULL */
    size_t number;
    Names unknown; /* the steps that may change any column */
    Names unnamed; /* the steps that no warning has named yet */
} Walk;

static bool lists_key(Names names, const JobColumn *key) {
    FOR_EACH (name, names)
        if (same_caseless(*name, key->name) || same_caseless(*name, key->first_name) ||
            (key->table == MAIN && same_caseless(*name, key->field.name)))
            return true;
    return false;
}

static bool has_lookup_above(const FlowStep *step) {
    for (size_t i = 0; step && i < MAX_STEPS; step = step->input, i++)
        if (step->first_lookup)
            return true;
    return false;
}

/* Judges a step that is not imported. False if the key does not exist above it. */
static bool judge_step(Walk *walk, FlowStep *step) {
    const JobColumn *key = walk->key;
    if (!key) {
        if (!step->is_named)
            ADD(walk->job->import, walk->unnamed, step->name);
        step->is_named = true;
        return true;
    }
    bool adds = lists_key(step->adds, key);
    /* A document that has such a key at all has it as the step made it. */
    if (adds && (walk->job->import->request->step || !has_lookup_above(step)))
        return false;
    if (adds || lists_key(step->changes, key)) {
        job_unsettle(walk->job, walk->lookup,
                     "'%s' is not carried over, and may change the key '%s' of '%s'; give the "
                     "documents that key as the step leaves it",
                     step->name, key->name, walk->lookup->name);
        step->is_named = true;
    } else if (!step->changes_are_known && !is_lookup(step)) {
        if (step->doubted_by != walk->lookup)
            ADD(walk->job->import, walk->unknown, step->name);
        step->doubted_by = walk->lookup;
        step->is_named = true;
    }
    return !adds;
}

static void walk_inputs(Walk *walk, const FlowStep *below);

static void walk_step(Walk *walk, FlowStep *step) {
    if (!step || step->visit == walk->number)
        return;
    step->visit = walk->number;
    if (step->first_lookup) {
        if (walk->key && walk->key->table >= step->first_lookup &&
            walk->key->table <= step->last_lookup)
            return;
    } else if (step->role != STEP_PASSES && (step->input || is_lookup(step)) &&
               !judge_step(walk, step)) {
        return;
    }
    walk_inputs(walk, step);
}

static void walk_inputs(Walk *walk, const FlowStep *below) {
    walk_step(walk, below->input);
    FOR_EACH (other, below->more_inputs)
        walk_step(walk, *other);
}

/* Names the steps on the way to `step`. `walks` counts the walks of one import. */
static void check_way(Job *job, const FlowStep *step, JobLookup *lookup, size_t *walks) {
    ImportContext *import = job->import;
    Walk walk = {job, .lookup = lookup};
    for (size_t i = 0; i <= lookup->keys.count; i++) {
        walk.key = i < lookup->keys.count ? lookup->keys.items[i].from : NULL;
        walk.number = ++*walks;
        if (!walk.key || !walk.key->constant)
            walk_inputs(&walk, step);
    }
    if (walk.unknown.count)
        job_unsettle(
            job, lookup,
            "check that these steps, which are not carried over, change no key of '%s': %s",
            lookup->name, import_list(import, walk.unknown));
    if (walk.unnamed.count)
        NOTE(import, step->place, "these steps before '%s' are not carried over: %s", step->name,
             import_list(import, walk.unnamed));
}

/* Here every record that leaves one lookup reaches the next. */
static void check_choices(Job *job, const FlowStep *previous, const FlowStep *step,
                          JobLookup *lookup) {
    for (FlowStep *above = step->input; above && above != previous; above = above->input)
        if (above->chooses_rows && above->role != STEP_PASSES) {
            job_unsettle(job, lookup,
                         "'%s' chooses the rows that reach '%s', but here every record does; "
                         "narrow targetElement, or filter the records between two runs",
                         above->name, step->name);
            above->is_named = true;
        }
}

static const char *why_unsupported(ImportContext *import, const FlowStep *step) {
    if (step->obstacle)
        return import_format(import, "'%s' cannot be imported: it %s", step->name, step->obstacle);
    return import_format(import, "'%s' is a kind of lookup that cannot be imported", step->name);
}

static void name_left_out(Job *job, const Flow *flow) {
    ImportContext *import = job->import;
    FOR_EACH (each, *flow) {
        const FlowStep *step = *each;
        if (!is_lookup(step) || step->first_lookup)
            continue;
        if (only_prepares_table(step))
            NOTE(import, step->place,
                 "'%s' is left out, as it only prepares another lookup's table", step->name);
        else if (step->role == STEP_UNSUPPORTED && job->lookups.count)
            job_unsettle(job, job->lookups.items[0], "%s; add a lookup that does its work",
                         why_unsupported(import, step));
    }
}

_Noreturn static void refuse_choice(ImportContext *import, const Flow *flow, Place place,
                                    const char *what, size_t chosen) {
    const char *wanted = import->request->step, *names = list_lookups(import, flow);
    const FlowStep *unsupported = NULL;
    FOR_EACH (step, *flow)
        if ((*step)->role == STEP_UNSUPPORTED && (!wanted || answers_to(*step, wanted))) {
            if (unsupported)
                NOTE(import, unsupported->place, "%s", why_unsupported(import, unsupported));
            unsupported = *step;
        }
    if (unsupported && !chosen)
        REFUSE(import, unsupported->place, "%s", why_unsupported(import, unsupported));
    if (!*names)
        REFUSE(import, place, "the job has no lookup: there is no %s in it", what);
    if (!wanted)
        REFUSE(import, place, "the lookups feed each other; choose among %s with --step", names);
    REFUSE(import, place, "%s lookup is called '%s'; there are %s", chosen ? "more than one" : "no",
           wanted, names);
}

void flow_import(Job *job, const Flow *flow, Place place, const char *what, FlowAdd *add,
                 void *context) {
    ImportContext *import = job->import;
    const char *wanted = import->request->step;
    mark_uses(flow);
    Flow chosen = choose_lookups(import, flow);
    if (chosen.count == 0 || (wanted && chosen.count > 1))
        refuse_choice(import, flow, place, what, chosen.count);
    size_t walks = 0;
    for (size_t i = 0; i < chosen.count; i++) {
        FlowStep *step = chosen.items[i];
        bool same_rows = i == 0 || follow_rows(job, chosen.items[i - 1], step);
        size_t before = job->lookups.count;
        add(job, step, context);
        if (job->lookups.count == before)
            continue;
        step->first_lookup = before + 1;
        step->last_lookup = job->lookups.count;
        if (!same_rows)
            job_unsettle(job, job->lookups.items[before],
                         "in the job, '%s' and '%s' work on different rows, but here both work on "
                         "every record; choose one with --step",
                         chosen.items[i - 1]->name, step->name);
        else if (i)
            check_choices(job, chosen.items[i - 1], step, job->lookups.items[before]);
        for (size_t at = before; at < job->lookups.count; at++) {
            job->lookups.items[at]->first_of_step = step->first_lookup;
            check_way(job, step, job->lookups.items[at], &walks);
        }
    }
    if (!wanted)
        name_left_out(job, flow);
}

/* Loading tables, and loading them again beside the old ones. */
#include "config/compare.h"
#include "pipeline/stage.h"
#include "pipeline/stamp.h"
#include "table/compiled.h"

#include <unistd.h>

/* One reading of one source. Plans share it until the source changes. */
typedef struct Loaded {
    atomic_size_t holders;
    Store store;
    VECTOR(Join) joins; /* one for each of the store's tables */
} Loaded;

static void release_loaded(Loaded *loaded) {
    if (!loaded || atomic_fetch_sub(&loaded->holders, 1) > 1)
        return;
    FOR_EACH (join, loaded->joins)
        join_free(join);
    free(loaded->joins.items);
    store_free(&loaded->store);
    free(loaded);
}

Plan *plan_hold(Stage *stage) {
    pthread_mutex_lock(&stage->mutex);
    Plan *plan = stage->plan;
    plan->holders++;
    pthread_mutex_unlock(&stage->mutex);
    return plan;
}

static void plan_free(const Stage *stage, Plan *plan) {
    if (!plan)
        return;
    for (size_t i = 0; plan->loaded && i < stage->count; i++)
        release_loaded(plan->loaded[i]);
    free(plan->loaded);
    free(plan->joins);
    free(plan);
}

void plan_release(Stage *stage, Plan *plan) {
    if (plan && --plan->holders == 0)
        plan_free(stage, plan);
}

static Plan *plan_new(Stage *stage, Error *error) {
    Plan *plan = calloc(1, sizeof *plan);
    if (plan) {
        *plan = (Plan){1, stage->plan ? stage->plan->generation + 1 : 1,
                       calloc(stage->count + 1, sizeof(Join *)),
                       calloc(stage->count + 1, sizeof(Loaded *))};
        if (plan->joins && plan->loaded)
            return plan;
    }
    plan_free(stage, plan);
    error_set(error, XMLENRICH_ERROR_MEMORY, NOWHERE, "out of memory");
    return NULL;
}

static void plan_use(Plan *plan, const Stage *stage, size_t first, Loaded *loaded) {
    plan->loaded[first] = loaded;
    FOR_EACH (join, loaded->joins)
        plan->joins[join->lookup - stage->lookups] = join;
}

static bool share_a_reading(const LookupSpec *a, const LookupSpec *b) {
    return !a->table_file.text && !b->table_file.text && !a->source.sql.parameters &&
           same_source(a, b);
}

static bool fill(Loaded *loaded, Stage *stage, size_t first, const Loading *loading, Error *error) {
    for (size_t i = first; i < stage->count; i++) {
        Lookup *lookup = &stage->lookups[i];
        if ((i == first || share_a_reading(lookup->spec, stage->lookups[first].spec)) &&
            !(store_add(&loaded->store, lookup->spec) &&
              VECTOR_ADD(loaded->joins, (Join){.lookup = lookup})))
            return FAIL_MEMORY(error);
    }
    if (!store_load(&loaded->store, loading, error))
        return false;
    for (size_t i = 0; i < loaded->joins.count; i++) {
        Join *join = &loaded->joins.items[i];
        join->table = &loaded->store.tables.items[i];
        join->load_seconds = loaded->store.load_seconds;
        if (!join_prepare(join, error))
            return false;
    }
    return true;
}

/* A file that is being written in place can look whole between two writes. */
static void let_settle(const LookupSpec *spec) {
    const double quiet = 0.1;
    double age = stamp_take(spec).age;
    if (age < quiet && age > -quiet)
        usleep((useconds_t)((quiet - age) * 1e6));
}

static bool check_unchanged(const LookupSpec *spec, Stamp before, Error *error) {
    return before.has_pipe || stamp_take(spec).digest == before.digest ||
           FAIL_TABLE(error, (Place){.file = lookup_file(spec, 0)},
                      "the table changed while it was being read; write a new one under another "
                      "name, and then rename it");
}

/* Loads the source of the lookup `first`, for it and the later ones that name the same. */
static Loaded *load_source(Stage *stage, size_t first, Progress progress, Error *error) {
    const LookupSpec *spec = stage->lookups[first].spec;
    Stamp stamp = stamp_take(spec);
    stage->tried[first] = stamp.digest;
    Loading loading = {&stage->limits, &stage->warnings, progress, .total_bytes = stamp.bytes};
    Loaded *loaded = calloc(1, sizeof *loaded);
    if (loaded)
        atomic_init(&loaded->holders, 1);
    bool ok = loaded ? fill(loaded, stage, first, &loading, error) : FAIL_MEMORY(error);
    if (stage->plan->loaded[first])
        let_settle(spec);
    if (check_unchanged(spec, stamp, error) && ok)
        return loaded;
    release_loaded(loaded);
    return NULL;
}

bool stage_load(Stage *stage, Progress progress, Error *error) {
    if (!(stage->plan = plan_new(stage, error)))
        return false;
    for (size_t i = 0; i < stage->count; i++) {
        if (stage->plan->joins[i])
            continue;
        Loaded *loaded = load_source(stage, i, progress, error);
        if (!loaded)
            return false;
        plan_use(stage->plan, stage, i, loaded);
    }
    return true;
}

static bool is_stale(const Stage *stage, size_t first) {
    const LookupSpec *spec = stage->lookups[first].spec;
    Stamp stamp = stamp_take(spec);
    bool has_no_file = spec->source.kind == SOURCE_SQL || spec->source.kind == SOURCE_HOST;
    return (has_no_file && !compiled_exists(spec)) ||
           (!stamp.has_pipe && stamp.digest != stage->tried[first]);
}

/* The first failure is the call's; any others are warnings. Returns whether there was none. */
static bool renew(Stage *stage, Plan *plan, bool *changed, Error *error) {
    bool ok = true;
    for (size_t i = 0; i < stage->count; i++) {
        Loaded *old = stage->plan->loaded[i];
        if (!old)
            continue;
        Error later;
        bool stale = is_stale(stage, i);
        Loaded *loaded = stale ? load_source(stage, i, (Progress){0}, ok ? error : &later) : NULL;
        if (stale && !loaded && !ok)
            send_warning(&stage->warnings, (Place){later.file, later.line, later.column},
                         "%s; the old table is kept", later.message);
        ok &= loaded || !stale;
        *changed |= loaded != NULL;
        if (!loaded)
            atomic_fetch_add(&old->holders, 1);
        plan_use(plan, stage, i, loaded ? loaded : old);
    }
    return ok;
}

bool xmlenrich_reload(xmlenrich_stage *stage, xmlenrich_error *error) {
    Error failure;
    bool changed = false;
    pthread_mutex_lock(&stage->loading);
    Plan *plan = plan_new(stage, &failure);
    bool ok = plan && renew(stage, plan, &changed, &failure);
    if (changed) {
        pthread_mutex_lock(&stage->mutex);
        Plan *old = stage->plan;
        stage->plan = plan;
        pthread_mutex_unlock(&stage->mutex);
        plan_release(stage, old);
    } else {
        plan_free(stage, plan);
    }
    pthread_mutex_unlock(&stage->loading);
    return ok || error_export(error, &failure);
}

/* Loads a stage's tables. A reload makes a new TableSet while runs go on using the old one. */
#include "api/stage_files.h"
#include "base/clock.h"
#include "io/path.h"
#include "source/file_version.h"
#include "table/index/compiled.h"
#include "table/loaded_source.h"

/* One reading of one source. TableSets share it until the source changes. */
typedef struct SharedSource {
    atomic_size_t holders;
    LoadedSource source;
    VECTOR(BoundLookup) bound_lookups; /* one for each of `source.tables` */
    WatchedFiles files;                /* as they were when they were read */
} SharedSource;

static void release_shared_source(SharedSource *shared) {
    if (!shared || atomic_fetch_sub(&shared->holders, 1) > 1)
        return;
    FOR_EACH (bound, shared->bound_lookups)
        bound_lookup_free(bound);
    free(shared->bound_lookups.items);
    free(shared->files.items);
    loaded_source_free(&shared->source);
    free(shared);
}

TableSet *table_set_hold(Stage *stage) {
    pthread_mutex_lock(&stage->mutex);
    TableSet *table_set = stage->table_set;
    table_set->holders++;
    pthread_mutex_unlock(&stage->mutex);
    return table_set;
}

static void table_set_free(const Stage *stage, TableSet *table_set) {
    if (!table_set)
        return;
    for (size_t i = 0; table_set->sources && i < stage->count; i++)
        release_shared_source(table_set->sources[i]);
    free(table_set->sources);
    free(table_set->bound_lookups);
    free(table_set);
}

void table_set_release(Stage *stage, TableSet *table_set) {
    if (table_set && --table_set->holders == 0)
        table_set_free(stage, table_set);
}

static TableSet *table_set_new(Stage *stage, Error *error) {
    TableSet *table_set = calloc(1, sizeof *table_set);
    if (table_set) {
        atomic_init(&table_set->holders, 1);
        table_set->generation = stage->table_set ? stage->table_set->generation + 1 : 1;
        table_set->bound_lookups = calloc(stage->count + 1, sizeof(BoundLookup *));
        table_set->sources = calloc(stage->count + 1, sizeof(SharedSource *));
        if (table_set->bound_lookups && table_set->sources)
            return table_set;
    }
    table_set_free(stage, table_set);
    FAIL_MEMORY(error);
    return NULL;
}

static void table_set_use(TableSet *table_set, const Stage *stage, size_t first,
                          SharedSource *shared) {
    table_set->sources[first] = shared;
    FOR_EACH (bound, shared->bound_lookups)
        table_set->bound_lookups[bound->lookup - stage->lookups] = bound;
}

/* Sets `*shares` to whether one reading of a source serves both lookups. */
static bool share_a_reading(const LookupSpec *a, const LookupSpec *b, bool *shares) {
    *shares = a == b;
    bool may_share = !a->table_file.text && !b->table_file.text && !a->source.sql.parameters;
    return *shares || !may_share || sources_compare(&a->source, &b->source, shares);
}

static bool load_and_bind(SharedSource *shared, Stage *stage, size_t first,
                          const LoadOptions *load_options, Error *error) {
    for (size_t i = first; i < stage->count; i++) {
        Lookup *lookup = &stage->lookups[i];
        bool shares;
        if (!share_a_reading(lookup->spec, stage->lookups[first].spec, &shares))
            return FAIL_MEMORY(error);
        if (shares && !loaded_source_add(&shared->source, lookup->spec))
            return FAIL_MEMORY(error);
    }
    if (!loaded_source_load(&shared->source, load_options, error))
        return false;
    if (!VECTOR_RESERVE(shared->bound_lookups, shared->source.tables.count))
        return FAIL_MEMORY(error);
    FOR_EACH (table, shared->source.tables) {
        Lookup *lookup = &stage->lookups[table->lookup - stage->config.lookups.items];
        BoundLookup *bound = &shared->bound_lookups.items[shared->bound_lookups.count++];
        if (!bound_lookup_init(bound, lookup, table, shared->source.load_seconds, error))
            return false;
    }
    return true;
}

#define RENAME_ADVICE "write a new one under another name, and then rename it"

/* A file that is being written in place can look whole between two writes, so it must stay as it is
 * for a while: longer, if nothing tells whether a writer has it open. */
static void wait_until_unmodified(const LookupSpec *spec, bool writers_are_known) {
    double quiet = writers_are_known ? 0.1 : 2, age = file_version_take(spec).age;
    if (age >= quiet || age <= -quiet)
        return;
    struct timespec wait = timespec_of(age > 0 ? quiet - age : quiet);
    nanosleep(&wait, NULL);
}

static const WatchedFile *find_open_for_writing(const WatchedFiles *files, bool *is_known) {
    *is_known = true;
    FOR_EACH (file, *files) {
        bool known;
        if (watched_file_has_writer(file, &known))
            return file;
        *is_known &= known;
    }
    return NULL;
}

/* A writer that was killed leaves a file that has no last line end, where the one before had. */
static bool check_not_cut_short(const WatchedFiles *files, const WatchedFiles *before,
                                Error *error) {
    FOR_EACH (file, *files)
        FOR_EACH (old, *before)
            if (is_same_file(&file->version, &old->version) && old->ends_in_line_end &&
                !file->ends_in_line_end && file->version.st_size)
                return FAIL_TABLE(error, (Place){.file = file->path},
                                  "the table was rewritten and stops in the middle of a line; end "
                                  "that line, or " RENAME_ADVICE);
    return true;
}

static bool check_unchanged(const WatchedFiles *files, Error *error) {
    FOR_EACH (file, *files)
        if (watched_file_has_changed(file))
            return FAIL_TABLE(error, (Place){.file = file->path},
                              "the table changed while it was being read; " RENAME_ADVICE);
    return true;
}

/* The key is the first column by default, and a new export may list the columns in another order.
 */
static bool check_key_stays(const SharedSource *shared, const SharedSource *old, Error *error) {
    for (size_t i = 0; i < shared->source.tables.count; i++) {
        const Table *table = &shared->source.tables.items[i],
                    *before = &old->source.tables.items[i];
        const KeySpec *key = table->lookup->keys.items;
        if (key->column.text || key->start.text || !spec_loads_rows(table->lookup) ||
            !before->header || !table->header)
            continue;
        Slice label = before->header->labels[before->key_cell];
        for (size_t cell = 0; label.size && cell < table->header->count; cell++)
            if (slice_equal(table->header->labels[cell], label) &&
                !slice_equal(table->header->labels[table->key_cell], label))
                return FAIL_TABLE(
                    error, table->header->place,
                    "the key '%.*s' is no longer the first column; name it in keyColumn (%s)",
                    SHOWN(label), SHORT_SETTING("key"));
    }
    return true;
}

static bool load_watched(SharedSource *shared, Stage *stage, size_t first, Progress progress,
                         Error *error) {
    const LookupSpec *spec = stage->lookups[first].spec;
    const SharedSource *old = stage->table_set->sources[first];
    FileVersion version = file_version_take(spec);
    if (!watched_files_open(&shared->files, spec))
        return FAIL_MEMORY(error);
    bool writers_are_known = true;
    const WatchedFile *open =
        old ? find_open_for_writing(&shared->files, &writers_are_known) : NULL;
    /* `files_digest` stays as it is, since the writer may close the file with no further change. */
    if (open)
        return FAIL_TABLE(error, (Place){.file = open->path},
                          "the table is still open for writing; " RENAME_ADVICE);
    stage->reloads[first].files_digest = version.digest;
    LoadOptions load_options = {.limits = &stage->limits,
                                .warnings = &stage->warnings,
                                .progress = progress,
                                .total_bytes = version.bytes,
                                .threads = stage->threads,
                                .indexes_cells = stage->is_trial};
    bool ok = load_and_bind(shared, stage, first, &load_options, error);
    if (old)
        wait_until_unmodified(spec, writers_are_known);
    bool is_csv = source_is_csv(&spec->source) && !compiled_exists(spec);
    if (!check_unchanged(&shared->files, error) || !ok)
        return false;
    return !old || (check_key_stays(shared, old, error) &&
                    (!is_csv || check_not_cut_short(&shared->files, &old->files, error)));
}

/* Loads the source of the lookup `first`, and of each later lookup that names that source. */
static SharedSource *load_source(Stage *stage, size_t first, Progress progress, Error *error) {
    SharedSource *shared = calloc(1, sizeof *shared);
    if (!shared) {
        FAIL_MEMORY(error);
        return NULL;
    }
    atomic_init(&shared->holders, 1);
    bool ok = load_watched(shared, stage, first, progress, error);
    watched_files_close(&shared->files);
    if (ok)
        return shared;
    release_shared_source(shared);
    return NULL;
}

bool stage_load(Stage *stage, Progress progress, Error *error) {
    if (!(stage->table_set = table_set_new(stage, error)))
        return false;
    for (size_t i = 0; i < stage->count; i++) {
        if (stage->table_set->bound_lookups[i])
            continue;
        SharedSource *shared = load_source(stage, i, progress, error);
        if (!shared)
            return false;
        table_set_use(stage->table_set, stage, i, shared);
    }
    return true;
}

static bool is_stale(Stage *stage, size_t first) {
    const LookupSpec *spec = stage->lookups[first].spec;
    FileVersion version = file_version_take(spec);
    if (spec->source.type && spec->source.type->reloads_always && !compiled_exists(spec))
        return true;
    if (version.has_pipe || version.digest == stage->reloads[first].files_digest)
        return false;
    /* A writer is reported once, however long it takes. */
    WatchedFiles files = {0};
    bool known, is_open = watched_files_open(&files, spec) && find_open_for_writing(&files, &known);
    watched_files_close(&files);
    free(files.items);
    bool was_open = stage->reloads[first].had_writer;
    stage->reloads[first].had_writer = is_open;
    return !is_open || !was_open;
}

void reload_note_table_kept(Error *error) {
    static const char kept[] = "; the old table is kept";
    memcpy(error->message + strnlen(error->message, sizeof error->message - sizeof kept), kept,
           sizeof kept);
}

/* Fills `table_set`. The first failure goes to `error`, and any others are warnings. */
static bool reload_stale_sources(Stage *stage, ReloadScope scope, TableSet *table_set,
                                 bool *changed, Error *error) {
    bool ok = true;
    for (size_t i = 0; i < stage->count; i++) {
        SharedSource *old = stage->table_set->sources[i];
        if (!old)
            continue;
        Error later;
        Error *failure = ok ? error : &later;
        bool is_reachable = stage_check_directory(stage, stage->lookups[i].spec, failure);
        bool stale = !is_reachable || is_stale(stage, i) ||
                     (scope == RELOAD_FAILED_TOO && old->bound_lookups.items->is_outdated);
        SharedSource *shared =
            stale && is_reachable ? load_source(stage, i, (Progress){0}, failure) : NULL;
        if (stale && !shared && !ok)
            send_warning(&stage->warnings, (Place){later.file, later.line, later.column},
                         "%s; the old table is kept", later.message);
        ok &= shared || !stale;
        *changed |= shared != NULL;
        if (stale && is_reachable && !shared)
            FOR_EACH (bound, old->bound_lookups)
                bound->is_outdated = true;
        if (!shared)
            atomic_fetch_add(&old->holders, 1);
        table_set_use(table_set, stage, i, shared ? shared : old);
    }
    return ok;
}

bool stage_reload(Stage *stage, ReloadScope scope, Error *error) {
    bool changed = false;
    pthread_mutex_lock(&stage->reload_mutex);
    TableSet *table_set = table_set_new(stage, error);
    bool ok = table_set && reload_stale_sources(stage, scope, table_set, &changed, error);
    if (changed) {
        pthread_mutex_lock(&stage->mutex);
        TableSet *old = stage->table_set;
        stage->table_set = table_set;
        pthread_mutex_unlock(&stage->mutex);
        table_set_release(stage, old);
    } else {
        table_set_free(stage, table_set);
    }
    pthread_mutex_unlock(&stage->reload_mutex);
    return ok;
}

bool xmlenrich_reload(xmlenrich_stage *stage, xmlenrich_error *error) {
    Error failure;
    return stage_reload(stage, RELOAD_CHANGED, &failure) || error_export(error, &failure);
}

/* Opening a stage (reading its configuration, compiling and loading its tables) and closing it. */
#include "api/run.h"
#include "api/stage_files.h"
#include "api/table_lookup/translation.h"
#include "base/libxml.h"
#include "config/compare.h"
#include "io/identity.h"
#include "io/write_guard.h"
#include "table/file/compile.h"
#include "table/file/manifest.h"
#include "table/index/compiled.h"

const char *xmlenrich_version(void) {
    return XMLENRICH_VERSION;
}

/* Sets `*same` if both lookups name one tableFile, which need not exist. */
static bool compare_table_files(const LookupSpec *a, const LookupSpec *b, bool *same,
                                Error *error) {
    *same = false;
    if (!a->table_file.text || !b->table_file.text)
        return true;
    FolderCache cache = {0};
    FileIdentity one, other;
    bool ok = identity_of_path(&one, a->table_file.text, &cache) &&
              identity_of_path(&other, b->table_file.text, &cache);
    folder_cache_free(&cache);
    if (!ok)
        return FAIL_MEMORY(error);
    *same = digest_equal(one.place, other.place);
    return true;
}

static bool check_pair(const LookupSpec *first, const LookupSpec *second, bool compiling,
                       Error *error) {
    bool same;
    if (!compare_table_files(first, second, &same, error))
        return false;
    if (!same || (!compiling && !compiled_exists(first)))
        return true;
    bool has_two_sources = compiling && first->source.type && second->source.type;
    if (has_two_sources && !sources_compare(&first->source, &second->source, &same))
        return FAIL_MEMORY(error);
    if (!same)
        return FAIL_CONFIG(
            error, second->table_file.place,
            "'%s' and '%s' have different sources, so each needs a tableFile of its own",
            first->name, second->name);
    return manifest_check_sharing(first, second, error);
}

/* Fails if two lookups name one tableFile that cannot suit both. */
static bool check_shared_table_files(const Config *config, bool compiling, Error *error) {
    FOR_EACH (second, config->lookups)
        for (const LookupSpec *first = config->lookups.items; first != second; first++)
            if (!check_pair(first, second, compiling, error))
                return false;
    return true;
}

/* Of the lookups that share a tableFile, the first that has a source writes it. */
static bool compile_one(const Stage *stage, const LookupSpec *spec, const LoadOptions *load_options,
                        Error *error) {
    FOR_EACH (other, stage->config.lookups) {
        if (other == spec && spec->source.type)
            break;
        bool same;
        if (!compare_table_files(other, spec, &same, error))
            return false;
        if (same && other->source.type)
            return true;
    }
    WriteGuard guard;
    write_guard_start(&guard);
    return write_guard_end(&guard, compiled_write(spec, load_options, error));
}

static bool compile(const Stage *stage, Progress progress, Error *error) {
    LoadOptions load_options = {
        .limits = &stage->limits, .warnings = &stage->warnings, .progress = progress};
    bool any = false;
    FOR_EACH (spec, stage->config.lookups) {
        if (spec->table_file.text && !compile_one(stage, spec, &load_options, error))
            return false;
        any |= spec->table_file.text != NULL;
    }
    return any ||
           FAIL_CONFIG(error, NOWHERE, "there is nothing to compile: no lookup has a tableFile");
}

static bool prepare_trial(Lookup *lookup, Error *error) {
    if (!lookup->misses)
        lookup->misses = misses_new();
    lookup->trial.misses = lookup->misses;
    return lookup->misses || FAIL_MEMORY(error);
}

/* A trial goes on past a miss, so that its hit rate is of all the keys. Call this after the tables
 * have loaded, since their warnings depend on onMiss. */
static void spare_misses(Stage *stage) {
    for (size_t i = 0; i < stage->count; i++) {
        LookupSpec *spec = &stage->config.lookups.items[i];
        stage->lookups[i].spares_misses = spec->on_miss.value == MISS_FAIL;
        if (stage->lookups[i].spares_misses)
            spec->on_miss.value = MISS_KEEP;
    }
}

static bool configure(Stage *stage, const Options *options, Error *error) {
    stage->limits = options->limits;
    stage->warnings = options->warnings;
    stage->format = options->format;
    stage->threads = options->threads;
    stage->is_trial = options->trial;
    stage->marker = options->engine == ENGINE_AUTO ? marker_choose() : NULL;
    if (options->input_encoding &&
        !(stage->input_encoding =
              arena_copy(&stage->config.strings, slice_of(options->input_encoding))))
        return FAIL_MEMORY(error);
    if (!stage_note_directory(stage, error) || !translation_read(&stage->config, options, error))
        return false;
    size_t count = stage->config.lookups.count;
    stage->lookups = calloc(count + 1, sizeof *stage->lookups);
    stage->reloads = calloc(count + 1, sizeof *stage->reloads);
    if (!stage->lookups || !stage->reloads)
        return FAIL_MEMORY(error);
    stage->count = count;
    for (size_t i = 0; i < count; i++)
        if (!lookup_prepare(&stage->lookups[i], &stage->config.lookups.items[i], options, error) ||
            (stage->is_trial && !prepare_trial(&stage->lookups[i], error)))
            return false;
    return check_shared_table_files(&stage->config, options->compile, error) &&
           (!options->compile || compile(stage, options->progress, error)) &&
           stage_load(stage, options->progress, error);
}

xmlenrich_stage *xmlenrich_open(const xmlenrich_options *options, xmlenrich_error *error) {
    Error failure;
    libxml_start();
    Stage *stage = calloc(1, sizeof *stage);
    if (!stage) {
        FAIL_MEMORY(&failure);
    } else {
        stage->mutex = stage->reload_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        bool ok = configure(stage, options, &failure);
        if (ok && stage->is_trial)
            spare_misses(stage);
        if (ok)
            return stage;
    }
    xmlenrich_close(stage);
    error_export(error, &failure);
    return NULL;
}

void xmlenrich_close(xmlenrich_stage *stage) {
    if (!stage)
        return;
    for (Run *run; (run = stage->idle_runs);) {
        stage->idle_runs = run->next_idle;
        xmlenrich_run_free(run);
    }
    table_set_release(stage, stage->table_set);
    for (size_t i = 0; i < stage->count; i++) {
        trial_free(&stage->lookups[i].trial);
        lookup_release(&stage->lookups[i]);
    }
    free(stage->directory);
    free(stage->reloads);
    free(stage->lookups);
    config_free(&stage->config);
    pthread_mutex_destroy(&stage->mutex);
    pthread_mutex_destroy(&stage->reload_mutex);
    free(stage);
}

#include "pipeline/stage.h"

#include "base/libxml.h"
#include "config/compare.h"
#include "pipeline/run.h"
#include "table/compiled.h"

#include <sys/stat.h>

const char *xmlenrich_version(void) {
    return XMLENRICH_VERSION;
}

/* An earlier lookup whose table file, which has now been written, is `spec`'s too; or NULL. */
static const LookupSpec *find_sharer(const LookupSpec *first, const LookupSpec *spec) {
    struct stat own, other;
    for (; first < spec; first++)
        if (first->table_file.text && stat(spec->table_file.text, &own) == 0 &&
            stat(first->table_file.text, &other) == 0 && own.st_dev == other.st_dev &&
            own.st_ino == other.st_ino)
            return first;
    return NULL;
}

static bool compile_one(const Stage *stage, const LookupSpec *spec, const Loading *loading,
                        Error *error) {
    const LookupSpec *sharer = find_sharer(stage->config.lookups.items, spec);
    if (!sharer)
        return compiled_write(spec, loading, error);
    return spec->source.kind == SOURCE_NONE || same_source(sharer, spec) ||
           FAIL_CONFIG(error, spec->table_file.place,
                       "'%s' and '%s' have different sources, so each needs a tableFile of its own",
                       sharer->name, spec->name);
}

static bool compile(const Stage *stage, Progress progress, Error *error) {
    Loading loading = {&stage->limits, &stage->warnings, .progress = progress};
    bool any = false;
    FOR_EACH (spec, stage->config.lookups) {
        if (spec->table_file.text && !compile_one(stage, spec, &loading, error))
            return false;
        any |= spec->table_file.text != NULL;
    }
    return any ||
           FAIL_CONFIG(error, NOWHERE, "there is nothing to compile: no lookup has a tableFile");
}

static bool configure(Stage *stage, const Options *options, Error *error) {
    stage->limits = options->limits;
    stage->warnings = options->warnings;
    stage->marker = options->engine == ENGINE_AUTO ? marker_choose() : NULL;
    if (options->input_encoding &&
        !(stage->input_encoding =
              arena_copy(&stage->config.strings, slice_of(options->input_encoding))))
        return FAIL_MEMORY(error);
    if (!config_read(&stage->config, options, error))
        return false;
    size_t count = stage->config.lookups.count;
    stage->lookups = calloc(count + 1, sizeof *stage->lookups);
    stage->tried = calloc(count + 1, sizeof *stage->tried);
    stage->had_writer = calloc(count + 1, sizeof *stage->had_writer);
    if (!stage->lookups || !stage->tried || !stage->had_writer)
        return FAIL_MEMORY(error);
    stage->count = count;
    for (size_t i = 0; i < count; i++)
        if (!lookup_prepare(&stage->lookups[i], &stage->config.lookups.items[i], options, error))
            return false;
    return (!options->compile || compile(stage, options->progress, error)) &&
           stage_load(stage, options->progress, error);
}

xmlenrich_stage *xmlenrich_open(const xmlenrich_options *options, xmlenrich_error *error) {
    Error failure;
    libxml_start();
    Stage *stage = calloc(1, sizeof *stage);
    if (stage)
        stage->mutex = stage->loading = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (stage ? configure(stage, options, &failure) : FAIL_MEMORY(&failure))
        return stage;
    xmlenrich_close(stage);
    error_export(error, &failure);
    return NULL;
}

void xmlenrich_close(xmlenrich_stage *stage) {
    if (!stage)
        return;
    for (Run *run; (run = stage->spare);) {
        stage->spare = run->next_spare;
        xmlenrich_run_free(run);
    }
    plan_release(stage, stage->plan);
    for (size_t i = 0; i < stage->count; i++)
        lookup_release(&stage->lookups[i]);
    free(stage->tried);
    free(stage->had_writer);
    free(stage->lookups);
    config_free(&stage->config);
    pthread_mutex_destroy(&stage->mutex);
    pthread_mutex_destroy(&stage->loading);
    free(stage);
}

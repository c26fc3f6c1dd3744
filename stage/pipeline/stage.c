#include "pipeline/stage.h"

#include "base/libxml.h"
#include "table/compiled.h"

const char *xmlenrich_version(void) {
    return XMLENRICH_VERSION;
}

static bool compile(const Stage *stage, Progress progress, Error *error) {
    Loading loading = {&stage->limits, &stage->warnings, .progress = progress};
    bool any = false;
    FOR_EACH (spec, stage->config.lookups) {
        if (spec->table_file.text && !compiled_write(spec, &loading, error))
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
    if (!stage->lookups || !stage->tried)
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
    plan_release(stage, stage->plan);
    for (size_t i = 0; i < stage->count; i++)
        lookup_release(&stage->lookups[i]);
    free(stage->tried);
    free(stage->lookups);
    config_free(&stage->config);
    pthread_mutex_destroy(&stage->mutex);
    pthread_mutex_destroy(&stage->loading);
    free(stage);
}

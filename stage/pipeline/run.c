/* One document after another: decoded, taken through the passes, and encoded again. */
#include "pipeline/pass.h"
#include "pipeline/stage.h"

typedef enum { RUN_IDLE, RUN_READING, RUN_FAILED } RunState;

typedef struct xmlenrich_run {
    Stage *stage;
    xmlenrich_write_fn *write;
    void *context;

    Pass *passes;
    size_t count;
    Codec codec;

    RunState state;
    Document document;
    Error error;
    char name[sizeof((Error *)NULL)->file];
    size_t bytes;
} Run;

static bool write_output(void *context, Slice bytes) {
    Run *run = context;
    return run->write(run->context, bytes.data, bytes.size) ||
           FAIL(&run->error, XMLENRICH_ERROR_OUTPUT, NOWHERE, "the output could not be written");
}

static bool encode(void *context, Slice text) {
    return codec_encode(&((Run *)context)->codec, text, false);
}

/* How many of `joins`, from the first on, can share a pass. */
static size_t count_sharing(const Join *joins, size_t count) {
    for (size_t later = 1; later < count; later++)
        for (size_t earlier = 0; earlier < later; earlier++)
            if (!joins_are_independent(&joins[earlier], &joins[later]))
                return later;
    return count;
}

/* There is a pass even with no join, so that documents are still checked. */
static bool chain_passes(Run *run) {
    const Stage *stage = run->stage;
    PassContext context = {&run->document, &run->codec, &stage->warnings};
    run->passes = calloc(stage->count + 1, sizeof *run->passes);
    if (!run->passes)
        return FAIL_MEMORY(&run->error);
    size_t first = 0;
    do {
        Pass *pass = &run->passes[run->count++];
        size_t count = count_sharing(stage->joins + first, stage->count - first);
        Sink output = first + count < stage->count ? pass_input(pass + 1) : (Sink){encode, run};
        if (!pass_init(pass, &context, stage->joins + first, count, output))
            return false;
        first += count;
    } while (first < stage->count);
    run->codec.decoded = pass_input(run->passes);
    run->codec.window = &run->passes->reader.window;
    return true;
}

xmlenrich_run *xmlenrich_run_new(xmlenrich_stage *stage, xmlenrich_write_fn *write, void *context,
                                 xmlenrich_error *error) {
    Run *run = calloc(1, sizeof *run);
    if (!run) {
        Error failure;
        error_set(&failure, XMLENRICH_ERROR_MEMORY, NOWHERE, "out of memory");
        error_export(error, &failure);
        return NULL;
    }
    run->stage = stage;
    run->write = write;
    run->context = context;
    run->document = (Document){NULL, &stage->limits, &run->error};
    run->codec.forced = stage->input_encoding;
    run->codec.output = (Sink){write_output, run};
    if (chain_passes(run))
        return run;
    error_export(error, &run->error);
    xmlenrich_run_free(run);
    return NULL;
}

void xmlenrich_run_free(xmlenrich_run *run) {
    if (!run)
        return;
    for (size_t i = 0; i < run->count; i++)
        pass_free(&run->passes[i]);
    free(run->passes);
    codec_free(&run->codec);
    free(run);
}

void xmlenrich_begin(xmlenrich_run *run, const char *name) {
    if (name) {
        size_t size = strnlen(name, sizeof run->name - 1);
        *(char *)mempcpy(run->name, name, size) = '\0';
    }
    run->document.name = name ? run->name : NULL;
    run->bytes = 0;
    run->state = RUN_READING;
    codec_reset(&run->codec);
    for (size_t i = 0; i < run->count; i++)
        if (!pass_reset(&run->passes[i]))
            run->state = RUN_FAILED;
}

bool xmlenrich_feed(xmlenrich_run *run, const char *bytes, size_t size, xmlenrich_error *error) {
    if (run->state == RUN_IDLE)
        xmlenrich_begin(run, NULL);
    run->bytes += size;
    if (run->state == RUN_READING && size &&
        !codec_decode(&run->codec, (Slice){bytes, size}, false))
        run->state = RUN_FAILED;
    return run->state == RUN_READING || error_export(error, &run->error);
}

static bool drain(Run *run) {
    if (!codec_decode(&run->codec, SLICE(""), true))
        return false;
    for (size_t i = 0; i < run->count; i++)
        if (!pass_finish(&run->passes[i]))
            return false;
    return codec_encode(&run->codec, SLICE(""), true);
}

static void report(Run *run, bool ok) {
    Stage *stage = run->stage;
    pthread_mutex_lock(&stage->mutex);
    stage->totals.documents++;
    stage->totals.failures += !ok;
    stage->totals.bytes += run->bytes;
    for (Pass *pass = run->passes; pass < run->passes + run->count; pass++)
        for (size_t i = 0; i < pass->count; i++)
            enricher_report(&pass->enrichers[i]);
    pthread_mutex_unlock(&stage->mutex);
}

bool xmlenrich_finish(xmlenrich_run *run, xmlenrich_error *error) {
    if (run->state == RUN_IDLE)
        xmlenrich_begin(run, NULL);
    bool ok = run->state == RUN_READING && drain(run);
    report(run, ok);
    run->state = RUN_IDLE;
    return ok || error_export(error, &run->error);
}

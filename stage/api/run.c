#include "api/run.h"

static bool write_output(void *context, Slice bytes) {
    Run *run = context;
    if (run->output.write(run->output.context, bytes.data, bytes.size))
        return true;
    return FAIL(&run->error, XMLENRICH_ERROR_OUTPUT, NOWHERE, "the output could not be written");
}

static bool write_reject(void *context, Slice bytes) {
    Run *run = context;
    if (!run->rejects.write) {
        const char *policy = NULL;
        FOR_EACH (spec, run->stage->config.lookups)
            policy = policy ? policy : spec_policy_with(spec, MISS_REJECT);
        return FAIL_CONFIG(&run->error, (Place){.file = run->document.name},
                           "%s is reject, but the rejects have nowhere to go", policy);
    }
    if (run->rejects.write(run->rejects.context, bytes.data, bytes.size))
        return true;
    return FAIL(&run->error, XMLENRICH_ERROR_OUTPUT, NOWHERE, "the rejects could not be written");
}

static bool write_hits(void *context, Slice lines) {
    Run *run = context;
    return run->hits.write(run->hits.context, lines.data, lines.size) ||
           FAIL(&run->error, XMLENRICH_ERROR_OUTPUT, NOWHERE, "the hits could not be written");
}

static bool write_misses(void *context, Slice lines) {
    Run *run = context;
    return run->misses.write(run->misses.context, lines.data, lines.size) ||
           FAIL(&run->error, XMLENRICH_ERROR_OUTPUT, NOWHERE, "the misses could not be written");
}

static void free_passes(Run *run) {
    chunker_end(&run->chunker);
    chain_free(&run->chain);
    run->generation = 0;
}

static void lend_trials(Run *run) {
    Trial *trial = run->trials;
    for (Pass *pass = run->chain.passes; pass < run->chain.passes + run->chain.count; pass++) {
        pass->hit_log.trials = trial;
        for (size_t i = 0; i < pass->count; i++)
            pass->enrichers[i].trial = trial++;
    }
}

/* Makes the passes for the current TableSet. */
static bool make_passes(Run *run) {
    const Stage *stage = run->stage;
    RunContext context = {
        .document = &run->document, .warnings = &stage->warnings, .rejects = &run->reject_sink};
    free_passes(run);
    if (!chain_init(&run->chain, context, run->table_set->bound_lookups, stage->count,
                    (Sink){write_output, run}))
        return false;
    chain_order_rejects(&run->chain);
    if (run->trials)
        lend_trials(run);
    run->chain.passes->reader.page_buffer = &run->format_choice.held;
    run->generation = run->table_set->generation;
    return true;
}

static bool make_trials(Run *run) {
    run->trials = calloc(run->stage->count + 1, sizeof *run->trials);
    for (size_t i = 0; run->trials && i < run->stage->count; i++)
        if (!(run->trials[i].misses = misses_new()))
            return false;
    return run->trials != NULL;
}

static void free_trials(Run *run) {
    for (size_t i = 0; run->trials && i < run->stage->count; i++) {
        misses_free(run->trials[i].misses);
        trial_free(&run->trials[i]);
    }
    free(run->trials);
    buffer_free(&run->packed_trials);
}

xmlenrich_run *xmlenrich_run_new(xmlenrich_stage *stage, xmlenrich_write_fn *write, void *context,
                                 xmlenrich_error *error) {
    Run *run = calloc(1, sizeof *run);
    if (run)
        run->stage = stage;
    if (!run || (stage->is_trial && !make_trials(run))) {
        xmlenrich_run_free(run);
        if (error)
            FAIL_MEMORY(error);
        return NULL;
    }
    run->threads = stage->threads;
    run->output = (WriteCallback){write, context};
    run->reject_sink = (Sink){write_reject, run};
    run->document = (Document){.limits = &stage->limits,
                               .error = &run->error,
                               .database_was_away = &run->database_was_away,
                               .marker = stage->marker,
                               .tree_allowance = stage->limits.of[LIMIT_TREE]};
    return run;
}

void xmlenrich_run_on_reject(xmlenrich_run *run, xmlenrich_write_fn *write, void *context) {
    run->rejects = (WriteCallback){write, context};
}

void xmlenrich_run_on_hit(xmlenrich_run *run, xmlenrich_write_fn *write, void *context) {
    run->hits = (WriteCallback){write, context};
    run->document.hits = (Sink){write ? write_hits : NULL, run};
}

void xmlenrich_run_on_miss(xmlenrich_run *run, xmlenrich_write_fn *write, void *context) {
    run->misses = (WriteCallback){write, context};
    run->document.misses = (Sink){write ? write_misses : NULL, run};
}

void xmlenrich_run_on_keys(xmlenrich_run *run, xmlenrich_key_fn *on_hit, xmlenrich_key_fn *on_miss,
                           void *context) {
    key_reader_aim(&run->hit_reader, on_hit, context, &run->error);
    key_reader_aim(&run->miss_reader, on_miss, context, &run->error);
    run->document.hits = (Sink){on_hit ? key_reader_write : NULL, &run->hit_reader};
    run->document.misses = (Sink){on_miss ? key_reader_write : NULL, &run->miss_reader};
}

void xmlenrich_run_free(xmlenrich_run *run) {
    if (!run)
        return;
    free_passes(run);
    free_trials(run);
    key_reader_free(&run->hit_reader);
    key_reader_free(&run->miss_reader);
    format_choice_free(&run->format_choice);
    arena_free(&run->facts);
    for (size_t i = 0; run->key_builders && i < run->stage->count; i++)
        key_builder_close(&run->key_builders[i]);
    free(run->key_builders);
    table_set_release(run->stage, run->table_set);
    free(run);
}

void run_release_memory(Run *run) {
    free_passes(run);
    buffer_free(&run->format_choice.held);
    run->state = RUN_IDLE;
}

Run *run_borrow(Stage *stage, Error *error) {
    pthread_mutex_lock(&stage->mutex);
    Run *run = stage->idle_runs;
    if (run)
        stage->idle_runs = run->next_idle;
    pthread_mutex_unlock(&stage->mutex);
    return run ? run : xmlenrich_run_new(stage, NULL, NULL, error);
}

void run_return(Run *run) {
    /* A run's buffers stay as large as its largest document needed. */
    enum { MAX_KEPT_DOCUMENT_SIZE = 1 << 20 };
    if (!run || run->bytes > MAX_KEPT_DOCUMENT_SIZE) {
        xmlenrich_run_free(run);
        return;
    }
    Stage *stage = run->stage;
    pthread_mutex_lock(&stage->mutex);
    run->next_idle = stage->idle_runs;
    stage->idle_runs = run;
    pthread_mutex_unlock(&stage->mutex);
}

void xmlenrich_begin(xmlenrich_run *run, const char *name) {
    chunker_end(&run->chunker);
    if (name) {
        size_t size = strnlen(name, sizeof run->name - 1);
        *(char *)mempcpy(run->name, name, size) = '\0';
    }
    run->document.name = run->document.path = name ? run->name : NULL;
    run->document.url = run->document.charset = NULL;
    arena_empty(&run->facts);
    format_choice_reset(&run->format_choice, &run->document, run->stage->format,
                        run->stage->input_encoding);
    run->bytes = 0;
    run->database_was_away = false;
    for (size_t i = 0; run->trials && i < run->stage->count; i++)
        trial_reset(&run->trials[i]);
    table_set_release(run->stage, run->table_set);
    run->table_set = table_set_hold(run->stage);
    bool ok = (run->generation == run->table_set->generation || make_passes(run)) &&
              chain_reset(&run->chain, run->stage->input_encoding);
    if (!ok)
        free_passes(run);
    run->state = ok ? RUN_READING : RUN_FAILED;
}

void run_force_encoding(Run *run, const char *encoding) {
    run->format_choice.encoding = encoding;
    for (size_t i = 0; i < run->chain.count; i++)
        transcoder_reset(&run->chain.passes[i].transcoder, encoding);
}

static void start_chunker(Run *run) {
    ChunkSource source = {.document = &run->document,
                          .encoding = run->format_choice.encoding,
                          .bound_lookups = run->table_set->bound_lookups,
                          .lookup_count = run->stage->count};
    chunker_begin(&run->chunker, &run->chain, (Sink){write_output, run}, source, run->threads);
}

static bool take_input(Run *run, Slice bytes, bool last) {
    FormatChoice *choice = &run->format_choice;
    if (!choice->is_made) {
        if (!format_choice_take(choice, &bytes, last))
            return false;
        if (!choice->is_made)
            return true;
        if (!last)
            start_chunker(run);
    }
    if (run->chunker.phase != CHUNKER_OFF && !last)
        return chunker_feed(&run->chunker, bytes);
    return chunker_drain(&run->chunker) &&
           transcoder_decode(&run->chain.passes->transcoder, bytes, last);
}

bool run_drain(Run *run) {
    if (run->state == RUN_READING && !chunker_drain(&run->chunker))
        run->state = RUN_FAILED;
    return run->state == RUN_READING;
}

bool xmlenrich_feed(xmlenrich_run *run, const char *bytes, size_t size, xmlenrich_error *error) {
    if (run->state == RUN_IDLE)
        xmlenrich_begin(run, NULL);
    run->bytes += size;
    if (run->state == RUN_READING && size && !take_input(run, (Slice){bytes, size}, false))
        run->state = RUN_FAILED;
    return run->state == RUN_READING || error_export(error, &run->error);
}

char *xmlenrich_room(xmlenrich_run *run, size_t size) {
    if (run->state != RUN_READING)
        return NULL;
    if (run->chunker.phase != CHUNKER_OFF)
        return run->chunker.phase == CHUNKER_CUTTING ? chunker_room(&run->chunker, size) : NULL;
    bool direct = run->chain.passes->transcoder.decided && !run->chain.passes->transcoder.converts;
    return direct ? reader_room(&run->chain.passes->reader, size) : NULL;
}

static bool finish_trials(Run *run) {
    Buffer *packed = &run->packed_trials;
    buffer_clear(packed);
    for (size_t i = 0; i < run->stage->count; i++)
        trial_pack(&run->trials[i], packed);
    return (!packed->failed &&
            (run->defers_counts || stage_add_trials(run->stage, buffer_slice(packed)))) ||
           FAIL_MEMORY(&run->error);
}

static void add_to_statistics(Run *run, bool ok) {
    Stage *stage = run->stage;
    run->outcome = 0;
    pthread_mutex_lock(&stage->mutex);
    stage->totals.documents++;
    stage->totals.failures += !ok;
    stage->totals.bytes += run->bytes;
    stage->totals.formats[run->document.format]++;
    for (size_t i = 0; ok && i < FORGIVEN_COUNT; i++)
        stage->totals.forgiven.of[i] += run->chain.passes->reader.forgiven.of[i];
    if (ok && run->document.format == FORMAT_LENIENT)
        stage->totals.forgiven.of[FORGIVEN_BYTE] +=
            transcoder_forgiven(&run->chain.passes->transcoder);
    for (size_t i = 0; i < run->chain.count; i++) {
        const Pass *pass = &run->chain.passes[i];
        stage->totals.parsed += window_end(&pass->reader.window);
        stage->totals.scanned += reader_scanned_size(&pass->reader);
        run->outcome |= pass->splicer.changed ? XMLENRICH_CHANGED : 0U;
        for (size_t n = 0; n < pass->count; n++)
            if (enricher_report(&pass->enrichers[n], ok && !run->defers_counts))
                run->outcome |= XMLENRICH_HAD_TARGET;
    }
    pthread_mutex_unlock(&stage->mutex);
}

bool xmlenrich_finish(xmlenrich_run *run, xmlenrich_error *error) {
    if (run->state == RUN_IDLE)
        xmlenrich_begin(run, NULL);
    bool ok = run->state == RUN_READING && take_input(run, SLICE(""), true) &&
              chain_finish(&run->chain) && (!run->trials || finish_trials(run));
    chunker_end(&run->chunker);
    add_to_statistics(run, ok);
    table_set_release(run->stage, run->table_set);
    run->table_set = NULL;
    run->state = RUN_IDLE;
    return ok || error_export(error, &run->error);
}

unsigned xmlenrich_outcome(const xmlenrich_run *run) {
    return run->outcome;
}

void run_get_counts(const Run *run, Counts *counts) {
    for (const Pass *pass = run->chain.passes; pass < run->chain.passes + run->chain.count; pass++)
        for (size_t i = 0; i < pass->count; i++)
            *counts++ = pass->enrichers[i].counts;
}

bool run_was_malformed(const Run *run) {
    return run->chain.count && run->chain.passes->reader.parse_failed &&
           run->error.code == XMLENRICH_ERROR_DOCUMENT;
}

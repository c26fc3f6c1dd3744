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

/* How many of `bound_lookups`, from the first on, can share a pass. */
static size_t count_sharing(const BoundLookup *const *bound_lookups, size_t count) {
    for (size_t later = 1; later < count; later++)
        for (size_t earlier = 0; earlier < later; earlier++)
            if (!bound_lookups_are_independent(bound_lookups[earlier], bound_lookups[later]))
                return later;
    return count;
}

static void free_passes(Run *run) {
    for (size_t i = 0; i < run->pass_count; i++)
        pass_free(&run->passes[i]);
    free(run->passes);
    run->passes = NULL;
    run->pass_count = run->generation = 0;
}

/* `trials` has one for each of the pass's lookups. */
static void lend_trials(Pass *pass, Trial *trials) {
    pass->hit_log.trials = trials;
    for (size_t i = 0; i < pass->count; i++)
        pass->enrichers[i].trial = &trials[i];
}

/* Makes the passes for the current TableSet, each writing to the next. A stage with no lookup still
 * gets one pass, so that documents are checked. */
static bool chain_passes(Run *run) {
    const Stage *stage = run->stage;
    RunContext context = {
        .document = &run->document, .warnings = &stage->warnings, .rejects = &run->reject_sink};
    free_passes(run);
    run->passes = calloc(stage->count + 1, sizeof *run->passes);
    if (!run->passes)
        return FAIL_MEMORY(&run->error);
    size_t first = 0;
    do {
        Pass *pass = &run->passes[run->pass_count++];
        size_t count = count_sharing(run->table_set->bound_lookups + first, stage->count - first);
        Sink output =
            first + count < stage->count ? pass_input(&pass[1]) : (Sink){write_output, run};
        context.transcoder = &pass->transcoder;
        if (!pass_init(pass, &context, run->table_set->bound_lookups + first, count, output))
            return false;
        pass->transcoder.leader = pass == run->passes ? NULL : &run->passes->transcoder;
        if (first)
            hit_log_chain(&pass[-1].hit_log, &pass->hit_log);
        if (run->trials)
            lend_trials(pass, run->trials + first);
        first += count;
    } while (first < stage->count);
    run->passes->reader.page_buffer = &run->format_choice.held;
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
    run->output = (WriteCallback){write, context};
    run->reject_sink = (Sink){write_reject, run};
    run->document = (Document){.limits = &stage->limits,
                               .error = &run->error,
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

void xmlenrich_run_free(xmlenrich_run *run) {
    if (!run)
        return;
    free_passes(run);
    free_trials(run);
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
    for (size_t i = 0; run->trials && i < run->stage->count; i++)
        trial_reset(&run->trials[i]);
    table_set_release(run->stage, run->table_set);
    run->table_set = table_set_hold(run->stage);
    bool ok = run->generation == run->table_set->generation || chain_passes(run);
    for (size_t i = 0; ok && i < run->pass_count; i++)
        ok = pass_reset(&run->passes[i], run->stage->input_encoding);
    if (!ok)
        free_passes(run);
    run->state = ok ? RUN_READING : RUN_FAILED;
}

static bool take_input(Run *run, Slice bytes, bool last) {
    FormatChoice *choice = &run->format_choice;
    if (!choice->is_made && !format_choice_take(choice, &bytes, last))
        return false;
    return !choice->is_made || transcoder_decode(&run->passes->transcoder, bytes, last);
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
    bool direct = run->passes->transcoder.decided && !run->passes->transcoder.converts;
    return direct ? reader_room(&run->passes->reader, size) : NULL;
}

static bool finish_passes(Run *run) {
    if (!take_input(run, SLICE(""), true))
        return false;
    bool dropped_root = false;
    for (Pass *pass = run->passes; pass < run->passes + run->pass_count; pass++) {
        if (!(dropped_root ? hit_log_drain(&pass->hit_log) : pass_finish(pass)))
            return false;
        dropped_root |= pass->filter.dropped_root;
    }
    return true;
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
        stage->totals.forgiven.of[i] += run->passes->reader.forgiven.of[i];
    if (ok && run->document.format == FORMAT_LENIENT)
        stage->totals.forgiven.of[FORGIVEN_BYTE] += transcoder_forgiven(&run->passes->transcoder);
    for (size_t i = 0; i < run->pass_count; i++) {
        const Pass *pass = &run->passes[i];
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
    bool ok =
        run->state == RUN_READING && finish_passes(run) && (!run->trials || finish_trials(run));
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
    for (const Pass *pass = run->passes; pass < run->passes + run->pass_count; pass++)
        for (size_t i = 0; i < pass->count; i++)
            *counts++ = pass->enrichers[i].counts;
}

bool run_was_malformed(const Run *run) {
    return run->pass_count && run->passes->reader.parse_failed &&
           run->error.code == XMLENRICH_ERROR_DOCUMENT;
}

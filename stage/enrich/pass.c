#include "enrich/pass.h"

#include "config/compare.h"
#include "enrich/write/page_check.h"

/* Has `enricher` take its ready targets until it is full. The queue gives up those that every
 * lookup which shares it has taken. */
static bool take_some(Pass *pass, Enricher *enricher) {
    QueryState *state = enricher->query_state;
    size_t count = enricher->ready - enricher->taken;
    const Match *first = count ? match_queue_waiting(&state->queue) + enricher->taken : NULL;
    bool ok = !first || enricher_take(enricher, first, &count);
    if (!ok && enricher->taken + count < enricher->ready)
        pass->fault = first[count].element.start;
    enricher->taken += count;
    size_t common = enricher->taken;
    for (size_t i = 0; i < pass->count; i++)
        if (pass->enrichers[i].query_state == state)
            common = smaller(common, pass->enrichers[i].taken);
    for (size_t i = 0; i < pass->count; i++)
        if (pass->enrichers[i].query_state == state) {
            pass->enrichers[i].taken -= common;
            pass->enrichers[i].ready -= common;
        }
    state->queue.taken += common;
    return ok;
}

static bool splice(Pass *pass) {
    size_t end = reader_oldest_needed(&pass->reader);
    for (size_t i = 0; pass->lost_charset->is_lost && i < pass->count; i++)
        if (!page_charset_check_text(pass->lost_charset, &pass->edits[i],
                                     pass->reader.window.document->error))
            return false;
    if (pass->filter.records)
        record_filter_note_spliced(&pass->filter, end);
    if (!hit_log_flush(&pass->hit_log, pass->edits, pass->count, end) ||
        !splice_until(&pass->splicer, &pass->reader.window, pass->edits, pass->count, end))
        return false;
    for (size_t i = 0; i < pass->count; i++)
        enricher_note_spliced(&pass->enrichers[i]);
    return true;
}

/* Edits are written as they pile up, however many targets or records are ready. */
static bool splice_early(Pass *pass) {
    return (!pass->reader.selector.tracker || neighbours_release(&pass->enrichers->neighbours)) &&
           splice(pass);
}

/* The enricher whose next ready target comes first; NULL if none has one. */
static Enricher *furthest_behind(const Pass *pass) {
    Enricher *found = NULL;
    size_t offset = SIZE_MAX;
    for (Enricher *enricher = pass->enrichers; enricher < pass->enrichers + pass->count;
         enricher++) {
        const Match *waiting = match_queue_waiting(&enricher->query_state->queue);
        if (enricher->taken < enricher->ready && waiting[enricher->taken].element.start < offset) {
            offset = waiting[enricher->taken].element.start;
            found = enricher;
        }
    }
    return found;
}

static bool take_targets(Pass *pass) {
    for (size_t i = 0; i < pass->count; i++)
        pass->enrichers[i].ready =
            larger(pass->enrichers[i].taken, enricher_ready(&pass->enrichers[i], pass->fault));
    for (size_t i = 0; i < pass->count; i++)
        if (!take_some(pass, &pass->enrichers[i]))
            return false;
    for (Enricher *enricher; (enricher = furthest_behind(pass));)
        if (!splice_early(pass) || !take_some(pass, enricher))
            return false;
    return true;
}

static bool take_records(Pass *pass) {
    while (record_filter_take_ready(&pass->filter)) {
        if (!enricher_is_full(pass->filter.enricher))
            return true;
        if (!splice_early(pass))
            return false;
    }
    pass->fault = reader_oldest_needed(&pass->reader);
    return false;
}

static bool take_matches(Pass *pass) {
    Selector *selector = &pass->reader.selector;
    if (pass->document_rows.query_state && !pass->reader.ended)
        return true;
    if (pass->document_rows.query_state && !document_rows_load(&pass->document_rows))
        return false;
    if (!(pass->filter.records ? take_records(pass) : take_targets(pass)))
        return false;
    for (size_t i = 0; i < selector->count; i++)
        match_queue_compact(&selector->states[i].queue);
    return !selector->tracker || neighbours_release(&pass->enrichers->neighbours);
}

/* A lookup that changes more than attributes has a pass to itself. */
static bool check_page(Pass *pass) {
    Writer *writer = &pass->enrichers->writer;
    if (pass->count != 1 || !writer_is_html(writer) || pass->reader.html.was_scanned ||
        pass->filter.dropped_root)
        return true;
    bool changes_content = writer->bound->lookup->spec->write.form.value != WRITE_ATTRIBUTES;
    const Counts *counts = &pass->enrichers->counts;
    if (counts->removed &&
        !page_charset_check_removals(pass->lost_charset, &pass->transcoder, writer->edits))
        return false;
    return !(changes_content || counts->removed || counts->added) || page_check_edits(writer);
}

/* After a target has failed far into a document: deals with all that comes before it, so that an
 * earlier fault wins. See LARGE_DOCUMENT_SIZE. */
static void finish_before_fault(Pass *pass) {
    const Document *document = pass->reader.window.document;
    for (size_t handled = SIZE_MAX; pass->fault < handled;) {
        Error fault = *document->error;
        handled = pass->fault;
        if (handled <= LARGE_DOCUMENT_SIZE || document->format == FORMAT_HTML ||
            fault.code == XMLENRICH_ERROR_MEMORY || fault.code == XMLENRICH_ERROR_OUTPUT)
            return;
        if ((pass->filter.records || take_targets(pass)) && splice(pass))
            *document->error = fault;
    }
}

static bool on_progress(void *context) {
    Pass *pass = context;
    if (take_matches(pass))
        return check_page(pass) && splice(pass);
    finish_before_fault(pass);
    return false;
}

/* The index of the first lookup whose QueryState the lookup at `index` can share. */
static size_t first_with_same_targets(const BoundLookup *const *bound_lookups, size_t index) {
    const Lookup *lookup = bound_lookups[index]->lookup;
    for (size_t i = 0; i < index; i++)
        if (same_targets(lookup->spec, bound_lookups[i]->lookup->spec))
            return i;
    return index;
}

static bool start_reader(Pass *pass, const Document *document,
                         const BoundLookup *const *bound_lookups) {
    const Query **queries = calloc(pass->count + 2, sizeof(const Query *));
    if (!queries)
        return FAIL_MEMORY(document->error);
    size_t count = 0;
    for (size_t i = 0; i < pass->count; i++) {
        const Lookup *lookup = bound_lookups[i]->lookup;
        if (first_with_same_targets(bound_lookups, i) == i)
            queries[count++] = &lookup->targets;
        if (spec_uses_records(lookup->spec))
            queries[count++] = &lookup->records;
        if (source_is_document(&lookup->spec->source))
            queries[count++] = &lookup->rows;
    }
    bool ok = reader_init(&pass->reader, document, queries, count, on_progress, pass);
    free(queries);
    return ok;
}

static QueryState *state_of(const Pass *pass, const Query *query) {
    const Selector *selector = &pass->reader.selector;
    for (size_t i = 0; i < selector->count; i++)
        if (selector->states[i].query == query)
            return &selector->states[i];
    return NULL;
}

static bool start_enricher(Pass *pass, const RunContext *context,
                           const BoundLookup *const *bound_lookups, size_t index) {
    const Lookup *lookup = bound_lookups[index]->lookup;
    Enricher *enricher = &pass->enrichers[index];
    const Query *targets =
        &bound_lookups[first_with_same_targets(bound_lookups, index)]->lookup->targets;
    record_filter_init(&pass->filter, enricher, state_of(pass, &lookup->records), context->rejects);
    document_rows_init(&pass->document_rows, enricher, state_of(pass, &lookup->rows));
    bool ok = enricher_init(enricher, bound_lookups[index], context, &pass->reader,
                            state_of(pass, targets), &pass->edits[index]);
    enricher_log_hits(enricher, &pass->hit_log, index + 1);
    return ok;
}

static bool pass_init(Pass *pass, const RunContext *context,
                      const BoundLookup *const *bound_lookups, size_t count, Sink output) {
    transcoder_init(&pass->transcoder, reader_input(&pass->reader), &pass->reader.window, output);
    pass->splicer.transcoder = &pass->transcoder;
    hit_log_init(&pass->hit_log, &pass->reader.window);
    pass->enrichers = calloc(count + 1, sizeof *pass->enrichers);
    pass->edits = calloc(count + 1, sizeof *pass->edits);
    if (!pass->enrichers || !pass->edits)
        return FAIL_MEMORY(context->document->error);
    pass->count = count;
    bool ok = start_reader(pass, context->document, bound_lookups);
    for (size_t i = 0; ok && i < count; i++)
        ok = start_enricher(pass, context, bound_lookups, i);
    return ok;
}

static void pass_free(Pass *pass) {
    for (size_t i = 0; i < pass->count; i++) {
        enricher_free(&pass->enrichers[i]);
        edits_free(&pass->edits[i]);
    }
    free(pass->enrichers);
    free(pass->edits);
    buffer_free(&pass->splicer.pending);
    record_filter_free(&pass->filter);
    document_rows_clear(&pass->document_rows);
    hit_log_free(&pass->hit_log);
    reader_free(&pass->reader);
    transcoder_free(&pass->transcoder);
}

static bool pass_reset(Pass *pass, const char *encoding) {
    transcoder_reset(&pass->transcoder, encoding);
    for (size_t i = 0; i < pass->count; i++) {
        enricher_reset(&pass->enrichers[i]);
        edits_clear(&pass->edits[i]);
    }
    if (pass->document_rows.query_state)
        document_rows_clear(&pass->document_rows);
    pass->fault = SIZE_MAX;
    record_filter_reset(&pass->filter);
    splicer_reset(&pass->splicer);
    hit_log_reset(&pass->hit_log);
    return reader_reset(&pass->reader);
}

static bool pass_finish(Pass *pass) {
    /* The first pass was told of the end along with the last bytes. */
    if (pass->transcoder.leader && !transcoder_decode(&pass->transcoder, SLICE(""), true))
        return false;
    return reader_finish(&pass->reader) &&
           (pass->filter.dropped_root || transcoder_flush(&pass->transcoder, true));
}

static bool decode(void *context, Slice bytes) {
    return transcoder_decode(context, bytes, false);
}

/* ---- Chains ---- */

/* How many of `bound_lookups`, from the first on, can share a pass. */
static size_t count_sharing(const BoundLookup *const *bound_lookups, size_t count) {
    for (size_t later = 1; later < count; later++)
        for (size_t earlier = 0; earlier < later; earlier++)
            if (!bound_lookups_are_independent(bound_lookups[earlier], bound_lookups[later]))
                return later;
    return count;
}

bool chain_init(PassChain *chain, RunContext context, const BoundLookup *const *bound_lookups,
                size_t count, Sink output) {
    chain->passes = calloc(count + 1, sizeof *chain->passes);
    if (!chain->passes)
        return FAIL_MEMORY(context.document->error);
    size_t first = 0;
    do {
        Pass *pass = &chain->passes[chain->count++];
        size_t sharing = count_sharing(bound_lookups + first, count - first);
        context.transcoder = &pass->transcoder;
        pass->lost_charset = &chain->lost_charset;
        if (!pass_init(pass, &context, bound_lookups + first, sharing,
                       first + sharing < count ? (Sink){decode, &pass[1].transcoder} : output))
            return false;
        pass->transcoder.leader = first ? &chain->passes->transcoder : NULL;
        if (first)
            hit_log_chain(&pass[-1].hit_log, &pass->hit_log);
        first += sharing;
    } while (first < count);
    return true;
}

void chain_order_rejects(PassChain *chain) {
    bool earlier_rejects = false;
    for (Pass *pass = chain->passes; pass < chain->passes + chain->count; pass++) {
        if (!pass->filter.records ||
            !spec_policy_with(pass->enrichers->writer.bound->lookup->spec, MISS_REJECT))
            continue;
        pass->filter.holds_rejects = earlier_rejects;
        earlier_rejects = true;
    }
}

void chain_free(PassChain *chain) {
    for (size_t i = 0; i < chain->count; i++)
        pass_free(&chain->passes[i]);
    free(chain->passes);
    *chain = (PassChain){0};
}

bool chain_reset(PassChain *chain, const char *encoding) {
    chain->lost_charset.is_lost = false;
    for (size_t i = 0; i < chain->count; i++)
        if (!pass_reset(&chain->passes[i], encoding))
            return false;
    return true;
}

bool chain_finish(PassChain *chain) {
    bool dropped_root = false;
    for (Pass *pass = chain->passes; pass < chain->passes + chain->count; pass++) {
        if (!(dropped_root ? hit_log_drain(&pass->hit_log) : pass_finish(pass)) ||
            !record_filter_send_held(&pass->filter, pass->reader.window.document->error))
            return false;
        dropped_root |= pass->filter.dropped_root;
    }
    return true;
}

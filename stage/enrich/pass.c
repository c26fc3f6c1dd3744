#include "enrich/pass.h"

#include "config/compare.h"

static bool take_targets(Pass *pass, Search *search) {
    size_t count = 0;
    for (Enricher *enricher = pass->enrichers; enricher < pass->enrichers + pass->count;
         enricher++) {
        if (enricher->search != search)
            continue;
        count = count ? count : enricher_ready(enricher, SIZE_MAX);
        if (!enricher_take(enricher, queue_waiting(&search->queue), count))
            return false;
    }
    search->queue.taken += count;
    return true;
}

static bool take_found(Pass *pass) {
    Finder *finder = &pass->reader.finder;
    if (pass->own_rows.search && !pass->reader.ended)
        return true;
    if (pass->own_rows.search && !own_rows_load(&pass->own_rows, pass->enrichers))
        return false;
    if (pass->sieve.records && !sieve_work(&pass->sieve))
        return false;
    for (size_t i = 0; i < finder->count; i++) {
        if (!pass->sieve.records && !take_targets(pass, &finder->searches[i]))
            return false;
        queue_tidy(&finder->searches[i].queue);
    }
    return !finder->tracker || neighbours_release(&pass->enrichers->neighbours);
}

static bool advance(void *context) {
    Pass *pass = context;
    return take_found(pass) && splice_until(&pass->splicer, &pass->reader.window, pass->edits,
                                            pass->count, reader_floor(&pass->reader));
}

/* The first of `joins` whose search the one at `index` can use too. */
static size_t first_alike(const Join *const *joins, size_t index) {
    const Lookup *own = joins[index]->lookup;
    for (size_t i = 0; i < index; i++) {
        const Lookup *other = joins[i]->lookup;
        if (same_targets(own->spec, other->spec))
            return i;
    }
    return index;
}

static bool start_reader(Pass *pass, const Document *document, const Join *const *joins) {
    const Query **queries = calloc(pass->count + 2, sizeof(const Query *));
    if (!queries)
        return FAIL_MEMORY(document->error);
    size_t count = 0;
    for (size_t i = 0; i < pass->count; i++) {
        const Lookup *lookup = joins[i]->lookup;
        if (first_alike(joins, i) == i)
            queries[count++] = &lookup->targets;
        if (lookup_removes_records(lookup))
            queries[count++] = &lookup->records;
        if (source_is_document(&lookup->spec->source))
            queries[count++] = &lookup->rows;
    }
    bool ok = reader_init(&pass->reader, document, queries, count, advance, pass);
    free(queries);
    return ok;
}

static Search *search_for(const Pass *pass, const Query *query) {
    const Finder *finder = &pass->reader.finder;
    for (size_t i = 0; i < finder->count; i++)
        if (finder->searches[i].query == query)
            return &finder->searches[i];
    return NULL;
}

static bool start_enricher(Pass *pass, const PassContext *context, const Join *const *joins,
                           size_t index) {
    const Lookup *lookup = joins[index]->lookup;
    Enricher *enricher = &pass->enrichers[index];
    enricher->reader = &pass->reader;
    enricher->search = search_for(pass, &joins[first_alike(joins, index)]->lookup->targets);
    enricher->writer = (Writer){.join = joins[index],
                                .window = &pass->reader.window,
                                .events = &pass->reader.sax.events,
                                .codec = context->codec,
                                .warnings = context->warnings,
                                .edits = &pass->edits[index]};
    pass->sieve =
        (Sieve){enricher, search_for(pass, &lookup->records), .rejects = context->rejects};
    pass->own_rows.search = search_for(pass, &lookup->rows);
    return enricher_init(enricher);
}

bool pass_init(Pass *pass, const PassContext *context, const Join *const *joins, size_t count,
               Sink output) {
    pass->splicer.sink = output;
    pass->enrichers = calloc(count + 1, sizeof *pass->enrichers);
    pass->edits = calloc(count + 1, sizeof *pass->edits);
    if (!pass->enrichers || !pass->edits)
        return FAIL_MEMORY(context->document->error);
    pass->count = count;
    bool ok = start_reader(pass, context->document, joins);
    for (size_t i = 0; ok && i < count; i++)
        ok = start_enricher(pass, context, joins, i);
    return ok;
}

void pass_free(Pass *pass) {
    for (size_t i = 0; i < pass->count; i++) {
        enricher_free(&pass->enrichers[i]);
        edits_free(&pass->edits[i]);
    }
    free(pass->enrichers);
    free(pass->edits);
    buffer_free(&pass->splicer.pending);
    buffer_free(&pass->sieve.reject);
    own_rows_clear(&pass->own_rows);
    reader_free(&pass->reader);
}

bool pass_reset(Pass *pass) {
    for (size_t i = 0; i < pass->count; i++) {
        enricher_reset(&pass->enrichers[i]);
        edits_clear(&pass->edits[i]);
    }
    if (pass->own_rows.search)
        own_rows_clear(&pass->own_rows);
    pass->sieve.record_end = 0;
    pass->sieve.dropped_root = false;
    splicer_reset(&pass->splicer);
    return reader_reset(&pass->reader);
}

#include "pipeline/pass.h"

static bool advance(void *context) {
    Pass *pass = context;
    for (size_t i = 0; i < pass->count; i++)
        if (!enricher_work(&pass->enrichers[i]))
            return false;
    return splice_until(&pass->splicer, &pass->reader.window, pass->edits, pass->count,
                        reader_floor(&pass->reader));
}

static bool start_reader(Pass *pass, const Document *document, const Join *joins, size_t count) {
    const Query **queries = calloc(count + 1, sizeof(const Query *));
    for (size_t i = 0; queries && i < count; i++)
        queries[i] = &joins[i].lookup->query;
    bool ok = queries ? reader_init(&pass->reader, document, queries, count, advance, pass)
                      : FAIL_MEMORY(document->error);
    free(queries);
    return ok;
}

bool pass_init(Pass *pass, const PassContext *context, const Join *joins, size_t count,
               Sink output) {
    pass->splicer.sink = output;
    pass->enrichers = calloc(count + 1, sizeof *pass->enrichers);
    pass->edits = calloc(count + 1, sizeof *pass->edits);
    if (!pass->enrichers || !pass->edits)
        return FAIL_MEMORY(context->document->error);
    pass->count = count;
    if (!start_reader(pass, context->document, joins, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        Enricher *enricher = &pass->enrichers[i];
        enricher->search = &pass->reader.finder.searches[i];
        enricher->writer = (Writer){.join = &joins[i],
                                    .window = &pass->reader.window,
                                    .codec = context->codec,
                                    .warnings = context->warnings,
                                    .edits = &pass->edits[i]};
        if (!enricher_init(enricher))
            return FAIL_MEMORY(context->document->error);
    }
    return true;
}

void pass_free(Pass *pass) {
    for (size_t i = 0; i < pass->count; i++) {
        enricher_free(&pass->enrichers[i]);
        edits_free(&pass->edits[i]);
    }
    free(pass->enrichers);
    free(pass->edits);
    buffer_free(&pass->splicer.pending);
    reader_free(&pass->reader);
}

bool pass_reset(Pass *pass) {
    for (size_t i = 0; i < pass->count; i++) {
        enricher_reset(&pass->enrichers[i]);
        edits_clear(&pass->edits[i]);
    }
    pass->splicer.copied = 0;
    buffer_clear(&pass->splicer.pending);
    return reader_reset(&pass->reader);
}

static bool feed(void *context, Slice bytes) {
    return reader_feed(&((Pass *)context)->reader, bytes);
}

Sink pass_input(Pass *pass) {
    return (Sink){feed, pass};
}

bool pass_finish(Pass *pass) {
    return reader_finish(&pass->reader);
}

/* POST /preview, for the built-in page: a text in UTF-8 with its edits and misses marked. Nothing
 * is counted, and rejected records are only shown. */
#include "base/json_text.h"
#include "server/handlers.h"
#include "server/marked_text.h"
#include "server/posted_document.h"

enum { MAX_PREVIEW_SIZE = 1 << 20, MAX_PREVIEW_RESULT = 8 << 20 };

typedef struct {
    struct Preview *preview;
    EditList edits;
    MissPlaces misses;
} PassJournal;

typedef struct Preview {
    Exchange *exchange;
    PassJournal *journals; /* one for each pass */
    Buffer output;
    Buffer misses; /* JSON objects, with commas between */
    uint32_t miss_count;
} Preview;

static bool check_result_size(const Preview *preview) {
    return preview->output.size + preview->misses.size <= MAX_PREVIEW_RESULT ||
           exchange_refuse(preview->exchange, MHD_HTTP_CONTENT_TOO_LARGE,
                           "the result is too large to show; try a part of the document");
}

static bool keep_output(void *context, const char *bytes, size_t size) {
    Preview *preview = context;
    buffer_add(&preview->output, (Slice){bytes, size});
    return check_result_size(preview) && !preview->output.failed;
}

static bool discard(void *context, const char *bytes, size_t size) {
    (void)bytes, (void)size;
    return check_result_size(context);
}

static void note_miss(void *context, const KeyOutcome *outcome) {
    PassJournal *journal = context;
    Preview *preview = journal->preview;
    const LookupSpec *spec = outcome->bound->lookup->spec;
    Buffer *json = &preview->misses;
    buffer_add_text(json, preview->miss_count ? ",{\"lookup\":" : "{\"lookup\":");
    json_text_add_string(json, slice_of(spec->name));
    buffer_add_text(json, ",\"key\":[");
    for (size_t i = 0; i < spec->keys.count; i++) {
        buffer_add_text(json, i ? "," : "");
        json_text_add_string(json, outcome->parts[i]);
    }
    buffer_add_text(json, "]}");
    json->failed |=
        !VECTOR_ADD(journal->misses, (MissPlace){outcome->offset, preview->miss_count++});
}

static bool record(Preview *preview, Run *run) {
    run->output = (WriteCallback){keep_output, preview};
    xmlenrich_run_on_reject(run, discard, preview);
    xmlenrich_run_on_miss(run, discard, preview);
    posted_document_begin(preview->exchange, run, NULL);
    xmlenrich_describe(run, "encoding", "UTF-8", NULL);
    for (size_t i = 0; i < run->chain.count; i++) {
        Pass *pass = &run->chain.passes[i];
        preview->journals[i].preview = preview;
        pass->splicer.journal = &preview->journals[i].edits;
        pass->hit_log.on_miss = note_miss;
        pass->hit_log.miss_context = &preview->journals[i];
    }
    return posted_document_enrich(preview->exchange, run);
}

/* Where the edits do not account for the whole output, as when a removal makes the Splicer escape
 * "]]>", the output is shown with no marks. */
static void add_spans(Buffer *json, Preview *preview, size_t pass_count) {
    MarkedText text = {0};
    Buffer room = {0};
    Slice input;
    Error error;
    if (part_view(spool_whole(&preview->exchange->body), &room, &input, &error))
        marked_text_add(&text, input, SPAN_KEPT);
    for (PassJournal *journal = preview->journals; journal < preview->journals + pass_count;
         journal++)
        marked_text_apply(&text, &journal->misses, &journal->edits);
    if (!marked_text_is(&text, buffer_slice(&preview->output))) {
        text.bytes.count = 0;
        marked_text_add(&text, buffer_slice(&preview->output), SPAN_KEPT);
    }
    marked_text_add_json(&text, json);
    free(text.bytes.items);
    buffer_free(&room);
}

static void answer(Preview *preview, const Run *run) {
    size_t hits = 0;
    for (const Pass *pass = run->chain.passes; pass < run->chain.passes + run->chain.count; pass++)
        for (size_t i = 0; i < pass->count; i++)
            hits += pass->enrichers[i].counts.hits;
    Buffer json = {0};
    buffer_format(&json, "{\"hits\":%zu,\"misses\":[", hits);
    buffer_add(&json, buffer_slice(&preview->misses));
    buffer_add_text(&json, "],\"spans\":");
    add_spans(&json, preview, run->chain.count);
    buffer_add_text(&json, "}\n");
    Exchange *exchange = preview->exchange;
    if (json.failed || preview->misses.failed) {
        exchange_fail_memory(exchange);
    } else if (exchange_hold(exchange, &exchange->answer, buffer_slice(&json))) {
        exchange->status = MHD_HTTP_OK;
        exchange_add_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");
    }
    buffer_free(&json);
}

void handle_preview(Exchange *exchange) {
    if (spool_size(&exchange->body) > MAX_PREVIEW_SIZE) {
        exchange_refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE,
                        "at most 1 MiB can be shown; try a part of the document");
        return;
    }
    RunPool *pool = &exchange->service->large_runs;
    Run *run = exchange_take_run(exchange, pool);
    if (!run)
        return;
    size_t most_passes = exchange->service->stage->count + 1;
    Preview preview = {.exchange = exchange, .journals = calloc(most_passes, sizeof(PassJournal))};
    if (!preview.journals)
        exchange_fail_memory(exchange);
    else if (record(&preview, run))
        answer(&preview, run);
    run_pool_give_back(pool, run, false);
    for (size_t i = 0; preview.journals && i < most_passes; i++) {
        edits_free(&preview.journals[i].edits);
        free(preview.journals[i].misses.items);
    }
    free(preview.journals);
    buffer_free(&preview.output);
    buffer_free(&preview.misses);
}

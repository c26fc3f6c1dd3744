#include "batch/stream_work.h"

#include "api/run.h"

static Outcome enrich_segment(Worker *worker, const char *name, SegmentKind kind, Slice text) {
    Place place = {.file = name};
    if (kind == SEGMENT_OVERSIZE) {
        limits_report(&worker->run->stage->limits, LIMIT_HOLD, "the document", place,
                      &worker->error);
        return OUTCOME_FAILED;
    }
    if (kind == SEGMENT_UTF16) {
        error_set(&worker->error, XMLENRICH_ERROR_DOCUMENT, place,
                  "%s does not take UTF-16; convert it, or give each document as a file",
                  SETTING("documents"));
        return OUTCOME_FAILED;
    }
    worker_begin_input(worker, name, worker->documents.entry);
    xmlenrich_feed(worker->run, text.data, text.size, NULL);
    Outcome outcome = worker_finish(worker);
    if (worker->pool->settings->framing != FRAMING_CONCAT)
        return outcome;
    /* With no separator, only a document's tags tell where the next one starts. */
    bool is_malformed = outcome == OUTCOME_FAILED && run_was_malformed(worker->run);
    bool is_html = worker->run->document.format == FORMAT_HTML;
    if (!(is_malformed || is_html) || boundary_is_certain(text.data, text.size))
        return outcome;
    if (!outcome_is_failure(outcome))
        error_set(&worker->error, XMLENRICH_ERROR_DOCUMENT, place,
                  "this page's tags do not tell where it ends; put a NUL after each page, and use "
                  "%s nul",
                  SETTING("documents"));
    return OUTCOME_FATAL;
}

static bool write_to_block(void *block, Slice bytes) {
    return block_write(block, bytes);
}

/* `beginning` is what came before `text` in a document that was too large to hold, or NULL. */
static void do_segment(Worker *worker, Result result, SegmentKind kind, const Spool *beginning,
                       Slice text) {
    OutputBlock *block = worker->block;
    size_t start = block->output.size;
    char room[RESULT_NAME_SIZE];
    result.outcome = enrich_segment(worker, result_name(&result, room), kind, text);
    if (outcome_is_failure(result.outcome))
        block->output.size = start;
    if (result.outcome == OUTCOME_FAILED && !worker->pool->settings->fail_fast)
        result.outcome = worker->pool->filters ? OUTCOME_WITHHELD : OUTCOME_RETURNED;
    worker_add_result(worker, result);
    if (result.outcome != OUTCOME_RETURNED)
        return;
    if (!beginning || spool_play(beginning, (Sink){write_to_block, block}, &worker->error))
        block_write(block, text);
    else if (block_is_live(block))
        worker_add_result(worker, (Result){.name = result.name, .outcome = OUTCOME_FATAL});
}

void stream_work_do(Worker *worker, const DocumentBlock *documents) {
    OutputBlock *block = worker->block;
    Slice rest = buffer_slice(&documents->text);
    Result result = {.name = documents->name, .number = documents->before};
    for (size_t i = 0; i < documents->segments.count && block_is_live(block); i++) {
        Segment segment = documents->segments.items[i];
        Slice text = slice_head(rest, segment.size);
        rest = slice_from(rest, segment.size);
        if (segment.kind == SEGMENT_GAP || segment.kind == SEGMENT_MORE_UTF16) {
            if (segment.kind == SEGMENT_GAP || !worker->pool->filters)
                block_write(block, text);
            continue;
        }
        result.number++;
        result.bytes = segment.size + (i == 0 ? documents->oversize_size : 0);
        do_segment(worker, result, segment.kind, i == 0 ? &documents->oversize : NULL, text);
    }
    if (documents->failed && block_is_live(block))
        block_add(block, (Result){.name = documents->name, .outcome = OUTCOME_FAILED}, worker->run,
                  &documents->error);
}

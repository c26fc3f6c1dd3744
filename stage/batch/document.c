#include "batch/document.h"

#include "api/run.h"
#include "io/path.h"

#include <errno.h>
#include <unistd.h>

static const Delivery *delivery_of(const Worker *worker) {
    return worker->pool->work->delivery;
}

bool document_write(void *context, const char *bytes, size_t size) {
    Worker *worker = context;
    if (!delivery_of(worker)->output) {
        worker->callback_failed = !output_file_write(&worker->file, (Slice){bytes, size});
        return !worker->callback_failed || error_export(&worker->error, &worker->file.output.error);
    }
    if (!worker->pool->settings->framing)
        return block_write(worker->block, (Slice){bytes, size});
    /* Held back, because it is withdrawn if the document fails. */
    buffer_add(&worker->block->output, (Slice){bytes, size});
    return true;
}

bool document_reject(void *context, const char *bytes, size_t size) {
    Worker *worker = context;
    worker->callback_failed = !spool_add(&worker->rejects, (Slice){bytes, size}, &worker->error) ||
                              !spool_add(&worker->rejects, SLICE("\n"), &worker->error);
    return !worker->callback_failed;
}

static void begin(Worker *worker, const char *name) {
    worker->callback_failed = false;
    xmlenrich_begin(worker->run, name);
}

/* Finishing repeats the error of a feed that failed. A callback that failed knows more. */
static Outcome finish(Worker *worker) {
    if (xmlenrich_finish(worker->run, worker->callback_failed ? NULL : &worker->error))
        return xmlenrich_outcome(worker->run) & XMLENRICH_HAD_TARGET ? OUTCOME_DONE
                                                                     : OUTCOME_NO_TARGET;
    return worker->error.code == XMLENRICH_ERROR_MISS ? OUTCOME_FATAL : OUTCOME_FAILED;
}

static void hand_in(Worker *worker, Result result) {
    result.rejects = worker->rejects;
    worker->rejects = (Spool){0};
    block_add(worker->block, result, worker->run, &worker->error);
}

/* ---- Files ---- */

/* A document in a file, and where its output goes unless that is the batch's one output. */
typedef struct {
    const char *path, *destination;
    const char *recorded_name; /* the destination as the record for resuming has it */
    bool is_recorded;          /* an earlier batch has made an entry for it */
    struct stat version;       /* when it was opened */
    Readers readers;           /* who can enter its folders */
    Result result;
} FileDocument;

static Outcome fail_to_read(Worker *worker, const char *name, const char *problem) {
    error_set(&worker->error, XMLENRICH_ERROR_DOCUMENT, (Place){.file = name}, "cannot read: %s",
              problem);
    return OUTCOME_FAILED;
}

/* After a short piece there is likely no more, and making room is not free. */
static bool read_piece(Worker *worker) {
    Input *input = worker->input;
    size_t before = input->raw_size;
    bool flowing = !input->compression && input->piece.size >= INPUT_PIECE_SIZE / 4;
    bool any =
        input_next_into(input, flowing ? xmlenrich_room(worker->run, INPUT_PIECE_SIZE) : NULL);
    const BatchCallbacks *callbacks = &worker->pool->settings->callbacks;
    callbacks->progress(callbacks->context, 0, input->raw_size - before);
    return any;
}

static Outcome enrich_input(Worker *worker, Result *result) {
    Input *input = worker->input;
    begin(worker, result->name);
    while (read_piece(worker)) {
        /* The batch has stopped, so this result will not be delivered. */
        if (!block_is_live(worker->block))
            return fail_to_read(worker, result->name, strerror(ECANCELED));
        if (worker->pool->settings->in_place)
            worker->file.options.compression = input->compression;
        result->bytes += input->piece.size;
        if (!xmlenrich_feed(worker->run, input->piece.data, input->piece.size, NULL))
            break;
        /* The next piece may be long in coming. */
        if (input->is_standard)
            block_flush(worker->block);
    }
    return input->problem ? fail_to_read(worker, result->name, input->problem) : finish(worker);
}

static void begin_output_file(Worker *worker, FileDocument *document) {
    const BatchSettings *settings = worker->pool->settings;
    OutputOptions options = {.compression = compression_of_name(document->destination),
                             .readers = document->readers,
                             .unfinished = settings->unfinished,
                             .hasher = worker->output_hasher,
                             .syncs = worker->pool->work->replaces_input};
    /* In place, the new file gets the old one's permissions. */
    if (settings->in_place)
        options.readers.class = READERS_OWNER;
    if (fstat(worker->input->descriptor, &document->version) == 0)
        readers_add(&options.readers, worker->input->is_standard ? NULL : document->path,
                    &document->version);
    output_file_begin(&worker->file, document->destination, options, settings->folder != NULL);
}

/* An output that the record knows nothing of is up to date if it is the same as the new one. */
static void record_output(Worker *worker, FileDocument *document, Digest input, Digest output) {
    const Fingerprint *fingerprint = &worker->pool->work->fingerprint;
    PendingFile *file = document->result.file;
    file->is_recorded = fingerprint->is_known && fingerprint->generation == worker->run->generation;
    file->entry = resume_entry(document->recorded_name, fingerprint->digest, input, output);
    Digest old;
    if (document->is_recorded || spool_size(&worker->rejects) ||
        !resume_digest_file(document->destination, worker->output_hasher, &old) ||
        !digest_equal(old, output))
        return;
    atomic_file_discard(file->written);
    file->written = NULL;
    document->result.outcome = OUTCOME_CURRENT;
}

static void finish_output_file(Worker *worker, FileDocument *document) {
    Result *result = &document->result;
    bool is_unchanged = !(xmlenrich_outcome(worker->run) & XMLENRICH_CHANGED);
    if (outcome_is_failure(result->outcome) || (worker->pool->settings->in_place && is_unchanged)) {
        output_file_discard(&worker->file);
    } else if (!(result->file = calloc(1, sizeof *result->file))) {
        output_file_discard(&worker->file);
        error_set(&worker->error, XMLENRICH_ERROR_MEMORY, NOWHERE, "out of memory");
        result->outcome = OUTCOME_FAILED;
    } else if (!output_file_finish(&worker->file, &result->file->written)) {
        worker->error = worker->file.output.error;
        result->outcome = OUTCOME_FAILED;
    } else if (worker->pool->work->replaces_input) {
        result->file->replaced =
            worker->pool->settings->in_place ? document->path : worker->pool->settings->output;
        result->file->version = document->version;
    }
    if (!delivery_of(worker)->record)
        return;
    Digest input = hasher_finish(worker->input_hasher),
           output = hasher_finish(worker->output_hasher);
    if (outcome_is_done(result->outcome))
        record_output(worker, document, input, output);
}

static bool is_current(Worker *worker, FileDocument *document) {
    const BatchWork *work = worker->pool->work;
    const ResumeEntry *entry = resume_find(work->delivery->record, document->recorded_name);
    document->is_recorded = entry && work->fingerprint.is_known;
    Digest input, output;
    if (!entry || !fingerprint_holds(&work->fingerprint, work->stage) ||
        path_is_standard(document->path) ||
        !resume_digest_file(document->destination, worker->output_hasher, &output) ||
        !resume_digest_file(document->path, worker->input_hasher, &input))
        return false;
    ResumeEntry now =
        resume_entry(document->recorded_name, work->fingerprint.digest, input, output);
    return digest_equal(now.digest, entry->digest);
}

static void warn_if_redone(Worker *worker, const FileDocument *document) {
    const Rejects *rejects = delivery_of(worker)->rejects;
    Warnings warnings = batch_warnings(worker->pool->settings);
    if (rejects && rejects->had_records && outcome_is_done(document->result.outcome) &&
        access(document->destination, F_OK) == 0 &&
        !atomic_exchange(&worker->pool->warned_of_redoing, true))
        send_warning(&warnings, (Place){.file = rejects->path},
                     "some documents are being done again, and their earlier rejects stay in this "
                     "file");
}

static void do_file(Worker *worker, FileDocument *document) {
    const Delivery *delivery = delivery_of(worker);
    if (delivery->record && is_current(worker, document)) {
        document->result.outcome = OUTCOME_CURRENT;
        return;
    }
    input_open(worker->input, path_is_standard(document->path) ? NULL : document->path, false);
    if (!delivery->output)
        begin_output_file(worker, document);
    /* Standard input may be long in coming, and cannot be read again. */
    if (!delivery->output && worker->input->is_standard && !output_file_open(&worker->file)) {
        worker->error = worker->file.output.error;
        document->result.outcome = OUTCOME_FAILED;
    } else {
        document->result.outcome = enrich_input(worker, &document->result);
    }
    input_close(worker->input);
    if (!delivery->output)
        finish_output_file(worker, document);
    if (delivery->record)
        warn_if_redone(worker, document);
}

size_t document_do_file(Worker *worker, const InputEntry *entry) {
    const BatchSettings *settings = worker->pool->settings;
    FileDocument document = {.path = entry->path,
                             .destination = settings->output ? settings->output : entry->path,
                             .readers = entry->readers,
                             .result.name = input_name(entry->path)};
    document.recorded_name = path_name(document.destination);
    char *mirrored = NULL;
    if (settings->folder) {
        document.recorded_name = entry->path + entry->below;
        document.destination = mirrored = path_join(settings->folder, document.recorded_name);
    }
    int cause = document.destination ? entry->cause : ENOMEM;
    if (cause)
        document.result.outcome = fail_to_read(worker, entry->path, strerror(cause));
    else
        do_file(worker, &document);
    hand_in(worker, document.result);
    free(mirrored);
    return document.result.bytes;
}

/* ---- Streams ---- */

static Outcome enrich_segment(Worker *worker, const char *name, SegmentKind kind, Slice text) {
    Place place = {.file = name};
    if (kind == SEGMENT_OVERSIZE) {
        limits_report(&worker->run->stage->limits, LIMIT_HOLD, "the document", place,
                      &worker->error);
        return OUTCOME_FAILED;
    }
    if (kind == SEGMENT_UTF16) {
        error_set(&worker->error, XMLENRICH_ERROR_DOCUMENT, place,
                  "--documents does not take UTF-16; convert it, or give each document as a file");
        return OUTCOME_FAILED;
    }
    begin(worker, name);
    xmlenrich_feed(worker->run, text.data, text.size, NULL);
    Outcome outcome = finish(worker);
    /* With no separator, only a document's tags tell where the next one starts. */
    if (outcome == OUTCOME_FAILED && worker->pool->settings->framing == FRAMING_CONCAT &&
        run_was_malformed(worker->run) && !boundary_is_certain(text.data, text.size))
        return OUTCOME_FATAL;
    return outcome;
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
    hand_in(worker, result);
    if (result.outcome != OUTCOME_RETURNED)
        return;
    if (!beginning || spool_play(beginning, (Sink){write_to_block, block}, &worker->error))
        block_write(block, text);
    else if (block_is_live(block))
        hand_in(worker, (Result){.name = result.name, .outcome = OUTCOME_FATAL});
}

void document_do_block(Worker *worker, const DocumentBlock *documents) {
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

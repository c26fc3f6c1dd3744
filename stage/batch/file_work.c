#include "batch/file_work.h"

#include "api/run.h"
#include "batch/container_work.h"
#include "batch/resume_check.h"
#include "io/fd.h"
#include "io/path.h"

#include <errno.h>

/* ---- Reading ---- */

static bool read_piece_into(Worker *worker, char *room) {
    size_t before = worker->input->raw_size;
    bool any = input_next_into(worker->input, room);
    const BatchCallbacks *callbacks = &worker->pool->settings->callbacks;
    callbacks->progress(callbacks->context, 0, worker->input->raw_size - before);
    return any;
}

/* Reads straight into the run's buffer only after a long piece: after a short one the file has
 * likely ended, and xmlenrich_room has a cost. */
static bool read_piece(Worker *worker) {
    const Input *input = worker->input;
    bool expects_more = !input->compression && input->piece.size >= INPUT_PIECE_SIZE / 4;
    return read_piece_into(worker,
                           expects_more ? xmlenrich_room(worker->run, INPUT_PIECE_SIZE) : NULL);
}

/* Reads enough to tell a container from a document. The result is the input's first piece, or else
 * is in `room`. */
static Slice read_head(Worker *worker, Buffer *room) {
    const Input *input = worker->input;
    if (!read_piece_into(worker, NULL))
        return SLICE("");
    if (!container_needs_more(input->piece))
        return input->piece;
    do
        buffer_add(room, input->piece);
    while (!room->failed && container_needs_more(buffer_slice(room)) &&
           read_piece_into(worker, NULL));
    return buffer_slice(room);
}

static Outcome enrich_document(Worker *worker, FileDocument *document, Slice head) {
    Input *input = worker->input;
    Result *result = &document->result;
    /* Threads that have no file of their own help with the others'. */
    worker->run->threads = worker->pool->settings->jobs / worker->pool->threads;
    worker_begin_input(worker, result->name, document->entry);
    for (Slice piece = head; piece.size; piece = read_piece(worker) ? input->piece : SLICE("")) {
        /* The batch has stopped, so this result will not be delivered. */
        if (!block_is_live(worker->block))
            return worker_fail_to_read(worker, result->name, strerror(ECANCELED));
        result->bytes += piece.size;
        if (!xmlenrich_feed(worker->run, piece.data, piece.size, NULL))
            break;
        /* The next piece may be long in coming. */
        if (worker->run->chunker.phase == CHUNKER_CUTTING && input_is_idle(input) &&
            !run_drain(worker->run))
            break;
        if (input->is_standard)
            block_flush(worker->block);
    }
    if (input->problem && run_drain(worker->run))
        return worker_fail_to_read(worker, result->name, input->problem);
    Outcome outcome = worker_finish(worker);
    document->is_changed = xmlenrich_outcome(worker->run) & XMLENRICH_CHANGED;
    return outcome;
}

static Outcome enrich_input(Worker *worker, FileDocument *document) {
    Buffer room = {0};
    Slice head = read_head(worker, &room);
    const ContainerType *type = container_of_bytes(head, document->path);
    /* A file that keeps its name keeps its compression, even if the name does not tell of it. */
    const BatchSettings *settings = worker->pool->settings;
    if (settings->in_place || (settings->folder && !worker->file.options.compression))
        worker->file.options.compression = worker->input->compression;
    Outcome outcome;
    if (room.failed)
        outcome = worker_fail_to_read(worker, document->result.name, strerror(ENOMEM));
    else if (type && !worker->input->problem)
        outcome = container_work_do(worker, type, document->entry, head, &document->result,
                                    &document->is_changed);
    else
        outcome = enrich_document(worker, document, head);
    chunker_end(&worker->run->chunker);
    worker->run->threads = 1;
    buffer_free(&room);
    return outcome;
}

/* Writes the open input's own bytes to the output file. */
static Outcome copy_input(Worker *worker, FileDocument *document) {
    const Input *input = worker->input;
    const char *name = document->result.name;
    if (input->problem)
        return worker_fail_to_read(worker, name, input->problem);
    worker->file.options.compression = NULL;
    const BatchCallbacks *callbacks = &worker->pool->settings->callbacks;
    char piece[1 << 16];
    for (ssize_t size; (size = fd_read(input->descriptor, piece, sizeof piece)) != 0;) {
        if (size < 0 || !block_is_live(worker->block))
            return worker_fail_to_read(worker, name, strerror(size < 0 ? errno : ECANCELED));
        Slice bytes = {piece, (size_t)size};
        if (worker->input_hasher)
            hasher_add(worker->input_hasher, bytes);
        if (!worker_write(worker, bytes))
            return OUTCOME_FAILED;
        if (document->entry->is_rest)
            callbacks->progress(callbacks->context, 0, bytes.size);
        document->result.bytes += bytes.size;
    }
    return OUTCOME_COPIED;
}

/* Reads an input whose output is up to date, only for its keys. */
static Outcome read_for_keys(Worker *worker, FileDocument *document) {
    worker->discards = true;
    input_open(worker->input, document->path, false);
    Outcome outcome = enrich_input(worker, document);
    input_close(worker->input);
    worker->discards = false;
    hasher_finish(worker->input_hasher);
    spool_free(&worker->rejects);
    return outcome;
}

/* ---- Writing ---- */

static void begin_output_file(Worker *worker, FileDocument *document) {
    const BatchSettings *settings = worker->pool->settings;
    OutputOptions options = {.compression = container_compression_of_name(document->destination),
                             .threads = settings->jobs / worker->pool->threads,
                             .readers = document->entry->readers,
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

static void finish_output_file(Worker *worker, FileDocument *document) {
    Result *result = &document->result;
    if (outcome_is_failure(result->outcome) ||
        (worker->pool->settings->in_place && !document->is_changed)) {
        output_file_discard(&worker->file);
    } else if (!(result->file = calloc(1, sizeof *result->file))) {
        output_file_discard(&worker->file);
        FAIL_MEMORY(&worker->error);
        result->outcome = OUTCOME_FAILED;
    } else if (!output_file_finish(&worker->file, &result->file->written)) {
        worker->error = worker->file.output.error;
        result->outcome = OUTCOME_FAILED;
    } else if (worker->pool->work->replaces_input) {
        result->file->replaced =
            worker->pool->settings->in_place ? document->path : worker->pool->settings->output;
        result->file->version = document->version;
    }
    if (!worker_delivery(worker)->record)
        return;
    Digest input = hasher_finish(worker->input_hasher),
           output = hasher_finish(worker->output_hasher);
    if (result->file && !outcome_is_failure(result->outcome))
        resume_note_output(worker, document, input, output);
}

typedef Outcome FileAction(Worker *worker, FileDocument *document);

static void make_output(Worker *worker, FileDocument *document, FileAction *action) {
    bool has_own_file = !worker_delivery(worker)->output && !worker->discards;
    input_open(worker->input, path_is_standard(document->path) ? NULL : document->path, false);
    if (has_own_file)
        begin_output_file(worker, document);
    /* Standard input may be long in coming, and cannot be read again. */
    if (has_own_file && worker->input->is_standard && !output_file_open(&worker->file)) {
        worker->error = worker->file.output.error;
        document->result.outcome = OUTCOME_FAILED;
    } else {
        document->result.outcome = action(worker, document);
    }
    input_close(worker->input);
    if (has_own_file)
        finish_output_file(worker, document);
}

/* Makes a copy the output of a file that failed. The worker's `error` still says why it failed. */
static void copy_failed_file(Worker *worker, FileDocument *document) {
    Error reason = worker->error;
    bool is_own_fault =
        reason.code == XMLENRICH_ERROR_DOCUMENT || reason.code == XMLENRICH_ERROR_LIMIT;
    /* A pipe cannot be read again. */
    if (!is_own_fault || worker->input->cause || !S_ISREG(document->version.st_mode))
        return;
    if (worker->pool->filters) {
        Warnings warnings = batch_warnings(worker->pool->settings);
        send_warning(&warnings, (Place){.file = document->path},
                     "this file is not copied, since its records would pass unchecked");
        return;
    }
    /* The copy counts as made anew, and is not recorded, so that --resume tries the file again. */
    document->is_recorded = true;
    document->result.bytes = 0;
    make_output(worker, document, copy_input);
    if (document->result.outcome == OUTCOME_COPIED) {
        document->result.file->is_recorded = false;
        document->result.outcome = OUTCOME_RETURNED;
    } else {
        ordered_output_hold_message(&worker->error);
    }
    worker->error = reason;
}

static void do_file(Worker *worker, FileDocument *document) {
    const BatchSettings *settings = worker->pool->settings;
    bool resumes = worker_delivery(worker)->record != NULL, is_rest = document->entry->is_rest;
    OutputState state = resumes ? resume_output_state(worker, document) : OUTPUT_STALE;
    if (state != OUTPUT_STALE) {
        bool reads = !is_rest && batch_reads_skipped_inputs(settings);
        document->result.outcome = reads ? read_for_keys(worker, document) : OUTCOME_CURRENT;
        resume_conclude_skipped(worker, document, state);
        return;
    }
    make_output(worker, document, is_rest ? copy_input : enrich_input);
    if (document->result.outcome == OUTCOME_FAILED && settings->copies_rest && !is_rest &&
        !settings->fail_fast)
        copy_failed_file(worker, document);
    if (resumes)
        resume_warn_if_redone(worker, document);
}

size_t file_work_do(Worker *worker, const InputEntry *entry) {
    const BatchSettings *settings = worker->pool->settings;
    FileDocument document = {.entry = entry,
                             .path = entry->path,
                             .destination = settings->output ? settings->output : entry->path,
                             .result.name = input_name(entry->path)};
    document.recorded_name = path_name(document.destination);
    char *mirrored = NULL;
    if (settings->folder) {
        document.recorded_name = entry->path + entry->below;
        document.destination = mirrored = path_join(settings->folder, document.recorded_name);
    }
    int cause = document.destination ? entry->cause : ENOMEM;
    if (cause)
        document.result.outcome = worker_fail_to_read(worker, entry->path, strerror(cause));
    else
        do_file(worker, &document);
    worker_add_result(worker, document.result);
    free(mirrored);
    return document.result.bytes;
}

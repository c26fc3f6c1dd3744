#include "batch/workers.h"

#include "api/run.h"
#include "batch/container/stream.h"
#include "batch/output_file.h"
#include "io/path.h"

#include <errno.h>
#include <unistd.h>

/* What the threads share. */
typedef struct {
    const BatchWork *work;
    const BatchSettings *settings;
    bool filters; /* a lookup removes records, so no document may pass unchecked */
    OrderedOutput order;
    size_t threads;
    pthread_mutex_t taking; /* gives inputs and blocks out in the same order */
    size_t next;            /* among the inputs, unless the stream reads those */
    DocumentStream stream;
    atomic_bool warned_of_redoing;
} WorkerPool;

typedef struct {
    WorkerPool *pool;
    xmlenrich_run *run;
    OutputBlock *block;
    Input *input;
    OutputFile file;
    Hasher *input_hasher, *output_hasher; /* only if there is a record for resuming */
    Spool rejects;                        /* of the document at hand */
    Error error;                          /* why that document failed */
    bool callback_failed;                 /* one of the run's callbacks has filled `error` */
    DocumentBlock documents;
    size_t batch_size; /* how many files to take next */
    pthread_t thread;
} Worker;

static const Delivery *delivery_of(const Worker *worker) {
    return worker->pool->work->delivery;
}

/* The run's callback for output. Like write_reject, it has the Worker as its context. */
static bool write_output(void *context, const char *bytes, size_t size) {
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

static bool write_reject(void *context, const char *bytes, size_t size) {
    Worker *worker = context;
    worker->callback_failed = !spool_add(&worker->rejects, (Slice){bytes, size}, &worker->error) ||
                              !spool_add(&worker->rejects, SLICE("\n"), &worker->error);
    return !worker->callback_failed;
}

static void begin(Worker *worker, const char *name) {
    worker->callback_failed = false;
    xmlenrich_begin(worker->run, name);
}

/* xmlenrich_finish repeats the error of a feed that failed, but a callback's error is more exact.
 */
static Outcome finish(Worker *worker) {
    if (xmlenrich_finish(worker->run, worker->callback_failed ? NULL : &worker->error))
        return xmlenrich_outcome(worker->run) & XMLENRICH_HAD_TARGET ? OUTCOME_DONE
                                                                     : OUTCOME_NO_TARGET;
    return worker->error.code == XMLENRICH_ERROR_MISS ? OUTCOME_FATAL : OUTCOME_FAILED;
}

static void add_result(Worker *worker, Result result) {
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

/* Reads straight into the run's buffer only after a long piece: after a short one the file has
 * likely ended, and xmlenrich_room has a cost. */
static bool read_piece(Worker *worker) {
    Input *input = worker->input;
    size_t before = input->raw_size;
    bool expects_more = !input->compression && input->piece.size >= INPUT_PIECE_SIZE / 4;
    bool any =
        input_next_into(input, expects_more ? xmlenrich_room(worker->run, INPUT_PIECE_SIZE) : NULL);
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

/* Makes the entry for resuming. An old output with no entry is kept if it equals the new one. */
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

/* Enriches a file that is one document, and returns the document's size. */
static size_t do_entry(Worker *worker, const InputEntry *entry) {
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
    add_result(worker, document.result);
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
    add_result(worker, result);
    if (result.outcome != OUTCOME_RETURNED)
        return;
    if (!beginning || spool_play(beginning, (Sink){write_to_block, block}, &worker->error))
        block_write(block, text);
    else if (block_is_live(block))
        add_result(worker, (Result){.name = result.name, .outcome = OUTCOME_FATAL});
}

static void do_document_block(Worker *worker, const DocumentBlock *documents) {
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

/* ---- Threads ---- */

/* A block should be worth the locks and the write that it costs, and no larger. With a file for
 * each document it is kept small, since SIGKILL would leave its temporary files behind. */
enum { BLOCK_BYTES = 256 << 10, MAX_FILES = 96, MAX_OUTPUT_FILES = 8 };

/* Sets `batch_size` from the last block's `files` and `bytes`: unread files have no known size. */
static void adapt_batch_size(Worker *worker, size_t files, size_t bytes) {
    size_t most =
        smaller(2 * files, worker->pool->work->delivery->output ? MAX_FILES : MAX_OUTPUT_FILES);
    worker->batch_size = smaller(most, files * BLOCK_BYTES / (bytes + 1) + 1);
}

/* Fills one OutputBlock. Returns false if no file was left. */
static bool work_on_files(Worker *worker) {
    WorkerPool *pool = worker->pool;
    const InputList *inputs = pool->work->inputs;
    pthread_mutex_lock(&pool->taking);
    worker->block = ordered_output_take(&pool->order);
    size_t first = pool->next, left = inputs->entries.count - first;
    size_t count = smaller(worker->batch_size, (left + pool->threads - 1) / pool->threads);
    pool->next += count;
    pthread_mutex_unlock(&pool->taking);

    size_t bytes = 0;
    for (size_t i = 0; i < count && block_is_live(worker->block); i++)
        bytes += do_entry(worker, &inputs->entries.items[first + i]);
    adapt_batch_size(worker, count, bytes);
    block_close(worker->block);
    return count > 0;
}

/* Fills one OutputBlock, and returns false if the stream has ended. While one thread waits for
 * input, the others finish and deliver all the documents before that input. */
static bool work_on_stream(Worker *worker) {
    WorkerPool *pool = worker->pool;
    pthread_mutex_lock(&pool->taking);
    worker->block = ordered_output_take(&pool->order);
    bool any = !pool->order.stopped && stream_next(&pool->stream, &worker->documents);
    pthread_mutex_unlock(&pool->taking);

    if (any)
        do_document_block(worker, &worker->documents);
    block_close(worker->block);
    return any;
}

static void *work(void *context) {
    Worker *worker = context;
    WorkerPool *pool = worker->pool;
    for (bool more = true; more && !pool->order.stopped;)
        more = pool->settings->framing ? work_on_stream(worker) : work_on_files(worker);
    return NULL;
}

static bool worker_init(Worker *worker, WorkerPool *pool) {
    *worker = (Worker){.pool = pool,
                       .run = xmlenrich_run_new(pool->work->stage, write_output, worker, NULL),
                       .input = input_new(pool->order.stop_event),
                       .batch_size = 1};
    if (!worker->run || !worker->input)
        return false;
    worker->run->defers_counts = true;
    const Delivery *delivery = pool->work->delivery;
    if (delivery->rejects)
        xmlenrich_run_on_reject(worker->run, write_reject, worker);
    if (!delivery->record)
        return true;
    worker->input->hasher = worker->input_hasher = hasher_new();
    worker->output_hasher = hasher_new();
    return worker->input_hasher && worker->output_hasher;
}

static void worker_free(Worker *worker) {
    xmlenrich_run_free(worker->run);
    input_free(worker->input);
    output_file_free(&worker->file);
    hasher_free(worker->input_hasher);
    hasher_free(worker->output_hasher);
    document_block_free(&worker->documents);
}

/* If fewer than `count` threads can start, the ones that did start do all the work. */
static void run_threads(Worker *workers, size_t count) {
    size_t started = 1;
    while (started < count &&
           pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0)
        started++;
    work(&workers[0]);
    for (size_t i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
}

static bool pool_init(WorkerPool *pool, const BatchWork *work) {
    const BatchSettings *settings = work->delivery->settings;
    const Stage *stage = work->stage;
    size_t files = larger(work->inputs->entries.count, 1);
    *pool =
        (WorkerPool){.work = work,
                     .settings = settings,
                     .threads = settings->framing ? settings->jobs : smaller(settings->jobs, files),
                     .taking = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < stage->count; i++)
        pool->filters |= spec_removes_records(stage->lookups[i].spec);
    return ordered_output_init(&pool->order, work->delivery, pool->threads) &&
           (!settings->framing ||
            stream_init(&pool->stream, settings, work->inputs, stage->limits.of[LIMIT_HOLD],
                        !pool->filters, pool->order.stop_event));
}

bool workers_run(const BatchWork *work) {
    WorkerPool pool;
    Worker *workers = pool_init(&pool, work) ? calloc(pool.threads, sizeof *workers) : NULL;
    size_t count = 0;
    bool ok = workers != NULL;
    while (ok && count < pool.threads)
        ok = worker_init(&workers[count++], &pool);
    if (ok)
        run_threads(workers, count);
    for (size_t i = 0; i < count; i++)
        worker_free(&workers[i]);
    free(workers);
    stream_free(&pool.stream);
    ordered_output_free(&pool.order);
    return ok;
}

#include "enrich/parallel/chunk_pool.h"

#include "base/thread.h"

/* One thread reads and writes all chunks, and cannot keep more than MAX_READERS busy. A chunk whose
 * output is larger than MAX_OUTPUT_SIZE is left to the owner, which writes as it goes. */
enum { MAX_READERS = 16, CHUNKS_PER_READER = 3, MAX_OUTPUT_SIZE = 4 << 20 };

/* One thread's passes. */
typedef struct {
    /* Aligned, so that threads do not write to one cache line. */
    _Alignas(64) ChunkPool *pool;
    pthread_t thread;
    PassChain chain;
    Document document;
    Error error;
    Warnings warnings;
    Sink rejects;
    Buffer *output; /* NULL while the head is read */
    bool needs_redo;
    size_t version; /* of the head that the passes have read; 0 if they must start again */
    Buffer boundary, state;
} ChunkReader;

typedef struct {
    _Alignas(64) Chunk chunk;
    bool is_done;
} Slot;

struct ChunkPool {
    const ChunkSource *source;
    ChunkReader readers[MAX_READERS]; /* the first is the owner's */
    size_t started;                   /* the owner included */
    Slot slots[MAX_READERS * CHUNKS_PER_READER];
    size_t slot_count;
    size_t released; /* only the owner uses this count of chunks */

    pthread_mutex_t mutex; /* guards what follows, and each `is_done` */
    pthread_cond_t has_work, has_result;
    size_t submitted, taken;
    bool is_stopped;
};

/* ---- Reading one chunk ---- */

static bool write_output(void *context, Slice bytes) {
    ChunkReader *reader = context;
    if (!reader->output)
        return true;
    buffer_add(reader->output, bytes);
    return !reader->output->failed && reader->output->size <= MAX_OUTPUT_SIZE;
}

static bool write_reject(void *context, Slice bytes) {
    (void)bytes;
    const ChunkReader *reader = context;
    return !reader->output;
}

static void note_warning(void *context, const Error *warning) {
    (void)warning;
    ((ChunkReader *)context)->needs_redo = true;
}

static bool make_passes(ChunkReader *reader) {
    const ChunkSource *source = reader->pool->source;
    reader->document = *source->document;
    reader->document.error = &reader->error;
    reader->document.await_turn = NULL;
    reader->document.needs_redo = &reader->needs_redo;
    reader->warnings = (Warnings){note_warning, reader};
    reader->rejects = (Sink){write_reject, reader};
    RunContext context = {
        .document = &reader->document, .warnings = &reader->warnings, .rejects = &reader->rejects};
    return chain_init(&reader->chain, context, source->bound_lookups, source->lookup_count,
                      (Sink){write_output, reader});
}

/* Whether the passes read `bytes`, and are then at rest. */
static bool read_to_rest(ChunkReader *reader, Slice bytes) {
    bool is_at_rest;
    return transcoder_decode(&reader->chain.passes->transcoder, bytes, false) &&
           chain_settle(&reader->chain, &is_at_rest) && is_at_rest;
}

static bool read_head(ChunkReader *reader) {
    const ChunkSource *source = reader->pool->source;
    reader->output = NULL;
    if (!(reader->chain.passes || make_passes(reader)) ||
        !chain_reset(&reader->chain, source->encoding) ||
        !read_to_rest(reader, buffer_slice(&source->head))) {
        chain_free(&reader->chain);
        return false;
    }
    chain_describe_state(&reader->chain, &reader->boundary);
    return !reader->boundary.failed;
}

static bool read_chunk(ChunkReader *reader, Chunk *chunk) {
    size_t version = reader->pool->source->version;
    bool is_ready = reader->version == version || read_head(reader);
    reader->version = 0;
    if (!is_ready)
        return false;
    chain_begin_chunk(&reader->chain);
    buffer_clear(&chunk->output);
    reader->output = &chunk->output;
    reader->needs_redo = false;
    if (!read_to_rest(reader, buffer_slice(&chunk->input)) || !chain_is_at_mark(&reader->chain))
        return false;
    chain_describe_state(&reader->chain, &reader->state);
    if (reader->state.failed ||
        !slice_equal(buffer_slice(&reader->state), buffer_slice(&reader->boundary)))
        return false;
    reader->version = version;
    chain_end_chunk(&reader->chain, &chunk->tally);
    return !reader->needs_redo && !chunk->tally.failed;
}

/* ---- Threads ---- */

static Slot *slot_of(ChunkPool *pool, size_t number) {
    return &pool->slots[number % pool->slot_count];
}

/* Reads the next chunk that no thread has taken. The caller holds the mutex. */
static void take_next(ChunkReader *reader) {
    ChunkPool *pool = reader->pool;
    Slot *slot = slot_of(pool, pool->taken++);
    pthread_mutex_unlock(&pool->mutex);
    slot->chunk.is_good = read_chunk(reader, &slot->chunk);
    pthread_mutex_lock(&pool->mutex);
    slot->is_done = true;
    pthread_cond_signal(&pool->has_result);
}

static void *work(void *context) {
    ChunkReader *reader = context;
    ChunkPool *pool = reader->pool;
    pthread_mutex_lock(&pool->mutex);
    while (!pool->is_stopped)
        if (pool->taken < pool->submitted)
            take_next(reader);
        else
            pthread_cond_wait(&pool->has_work, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

ChunkPool *chunk_pool_new(const ChunkSource *source, size_t threads) {
    ChunkPool *pool = aligned_alloc(_Alignof(ChunkPool), sizeof *pool);
    if (!pool)
        return NULL;
    threads = smaller(threads, MAX_READERS);
    *pool = (ChunkPool){.source = source,
                        .started = 1,
                        .slot_count = threads * CHUNKS_PER_READER,
                        .mutex = PTHREAD_MUTEX_INITIALIZER,
                        .has_work = PTHREAD_COND_INITIALIZER,
                        .has_result = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < threads; i++)
        pool->readers[i].pool = pool;
    for (ChunkReader *reader = pool->readers + 1;
         pool->started < threads && thread_start(&reader->thread, work, reader); reader++)
        pool->started++;
    return pool;
}

void chunk_pool_free(ChunkPool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->mutex);
    pool->is_stopped = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->mutex);
    for (ChunkReader *reader = pool->readers; reader < pool->readers + pool->started; reader++) {
        if (reader != pool->readers)
            pthread_join(reader->thread, NULL);
        chain_free(&reader->chain);
        buffer_free(&reader->boundary);
        buffer_free(&reader->state);
    }
    for (size_t i = 0; i < pool->slot_count; i++) {
        buffer_free(&pool->slots[i].chunk.input);
        buffer_free(&pool->slots[i].chunk.output);
        buffer_free(&pool->slots[i].chunk.tally);
    }
    pthread_cond_destroy(&pool->has_work);
    pthread_cond_destroy(&pool->has_result);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}

/* ---- For the owner, which alone changes `submitted` ---- */

Chunk *chunk_pool_filling(ChunkPool *pool) {
    return &slot_of(pool, pool->submitted)->chunk;
}

Chunk *chunk_pool_next(ChunkPool *pool) {
    return &slot_of(pool, pool->submitted + 1)->chunk;
}

bool chunk_pool_is_full(const ChunkPool *pool) {
    return pool->submitted + 1 - pool->released == pool->slot_count;
}

void chunk_pool_submit(ChunkPool *pool) {
    pthread_mutex_lock(&pool->mutex);
    slot_of(pool, pool->submitted++)->is_done = false;
    pthread_cond_signal(&pool->has_work);
    pthread_mutex_unlock(&pool->mutex);
}

Chunk *chunk_pool_oldest(ChunkPool *pool, bool waits) {
    if (pool->released == pool->submitted)
        return NULL;
    Slot *slot = slot_of(pool, pool->released);
    pthread_mutex_lock(&pool->mutex);
    while (waits && !slot->is_done)
        if (pool->taken < pool->submitted)
            take_next(pool->readers);
        else
            pthread_cond_wait(&pool->has_result, &pool->mutex);
    bool is_done = slot->is_done;
    pthread_mutex_unlock(&pool->mutex);
    return is_done ? &slot->chunk : NULL;
}

void chunk_pool_release(ChunkPool *pool) {
    pool->released++;
}

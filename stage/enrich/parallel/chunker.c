#include "enrich/parallel/chunker.h"

#include "base/text.h"

enum {
    /* A chunk and its output stay in a core's cache. */
    CHUNK_SIZE = 96 << 10,
    MAX_CHUNK_SIZE = 2 << 20,
    FIRST_STRETCH = 64 << 10,
    /* Each thread reads the head again after each wrong cut. */
    MAX_HEAD_SIZE = 4 << 20,
    MAX_START_SIZE = 256,
    MAX_TRIES = 8,
    /* Cutting stops for a while once about one chunk in four is read again. */
    TROUBLE_PER_REDO = 3,
    MAX_TROUBLE = 16
};

void chunker_begin(Chunker *chunker, PassChain *owner, Sink output, ChunkSource source,
                   size_t threads) {
    if (threads > 1)
        *chunker =
            (Chunker){CHUNKER_STARTING, owner, output, threads, source, .stretch = FIRST_STRETCH};
}

void chunker_end(Chunker *chunker) {
    if (!chunker->owner)
        return;
    chunk_pool_free(chunker->pool);
    buffer_free(&chunker->source.head);
    buffer_free(&chunker->boundary);
    buffer_free(&chunker->state);
    buffer_free(&chunker->since);
    buffer_free(&chunker->start);
    *chunker = (Chunker){0};
}

/* ---- The owner's reading ---- */

static bool owner_read(Chunker *chunker, Slice bytes) {
    Buffer *since = &chunker->since;
    since->failed |= chunker->source.head.size + since->size + bytes.size > MAX_HEAD_SIZE;
    if (!since->failed)
        buffer_add(since, bytes);
    chunker->is_at_boundary &= bytes.size == 0;
    chunker->read += bytes.size;
    return transcoder_decode(&chunker->owner->passes->transcoder, bytes, false);
}

/* For an owner at rest: notes if it is back at the boundary. */
static void note_return(Chunker *chunker) {
    chain_describe_state(chunker->owner, &chunker->state);
    chunker->is_at_boundary =
        chain_is_at_mark(chunker->owner) && !chunker->state.failed &&
        slice_equal(buffer_slice(&chunker->state), buffer_slice(&chunker->boundary));
    if (chunker->is_at_boundary)
        buffer_clear(&chunker->since);
}

static void watch_longer(Chunker *chunker) {
    chunker->phase =
        chain_may_skip(chunker->owner) && !chunker->since.failed ? CHUNKER_WATCHING : CHUNKER_OFF;
    chunker->read = 0;
    chunker->stretch *= 2;
    chain_mark_depth(chunker->owner);
}

/* Makes the place where the owner rests the boundary. */
static void start_cutting(Chunker *chunker) {
    ChunkSource *source = &chunker->source;
    buffer_add(&source->head, buffer_slice(&chunker->since));
    source->version++;
    chain_describe_state(chunker->owner, &chunker->boundary);
    chain_mark_depth(chunker->owner);
    bool has_head = !chunker->since.failed && !source->head.failed && !chunker->boundary.failed;
    if (has_head && !chunker->pool)
        chunker->pool = chunk_pool_new(source, chunker->threads);
    chunker->phase = has_head && chunker->pool ? CHUNKER_CUTTING : CHUNKER_OFF;
    chunker->is_at_boundary = true;
    chunker->since.size = chunker->start.size = chunker->searched = chunker->trouble = 0;
}

static bool watch(Chunker *chunker, Slice *bytes) {
    Slice piece = slice_head(*bytes, LARGE_DOCUMENT_SIZE);
    *bytes = slice_from(*bytes, piece.size);
    if (!owner_read(chunker, piece))
        return false;
    if (chunker->phase == CHUNKER_STARTING && chunker->read >= LARGE_DOCUMENT_SIZE) {
        chunker->stretch /= 2;
        watch_longer(chunker);
    } else if (chunker->phase == CHUNKER_WATCHING && chunker->read >= chunker->stretch) {
        chunker->phase = CHUNKER_SEEKING;
        chunker->depth = chain_least_depth(chunker->owner);
        chunker->read = chunker->tries = 0;
    }
    return true;
}

static bool seek(Chunker *chunker, Slice *bytes) {
    const char *angle = memchr(bytes->data, '>', smaller(bytes->size, CHUNK_SIZE));
    Slice piece = slice_head(*bytes, angle ? (size_t)(angle + 1 - bytes->data) : CHUNK_SIZE);
    /* In little-endian UTF-16, a zero byte completes the >. */
    piece.size +=
        piece.size < bytes->size && transcoder_ends_in_zero(&chunker->owner->passes->transcoder);
    *bytes = slice_from(*bytes, piece.size);
    if (!owner_read(chunker, piece))
        return false;
    bool is_at_rest = false;
    if (angle && chunker->owner->passes->reader.selector.depth <= chunker->depth) {
        chunker->tries++;
        if (!chain_settle(chunker->owner, &is_at_rest))
            return false;
    }
    if (is_at_rest)
        start_cutting(chunker);
    else if (chunker->tries > MAX_TRIES || chunker->read > MAX_CHUNK_SIZE)
        watch_longer(chunker);
    return true;
}

/* ---- Taking results ---- */

static bool deliver(Chunker *chunker, const Chunk *chunk) {
    if (chunker->is_at_boundary && chunk->is_good &&
        chain_can_skip(chunker->owner, buffer_slice(&chunk->tally))) {
        chain_skip_chunk(chunker->owner, buffer_slice(&chunk->tally));
        chunker->trouble -= chunker->trouble > 0;
        return sink_write(chunker->output, buffer_slice(&chunk->output));
    }
    chunker->trouble += TROUBLE_PER_REDO;
    bool is_at_rest;
    if (!owner_read(chunker, buffer_slice(&chunk->input)) ||
        !chain_settle(chunker->owner, &is_at_rest))
        return false;
    if (is_at_rest)
        note_return(chunker);
    return true;
}

/* Delivers the chunks that are done. It waits for all if `waits`, and otherwise only for room. */
static bool deliver_done(Chunker *chunker, bool waits) {
    ChunkPool *pool = chunker->pool;
    for (const Chunk *chunk; (chunk = chunk_pool_oldest(pool, waits || chunk_pool_is_full(pool)));
         chunk_pool_release(pool))
        if (!deliver(chunker, chunk))
            return false;
    return true;
}

bool chunker_drain(Chunker *chunker) {
    if (chunker->phase != CHUNKER_CUTTING)
        return true;
    Buffer *rest = &chunk_pool_filling(chunker->pool)->input;
    bool ok = deliver_done(chunker, true) && owner_read(chunker, buffer_slice(rest));
    rest->size = chunker->searched = 0;
    return ok;
}

/* ---- Cutting ---- */

static bool ends_name(char byte) {
    return is_xml_space(byte) || byte == '>' || byte == '/';
}

/* Learns how a chunk starts from `bytes`, which follow a boundary. White space before the tag is
 * part of that, and so tells a record from an element of its name that lies deeper. */
static void learn_start(Buffer *start, Slice bytes) {
    bytes = slice_head(bytes, MAX_START_SIZE);
    const char *at = memchr(bytes.data, '<', bytes.size);
    while (at && at < slice_end(bytes) && !ends_name(*at))
        at++;
    if (at && at < slice_end(bytes))
        buffer_add(start, slice_between(bytes.data, at));
}

/* The last place from `from` on where a tag ends and `start` follows; 0 if there is none. */
static size_t find_cut(Slice bytes, size_t from, Slice start) {
    size_t lead =
        start.size ? (size_t)((char *)memchr(start.data, '<', start.size) - start.data) : 0;
    from = larger(from, lead + 2);
    if (start.size == 0 || bytes.size <= from + start.size)
        return 0;
    const char *first = bytes.data + from, *at = slice_end(bytes) - (start.size - lead);
    while ((at = memrchr(first, '<', (size_t)(at - first)))) {
        const char *cut = at - lead;
        if (memcmp(cut, start.data, start.size) == 0 && ends_name(cut[start.size]) &&
            (cut[-1] == '>' || (cut[-1] == '\0' && cut[-2] == '>')))
            return (size_t)(cut - bytes.data);
    }
    return 0;
}

static bool stop_cutting(Chunker *chunker) {
    bool ok = chunker_drain(chunker);
    watch_longer(chunker);
    return ok;
}

static bool cut(Chunker *chunker, Slice *bytes) {
    Buffer *input = &chunk_pool_filling(chunker->pool)->input;
    bool is_in_place = input->data && bytes->data == input->data + input->size;
    Slice piece = slice_head(*bytes, is_in_place ? bytes->size : CHUNK_SIZE);
    if (!is_in_place && !buffer_room(input, piece.size))
        return stop_cutting(chunker);
    *bytes = slice_from(*bytes, piece.size);
    if (is_in_place)
        input->size += piece.size;
    else
        buffer_add(input, piece);
    if (input->size < CHUNK_SIZE)
        return true;
    if (chunker->start.size == 0)
        learn_start(&chunker->start, buffer_slice(input));
    size_t size = find_cut(buffer_slice(input), chunker->searched, buffer_slice(&chunker->start));
    chunker->searched = size ? 0 : input->size - MAX_START_SIZE;
    if (size == 0)
        return input->size < smaller(MAX_CHUNK_SIZE, 4 * chunker->stretch) || stop_cutting(chunker);
    if (!deliver_done(chunker, false))
        return false;
    Buffer *next = &chunk_pool_next(chunker->pool)->input;
    buffer_clear(next);
    buffer_add(next, slice_from(buffer_slice(input), size));
    if (next->failed || chunker->trouble > MAX_TROUBLE)
        return stop_cutting(chunker);
    input->size = size;
    chunk_pool_submit(chunker->pool);
    return true;
}

bool chunker_feed(Chunker *chunker, Slice bytes) {
    while (bytes.size && chunker->phase != CHUNKER_OFF) {
        bool ok;
        if (chunker->phase == CHUNKER_CUTTING)
            ok = cut(chunker, &bytes);
        else
            ok = chunker->phase == CHUNKER_SEEKING ? seek(chunker, &bytes) : watch(chunker, &bytes);
        if (!ok)
            return false;
    }
    return bytes.size == 0 || transcoder_decode(&chunker->owner->passes->transcoder, bytes, false);
}

char *chunker_room(Chunker *chunker, size_t size) {
    return size <= (size_t)2 * CHUNK_SIZE
               ? buffer_room(&chunk_pool_filling(chunker->pool)->input, size)
               : NULL;
}

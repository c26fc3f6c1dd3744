/* Threads that enrich chunks of one document ahead of the passes that own it.
 *
 * Each thread has passes of its own. It brings them to the boundary's state by giving them the
 * document's head, and does so again whenever a chunk has left them in another state. The owner
 * fills chunks and takes the results in order, and enriches chunks too while it would wait. */
#pragma once

#include "enrich/parallel/boundary.h"

typedef struct {
    Buffer input, output;
    Buffer tally;
    /* It began and ended at the boundary, as far as its own bytes show, and gave no message or
     * reject. If not, `output` and `tally` mean nothing. */
    bool is_good;
} Chunk;

/* What all the threads read. It may change only while no chunk is out. */
typedef struct {
    const Document *document;
    const char *encoding; /* as the user forces it; or NULL */
    const BoundLookup *const *bound_lookups;
    size_t lookup_count;
    Buffer head;    /* the document up to the boundary, without the chunks that changed no state */
    size_t version; /* raise it when `head` changes */
} ChunkSource;

typedef struct ChunkPool ChunkPool;

/* `threads` counts the caller. If fewer can start, those do all the work. NULL if memory ran out.
 */
ChunkPool *chunk_pool_new(const ChunkSource *source, size_t threads);

/* Abandons the chunks that are out. */
void chunk_pool_free(ChunkPool *pool);

/* The chunk whose `input` is to be filled next, and the one after that. Ask for the latter only if
 * the pool is not full. */
Chunk *chunk_pool_filling(ChunkPool *pool);
Chunk *chunk_pool_next(ChunkPool *pool);
bool chunk_pool_is_full(const ChunkPool *pool);

/* Hands the chunk that has been filled to the threads. */
void chunk_pool_submit(ChunkPool *pool);

/* The oldest chunk that is out, once it is done. NULL if none is out or, unless `waits`, if it is
 * not done yet. chunk_pool_release takes it back. */
Chunk *chunk_pool_oldest(ChunkPool *pool, bool waits);
void chunk_pool_release(ChunkPool *pool);

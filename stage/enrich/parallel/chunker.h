/* Shares one large document among threads. The Chunker stands in front of the passes that own the
 * document. Once those have reached a boundary (see boundary.h), it cuts the input where the same
 * start tag seems to come again, and has a ChunkPool enrich the chunks.
 *
 * A cut is only a guess, which the chunk before it proves. The owner reads again, in order, any
 * chunk that was not good or that follows a wrong cut. So every message is the owner's, and nothing
 * that can be seen depends on the threads. */
#pragma once

#include "enrich/parallel/chunk_pool.h"

typedef enum {
    CHUNKER_OFF,      /* the owner reads all the rest */
    CHUNKER_STARTING, /* the owner reads the document's start */
    CHUNKER_WATCHING, /* the owner reads on, to show at what depth elements repeat */
    CHUNKER_SEEKING,  /* the owner reads a tag at a time, up to a boundary at that depth */
    CHUNKER_CUTTING
} ChunkerPhase;

/* A zeroed Chunker is off. */
typedef struct {
    ChunkerPhase phase;
    PassChain *owner;
    Sink output;
    size_t threads;
    ChunkSource source;
    ChunkPool *pool; /* NULL until there is a boundary */

    size_t read;    /* by the owner, in this phase */
    size_t stretch; /* how much it is to watch */
    size_t depth, tries;

    Buffer boundary, state; /* the owner's state at the boundary, and room for another */
    bool is_at_boundary;    /* the owner is there now */
    Buffer since;           /* what the owner has read since it last was; `failed` if too much */
    Buffer start;           /* how a chunk starts: up to the end of its first tag's name */
    size_t searched;        /* in the chunk being filled, for a cut */
    size_t trouble;         /* rises with each chunk that is read again, and falls with others */
} Chunker;

/* Starts a document, for `owner` whose passes have been reset and write to `output`. `source` has
 * no head yet. With one thread the Chunker stays off. */
void chunker_begin(Chunker *chunker, PassChain *owner, Sink output, ChunkSource source,
                   size_t threads);

/* Stops the threads, and leaves the Chunker off. */
void chunker_end(Chunker *chunker);

/* Like transcoder_decode on the owner's first pass, but some output may wait for later calls. */
bool chunker_feed(Chunker *chunker, Slice bytes);

/* Has all that was fed go through the owner's passes, or past them. */
bool chunker_drain(Chunker *chunker);

/* While the Chunker is cutting: where the next `size` bytes can be put to need no copy; or NULL. */
char *chunker_room(Chunker *chunker, size_t size);

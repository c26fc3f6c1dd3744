/* A boundary is a place between two siblings at which a chain of passes is at rest: all input has
 * been parsed and written, and nothing waits. A chunk is the bytes from one boundary to the next.
 *
 * If a chunk leaves every pass in the state that it found, other passes in that same state may
 * read it in their place. The first passes then only skip it, and add up what it counted. */
#pragma once

#include "enrich/pass.h"

/* Whether these passes can ever skip a chunk of the document that they have begun. */
bool chain_may_skip(const PassChain *chain);

/* Has the passes decide all that they can, and sets `*is_at_rest`. False if the document fails. */
bool chain_settle(PassChain *chain, bool *is_at_rest);

/* For passes at rest: replaces `state` with all that could tell two boundaries in one element
 * apart. */
void chain_describe_state(const PassChain *chain, Buffer *state);

/* Notes which elements are open, for the next two functions. */
void chain_mark_depth(PassChain *chain);

/* The least depth that the first pass has been at since chain_mark_depth. */
static inline size_t chain_least_depth(const PassChain *chain) {
    return chain->passes->reader.scanner.least_open;
}

/* Whether just the same elements are open. */
bool chain_is_at_mark(const PassChain *chain);

/* Starts a chunk: marks the depth, and sets all counts to zero. */
void chain_begin_chunk(PassChain *chain);

/* Replaces `tally` with the sizes and counts of the chunk. */
void chain_end_chunk(PassChain *chain, Buffer *tally);

/* Whether the chunk is sure to stay within the limits that count over a whole document. */
bool chain_can_skip(const PassChain *chain, Slice tally);

/* Moves passes that are at rest past a chunk, as if they had read it. */
void chain_skip_chunk(PassChain *chain, Slice tally);

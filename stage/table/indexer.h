/* A thread that indexes a table's rows while another thread adds them. Between rows it has the
 * system map the pages that later rows will fill, which can cost more than filling them. */
#pragma once

#include "base/arena.h"

typedef struct Indexer Indexer;

/* Indexes rows until `count` are indexed in all. False if memory ran out. */
typedef bool IndexRows(void *context, size_t count);

/* NULL if no thread can start. */
Indexer *indexer_start(IndexRows *index_rows, void *context);

/* Lets the thread index the first `count` rows. `arena` holds the rows, and is expected to hand out
 * `bytes_to_come` more. */
void indexer_offer(Indexer *indexer, size_t count, const Arena *arena, size_t bytes_to_come);

/* Ends the thread once the offered rows are indexed, and frees `indexer`, which may be NULL. False
 * if memory ran out. */
bool indexer_finish(Indexer *indexer);

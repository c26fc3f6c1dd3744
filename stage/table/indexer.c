#include "table/indexer.h"

#include "base/thread.h"

#include <stdint.h>
#include <stdlib.h>

struct Indexer {
    IndexRows *index_rows;
    void *context;
    pthread_t thread;
    size_t indexed; /* only the thread uses these two, until it has ended */
    bool failed;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    size_t offered;
    bool is_ending;
    /* Rows fill the arena's block from its start, and the thread maps its pages from the other
     * end, so that the two seldom wait for the same page. */
    const struct ArenaBlock *block;
    char *unmapped, *unmapped_end;
};

static bool has_page_to_map(const Indexer *indexer) {
    return indexer->unmapped && indexer->unmapped_end - indexer->unmapped >= HUGE_PAGE;
}

static void *run(void *context) {
    Indexer *indexer = context;
    pthread_mutex_lock(&indexer->mutex);
    while (!indexer->failed && (indexer->indexed < indexer->offered || !indexer->is_ending)) {
        if (indexer->indexed < indexer->offered) {
            indexer->indexed = indexer->offered;
            pthread_mutex_unlock(&indexer->mutex);
            indexer->failed = !indexer->index_rows(indexer->context, indexer->indexed);
            pthread_mutex_lock(&indexer->mutex);
        } else if (has_page_to_map(indexer)) {
            char *page = indexer->unmapped_end -= HUGE_PAGE;
            pthread_mutex_unlock(&indexer->mutex);
            prefault(page, HUGE_PAGE);
            pthread_mutex_lock(&indexer->mutex);
        } else {
            pthread_cond_wait(&indexer->changed, &indexer->mutex);
        }
    }
    pthread_mutex_unlock(&indexer->mutex);
    return NULL;
}

Indexer *indexer_start(IndexRows *index_rows, void *context) {
    Indexer *indexer = malloc(sizeof *indexer);
    if (!indexer)
        return NULL;
    *indexer = (Indexer){.index_rows = index_rows,
                         .context = context,
                         .mutex = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER};
    if (thread_start(&indexer->thread, run, indexer))
        return indexer;
    free(indexer);
    return NULL;
}

void indexer_offer(Indexer *indexer, size_t count, const Arena *arena, size_t bytes_to_come) {
    pthread_mutex_lock(&indexer->mutex);
    indexer->offered = count;
    indexer->unmapped = arena->next;
    if (indexer->block != arena->blocks) {
        indexer->block = arena->blocks;
        size_t size = smaller(arena->left + SLACK, bytes_to_come);
        size_t in_last_page = ((uintptr_t)arena->next + size) % HUGE_PAGE;
        indexer->unmapped_end = arena->next + size - smaller(size, in_last_page);
    }
    pthread_mutex_unlock(&indexer->mutex);
    pthread_cond_signal(&indexer->changed);
}

bool indexer_finish(Indexer *indexer) {
    if (!indexer)
        return true;
    pthread_mutex_lock(&indexer->mutex);
    indexer->is_ending = true;
    pthread_mutex_unlock(&indexer->mutex);
    pthread_cond_signal(&indexer->changed);
    pthread_join(indexer->thread, NULL);
    pthread_cond_destroy(&indexer->changed);
    pthread_mutex_destroy(&indexer->mutex);
    bool ok = !indexer->failed;
    free(indexer);
    return ok;
}

/* Runs gumbo within the limits. Gumbo has none of its own, takes quadratic time on deep nesting and
 * on many attributes, and does not check its allocations. Its one hook is the allocator, so that
 * watches the tree grow, and jumps out of the parse when it must end. */
#pragma once

#include "base/arena.h"
#include "document/window.h"

#include <gumbo.h>

enum { GUMBO_SIZE_CLASSES = 64 };

/* A zeroed GumboTree is empty. */
typedef struct {
    const GumboNode *document;

    Arena small_blocks;
    void *freed[GUMBO_SIZE_CLASSES]; /* lists of small blocks, by size */
    struct LargeBlock *large_blocks;
    size_t large_size; /* of them all */
} GumboTree;

/* Parses `page`, which lies in `window` and must outlast the tree. The limits on depth and
 * attributes are checked only roughly, so the caller must check them again. */
bool gumbo_tree_parse(GumboTree *tree, Window *window, Slice page);

/* Keeps some memory for the next page. */
void gumbo_tree_clear(GumboTree *tree);
void gumbo_tree_free(GumboTree *tree);

/* One document's rejects, until it is known whether they count. A zeroed spool is empty. */
#pragma once

#include "array.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    Array recent;
    FILE *earlier; /* a nameless file, so that memory stays flat; NULL while there is little */
    size_t size;   /* of both */
} Spool;

/* Says why and returns false if it fails. */
bool spool_add(Spool *spool, const char *bytes, size_t size);

/* Gives the contents to `take` in pieces, for as long as that returns true. */
bool spool_play(Spool *spool, bool (*take)(void *context, const char *bytes, size_t size),
                void *context);

/* Leaves it empty. */
void spool_free(Spool *spool);

/* The files that a run will read, in order: INPUTs, --files-from, and what their folders hold. */
#pragma once

#include "array.h"
#include "plan.h"

typedef struct {
    const char *path;
    unsigned below; /* where the part of `path` starts that --output-dir mirrors */
    short cause;    /* the errno of a folder or link that could not be walked, or 0 */
    bool owned;     /* `path` is freed with the listing */
} Entry;

typedef struct {
    const Arguments *arguments;
    Array entries;
    Array list;     /* the text of --files-from */
    size_t folders; /* among the INPUTs */
    size_t skipped; /* files that are not taken */
} Listing;

/* Says what is wrong and returns false if the run cannot start. Free `listing` either way.
 *
 * To save a system call for each, INPUTs named like documents are presumed to be files when all
 * output goes to standard output. Whoever finds that one is a folder walks it then. */
bool listing_gather(Listing *listing, const Arguments *arguments, const Plan *plan);
void listing_free(Listing *listing);

static inline size_t listing_count(const Listing *listing) {
    return ARRAY_COUNT(listing->entries, Entry);
}

static inline const Entry *listing_entry(const Listing *listing, size_t index) {
    return (const Entry *)listing->entries.data + index;
}

/* The size of all the files; 0 if it is not known, or there are too many to ask. */
size_t listing_bytes(const Listing *listing);

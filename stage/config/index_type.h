/* The interface of a kind of table: how its keys are spelt, and how rows are found for one. It is
 * declared here because reading a configuration and making keys need it; table/index/ implements
 * each kind, and table/index.c lists those that `match` can choose. */
#pragma once

#include "base/buffer.h"

struct Table;
struct LookupResult;

/* How a compiled table finds a key among the stored ones. */
typedef enum { SEARCH_NONE, SEARCH_EXACT, SEARCH_LONGEST_PREFIX } KeySearch;

/* Whose key is being spelt. */
typedef struct {
    bool in_table; /* a row's, and not a document's */
    bool format_1; /* it is to be found in a compiled table of format 1 */
} KeyOrigin;

typedef struct IndexType {
    const char *word; /* the value of `match` that chooses this kind */

    /* Finds the rows for `key`, which is not empty, and gives lookup_result_add all that fit it, or
     * at least all that fit best. Several threads call this at once. */
    void (*find)(const struct Table *table, Slice key, struct LookupResult *result);

    /* All that follows is optional. */

    /* Makes the table's `index` from its `rows`, which are in a hash table under their keys. NULL
     * if memory ran out. */
    void *(*build)(const struct Table *table);
    void (*release)(void *index);
    /* Is told of a batch of keys before `find` gets each, so that it can prefetch. */
    void (*prefetch)(struct LookupResult *result);

    /* Appends the bytes that are compared for `text`, in place of its normalised form. False if
     * `text` is no key of this kind. */
    bool (*spell_key)(Buffer *out, Slice text, KeyOrigin origin);
    size_t max_key_size; /* of a row's key; 0 for no limit */
    /* What follows "the key 'x' " in the message on a key that one of those two refuses. */
    const char *bad_table_key, *bad_document_key;

    KeySearch compiled_search; /* SEARCH_NONE if the kind cannot be compiled */
    /* The kind takes the FuzzySpec's settings and one keyColumn, and by default a tie is a miss. */
    bool is_fuzzy;
} IndexType;

/* The kinds that `match` can choose, the default first. The list ends with NULL. */
extern const IndexType *const match_kinds[];

extern const IndexType exact_index;

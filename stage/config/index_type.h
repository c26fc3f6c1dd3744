/* The interface of a kind of table: how its keys are spelt, and how rows are found for one. It is
 * declared here because reading a configuration and making keys need it; table/index/ implements
 * each kind, and table/index.h lists those that `match` can choose. */
#pragma once

#include "base/buffer.h"
#include "config/specs.h"

struct Table;
struct LookupResult;

/* How a compiled table finds a key among the stored ones. */
typedef enum { SEARCH_NONE, SEARCH_EXACT, SEARCH_LONGEST_PREFIX } KeySearch;

/* Where the key that is being spelt comes from. */
typedef struct {
    bool in_table; /* from a row, and not from a document */
    bool format_1; /* the key is looked up in a compiled table of format 1 */
} KeyOrigin;

typedef struct IndexType {
    const char *word; /* the value of `match` that chooses this kind */

    /* Finds the rows for `key`, which is not empty, and gives lookup_result_add all that fit it, or
     * at least all that fit best. `key` has all its parts, with KEY_SEPARATOR between them, and
     * only the last may match loosely. Sets the result's `inexact` if the best row's key is not
     * `key`. Several threads call this at once. */
    void (*find)(const struct Table *table, Slice key, struct LookupResult *result);

    /* All that follows is optional. */

    /* Makes the table's `index` from its `rows`, which are in a hash table under their keys. NULL
     * if memory ran out. */
    void *(*build)(const struct Table *table);
    /* Replaces `build` in a kind whose rows' keys are rules, of which the first that fits wins by
     * default. On failure it fills `error` and gives NULL; unless memory ran out, `*bad_row` is
     * then the position of the row at fault. */
    void *(*compile_rules)(const struct Table *table, size_t *bad_row, Error *error);
    void (*release)(void *index);
    /* Called for a batch of keys before `find` is called for each, to prefetch memory. */
    void (*prefetch)(struct LookupResult *result);

    /* Appends the bytes that are compared for `text`, in place of its normalised form. False if
     * `text` is no key of this kind. */
    bool (*spell_key)(Buffer *out, Slice text, KeyOrigin origin);
    size_t max_key_size; /* of a row's key; 0 for no limit */
    /* What follows "the key 'x' " in the message if `spell_key` or `max_key_size` refuses a key. */
    const char *bad_table_key, *bad_document_key;

    /* Replaces `find` in a compiled table, so it must find the same rows. SEARCH_NONE if neither
     * search does: the kind then cannot be compiled. */
    KeySearch compiled_search;
    /* The kind takes the FuzzySpec's settings and one keyColumn, and by default a tie is a miss. */
    bool is_fuzzy;
    /* The kind takes keys of type url. With `takes_hosts`, `spell_key` gets only the host of such a
     * key in a document, and of a page's link. */
    bool takes_urls, takes_hosts;
} IndexType;

/* The kinds that `match` can choose, the default first. The list ends with NULL. */
extern const IndexType *const match_kinds[];

extern const IndexType exact_index;

/* Whether the last part of each row's key is a rule, such as a regular expression. */
static inline bool lookup_has_rules(const LookupSpec *lookup) {
    return lookup->match->compile_rules != NULL;
}

static inline bool lookup_has_url_keys(const LookupSpec *lookup) {
    FOR_EACH (key, lookup->keys)
        if (key->type.value == KEY_URL)
            return true;
    return false;
}

/* Whether a key of the lookup may have to be resolved against the document's base URL. */
static inline bool lookup_resolves_urls(const LookupSpec *lookup) {
    return lookup_has_url_keys(lookup) || lookup->match->takes_hosts;
}

/* Finding the rows for keys in a table of any kind. */
#pragma once

#include "key/key.h"
#include "table/table.h"

/* Every kind that `match` can choose, the default first. To add one, name its IndexType here. */
#define MATCH_KINDS(X)                                                                             \
    X(exact_index)                                                                                 \
    X(fuzzy_index)                                                                                 \
    X(prefix_index)                                                                                \
    X(domain_index)                                                                                \
    X(cidr_index)                                                                                  \
    X(glob_index)                                                                                  \
    X(regex_index)                                                                                 \
    X(language_index)

#define DECLARE_INDEX_TYPE(name) extern const IndexType name;
MATCH_KINDS(DECLARE_INDEX_TYPE)

/* These kinds follow from other settings than `match`. */
extern const IndexType range_index, per_key_sql_index, compiled_index;

/* Makes the `index` of a per_key_sql_index, which borrows all but `error`. NULL on failure. */
void *per_key_sql_open(const Table *table, const Limits *limits, const Warnings *warnings,
                       Error *error);

/* Whether the database of a per_key_sql_index answers. It does not run sqlQuery. */
bool per_key_sql_check(const Table *table, Error *error);

/* The kind of the lookup's table, unless that is read from a compiled table. */
const IndexType *index_type_for(const LookupSpec *lookup);

/* Nothing past this many bytes of a key can match a row; SIZE_MAX if that is not known. */
size_t table_longest_key(const Table *table);

/* Unless its table is exact and has no tableFile, a stored row's values start with the row's
 * position in the table, and then each range's start and end. */
enum { VALUE_POSITION, VALUE_BOUNDS };

/* A row that fits a key. */
typedef struct {
    const Row *row;
    size_t distance;
    uint32_t position; /* in the table */
    size_t rank;       /* the lower, the better it fits; the distance, unless the kind changes it */
} RowMatch;

enum { MAX_AHEAD = 128 };

/* What a kind of table has worked out for the keys from the index `start` up to `end`. */
typedef struct {
    size_t start, end;
    Rows rows[MAX_AHEAD];
    size_t numbers[MAX_AHEAD];
    Buffer bytes;
    Error error;            /* if its code is not 0, the last of these keys has no answer */
    bool database_was_away; /* and that is the reason */
} LookAhead;

/* One thread's search for a batch of keys, and what the latest key found. Starts zeroed. */
typedef struct LookupResult {
    const Table *table;
    const Slices *keys, *shown; /* as the KeyBuilder has them */
    size_t next;                /* the index of the next key */
    bool is_patient; /* the caller sets this to wait for a free connection however long it takes */

    /* A hit fills one of these two: `rows` in an exact table, and `matches` in any other. */
    Rows rows;
    VECTOR(RowMatch) matches;
    bool inexact; /* the best match is not the key itself */
    bool failed;  /* memory ran out */
    Error error;  /* if its code is not 0, there is no answer */

    Arena copies; /* of rows that are not in memory; they last until lookup_result_start,
                   * unless the caller empties this */
    /* Scratch space for the IndexType. */
    HashCursor cursor;
    Rows peeked; /* what `cursor` last gave */
    LookAhead ahead;
    VECTOR(uint32_t) numbers;
    Slices values;
    size_t searcher; /* in a table of rules: which searcher this thread used last */
} LookupResult;

/* Begins a batch. `keys` and `shown` must not change until its last key has been looked up. */
void lookup_result_start(LookupResult *result, const Table *table, const Slices *keys,
                         const Slices *shown);
void lookup_result_free(LookupResult *result);

/* Applies onMultiple to `matches`, and sorts those that stay into the order of writing. */
void lookup_result_choose(LookupResult *result);

/* Finds a key that may end in KEY_EMPTY_PART. That fits only itself, in any kind of table. */
void lookup_result_find_empty(LookupResult *result, Slice key);

/* Looks up the next key. False on failure; `error` then has a place only if SQL failed. */
static inline bool lookup_result_find_next(LookupResult *result) {
    Slice key = result->keys->items[result->next++];
    result->rows.first = NULL;
    result->matches.count = 0;
    result->inexact = false;
    if (key.size && slice_end(key)[-1] == KEY_EMPTY_PART)
        lookup_result_find_empty(result, key);
    else if (key.size)
        result->table->type->find(result->table, key, result);
    if (result->matches.count > 1)
        lookup_result_choose(result);
    return result->failed ? FAIL_MEMORY(&result->error) : result->error.code == XMLENRICH_OK;
}

/* After lookup_result_find_next has failed: whether a later try may find the database back. */
static inline bool lookup_result_found_database_away(const LookupResult *result) {
    return !result->failed && result->ahead.database_was_away && result->next == result->ahead.end;
}

/* For an exact table: the rows of the next key, which stays the next. */
static inline Rows lookup_result_peek_exact(LookupResult *result) {
    while (result->cursor.at <= result->next)
        result->peeked = hash_cursor_next(&result->cursor);
    return result->keys->items[result->next].size ? result->peeked : (Rows){0};
}

static inline bool lookup_result_is_hit(const LookupResult *result) {
    return result->rows.first || result->matches.count;
}

/* Works on up to MAX_AHEAD keys together, so that they share a cost, such as the wait for memory.
 * Any key but the first may be empty. Returns how many it has done, which is at least one. */
typedef size_t LookAheadFunction(LookupResult *result, const Slice *keys, size_t count);

/* For an IndexType's `find`: the place of its key in `ahead`, after a call of `look_ahead` if that
 * has not yet had the key. */
static inline size_t lookup_result_look_ahead(LookupResult *result, LookAheadFunction *look_ahead) {
    size_t index = result->next - 1;
    if (index >= result->ahead.end) {
        size_t count = smaller(result->keys->count - index, MAX_AHEAD);
        result->ahead.start = index;
        result->ahead.end = index + look_ahead(result, result->keys->items + index, count);
    }
    return index - result->ahead.start;
}

/* For an IndexType's `find`: adds `rows`, which may be none, to `matches`. */
void lookup_result_add(LookupResult *result, const Table *table, Rows rows, size_t distance);
/* Adds a copy of the row that has these fields to `matches`. */
void lookup_result_add_packed(LookupResult *result, Slice fields);

/* From the texts of a key's parts to the bytes that are compared, for tables and for documents. */
#pragma once

#include "base/text.h"
#include "key/date_pattern.h"
#include "key/number.h"
#include "key/pattern.h"
#include "key/sort_key.h"

/* Stands between the parts of a composite key. No document can hold it. */
#define KEY_JOINT '\x02'

typedef enum { SIDE_TABLE, SIDE_DOCUMENT } Side;

/* A range of bytes in a text. */
typedef struct {
    size_t start, end;
} TextRange;

typedef VECTOR(TextRange) TextRanges;

typedef struct {
    const KeySpec *spec;
    URegularExpression *pattern;
    UNumberFormat *number;
    bool takes_xml_numbers; /* as well as those of `number` */
    DatePattern date;
    UCollator *collator;
    bool locates_matches; /* set by the keyer's owner, for a part that has a pattern and one node */

    Slices nodes;      /* the input: the text of each node, or of the one cell */
    Slices texts;      /* those that are not empty, or what the pattern picked from them */
    TextRanges ranges; /* if it locates matches: where each of `texts` stands in the node */
    size_t chosen;     /* which of `texts` goes into the key being made */
} KeyPart;

/* For one thread, as ICU's objects are. */
typedef struct {
    const LookupSpec *lookup;
    Side side;
    bool plain; /* one text part, no pattern, no folding, and trimmed */
    VECTOR(KeyPart) parts;
    size_t count;         /* how many of them a key is made from: in a table, not the ranges */
    size_t longest;       /* a key that is sure to be longer than this need not be made */
    bool format_1;        /* keys are spelt as in a table file of format 1 */
    bool locates_matches; /* set by the owner, if any part does */

    /* The keys made since they were last cleared. One that can match nothing is empty. */
    Slices keys;
    Slices shown;      /* each as it was written, for messages; parts have | between them */
    TextRanges ranges; /* if it locates matches: what each key covers; empty if nothing matched */
    const KeyPart *unreadable_part; /* of the first key that is unreadable; or NULL */
    Slice unreadable_text;
    bool awaits_end;   /* key_builder_make_bound has made a start, and not yet its end */
    Slice range_start; /* that start */
    Slice range_first; /* the first value that the start's text stands for */
    Arena made;
    Buffer scratch, units, typed;
} KeyBuilder;

/* An empty key points at one of these if its text does not parse as its type, or holds an entity
 * whose text is unknown. */
extern const char unreadable_key[], unknown_key[];

/* Close `key_builder`, which starts zeroed, even if this fails. */
bool key_builder_open(KeyBuilder *key_builder, const LookupSpec *lookup, Side side, Error *error);
void key_builder_close(KeyBuilder *key_builder);

static inline void key_builder_clear(KeyBuilder *key_builder) {
    key_builder->keys.count = key_builder->shown.count = key_builder->ranges.count = 0;
    key_builder->unreadable_part = NULL;
    key_builder->units.failed = key_builder->awaits_end = false;
    if (key_builder->made.blocks)
        arena_empty(&key_builder->made);
}

/* Adds a key for each combination of the parts' `nodes`, which the caller has filled. */
bool key_builder_add_nodes(KeyBuilder *key_builder, Error *error);

/* Fills `error` with why the first unreadable key is so. It has no place. */
void key_builder_explain_unreadable(const KeyBuilder *key_builder, Error *error);

__attribute__((noinline)) bool key_builder_add_any(KeyBuilder *key_builder, const Slice *texts,
                                                   Error *error);

static inline size_t key_trimmed_size(Slice text) {
    bool ascii_ends = (signed char)text.data[0] > ' ' && (signed char)slice_end(text)[-1] > ' ';
    return ascii_ends ? text.size : text_trim_invisible(text).size;
}

/* Whether `text` is short, needs no trimming, and is surely in NFC, which changes nothing below
 * U+0300. It has no control character either, so it holds no unknown text. */
static inline bool key_is_ready(Slice text) {
    enum { SHORT = 128 };
    if (text.size == 0 || text.size > SHORT || key_trimmed_size(text) != text.size)
        return false;
    size_t at = 0;
    /* Printable ASCII goes eight bytes at a time: only a byte below the space borrows. */
    for (uint64_t eight; text.size - at >= sizeof eight; at += sizeof eight) {
        memcpy(&eight, text.data + at, sizeof eight);
        if ((eight | (eight - 0x2020202020202020)) & 0x8080808080808080)
            break;
    }
    while (at < text.size && (unsigned char)(text.data[at] - ' ') < 0xCC - ' ')
        at++;
    return at == text.size;
}

/* Adds at least one key, and more under a pattern. They may point into `texts`, one for each part.
 * On the table's side, a part that does not parse as its type fails; on the document's, a number
 * that reads two ways. Errors have no place. */
static inline bool key_builder_add(KeyBuilder *key_builder, const Slice *texts, Error *error) {
    if (!key_builder->plain || !key_is_ready(texts[0]))
        return key_builder_add_any(key_builder, texts, error);
    return (VECTOR_ADD(key_builder->keys, texts[0]) &&
            (key_builder->side == SIDE_TABLE || VECTOR_ADD(key_builder->shown, texts[0]))) ||
           FAIL_MEMORY(error);
}

/* Makes the start of a row's range and, at the next call, its end. A bound is empty if it is
 * unlimited, and lasts as the keys do. Errors have no place. */
bool key_builder_make_bound(KeyBuilder *key_builder, size_t range, Slice text, Slice *bound,
                            Error *error);

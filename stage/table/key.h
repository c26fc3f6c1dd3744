/* From the texts of a key's parts to the bytes that are compared, for tables and for documents. */
#pragma once

#include "base/text.h"
#include "table/date.h"
#include "table/number.h"
#include "table/order.h"
#include "table/pattern.h"

/* Stands between the parts of a composite key. No document can hold it. */
#define KEY_JOINT '\x02'

typedef enum { SIDE_TABLE, SIDE_DOCUMENT } Side;

typedef struct {
    const KeySpec *spec;
    URegularExpression *pattern;
    UNumberFormat *number;
    DatePattern date;
    UCollator *collator;
    Slices texts;  /* what the pattern picked, or else the whole */
    size_t chosen; /* which of them goes into the key being made */
} KeyPart;

/* For one thread, as ICU's objects are. */
typedef struct {
    const LookupSpec *lookup;
    Side side;
    bool plain; /* one text part, no pattern, no folding, and trimmed */
    VECTOR(KeyPart) parts;
    size_t count;   /* how many of them a key is made from: in a table, not the ranges */
    size_t longest; /* a key that is sure to be longer than this need not be made */

    /* The keys made since they were last cleared. One that can match nothing is empty. */
    Slices keys;
    Slices shown; /* each as it was written, for messages; parts have | between them */
    Arena made;
    Buffer scratch, units, typed;
} Keyer;

/* Close `keyer`, which starts zeroed, even if this fails. */
bool keyer_open(Keyer *keyer, const LookupSpec *lookup, Side side, Error *error);
void keyer_close(Keyer *keyer);

static inline void keyer_clear(Keyer *keyer) {
    keyer->keys.count = keyer->shown.count = 0;
    keyer->units.failed = false;
    if (keyer->made.blocks)
        arena_empty(&keyer->made);
}

__attribute__((noinline)) bool keyer_add_any(Keyer *keyer, const Slice *texts, Error *error);

/* Whether `text` is short, needs no trimming, and is surely in NFC, which changes nothing below
 * U+0300. It has no control character either, so it holds no unknown text. */
static inline bool key_is_ready(Slice text) {
    enum { SHORT = 128 };
    if (text.size == 0 || text.size > SHORT || text_trim(text).size != text.size)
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
 * On the table's side, a part that does not parse as its type fails. Errors have no place. */
static inline bool keyer_add(Keyer *keyer, const Slice *texts, Error *error) {
    if (!keyer->plain || !key_is_ready(texts[0]))
        return keyer_add_any(keyer, texts, error);
    return (VECTOR_ADD(keyer->keys, texts[0]) &&
            (keyer->side == SIDE_TABLE || VECTOR_ADD(keyer->shown, texts[0]))) ||
           FAIL_MEMORY(error);
}

/* Makes the start or the end of a row's range, which is empty if it is unlimited. It lasts as the
 * keys do. Errors have no place. */
bool keyer_make_bound(Keyer *keyer, size_t range, Slice text, Slice *bound, Error *error);

/* The words by which totals and notes are known. Each `cell` here is trimmed. */
#pragma once

#include "source/csv/cells.h"

typedef enum {
    TOTAL_NONE,
    TOTAL_IN_PHRASE, /* "Total for Oslo", "Oslo Total" or "Total Recall" */
    TOTAL_WORD,      /* "Total" or "Sum", which may be a key too */
    TOTAL_SURE       /* "Grand total" or "Total:" */
} TotalWording;

TotalWording wording_of_total(Slice cell);

/* Whether it starts with a word such as "Source" or "Exported". */
bool wording_starts_note(Slice cell);

/* Whether it can only be a note: "Source: ...", "(3 rows)", a code fence and the like. */
bool wording_is_note(Slice cell);

/* Whether it is a word such as END or <EOF>, with which some programs close a file. */
bool wording_is_end_mark(Slice cell);

/* A Bloom filter of how those words start, which spares most rows the search. */
typedef struct {
    bool has[4096];
} WordStarts;

void word_starts_init(WordStarts *starts);

/* `text` has at least three bytes. */
static inline size_t word_start_hash(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    return (bytes[0] & 31U) << 7 ^ (bytes[1] & 31U) << 4 ^ (bytes[2] & 31U);
}

/* False if the cell neither starts with the word of a total or a note nor ends with "total". */
static inline bool word_starts_may_match(const WordStarts *starts, Slice cell) {
    return cell.size >= 3 && (starts->has[word_start_hash(cell.data)] ||
                              (slice_end(cell)[-1] == 'l' && slice_end(cell)[-2] == 'a'));
}

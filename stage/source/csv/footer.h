/* Keeping totals, notes and repeated headers from becoming rows.
 *
 * A row that is a note only if it ends the table is held back, and sent on if a plain row follows.
 * Whatever is skipped gets a warning. */
#pragma once

#include "source/csv/cells.h"
#include "source/csv/splitter.h"

/* A Bloom filter of how the words for totals and notes start, which spares most rows the search. */
typedef struct {
    bool has[4096];
} WordStarts;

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

/* Where the rows that are kept go. `take` fills the SourceRead's Error if it fails. */
typedef struct {
    bool (*take)(void *context, const CsvRow *row, bool may_be_note);
    void *context;
} CsvRowSink;

/* What the table's first rows have in common. */
typedef struct {
    size_t count;
    size_t numeric_keys;  /* rows whose first cell is a number */
    size_t max_key_words; /* in a first cell */
    size_t after_blank;   /* rows that follow a blank row */
    size_t spaced;        /* rows with a space after each separator */
    size_t alone;         /* rows with one filled cell */
    size_t colon_keys;    /* rows whose first cell ends with a colon */
    uint64_t ever_empty;  /* bit i is set if some row leaves column i empty */
    size_t summed;        /* the column that is added up, or 0 */
    double sum, subtotal;
    size_t subtotal_count; /* of the rows in `subtotal` */
    double last_amount;
    bool is_serial; /* each amount has been one more than the last, as row numbers are */
} RowProfile;

enum { PROFILED_ROWS = 500, MAX_HELD_ROWS = 50 };

typedef struct {
    const SourceRead *read;
    const char *file;
    CsvRowSink sink;
    bool is_off;       /* the setting `comment` is none, so every row is kept */
    bool lacks_amount; /* the caller sets this if the row that it gives has an uncomputed formula */
    Header header;     /* a copy, whose strings are in `labels` */
    size_t width;      /* of its labelled columns */
    Arena labels;
    WordStarts starts;
    RowProfile profile;
    bool after_total;  /* no plain row has come since a total or a note was skipped */
    bool has_totals;   /* a total or a note has been skipped among the rows */
    char last_key[64]; /* the start of the latest plain row's first cell */
    CsvRow held[MAX_HELD_ROWS];
    size_t held_count;
    Arena held_cells;
    size_t skipped, last_skipped_line;
    size_t kept_total_line; /* of the latest row, if it was kept though named like a total; or 0 */
} Footer;

/* `file` is the name for warnings. */
void footer_init(Footer *footer, const SourceRead *read, const char *file, CsvRowSink sink);
void footer_free(Footer *footer);

/* False if memory ran out. */
bool footer_take_header(Footer *footer, const Header *header);

/* Whether the row is so plainly a row that it need not be given to footer_take_row. */
static inline bool footer_is_plain_row(const Footer *footer, const CsvRow *row, bool after_blank) {
    if (footer->profile.count < PROFILED_ROWS || footer->held_count || footer->after_total ||
        after_blank)
        return footer->is_off;
    Slice first = row->cells[0];
    if (first.size == 0 || (unsigned char)*first.data <= '#' ||
        word_starts_may_match(&footer->starts, first) ||
        slice_equal(first, footer->header.labels[0]))
        return false;
    if (footer->width == 1)
        return *first.data != '`' && !memchr(first.data, ' ', first.size);
    /* A note has one filled cell, or is a sentence with a space after each separator. */
    for (size_t i = 1; i < row->count; i++)
        if (row->cells[i].size)
            return *row->cells[i].data != ' ';
    return false;
}

/* Sends `row` to the sink, holds it back or skips it. `row` must have a filled cell. */
__attribute__((noinline)) bool footer_take_row(Footer *footer, const CsvRow *row, bool after_blank);

/* Skips the rows that are still held at the end of the table. */
void footer_finish(Footer *footer);

/* Warns of a line that was skipped because it seems to be a comment. */
void footer_warn_of_comment(Footer *footer, size_t line, Slice text);

/* What all sources of rows share. A source sends its header and then each row to a RowSink. */
#pragma once

#include "base/arena.h"
#include "config/source_type.h"

/* What a source knows of a row. */
typedef enum {
    ROW_SUITS_XML = 1,  /* XML can hold all the row's characters */
    ROW_MAY_BE_NOTE = 2 /* looks like a comment, a total or a note rather than data */
} RowTrait;

/* Where a row came from. `row` counts from 1 in a source that has no lines, and is otherwise 0. */
typedef struct {
    Place place;
    size_t row;
    unsigned traits; /* a set of RowTrait */
} RowPlace;

/* Whether a column's cells are text, or numbers and dates that the source stores as such. Those are
 * sent in XML's form, so no locale or date format applies to them. */
typedef enum { TYPING_TEXT, TYPING_TYPED, TYPING_MIXED } ColumnTyping;

static inline ColumnTyping column_typing(bool has_text, bool has_typed) {
    if (!has_typed)
        return TYPING_TEXT;
    return has_text ? TYPING_MIXED : TYPING_TYPED;
}

typedef struct {
    const Slice *labels; /* UTF-8, trimmed; an empty one marks a column that has no label */
    size_t count;        /* at least 1 */
    bool numbered;       /* the source has no labels of its own: they are column1, column2, ... */
    Place place;
    const char *advice; /* for the end of a "no such column" message, such as "; ..."; or "" */
    const ColumnTyping *typings; /* one for each column, or NULL if all are text */
} Header;

/* On failure, each callback fills the SourceRead's Error and returns false. Arguments are borrowed
 * for the call, except the file names in places, which last as long as the loaded table. */
typedef struct {
    bool (*header)(void *context, const Header *header);
    /* There are as many cells as labels. Each is valid UTF-8 and not trimmed; SQL's NULL is empty.
     * Unless empty, a cell lies in a Buffer or an Arena, so reading just past its end is safe. */
    bool (*row)(void *context, const Slice *cells, const RowPlace *place);
    void *context;
} RowSink;

/* How many bytes of its files a source has read. */
typedef struct {
    size_t done;
} Meter;

/* What the lookups do with a column, from least to most. */
typedef enum {
    COLUMN_UNUSED,
    COLUMN_WRITTEN,
    COLUMN_COMPARED /* as a key, a bound, or in a `where` */
} ColumnUse;

/* Lets a source whose cell has no valid value ask, after the header, whether that matters. */
typedef struct {
    ColumnUse (*of)(const void *context, size_t column); /* if NULL, no column is used */
    const void *context;
} ColumnUses;

/* What a source needs to read its rows once: the settings, and where rows and messages go. */
typedef struct SourceRead {
    const SourceSpec *spec;
    const Limits *limits;
    const Warnings *warnings;
    RowSink sink;
    Error *error;
    Meter *meter; /* may be NULL */
    ColumnUses uses;
    Arena *names; /* for places' file names that a source makes up; if NULL, it makes up none */
} SourceRead;

/* Every source that a configuration can choose. To add one, name its SourceType here. */
#define SOURCE_TYPES(X)                                                                            \
    X(csv_file_source)                                                                             \
    X(multi_file_source)                                                                           \
    X(inline_rows_source)                                                                          \
    X(xml_source)                                                                                  \
    X(odbc_source)

#define DECLARE_SOURCE_TYPE(name) extern const SourceType name;
SOURCE_TYPES(DECLARE_SOURCE_TYPE)

/* The settings of inline_rows_source: CSV text that stands in the configuration itself. */
typedef struct {
    Setting rows;
} InlineRows;

/* True only if every row was delivered. */
static inline bool source_read(const SourceRead *read) {
    return read->spec->type->read_rows(read);
}

static inline bool source_is_csv(const SourceSpec *spec) {
    return spec->type && spec->type->is_csv;
}

/* The paths of the files that a source reads; NULL past the last. */
const char *source_file(const SourceSpec *spec, size_t index);

/* Sets `*same` to whether two sources give the same rows. False if memory ran out. */
bool sources_compare(const SourceSpec *one, const SourceSpec *other, bool *same);

/* For a SourceType's `describe`: gives `list` back, or frees it and gives NULL if it does not have
 * `count` items. Jansson refuses to append NULL, so a short list shows that something failed. */
json_t *json_list_of_size(json_t *list, size_t count);

/* A Spool reports its failure as one of output. This makes it one of the table `file`, and leaves
 * any other error as it is. Returns false. */
bool fail_as_table(Error *error, const char *file);

/* Rows that name their own cells, as JSON objects and XML elements do. Any row may bring a new
 * column, so the header is known only after the last. The rows wait in a Spool until then, which
 * keeps them out of memory and lets the source be a pipe.
 *
 * Every function that returns bool or a pointer has filled the read's Error when it fails. */
#pragma once

#include "io/spool.h"
#include "source/source.h"

/* What stands between the values of a list that is put in one cell. */
#define LIST_SEPARATOR ';'

/* A source may leave a column out of the table, and mark one that it must no longer leave out. */
typedef enum { COLUMN_SHOWN, COLUMN_HIDDEN, COLUMN_KEPT } ColumnVisibility;

typedef struct GatheredColumn {
    Slice label;
    ColumnVisibility visibility;
    bool has_text, has_typed;         /* a source that has typed cells sets these */
    Buffer cell;                      /* in the current row */
    size_t items, separators;         /* how many of each the list in `cell` has so far */
    size_t index;                     /* in `columns` */
    size_t latest_row;                /* the number of the last row that named this column */
    struct GatheredColumn *successor; /* the column that was named after this one last time */
} GatheredColumn;

/* Set `read` and zero the rest. */
typedef struct {
    const SourceRead *read;
    Place place;                             /* of the current row; the source sets it */
    VECTOR(GatheredColumn *) columns, named; /* all, and those that the current row has named */
    GatheredColumn *latest;                  /* the column that was named last */
    json_t *indexes;                         /* from labels to indexes in `columns` */
    Arena arena;
    size_t count;    /* of the rows that have ended */
    size_t filled;   /* how many cells of those are not empty */
    size_t row_size; /* of the current row's cells */
    Buffer record;
    Spool spool;
} GatheredRows;

/* Fails on a label that is too long or holds a NUL. */
bool gathered_rows_check_label(const GatheredRows *rows, Slice label);

/* The column with this label, which is added if it is new. It lasts as long as `rows`. */
GatheredColumn *gathered_rows_column(GatheredRows *rows, Slice label);

/* Appends to the current row's cell in `column`. */
bool gathered_rows_append(GatheredRows *rows, GatheredColumn *column, Slice text);

/* Adds an item to the list in the current row's cell, at `*position` (from 0) or at the first free
 * place after that, which `*position` becomes. Empty items at the list's end are left out. */
bool gathered_rows_add_item(GatheredRows *rows, GatheredColumn *column, Slice text,
                            size_t *position);

bool gathered_rows_end_row(GatheredRows *rows);

/* Gives the column another label, unless a column has that already. Call it after the last row. */
bool gathered_rows_relabel(GatheredRows *rows, GatheredColumn *column, Slice label);

/* Sends `header`, with the columns as its labels, and then the rows. There must be a column. */
bool gathered_rows_send(GatheredRows *rows, Header header);

void gathered_rows_free(GatheredRows *rows);

/* Turns the events of a JSON text of a known shape into rows. */
#pragma once

#include "source/gathered_rows.h"
#include "source/json/json_shape.h"

/* A list inside a row, which becomes one cell. It is written in both forms until its end. */
typedef struct {
    bool is_open;
    bool is_nested;   /* it holds an object or a list, and so keeps its JSON form */
    bool needs_comma; /* before the next item or name in `json` */
    size_t depth;
    Buffer joined, json;
} ListCell;

typedef struct {
    JsonParser parser;
    JsonShape shape;
    GatheredRows rows;
    bool in_table;           /* the events are inside the list or the dictionary of rows */
    size_t row_depth;        /* that of a row's first event */
    JsonEventKind row_kind;  /* the first event of the latest row; EVENT_NULL before any */
    Buffer label;            /* of the next value */
    VECTOR(size_t) prefixes; /* for each open object in the row, the size of its labels' start */
    size_t position;         /* in a row that is a list, how many items have started */
    bool in_header;          /* the row is a list that may hold the labels */
    Slices labels;           /* from that list */
    ListCell list;
} JsonRows;

/* `rows` must not move. Feed the text to its `parser`. */
void json_rows_init(JsonRows *rows, const SourceRead *read, Place start, JsonShape shape);

/* Sends the header and the rows, once all the text has been fed. */
bool json_rows_send(JsonRows *rows);

void json_rows_free(JsonRows *rows);

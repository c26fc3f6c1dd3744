/* The table of the peers in C: libcsv, and one uthash node a row. */
#pragma once

#include <csv.h>
#include <string.h>
#include <uthash.h>

typedef struct {
    char *cells[3];
    UT_hash_handle hh;
} Row;

static Row *table, *row;
static size_t column;

static void take_cell(void *text, size_t size, void *unused) {
    (void)unused;
    if (!row && !(row = (Row *)calloc(1, sizeof *row)))
        abort();
    if (column < 3)
        row->cells[column] = strndup(size ? (char *)text : "", size);
    column++;
}

static void end_row(int byte, void *unused) {
    (void)byte, (void)unused;
    HASH_ADD_KEYPTR(hh, table, row->cells[0], strlen(row->cells[0]), row);
    row = NULL;
    column = 0;
}

static void load(FILE *file) {
    static char block[1 << 16];
    struct csv_parser parser;
    csv_init(&parser, 0);
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        csv_parse(&parser, block, size, take_cell, end_row, NULL);
    csv_fini(&parser, take_cell, end_row, NULL);
}

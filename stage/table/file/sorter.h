/* Sorting more rows than fit in memory by the hashes of their keys. The hash's top bits choose a
 * row's partition, which is a scratch file; each partition is then sorted in memory. */
#pragma once

#include "table/row.h"

#include <stdio.h>

enum { PARTITION_BITS = 8, PARTITIONS = 1 << PARTITION_BITS };

typedef struct {
    uint64_t hash;
    Slice row; /* as row_pack makes it; lies in a Buffer, so copy_with_slack may read it */
} SortedRow;

typedef struct {
    const char *folder; /* borrowed */
    FILE *partitions[PARTITIONS];
    Buffer loaded;          /* the bytes of the partition that was loaded last */
    VECTOR(SortedRow) rows; /* point into `loaded` */
} RowSorter;

void sorter_init(RowSorter *sorter, const char *folder);
void sorter_free(RowSorter *sorter);

/* sorter_add and sorter_load return 0 or an errno. */
int sorter_add(RowSorter *sorter, uint64_t hash, Slice row, const RowPlace *place);

/* Fills `sorter->rows` with one partition, and closes its file. Rows that have one key come
 * together, in the order in which they were added. */
int sorter_load(RowSorter *sorter, size_t partition);

static inline Slice sorted_row_key(const SortedRow *row) {
    return field_at(row->row.data);
}

RowPlace sorted_row_place(const SortedRow *row);

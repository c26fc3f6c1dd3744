/* Sorting more rows than fit in memory by the hashes of their keys. They are spread over scratch
 * files by the hash's first bits, and each such partition is then sorted in memory. */
#pragma once

#include "base/buffer.h"
#include "source/source.h"

#include <stdio.h>

enum { PARTITION_BITS = 8, PARTITIONS = 1 << PARTITION_BITS };

typedef struct {
    uint64_t hash;
    Slice row; /* packed; it has slack */
} SortedRow;

typedef struct {
    const char *folder; /* borrowed */
    FILE *partitions[PARTITIONS];
    Buffer loaded;
    VECTOR(SortedRow) rows; /* of the partition that was loaded last */
} RowSorter;

void sorter_init(RowSorter *sorter, const char *folder);
void sorter_free(RowSorter *sorter);

/* These return 0 or an errno. */
int sorter_add(RowSorter *sorter, uint64_t hash, Slice row, const RowPlace *place);

/* Fills `rows` with one partition, and frees its file. Rows that have one key come together, in the
 * order in which they were added. */
int sorter_load(RowSorter *sorter, size_t partition);

RowPlace sorted_row_place(const SortedRow *row);

/* Writing a compiled table of format 2 from rows that are sorted by their hashes. */
#pragma once

#include "base/digest.h"
#include "table/file/format.h"
#include "table/file/sorter.h"

/* What must be known of all the rows before the first is written. */
typedef struct {
    Hasher *hasher;
    uint64_t count;
    uint64_t weight; /* the sum of the rows' sizes, each clamped; sets the number of buckets */
} RowSummary;

/* False if memory ran out. */
bool row_summary_init(RowSummary *summary);
void row_summary_add(RowSummary *summary, Slice row);
void row_summary_free(RowSummary *summary);

typedef struct {
    int descriptor; /* borrowed */
    int status;     /* 0, or the first failure's errno; nothing is written after one */
    Digest digest;
    uint64_t bucket_count;
    uint64_t bucket; /* the number of the bucket being filled */
    Buffer bucket_bytes;
    BucketEntry directory[BUCKETS_PER_BLOCK]; /* the directory's block that covers `bucket` */
    Buffer pending;                           /* blocks that wait to be written */
    uint64_t pending_offset;                  /* where `pending` goes in the file */
} TableWriter;

void table_writer_init(TableWriter *writer, int descriptor, RowSummary *summary);
void table_writer_free(TableWriter *writer);

/* Adds all the rows of one key. Hashes must not fall from one call to the next. */
void table_writer_add_key(TableWriter *writer, const SortedRow *rows, size_t count);

/* Completes the file and syncs it. Returns the writer's status. */
int table_writer_finish(TableWriter *writer, Slice manifest);

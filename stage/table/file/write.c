#include "table/file/write.h"

#include <errno.h>
#include <unistd.h>

enum {
    BUCKET_SIZE = 1024,     /* a limit on the average bucket, in bytes */
    ROWS_PER_BUCKET = 16,   /* also on average; more would crowd the bucket's filter */
    MAX_INLINE_SIZE = 2048, /* a key with more bytes of rows gets overflow blocks */
    WRITE_SIZE = 1 << 18
};

bool row_summary_init(RowSummary *summary) {
    *summary = (RowSummary){.hasher = hasher_new()};
    return summary->hasher != NULL;
}

void row_summary_add(RowSummary *summary, Slice row) {
    hasher_add(summary->hasher, row);
    summary->count++;
    summary->weight += smaller(larger(row.size, BUCKET_SIZE / ROWS_PER_BUCKET), BUCKET_SIZE);
}

void row_summary_free(RowSummary *summary) {
    hasher_free(summary->hasher);
}

void table_writer_init(TableWriter *writer, int descriptor, RowSummary *summary) {
    uint64_t bucket_count = summary->weight / BUCKET_SIZE + 1;
    uint64_t counts[] = {htole64(summary->count), htole64(bucket_count)};
    hasher_add(summary->hasher, (Slice){(const char *)counts, sizeof counts});
    *writer = (TableWriter){.descriptor = descriptor,
                            .digest = hasher_finish(summary->hasher),
                            .bucket_count = bucket_count,
                            .pending_offset =
                                format_directory_offset(format_directory_blocks(bucket_count))};
}

void table_writer_free(TableWriter *writer) {
    buffer_free(&writer->bucket_bytes);
    buffer_free(&writer->pending);
}

static void write_at(TableWriter *writer, Slice bytes, uint64_t offset) {
    for (size_t done = 0; !writer->status && done < bytes.size;) {
        ssize_t count = pwrite(writer->descriptor, bytes.data + done, bytes.size - done,
                               (off_t)(offset + done));
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            writer->status = errno;
    }
}

/* Writes a block of the header or the directory, whose offsets are fixed, and its checksum. */
static void write_block_at(TableWriter *writer, Slice block, uint64_t offset) {
    char bytes[DIRECTORY_BLOCK_SIZE + CHECKSUM_SIZE];
    uint64_t checksum = format_checksum(block, writer->digest.low, offset);
    memcpy(mempcpy(bytes, block.data, block.size), &checksum, CHECKSUM_SIZE);
    write_at(writer, (Slice){bytes, block.size + CHECKSUM_SIZE}, offset);
}

static void write_pending(TableWriter *writer) {
    if (writer->pending.failed || writer->bucket_bytes.failed)
        writer->status = ENOMEM;
    write_at(writer, buffer_slice(&writer->pending), writer->pending_offset);
    writer->pending_offset += writer->pending.size;
    writer->pending.size = 0;
}

static uint64_t end_offset(const TableWriter *writer) {
    return writer->pending_offset + writer->pending.size;
}

/* Adds the checksum of the block that starts at `offset` and ends `pending`. Returns its size. */
static uint64_t end_block(TableWriter *writer, uint64_t offset) {
    Slice block = slice_from(buffer_slice(&writer->pending), offset - writer->pending_offset);
    if (block.size == 0)
        return 0;
    uint64_t checksum = format_checksum(block, writer->digest.low, offset);
    buffer_add(&writer->pending, (Slice){(const char *)&checksum, CHECKSUM_SIZE});
    if (writer->pending.size >= WRITE_SIZE)
        write_pending(writer);
    return block.size;
}

static void end_bucket(TableWriter *writer) {
    BucketEntry *entry = &writer->directory[writer->bucket % BUCKETS_PER_BLOCK];
    uint64_t offset = end_offset(writer), block = writer->bucket / BUCKETS_PER_BLOCK;
    buffer_add(&writer->pending, buffer_slice(&writer->bucket_bytes));
    writer->bucket_bytes.size = 0;
    uint64_t size = end_block(writer, offset);
    if (size > UINT32_MAX)
        writer->status = EFBIG;
    entry->offset = htole64(offset);
    entry->size = htole32((uint32_t)size);
    writer->bucket++;
    if (writer->bucket % BUCKETS_PER_BLOCK && writer->bucket < writer->bucket_count)
        return;
    write_block_at(writer, (Slice){(const char *)writer->directory, sizeof writer->directory},
                   format_directory_offset(block));
    memset(writer->directory, 0, sizeof writer->directory);
}

/* Appends each row as one field. */
static void add_rows(Buffer *out, const SortedRow *rows, size_t count) {
    for (size_t i = 0; i < count; i++)
        row_pack(out, rows[i].row, NULL, 0);
}

static void add_overflow(TableWriter *writer, const SortedRow *rows, size_t count) {
    size_t starts[OVERFLOW_PARTS + 1] = {0, 1, larger(count - 1, 1), count};
    OverflowEntry entry = {.hash = htole64(rows->hash), .offset = htole64(end_offset(writer))};
    for (size_t part = 0; part < OVERFLOW_PARTS; part++) {
        uint64_t offset = end_offset(writer);
        add_rows(&writer->pending, rows + starts[part], starts[part + 1] - starts[part]);
        entry.sizes[part] = htole64(end_block(writer, offset));
    }
    buffer_add_byte(&writer->bucket_bytes, 0);
    buffer_add(&writer->bucket_bytes, (Slice){(const char *)&entry, sizeof entry});
}

void table_writer_add_key(TableWriter *writer, const SortedRow *rows, size_t count) {
    while (writer->bucket < format_bucket_of(rows->hash, writer->bucket_count))
        end_bucket(writer);
    BucketEntry *entry = &writer->directory[writer->bucket % BUCKETS_PER_BLOCK];
    for (size_t word = 0; word < FILTER_WORDS; word++)
        entry->filter[word] |= format_filter_bit(rows->hash, word);
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += rows[i].row.size;
    if (size > MAX_INLINE_SIZE)
        add_overflow(writer, rows, count);
    else
        add_rows(&writer->bucket_bytes, rows, count);
}

int table_writer_finish(TableWriter *writer, Slice manifest) {
    while (writer->bucket < writer->bucket_count)
        end_bucket(writer);
    uint64_t offset = end_offset(writer);
    buffer_add(&writer->pending, manifest);
    end_block(writer, offset);
    write_pending(writer);
    FormatHeader header = {.version = htole32(FORMAT_VERSION),
                           .digest_low = htole64(writer->digest.low),
                           .digest_high = htole64(writer->digest.high),
                           .bucket_count = htole64(writer->bucket_count),
                           .manifest_offset = htole64(offset),
                           .manifest_size = htole64(manifest.size)};
    memcpy(header.magic, FORMAT_MAGIC, sizeof header.magic);
    write_block_at(writer, (Slice){(const char *)&header, sizeof header}, 0);
    if (!writer->status && fsync(writer->descriptor) != 0)
        writer->status = errno;
    return writer->status;
}

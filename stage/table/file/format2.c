#include "table/file/format2.h"

#include "table/file/format.h"

#include <errno.h>

/* The directory takes about 2 bytes a row. */
enum { DIRECTORY_CACHE_SIZE = 64 << 20, BUCKET_CACHE_SIZE = 32 << 20 };

static int read_checked(const Format2File *file, uint64_t offset, uint64_t size,
                        FileBlock **block) {
    *block = NULL;
    if (offset > file->size || size > file->size - offset)
        return COMPILED_FILE_DAMAGED;
    int status = file_block_read(file->descriptor, size + CHECKSUM_SIZE, offset, block);
    if (status)
        return status;
    (*block)->size = size;
    uint64_t checksum = format_checksum(file_block_slice(*block), file->digest.low, offset);
    if (memcmp(&checksum, (*block)->bytes + size, CHECKSUM_SIZE) == 0)
        return 0;
    file_block_release(*block);
    *block = NULL;
    return COMPILED_FILE_DAMAGED;
}

static int read_header(Format2File *file, FormatHeader *header, uint32_t *version) {
    struct {
        FormatHeader header;
        uint64_t checksum;
    } block = {0};
    size_t size = smaller(file->size, sizeof block);
    int status = read_exactly(file->descriptor, &block, size, 0);
    if (status)
        return status;
    *header = block.header;
    if (memcmp(header->magic, FORMAT_MAGIC, smaller(size, sizeof header->magic)) != 0)
        return COMPILED_FILE_FOREIGN;
    *version = le32toh(header->version);
    if (*version > FORMAT_VERSION)
        return COMPILED_FILE_TOO_NEW;
    file->digest = (Digest){le64toh(header->digest_low), le64toh(header->digest_high)};
    file->bucket_count = le64toh(header->bucket_count);
    Slice bytes = {(const char *)header, sizeof *header};
    uint64_t end = le64toh(header->manifest_offset) + le64toh(header->manifest_size);
    bool is_whole = block.checksum == format_checksum(bytes, file->digest.low, 0) &&
                    *version == FORMAT_VERSION && end + CHECKSUM_SIZE == file->size;
    return is_whole ? 0 : COMPILED_FILE_DAMAGED;
}

int format2_open(Format2File *file, int descriptor, uint64_t size, uint32_t *version,
                 FileBlock **manifest) {
    *file = (Format2File){.descriptor = descriptor, .size = size};
    FormatHeader header;
    int status = read_header(file, &header, version);
    if (status)
        return status;
    if (!block_cache_init(&file->directory, format_directory_blocks(file->bucket_count),
                          DIRECTORY_CACHE_SIZE) ||
        !block_cache_init(&file->buckets, file->bucket_count, BUCKET_CACHE_SIZE))
        return ENOMEM;
    return read_checked(file, le64toh(header.manifest_offset), le64toh(header.manifest_size),
                        manifest);
}

void format2_close(Format2File *file) {
    block_cache_free(&file->directory);
    block_cache_free(&file->buckets);
}

static int read_cached(const Format2File *file, BlockCache *cache, uint64_t number, uint64_t offset,
                       uint64_t size, FileBlock **block) {
    *block = block_cache_find(cache, number);
    if (*block)
        return 0;
    int status = read_checked(file, offset, size, block);
    if (!status)
        block_cache_offer(cache, number, *block);
    return status;
}

static int read_bucket_entry(Format2File *file, uint64_t bucket, BucketEntry *entry) {
    uint64_t number = bucket / BUCKETS_PER_BLOCK;
    FileBlock *block;
    int status = read_cached(file, &file->directory, number, format_directory_offset(number),
                             DIRECTORY_BLOCK_SIZE, &block);
    if (status)
        return status;
    memcpy(entry, block->bytes + bucket % BUCKETS_PER_BLOCK * sizeof *entry, sizeof *entry);
    file_block_release(block);
    return 0;
}

static int search_overflow_block(const Format2File *file, uint64_t offset, uint64_t size,
                                 const RowSearch *search) {
    FileBlock *block;
    int status = read_checked(file, offset, size, &block);
    if (status)
        return status;
    for (Slice rest = file_block_slice(block), row; !status && rest.size;)
        if (!stored_take_field(&rest, &row) || !row_search_offer(search, row))
            status = COMPILED_FILE_DAMAGED;
    file_block_release(block);
    return status;
}

/* Under onMultiple fail, compiling has checked that a key's rows are alike, so the last serves. */
static int search_overflow(const Format2File *file, const OverflowEntry *entry,
                           const RowSearch *search) {
    size_t policy = search->table->lookup->on_multiple.value;
    bool has_last = entry->sizes[OVERFLOW_LAST] != 0;
    OverflowPart chosen = policy != MULTIPLE_FIRST && has_last ? OVERFLOW_LAST : OVERFLOW_FIRST;
    uint64_t offset = le64toh(entry->offset);
    int status = 0;
    for (OverflowPart part = 0; !status && part != OVERFLOW_PARTS; part++) {
        uint64_t size = le64toh(entry->sizes[part]);
        if (size == 0)
            continue;
        if (policy == MULTIPLE_ALL || part == chosen)
            status = search_overflow_block(file, offset, size, search);
        offset += size + CHECKSUM_SIZE;
    }
    return status;
}

/* A bucket is a run of fields. Each is a row, or is empty and followed by an OverflowEntry. */
static int search_bucket(const Format2File *file, Slice rest, const RowSearch *search) {
    int status = 0;
    while (!status && rest.size) {
        Slice row;
        if (!stored_take_field(&rest, &row))
            return COMPILED_FILE_DAMAGED;
        if (row.size) {
            status = row_search_offer(search, row) ? 0 : COMPILED_FILE_DAMAGED;
            continue;
        }
        OverflowEntry entry;
        if (rest.size < sizeof entry)
            return COMPILED_FILE_DAMAGED;
        memcpy(&entry, rest.data, sizeof entry);
        rest = slice_from(rest, sizeof entry);
        if (le64toh(entry.hash) == search->hash)
            status = search_overflow(file, &entry, search);
    }
    return status;
}

static bool filter_may_hold(const BucketEntry *entry, uint64_t hash) {
    for (size_t word = 0; word < FILTER_WORDS; word++)
        if (!(entry->filter[word] & format_filter_bit(hash, word)))
            return false;
    return true;
}

int format2_find(Format2File *file, const RowSearch *search) {
    uint64_t number = format_bucket_of(search->hash, file->bucket_count);
    BucketEntry entry;
    int status = read_bucket_entry(file, number, &entry);
    if (status || !filter_may_hold(&entry, search->hash))
        return status;
    FileBlock *bucket;
    status = read_cached(file, &file->buckets, number, le64toh(entry.offset), le32toh(entry.size),
                         &bucket);
    if (status)
        return status;
    status = search_bucket(file, file_block_slice(bucket), search);
    file_block_release(bucket);
    return status;
}

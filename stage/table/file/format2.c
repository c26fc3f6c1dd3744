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

static int read_bucket_entry(Format2File *file, uint64_t bucket, BucketEntry *entry) {
    uint64_t number = bucket / BUCKETS_PER_BLOCK;
    FileBlock *block = block_cache_find(&file->directory, number);
    if (!block) {
        int status =
            read_checked(file, format_directory_offset(number), DIRECTORY_BLOCK_SIZE, &block);
        if (status)
            return status;
        block_cache_offer(&file->directory, number, block);
    }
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

/* A bucket is a run of items. Each is a row in a field, or an empty field and an OverflowEntry. */
typedef struct {
    Slice row;
    OverflowEntry overflow; /* if `row` is empty */
} BucketItem;

/* False if the bucket is malformed. */
static inline bool take_item(Slice *rest, BucketItem *item) {
    if (!stored_take_field(rest, &item->row))
        return false;
    if (item->row.size)
        return true;
    if (rest->size < sizeof item->overflow)
        return false;
    memcpy(&item->overflow, rest->data, sizeof item->overflow);
    *rest = slice_from(*rest, sizeof item->overflow);
    return true;
}

static inline int search_item(const Format2File *file, Slice *rest, const RowSearch *search) {
    BucketItem item;
    if (!take_item(rest, &item))
        return COMPILED_FILE_DAMAGED;
    if (item.row.size)
        return row_search_offer(search, item.row) ? 0 : COMPILED_FILE_DAMAGED;
    bool has_hash = le64toh(item.overflow.hash) == search->hash;
    return has_hash ? search_overflow(file, &item.overflow, search) : 0;
}

/* A bucket that stays in memory gets an index: a tag for each item, and then each item's offset. */
typedef uint16_t ItemOffset;
enum { INDEX_ITEM_SIZE = 1 + sizeof(ItemOffset), MAX_INDEXED_ITEMS = 1024 };

/* A byte of the hash that neither chooses the bucket nor is all used by the filter. */
static unsigned char tag_of(uint64_t hash) {
    return (unsigned char)(hash >> 24);
}

/* Leaves a bucket that is too large or malformed without an index. False if memory ran out. */
static bool index_bucket(FileBlock **bucket) {
    unsigned char tags[MAX_INDEXED_ITEMS];
    ItemOffset offsets[MAX_INDEXED_ITEMS];
    size_t count = 0, size = (*bucket)->size;
    for (Slice rest = file_block_slice(*bucket); rest.size; count++) {
        size_t offset = size - rest.size;
        BucketItem item;
        Slice key = {0};
        if (count == MAX_INDEXED_ITEMS || offset > UINT16_MAX || !take_item(&rest, &item) ||
            (item.row.size && !stored_take_field(&item.row, &key)))
            return true;
        tags[count] = tag_of(key.data ? stored_hash(key) : le64toh(item.overflow.hash));
        offsets[count] = (ItemOffset)offset;
    }
    FileBlock *grown = realloc(*bucket, sizeof *grown + size + count * INDEX_ITEM_SIZE);
    if (!grown)
        return false;
    memcpy(mempcpy(grown->bytes + size, tags, count), offsets, count * sizeof *offsets);
    grown->index_size = count * INDEX_ITEM_SIZE;
    *bucket = grown;
    return true;
}

/* The rest of an indexed bucket from the first item, not before `*item`, that has the tag of
 * `hash`; empty if there is none. Moves `*item` past that item. */
static inline Slice next_tagged(const FileBlock *bucket, uint64_t hash, size_t *item) {
    size_t count = bucket->index_size / INDEX_ITEM_SIZE;
    const char *tags = bucket->bytes + bucket->size;
    const char *tag = memchr(tags + *item, tag_of(hash), count - *item);
    if (!tag)
        return SLICE("");
    ItemOffset offset;
    *item = (size_t)(tag - tags);
    memcpy(&offset, tags + count + (*item)++ * sizeof offset, sizeof offset);
    return slice_from(file_block_slice(bucket), offset);
}

static int search_bucket(const Format2File *file, const FileBlock *bucket,
                         const RowSearch *search) {
    int status = 0;
    Slice rest = file_block_slice(bucket);
    if (bucket->index_size == 0)
        while (!status && rest.size)
            status = search_item(file, &rest, search);
    else
        for (size_t item = 0; !status && (rest = next_tagged(bucket, search->hash, &item)).size;)
            status = search_item(file, &rest, search);
    return status;
}

static bool filter_may_hold(const BucketEntry *entry, uint64_t hash) {
    for (size_t word = 0; word < FILTER_WORDS; word++)
        if (!(entry->filter[word] & format_filter_bit(hash, word)))
            return false;
    return true;
}

/* Leaves `*bucket` NULL if the directory shows that it has no key with that hash. */
static int read_bucket(Format2File *file, uint64_t number, uint64_t hash, FileBlock **bucket) {
    BucketEntry entry;
    int status = read_bucket_entry(file, number, &entry);
    if (status || !filter_may_hold(&entry, hash))
        return status;
    status = read_checked(file, le64toh(entry.offset), le32toh(entry.size), bucket);
    if (status || !block_cache_has_room(&file->buckets, number, 2 * (*bucket)->size))
        return status;
    if (!index_bucket(bucket))
        return ENOMEM;
    block_cache_offer(&file->buckets, number, *bucket);
    return 0;
}

int format2_find(Format2File *file, const RowSearch *search) {
    uint64_t number = format_bucket_of(search->hash, file->bucket_count);
    FileBlock *bucket = block_cache_find(&file->buckets, number);
    int status = bucket ? 0 : read_bucket(file, number, search->hash, &bucket);
    if (!status && bucket)
        status = search_bucket(file, bucket, search);
    file_block_release(bucket);
    return status;
}

void format2_prefetch(const Format2File *file, const Slice *keys, size_t count) {
    uint64_t hashes[MAX_AHEAD];
    const FileBlock *buckets[MAX_AHEAD];
    for (size_t i = 0; i < count; i++)
        hashes[i] = stored_hash(keys[i]);
    for (size_t i = 0; i < count; i++) {
        buckets[i] =
            block_cache_find(&file->buckets, format_bucket_of(hashes[i], file->bucket_count));
        for (size_t at = 0; buckets[i] && at < buckets[i]->index_size; at += 64)
            __builtin_prefetch(buckets[i]->bytes + buckets[i]->size + at);
    }
    for (size_t i = 0; i < count; i++) {
        size_t item = 0;
        Slice rest = buckets[i] ? next_tagged(buckets[i], hashes[i], &item) : SLICE("");
        __builtin_prefetch(rest.data);
        __builtin_prefetch(rest.data + smaller(rest.size, 63));
    }
}

#include "table/file/sorter.h"

#include "io/fd.h"

#include <errno.h>
#include <unistd.h>

/* What stands before each row in a scratch file. */
typedef struct {
    uint64_t hash;
    size_t size;
    RowPlace place;
} RowPrefix;

void sorter_init(RowSorter *sorter, const char *folder) {
    *sorter = (RowSorter){.folder = folder};
}

void sorter_free(RowSorter *sorter) {
    for (size_t i = 0; i < PARTITIONS; i++)
        if (sorter->partitions[i])
            fclose(sorter->partitions[i]);
    buffer_free(&sorter->loaded);
    free(sorter->rows.items);
}

static int open_partition(const RowSorter *sorter, FILE **file) {
    int descriptor = fd_open_scratch(sorter->folder);
    if (descriptor < 0)
        return errno;
    *file = fdopen(descriptor, "w+b");
    if (*file)
        return 0;
    close(descriptor);
    return ENOMEM;
}

int sorter_add(RowSorter *sorter, uint64_t hash, Slice row, const RowPlace *place) {
    FILE **file = &sorter->partitions[hash >> (64 - PARTITION_BITS)];
    int status = *file ? 0 : open_partition(sorter, file);
    if (status)
        return status;
    RowPrefix prefix = {hash, row.size, *place};
    if (fwrite(&prefix, sizeof prefix, 1, *file) != 1 || fwrite(row.data, row.size, 1, *file) != 1)
        return errno;
    return 0;
}

/* Rows that have one key are ordered by address, which is the order in which they were added. */
static int by_hash_and_key(const void *left, const void *right) {
    const SortedRow *a = left, *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    int order = slice_compare(sorted_row_key(a), sorted_row_key(b));
    return order ? order : (a->row.data > b->row.data) - (a->row.data < b->row.data);
}

static int read_partition(FILE *file, Buffer *out) {
    off_t size = ftello(file);
    if (size < 0 || fseeko(file, 0, SEEK_SET) != 0)
        return errno;
    char *bytes = buffer_room(out, (size_t)size);
    if (!bytes)
        return ENOMEM;
    if (fread(bytes, (size_t)size, 1, file) != 1)
        return ferror(file) ? errno : EIO;
    out->size = (size_t)size;
    return 0;
}

int sorter_load(RowSorter *sorter, size_t partition) {
    FILE *file = sorter->partitions[partition];
    sorter->loaded.size = sorter->rows.count = 0;
    if (!file)
        return 0;
    int status = read_partition(file, &sorter->loaded);
    fclose(file);
    sorter->partitions[partition] = NULL;
    for (size_t at = 0; at < sorter->loaded.size;) {
        RowPrefix prefix;
        memcpy(&prefix, sorter->loaded.data + at, sizeof prefix);
        Slice row = buffer_part(&sorter->loaded, at + sizeof prefix, prefix.size);
        if (!VECTOR_ADD(sorter->rows, (SortedRow){prefix.hash, row}))
            return ENOMEM;
        at += sizeof prefix + prefix.size;
    }
    if (sorter->rows.count)
        qsort(sorter->rows.items, sorter->rows.count, sizeof(SortedRow), by_hash_and_key);
    return status;
}

RowPlace sorted_row_place(const SortedRow *row) {
    RowPrefix prefix;
    memcpy(&prefix, row->row.data - sizeof prefix, sizeof prefix);
    return prefix.place;
}

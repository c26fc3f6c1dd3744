/* The headers of a zip: the central directory at its end, and the local header of each entry.
 *
 * libarchive's writer would drop comments and extra fields, compress each entry again, and add a
 * field that an EPUB's `mimetype` must not have. So the old headers are edited here. */
#pragma once

#include "batch/container/container.h"

enum { ZIP_STORED = 0, ZIP_DEFLATED = 8 };
enum { ZIP_IS_ENCRYPTED = 1, ZIP_HAS_UTF8_NAME = 1 << 11 };

/* What the headers say of an entry's data. */
typedef struct {
    unsigned flags, method;
    uint32_t checksum;
    size_t packed_size, size;
} ZipData;

typedef struct {
    Slice header, name; /* in the directory's `text` */
    size_t offset;      /* of its local header */
    ZipData data;
    size_t new_offset;
    bool is_link, is_edited;
} ZipEntry;

/* A zeroed ZipDirectory is empty. */
typedef struct {
    Buffer text;
    VECTOR(ZipEntry) entries; /* in the directory's order */
    size_t offset;
    Buffer comment;
    bool is_zip64;
} ZipDirectory;

bool zip_directory_read(ZipDirectory *directory, Container *container, const Spool *file);
void zip_directory_free(ZipDirectory *directory);

/* Writes the directory and the end of the zip. `offset` is how many bytes came before them. */
bool zip_directory_write(const ZipDirectory *directory, Container *container, size_t offset);

enum { ZIP_LOCAL_FIXED_SIZE = 30 };

/* The size of the local header that `bytes` start with; 0 if they start with none. */
size_t zip_local_header_size(Slice bytes);

/* Appends the local header `old`, changed to describe `data`. If `old` is empty, makes one up. */
void zip_add_local_header(Buffer *out, Slice old, const ZipData *data);

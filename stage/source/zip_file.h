/* A zip that holds a table or is a workbook. libarchive unpacks its entries, in any order but one
 * at a time, and checks their CRCs. */
#pragma once

#include "base/vector.h"
#include "source/bytes.h"

#include <locale.h>

typedef struct {
    const char *name; /* for messages */
    const SourceRead *read;
    int descriptor;
    size_t packed_size; /* of the file that the user gave, which may hold this zip */
    size_t unpacked;    /* bytes of all the entries that were read */
    Slices entries;     /* their names, each with a NUL after it; empty for a folder or a link */
    Arena strings;
    locale_t utf8;
    struct archive *archive;
    const char *entry; /* the name of the one being read */
} ZipFile;

#define NO_ENTRY SIZE_MAX

/* Lists the entries of the zip in `descriptor`, which must be seekable and is only borrowed. Close
 * the zip even if this fails. */
bool zip_file_open(ZipFile *zip, int descriptor, const char *name, size_t packed_size,
                   const SourceRead *read);
void zip_file_close(ZipFile *zip);

/* The index of the entry with this name, whatever its case; or NO_ENTRY. */
size_t zip_file_find(const ZipFile *zip, Slice name);

/* Starts to read an entry, which ends the reading of the one before. */
bool zip_file_start(ZipFile *zip, size_t index, ByteSource *bytes);

/* Whether `size` bytes are more than the expansion limit lets come of `packed_size` bytes. */
static inline bool expands_too_far(const Limits *limits, size_t packed_size, size_t size) {
    return size > limits->of[LIMIT_EXPANSION] + 100 * packed_size;
}

/* Like FAIL_LIMIT, but the error is a table's. */
bool table_fail_limit(const SourceRead *read, Limit limit, const char *what, Place place);

/* Names a sheet or an entry for places, as in "t.xlsx[Trees]". NULL if memory ran out. */
const char *zip_file_name_inside(const ZipFile *zip, const char *inner);

/* The record of which outputs are up to date, in a file beside them.
 *
 * Each line has a hash of an output's name, and a digest of the settings, the tables' rows, the
 * input's bytes and the output's bytes. An output is current only if the two files give that digest
 * again, so neither they nor the record need to be synced: what a crash loses is done again. */
#pragma once

#include "base/buffer.h"
#include "base/digest.h"
#include "batch/settings.h"

#define RESUME_RECORD_NAME ".xmlenrich-resume"

typedef struct {
    uint64_t name;
    Digest digest;
    size_t line; /* its place in the file that it was read from */
} ResumeEntry;

typedef struct {
    const char *path;
    VECTOR(ResumeEntry) entries; /* as the batch found them, by name */
    int descriptor;
} ResumeRecord;

/* The record's path for these settings, to be freed; NULL if memory ran out. */
char *resume_record_path(const BatchSettings *settings);

/* Creates the file if there is none. Close the record even if this fails. */
bool resume_open(ResumeRecord *record, const char *path, Readers readers,
                 AtomicFileList *unfinished, Error *error);
void resume_close(ResumeRecord *record);

/* `name` is the output's path from the record's folder. */
ResumeEntry resume_entry(const char *name, Digest lookups, Digest input, Digest output);

/* The entry that an earlier batch made for the output, or NULL. */
const ResumeEntry *resume_find(const ResumeRecord *record, const char *name);

bool resume_add(const ResumeRecord *record, ResumeEntry entry, Error *error);

/* False unless `path` is a regular file that can be read. */
bool resume_digest_file(const char *path, Hasher *hasher, Digest *digest);

/* The files that a batch will read, in order: those that are named, and what the folders hold. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "batch/settings.h"

typedef struct {
    const char *path; /* "-" is standard input */
    unsigned below;   /* where the part of `path` starts that an output folder mirrors */
    int cause;        /* the errno of a folder or link that could not be walked, or 0 */
    Readers readers;  /* who can enter the folders between an INPUT folder and this file */
    bool is_rest;     /* it is not taken as a document, and is only to be copied */
} InputEntry;

typedef struct {
    VECTOR(InputEntry) entries;
    size_t folders; /* how many of the named inputs are folders */
    size_t skipped; /* files that are not taken */
    Buffer names;   /* the text of the list of files */
    Arena paths;    /* of the files found in folders */
} InputList;

/* Free `list` even if this fails. */
bool input_list_gather(InputList *list, const BatchSettings *settings, Error *error);
void input_list_free(InputList *list);

/* The size of all the files; 0 if it is not known, or there are too many to ask. */
size_t input_list_bytes(const InputList *list);

/* What messages call the input at `path`. */
const char *input_name(const char *path);

/* Like stat, but "-" is standard input. */
bool input_stat(const char *path, struct stat *file);

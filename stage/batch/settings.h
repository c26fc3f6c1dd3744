/* What a batch reads and writes. The strings belong to the caller, and outlast the batch. */
#pragma once

#include "base/vector.h"
#include "io/atomic_file.h"

/* How an input is divided into documents. */
typedef enum { FRAMING_NONE, FRAMING_NUL, FRAMING_LINES, FRAMING_CONCAT } Framing;

typedef VECTOR(const char *) Strings;

/* What each document gives beside its output: lines for a file or, in a dry run, its packed Trials,
 * which go to the stage and have no file. */
typedef enum { SIDE_HITS, SIDE_MISSES, SIDE_TRIALS, SIDE_COUNT } SideKind;

typedef struct {
    /* Receives errors and, with the code XMLENRICH_OK, warnings; in the order of the documents. */
    void (*message)(void *context, const Error *message);
    /* Told of documents done and bytes read, from any thread. */
    void (*progress)(void *context, size_t documents, size_t bytes);
    void *context;
} BatchCallbacks;

typedef struct {
    Strings inputs;         /* files and folders; "-" is standard input */
    const char *files_from; /* a list of more inputs, or NULL */
    Strings includes;       /* globs for the files to take from folders */
    Framing framing;
    const char *base_url; /* the address that the inputs were fetched from, or NULL */

    /* Exactly one of these three is set. */
    const char *output; /* one file for all documents; "-" is standard output */
    const char *folder;
    bool in_place;

    const char *rejects;                /* may be NULL */
    const char *side_files[SIDE_COUNT]; /* each may be NULL */
    size_t jobs;
    bool resume, fail_fast;
    bool copies_rest; /* files that are skipped or fail are copied into `folder` */
    bool is_dry_run;  /* the settings are checked, but no file is written; the stage is a trial */
    bool checks_hit_rate;
    double min_hit_rate; /* in percent; no file is replaced unless each lookup reaches it */

    /* Files that the caller reads or writes itself. The batch only avoids overwriting them. */
    Strings configurations;
    const char *report; /* may be NULL; with one, the totals name each document that failed */

    AtomicFileList *unfinished; /* may be NULL */
    BatchCallbacks callbacks;
} BatchSettings;

/* The message callback as a place to send warnings. */
static inline Warnings batch_warnings(const BatchSettings *settings) {
    return (Warnings){settings->callbacks.message, settings->callbacks.context};
}

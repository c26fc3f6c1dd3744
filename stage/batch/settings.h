/* What a batch reads and writes. The strings belong to the caller, and outlast the batch. */
#pragma once

#include "base/vector.h"
#include "batch/stop.h"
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
    /* These may be NULL, and are called in the order of the documents. */
    xmlenrich_key_fn *keys[SIDE_COUNT];
    xmlenrich_write_fn *reject;
    void *context;
} BatchCallbacks;

typedef struct {
    Strings inputs;         /* files and folders; "-" is standard input */
    const char *files_from; /* a list of more inputs, or NULL */
    Strings includes;       /* globs for the files to take from folders */
    Framing framing;
    const char *base_url; /* the address that the inputs were fetched from, or NULL */

    /* Exactly one of these three must be set. */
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

    bool lists_documents; /* the totals name each document that failed or had no target */
    const char *report;   /* a file that the caller writes, which must overwrite nothing; or NULL */

    BatchStop *stop;
    AtomicFileList *unfinished; /* may be NULL */
    BatchCallbacks callbacks;
} BatchSettings;

bool batch_settings_has(const char *name);

/* Takes a setting of xmlenrich_batch_set. `value` is not copied. */
bool batch_settings_set(BatchSettings *settings, const char *name, const char *value, Error *error);

/* Checks that the settings go together. `encoding` is that of all documents, or NULL. */
bool batch_settings_check(const BatchSettings *settings, const char *encoding, Error *error);
void batch_settings_free(BatchSettings *settings);

/* Whether a file or a callback takes the lines of this kind. */
static inline bool batch_wants_lines(const BatchSettings *settings, SideKind kind) {
    return (settings->side_files[kind] && !settings->is_dry_run) || settings->callbacks.keys[kind];
}

/* A side file is written anew by each batch, and a hit rate is of all the inputs, so both need the
 * keys of an input whose output is up to date. */
static inline bool batch_reads_skipped_inputs(const BatchSettings *settings) {
    for (SideKind i = 0; i < SIDE_COUNT; i++)
        if (batch_wants_lines(settings, i))
            return true;
    return settings->checks_hit_rate;
}

/* What messages call the setting for a kind that has a file. */
static inline const char *side_file_setting(SideKind kind) {
    return kind == SIDE_HITS ? SETTING("hits") : SETTING("misses");
}

/* The message callback as a place to send warnings. */
static inline Warnings batch_warnings(const BatchSettings *settings) {
    return (Warnings){settings->callbacks.message, settings->callbacks.context};
}

/* The Stage behind the public handle. open.c makes it, and reload.c loads its tables. */
#pragma once

#include "document/document.h"
#include "enrich/output_columns.h"

#include <pthread.h>
#include <sys/stat.h>

typedef struct {
    size_t documents, failures, bytes;
    size_t parsed;                /* bytes of UTF-8, summed over the passes */
    size_t scanned;               /* how many of `parsed` the scanner took */
    size_t formats[FORMAT_COUNT]; /* how many documents were read in each */
    Forgiven forgiven;
} Totals;

/* One version of every table. The last table_set_release frees it. */
typedef struct TableSet {
    atomic_size_t holders;
    size_t generation;                 /* from 1 */
    const BoundLookup **bound_lookups; /* one for each lookup */
    /* One for each lookup, but NULL for a lookup that shares an earlier lookup's source. */
    struct SharedSource **sources;
} TableSet;

/* What xmlenrich_reload remembers of one lookup's files. */
typedef struct {
    uint64_t files_digest; /* of their FileVersion at the last attempt to read them */
    bool had_writer;       /* one was open for writing at the last check */
} ReloadState;

typedef struct xmlenrich_stage {
    Config config;
    Limits limits;
    Warnings warnings;
    const char *input_encoding; /* may be NULL */
    Format format;
    Marker *marker; /* NULL turns the scanner off */
    size_t threads; /* that one load, or one document, may use */
    bool is_trial;
    char *directory; /* the working directory at the opening; NULL if it has no name */
    struct stat directory_status;

    size_t count; /* of `lookups` */
    Lookup *lookups;

    pthread_mutex_t mutex; /* guards the next three, and is never held for long */
    TableSet *table_set;
    Totals totals;
    struct xmlenrich_run *idle_runs; /* a list, for run_borrow */

    pthread_mutex_t reload_mutex; /* held during a reload; guards `reloads` */
    ReloadState *reloads;         /* one for each lookup */
} Stage;

/* Loads the first TableSet. */
bool stage_load(Stage *stage, Progress progress, Error *error);

typedef enum {
    RELOAD_CHANGED,   /* as xmlenrich_reload, which reports a bad file only once */
    RELOAD_FAILED_TOO /* also tries again each table whose latest reload failed */
} ReloadScope;

bool stage_reload(Stage *stage, ReloadScope scope, Error *error);

/* Adds to the message of a failed reload that the old table is kept. */
void reload_note_table_kept(Error *error);

/* The counts of one of the stage's lookups. */
Counts stage_counts(Stage *stage, const Lookup *lookup);

/* Adds counts, one for each lookup, that runs have deferred. */
void stage_add_counts(Stage *stage, const Counts *counts);

/* Merges what a run's `packed_trials` held after one document. False if memory ran out. */
bool stage_add_trials(Stage *stage, Slice packed);

/* Whether the database of each lookup that queries for each key answers. The outcome is up to a
 * second old. The thread that renews it may wait for loginTimeout, and any other for 2 s. */
bool stage_check_databases(Stage *stage, Error *error);

/* The current TableSet, which the caller must release. */
TableSet *table_set_hold(Stage *stage);
void table_set_release(Stage *stage, TableSet *table_set);

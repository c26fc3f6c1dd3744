/* Making a document's result visible: its rejects, its file or its share of the one output, its
 * entry in the record for resuming, and its part in the totals. For one thread at a time. */
#pragma once

#include "api/key_reader.h"
#include "batch/rejects.h"
#include "batch/side_file.h"
#include "batch/totals.h"

/* A document whose file and rejects wait until the hit rates are known. */
typedef struct {
    const char *name;
    Outcome outcome;
    PendingFile *file;   /* allocated; or NULL */
    size_t rejects_size; /* of its part of the Delivery's `held_rejects` */
} HeldDocument;

typedef struct {
    const BatchSettings *settings;
    xmlenrich_stage *stage;
    size_t lookup_count;
    Output *output;                   /* NULL if each document has a file of its own */
    Rejects *rejects;                 /* may be NULL */
    SideFile *side_files[SIDE_COUNT]; /* each may be NULL */
    ResumeRecord *record;             /* may be NULL */
    bool broken;                      /* something failed that is no one document's fault */
    KeyReader key_reader;

    Counts *rated; /* for each lookup, of all documents that were read and did not fail */
    bool holds;    /* files of their own wait for delivery_release */
    VECTOR(HeldDocument) held;
    Spool held_rejects;

    pthread_mutex_t mutex; /* guards the fields below, and is not held while anything can wait */
    BatchTotals totals;
    Counts *counts;    /* for each lookup, of the documents whose output has been written */
    Counts *unwritten; /* for each lookup, of the documents whose output is being written */
    bool awaits_write; /* a document is counted, and its output has not all been written */
    bool is_halted;    /* the program is about to end */
    pthread_cond_t has_written; /* tells delivery_halt that `awaits_write` is over */
} Delivery;

/* False if memory ran out. Free `delivery` either way. The owner sets `holds`, and sets `output`,
 * `rejects`, `side_files` and `record` as it opens them. */
bool delivery_init(Delivery *delivery, const BatchSettings *settings, xmlenrich_stage *stage);
void delivery_free(Delivery *delivery);

/* Passes an error or a warning to the settings' message callback. */
void delivery_report(const Delivery *delivery, const Error *message);

/* Reports a failure that is no one document's fault. Both return false. */
bool delivery_fail(Delivery *delivery, const Error *error);
bool delivery_fail_for_memory(Delivery *delivery);

/* Adds a record to the rejects of a Result, in the form that delivery needs. For any thread. */
bool delivery_hold_reject(const Delivery *delivery, Spool *held, Slice record, Error *error);

/* `counts` are those of a document that was done, and `reason` is why one failed. Either way the
 * result may become a failure here. False if the batch cannot go on. */
bool delivery_commit(Delivery *delivery, Result *result, const Counts *counts, Error *reason);

/* Puts the held documents' files in place, in order, or else removes them. */
void delivery_release(Delivery *delivery, bool keep);

/* Writes the output of the results that were last committed, in two pieces. */
bool delivery_write(Delivery *delivery, Slice first, Slice second);

/* Fails if the file at `path` is no longer the version that was read. */
bool delivery_check_unchanged(const char *path, const struct stat *version, Error *error);

/* For a program about to end: lets a write finish, unless its reader keeps it waiting, and stops
 * all delivery. Returns with the mutex held. */
void delivery_halt(Delivery *delivery);

/* A run enriches one document after another, by taking each through a chain of passes. */
#pragma once

#include "api/key_reader.h"
#include "api/stage.h"
#include "enrich/parallel/chunker.h"
#include "parse/format_choice.h"

typedef enum { RUN_IDLE, RUN_READING, RUN_FAILED } RunState;

typedef struct {
    xmlenrich_write_fn *write; /* may be NULL */
    void *context;
} WriteCallback;

typedef struct xmlenrich_run {
    Stage *stage;
    WriteCallback output, rejects, hits, misses;
    KeyReader hit_reader, miss_reader;
    Sink reject_sink;

    /* `table_set` is held only during a document, so that an idle run keeps no old table alive. */
    TableSet *table_set;
    size_t generation; /* of the TableSet that `chain` was made for; 0 if that is empty */
    PassChain chain;
    size_t threads; /* that the next document may use; at first the stage's */
    Chunker chunker;
    FormatChoice format_choice;

    RunState state;
    Document document;
    Error error;
    char name[sizeof((Error *)NULL)->file];
    Arena facts; /* the texts that xmlenrich_describe was given for this document */
    size_t bytes;
    unsigned outcome;
    bool defers_counts; /* the run's owner adds the counts to the stage, once output is written */

    Trial *trials; /* of the document, one for each lookup; NULL unless the stage is a trial */
    Buffer packed_trials; /* those of the last document, for the owner to add with the counts */

    KeyBuilder *key_builders; /* for api/get.c: NULL, or one for each lookup, opened on first use */
    struct xmlenrich_run *next_idle;
} Run;

/* Making a run costs more than a small document does, so the stage keeps idle runs for the public
 * calls that take none. The borrower sets `output`. run_return accepts NULL. */
Run *run_borrow(Stage *stage, Error *error);
void run_return(Run *run);

/* For a document that has begun, and has not been fed. With NULL, the encoding is detected. */
void run_force_encoding(Run *run, const char *encoding);

/* Writes the output that waits for the run's other threads. False if the document has failed. */
bool run_drain(Run *run);

/* Frees the trees and buffers that the last document has left, and the facts about it below. */
void run_release_memory(Run *run);

/* Facts about the document last finished. `counts` gets one item for each lookup. */
void run_get_counts(const Run *run, Counts *counts);
bool run_was_malformed(const Run *run);

/* Taking documents through a worker's run, and into its block of output. */
#pragma once

#include "batch/workers.h"

/* The run's callbacks for output and for rejects, whose context is the worker. */
xmlenrich_write_fn document_write, document_reject;

/* A file that is one document. Returns how many bytes that had. */
size_t document_do_file(Worker *worker, const InputEntry *entry);

/* The documents in a part of a stream. */
void document_do_block(Worker *worker, const DocumentBlock *documents);

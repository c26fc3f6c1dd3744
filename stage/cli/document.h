/* Taking documents through a worker's run, and into its batch. */
#pragma once

#include "worker.h"

/* The run's xmlenrich_write_fn, whose context is the worker. */
bool document_write(void *context, const char *bytes, size_t size);

/* The same for its rejects. */
bool document_reject(void *context, const char *bytes, size_t size);

/* A file that is one document. Returns how many bytes that had. */
size_t document_do_file(Worker *worker, const Entry *entry);

/* The documents in a part of a stream. */
void document_do_parcel(Worker *worker, const Parcel *parcel);

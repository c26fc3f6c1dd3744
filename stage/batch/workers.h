/* The threads that enrich documents. Each takes the next inputs itself, so a document is read,
 * enriched and written by one thread, and a single document needs no thread but the caller's. */
#pragma once

#include "batch/worker.h"

/* Does all the documents. False if memory ran out before the first. */
bool workers_run(const BatchWork *work);

/* A worker's task when each input is a stream of documents. */
#pragma once

#include "batch/worker.h"

/* Enriches the documents, and adds their output and results to the worker's block. */
void stream_work_do(Worker *worker, const DocumentBlock *documents);

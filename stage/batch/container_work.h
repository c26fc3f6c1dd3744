/* A worker's task when its input turns out to be a container. */
#pragma once

#include "batch/container/container.h"
#include "batch/worker.h"

/* Reads the rest of the worker's open input, which began with `head`, and writes its output. The
 * container has one `result`, so the rejects, hits and counts of its documents are kept only if its
 * output is. Sets `*is_changed` if the output differs from the input. */
Outcome container_work_do(Worker *worker, const ContainerType *type, const InputEntry *entry,
                          Slice head, Result *result, bool *is_changed);

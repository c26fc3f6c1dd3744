/* A worker's task when each input is one document or one container. */
#pragma once

#include "batch/worker.h"

/* Enriches or copies the file, and adds its result to the worker's block. Returns its size. */
size_t file_work_do(Worker *worker, const InputEntry *entry);

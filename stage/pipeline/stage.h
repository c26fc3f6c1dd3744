/* What the public handle to a stage holds. */
#pragma once

#include "pipeline/join.h"

#include <pthread.h>

typedef struct {
    size_t documents, failures, bytes;
} Totals;

typedef struct xmlenrich_stage {
    Config config;
    Limits limits;
    Warnings warnings;
    const char *input_encoding; /* may be NULL */
    Engine engine;

    size_t count;
    Lookup *lookups;
    Join *joins;

    pthread_mutex_t mutex;
    Totals totals;
} Stage;

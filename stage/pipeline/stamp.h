/* Telling whether a lookup's files have changed. */
#pragma once

#include "config/config.h"

#include <stdint.h>

typedef struct {
    uint64_t digest; /* of each file's identity, size and times */
    size_t bytes;    /* in all; 0 if unknown */
    bool has_pipe;   /* or anything else that cannot be read a second time */
    double age;      /* seconds since the latest change */
} Stamp;

/* The paths of a lookup's table file and of its source's files; NULL past the last. */
const char *lookup_file(const LookupSpec *lookup, size_t index);

Stamp stamp_take(const LookupSpec *lookup);

/* What each packer and unpacker of a compressed format looks like to its user. */
#pragma once

#include "base/slice.h"

typedef enum {
    CODER_GOING,
    CODER_ENDED, /* a member is whole; the next call starts another */
    CODER_DAMAGED,
    CODER_NO_MEMORY
} CoderStatus;

/* The input and output of one call of Coder.run, which takes as much of `input` as it can. */
typedef struct {
    Slice input;
    bool is_last; /* for an encoder: no input follows this */
    char *output;
    size_t room, made;
    const char *problem; /* may be set with CODER_DAMAGED, and then says more than `damaged` */
} CoderStep;

typedef struct {
    void *(*open)(void); /* NULL if memory ran out */
    CoderStatus (*run)(void *state, CoderStep *step);
    void (*close)(void *state);
} Coder;

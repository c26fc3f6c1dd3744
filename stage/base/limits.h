/* The bounds that keep bad input from taking all time or memory. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

#include <stdint.h>

typedef enum {
    LIMIT_DEPTH,
    LIMIT_ATTRIBUTES,
    LIMIT_HOLD,
    LIMIT_EXPANSION,
    LIMIT_CELL,
    LIMIT_TREE,
    LIMIT_COUNT
} Limit;

typedef struct {
    size_t of[LIMIT_COUNT];
} Limits;

Limits limits_default(void);

/* The bound on namespaces in scope and on lists in a DTD: the `attributes` limit, but never less
 * than that limit's default. */
size_t limits_longest_list(const Limits *limits);

/* The bound, under a `hold` limit, on the memory that is spent on waiting targets besides their
 * bytes. It has a floor, because the targets of one piece of input always wait together. */
static inline size_t limits_held_memory(size_t hold) {
    return larger(hold, 16 << 20);
}

/* Likewise for the nodes that an XPath keeps, which can take several times their bytes. */
static inline size_t limits_held_nodes(size_t hold) {
    return limits_held_memory(smaller(hold, SIZE_MAX / 16) * 8);
}

/* The bound on each of the things that are made of a document and must wait in memory: keys, values
 * and edits. Past it a document fails by the name of `hold`. */
static inline size_t limits_waiting_size(const Limits *limits) {
    return larger(2 * limits->of[LIMIT_HOLD], 4 << 20);
}

/* `value` is a whole number, optionally followed by K, M or G (powers of 1024). */
bool limits_parse(const char *name, const char *value, size_t *size, Error *error);
bool limits_set(Limits *limits, Slice name, const char *value, Error *error);

/* Reports that `what` is past a limit, and how to raise it. */
void limits_report(const Limits *limits, Limit limit, const char *what, Place place, Error *error);

#define FAIL_LIMIT(...) (limits_report(__VA_ARGS__), error_raised())

/* Proving that part of an XPath looks only inside one element, and at its ancestors' attributes.
 * Then a tree of that element gives the answer that a tree of the whole document would. */
#pragma once

#include "xpath/parse.h"

/* A location path split in two. The steps up to and including `step` stream, and reach the elements
 * that become trees. The rest, from `predicates` on, is left to libxml2. */
typedef struct {
    const Step *steps, *step;
    const Expr *predicates;
} SplitPoint;

/* Finds the last split point that is sure to give the right nodes, and the right value of each of
 * `parts` from those nodes. False if only a tree of the whole document will do. */
bool split_find(const Expr *path, const Expr *const *parts, size_t count, SplitPoint *split);

/* Proving that part of an XPath looks only inside one element, and at its ancestors' attributes.
 * Then a tree of that element gives the answer that a tree of the whole document would. */
#pragma once

#include "xpath/parse.h"

/* A location path cut in two. The steps up to and including `step` stream, and reach the elements
 * that become trees. From `predicates` on, it is left to libxml2. */
typedef struct {
    const Step *steps, *step;
    const Expr *predicates;
} SplitPoint;

/* Finds the last cut that is sure to give the right nodes, and the right value of each of `parts`
 * from them. False if only the whole document will do. */
bool split_find(const Expr *path, const Expr *const *parts, size_t count, SplitPoint *split);

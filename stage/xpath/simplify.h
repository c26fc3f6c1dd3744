/* Rewrites tests on a node's name as node tests, which are decided sooner and more cheaply:
 * *[local-name()='a'] becomes *:a, and *[name()='a'] becomes a. */
#pragma once

#include "xpath/parse.h"

/* Rewrites `list`, and the expressions after it, in place. */
void xpath_simplify(Expr *list);

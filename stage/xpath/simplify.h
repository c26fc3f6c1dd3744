/* Rewrites expressions as equal ones that are decided sooner or more cheaply:
 *
 *     *[local-name()='a']             *:a
 *     *[name()='a']                   a
 *     (following::a)[2]               following::a[2]
 *     (preceding::a)[last()]          preceding::a[1]
 *     following-sibling::a[last()]    following-sibling::a[not(following-sibling::a)] */
#pragma once

#include "xpath/parse.h"

/* Rewrites `list`, and the expressions after it, in place. False if memory ran out. */
bool xpath_simplify(Arena *arena, Expr *list);

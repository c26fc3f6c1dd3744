/* Whether a node passes the test of a step. A name matches as it is written, unless the
 * configuration binds its prefix. */
#pragma once

#include "base/name.h"
#include "xpath/parse.h"

static inline bool has_local_name(Slice name, Slice local) {
    if (name.size <= local.size)
        return slice_equal(name, local);
    size_t start = name.size - local.size;
    return name.data[start - 1] == ':' && slice_equal(slice_from(name, start), local);
}

/* Tests all but the namespace, which is left to the caller if the step has a `uri`. */
static inline bool step_takes_name(const Step *step, Slice name) {
    if (step->test == TEST_NAME && !step->uri)
        return slice_equal(step->name, name);
    if (step->test == TEST_NAME || step->test == TEST_LOCAL)
        return has_local_name(name, step->local);
    return step->test != TEST_PREFIX || step->uri ||
           slice_equal(name_prefix(step->name), name_prefix(name));
}

/* What tests see of a node. An instruction's name is its target, and a namespace's its prefix. */
typedef struct {
    NodeKind kind;
    Slice name, uri;
} NodeName;

static inline bool step_takes_node(const Step *step, const NodeName *node) {
    if (step->test == TEST_NODE)
        return true;
    if (step->test == TEST_OTHER)
        return node->kind == step->kind &&
               (!step->local.data || slice_equal(step->local, node->name));
    NodeKind principal = step->axis == AXIS_ATTRIBUTE ? NODE_ATTRIBUTE : NODE_ELEMENT;
    return node->kind == (step->axis == AXIS_NAMESPACE ? NODE_NAMESPACE : principal) &&
           step_takes_name(step, node->name) && (!step->uri || slice_is(node->uri, step->uri));
}

/* The components of a CloverETL graph, their code, and the edges between them. */
#pragma once

#include "import/clover/code.h"
#include "import/clover/project.h"
#include "import/flow.h"

/* What FlowStep.source points at. */
typedef struct {
    ProjectSettings settings;
    const char *type; /* NULL for a table that stands as a step by itself */
    Code code;        /* all that could be read */
    bool hides_code;  /* it has a compiled class, or a file of code that is not there */
    bool is_enabled;
} Component;

typedef struct {
    FlowStep *from, *to; /* NULL if the graph lacks the node */
    size_t from_port, to_port;
    ProjectSettings settings;
} Edge;

typedef struct {
    Project project;
    Flow flow;
    VECTOR(Edge) edges;
} Graph;

/* Reads the components, each as STEP_OTHER, and the edges. */
Graph graph_read(Job *job, xmlNode *root);

FlowStep *graph_add_step(Graph *graph, const char *name, ProjectSettings settings, StepRole role);
void graph_add_alias(const Graph *graph, FlowStep *step, const char *alias);

static inline Component *component_of(const FlowStep *step) {
    return step->source;
}

/* Whether the component is enabled, and has one of the space-separated types. */
bool graph_is(const FlowStep *step, const char *types);

/* A component's setting; NULL if it has none. */
const char *graph_get(const Graph *graph, const FlowStep *step, const char *name);

/* These return NULL if the port has no edge. */
const Edge *graph_input(const Graph *graph, const FlowStep *step, size_t port);
const Edge *graph_output(const Graph *graph, const FlowStep *step, size_t port);

/* Whether the records that leave the component are among those that it received, unchanged. */
bool graph_keeps_fields(const FlowStep *step);

/* The metadata on an edge, or that which reaches it from upstream. NULL if there is none, or `edge`
 * is NULL. */
xmlNode *graph_record(const Graph *graph, const Edge *edge);

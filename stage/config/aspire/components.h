/* Aspire's components: which there are, and what each is. */
#pragma once

#include "config/node.h"

typedef enum { ROLE_LOOKUP, ROLE_CONNECTION, ROLE_GROUP, ROLE_FOREIGN } Role;

typedef struct {
    Reading *reading;
    xmlNode *node;
    const char *name; /* NULL if it has none */
    const char *factory, *subtype;
    Role role;
    bool enabled;
    bool staged; /* a pipeline names it */
} Component;

typedef struct {
    VECTOR(Component) all;
    Error *error;
} Components;

/* Adds those at and below `node`, the root of a configuration. */
bool components_collect(Components *components, Reading *reading, xmlNode *node);

/* Adds a lookup to its Config, with its connection resolved. */
bool component_add_lookup(const Components *components, const Component *component);

/* Reads the ways in which a component or a stage is switched off. */
bool read_enabled(Reading *reading, xmlNode *node, bool *enabled);

/* What follows the last `mark`: a path's last step, or the artifact of group:artifact. */
const char *after_last(const char *text, char mark);

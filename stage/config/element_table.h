/* Every element that a lookup component may hold, declared once. */
#pragma once

#include "config/node.h"

typedef struct ElementRule {
    const char *name;
    /* Reads the element into `field`, which is `offset` bytes into the LookupSpec. */
    bool (*read)(Reading *reading, xmlNode *node, const struct ElementRule *rule, void *field);
    size_t offset;
    unsigned sources; /* a bit for each SourceKind that it concerns; 0 for all */
    bool repeats;
    const char *const *words;      /* for a choice, in the order of its enum */
    const char *const *attributes; /* those allowed; NULL for none */
} ElementRule;

enum { MAX_ELEMENTS = 64 };

/* Ends with a rule that has no name. */
extern const ElementRule element_rules[];

/* The elements that a lookup component may hold, each declared once as an ElementRule. The rules
 * for a source's elements are in its SourceType; element_table.c has all others. */
#pragma once

#include "base/text.h"
#include "config/node.h"

typedef struct ElementRule {
    const char *name;
    /* Reads the element into `field`, which is `offset` bytes into the LookupSpec. */
    bool (*read)(Reading *reading, xmlNode *node, const struct ElementRule *rule, void *field);
    size_t offset;
    bool in_settings; /* `offset` is into the SourceSpec's `settings` instead */
    bool repeats;
    const char *const *words;      /* for a choice, in the order of its enum */
    const char *const *attributes; /* the allowed attributes; NULL for none */
} ElementRule;

/* A rule's field: a member of the LookupSpec, or of a source type's own settings. */
#define AT(member) .offset = offsetof(LookupSpec, member)
#define IN_SETTINGS(Type, member) .offset = offsetof(Type, member), .in_settings = true

/* The rules that hold for every source. A list of rules ends with one that has no name. */
extern const ElementRule element_rules[];

/* The rule in `rules` for `node`, or NULL. Offers the other rules' names to `nearest`, unless that
 * is NULL. */
const ElementRule *element_rule_find(const ElementRule *rules, const xmlNode *node,
                                     Nearest *nearest);

/* Declares or defines an ElementRule's `read`. */
#define READER(name)                                                                               \
    bool name(Reading *reading, xmlNode *node, __attribute__((unused)) const ElementRule *rule,    \
              void *field)

READER(read_text);         /* into a Setting, which may not be empty */
READER(read_verbatim);     /* into a Setting, with its white space */
READER(read_path);         /* into a Setting, resolved from the configuration's folder */
READER(read_text_or_none); /* into a Setting, which the word "none" leaves empty */
READER(read_flag);         /* into a Number */
READER(read_count);        /* into a Number */
READER(read_seconds);      /* into a Seconds */

/* Reads each child of `node`, all of which must be called `name`. */
bool read_children(Reading *reading, xmlNode *node, const char *name,
                   bool (*read)(Reading *, xmlNode *, void *), void *field);

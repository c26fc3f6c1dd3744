/* Reading values from a configuration's elements. Strings last as long as the Config. */
#pragma once

#include "base/dom.h"
#include "config/config.h"

typedef struct {
    const Options *options;
    Config *config;
    const char *file; /* NULL if messages give no place */
    const char *home; /* the base of relative paths; NULL for the working directory */
    Error *error;
} Reading;

Place node_place(const Reading *reading, const xmlNode *node);

/* The first child called `name`, also inside Aspire's old <config> wrapper; or NULL. */
xmlNode *node_child(xmlNode *parent, const char *name);

/* The element's text, which must have no elements in it. White space around it is dropped, unless
 * it is a single character. */
bool node_text(Reading *reading, xmlNode *node, Setting *setting);

/* The same, with its white space. */
bool node_verbatim(Reading *reading, xmlNode *node, Setting *setting);

/* An attribute's value, as it is. `setting->text` is NULL if there is none. */
bool node_attribute(Reading *reading, xmlNode *node, const char *name, Setting *setting);

/* The same for one that must be there. */
bool node_required(Reading *reading, xmlNode *node, const char *name, Setting *setting);

/* Fails at any attribute that is not among `known`, a list that ends with NULL. */
bool node_check_attributes(Reading *reading, xmlNode *node, const char *const *known);

/* Reads the attributes that `names` lists into `settings`, in the same order. */
bool node_attributes(Reading *reading, xmlNode *node, const char *const *names,
                     Setting *const *settings);

/* Checks an element that says all it has to say in its attributes. */
bool node_check_bare(Reading *reading, xmlNode *node, const char *const *attributes);

/* Fails if the element holds text of its own. */
bool node_check_no_text(Reading *reading, xmlNode *node);

/* Fails because of an unknown element, naming `nearest`. */
bool node_unknown(Reading *reading, xmlNode *node, const char *nearest);

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* These parse a setting called `name`, and leave their result alone if it is absent. `choice`
 * points to a CHOICE, whose enum is in the order of `words`. */
bool setting_flag(Reading *reading, const char *name, Setting setting, Number *number);
bool setting_count(Reading *reading, const char *name, Setting setting, Number *number);
bool setting_choice(Reading *reading, const char *name, Setting setting, const char *const *words,
                    void *choice);

/* Makes a relative path start at the configuration's home. */
bool setting_resolve_path(Reading *reading, Setting *path);

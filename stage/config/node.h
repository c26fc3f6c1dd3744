/* Reads values from a configuration's elements. The strings last as long as the Config. */
#pragma once

#include "base/dom.h"
#include "config/specs.h"

/* The state while one configuration is read. */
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

/* Reads the text of an element, which may have no child elements. node_text drops the white space
 * around the text, unless that is one character; node_verbatim keeps it. */
bool node_text(Reading *reading, xmlNode *node, Setting *setting);
bool node_verbatim(Reading *reading, xmlNode *node, Setting *setting);

/* Makes a setting of `text`, which is part of `holder`. The caller has set the setting's place. */
bool node_fill(Reading *reading, const xmlNode *holder, Slice text, Setting *setting);

/* Reads an attribute, untrimmed. If it is absent, node_attribute makes `setting->text` NULL, and
 * node_required fails. */
bool node_attribute(Reading *reading, xmlNode *node, const char *name, Setting *setting);
bool node_required(Reading *reading, xmlNode *node, const char *name, Setting *setting);

/* Fails at any attribute that is not among `known`, a list that ends with NULL. */
bool node_check_attributes(Reading *reading, xmlNode *node, const char *const *known);

/* Reads the attributes that `names` lists into `settings`, in the same order. */
bool node_attributes(Reading *reading, xmlNode *node, const char *const *names,
                     Setting *const *settings);

/* Fails if the element has children, text, or an attribute that is not among `attributes`. */
bool node_check_bare(Reading *reading, xmlNode *node, const char *const *attributes);

/* Fails if the element holds text of its own. */
bool node_check_no_text(Reading *reading, xmlNode *node);

/* Reports `node` as an unknown element, and suggests the name `nearest`. Returns false. */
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

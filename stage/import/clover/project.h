/* Reads what a CloverETL lookup refers to: parameters, settings, linked files and metadata. */
#pragma once

#include "import/job.h"

typedef struct {
    Job *job;
    ImportContext *import;
    xmlNode *global;     /* NULL for a shared table on its own */
    const char *root;    /* the project's folder from the job's: "", "../" and so on */
    const char *charset; /* the default for the project's files */
    Pairs parameters;
    Names withheld; /* parameters whose values are encrypted or computed */
    Names files;    /* of parameters, that have been read */
} Project;

/* An element's attributes and <attr> children, or a linked file's properties. */
typedef struct {
    Pairs values;
    Place place;
} ProjectSettings;

/* `graph` may be NULL. */
Project project_open(Job *job, xmlNode *graph);

/* `link` names an attribute that may give a file of more settings, and may be NULL. */
ProjectSettings project_settings(const Project *project, xmlNode *node, const char *link);

/* Fills in the parameters in `text`; ${NAME} stays if NAME has no value. */
const char *project_expand(const Project *project, const char *text, Place place);

/* A setting with its parameters expanded; ${NAME} stays if NAME has no value. For an absent
 * setting, project_get returns NULL and project_require fails. */
const char *project_get(const Project *project, const ProjectSettings *settings, const char *name);
const char *project_require(const Project *project, const ProjectSettings *settings,
                            const char *name);

/* Like project_get, for a setting that cannot wait for a run: fails if a parameter has no value. */
const char *project_known(const Project *project, const ProjectSettings *settings,
                          const char *name);
bool project_is_set(const Project *project, const ProjectSettings *settings, const char *name);

/* A list setting's items. */
Names project_list(const Project *project, const ProjectSettings *settings, const char *name);

/* The element in <Global> with this name and id; NULL if there is none, or `id` is NULL. */
xmlNode *project_find(const Project *project, const char *name, const char *id);

/* A file's URL in the project, as a path from the job's folder. */
const char *project_path(const Project *project, const char *url);

/* Reads a linked file, whose path for messages goes to `*path`. */
Slice project_read(const Project *project, const char *url, Place from, const char **path);

/* The <Record> for `reference`, which is a <Metadata>'s id or a file's URL. NULL if `reference` is
 * NULL or the metadata comes from a database. */
xmlNode *project_record(const Project *project, const char *reference, Place from);

/* Reading a job's files, as text or as XML. */
#pragma once

#include "import/context.h"

/* `what` is for the message, as in "the job". There is a NUL after the bytes. */
Slice files_load(ImportContext *import, const char *path, const char *what);

/* As UTF-8 with LF line ends. A byte order mark overrules `encoding`. */
const char *files_decode(ImportContext *import, Slice bytes, const char *encoding,
                         const char *path);

/* Whether the first character, after any byte order mark and white space, is `<`. */
bool files_is_xml(Slice bytes);

/* Gives the root. */
xmlNode *files_parse(ImportContext *import, Slice bytes, const char *path);

/* A path that is relative to the job's folder, as one that can be opened. */
const char *files_beside_job(ImportContext *import, const char *path);
bool files_exists(const char *path);

/* Takes a line, without its end, off `*text`. */
Slice take_line(const char **text);

/* These three take NULL for a node, and give NULL if there is no such thing. A path has a / between
 * the names of its elements. */
xmlNode *xml_find(xmlNode *node, const char *path);
const char *xml_text(ImportContext *import, xmlNode *node, const char *path);
const char *xml_attribute(ImportContext *import, const xmlNode *node, const char *name);

Place xml_place(const xmlNode *node);

#define FOR_NAMED(child, parent, name)                                                             \
    FOR_CHILDREN (child, parent)                                                                   \
        if (node_is(child, name))

/* Reading a job's files, as text or as XML. */
#pragma once

#include "import/context.h"

/* Reads a whole file, and puts a NUL after it. `what` names it in messages, as in "the job". */
Slice files_load(ImportContext *import, const char *path, const char *what);

/* Converts `bytes` to UTF-8 with LF line ends. A byte order mark overrules `encoding`. */
const char *files_decode(ImportContext *import, Slice bytes, const char *encoding,
                         const char *path);

/* Whether the first character, after any byte order mark and white space, is `<`. */
bool files_is_xml(Slice bytes);

/* Parses `bytes` as XML and returns the root element. */
xmlNode *files_parse(ImportContext *import, Slice bytes, const char *path);

/* Resolves `path` from the job's folder. */
const char *files_beside_job(ImportContext *import, const char *path);
bool files_exists(const char *path);

/* Takes a line, without its end, off `*text`. */
Slice take_line(const char **text);

/* These three return NULL if `node` is NULL or has no such element or attribute. A `path` is
 * element names with / between them; "" is `node` itself. */
xmlNode *xml_find(xmlNode *node, const char *path);
const char *xml_text(ImportContext *import, xmlNode *node, const char *path);
const char *xml_attribute(ImportContext *import, const xmlNode *node, const char *name);

Place xml_place(const xmlNode *node);

#define FOR_NAMED(child, parent, name)                                                             \
    FOR_CHILDREN (child, parent)                                                                   \
        if (node_is(child, name))

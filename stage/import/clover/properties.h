/* Java's properties files. */
#pragma once

#include "import/context.h"

Pairs properties_parse(ImportContext *import, const char *text, const char *path);

/* Replaces \n, \t, \r, \f, \uXXXX and \\. Before any other character a backslash is dropped, as in
 * Java's files, or else kept. */
const char *properties_unescape(ImportContext *import, const char *text, bool keep_others);

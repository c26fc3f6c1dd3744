/* Parses Java properties files, in which CloverETL keeps shared tables and parameters. */
#pragma once

#include "import/context.h"

Pairs properties_parse(ImportContext *import, const char *text, const char *path);

/* Decodes \n, \t, \r, \f, \uXXXX and \\. A backslash before any other character is dropped, as Java
 * does, unless `keep_others` is set. */
const char *properties_unescape(ImportContext *import, const char *text, bool keep_others);

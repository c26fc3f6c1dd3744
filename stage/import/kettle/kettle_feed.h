/* What a step of Kettle or Hop gives: the fields and the source of its rows. */
#pragma once

#include "import/feed.h"

/* `step` is NULL if the job does not hold it. */
Feed kettle_feed(ImportContext *import, const char *name, xmlNode *step);

/* A setting as a template. The variables for the job's own folder are "." there. */
const char *kettle_template(ImportContext *import, const char *text);

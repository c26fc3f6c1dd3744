/* From the command line to an open stage. */
#pragma once

#include "cli/arguments.h"
#include "xmlenrich.h"

/* Both say why and return NULL if they fail. */
xmlenrich_options *load_options(const Arguments *arguments);
xmlenrich_stage *load_stage(const xmlenrich_options *options);

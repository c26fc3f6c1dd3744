/* From the command line to an open stage. */
#pragma once

#include "arguments.h"
#include "xmlenrich.h"

/* Reads the configurations and loads their tables. Says why and returns NULL if that fails. */
xmlenrich_stage *load_stage(const Arguments *arguments);

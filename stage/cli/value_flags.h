/* --values, --template, --default and --no-values, as a lookup's valueMap and metadataMap. */
#pragma once

#include "cli/arguments.h"
#include "cli/config_writer.h"

/* Adds those elements to the writer's current lookup. On failure, prints a message. */
bool value_flags_write(ConfigWriter *writer, const LookupFlags *flags);

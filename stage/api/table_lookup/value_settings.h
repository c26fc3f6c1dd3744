/* The settings "values", "template", "default" and "no-values", as a valueMap and a metadataMap. */
#pragma once

#include "api/table_lookup/config_writer.h"
#include "config/table_settings.h"

/* Adds those elements to the writer's current lookup. */
bool value_settings_write(ConfigWriter *writer, const TableLookup *settings);

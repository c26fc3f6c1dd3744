/* Turning each TableLookup into a configuration, so that the two ways of giving a lookup cannot
 * differ. */
#pragma once

#include "base/buffer.h"
#include "config/config.h"

/* Like config_read, for options that may have tables. */
bool translation_read(Config *config, const Options *options, Error *error);

/* Writes the tables' lookups as one configuration, without any connection string that holds a
 * password. */
bool translation_print(const Options *options, Buffer *xml, Error *error);

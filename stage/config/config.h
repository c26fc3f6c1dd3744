/* Reads configuration XML into a Config. No table or document is opened here. */
#pragma once

#include "config/specs.h"

/* Reads every configuration in `options`. Free `config` even if this fails. */
bool config_read(Config *config, const Options *options, Error *error);
void config_free(Config *config);

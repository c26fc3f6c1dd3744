/* The part of a configuration that says where a feed's rows come from. */
#pragma once

#include "import/write/config_markup.h"

/* Writes it, and names at `place` what cannot be carried over. */
void put_source(ConfigMarkup *markup, const Feed *feed, Place place);

/* What that source calls the field, as a template. */
const char *source_label(ImportContext *import, const Feed *feed, const Field *field);

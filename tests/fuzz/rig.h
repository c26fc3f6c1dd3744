/* What the libFuzzer targets share. */
#pragma once

#include "base/buffer.h"
#include "xmlenrich.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts, which the fuzzer reports, unless `holds`. */
void require(bool holds, const char *what);

/* A path that has these bytes, until the next call. */
const char *rig_file(Slice bytes);

/* `options` are names and values in turn, and end with NULL. NULL if it does not open. */
xmlenrich_stage *rig_open(const char *config, const char *const *options);

/* Runs a document in pieces, into `out`, and returns whether it was accepted. */
bool rig_run(xmlenrich_stage *stage, Slice document, size_t piece, Buffer *out);

/* Whether libxml2's own tree parser takes it. */
bool rig_is_well_formed(Slice document);

/* Reads a configuration and prepares its lookups, but opens nothing that it names. */
bool rig_prepare(const xmlenrich_options *options);

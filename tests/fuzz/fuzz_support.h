/* What the libFuzzer targets share. */
#pragma once

#include "base/buffer.h"
#include "xmlenrich.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts, which the fuzzer reports, unless `holds`. */
void require(bool holds, const char *what);

/* Whether `error` has a message, and is about the input and not about memory. */
bool blames_input(const xmlenrich_error *error);

/* The path of a file that holds `bytes`, until the next call. */
const char *file_holding(Slice bytes);

/* `options` are names and values in turn, and end with NULL. Returns NULL if `config` is refused.
 */
xmlenrich_stage *open_stage(const char *config, const char *const *options);

/* Feeds `document`, `piece` bytes at a time, with output to `out`. False if it is refused. */
bool enrich_in_pieces(xmlenrich_stage *stage, Slice document, size_t piece, Buffer *out);

/* Whether libxml2's own tree parser accepts `document`. */
bool is_well_formed(Slice document);

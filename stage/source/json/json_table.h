/* Reads a table from JSON, which `fileName` and `rows` may hold in place of CSV. */
#pragma once

#include "source/csv/decoder.h"

/* Whether the text of a decoder that has just been opened is JSON. */
bool json_table_recognise(const Decoder *decoder, const SourceRead *read);

/* Sends the header and every row of that text to the read's sink. */
bool json_table_read(Decoder *decoder, const SourceRead *read);

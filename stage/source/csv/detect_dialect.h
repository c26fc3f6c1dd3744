/* Works out a table's Dialect from its settings and its first rows. */
#pragma once

#include "source/csv/decoder.h"
#include "source/csv/dialect.h"

/* Moves the decoder past skipRows and Excel's "sep=;" line, and leaves the first rows in its
 * window. The separator is the configured one, else that line's, else what those rows show. */
bool dialect_read(Dialect *dialect, Decoder *decoder, const SourceRead *read);

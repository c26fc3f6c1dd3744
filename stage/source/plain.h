/* A short cut past libcsv, which looks at one byte at a time, for lines that need none of its
 * rules. It only ever says "these are certainly the cells". libcsv remains the authority on all
 * else. */
#pragma once

#include "base/slice.h"

/* Splits a line, given without its line end, and returns the number of cells. `cells` has room for
 * one more than the line has bytes. Returns 0 if a quote is doubled, left open or beside a space.
 */
size_t plain_split(Slice line, char separator, char quote, Slice *cells);

/* Pieces in a Spool that come out whole again, because each has its size before it. */
#pragma once

#include "io/spool.h"

bool sized_add(Spool *spool, Slice piece, Error *error);

/* Gives each piece to `sink`. `error` is filled only if they cannot be read back. */
bool sized_play(const Spool *spool, Sink sink, Error *error);

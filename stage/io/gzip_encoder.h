/* The Coder that packs gzip. It cuts the text into pieces of one size, which threads can share, and
 * joins them into one member. So its bytes depend on nothing but the text. */
#pragma once

#include "io/coder.h"

enum { GZIP_PIECE_SIZE = 512 << 10 };

void *gzip_encoder_open(void);
CoderStatus gzip_encoder_run(void *state, CoderStep *step);
void gzip_encoder_close(void *state);

/* Call this before the first run. `threads` counts the caller; the others start as pieces fill. */
void gzip_encoder_set_threads(void *state, size_t threads);

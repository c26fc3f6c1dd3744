/* The Coder that unpacks gzip. */
#pragma once

#include "io/coder.h"

void *gzip_decoder_open(void);
CoderStatus gzip_decoder_run(void *state, CoderStep *step);
void gzip_decoder_close(void *state);

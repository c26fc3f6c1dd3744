/* Small files that are read whole: configurations and jobs. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends the file to `text`. `what` is for the message, as in "the configuration". */
bool file_read(const char *path, const char *what, Buffer *text, Error *error);

/* The path up to and with its last slash; empty if it has none. */
Slice path_folder(const char *path);

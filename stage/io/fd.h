/* File descriptors. Reading and writing carry on after a signal, and wait on a non-blocking
 * descriptor, which is what some hosts give a child process. All set errno when they fail. */
#pragma once

#include "base/slice.h"

#include <sys/types.h>

/* Returns the count of bytes read, 0 at the end, or -1. */
ssize_t fd_read(int descriptor, char *bytes, size_t size);

/* Writes all the bytes. */
bool fd_write(int descriptor, Slice bytes);

/* One pwrite. Like fd_write, it raises no signal. */
bool fd_write_at(int descriptor, Slice bytes, off_t offset);

/* Opens a private file with no name, in `folder` or, if that is NULL, in $TMPDIR. Returns -1 if it
 * cannot. */
int fd_open_scratch(const char *folder);

/* read(2) and write(2) that carry on after a signal, and wait on a non-blocking descriptor, which
 * is what some hosts give a child process. Both set errno when they fail. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Returns the count of bytes read, 0 at the end, or -1. */
ssize_t descriptor_read(int descriptor, char *bytes, size_t size);

/* Writes all the bytes. */
bool descriptor_write(int descriptor, const char *bytes, size_t size);

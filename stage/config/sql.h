/* What can be told of a query without asking a database. */
#pragma once

#include <stddef.h>

/* The ? marks that are outside quotes and comments. */
size_t sql_count_parameters(const char *sql);

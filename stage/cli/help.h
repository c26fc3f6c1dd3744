/* The text of --help. */
#pragma once

/* Prints it to standard output. */
void help_print(void);

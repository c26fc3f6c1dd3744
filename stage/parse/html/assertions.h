/* Debian builds gumbo with its assertions on, and a few odd pages fail them. Since the library must
 * never abort, gumbo's own reference to the C library's __assert_fail is pointed here. Other code's
 * assertions are not touched, and nor are gumbo's while another part of the program calls it. */
#pragma once

#include <stdbool.h>

/* Must not return. */
typedef void AssertionFn(void *context);

/* Has `handler` called if gumbo fails an assertion on this thread; NULL ends that. False, with
 * errno set, if gumbo's reference cannot be changed. */
bool gumbo_assertions_catch(AssertionFn *handler, void *context);

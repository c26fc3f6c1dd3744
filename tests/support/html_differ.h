/* Checks what must hold for any HTML page, for the fuzzer and the property tests. */
#pragma once

#include "base/slice.h"

/* What is wrong with the way `page` is enriched, or NULL. `choice` picks the lookup. The lookups
 * that write attributes must give one result with the tag scanner and with gumbo, and change no
 * other byte. Those that write content must fail cleanly, or give a page that they leave alone. */
const char *html_fault(Slice page, unsigned choice);

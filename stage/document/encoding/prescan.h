/* Finds the <meta> that declares an HTML page's encoding, before the page is decoded. */
#pragma once

#include "document/encoding/web_encodings.h"

/* The encoding that the first <meta> with a known label names; or NULL. This is the HTML standard's
 * prescan, but it passes over scripts and other raw text, and goes on to the end of the page, as a
 * browser's parser does. */
const WebEncoding *prescan_page(Slice page);

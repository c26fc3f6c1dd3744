/* What follows a page's declaration of its encoding, or comes before it as text, changes nothing.
 */
#include "document/encoding/prescan.h"
#include "fuzz_support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Slice page = {(const char *)data, size};
    const WebEncoding *found = prescan_page(page);
    Buffer longer = {0};
    buffer_add(&longer, slice_head(SLICE("a charset in the text "), size % 23));
    buffer_add(&longer, page);
    require(prescan_page(buffer_slice(&longer)) == found, "text in front changes the encoding");
    buffer_add_text(&longer, "<meta charset=koi8-r>");
    require(!found || prescan_page(buffer_slice(&longer)) == found, "a later <meta> wins");
    buffer_free(&longer);
    return 0;
}

#include "document/document.h"

bool document_check_large_tree(const Document *document, size_t size, const char *what) {
    if (size > document->limits->of[LIMIT_TREE])
        return FAIL_LIMIT(document->limits, LIMIT_TREE, what, (Place){.file = document->name},
                          document->error);
    if (document->await_turn)
        document->await_turn(document->turn_context);
    return true;
}

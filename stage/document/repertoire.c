#include "document/repertoire.h"

#include "base/text.h"

bool repertoire_init(Repertoire *repertoire, USet *set) {
    if (!set)
        return false;
    /* A frozen set is quicker to ask. One that ran out of memory cannot be frozen. */
    uset_freeze(set);
    if (!uset_isFrozen(set)) {
        uset_close(set);
        return false;
    }
    repertoire->set = set;
    for (size_t character = 0; character < COUNT_OF(repertoire->has_low); character++)
        repertoire->has_low[character] = uset_contains(set, (UChar32)character);
    repertoire->has_printable_ascii = uset_containsRange(set, ' ', '~');
    return true;
}

void repertoire_free(Repertoire *repertoire) {
    if (repertoire->set)
        uset_close(repertoire->set);
}

bool repertoire_is_whole(const Repertoire *repertoire) {
    return uset_containsRange(repertoire->set, 0, 0xD7FF) &&
           uset_containsRange(repertoire->set, 0xE000, 0x10FFFF);
}

size_t repertoire_span(const Repertoire *repertoire, Slice text) {
    for (size_t at = 0; at < text.size;) {
        unsigned char byte = (unsigned char)text.data[at];
        if (byte < 0x80 && repertoire->has_low[byte]) {
            at++;
            continue;
        }
        size_t next = at;
        int32_t character = text_next(text, &next);
        if (!((size_t)character < COUNT_OF(repertoire->has_low)
                  ? repertoire->has_low[character]
                  : uset_contains(repertoire->set, character)))
            return at;
        at = next;
    }
    return text.size;
}

#include "parse/libxml2/old_dictionary.h"

#if LIBXML_VERSION < 21200

enum { FULL = 20000 };

/* libxml2 compares these by their addresses. */
static bool move_namespaces(const xmlParserCtxt *parser) {
    for (int i = 0; i < parser->nsNr; i++) {
        const xmlChar *old = parser->nsTab[i], *moved = xmlDictLookup(parser->dict, old, -1);
        if (old && !moved)
            return false;
        parser->nsTab[i] = moved;
    }
    return true;
}

/* The first dictionary has the DTD's names, and stays behind each later one. */
bool dictionary_renew(FullDictionaries *full, xmlParserCtxt *parser) {
    int inherited = full->count ? xmlDictSize(full->items[0]) : 0;
    if (xmlDictSize(parser->dict) - inherited < FULL + parser->nsNr || parser->nameNr == 0)
        return true;
    xmlDict *fresh = VECTOR_RESERVE(*full, 1)
                         ? xmlDictCreateSub(full->count ? full->items[0] : parser->dict)
                         : NULL;
    if (!fresh)
        return false;
    full->items[full->count++] = parser->dict;
    parser->dict = fresh;
    return move_namespaces(parser);
}

size_t dictionary_cost(const xmlParserCtxt *parser) {
    size_t count = (size_t)xmlDictSize(parser->dict);
    return count * count / 64;
}

#else

bool dictionary_renew(FullDictionaries *full, xmlParserCtxt *parser) {
    (void)full, (void)parser;
    return true;
}

size_t dictionary_cost(const xmlParserCtxt *parser) {
    (void)parser;
    return 0;
}

#endif

void dictionaries_free(FullDictionaries *full) {
    FOR_EACH (dictionary, *full)
        xmlDictFree(*dictionary);
    free(full->items);
}

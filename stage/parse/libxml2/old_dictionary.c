#include "parse/libxml2/old_dictionary.h"

enum { IS_OLD_LIBXML2 = LIBXML_VERSION < 21200, MAX_NAMES = 20000 };

/* libxml2 compares prefixes and URIs by address, so they must be in the new dictionary. */
static bool move_namespaces(const xmlParserCtxt *parser) {
    for (int i = 0; i < parser->nsNr; i++) {
        const xmlChar *old = parser->nsTab[i], *moved = xmlDictLookup(parser->dict, old, -1);
        if (old && !moved)
            return false;
        parser->nsTab[i] = moved;
    }
    return true;
}

/* The first dictionary has the DTD's names, and is the parent of each later one. */
bool dictionary_renew(FullDictionaries *full, xmlParserCtxt *parser) {
    if (!IS_OLD_LIBXML2)
        return true;
    int inherited = full->count ? xmlDictSize(full->items[0]) : 0;
    if (xmlDictSize(parser->dict) - inherited < MAX_NAMES + parser->nsNr || parser->nameNr == 0)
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
    return IS_OLD_LIBXML2 ? count * count / 64 : 0;
}

void dictionaries_free(FullDictionaries *full) {
    FOR_EACH (dictionary, *full)
        xmlDictFree(*dictionary);
    free(full->items);
}

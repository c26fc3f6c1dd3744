/* Keeping libxml2's dictionary of names quick.
 *
 * Before 2.12 its hash table stops growing at a few thousand buckets, so a document with a million
 * different names takes quadratic time. Later versions need none of this. */
#pragma once

#include "base/libxml.h"
#include "base/vector.h"

/* The dictionaries that a parser has filled. Open elements may still have their names there. */
typedef VECTOR(xmlDict *) FullDictionaries;

/* Gives the parser an empty dictionary if its own is full. Call it between two pushes. False if
 * memory ran out. */
bool dictionary_renew(FullDictionaries *full, xmlParserCtxt *parser);

/* After the parser has been freed. */
void dictionaries_free(FullDictionaries *full);

/* The time that filling the parser's dictionary has cost, as bytes of entity text. This matters
 * only where the dictionary cannot be renewed: in a DTD, or in one entity. */
size_t dictionary_cost(const xmlParserCtxt *parser);

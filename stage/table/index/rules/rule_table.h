/* What the kinds glob and regex share: a table whose keys are rules, of which the first that fits
 * wins. The two differ only in their parsers. */
#pragma once

#include "table/index.h"
#include "table/index/rules/dfa.h"

RuleParser glob_parse, regex_parse;

/* An IndexType's `compile_rules`, given the parser. */
void *rule_table_compile(const Table *table, RuleParser *parse, size_t *bad_row, Error *error);

void rule_table_find(const Table *table, Slice key, LookupResult *result);
void rule_table_release(void *index);
bool rule_table_spell_key(Buffer *out, Slice text, KeyOrigin origin);

#define RULE_TABLE_METHODS                                                                         \
    .find = rule_table_find, .release = rule_table_release, .spell_key = rule_table_spell_key

/* The kind of table whose keys are language tags. A tag that has no row falls back a subtag at a
 * time, as in the lookup of RFC 4647. Tags are spelt so that this is a search for the longest
 * prefix, which a compiled table can do too: zh_Hant is "-zh-hant-", and the default * is "-". */
#include "key/key.h"
#include "table/index.h"

static bool is_letter(char byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

/* Appends each subtag of `tag` in lower case, and a mark after it. False if one is malformed. */
static bool add_subtags(Buffer *out, Slice tag) {
    for (size_t at = 0, start = 0; at <= tag.size; at++) {
        if (at < tag.size && (is_letter(tag.data[at]) || is_digit(tag.data[at]))) {
            buffer_add_byte(out, (char)(tag.data[at] | 0x20));
            continue;
        }
        if (at == start || (at < tag.size && tag.data[at] != '-' && tag.data[at] != '_'))
            return false;
        /* A subtag of one character, as in de-x-old, goes when the subtag after it does. */
        buffer_add_byte(out, at - start == 1 && at < tag.size ? '_' : '-');
        start = at + 1;
    }
    return true;
}

static Slice before_byte(Slice text, char byte) {
    const char *found = memchr(text.data, byte, text.size);
    return found ? slice_between(text.data, found) : text;
}

/* Of a POSIX locale such as sr_RS.UTF-8@latin, the encoding is left out, and the modifier is one
 * more subtag. */
static bool spell_tag(Buffer *out, Slice text, KeyOrigin origin) {
    buffer_add_byte(out, '-');
    if (origin.in_table && slice_is(text, "*"))
        return true;
    Slice locale = before_byte(text, '@'), tag = before_byte(locale, '.');
    if (!add_subtags(out, tag))
        return false;
    Slice encoding = slice_from(locale, tag.size);
    if (slice_count(encoding, '.') > 1 || slice_count(encoding, ' '))
        return false;
    return locale.size == text.size || add_subtags(out, slice_from(text, locale.size + 1));
}

static void find(const Table *table, Slice key, LookupResult *result) {
    const char *separator = memrchr(key.data, KEY_SEPARATOR, key.size);
    size_t tag_start = separator ? (size_t)(separator + 1 - key.data) : 0;
    Rows rows = hash_find(table->rows, key);
    for (size_t size = smaller(key.size - 1, hash_longest_key(table->rows));
         size > tag_start && !rows.first; size--)
        if (key.data[size - 1] == '-') {
            rows = hash_find(table->rows, slice_head(key, size));
            result->inexact = true;
        }
    lookup_result_add(result, table, rows, 0);
}

#define BAD_TAG "is not a language tag, such as en or pt-BR"

const IndexType language_index = {
    .word = "language",
    .find = find,
    .spell_key = spell_tag,
    .bad_table_key = BAD_TAG,
    .bad_document_key = BAD_TAG,
    .compiled_search = SEARCH_LONGEST_PREFIX,
};

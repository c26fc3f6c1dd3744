#include "table/file/key_characters.h"

#include "base/text.h"

#include <unicode/uchar.h>

enum { CODE_POINTS = UCHAR_MAX_VALUE + 1 };

bool key_characters_add(KeyCharacters *characters, Slice key) {
    for (size_t at = 0; at < key.size;) {
        if ((signed char)key.data[at] >= 0) {
            at++;
            continue;
        }
        if (!characters->bits)
            characters->bits = calloc(CODE_POINTS / 8, 1);
        if (!characters->bits)
            return false;
        uint32_t character = (uint32_t)text_next(key, &at);
        if (character < CODE_POINTS)
            characters->bits[character / 8] |= (unsigned char)(1U << character % 8);
    }
    return true;
}

void key_characters_free(KeyCharacters *characters) {
    free(characters->bits);
}

/* Whether the lookup may normalise, fold or remove `character` in a key. */
static bool affects_spelling(UChar32 character, const LookupSpec *lookup) {
    bool folds = false;
    FOR_EACH (key, lookup->keys)
        folds |= key->ignore_case.value != 0;
    return !u_hasBinaryProperty(character, UCHAR_NFC_INERT) ||
           (folds && u_hasBinaryProperty(character, UCHAR_CASE_SENSITIVE)) ||
           (lookup->remove_marks.value && U_GET_GC_MASK(character) & U_GC_M_MASK);
}

bool key_characters_describe(const KeyCharacters *characters, const LookupSpec *lookup,
                             json_t *manifest) {
    json_t *unassigned = json_array();
    UVersionInfo needed = {1, 1}, age;
    int failed = 0;
    for (UChar32 character = 0; characters->bits && character < CODE_POINTS; character++) {
        if (!(characters->bits[character / 8] >> character % 8 & 1))
            continue;
        u_charAge(character, age);
        if (age[0] == 0)
            failed |= json_array_append_new(unassigned, json_integer(character));
        else if (memcmp(age, needed, sizeof age) > 0 && affects_spelling(character, lookup))
            memcpy(needed, age, sizeof age);
    }
    char text[U_MAX_VERSION_STRING_LENGTH];
    u_versionToString(needed, text);
    failed |= json_object_update_new(manifest,
                                     json_pack("{ss ss so}", "unicode", U_UNICODE_VERSION,
                                               "unicodeNeeded", text, "unassigned", unassigned));
    return !failed;
}

bool key_characters_check(const json_t *manifest, const LookupSpec *lookup, Error *error) {
    const char *needed_text = json_string_value(json_object_get(manifest, "unicodeNeeded"));
    UVersionInfo needed = {0}, own;
    if (needed_text)
        u_versionFromString(needed, needed_text);
    u_getUnicodeVersion(own);
    bool differs = memcmp(needed, own, sizeof own) > 0;
    const json_t *unassigned = json_object_get(manifest, "unassigned");
    for (size_t i = 0; !differs && i < json_array_size(unassigned); i++)
        differs =
            affects_spelling((UChar32)json_integer_value(json_array_get(unassigned, i)), lookup);
    if (!differs)
        return true;
    const char *stored_version = json_string_value(json_object_get(manifest, "unicode"));
    return FAIL_TABLE(error, (Place){.file = lookup->table_file.text},
                      "this was made with Unicode %s, and has keys that Unicode " U_UNICODE_VERSION
                      " may spell otherwise; compile it again on this machine",
                      stored_version ? stored_version : "of another version");
}

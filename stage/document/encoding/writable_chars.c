#include "document/encoding/writable_chars.h"

#include <iconv.h>
#include <stdbool.h>
#include <unicode/ucnv.h>

static bool reads_back(UConverter *writer, iconv_t reader, UChar subtree_query) {
    char bytes[16], *in = bytes;
    UErrorCode status = U_ZERO_ERROR;
    size_t size = (size_t)ucnv_fromUChars(writer, bytes, sizeof bytes, &subtree_query, 1, &status);
    wchar_t read[2] = {0};
    char *out = (char *)read;
    size_t room = sizeof read;
    bool ok = U_SUCCESS(status) && iconv(reader, &in, &size, &out, &room) != (size_t)-1;
    iconv(reader, NULL, NULL, &out, &room);
    return ok && read[0] == subtree_query && read[1] == 0;
}

static void keep_agreed(USet *set, UConverter *writer, const char *encoding) {
    iconv_t reader = iconv_open("WCHAR_T", encoding);
    if ((intptr_t)reader == -1)
        return;
    uset_removeRange(set, 0x10000, 0x10FFFF);
    for (UChar32 character = ' '; character < 0x10000; character++)
        if (uset_contains(set, character) && !reads_back(writer, reader, (UChar)character))
            uset_remove(set, character);
    iconv_close(reader);
}

USet *writable_chars_open(const char *encoding) {
    UErrorCode status = U_ZERO_ERROR;
    UConverter *writer = ucnv_open(encoding, &status);
    USet *set = U_SUCCESS(status) ? uset_openEmpty() : NULL;
    if (set)
        ucnv_getUnicodeSet(writer, set, UCNV_ROUNDTRIP_SET, &status);
    bool is_unicode = set && uset_contains(set, 0x10FFFD);
    if (set && !is_unicode)
        keep_agreed(set, writer, encoding);
    ucnv_close(writer);
    if (set && U_FAILURE(status))
        uset_close(set);
    return U_SUCCESS(status) ? set : NULL;
}

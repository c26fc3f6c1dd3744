#include "base/convert.h"

UConverter *converter_open(const char *name) {
    UErrorCode status = U_ZERO_ERROR;
    /* ICU takes an empty name for the locale's encoding. */
    UConverter *converter = *name ? ucnv_open(name, &status) : NULL;
    if (converter) {
        ucnv_setToUCallBack(converter, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
        ucnv_setFromUCallBack(converter, UCNV_FROM_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
    }
    return converter;
}

bool encoding_is_known(const char *name) {
    UConverter *converter = converter_open(name);
    bool known = converter != NULL;
    ucnv_close(converter);
    return known;
}

const char *encoding_of_mark(Slice head) {
    UErrorCode status = U_ZERO_ERROR;
    const char *name =
        ucnv_detectUnicodeSignature(head.data, (int32_t)smaller(head.size, 4), NULL, &status);
    /* ICU knows the mark of UTF-EBCDIC, which is four letters of Latin-1, but cannot read it. */
    return name && strcmp(name, "UTF-EBCDIC") != 0 ? name : NULL;
}

bool conversion_open(Conversion *conversion, const char *from, const char *to) {
    conversion->from = converter_open(from);
    conversion->to = converter_open(to);
    conversion->pivot_read = conversion->pivot_written = 0;
    return conversion->from && conversion->to;
}

static bool convert(Conversion *conversion, Slice bytes, bool last, Buffer *out) {
    enum { STEP = 1 << 16 };
    UChar *pivot = conversion->pivot;
    UChar *read = pivot + conversion->pivot_read, *written = pivot + conversion->pivot_written;
    const char *at = bytes.data, *end = slice_end(bytes);
    UErrorCode status;
    do {
        char *room = buffer_room(out, STEP), *filled = room;
        if (!room)
            return false;
        const char *stop = at + smaller((size_t)(end - at), STEP);
        status = U_ZERO_ERROR;
        ucnv_convertEx(conversion->to, conversion->from, &filled, room + STEP, &at, stop, pivot,
                       &read, &written, pivot + COUNT_OF(conversion->pivot), false,
                       (UBool)(last && stop == end), &status);
        out->size += (size_t)(filled - room);
    } while (status == U_BUFFER_OVERFLOW_ERROR || (U_SUCCESS(status) && at < end));
    conversion->pivot_read = (size_t)(read - pivot);
    conversion->pivot_written = (size_t)(written - pivot);
    return U_SUCCESS(status);
}

bool conversion_run(Conversion *conversion, Slice bytes, bool last, Buffer *out) {
    if (convert(conversion, bytes, last, out))
        return true;
    /* ICU stops at a bad byte with the text before it still in the pivot. */
    convert(conversion, SLICE(""), false, out);
    return false;
}

void conversion_reset(Conversion *conversion) {
    ucnv_resetToUnicode(conversion->from);
    ucnv_resetFromUnicode(conversion->to);
    conversion->pivot_read = conversion->pivot_written = 0;
}

void conversion_close(Conversion *conversion) {
    ucnv_close(conversion->from);
    ucnv_close(conversion->to);
    conversion->from = conversion->to = NULL;
}

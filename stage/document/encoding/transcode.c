#include "document/encoding/transcode.h"

#include "document/encoding/detect.h"

#include <iconv.h>

enum { CHUNK_SIZE = 1 << 16 };

void transcoder_init(Transcoder *transcoder, Sink decoded, Window *window, Sink output) {
    *transcoder = (Transcoder){.decoded = decoded, .window = window, .output = output};
}

void transcoder_reset(Transcoder *transcoder, const char *forced) {
    transcoder->forced = forced;
    if (transcoder->converts) {
        conversion_close(&transcoder->in);
        conversion_close(&transcoder->back);
        conversion_close(&transcoder->out);
    }
    transcoder->writable_chars = NULL;
    transcoder->decided = transcoder->converts = false;
    buffer_clear(&transcoder->head);
    buffer_clear(&transcoder->text);
    buffer_clear(&transcoder->unchecked);
    buffer_clear(&transcoder->returned);
    buffer_clear(&transcoder->encoded);
}

void transcoder_free(Transcoder *transcoder) {
    transcoder_reset(transcoder, NULL);
    FOR_EACH (known, transcoder->known)
        uset_close(known->writable_chars);
    free(transcoder->known.items);
    buffer_free(&transcoder->head);
    buffer_free(&transcoder->text);
    buffer_free(&transcoder->unchecked);
    buffer_free(&transcoder->returned);
    buffer_free(&transcoder->encoded);
}

static Error *error_of(const Transcoder *transcoder) {
    return transcoder->window->document->error;
}

static bool reads_back(UConverter *writer, iconv_t reader, UChar character) {
    char bytes[16], *in = bytes;
    UErrorCode status = U_ZERO_ERROR;
    size_t size = (size_t)ucnv_fromUChars(writer, bytes, sizeof bytes, &character, 1, &status);
    wchar_t read[2] = {0};
    char *out = (char *)read;
    size_t room = sizeof read;
    bool ok = U_SUCCESS(status) && iconv(reader, &in, &size, &out, &room) != (size_t)-1;
    iconv(reader, NULL, NULL, &out, &room);
    return ok && read[0] == character && read[1] == 0;
}

static void keep_what_iconv_reads(USet *set, UConverter *writer, const char *encoding) {
    iconv_t reader = iconv_open("WCHAR_T", encoding);
    if ((intptr_t)reader == -1)
        return;
    uset_removeRange(set, 0x10000, 0x10FFFF);
    for (UChar32 character = ' '; character < 0x10000; character++)
        if (uset_contains(set, character) && !reads_back(writer, reader, (UChar)character))
            uset_remove(set, character);
    iconv_close(reader);
}

/* The characters that ICU can write and that iconv, which most readers of XML use, reads back
 * unchanged. (For a name such as Shift_JIS, ICU has one vendor's larger table.) NULL if memory ran
 * out. */
static USet *writable_chars_open(const char *encoding) {
    UErrorCode status = U_ZERO_ERROR;
    UConverter *writer = ucnv_open(encoding, &status);
    USet *set = U_SUCCESS(status) ? uset_openEmpty() : NULL;
    if (set)
        ucnv_getUnicodeSet(writer, set, UCNV_ROUNDTRIP_SET, &status);
    bool is_unicode = set && uset_contains(set, 0x10FFFD);
    if (set && !is_unicode)
        keep_what_iconv_reads(set, writer, encoding);
    ucnv_close(writer);
    if (set && U_FAILURE(status))
        uset_close(set);
    return U_SUCCESS(status) ? set : NULL;
}

static const USet *find_writable_chars(Transcoder *transcoder) {
    enum { MAX_KEPT = 32 };
    FOR_EACH (known, transcoder->known)
        if (ucnv_compareNames(known->name, transcoder->name) == 0)
            return known->writable_chars;
    if (transcoder->known.count == MAX_KEPT)
        uset_close(transcoder->known.items[--transcoder->known.count].writable_chars);
    KnownEncoding known = {.writable_chars = writable_chars_open(transcoder->name)};
    memcpy(known.name, transcoder->name, sizeof known.name);
    if (!known.writable_chars || VECTOR_ADD(transcoder->known, known))
        return known.writable_chars;
    uset_close(known.writable_chars);
    return NULL;
}

static bool open_conversions(Transcoder *transcoder) {
    transcoder->converts = true;
    if (conversion_open(&transcoder->in, transcoder->name, "UTF-8") &&
        conversion_open(&transcoder->back, "UTF-8", transcoder->name) &&
        conversion_open(&transcoder->out, "UTF-8", transcoder->name))
        transcoder->writable_chars = find_writable_chars(transcoder);
    return transcoder->writable_chars || FAIL_MEMORY(error_of(transcoder));
}

/* Converts the text back at once, and compares that with the bytes that it came from. */
static bool survives_round_trip(Transcoder *transcoder, Slice bytes, bool last) {
    buffer_add(&transcoder->unchecked, bytes);
    if (!conversion_run(&transcoder->back, buffer_slice(&transcoder->text), last,
                        &transcoder->returned))
        return false;
    size_t size = smaller(transcoder->unchecked.size, transcoder->returned.size);
    if (!slice_equal(buffer_part(&transcoder->unchecked, 0, size),
                     buffer_part(&transcoder->returned, 0, size)))
        return false;
    buffer_drop_front(&transcoder->unchecked, size);
    buffer_drop_front(&transcoder->returned, size);
    return !last || transcoder->unchecked.size + transcoder->returned.size == 0;
}

/* The text before the bytes that differ is passed on first, which gives the error their place. */
static bool fail_round_trip(Transcoder *transcoder) {
    size_t same = 0, size = smaller(transcoder->unchecked.size, transcoder->returned.size);
    while (same < size && transcoder->unchecked.data[same] == transcoder->returned.data[same])
        same++;
    conversion_close(&transcoder->in);
    transcoder->text.size = 0;
    if (conversion_open(&transcoder->in, transcoder->name, "UTF-8"))
        conversion_run(&transcoder->in, buffer_part(&transcoder->unchecked, 0, same), false,
                       &transcoder->text);
    sink_write(transcoder->decoded, buffer_slice(&transcoder->text));
    return FAIL_DOCUMENT(error_of(transcoder), window_place(transcoder->window, SIZE_MAX),
                         "these bytes would change on their way from %s and back; convert the "
                         "document to UTF-8 first",
                         transcoder->name);
}

static bool convert(Transcoder *transcoder, Slice bytes, bool last) {
    transcoder->text.size = 0;
    bool valid = conversion_run(&transcoder->in, bytes, last, &transcoder->text);
    bool survives =
        !valid || !transcoder->output.write || survives_round_trip(transcoder, bytes, last);
    if (transcoder->text.failed || transcoder->unchecked.failed || transcoder->returned.failed)
        return FAIL_MEMORY(error_of(transcoder));
    if (!survives)
        return fail_round_trip(transcoder);
    if (!sink_write(transcoder->decoded, buffer_slice(&transcoder->text)))
        return false;
    return valid || FAIL_DOCUMENT(error_of(transcoder), window_place(transcoder->window, SIZE_MAX),
                                  "these bytes are not %s; %s", transcoder->name,
                                  window_encoding_advice(transcoder->window));
}

static bool pass_on(Transcoder *transcoder, Slice bytes, bool last) {
    if (!transcoder->converts)
        return sink_write(transcoder->decoded, bytes);
    for (; bytes.size > CHUNK_SIZE; bytes = slice_from(bytes, CHUNK_SIZE))
        if (!convert(transcoder, slice_head(bytes, CHUNK_SIZE), false))
            return false;
    return convert(transcoder, bytes, last);
}

bool transcoder_decode(Transcoder *transcoder, Slice bytes, bool last) {
    if (transcoder->decided)
        return pass_on(transcoder, bytes, last);
    bool gathering = transcoder->head.size > 0;
    if (gathering) {
        buffer_add(&transcoder->head, bytes);
        bytes = buffer_slice(&transcoder->head);
    }
    Detection detection = detect_encoding(bytes, last, transcoder->forced, transcoder->name,
                                          sizeof transcoder->name, error_of(transcoder));
    if (detection == DETECTION_FAILED) {
        Error fault = *error_of(transcoder);
        if (fault.code == XMLENRICH_ERROR_MEMORY)
            return false;
        return FAIL_DOCUMENT(error_of(transcoder), window_place(transcoder->window, 0), "%s; %s",
                             fault.message, window_encoding_advice(transcoder->window));
    }
    if (detection == DETECTION_NEEDS_MORE && !gathering)
        buffer_add(&transcoder->head, bytes);
    if (transcoder->head.failed)
        return FAIL_MEMORY(error_of(transcoder));
    transcoder->decided = detection == DETECTION_DONE;
    return !transcoder->decided ||
           ((encoding_is_utf8(transcoder->name) || open_conversions(transcoder)) &&
            pass_on(transcoder, bytes, last));
}

bool transcoder_encode(Transcoder *transcoder, Slice text, bool last) {
    if (!transcoder->converts)
        return sink_write(transcoder->output, text);
    do {
        Slice piece = slice_head(text, CHUNK_SIZE);
        text = slice_from(text, piece.size);
        transcoder->encoded.size = 0;
        if (!conversion_run(&transcoder->out, piece, last && text.size == 0, &transcoder->encoded))
            return transcoder->encoded.failed
                       ? FAIL_MEMORY(error_of(transcoder))
                       : FAIL_DOCUMENT(error_of(transcoder),
                                       (Place){.file = transcoder->window->document->name},
                                       "the output cannot be written in %s", transcoder->name);
        if (!sink_write(transcoder->output, buffer_slice(&transcoder->encoded)))
            return false;
    } while (text.size);
    return true;
}

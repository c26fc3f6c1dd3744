#include "document/encoding/transcode.h"

#include "document/encoding/detect.h"
#include "document/encoding/writable_chars.h"

enum { STEP = 1 << 16 };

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
    return (conversion_open(&transcoder->in, transcoder->name, "UTF-8") &&
            conversion_open(&transcoder->back, "UTF-8", transcoder->name) &&
            conversion_open(&transcoder->out, "UTF-8", transcoder->name) &&
            (transcoder->writable_chars = find_writable_chars(transcoder))) ||
           FAIL_MEMORY(error_of(transcoder));
}

/* Converts the text back at once, and compares that with the bytes that it came from. */
static bool comes_back(Transcoder *transcoder, Slice bytes, bool last) {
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
static bool fail_unfaithful(Transcoder *transcoder) {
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
    bool faithful = !valid || !transcoder->output.write || comes_back(transcoder, bytes, last);
    if (transcoder->text.failed || transcoder->unchecked.failed || transcoder->returned.failed)
        return FAIL_MEMORY(error_of(transcoder));
    if (!faithful)
        return fail_unfaithful(transcoder);
    return sink_write(transcoder->decoded, buffer_slice(&transcoder->text)) &&
           (valid || FAIL_DOCUMENT(error_of(transcoder), window_place(transcoder->window, SIZE_MAX),
                                   "these bytes are not %s; %s", transcoder->name,
                                   window_encoding_advice(transcoder->window)));
}

static bool pass_on(Transcoder *transcoder, Slice bytes, bool last) {
    if (!transcoder->converts)
        return sink_write(transcoder->decoded, bytes);
    for (; bytes.size > STEP; bytes = slice_from(bytes, STEP))
        if (!convert(transcoder, slice_head(bytes, STEP), false))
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
        Slice piece = slice_head(text, STEP);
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

#include "document/encoding/transcode.h"

#include "document/encoding/detect.h"
#include "document/encoding/writable_chars.h"

enum { STEP = 1 << 16 };

void codec_reset(Codec *codec) {
    if (codec->converts) {
        conversion_close(&codec->in);
        conversion_close(&codec->back);
        conversion_close(&codec->out);
    }
    codec->repertoire = NULL;
    codec->decided = codec->converts = false;
    buffer_clear(&codec->head);
    buffer_clear(&codec->text);
    buffer_clear(&codec->unchecked);
    buffer_clear(&codec->returned);
    buffer_clear(&codec->encoded);
}

void codec_free(Codec *codec) {
    codec_reset(codec);
    FOR_EACH (known, codec->known)
        uset_close(known->repertoire);
    free(codec->known.items);
    buffer_free(&codec->head);
    buffer_free(&codec->text);
    buffer_free(&codec->unchecked);
    buffer_free(&codec->returned);
    buffer_free(&codec->encoded);
}

static Error *error_of(const Codec *codec) {
    return codec->window->document->error;
}

static const USet *find_repertoire(Codec *codec) {
    enum { MOST_KEPT = 32 };
    FOR_EACH (known, codec->known)
        if (ucnv_compareNames(known->name, codec->name) == 0)
            return known->repertoire;
    if (codec->known.count == MOST_KEPT)
        uset_close(codec->known.items[--codec->known.count].repertoire);
    KnownEncoding known = {.repertoire = repertoire_open(codec->name)};
    memcpy(known.name, codec->name, sizeof known.name);
    if (!known.repertoire || VECTOR_ADD(codec->known, known))
        return known.repertoire;
    uset_close(known.repertoire);
    return NULL;
}

static bool open_conversions(Codec *codec) {
    codec->converts = true;
    return (conversion_open(&codec->in, codec->name, "UTF-8") &&
            conversion_open(&codec->back, "UTF-8", codec->name) &&
            conversion_open(&codec->out, "UTF-8", codec->name) &&
            (codec->repertoire = find_repertoire(codec))) ||
           FAIL_MEMORY(error_of(codec));
}

/* Converts the text back at once, and compares that with the bytes that it came from. */
static bool comes_back(Codec *codec, Slice bytes, bool last) {
    buffer_add(&codec->unchecked, bytes);
    if (!conversion_run(&codec->back, buffer_slice(&codec->text), last, &codec->returned))
        return false;
    size_t size = smaller(codec->unchecked.size, codec->returned.size);
    if (!slice_equal(buffer_part(&codec->unchecked, 0, size),
                     buffer_part(&codec->returned, 0, size)))
        return false;
    buffer_drop_front(&codec->unchecked, size);
    buffer_drop_front(&codec->returned, size);
    return !last || codec->unchecked.size + codec->returned.size == 0;
}

/* The text before the bytes that differ is passed on first, which gives the error their place. */
static bool fail_unfaithful(Codec *codec) {
    size_t same = 0, size = smaller(codec->unchecked.size, codec->returned.size);
    while (same < size && codec->unchecked.data[same] == codec->returned.data[same])
        same++;
    conversion_close(&codec->in);
    codec->text.size = 0;
    if (conversion_open(&codec->in, codec->name, "UTF-8"))
        conversion_run(&codec->in, buffer_part(&codec->unchecked, 0, same), false, &codec->text);
    sink_write(codec->decoded, buffer_slice(&codec->text));
    return FAIL_DOCUMENT(error_of(codec), window_place(codec->window, SIZE_MAX),
                         "these bytes would change on their way from %s and back; convert the "
                         "document to UTF-8 first",
                         codec->name);
}

static bool convert(Codec *codec, Slice bytes, bool last) {
    codec->text.size = 0;
    bool valid = conversion_run(&codec->in, bytes, last, &codec->text);
    bool faithful = !valid || codec->read_only || comes_back(codec, bytes, last);
    if (codec->text.failed || codec->unchecked.failed || codec->returned.failed)
        return FAIL_MEMORY(error_of(codec));
    if (!faithful)
        return fail_unfaithful(codec);
    return sink_write(codec->decoded, buffer_slice(&codec->text)) &&
           (valid || FAIL_DOCUMENT(error_of(codec), window_place(codec->window, SIZE_MAX),
                                   "these bytes are not %s; %s", codec->name,
                                   window_encoding_advice(codec->window)));
}

static bool pass_on(Codec *codec, Slice bytes, bool last) {
    if (!codec->converts)
        return sink_write(codec->decoded, bytes);
    for (; bytes.size > STEP; bytes = slice_from(bytes, STEP))
        if (!convert(codec, slice_head(bytes, STEP), false))
            return false;
    return convert(codec, bytes, last);
}

bool codec_decode(Codec *codec, Slice bytes, bool last) {
    if (codec->decided)
        return pass_on(codec, bytes, last);
    bool gathering = codec->head.size > 0;
    if (gathering) {
        buffer_add(&codec->head, bytes);
        bytes = buffer_slice(&codec->head);
    }
    Sniff sniff = sniff_encoding(bytes, last, codec->forced, codec->name, sizeof codec->name,
                                 error_of(codec));
    if (sniff == SNIFF_FAILED) {
        Error fault = *error_of(codec);
        if (fault.code == XMLENRICH_ERROR_MEMORY)
            return false;
        return FAIL_DOCUMENT(error_of(codec), window_place(codec->window, 0), "%s; %s",
                             fault.message, window_encoding_advice(codec->window));
    }
    if (sniff == SNIFF_NEEDS_MORE && !gathering)
        buffer_add(&codec->head, bytes);
    if (codec->head.failed)
        return FAIL_MEMORY(error_of(codec));
    codec->decided = sniff == SNIFF_DONE;
    return !codec->decided || ((encoding_is_utf8(codec->name) || open_conversions(codec)) &&
                               pass_on(codec, bytes, last));
}

bool codec_encode(Codec *codec, Slice text, bool last) {
    if (!codec->converts)
        return sink_write(codec->output, text);
    do {
        Slice piece = slice_head(text, STEP);
        text = slice_from(text, piece.size);
        codec->encoded.size = 0;
        if (!conversion_run(&codec->out, piece, last && text.size == 0, &codec->encoded))
            return codec->encoded.failed
                       ? FAIL_MEMORY(error_of(codec))
                       : FAIL_DOCUMENT(error_of(codec),
                                       (Place){.file = codec->window->document->name},
                                       "the output cannot be written in %s", codec->name);
        if (!sink_write(codec->output, buffer_slice(&codec->encoded)))
            return false;
    } while (text.size);
    return true;
}

#include "document/encoding/transcode.h"

enum { CHUNK_SIZE = 1 << 16 };

void transcoder_init(Transcoder *transcoder, Sink decoded, Window *window, Sink output) {
    *transcoder = (Transcoder){.decoded = decoded, .window = window, .output = output};
}

void transcoder_reset(Transcoder *transcoder, const char *forced) {
    transcoder->forced = forced;
    transcoder->writable_chars = NULL;
    transcoder->decided = transcoder->converts = false;
    transcoder->retry_at = transcoder->taken = transcoder->read = 0;
    transcoder->next_run = transcoder->partial = transcoder->edited_at = 0;
    buffer_clear(&transcoder->bytes);
}

void transcoder_free(Transcoder *transcoder) {
    text_decoder_free(&transcoder->decoder);
    encoded_output_free(&transcoder->encoded);
    charset_cache_free(&transcoder->charsets);
    repertoire_free(&transcoder->ascii);
    buffer_free(&transcoder->bytes);
}

static Error *error_of(const Transcoder *transcoder) {
    return transcoder->window->document->error;
}

/* ---- Decoding ---- */

/* Waiting until as much goes as stays keeps the moving linear in all. */
static void forget_taken(Transcoder *transcoder) {
    CodeRuns *runs = &transcoder->decoder.runs;
    if (!transcoder->output.write) {
        transcoder->taken = transcoder->read;
        transcoder->next_run = runs->count;
    }
    if (transcoder->taken && transcoder->taken >= transcoder->bytes.size / 2) {
        buffer_drop_front(&transcoder->bytes, transcoder->taken);
        transcoder->read -= transcoder->taken;
        transcoder->taken = 0;
    }
    if (transcoder->next_run && transcoder->next_run >= runs->count / 2) {
        runs->count -= transcoder->next_run;
        memmove(runs->items, runs->items + transcoder->next_run, runs->count * sizeof(CodeRun));
        transcoder->next_run = 0;
    }
}

/* The limit bounds the window, and no character has more than four bytes for each of its text. */
static bool check_hold(Transcoder *transcoder) {
    Window *window = transcoder->window;
    const Limits *limits = window->document->limits;
    size_t held = transcoder->read - transcoder->taken, for_text = 4 * window->bytes.size;
    return !transcoder->output.write || held <= for_text ||
           held - for_text <= limits->of[LIMIT_HOLD] ||
           FAIL_LIMIT(limits, LIMIT_HOLD, "this run of shift sequences",
                      window_place(window, SIZE_MAX), error_of(transcoder));
}

static bool decode_chunk(Transcoder *transcoder, Slice chunk, bool last) {
    TextDecoder *decoder = &transcoder->decoder;
    forget_taken(transcoder);
    buffer_add(&transcoder->bytes, chunk);
    Slice unread = slice_from(buffer_slice(&transcoder->bytes), transcoder->read);
    decoder->text.size = 0;
    bool valid = text_decoder_run(decoder, &unread, last);
    transcoder->read = transcoder->bytes.size - unread.size;
    if (decoder->text.failed || transcoder->bytes.failed)
        return FAIL_MEMORY(error_of(transcoder));
    if (!sink_write(transcoder->decoded, buffer_slice(&decoder->text)))
        return false;
    if (valid)
        return check_hold(transcoder);
    return FAIL_DOCUMENT(error_of(transcoder), window_place(transcoder->window, SIZE_MAX),
                         "these bytes are not %s; %s", transcoder->name,
                         window_encoding_advice(transcoder->window).text);
}

static bool pass_on(Transcoder *transcoder, Slice bytes, bool last) {
    if (!transcoder->converts)
        return sink_write(transcoder->decoded, bytes);
    for (; bytes.size > CHUNK_SIZE; bytes = slice_from(bytes, CHUNK_SIZE))
        if (!decode_chunk(transcoder, slice_head(bytes, CHUNK_SIZE), false))
            return false;
    return decode_chunk(transcoder, bytes, last);
}

/* ---- Choosing the encoding ---- */

/* `charset` is NULL for UTF-8. */
static bool start(Transcoder *transcoder, const char *name, Charset *charset) {
    memcpy(transcoder->name, name, sizeof transcoder->name);
    transcoder->decided = true;
    if (!charset)
        return true;
    Format format = transcoder->window->document->format;
    bool forgives = format == FORMAT_LENIENT || format == FORMAT_HTML;
    transcoder->converts = text_decoder_reset(&transcoder->decoder, charset, forgives) &&
                           encoded_output_reset(&transcoder->encoded, charset, forgives);
    return transcoder->converts || FAIL_MEMORY(error_of(transcoder));
}

static bool follow_leader(Transcoder *transcoder) {
    const Transcoder *leader = transcoder->leader;
    transcoder->writable_chars = leader->writable_chars;
    return start(transcoder, leader->name, leader->converts ? leader->decoder.charset : NULL);
}

/* NULL if memory ran out. */
static const Repertoire *only_ascii(Transcoder *transcoder) {
    Repertoire *ascii = &transcoder->ascii;
    return ascii->set || repertoire_init(ascii, uset_open(0, 0x7F)) ? ascii : NULL;
}

static bool adopt(Transcoder *transcoder, const EncodingChoice *choice) {
    Charset *charset = NULL;
    if (!encoding_is_utf8(choice->name) &&
        !(charset = charset_cache_find(&transcoder->charsets, choice)))
        return FAIL_MEMORY(error_of(transcoder));
    if (transcoder->output.write && (choice->is_guessed || charset)) {
        const Repertoire *chars =
            choice->is_guessed ? only_ascii(transcoder) : charset_writable_chars(charset);
        if (!chars)
            return FAIL_MEMORY(error_of(transcoder));
        transcoder->writable_chars = repertoire_is_whole(chars) ? NULL : chars;
    }
    return start(transcoder, choice->name, charset);
}

/* Leaves `decided` false if `head` is too short to tell. */
static bool decide(Transcoder *transcoder, Slice head, bool whole) {
    enum { SHORT = 1024 };
    if (!whole && head.size < transcoder->retry_at)
        return true;
    transcoder->retry_at = head.size > SHORT ? head.size * 2 : 0;
    EncodingChoice choice;
    Detection detection =
        detect_encoding(transcoder->window->document, head, whole, transcoder->forced, &choice);
    if (detection != DETECTION_FAILED)
        return detection == DETECTION_NEEDS_MORE || adopt(transcoder, &choice);
    Error fault = *error_of(transcoder);
    if (fault.code == XMLENRICH_ERROR_MEMORY)
        return false;
    return FAIL_DOCUMENT(error_of(transcoder), window_place(transcoder->window, 0), "%s; %s",
                         fault.message, window_encoding_advice(transcoder->window).text);
}

/* Goes on with the first bytes, which were gathered in `bytes` over several calls. */
static bool pass_on_gathered(Transcoder *transcoder, bool last) {
    Buffer head = transcoder->bytes;
    transcoder->bytes = (Buffer){0};
    bool ok = pass_on(transcoder, buffer_slice(&head), last);
    buffer_free(&head);
    return ok;
}

bool transcoder_decode(Transcoder *transcoder, Slice bytes, bool last) {
    if (!transcoder->decided && transcoder->leader && !follow_leader(transcoder))
        return false;
    if (transcoder->decided)
        return pass_on(transcoder, bytes, last);
    bool gathering = transcoder->bytes.size > 0;
    if (gathering) {
        buffer_add(&transcoder->bytes, bytes);
        bytes = buffer_slice(&transcoder->bytes);
    }
    if (!transcoder->bytes.failed && !decide(transcoder, bytes, last))
        return false;
    if (transcoder->decided)
        return gathering ? pass_on_gathered(transcoder, last) : pass_on(transcoder, bytes, last);
    if (!gathering)
        buffer_add(&transcoder->bytes, bytes);
    return !transcoder->bytes.failed || FAIL_MEMORY(error_of(transcoder));
}

/* ---- Splicing ---- */

/* The bytes of the whole codes among the next `text_size` bytes of text. Shift sequences go with
 * the character that follows them. */
static inline Slice take_bytes(Transcoder *transcoder, size_t text_size) {
    CodeRuns *runs = &transcoder->decoder.runs;
    size_t left = transcoder->partial + text_size, size = 0, next = transcoder->next_run;
    for (; left && next < runs->count; next++) {
        CodeRun *run = &runs->items[next];
        bool takes_all = (size_t)run->count * run->text_size <= left;
        /* Most edits lie in ASCII, and dividing is slow. */
        size_t count = takes_all ? run->count : run->text_size > 1 ? left / run->text_size : left;
        size += count * run->size;
        left -= count * run->text_size;
        if (!takes_all) {
            run->count = (uint16_t)(run->count - count);
            break;
        }
    }
    transcoder->next_run = next;
    transcoder->partial = left;
    transcoder->taken += size;
    return buffer_part(&transcoder->bytes, transcoder->taken - size, size);
}

static bool fail_to_place(Transcoder *transcoder) {
    return FAIL_DOCUMENT(
        error_of(transcoder), window_place(transcoder->window, transcoder->edited_at),
        "an edit here would change how the bytes beside it read in %s; convert the "
        "document to UTF-8 first",
        transcoder->name);
}

static bool flush_if_full(Transcoder *transcoder) {
    return transcoder->encoded.bytes.size < 4 * (size_t)CHUNK_SIZE ||
           transcoder_flush(transcoder, false);
}

bool transcoder_keep(Transcoder *transcoder, Slice old) {
    while (old.size) {
        Slice piece = slice_head(old, CHUNK_SIZE);
        old = slice_from(old, piece.size);
        encoded_output_copy(&transcoder->encoded, take_bytes(transcoder, piece.size), piece);
        if (!flush_if_full(transcoder))
            return false;
    }
    return true;
}

bool transcoder_replace(Transcoder *transcoder, Slice old, Slice text) {
    if (old.size + text.size == 0)
        return true;
    if (transcoder->encoded.is_checked && !encoded_output_check(&transcoder->encoded, false))
        return fail_to_place(transcoder);
    transcoder->edited_at = window_offset(transcoder->window, old.data);
    bool starts_inside_code = transcoder->partial > 0;
    if (old.size)
        encoded_output_skip(&transcoder->encoded, take_bytes(transcoder, old.size));
    if (starts_inside_code || transcoder->partial)
        return fail_to_place(transcoder);
    if (!encoded_output_add(&transcoder->encoded, text))
        return FAIL_DOCUMENT(error_of(transcoder),
                             window_place(transcoder->window, transcoder->edited_at),
                             "the new text here cannot be written in %s", transcoder->name);
    return flush_if_full(transcoder);
}

bool transcoder_flush(Transcoder *transcoder, bool last) {
    if (!transcoder->converts)
        return true;
    EncodedOutput *encoded = &transcoder->encoded;
    if (last)
        encoded_output_copy(
            encoded, slice_from(buffer_slice(&transcoder->bytes), transcoder->taken), SLICE(""));
    bool reads_right = encoded_output_check(encoded, last);
    if (encoded_output_failed(encoded))
        return FAIL_MEMORY(error_of(transcoder));
    if (!reads_right)
        return fail_to_place(transcoder);
    return sink_write(transcoder->output, encoded_output_take(encoded));
}

#include "support/transcoding.h"

#include "base/text.h"
#include "document/markup.h"

static bool add_to_window(void *context, Slice text) {
    return window_add(context, text);
}

static bool add_to_buffer(void *context, Slice bytes) {
    buffer_add(context, bytes);
    return true;
}

void transcoding_init(Transcoding *job, Format format) {
    *job = (Transcoding){.limits = limits_default()};
    job->document = (Document){.format = format, .limits = &job->limits, .error = &job->error};
    job->window.document = &job->document;
    job->splicer.transcoder = &job->transcoder;
    transcoder_init(&job->transcoder, (Sink){add_to_window, &job->window}, &job->window,
                    (Sink){add_to_buffer, &job->output});
}

void transcoding_free(Transcoding *job) {
    transcoder_free(&job->transcoder);
    edits_free(&job->edits);
    buffer_free(&job->splicer.pending);
    buffer_free(&job->window.bytes);
    buffer_free(&job->output);
}

bool transcoding_read(Transcoding *job, Slice bytes, const char *forced, size_t piece) {
    transcoder_reset(&job->transcoder, forced);
    window_reset(&job->window);
    splicer_reset(&job->splicer);
    edits_clear(&job->edits);
    buffer_clear(&job->output);
    window_add(&job->window, SLICE(""));
    for (; bytes.size > piece; bytes = slice_from(bytes, piece))
        if (!transcoder_decode(&job->transcoder, slice_head(bytes, piece), false))
            return false;
    return transcoder_decode(&job->transcoder, bytes, true);
}

bool transcoding_write(Transcoding *job) {
    return splice_until(&job->splicer, &job->window, &job->edits, 1,
                        window_end(&job->window) / 2) &&
           splice_until(&job->splicer, &job->window, &job->edits, 1, SIZE_MAX) &&
           transcoder_flush(&job->transcoder, true);
}

static size_t pick(uint32_t *seed, size_t count) {
    *seed = *seed * 1664525U + 1013904223U;
    return (*seed >> 16) % count;
}

static size_t skip_characters(Slice text, size_t at, size_t count) {
    while (count-- && at < text.size)
        text_next(text, &at);
    return at;
}

/* Adds edits to `job`, and to `expected` the text that they should give. */
static void add_edits(Transcoding *job, uint32_t seed, Buffer *expected) {
    static const char *const texts[] = {"", " n=\"7\"", "A", "é", "表", "表a"};
    Slice old = buffer_slice(&job->window.bytes);
    for (size_t at = 0; at < old.size;) {
        size_t offset = skip_characters(old, at, 1 + pick(&seed, 40));
        size_t end = skip_characters(old, offset, pick(&seed, 3)), start = job->edits.text.size;
        Slice text = slice_of(texts[pick(&seed, COUNT_OF(texts))]);
        if (!markup_can_spell(text, job->transcoder.writable_chars))
            text = SLICE("");
        buffer_add(&job->edits.text, text);
        edit_add(&job->edits, offset, end - offset, start);
        buffer_add(expected, slice_between(old.data + at, old.data + offset));
        buffer_add(expected, text);
        at = end;
    }
}

static const char *find_fault(Transcoding *job, Slice bytes, const char *encoding, uint32_t seed,
                              Buffer *text) {
    if (!transcoding_read(job, bytes, encoding, SIZE_MAX))
        return "invalid bytes are not forgiven";
    buffer_add(text, buffer_slice(&job->window.bytes));
    if (!text_is_utf8(buffer_slice(text)))
        return "the text is not UTF-8";
    if (!transcoding_read(job, bytes, encoding, 1 + pick(&seed, 9)) ||
        !slice_equal(buffer_slice(text), buffer_slice(&job->window.bytes)))
        return "the text depends on the pieces";
    if (!transcoding_write(job) || !slice_equal(buffer_slice(&job->output), bytes))
        return "the bytes are not copied";
    transcoding_read(job, bytes, encoding, SIZE_MAX);
    text->size = 0;
    add_edits(job, seed, text);
    if (!transcoding_write(job))
        return strstr(job->error.message, "bytes beside it") ? NULL : "an edit fails oddly";
    Buffer output = job->output;
    job->output = (Buffer){0};
    bool agrees = transcoding_read(job, buffer_slice(&output), encoding, SIZE_MAX) &&
                  slice_equal(buffer_slice(text), buffer_slice(&job->window.bytes));
    buffer_free(&output);
    return agrees ? NULL : "the output does not read as the edited text";
}

const char *transcoding_find_fault(Slice bytes, uint32_t seed) {
    static const char *const encodings[] = {
        "Shift_JIS",     "EUC-JP",      "Big5",        "GB18030", "EUC-KR", "windows-1253",
        "UTF-16LE",      "UTF-16BE",    "UTF-32LE",    "IBM037",  "IBM930", "ISO-2022-JP",
        "ISO-2022-JP-2", "ISO-2022-KR", "ISO-2022-CN", "HZ",      "UTF-7",  "CESU-8"};
    /* This is kept, because an encoding is slow to open. */
    static Transcoding job;
    if (!job.window.document)
        transcoding_init(&job, FORMAT_HTML);
    Buffer text = {0};
    const char *fault = find_fault(&job, bytes, encodings[seed % COUNT_OF(encodings)], seed, &text);
    buffer_free(&text);
    return fault;
}

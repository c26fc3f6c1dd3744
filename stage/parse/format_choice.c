#include "parse/format_choice.h"

#include "document/encoding/transcode.h"
#include "parse/reader.h"

/* A page that is well-formed for this long is taken for XML, so that it streams. */
enum { MAX_TRIAL_SIZE = 16 << 20 };

/* Reads a document as XML with no query, only to learn whether it is well-formed. */
typedef struct XmlTrial {
    Document document;
    Error error;
    Reader reader;
    Transcoder transcoder;
} XmlTrial;

static bool ignore_progress(void *context) {
    (void)context;
    return true;
}

static void trial_free(XmlTrial *trial) {
    if (!trial)
        return;
    transcoder_free(&trial->transcoder);
    reader_free(&trial->reader);
    free(trial);
}

static XmlTrial *trial_new(const Document *document) {
    XmlTrial *trial = calloc(1, sizeof *trial);
    if (!trial)
        return NULL;
    trial->document = *document;
    trial->document.error = &trial->error;
    transcoder_init(&trial->transcoder, reader_input(&trial->reader), &trial->reader.window,
                    (Sink){0});
    if (reader_init(&trial->reader, &trial->document, NULL, 0, ignore_progress, NULL))
        return trial;
    trial_free(trial);
    return NULL;
}

/* Chooses XML if `bytes` are well-formed, or start well-formed if they are not the `last`. */
static bool try_as_xml(FormatChoice *choice, Slice bytes, bool last) {
    Document *document = choice->document;
    if (!choice->trial && !(choice->trial = trial_new(document)))
        return FAIL_MEMORY(document->error);
    XmlTrial *trial = choice->trial;
    trial->document = *document;
    trial->document.error = &trial->error;
    trial->document.format = FORMAT_XML;
    transcoder_reset(&trial->transcoder, choice->encoding);
    bool is_xml = reader_reset(&trial->reader) &&
                  transcoder_decode(&trial->transcoder, bytes, last) &&
                  (!last || reader_finish(&trial->reader));
    document->format = is_xml ? FORMAT_XML : FORMAT_HTML;
    return is_xml || trial->error.code != XMLENRICH_ERROR_MEMORY || FAIL_MEMORY(document->error);
}

void format_choice_reset(FormatChoice *choice, Document *document, Format wanted,
                         const char *encoding) {
    buffer_clear(&choice->held);
    *choice = (FormatChoice){.document = document,
                             .wanted = wanted,
                             .encoding = encoding,
                             .held = choice->held,
                             .trial = choice->trial};
    document->format = FORMAT_AUTO;
}

void format_choice_free(FormatChoice *choice) {
    trial_free(choice->trial);
    buffer_free(&choice->held);
}

/* FORMAT_AUTO for a page that must be tried as XML. */
static Format format_for(MarkupKind kind) {
    switch (kind) {
    case MARKUP_FEED:
        return FORMAT_LENIENT;
    case MARKUP_HTML:
        return FORMAT_HTML;
    case MARKUP_XHTML:
        return FORMAT_AUTO;
    default:
        return FORMAT_XML;
    }
}

static void sniff(FormatChoice *choice, Slice bytes, bool last) {
    enum { SHORT = 1024 };
    Document *document = choice->document;
    size_t hold = document->limits->of[LIMIT_HOLD];
    Evidence evidence = {.head = slice_head(bytes, hold),
                         .is_whole = last || bytes.size >= hold,
                         .path = document->path,
                         .content_type = choice->content_type};
    if (!evidence.is_whole && bytes.size < choice->retry_at)
        return;
    choice->retry_at = bytes.size > SHORT ? bytes.size * 2 : 0;
    choice->kind = choice->wanted == FORMAT_HTML ? MARKUP_HTML : sniff_kind(&evidence);
    document->runs_scripts = choice->kind != MARKUP_XML && choice->kind != MARKUP_FEED;
    document->format = choice->wanted == FORMAT_AUTO ? format_for(choice->kind) : choice->wanted;
}

static bool choose(FormatChoice *choice, Slice bytes, bool last) {
    Document *document = choice->document;
    size_t hold = document->limits->of[LIMIT_HOLD], most = smaller(MAX_TRIAL_SIZE, hold);
    if (choice->kind == MARKUP_UNDECIDED)
        sniff(choice, bytes, last);
    if (choice->kind == MARKUP_UNDECIDED)
        return true;
    if (document->format == FORMAT_AUTO && (last || bytes.size > most) &&
        !try_as_xml(choice, slice_head(bytes, most), bytes.size <= most))
        return false;
    if (document->format == FORMAT_HTML && bytes.size >= hold)
        return FAIL_LIMIT(document->limits, LIMIT_HOLD, HTML_HELD, (Place){.file = document->name},
                          document->error);
    choice->is_made = last || (document->format != FORMAT_AUTO && document->format != FORMAT_HTML);
    return true;
}

bool format_choice_take(FormatChoice *choice, Slice *bytes, bool last) {
    bool was_holding = choice->held.size > 0;
    if (was_holding) {
        buffer_add(&choice->held, *bytes);
        *bytes = buffer_slice(&choice->held);
    }
    if (!choice->held.failed && !choose(choice, *bytes, last))
        return false;
    if (!choice->is_made && !was_holding)
        buffer_add(&choice->held, *bytes);
    return !choice->held.failed || FAIL_MEMORY(choice->document->error);
}

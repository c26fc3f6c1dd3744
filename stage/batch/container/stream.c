#include "batch/container/stream.h"

#include "document/sniff.h"
#include "io/path.h"

enum { NOT_UTF16 = -1, MAX_KEPT_CAPACITY = 4 << 20 };

/* Under concat, a document that lacks an end tag would take in all the rest of the input. */
enum { MAX_PAST_HOLD = 256 << 20 };

void document_block_free(DocumentBlock *block) {
    buffer_free(&block->text);
    free(block->segments.items);
    spool_free(&block->oversize);
}

bool stream_init(DocumentStream *stream, const BatchSettings *settings, const InputList *inputs,
                 size_t hold, Format format, bool keeps_oversize, int stop_event) {
    *stream = (DocumentStream){.settings = settings,
                               .inputs = inputs,
                               .hold = hold,
                               .format = format,
                               .keeps_oversize = keeps_oversize,
                               .input = input_new(stop_event),
                               .low_byte = NOT_UTF16};
    return stream->input != NULL;
}

static void start_segment(DocumentStream *stream) {
    stream->boundary = (Boundary){0};
    stream->oversize_size = 0;
    stream->low_byte = NOT_UTF16;
    buffer_clear(&stream->narrowed);
}

static void close_input(DocumentStream *stream) {
    input_close(stream->input);
    buffer_clear(&stream->rest);
    spool_free(&stream->oversize);
    start_segment(stream);
    stream->name = NULL;
    stream->documents = stream->reported_bytes = 0;
    stream->after_utf16 = stream->after_lenient = false;
}

void stream_free(DocumentStream *stream) {
    if (stream->name)
        close_input(stream);
    input_free(stream->input);
    buffer_free(&stream->rest);
    buffer_free(&stream->narrowed);
}

static char separator_of(const DocumentStream *stream) {
    return stream->settings->framing == FRAMING_LINES ? '\n' : '\0';
}

static void add_segment(DocumentStream *stream, DocumentBlock *block, SegmentKind kind,
                        size_t size) {
    stream->rest.failed |= !VECTOR_ADD(block->segments, (Segment){kind, size});
    bool is_document = kind != SEGMENT_GAP && kind != SEGMENT_MORE_UTF16;
    stream->documents += is_document;
    if (is_document)
        stream->after_utf16 = kind == SEGMENT_UTF16;
    if (stream->oversize_size) {
        block->oversize = stream->oversize;
        block->oversize_size = stream->oversize_size;
        stream->oversize = (Spool){0};
    }
    start_segment(stream);
}

/* Where the low byte of a unit is, if `text` starts as UTF-16 does: with a byte order mark, or with
 * a character of ASCII beside a NUL. */
static int find_low_byte(Slice text) {
    if (text.size < 2)
        return NOT_UTF16;
    if (slice_starts(text, SLICE("\xFF\xFE")) || (text.data[0] && !text.data[1]))
        return 0;
    return slice_starts(text, SLICE("\xFE\xFF")) || (!text.data[0] && text.data[1]) ? 1 : NOT_UTF16;
}

/* Between NULs, UTF-16 falls into pieces that do not start with a tag's name. */
static bool is_piece_of_utf16(Slice text) {
    Slice bare = slice_from(text, boundary_count_space(text.data, text.size));
    return (bare.size < 2 || *bare.data != '<') && !slice_starts(text, SLICE("\xEF\xBB\xBF")) &&
           find_low_byte(text) == NOT_UTF16;
}

/* The kind of the first `size` bytes of `rest`. A blank is no document: it is what an earlier
 * xmlenrich leaves of one that it dropped. */
static SegmentKind kind_of(const DocumentStream *stream, Slice rest, size_t size) {
    Slice text = slice_head(rest, size);
    bool at_nuls = stream->settings->framing == FRAMING_NUL;
    if (stream->oversize_size || size > stream->hold)
        return SEGMENT_OVERSIZE;
    if (at_nuls && stream->after_utf16 && is_piece_of_utf16(text))
        return SEGMENT_MORE_UTF16;
    if (boundary_count_space(text.data, size) == size)
        return SEGMENT_GAP;
    bool has_nuls_between = at_nuls && slice_is(text, "<") && rest.size > 3 && !rest.data[3];
    return has_nuls_between || find_low_byte(text) != NOT_UTF16 ? SEGMENT_UTF16 : SEGMENT_DOCUMENT;
}

/* cut_separated and cut_concatenated make a segment of what `rest` starts with. They return its
 * size, or 0 if the segment has not ended yet. */

static size_t cut_separated(DocumentStream *stream, DocumentBlock *block, Slice rest) {
    /* In little-endian UTF-16, a NUL follows the line feed. */
    if (stream->settings->framing == FRAMING_LINES && stream->after_utf16 && !*rest.data &&
        stream->boundary.at == 0 && stream->oversize_size == 0) {
        add_segment(stream, block, SEGMENT_MORE_UTF16, 1);
        stream->after_utf16 = false;
        return 1;
    }
    size_t searched = stream->boundary.at;
    const char *separator =
        memchr(rest.data + searched, separator_of(stream), rest.size - searched);
    stream->boundary.at = rest.size;
    if (!separator)
        return 0;
    size_t size = (size_t)(separator - rest.data);
    add_segment(stream, block, kind_of(stream, rest, size), size);
    add_segment(stream, block, SEGMENT_GAP, 1);
    return size + 1;
}

/* All that tells where a document ends is ASCII, so any other unit can stand as a letter. */
static BoundaryKind find_boundary_in_utf16(DocumentStream *stream, Slice rest) {
    enum { STEP = 4096 };
    Buffer *narrowed = &stream->narrowed;
    BoundaryKind found = BOUNDARY_NONE;
    while (found == BOUNDARY_NONE && narrowed->size < rest.size / 2 && !narrowed->failed) {
        for (size_t i = narrowed->size, end = smaller(rest.size / 2, i + STEP); i < end; i++) {
            const char *unit = rest.data + 2 * i;
            char low = unit[stream->low_byte], high = unit[1 - stream->low_byte];
            buffer_add_byte(narrowed, (char)(high || (signed char)low < 0 ? 'x' : low));
        }
        found = boundary_find(&stream->boundary, narrowed->data, narrowed->size);
    }
    stream->rest.failed |= narrowed->failed;
    return found;
}

static bool is_lenient(const DocumentStream *stream, Slice document) {
    if (stream->format != FORMAT_AUTO)
        return stream->format == FORMAT_LENIENT;
    return sniff_kind(&(Evidence){document, .is_whole = true}) == MARKUP_FEED;
}

static size_t cut_concatenated(DocumentStream *stream, DocumentBlock *block, Slice rest) {
    if (stream->boundary.at == 0 && stream->oversize_size == 0)
        stream->low_byte = find_low_byte(rest);
    bool is_utf16 = stream->low_byte != NOT_UTF16;
    stream->boundary.takes_junk = stream->after_lenient && !is_utf16;
    BoundaryKind found = is_utf16 ? find_boundary_in_utf16(stream, rest)
                                  : boundary_find(&stream->boundary, rest.data, rest.size);
    if (found == BOUNDARY_NONE)
        return 0;
    size_t size = stream->boundary.at * (is_utf16 ? 2 : 1);
    if (found == BOUNDARY_DOCUMENT)
        stream->after_lenient = is_lenient(stream, slice_head(rest, size));
    SegmentKind gap = is_utf16 ? SEGMENT_MORE_UTF16 : SEGMENT_GAP;
    add_segment(stream, block, found == BOUNDARY_GAP ? gap : kind_of(stream, rest, size), size);
    return size;
}

/* Cuts all that it can of the rest, and returns how many bytes that was. */
static size_t cut_rest(DocumentStream *stream, DocumentBlock *block, bool at_end) {
    Slice rest = buffer_slice(&stream->rest);
    for (size_t size = 1; size && rest.size; rest = slice_from(rest, size))
        size = stream->settings->framing == FRAMING_CONCAT ? cut_concatenated(stream, block, rest)
                                                           : cut_separated(stream, block, rest);
    if (!at_end || rest.size + stream->oversize_size == 0)
        return stream->rest.size - rest.size;
    add_segment(stream, block, kind_of(stream, rest, rest.size), rest.size);
    return stream->rest.size;
}

/* Moves what has been searched of an unfinished document that is too large out of memory. */
static bool set_aside(DocumentStream *stream, Error *error) {
    if (stream->oversize_size == 0 && stream->rest.size <= stream->hold)
        return true;
    if (stream->settings->framing == FRAMING_CONCAT &&
        stream->oversize_size > stream->hold + MAX_PAST_HOLD)
        return FAIL(error, XMLENRICH_ERROR_LIMIT, (Place){.file = stream->name},
                    "document %zu has not ended %d MiB past the hold limit, so the next cannot be "
                    "found; %s hold=N raises it",
                    stream->documents + 1, MAX_PAST_HOLD >> 20, SETTING("limit"));
    size_t size = boundary_forget(&stream->boundary);
    if (stream->low_byte != NOT_UTF16) {
        buffer_drop_front(&stream->narrowed, size);
        size *= 2;
    }
    if (stream->keeps_oversize &&
        !spool_add(&stream->oversize, buffer_part(&stream->rest, 0, size), error))
        return false;
    stream->oversize_size += size;
    buffer_drop_front(&stream->rest, size);
    return true;
}

/* The block gets the buffer itself, so that only the uncut end is copied. */
static void hand_over(DocumentStream *stream, DocumentBlock *block, size_t size) {
    Buffer text = stream->rest;
    stream->rest = block->text;
    block->text = text;
    buffer_add(&stream->rest, slice_from(buffer_slice(&text), size));
    stream->rest.failed |= text.failed;
}

/* Returns whether the input has ended. */
static bool read_piece(DocumentStream *stream) {
    Input *input = stream->input;
    bool at_end = !input_next(input);
    if (!at_end)
        buffer_add(&stream->rest, input->piece);
    /* An input's last document is kept apart from the next input's first. */
    else if (stream->settings->framing != FRAMING_CONCAT && stream->rest.size &&
             stream->next < stream->inputs->entries.count)
        buffer_add_byte(&stream->rest, separator_of(stream));
    const BatchCallbacks *callbacks = &stream->settings->callbacks;
    callbacks->progress(callbacks->context, 0, input->raw_size - stream->reported_bytes);
    stream->reported_bytes = input->raw_size;
    return at_end;
}

static bool fail_to_read(DocumentBlock *block, const char *problem) {
    return FAIL_DOCUMENT(&block->error, (Place){.file = block->name}, "cannot read: %s", problem);
}

static void read_more(DocumentStream *stream, DocumentBlock *block) {
    bool at_end = read_piece(stream);
    block->entry = &stream->inputs->entries.items[stream->next - 1];
    block->name = stream->name;
    block->before = stream->documents;
    size_t size =
        stream->input->problem || stream->rest.failed ? 0 : cut_rest(stream, block, at_end);
    if (size)
        hand_over(stream, block, size);
    if (stream->input->problem)
        block->failed = !fail_to_read(block, stream->input->problem);
    else if (stream->rest.failed)
        block->failed = !FAIL_MEMORY(&block->error);
    else
        block->failed = !set_aside(stream, &block->error);
    if (stream->rest.failed)
        block->segments.count = 0;
    if (at_end || block->failed)
        close_input(stream);
}

static void open_next(DocumentStream *stream, DocumentBlock *block) {
    const InputEntry *entry = &stream->inputs->entries.items[stream->next++];
    if (entry->cause) {
        block->name = entry->path;
        block->failed = !fail_to_read(block, strerror(entry->cause));
        return;
    }
    stream->name = input_name(entry->path);
    input_open(stream->input, path_is_standard(entry->path) ? NULL : entry->path, true);
}

bool stream_next(DocumentStream *stream, DocumentBlock *block) {
    if (block->text.capacity > MAX_KEPT_CAPACITY)
        buffer_free(&block->text);
    buffer_clear(&block->text);
    spool_free(&block->oversize);
    block->segments.count = block->oversize_size = 0;
    block->failed = false;
    while (block->segments.count == 0 && !block->failed) {
        if (stream->name)
            read_more(stream, block);
        else if (stream->next < stream->inputs->entries.count)
            open_next(stream, block);
        else
            return false;
    }
    return true;
}

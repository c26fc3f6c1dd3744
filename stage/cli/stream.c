#include "stream.h"

#include <string.h>

void stream_init(Stream *stream, const Plan *plan, const Listing *listing, int stop_event) {
    *stream = (Stream){.plan = plan, .listing = listing, .input = input_new(stop_event)};
}

void stream_free(Stream *stream) {
    if (stream->name)
        input_close(stream->input);
    input_free(stream->input);
    array_free(&stream->rest);
}

static char separator_of(const Stream *stream) {
    return stream->plan->framing == FRAMING_LINES ? '\n' : '\0';
}

static void add_cut(Stream *stream, Parcel *parcel, CutKind kind, size_t size) {
    array_add(&parcel->cuts, &(Cut){kind, size}, sizeof(Cut));
    stream->documents += kind != CUT_COPY;
    stream->boundary = (Boundary){0};
}

/* A blank is no document: it is what an earlier xmlenrich leaves of one that it dropped. */
static CutKind kind_of(const Stream *stream, const char *text, size_t size) {
    if (stream->oversize)
        return CUT_COPY;
    if (size > stream->plan->hold)
        return CUT_OVERSIZE;
    return boundary_count_space(text, size) == size ? CUT_COPY : CUT_DOCUMENT;
}

/* These two cut what `text` starts with, and return its size, or 0 if it has not ended yet. */

static size_t cut_separated(Stream *stream, Parcel *parcel, const char *text, size_t size) {
    size_t searched = stream->boundary.at;
    const char *separator = memchr(text + searched, separator_of(stream), size - searched);
    stream->boundary.at = size;
    if (!separator)
        return 0;
    size = (size_t)(separator - text);
    add_cut(stream, parcel, kind_of(stream, text, size), size);
    add_cut(stream, parcel, CUT_COPY, 1);
    stream->oversize = false;
    return size + 1;
}

static size_t cut_concatenated(Stream *stream, Parcel *parcel, const char *text, size_t size) {
    BoundaryKind found = boundary_find(&stream->boundary, text, size);
    if (found == BOUNDARY_NONE)
        return 0;
    size = stream->boundary.at;
    add_cut(stream, parcel, found == BOUNDARY_GAP ? CUT_COPY : kind_of(stream, text, size), size);
    return size;
}

static bool is_utf16(const Stream *stream, const char *text, size_t size) {
    if (size >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0))
        return true;
    /* With no BOM it is told by its NULs, which later on could be separators. */
    return stream->documents == 0 && size >= 4 &&
           ((memcmp(text, "<\0", 2) == 0 && !text[3]) || memcmp(text, "\0<\0", 3) == 0);
}

/* Cuts all that it can of the rest, and returns how many bytes that was. */
static size_t cut_rest(Stream *stream, Parcel *parcel, bool at_end) {
    size_t done = 0;
    while (done < stream->rest.size) {
        const char *text = (const char *)stream->rest.data + done;
        size_t left = stream->rest.size - done;
        if (!stream->oversize && is_utf16(stream, text, left)) {
            parcel->problem = "--documents cannot divide UTF-16; convert it, or give each "
                              "document as a file";
            break;
        }
        size_t size = stream->plan->framing == FRAMING_CONCAT
                          ? cut_concatenated(stream, parcel, text, left)
                          : cut_separated(stream, parcel, text, left);
        if (size == 0 && !at_end && !stream->oversize && left <= stream->plan->hold)
            break;
        if (size == 0) {
            add_cut(stream, parcel, kind_of(stream, text, left), left);
            stream->oversize = true;
        }
        done += size ? size : left;
    }
    return done;
}

/* The parcel gets the array itself, so that only the uncut end is copied. */
static void hand_over(Stream *stream, Parcel *parcel, size_t size) {
    Array text = stream->rest;
    stream->rest = parcel->text;
    parcel->text = text;
    array_add(&stream->rest, (const char *)text.data + size, text.size - size);
}

/* Keeps an input's last document apart from the next input's first. */
static void end_last_document(Stream *stream) {
    char separator = separator_of(stream);
    if (stream->plan->framing != FRAMING_CONCAT && (stream->rest.size || stream->oversize) &&
        stream->next < listing_count(stream->listing))
        array_add(&stream->rest, &separator, 1);
}

static void close_input(Stream *stream) {
    input_close(stream->input);
    array_clear(&stream->rest);
    stream->name = NULL;
    stream->documents = 0;
    stream->boundary = (Boundary){0};
    stream->oversize = false;
}

static void read_more(Stream *stream, Parcel *parcel) {
    Input *input = stream->input;
    bool at_end = !input_next(input);
    if (at_end)
        end_last_document(stream);
    else
        array_add(&stream->rest, input->bytes, input->size);
    parcel->name = stream->name;
    parcel->before = stream->documents;
    parcel->problem = input->problem;
    size_t size = parcel->problem ? 0 : cut_rest(stream, parcel, at_end);
    if (size)
        hand_over(stream, parcel, size);
    if (at_end || parcel->problem)
        close_input(stream);
}

static void open_next(Stream *stream, Parcel *parcel) {
    const Entry *entry = listing_entry(stream->listing, stream->next++);
    if (entry->cause) {
        parcel->name = entry->path;
        parcel->problem = strerror(entry->cause);
        return;
    }
    stream->name = input_name(entry->path);
    input_open(stream->input, entry->path, true);
}

bool stream_next(Stream *stream, Parcel *parcel) {
    array_clear(&parcel->text);
    array_clear(&parcel->cuts);
    parcel->problem = NULL;
    while (parcel->cuts.size == 0 && !parcel->problem) {
        if (stream->name)
            read_more(stream, parcel);
        else if (stream->next < listing_count(stream->listing))
            open_next(stream, parcel);
        else
            return false;
    }
    return true;
}

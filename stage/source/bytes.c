#include "source/bytes.h"

#include <errno.h>

static bool fail(const ByteFile *file, const char *verb) {
    if (!file->input || file->input->cause == ENOMEM)
        return FAIL_MEMORY(file->read->error);
    return FAIL_TABLE(file->read->error, file->name->place, "cannot %s the table %s: %s", verb,
                      file->name->text, file->input->problem);
}

bool byte_file_open(ByteFile *file, const Setting *name, const SourceRead *read) {
    *file = (ByteFile){.input = input_new(-1), .unread = SLICE(""), .name = name, .read = read};
    if (!file->input)
        return fail(file, "open");
    input_open(file->input, name->text, false);
    if (!file->input->problem)
        return true;
    fail(file, "open");
    byte_file_close(file);
    return false;
}

static bool read_file(void *context, char *bytes, size_t room, size_t *size) {
    ByteFile *file = context;
    Input *input = file->input;
    if (file->unread.size == 0 && input_next_into(input, room >= INPUT_PIECE_SIZE ? bytes : NULL))
        file->unread = input->piece;
    if (input->problem)
        return fail(file, "read");
    *size = smaller(room, file->unread.size);
    if (file->unread.data != bytes)
        memcpy(bytes, file->unread.data, *size);
    file->unread = slice_from(file->unread, *size);
    if (file->read->meter)
        file->read->meter->done += input->raw_size - file->metered;
    file->metered = input->raw_size;
    return true;
}

ByteSource byte_file_source(ByteFile *file) {
    return (ByteSource){
        .read = read_file, .context = file, .name = file->name->text, .first_line = 1};
}

void byte_file_close(ByteFile *file) {
    input_close(file->input);
    input_free(file->input);
}

static bool read_from_text(void *context, char *bytes, size_t room, size_t *size) {
    Slice *text = context;
    *size = smaller(room, text->size);
    memcpy(bytes, text->data, *size);
    *text = slice_from(*text, *size);
    return true;
}

ByteSource byte_text_source(Slice *text, Place place) {
    return (ByteSource){.read = read_from_text,
                        .context = text,
                        .name = place.file,
                        .first_line = larger(place.line, 1)};
}

static bool read_after_peek(void *context, char *bytes, size_t room, size_t *size) {
    BytePeek *peek = context;
    read_from_text(&peek->head, bytes, room, size);
    size_t more = 0;
    if (*size < room && !peek->rest.read(peek->rest.context, bytes + *size, room - *size, &more))
        return false;
    *size += more;
    return true;
}

bool byte_peek(BytePeek *peek, ByteSource *source) {
    *peek = (BytePeek){.head = {peek->bytes, 0}, .rest = *source};
    for (size_t size = 1; size && peek->head.size < sizeof peek->bytes; peek->head.size += size)
        if (!source->read(source->context, peek->bytes + peek->head.size,
                          sizeof peek->bytes - peek->head.size, &size))
            return false;
    source->read = read_after_peek;
    source->context = peek;
    return true;
}

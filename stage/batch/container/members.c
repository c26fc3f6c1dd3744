#include "batch/container/members.h"

enum {
    KEPT_BEHIND = 128 << 10, /* how far a decoder may overrun a damaged member, unnoticed */
    TRIAL_SIZE = 1024,       /* how much of a possible member is tried */
    MAX_OPENING = 16
};

bool member_reader_init(MemberReader *reader, Container *container) {
    Input *input = container->input;
    reader->container = container;
    reader->has_head = true;
    reader->compression = input->compression;
    if (!reader->compression)
        return true;
    reader->decoder = input->decoder;
    reader->in_member = input->in_member;
    reader->has_ended = !input->in_member;
    reader->decoder_full = input->decoder_full;
    reader->at = (size_t)(input->packed.data - input->raw);
    reader->lacks_start = container->head.data != input->piece.data ||
                          reader->at + input->packed.size != input->raw_size;
    buffer_add(&reader->window, slice_between(input->raw, slice_end(input->packed)));
    /* From here on the Input gives the file's own bytes. */
    input->compression = NULL;
    input->decoder = NULL;
    return !reader->window.failed || FAIL_MEMORY(container->error);
}

void member_reader_free(MemberReader *reader) {
    if (reader->decoder)
        reader->compression->decoder.close(reader->decoder);
    spool_free(&reader->older);
    buffer_free(&reader->window);
}

static Slice undecoded(const MemberReader *reader) {
    return slice_from(buffer_slice(&reader->window), reader->at);
}

static MemberEvent read_input(MemberReader *reader) {
    Input *input = reader->container->input;
    if (input_next(input))
        return MEMBER_BYTES;
    if (!input->problem)
        return MEMBER_NO_MORE;
    CONTAINER_FAIL(reader->container, "cannot read: %s", input->problem);
    return MEMBER_FAILED;
}

static MemberEvent extend_window(MemberReader *reader) {
    MemberEvent event = read_input(reader);
    if (event != MEMBER_BYTES)
        return event;
    Error *error = reader->container->error;
    size_t moved = reader->at - reader->start > 2 * (size_t)KEPT_BEHIND
                       ? reader->at - reader->start - KEPT_BEHIND
                       : 0;
    if (moved &&
        !spool_add(&reader->older, buffer_part(&reader->window, reader->start, moved), error))
        return MEMBER_FAILED;
    buffer_drop_front(&reader->window, reader->start + moved);
    reader->at -= reader->start + moved;
    reader->start = 0;
    buffer_add(&reader->window, reader->container->input->piece);
    if (!reader->window.failed)
        return MEMBER_BYTES;
    FAIL_MEMORY(error);
    return MEMBER_FAILED;
}

/* Zeros may pad members. Returns whether one starts. */
static bool find_member(MemberReader *reader) {
    while (undecoded(reader).size && *undecoded(reader).data == '\0')
        reader->start = ++reader->at;
    reader->in_member = undecoded(reader).size > 0;
    return reader->in_member;
}

/* MEMBER_BYTES may come with an empty piece. */
static MemberEvent decode_some(MemberReader *reader) {
    CoderStep step = {
        .input = undecoded(reader), .output = reader->unpacked, .room = sizeof reader->unpacked};
    CoderStatus status = reader->compression->decoder.run(reader->decoder, &step);
    if (status == CODER_NO_MEMORY) {
        FAIL_MEMORY(reader->container->error);
        return MEMBER_FAILED;
    }
    reader->at = reader->window.size - step.input.size;
    reader->problem = step.problem ? step.problem : reader->compression->damaged;
    if (status == CODER_DAMAGED)
        return MEMBER_DAMAGED;
    reader->has_ended = status == CODER_ENDED;
    reader->in_member = !reader->has_ended;
    reader->decoder_full = reader->in_member && step.made == step.room;
    reader->piece = (Slice){reader->unpacked, step.made};
    return MEMBER_BYTES;
}

static MemberEvent read_unpacked(MemberReader *reader) {
    while (!reader->has_ended) {
        MemberEvent event = MEMBER_BYTES;
        if (undecoded(reader).size == 0 && !reader->decoder_full)
            event = extend_window(reader);
        if (event == MEMBER_NO_MORE && reader->in_member) {
            reader->problem = reader->compression->cut_short;
            return MEMBER_DAMAGED;
        }
        if (event != MEMBER_BYTES)
            return event;
        if (!reader->in_member && !find_member(reader))
            continue;
        if ((event = decode_some(reader)) != MEMBER_BYTES || reader->piece.size)
            return event;
    }
    reader->has_ended = false;
    return MEMBER_END;
}

MemberEvent member_reader_next(MemberReader *reader) {
    if (reader->has_head) {
        reader->has_head = false;
        reader->piece = reader->container->head;
        return MEMBER_BYTES;
    }
    if (reader->compression)
        return read_unpacked(reader);
    MemberEvent event = read_input(reader);
    reader->piece = reader->container->input->piece;
    return event;
}

bool member_reader_take(MemberReader *reader, Spool *out) {
    Error *error = reader->container->error;
    Slice recent = buffer_part(&reader->window, reader->start, reader->at - reader->start);
    reader->start = reader->at;
    if (out && spool_size(out) == 0) {
        spool_free(out);
        *out = spool_take(&reader->older);
    }
    bool ok = !out || (spool_add_part(out, spool_whole(&reader->older), error) &&
                       spool_add(out, recent, error));
    spool_free(&reader->older);
    return ok;
}

static bool restart_decoder(MemberReader *reader) {
    reader->compression->decoder.close(reader->decoder);
    reader->decoder = reader->compression->decoder.open();
    reader->in_member = reader->decoder_full = false;
    return reader->decoder || FAIL_MEMORY(reader->container->error);
}

/* Sets `*is_found` to whether a member that unpacks to `opening` may start here. */
static bool try_member(MemberReader *reader, Slice opening, bool *is_found) {
    char room[MAX_OPENING];
    CoderStep step = {.input = slice_head(undecoded(reader), TRIAL_SIZE),
                      .output = room,
                      .room = smaller(opening.size, sizeof room)};
    CoderStatus status = reader->compression->decoder.run(reader->decoder, &step);
    *is_found = status == CODER_GOING && memcmp(opening.data, room, step.made) == 0;
    return (status != CODER_NO_MEMORY || FAIL_MEMORY(reader->container->error)) &&
           restart_decoder(reader);
}

bool member_reader_recover(MemberReader *reader, Slice opening) {
    Slice magic = reader->compression->magic;
    /* The decoder may have run on into the next members. Going back is bounded by the file's size,
     * so that time stays linear. */
    if (reader->reread <= reader->container->input->raw_size) {
        reader->reread += reader->at - reader->start;
        reader->at = reader->start;
    }
    reader->at = smaller(larger(reader->at, reader->start + 1), reader->window.size);
    if (!restart_decoder(reader))
        return false;
    for (MemberEvent event = MEMBER_BYTES; event != MEMBER_FAILED;) {
        Slice rest = undecoded(reader);
        if (rest.size < TRIAL_SIZE && event == MEMBER_BYTES) {
            event = extend_window(reader);
            continue;
        }
        const char *found = slice_find(rest, magic);
        if (!found && event == MEMBER_NO_MORE) {
            reader->at = reader->window.size;
            return true;
        }
        if (found != rest.data) {
            reader->at += found ? (size_t)(found - rest.data) : rest.size - magic.size;
            continue;
        }
        bool is_found;
        if (!try_member(reader, opening, &is_found))
            return false;
        if (is_found)
            return true;
        reader->at++;
    }
    return false;
}

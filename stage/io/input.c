#include "io/input.h"

#include "io/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

Input *input_new(int stop_event) {
    Input *input = malloc(sizeof *input);
    if (input) {
        input->hasher = NULL;
        input->stop_event = stop_event;
    }
    return input;
}

void input_free(Input *input) {
    free(input);
}

static bool fail(Input *input, int cause, const char *problem) {
    input->cause = cause;
    input->problem = problem ? problem : strerror(cause);
    return false;
}

void input_adopt(Input *input, int descriptor) {
    input->piece = input->packed = SLICE("");
    input->compression = NULL;
    input->problem = NULL;
    input->decoder = NULL;
    input->cause = 0;
    input->raw_size = 0;
    input->started = input->in_member = input->decoder_full = false;
    input->is_standard = input->is_stream = false;
    input->descriptor = descriptor;
}

void input_open(Input *input, const char *path, bool is_stream) {
    input_adopt(input, path ? open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC) : STDIN_FILENO);
    input->is_standard = !path;
    input->is_stream = is_stream || !path;
    if (input->descriptor < 0)
        fail(input, errno, NULL);
}

void input_close(Input *input) {
    if (input->decoder)
        input->compression->decoder.close(input->decoder);
    if (input->descriptor >= 0 && !input->is_standard)
        close(input->descriptor);
}

static bool is_stopped_while_waiting(const Input *input) {
    struct pollfd events[] = {{.fd = input->stop_event, .events = POLLIN},
                              {.fd = input->descriptor, .events = POLLIN}};
    return poll(events, COUNT_OF(events), -1) > 0 && events[0].revents;
}

/* Reads into `room` after the `kept` bytes at its start, and makes all of them the piece. False if
 * there was no more. */
static bool read_raw(Input *input, char *room, size_t kept) {
    if (input->is_stream && is_stopped_while_waiting(input))
        return fail(input, ECANCELED, NULL);
    ssize_t count = fd_read(input->descriptor, room + kept, INPUT_PIECE_SIZE - kept);
    if (count < 0)
        return fail(input, errno, NULL);
    if (input->hasher)
        hasher_add(input->hasher, (Slice){room + kept, (size_t)count});
    input->raw_size += (size_t)count;
    input->piece = input->packed = (Slice){room, kept + (size_t)count};
    return count > 0;
}

/* Members may follow each other, as `cat *.gz` gives them, and zeros may pad them. */
static void find_member(Input *input) {
    while (input->packed.size && *input->packed.data == '\0')
        input->packed = slice_from(input->packed, 1);
    input->in_member = input->packed.size > 0;
}

static bool unpack_some(Input *input) {
    CoderStep step = {.input = input->packed, .output = input->unpacked, .room = INPUT_PIECE_SIZE};
    CoderStatus status = input->compression->decoder.run(input->decoder, &step);
    if (status == CODER_NO_MEMORY)
        return fail(input, ENOMEM, NULL);
    if (status == CODER_DAMAGED)
        return fail(input, 0, step.problem ? step.problem : input->compression->damaged);
    input->packed = step.input;
    input->in_member = status != CODER_ENDED;
    input->decoder_full = input->in_member && step.made == step.room;
    input->piece = (Slice){input->unpacked, step.made};
    return true;
}

static bool read_unpacked(Input *input) {
    for (;;) {
        if (input->packed.size == 0 && !input->decoder_full && !read_raw(input, input->raw, 0)) {
            if (input->in_member && !input->problem)
                fail(input, 0, input->compression->cut_short);
            return false;
        }
        if (!input->in_member)
            find_member(input);
        if (!input->in_member)
            continue;
        if (!unpack_some(input))
            return false;
        if (input->piece.size)
            return true;
    }
}

static bool read_first(Input *input) {
    input->started = true;
    bool more = read_raw(input, input->raw, 0);
    while (more && compression_needs_more(input->piece))
        more = read_raw(input, input->raw, input->piece.size);
    if (input->problem || input->piece.size == 0)
        return false;
    input->compression = compression_of_bytes(input->piece);
    if (!input->compression)
        return true;
    input->decoder = input->compression->decoder.open();
    return input->decoder ? read_unpacked(input) : fail(input, ENOMEM, NULL);
}

bool input_next_into(Input *input, char *room) {
    if (input->problem)
        return false;
    if (!input->started)
        return read_first(input);
    return input->compression ? read_unpacked(input) : read_raw(input, room ? room : input->raw, 0);
}

bool input_next(Input *input) {
    return input_next_into(input, NULL);
}

bool input_is_idle(const Input *input) {
    enum { PATIENCE_MILLISECONDS = 20 };
    struct pollfd event = {.fd = input->descriptor, .events = POLLIN};
    bool has_more = input->compression && (input->packed.size || input->decoder_full);
    return !has_more && poll(&event, 1, PATIENCE_MILLISECONDS) == 0;
}

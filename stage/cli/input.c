#include "input.h"

#include "bar.h"
#include "descriptor.h"
#include "path.h"
#include "quit.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GZIP_FORMAT = MAX_WBITS + 16 };
static const char gzip_magic[2] = {'\x1F', '\x8B'};

Input *input_new(int stop_event) {
    Input *input = allocated(calloc(1, sizeof *input));
    input->stop_event = stop_event;
    if (inflateInit2(&input->inflater, GZIP_FORMAT) != Z_OK)
        quit_for_memory();
    return input;
}

void input_free(Input *input) {
    inflateEnd(&input->inflater);
    free(input);
}

static bool fail(Input *input, int cause, const char *problem) {
    input->cause = cause;
    input->problem = problem ? problem : strerror(cause);
    return false;
}

void input_open(Input *input, const char *path, bool is_stream) {
    input->problem = NULL;
    input->cause = 0;
    input->started = input->gzip = input->in_member = input->inflater_full = false;
    input->standard = path_is_standard(path);
    input->may_wait = is_stream || input->standard;
    input->descriptor =
        input->standard ? STDIN_FILENO : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (input->descriptor < 0)
        fail(input, errno, NULL);
}

void input_close(Input *input) {
    if (input->descriptor >= 0 && !input->standard)
        close(input->descriptor);
}

static bool is_stopped_while_waiting(const Input *input) {
    struct pollfd events[] = {{.fd = input->stop_event, .events = POLLIN},
                              {.fd = input->descriptor, .events = POLLIN}};
    return poll(events, 2, -1) > 0 && events[0].revents;
}

/* Reads into `room`, which is as large as `raw`, after the `kept` bytes at its start; and makes
 * that the piece. */
static bool read_into(Input *input, char *room, size_t kept) {
    if (input->may_wait && is_stopped_while_waiting(input))
        return fail(input, ECANCELED, NULL);
    ssize_t count = descriptor_read(input->descriptor, room + kept, sizeof input->raw - kept);
    if (count < 0)
        return fail(input, errno, NULL);
    bar_advance(0, (size_t)count);
    input->bytes = room;
    input->size = kept + (size_t)count;
    input->inflater.next_in = (Bytef *)room;
    input->inflater.avail_in = (uInt)input->size;
    return input->size > 0;
}

static bool read_raw(Input *input, size_t kept) {
    return read_into(input, input->raw, kept);
}

/* Members may follow each other, as `cat *.gz` gives them, and zeros may pad them. */
static void find_member(Input *input) {
    z_stream *inflater = &input->inflater;
    for (; inflater->avail_in && *inflater->next_in == 0; inflater->avail_in--)
        inflater->next_in++;
    input->in_member = inflater->avail_in > 0;
    inflateReset(inflater);
}

static bool inflate_some(Input *input) {
    z_stream *inflater = &input->inflater;
    inflater->next_out = (Bytef *)input->unpacked;
    inflater->avail_out = sizeof input->unpacked;
    int status = inflate(inflater, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR)
        quit_for_memory();
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        return fail(input, 0, "the gzip data is damaged");
    input->in_member = status != Z_STREAM_END;
    input->inflater_full = input->in_member && inflater->avail_out == 0;
    input->bytes = input->unpacked;
    input->size = sizeof input->unpacked - inflater->avail_out;
    return true;
}

static bool read_gzip(Input *input) {
    for (;;) {
        if (input->inflater.avail_in == 0 && !input->inflater_full && !read_raw(input, 0))
            return input->in_member && !input->problem &&
                   fail(input, 0, "the gzip data is cut short");
        if (!input->in_member)
            find_member(input);
        if (!input->in_member)
            continue;
        if (!inflate_some(input))
            return false;
        if (input->size)
            return true;
    }
}

static bool read_first(Input *input) {
    input->started = true;
    if (!read_raw(input, 0))
        return false;
    if (input->size == 1 && input->raw[0] == gzip_magic[0] && !read_raw(input, 1))
        return false;
    input->gzip = input->size > 1 && memcmp(input->raw, gzip_magic, sizeof gzip_magic) == 0;
    return !input->gzip || read_gzip(input);
}

bool input_next(Input *input) {
    if (input->problem)
        return false;
    if (!input->started)
        return read_first(input);
    return input->gzip ? read_gzip(input) : read_raw(input, 0);
}

bool input_next_for(Input *input, xmlenrich_run *run) {
    /* After a short piece there is likely no more, and making room is not free. */
    bool flowing =
        input->started && !input->gzip && !input->problem && input->size >= sizeof input->raw / 4;
    char *room = flowing ? xmlenrich_room(run, sizeof input->raw) : NULL;
    return room ? read_into(input, room, 0) : input_next(input);
}

const char *input_name(const char *path) {
    return path_is_standard(path) ? "<stdin>" : path;
}

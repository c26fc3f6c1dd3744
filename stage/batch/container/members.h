/* Reading a container's input a member at a time. Unlike an Input, a MemberReader tells where each
 * member of a compressed file ends, keeps the member's own bytes, and can go on after damage. */
#pragma once

#include "batch/container/container.h"

typedef enum {
    MEMBER_BYTES,
    MEMBER_END,
    MEMBER_DAMAGED, /* `problem` says how */
    MEMBER_NO_MORE,
    MEMBER_FAILED /* the container's error says why */
} MemberEvent;

typedef struct {
    Container *container;
    const Compression *compression; /* NULL for plain bytes, which have no members */
    Slice piece;                    /* what MEMBER_BYTES gives */
    const char *problem;
    bool lacks_start; /* the first member's own bytes were read before this reader began */

    void *decoder;
    Spool older;   /* own bytes that came before `window`, and have not been taken */
    Buffer window; /* of own bytes */
    size_t start;  /* in `window`: the first byte that has not been taken */
    size_t at;     /* in `window`: the first byte that has not been decoded */
    size_t reread; /* how many bytes were searched again after damage */
    bool has_head, in_member, has_ended, decoder_full;
    char unpacked[INPUT_PIECE_SIZE];
} MemberReader;

/* Takes over from the container's Input, and starts with its `head`. `reader` must be zeroed. Free
 * it even if this fails. */
bool member_reader_init(MemberReader *reader, Container *container);
void member_reader_free(MemberReader *reader);

MemberEvent member_reader_next(MemberReader *reader);

/* Adds the own bytes that have been decoded since the last call to `out`, or drops them if `out` is
 * NULL. */
bool member_reader_take(MemberReader *reader, Spool *out);

/* After MEMBER_DAMAGED: goes on to the next member that may unpack to `opening`, or to the end. */
bool member_reader_recover(MemberReader *reader, Slice opening);

#include "io/sized_pieces.h"

#include "base/packing.h"

bool sized_add(Spool *spool, Slice piece, Error *error) {
    return spool_add(spool, (Slice){(const char *)&piece.size, sizeof piece.size}, error) &&
           spool_add(spool, piece, error);
}

bool sized_play(const Spool *spool, Sink sink, Error *error) {
    Buffer room = {0};
    bool ok = true;
    for (SpoolPart rest = spool_whole(spool); ok && rest.size;) {
        Slice view;
        ok = part_view(part_head(rest, sizeof(size_t)), &room, &view, error);
        size_t size = ok ? unpack_count(&view) : 0;
        rest = part_from(rest, sizeof size);
        ok = ok && part_view(part_head(rest, size), &room, &view, error) && sink_write(sink, view);
        rest = part_from(rest, size);
    }
    buffer_free(&room);
    return ok;
}

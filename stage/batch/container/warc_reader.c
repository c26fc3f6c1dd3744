#include "batch/container/warc_reader.h"

#include "base/text.h"
#include "batch/container/fields.h"

#define OPENING SLICE("WARC/")

enum {
    HEADER_STEP = 1024,
    SEARCH_STEP = 16 << 10,
    MAX_FIRST_LINE = 16,
    TRAILER_SIZE = 4,
    MAX_TRAILER_SIZE = 64
};

bool warc_reader_init(WarcReader *reader, Container *container) {
    reader->piece = SLICE("");
    reader->at_boundary = true;
    return member_reader_init(&reader->members, container);
}

void warc_reader_free(WarcReader *reader) {
    member_reader_free(&reader->members);
    spool_free(&reader->replay);
    buffer_free(&reader->room);
}

static Error *error_of(const WarcReader *reader) {
    return reader->members.container->error;
}

static size_t raw_size(const WarcReader *reader) {
    return spool_size(&reader->item->raw);
}

/* ---- Bytes ---- */

static bool may_open_record(Slice text) {
    return slice_starts(text, OPENING) || slice_starts(OPENING, text);
}

static bool keeps_members(const WarcReader *reader) {
    const MemberReader *members = &reader->members;
    return reader->starts_member && members->compression &&
           members->compression == members->container->members &&
           !(members->lacks_start && reader->count == 0);
}

/* Gets the next piece. A member's end is a boundary if the record is whole, or another follows. */
static bool fetch(WarcReader *reader) {
    MemberReader *members = &reader->members;
    bool has_ended = false;
    while ((reader->event = member_reader_next(members)) == MEMBER_END) {
        has_ended = true;
        reader->member_count++;
        if (!member_reader_take(members, keeps_members(reader) ? &reader->item->member : NULL))
            return false;
    }
    reader->piece = reader->event == MEMBER_BYTES ? members->piece : SLICE("");
    reader->piece_at = 0;
    reader->fresh += reader->piece.size;
    bool opens_record = reader->piece.size == 0 || slice_starts(reader->piece, OPENING);
    reader->at_boundary =
        has_ended && raw_size(reader) && (raw_size(reader) == reader->whole_size || opens_record);
    return reader->event != MEMBER_FAILED;
}

/* Reads until the item has `size` bytes, or can have no more. */
static bool fill(WarcReader *reader, size_t size) {
    Spool *raw = &reader->item->raw;
    while (spool_size(raw) < size) {
        size_t wanted = size - spool_size(raw);
        SpoolPart replay = part_from(spool_whole(&reader->replay), reader->replay_at);
        Slice piece = slice_from(reader->piece, reader->piece_at);
        bool ok;
        if (replay.size) {
            reader->replay_at += smaller(wanted, replay.size);
            ok = spool_add_part(raw, part_head(replay, wanted), error_of(reader));
        } else if (reader->at_boundary || reader->event != MEMBER_BYTES) {
            return true;
        } else if (piece.size) {
            reader->piece_at += smaller(wanted, piece.size);
            ok = spool_add(raw, slice_head(piece, wanted), error_of(reader));
        } else {
            ok = fetch(reader);
        }
        if (!ok)
            return false;
    }
    return true;
}

/* Ends the item after `size` bytes, and gives the others back to be read again. */
static bool cut(WarcReader *reader, size_t size) {
    Spool *raw = &reader->item->raw;
    SpoolPart excess = part_from(spool_whole(raw), size);
    if (reader->replay_at < spool_size(&reader->replay)) {
        reader->replay_at -= excess.size;
    } else if (excess.size <= reader->piece_at) {
        reader->piece_at -= excess.size;
    } else {
        spool_free(&reader->replay);
        reader->replay_at = 0;
        if (!spool_add_part(&reader->replay, excess, error_of(reader)))
            return false;
    }
    return spool_truncate(raw, size, error_of(reader));
}

/* Gives up to `size` of the item's bytes from `start`, reading them if need be. */
static bool look(WarcReader *reader, size_t start, size_t size, Slice *text) {
    *text = SLICE("");
    if (!fill(reader, start + size))
        return false;
    SpoolPart raw = spool_whole(&reader->item->raw);
    return start >= raw.size ||
           part_view(part_head(part_from(raw, start), size), &reader->room, text, error_of(reader));
}

static bool has_unread_bytes(const WarcReader *reader) {
    return reader->replay_at < spool_size(&reader->replay);
}

/* ---- Records ---- */

/* Whether `text` starts with a line such as WARC/1.1. */
static bool starts_record(Slice text) {
    if (!slice_starts(text, OPENING))
        return false;
    text = slice_from(slice_head(text, MAX_FIRST_LINE), OPENING.size);
    if (text_take_digits(&text).size == 0 || !slice_starts(text, SLICE(".")))
        return false;
    text = slice_from(text, 1);
    return text_take_digits(&text).size &&
           (slice_starts(text, SLICE("\r\n")) || slice_starts(text, SLICE("\n")));
}

static const char *find_record(Slice text) {
    for (const char *at; (at = slice_find(text, OPENING));
         text = slice_between(at + 1, slice_end(text)))
        if (starts_record(slice_between(at, slice_end(text))))
            return at;
    return NULL;
}

/* Ends a bad item where the next record starts. A wrong length may have taken in the records after
 * it, so all is searched; but only so often that time stays linear. */
static bool end_at_next_record(WarcReader *reader) {
    enum { MAX_PASSES = 8, ALLOWANCE = 64 << 20 };
    bool goes_back = reader->searched_again <= MAX_PASSES * reader->fresh + ALLOWANCE;
    size_t start = goes_back ? 1 : larger(raw_size(reader), MAX_FIRST_LINE + 1) - MAX_FIRST_LINE;
    reader->searched_again += raw_size(reader);
    for (size_t step = HEADER_STEP;; start += step, step = smaller(2 * step, SEARCH_STEP)) {
        Slice text;
        if (!look(reader, start, step + MAX_FIRST_LINE, &text))
            return false;
        const char *found = find_record(text);
        if (found)
            return cut(reader, start + (size_t)(found - text.data));
        if (text.size < step + MAX_FIRST_LINE)
            return true;
    }
}

static bool reject(WarcReader *reader, const char *problem) {
    return ITEM_FAIL(reader->item, "%s", problem) && end_at_next_record(reader);
}

/* Reads the line ends after the block, and looks at what follows them. */
static bool read_trailer(WarcReader *reader, size_t block_end) {
    Slice text;
    if (!look(reader, block_end, MAX_TRAILER_SIZE + OPENING.size, &text))
        return false;
    if (raw_size(reader) < block_end)
        return reject(reader, "the record is cut short, or its Content-Length is too large");
    size_t size = 0;
    while (size < smaller(text.size, MAX_TRAILER_SIZE) &&
           (text.data[size] == '\r' || text.data[size] == '\n'))
        size++;
    bool is_last = may_open_record(slice_from(text, size));
    /* Junk after a record is an item of its own, unless it is a sign of a damaged member. */
    bool may_have_junk = slice_starts(text, SLICE("\r\n\r\n")) &&
                         !(reader->members.compression && reader->starts_member);
    if (slice_count(slice_head(text, size), '\n') < 2 || !(is_last || may_have_junk))
        return reject(reader, "the record does not end where its Content-Length says");
    return cut(reader, block_end + size);
}

/* Reads to the header's end, and no further than the piece that has it: only a record whose size
 * is known can tell whether it ends with its member. */
static bool read_header(WarcReader *reader, Slice *text) {
    Item *item = reader->item;
    for (*text = SLICE(""); item->header_size == 0 && text->size < MAX_HEADER_SIZE;) {
        size_t searched = text->size, ready = spool_size(&reader->replay) - reader->replay_at +
                                              reader->piece.size - reader->piece_at;
        if (!look(reader, 0, raw_size(reader) + smaller(larger(ready, 1), HEADER_STEP), text))
            return false;
        if (text->size == searched || !may_open_record(*text))
            break;
        item->header_size = fields_header_size(*text, searched);
    }
    return true;
}

static bool read_record(WarcReader *reader) {
    Item *item = reader->item;
    Slice text;
    if (!read_header(reader, &text))
        return false;
    if (!starts_record(text))
        return reject(reader, "these bytes are not a WARC record");
    if (item->header_size == 0 || find_record(slice_from(slice_head(text, item->header_size), 1)))
        return reject(reader, "the record's header does not end");
    Slice length = fields_get(slice_head(text, item->header_size), "Content-Length");
    if (!text_to_count(length, &item->data_size) || item->data_size > SIZE_MAX / 2) {
        item->data_size = 0;
        return reject(reader, "the record has no valid Content-Length");
    }
    item->kind = ITEM_CANDIDATE;
    reader->whole_size = item->header_size + item->data_size + TRAILER_SIZE;
    return read_trailer(reader, item->header_size + item->data_size);
}

/* Damage spoils all that its member holds, so only a record with a member of its own fails alone.
 */
static bool take_damaged_member(WarcReader *reader) {
    MemberReader *members = &reader->members;
    Item *item = reader->item;
    if (!reader->starts_member)
        return CONTAINER_FAIL(members->container, "cannot read: %s", members->problem);
    item->is_lost = !keeps_members(reader);
    (void)ITEM_FAIL(item, "%s%s", members->problem,
                    item->is_lost ? "; the record is left out, since only an output that is "
                                    "compressed in the same way can hold it"
                                  : "");
    spool_free(&item->raw);
    reader->event = MEMBER_BYTES;
    reader->at_boundary = true;
    return member_reader_recover(members, OPENING) &&
           member_reader_take(members, item->is_lost ? NULL : &item->member);
}

NextStatus warc_reader_next(WarcReader *reader, Item *item) {
    reader->item = item;
    reader->whole_size = SIZE_MAX;
    reader->member_count = 0;
    reader->starts_member = reader->at_boundary && !has_unread_bytes(reader);
    reader->at_boundary &= !reader->starts_member;
    if (!fill(reader, 1) || (raw_size(reader) && !read_record(reader)))
        return NEXT_FAILED;
    bool is_damaged =
        reader->event == MEMBER_DAMAGED && !reader->at_boundary && !has_unread_bytes(reader);
    if (is_damaged && !take_damaged_member(reader))
        return NEXT_FAILED;
    if (!is_damaged && raw_size(reader) == 0)
        return NEXT_END;
    bool is_one_member =
        reader->at_boundary && !has_unread_bytes(reader) && reader->member_count == 1;
    if (is_damaged ? item->is_lost : !is_one_member)
        spool_free(&item->member);
    /* A member that holds more than one record will not be copied. */
    if (!reader->at_boundary && !member_reader_take(&reader->members, NULL))
        return NEXT_FAILED;
    item->number = ++reader->count;
    return NEXT_ITEM;
}

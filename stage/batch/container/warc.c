/* WARC files. Every record is copied, and a `conversion` record follows each that gets an edit. */
#include "batch/container/coding.h"
#include "batch/container/fields.h"
#include "batch/container/http.h"
#include "batch/container/warc_reader.h"
#include "document/sniff.h"

#include <nettle/sha1.h>

typedef struct {
    WarcReader reader;
    Buffer last_id;       /* of the last conversion record added, until a record of another type */
    bool ends_with_added; /* no record has been written since that one */
} Warc;

static bool warc_open(Container *container) {
    return warc_reader_init(&((Warc *)container->state)->reader, container);
}

static void warc_close(Container *container) {
    Warc *warc = container->state;
    warc_reader_free(&warc->reader);
    buffer_free(&warc->last_id);
}

static bool view_header(Item *item, Buffer *room, Slice *header, Error *error) {
    return part_view((SpoolPart){&item->raw, 0, item->header_size}, room, header, error);
}

static bool has_type(Slice header, const char *type) {
    return slice_equal_caseless(fields_get(header, "WARC-Type"), slice_of(type));
}

static NextStatus warc_next(Container *container, Item *item) {
    WarcReader *reader = &((Warc *)container->state)->reader;
    NextStatus status = warc_reader_next(reader, item);
    item->needs_packing = container->members && spool_size(&item->member) == 0 && !item->is_lost;
    if (status != NEXT_ITEM || item->kind == ITEM_BAD)
        return status;
    Slice header;
    if (!view_header(item, &reader->room, &header, container->error))
        return NEXT_FAILED;
    if (!has_type(header, "response") && !has_type(header, "resource"))
        item->kind = ITEM_OTHER;
    if (has_type(header, "conversion"))
        fields_add_value(&item->id, fields_get(header, "WARC-Record-ID"));
    if (!item->id.failed)
        return NEXT_ITEM;
    FAIL_MEMORY(container->error);
    return NEXT_FAILED;
}

/* ---- The payload ---- */

/* WARC 1.0's grammar, which wget follows, has a URI in angle brackets. */
static Slice target_of(Slice header) {
    Slice uri = fields_get(header, "WARC-Target-URI");
    bool has_brackets = uri.size > 1 && *uri.data == '<' && slice_end(uri)[-1] == '>';
    return has_brackets ? (Slice){uri.data + 1, uri.size - 2} : uri;
}

/* The path in `url`, as a hint of the format. */
static void add_path(Buffer *path, const char *url) {
    const char *host = strstr(url, "://");
    const char *start = host ? host + 3 + strcspn(host + 3, "/?#") : url;
    buffer_add(path, (Slice){start, strcspn(start, "?#")});
}

/* The type of a file such as sitemap.xml.gz says nothing of what is inside. */
static void set_content_type(Item *item, Slice type) {
    if (!slice_starts_caseless(type, SLICE("application/gzip")) &&
        !slice_starts_caseless(type, SLICE("application/x-gzip")))
        fields_add_value(&item->content_type, type);
}

static void check_record(Item *item, Slice header) {
    Slice truncated;
    if (fields_next(&(Slice){header.data, header.size}, "WARC-Truncated", &truncated))
        (void)ITEM_FAIL(item, "the crawler cut this document short (WARC-Truncated: %.*s)",
                        SHOWN(truncated));
    else if (fields_get(header, "WARC-Segment-Number").size)
        (void)ITEM_FAIL(item, "the record holds only a segment of the document");
    else if (fields_get(header, "WARC-Record-ID").size == 0)
        (void)ITEM_FAIL(item, "the record has no WARC-Record-ID to refer to");
    else if (fields_get(header, "WARC-Date").size == 0)
        (void)ITEM_FAIL(item, "the record has no WARC-Date");
}

/* The buffers that unpacking a record needs. */
typedef struct {
    Buffer warc_room, http_room, path;
} Scratch;

static bool unpack_record(const Container *container, Item *item, Scratch *scratch) {
    Slice header, http = SLICE("");
    if (!view_header(item, &scratch->warc_room, &header, &item->error))
        return false;
    item->document = (SpoolPart){&item->raw, item->header_size, item->data_size};
    Slice type = fields_get(header, "Content-Type");
    bool claims_http = slice_starts_caseless(type, SLICE("application/http"));
    if ((claims_http || has_type(header, "response")) &&
        !http_take_header(item, &scratch->http_room, &http))
        return false;
    if (item->kind == ITEM_BAD)
        return true;
    set_content_type(item, claims_http || http.size ? fields_get(http, "Content-Type") : type);
    fields_add_value(&item->url, target_of(header));
    add_path(&scratch->path, buffer_text(&item->url));
    const char *path = buffer_text(&scratch->path), *given = buffer_text(&item->content_type);
    if (item->url.failed || item->content_type.failed || scratch->path.failed)
        return FAIL_MEMORY(&item->error);
    item->kind = ITEM_OTHER;
    if (item->document.size == 0 || sniff_by_label(path, given) == MARKUP_NO)
        return true;
    if (!http_decode_body(container, item, http))
        return false;
    bool is_markup = true;
    if (item->kind == ITEM_BAD && !item_sniff(item, item->document, path, &is_markup))
        return false;
    if (!is_markup)
        item->kind = ITEM_OTHER;
    else if (item->kind != ITEM_BAD && item->document.size &&
             !item_take_file(container, item, path))
        return false;
    if (item->kind != ITEM_OTHER)
        check_record(item, header);
    return true;
}

static bool warc_unpack(const Container *container, Item *item) {
    Scratch scratch = {0};
    bool ok = unpack_record(container, item, &scratch);
    buffer_free(&scratch.warc_room);
    buffer_free(&scratch.http_room);
    buffer_free(&scratch.path);
    return ok;
}

/* ---- The conversion record ---- */

static bool add_to_sha1(void *sha1, Slice bytes) {
    sha1_update(sha1, bytes.size, (const uint8_t *)bytes.data);
    return true;
}

/* Appends a field with `digest` in base 32. */
static void add_digest(Buffer *out, const char *name, const uint8_t digest[SHA1_DIGEST_SIZE]) {
    enum { DIGIT_BITS = 5, DIGIT_MASK = 31 };
    buffer_format(out, "%s: sha1:", name);
    unsigned bits = 0, count = 0;
    for (size_t i = 0; i < SHA1_DIGEST_SIZE; i++) {
        bits = bits << 8 | digest[i];
        for (count += 8; count >= DIGIT_BITS; count -= DIGIT_BITS)
            buffer_add_byte(
                out, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[bits >> (count - DIGIT_BITS) & DIGIT_MASK]);
    }
    buffer_add_text(out, "\r\n");
}

/* A name-based UUID (version 5). Its name is the original's ID and the new payload's digest. */
static void add_record_id(Buffer *id, Slice original, const uint8_t digest[SHA1_DIGEST_SIZE]) {
    enum { UUID_SIZE = 16, VERSION_AT = 6, VARIANT_AT = 8 };
    struct sha1_ctx sha1;
    uint8_t uuid[UUID_SIZE];
    sha1_init(&sha1);
    add_to_sha1(&sha1, SLICE("\x3B\x0F\x7C\x52\x91\xD4\x4E\x6A\xA8\x27\x5D\xC1\x6E\x09\xB3\xF4"));
    add_to_sha1(&sha1, original);
    sha1_update(&sha1, SHA1_DIGEST_SIZE, digest);
    sha1_digest(&sha1, UUID_SIZE, uuid);
    uuid[VERSION_AT] = (uuid[VERSION_AT] & 0x0F) | 0x50;
    uuid[VARIANT_AT] = (uuid[VARIANT_AT] & 0x3F) | 0x80;
    buffer_add_text(id, "<urn:uuid:");
    for (size_t i = 0; i < UUID_SIZE; i++)
        buffer_format(id, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", uuid[i]);
    buffer_add_byte(id, '>');
}

static void add_field(Buffer *out, const char *name, Slice value) {
    if (value.size == 0)
        return;
    buffer_format(out, "%s: ", name);
    fields_add_value(out, value);
    buffer_add_text(out, "\r\n");
}

/* The date is the original's, so that the same input always gives the same output. */
static void add_header(Buffer *out, Item *item, Slice original,
                       const uint8_t digest[SHA1_DIGEST_SIZE]) {
    Slice refers_to = fields_get(original, "WARC-Record-ID");
    Slice type = buffer_slice(&item->content_type);
    if (type.size == 0)
        type = item->is_html ? SLICE("text/html") : SLICE("application/xml");
    add_record_id(&item->id, refers_to, digest);
    fields_add_value(out, slice_between(original.data, rawmemchr(original.data, '\n')));
    buffer_add_text(out, "\r\nWARC-Type: conversion\r\n");
    add_field(out, "WARC-Record-ID", buffer_slice(&item->id));
    add_field(out, "WARC-Refers-To", refers_to);
    add_field(out, "WARC-Target-URI", fields_get(original, "WARC-Target-URI"));
    add_field(out, "WARC-Date", fields_get(original, "WARC-Date"));
    add_field(out, "Content-Type", type);
    add_digest(out, "WARC-Block-Digest", digest);
    add_digest(out, "WARC-Payload-Digest", digest);
    buffer_format(out, "Content-Length: %zu\r\n\r\n", spool_size(&item->result));
}

static bool make_conversion(Item *item) {
    Error *error = &item->error;
    struct sha1_ctx sha1;
    uint8_t digest[SHA1_DIGEST_SIZE];
    Buffer room = {0}, header = {0};
    Spool record = {0};
    Slice original;
    sha1_init(&sha1);
    bool ok = spool_play(&item->result, (Sink){add_to_sha1, &sha1}, error) &&
              view_header(item, &room, &original, error);
    sha1_digest(&sha1, sizeof digest, digest);
    if (ok)
        add_header(&header, item, original, digest);
    if (header.failed || item->id.failed)
        ok = FAIL_MEMORY(error);
    ok = ok && spool_add(&record, buffer_slice(&header), error) &&
         spool_add_part(&record, spool_whole(&item->result), error) &&
         spool_add(&record, SLICE("\r\n\r\n"), error);
    buffer_free(&room);
    buffer_free(&header);
    spool_free(&item->result);
    item->result = record;
    return ok;
}

static bool warc_pack(const Container *container, Item *item) {
    if (item->has_result && !make_conversion(item))
        return false;
    if (!container->members)
        return true;
    const Coder *encoder = &container->members->encoder;
    if (item->needs_packing) {
        spool_free(&item->member);
        item->member = spool_take(&item->raw);
    }
    spool_free(&item->raw);
    return (!item->needs_packing || coding_encode(encoder, &item->member, &item->error)) &&
           (!item->has_result || coding_encode(encoder, &item->result, &item->error));
}

static bool warc_write(Container *container, const Item *item) {
    Warc *warc = container->state;
    Buffer *last_id = &warc->last_id;
    bool is_old_conversion = !item->has_result && item->id.size;
    /* An earlier run added this record, and this run has just written the same one again. That
     * changes the file only if it has moved the record in front of other conversions. */
    if (is_old_conversion && slice_equal(buffer_slice(&item->id), buffer_slice(last_id))) {
        container->edits -= warc->ends_with_added;
        buffer_clear(last_id);
        return true;
    }
    if (!is_old_conversion) {
        buffer_clear(last_id);
        buffer_add(last_id, buffer_slice(&item->id));
    }
    container->edits += item->has_result;
    warc->ends_with_added = item->has_result;
    return (!last_id->failed || FAIL_MEMORY(container->error)) &&
           container_write(container,
                           spool_whole(container->members ? &item->member : &item->raw)) &&
           container_write(container, spool_whole(&item->result));
}

const ContainerType warc_container = {.state_size = sizeof(Warc),
                                      .compresses_items = true,
                                      .keeps_originals = true,
                                      .open = warc_open,
                                      .next = warc_next,
                                      .unpack = warc_unpack,
                                      .pack = warc_pack,
                                      .write = warc_write,
                                      .close = warc_close};

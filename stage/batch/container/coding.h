/* Unpacking and packing the documents of containers, from one spool into another. */
#pragma once

#include "batch/container/container.h"

/* The content codings of HTTP that no file has. */
extern const Coder zlib_decoder, deflate_decoder, brotli_decoder;

/* Encodes `deflate` as a zip has it. */
extern const Coder deflate_encoder;

typedef enum {
    DECODED_WHOLE,
    DECODED_WITH_JUNK, /* whole, but other bytes follow */
    DECODED_CUT_SHORT,
    DECODED_DAMAGED,
    DECODED_TOO_LARGE,
    DECODED_FAILED /* for want of memory or a temporary file; the error says which */
} Decoded;

/* Adds what `packed` decodes to to `out`, and stops soon after `limit` bytes. Another member may
 * follow if it starts with `magic`, unless that is empty. */
Decoded coding_decode(const Coder *decoder, Slice magic, SpoolPart packed, size_t limit, Spool *out,
                      Error *error);

/* Replaces the contents of `spool` with one member that encodes them. */
bool coding_encode(const Coder *encoder, Spool *spool, Error *error);

/* The most that `packed_size` bytes of a container may unpack to. */
size_t coding_limit(const Container *container, size_t packed_size);

/* Makes `unpacked` the item's document, and takes it over. */
void item_set_unpacked(Item *item, Spool *unpacked);

/* Makes the item ITEM_BAD for a status other than whole. `coding` names the format. False for
 * DECODED_FAILED. */
bool item_fail_decoding(const Container *container, Item *item, Decoded status, Slice coding);

/* Sets `*is_markup` to whether `text` is a document, by sniff_is_markup. */
bool item_sniff(Item *item, SpoolPart text, const char *path, bool *is_markup);

/* Given the file `path` as its `document`, makes the item ITEM_OTHER or ITEM_BAD, or else
 * ITEM_DOCUMENT with the file unpacked. Returns as ContainerType.unpack does. */
bool item_take_file(const Container *container, Item *item, const char *path);

/* Compresses the item's result as its file was compressed. */
bool item_pack_file(Item *item);

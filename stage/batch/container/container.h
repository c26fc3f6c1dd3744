/* A container is a file that holds documents among other things: a WARC file, a tar or a zip.
 *
 * One thread cuts the file into items and writes them again in order. In between, any thread may
 * unpack an item's document, enrich it and pack the result. An item with no edit is copied. */
#pragma once

#include "base/limits.h"
#include "batch/settings.h"
#include "io/input.h"
#include "io/spool.h"

typedef enum {
    ITEM_FILLER,    /* bytes between entries, or more of an entry that is only copied */
    ITEM_OTHER,     /* a record or entry that holds no document */
    ITEM_CANDIDATE, /* it may hold one; ContainerType.unpack tells */
    ITEM_DOCUMENT,
    ITEM_BAD /* it fails alone; its `error` says why */
} ItemKind;

/* A record or an entry. A zeroed Item is empty. */
typedef struct {
    ItemKind kind;
    size_t number;            /* from 1, among the records or entries */
    Buffer name;              /* of an entry; empty for a record */
    Buffer url, content_type; /* may be empty */

    Spool raw;          /* its bytes in the container, if the container cannot be read again */
    size_t header_size; /* within `raw` */
    size_t data_size;   /* of what follows the header, without padding */
    Spool member;       /* `raw` as the output compresses it, where each item is a member */
    bool needs_packing; /* even if it has no document */
    bool is_lost;       /* it is damaged, and cannot be copied into this output */

    SpoolPart document;
    Spool unpacked;                 /* holds `document`, unless `raw` does */
    const Compression *compression; /* of the document as a file, as in sitemap.xml.gz; or NULL */
    bool has_result, is_html;
    Spool result; /* the enriched document, and after ContainerType.pack what is written for it */
    Buffer id;    /* in a WARC file: of a conversion record, old or new */
    uint32_t checksum;  /* in a zip: of the enriched document */
    size_t result_size; /* in a zip: likewise */

    Error error;
} Item;

void item_free(Item *item);

/* Makes the item ITEM_BAD, and is true, since the container can go on. */
#define ITEM_FAIL(item, ...)                                                                       \
    (error_set(&(item)->error, XMLENRICH_ERROR_DOCUMENT, NOWHERE, __VA_ARGS__),                    \
     (item)->kind = ITEM_BAD, true)

/* One container that is being read and written. */
typedef struct {
    const char *name; /* for messages */
    Input *input;
    Slice head; /* the input's bytes that have been read, unpacked */
    const Limits *limits;
    Sink output;                /* fills `error` if it fails */
    const Compression *members; /* what to compress each item with, or NULL */
    Error *error;               /* why a call that takes no Item, or `next` or `write`, failed */
    size_t edits;               /* how many items make the output differ from the input */
    void *state;                /* the type's own, zeroed at first */
} Container;

typedef enum { NEXT_ITEM, NEXT_END, NEXT_FAILED } NextStatus;

typedef struct {
    size_t state_size;
    bool compresses_items; /* a compressed output has a member for each item */
    bool keeps_originals;  /* a result is added, and does not replace its item */

    bool (*open)(Container *container);
    NextStatus (*next)(Container *container, Item *item);

    /* For any thread. `unpack` gives an ITEM_CANDIDATE its final kind. Both return false, with the
     * item's `error` filled, only for a failure that is not the item's fault. */
    bool (*unpack)(const Container *container, Item *item);
    bool (*pack)(const Container *container, Item *item);

    bool (*write)(Container *container, const Item *item);
    bool (*finish)(Container *container); /* may be NULL */
    void (*close)(Container *container);  /* even if `open` failed */
} ContainerType;

extern const ContainerType warc_container, tar_container, zip_container;

/* The type that a file's first bytes, unpacked, or its name stand for. NULL for any other file. */
const ContainerType *container_of_bytes(Slice head, const char *path);
const ContainerType *container_of_name(const char *path);

/* Whether `head` is too short for container_of_bytes to tell. */
bool container_needs_more(Slice head);

/* Like compression_of_name, but also knows .svgz and .tbz, and a query after the name. */
const Compression *container_compression_of_name(const char *path);

/* Whether an entry is one in which macOS keeps the attributes of another, such as `._a.xml`. */
bool container_is_mac_metadata(const char *name);

/* Fills the container's error with a fault of the whole file, and is false. */
#define CONTAINER_FAIL(container, ...)                                                             \
    FAIL_DOCUMENT((container)->error, (Place){.file = (container)->name}, __VA_ARGS__)

static inline bool container_write(Container *container, SpoolPart part) {
    return part_play(part, container->output, container->error);
}

enum { TAR_BLOCK_SIZE = 512, TAR_CHECKSUM_AT = 148, TAR_CHECKSUM_SIZE = 8 };

/* The checksum that a block of a tar should have if it is a header. */
unsigned tar_checksum(const char *header);

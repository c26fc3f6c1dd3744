#include "batch/container/container.h"

#include "base/text.h"
#include "io/path.h"

#include <limits.h>
#include <stdio.h>

void item_free(Item *item) {
    buffer_free(&item->name);
    buffer_free(&item->url);
    buffer_free(&item->content_type);
    buffer_free(&item->id);
    spool_free(&item->raw);
    spool_free(&item->member);
    spool_free(&item->unpacked);
    spool_free(&item->result);
}

unsigned tar_checksum(const char *header) {
    unsigned sum = 0;
    for (size_t i = 0; i < TAR_BLOCK_SIZE; i++) {
        bool is_checksum = i >= TAR_CHECKSUM_AT && i < TAR_CHECKSUM_AT + TAR_CHECKSUM_SIZE;
        sum += is_checksum ? ' ' : (unsigned char)header[i];
    }
    return sum;
}

/* The oldest tars have no magic, so a header is known by its checksum. */
static bool starts_tar(Slice head) {
    if (head.size < TAR_BLOCK_SIZE || !memchr(head.data, '\0', TAR_BLOCK_SIZE))
        return false;
    char digits[TAR_CHECKSUM_SIZE + 1] = "";
    memcpy(digits, head.data + TAR_CHECKSUM_AT, TAR_CHECKSUM_SIZE);
    return strtoul(digits, NULL, 8) == tar_checksum(head.data);
}

const ContainerType *container_of_bytes(Slice head, const char *path) {
    if (starts_tar(head))
        return &tar_container;
    if (slice_starts(head, SLICE("WARC/")))
        return &warc_container;
    if (slice_starts(head, SLICE("PK\3\4")) || slice_starts(head, SLICE("PK\5\6")) ||
        slice_starts(head, SLICE("PK\7\10")))
        return &zip_container;
    /* An empty tar is all zeros, and a damaged container is better reported as one. A server's
     * error page may be saved under any name, though. */
    if (head.size == 0 || *head.data == '<' || is_xml_space(*head.data) ||
        slice_starts(head, BYTE_ORDER_MARK))
        return NULL;
    return container_of_name(path);
}

bool container_needs_more(Slice head) {
    return head.size && head.size < TAR_BLOCK_SIZE && *head.data != '<' &&
           !is_xml_space(*head.data) && (unsigned char)*head.data < 0xEF &&
           !slice_starts(head, SLICE("WARC/"));
}

/* Writes the file's name without its query, and with a rare short suffix spelt out. */
static void spell_out(const char *path, char name[NAME_MAX + 16]) {
    static const char *const suffixes[][2] = {{".tbz", ".tar.bz2"}, {".svgz", ".svg.gz"}};
    const char *own = path_name(path);
    size_t size = smaller(strcspn(own, "?"), NAME_MAX);
    *(char *)mempcpy(name, own, size) = '\0';
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (path_ends_with(name, suffixes[i][0]))
            memcpy(strrchr(name, '.'), suffixes[i][1], strlen(suffixes[i][1]) + 1);
}

const Compression *container_compression_of_name(const char *path) {
    const Compression *compression = compression_of_name(path);
    if (compression || path_ends_with(path, ".xml"))
        return compression;
    char name[NAME_MAX + 16];
    spell_out(path, name);
    return compression_of_name(name);
}

const ContainerType *container_of_name(const char *path) {
    char name[NAME_MAX + 16];
    spell_out(path, name);
    const Compression *compression = compression_of_name(name);
    if (compression && path_ends_with(name, compression->tar_suffix))
        return &tar_container;
    if (compression)
        *strrchr(name, '.') = '\0';
    if (path_ends_with(name, ".warc"))
        return &warc_container;
    if (path_ends_with(name, ".tar"))
        return &tar_container;
    return path_ends_with(name, ".zip") ? &zip_container : NULL;
}

bool container_is_mac_metadata(const char *name) {
    return strncmp(path_name(name), "._", 2) == 0;
}

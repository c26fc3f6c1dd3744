/* Fuzzes with WARC files, tars and zips, compressed or not. With no edit, a container that can be
 * read is written as it was. With each document replaced by itself, it can be read again. */
#include "fuzz_support.h"

#include "batch/container/container.h"
#include "io/fd.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static bool add_to_buffer(void *buffer, Slice bytes) {
    buffer_add(buffer, bytes);
    return true;
}

static NextStatus rewrite_item(const ContainerType *type, Container *container, bool edits) {
    Item item = {0};
    NextStatus status = type->next(container, &item);
    if (status == NEXT_ITEM) {
        require(item.kind != ITEM_CANDIDATE || type->unpack(container, &item), "it unpacks");
        item.has_result = edits && item.kind == ITEM_DOCUMENT;
        require(!item.has_result || spool_add_part(&item.result, item.document, &item.error),
                "its document can be read");
        require(type->pack(container, &item) && type->write(container, &item), "it is written");
    }
    item_free(&item);
    return status;
}

/* Returns whether `text` is a container that could be read. */
static bool rewrite(Slice text, bool edits, Buffer *out) {
    int descriptor = memfd_create("container", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    Input *input = input_new(-1);
    if (!input || !fd_write(descriptor, text))
        abort();
    input_open(input, path, false);
    const ContainerType *type = input_next(input) ? container_of_bytes(input->piece, "") : NULL;
    bool ok = type != NULL;
    buffer_clear(out);
    if (type) {
        Error error;
        Limits limits = limits_default();
        limits.of[LIMIT_HOLD] = 1 << 16;
        Container container = {.name = "fuzz",
                               .input = input,
                               .head = input->piece,
                               .limits = &limits,
                               .output = {add_to_buffer, out},
                               .members = type->compresses_items ? input->compression : NULL,
                               .error = &error,
                               .state = calloc(1, type->state_size)};
        NextStatus status = type->open(&container) ? NEXT_ITEM : NEXT_FAILED;
        while (status == NEXT_ITEM)
            status = rewrite_item(type, &container, edits);
        ok = status == NEXT_END && (!type->finish || type->finish(&container));
        type->close(&container);
        free(container.state);
    }
    input_close(input);
    input_free(input);
    close(descriptor);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Buffer once, twice;
    Slice text = {(const char *)data, size};
    if (!rewrite(text, false, &once) || compression_of_bytes(text))
        return 0;
    require(slice_equal(text, buffer_slice(&once)), "with no edit, nothing changes");
    require(rewrite(text, true, &once), "edits do not stop the reading");
    require(rewrite(buffer_slice(&once), false, &twice), "the output can be read");
    return 0;
}

/* The memory, errors and warnings of one import, and helpers for its strings.
 *
 * Everything that an import allocates lasts until import_free, and an error longjmps back to
 * import_run. So no other code in this folder frees memory or returns an error, and no function
 * returns NULL unless its comment says so. */
#pragma once

#include "base/dom.h"
#include "config/stage_options.h"
#include "import/request.h"

#include <setjmp.h>

typedef struct {
    const ImportRequest *request;
    const Options *options;
    Error *error;
    jmp_buf exit;
    Arena memory;
    VECTOR(Buffer *) buffers;
    VECTOR(xmlDoc *) documents;
} ImportContext;

typedef VECTOR(const char *) Names;

/* Appends to a vector whose items are in `import->memory`. */
#define ADD(import, vector, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(vector).items) added = (__VA_ARGS__);                                         \
        (vector).items = import_grow(import, (vector).items, (vector).count, &(vector).capacity,   \
                                     sizeof(__typeof__(added)));                                   \
        (vector).items[(vector).count++] = added;                                                  \
    } while (0)

__attribute__((returns_nonnull)) void *import_grow(ImportContext *import, void *items, size_t count,
                                                   size_t *capacity, size_t item_size);

/* Ends the import. import_stop expects `import->error` to be filled. */
_Noreturn void import_stop(ImportContext *import);
_Noreturn void import_out_of_memory(ImportContext *import);

/* Ends the import with this error. */
#define REFUSE(import, ...)                                                                        \
    (error_set((import)->error, XMLENRICH_ERROR_CONFIG, __VA_ARGS__), import_stop(import))

#define NOTE(import, ...) send_warning(&(import)->options->warnings, __VA_ARGS__)

/* The memory is zeroed. */
__attribute__((returns_nonnull)) void *import_alloc(ImportContext *import, size_t size);
__attribute__((returns_nonnull)) const char *import_copy(ImportContext *import, Slice text);
__attribute__((returns_nonnull, format(printf, 2, 3))) const char *
import_format(ImportContext *import, const char *format, ...);

/* import_buffer makes an empty buffer. import_text returns a copy of its text, and empties it. */
__attribute__((returns_nonnull)) Buffer *import_buffer(ImportContext *import);
__attribute__((returns_nonnull)) const char *import_text(ImportContext *import, Buffer *buffer);

const char *import_replace(ImportContext *import, const char *text, const char *old,
                           const char *replacement);

/* The parts between any of `separators`, trimmed, without the empty ones. */
Names import_split(ImportContext *import, const char *text, const char *separators);

/* The names in quotes and with commas between them, for a message. */
const char *import_list(ImportContext *import, Names names);

bool names_have(Names names, const char *name);

/* The value of the last NAME=VALUE for `name`, or NULL. */
const char *list_find(ImportList list, const char *name);

void import_free(ImportContext *import);

/* String equality, where NULL equals nothing, not even NULL. */
static inline bool same(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

static inline bool same_caseless(const char *a, const char *b) {
    return a && b && slice_equal_caseless(slice_of(a), slice_of(b));
}

static inline bool starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether `text`, which may be NULL, is one of the space-separated `words`, in any letter case. */
bool is_one_of(const char *text, const char *words);

static inline bool filled(const char *text) {
    return text && *text;
}

static inline const char *or_else(const char *text, const char *otherwise) {
    return text && *text ? text : otherwise;
}

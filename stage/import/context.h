/* One import's memory, failure and notes.
 *
 * All that an import makes lasts until it ends, and a failure jumps straight there. So nothing in
 * this folder frees memory or returns an error, and no function gives NULL unless it says so. */
#pragma once

#include "base/dom.h"
#include "config/stage_options.h"
#include "import/import.h"

#include <setjmp.h>

typedef struct {
    const ImportRequest *request;
    const Options *options;
    Error *error;
    jmp_buf exit;
    Arena memory;
    VECTOR(Buffer *) buffers;
    VECTOR(xmlDoc *) documents;
} Work;

typedef VECTOR(const char *) Names;

/* Appends to a vector whose items are in the work's memory. */
#define ADD(work, vector, ...)                                                                     \
    do {                                                                                           \
        __typeof__(*(vector).items) added = (__VA_ARGS__);                                         \
        (vector).items = work_grow(work, (vector).items, (vector).count, &(vector).capacity,       \
                                   sizeof(__typeof__(added)));                                     \
        (vector).items[(vector).count++] = added;                                                  \
    } while (0)

__attribute__((returns_nonnull)) void *work_grow(Work *work, void *items, size_t count,
                                                 size_t *capacity, size_t item_size);

/* Ends the import with the error that has been filled. */
_Noreturn void work_stop(Work *work);
_Noreturn void work_out_of_memory(Work *work);

/* Ends the import with this error. */
#define REFUSE(work, ...)                                                                          \
    (error_set((work)->error, XMLENRICH_ERROR_CONFIG, __VA_ARGS__), work_stop(work))

#define NOTE(work, ...) send_warning(&(work)->options->warnings, __VA_ARGS__)

/* Zeroed. */
__attribute__((returns_nonnull)) void *work_take(Work *work, size_t size);
__attribute__((returns_nonnull)) const char *work_copy(Work *work, Slice text);
__attribute__((returns_nonnull, format(printf, 2, 3))) const char *
work_format(Work *work, const char *format, ...);

/* An empty buffer, and then its contents, which leaves it empty again. */
__attribute__((returns_nonnull)) Buffer *work_buffer(Work *work);
__attribute__((returns_nonnull)) const char *work_text(Work *work, Buffer *buffer);

const char *work_replace(Work *work, const char *text, const char *old, const char *replacement);

/* The parts between any of `separators`, trimmed, without the empty ones. */
Names work_split(Work *work, const char *text, const char *separators);

/* For people to read. */
const char *work_list(Work *work, Names names);

/* The value of the last NAME=VALUE for `name`, or NULL. */
const char *list_find(ImportList list, const char *name);

void work_free(Work *work);

/* NULL equals nothing. */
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

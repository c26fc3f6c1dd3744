/* Errors and warnings. Inside the library an Error pointer is never NULL. */
#pragma once

#include "base/setting_name.h"
#include "xmlenrich.h"

typedef xmlenrich_error Error;

/* Where something was written. `file` may be NULL, and `line` and `column` 0. */
typedef struct {
    const char *file;
    size_t line, column;
} Place;

#define NOWHERE ((Place){0})

typedef struct {
    xmlenrich_warning_fn *callback; /* may be NULL */
    void *context;
} Warnings;

__attribute__((format(printf, 4, 5), cold)) void error_set(Error *error, xmlenrich_code code,
                                                           Place place, const char *format, ...);

/* Fills the error and is false, so that a function can `return FAIL(...)`. */
#define FAIL(...) (error_set(__VA_ARGS__), error_raised())
#define FAIL_CONFIG(error, ...) FAIL(error, XMLENRICH_ERROR_CONFIG, __VA_ARGS__)
#define FAIL_TABLE(error, ...) FAIL(error, XMLENRICH_ERROR_TABLE, __VA_ARGS__)
#define FAIL_DOCUMENT(error, ...) FAIL(error, XMLENRICH_ERROR_DOCUMENT, __VA_ARGS__)
#define FAIL_MEMORY(error) FAIL(error, XMLENRICH_ERROR_MEMORY, NOWHERE, "out of memory")

static inline bool error_raised(void) {
    return false;
}

/* Gives a place to an error raised by code that knew none. */
void error_locate(Error *error, Place place);

/* Hands an error to a caller of the public API, whose `out` may be NULL. Returns false. */
bool error_export(Error *out, const Error *error);

__attribute__((format(printf, 3, 4), cold)) void send_warning(const Warnings *warnings, Place place,
                                                              const char *format, ...);

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_locate(Error *error, Place place) {
    snprintf(error->file, sizeof error->file, "%s", place.file ? place.file : "");
    error->line = place.line;
    error->column = place.column;
}

__attribute__((format(printf, 4, 0))) static void
fill(Error *error, xmlenrich_code code, Place place, const char *format, va_list arguments) {
    error->code = code;
    error_locate(error, place);
    size_t size = sizeof error->message;
    if ((size_t)vsnprintf(error->message, size, format, arguments) >= size)
        memcpy(error->message + size - sizeof "...", "...", sizeof "...");
}

void error_set(Error *error, xmlenrich_code code, Place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(error, code, place, format, arguments);
    va_end(arguments);
}

bool error_export(Error *out, const Error *error) {
    if (out)
        *out = *error;
    return false;
}

void send_warning(const Warnings *warnings, Place place, const char *format, ...) {
    if (!warnings->callback)
        return;
    Error warning;
    va_list arguments;
    va_start(arguments, format);
    fill(&warning, XMLENRICH_OK, place, format, arguments);
    va_end(arguments);
    warnings->callback(warnings->context, &warning);
}

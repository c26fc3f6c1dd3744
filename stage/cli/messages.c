#include "cli/messages.h"

#include "base/escape.h"
#include "batch/batch.h"

#include <stdarg.h>

static bool status_shown; /* under the lock of stderr */

static bool print_bytes(void *stream, Slice bytes) {
    fwrite(bytes.data, 1, bytes.size, stream);
    return true;
}

void print_escaped(FILE *stream, const char *text) {
    escape_for_display(text, (Sink){print_bytes, stream});
}

static void log_line(const xmlenrich_error *message, const char *label) {
    flockfile(stderr);
    log_status(NULL);
    fputs("xmlenrich: ", stderr);
    if (*message->file) {
        print_escaped(stderr, message->file);
        if (message->line)
            fprintf(stderr, ":%zu", message->line);
        if (message->line && message->column)
            fprintf(stderr, ":%zu", message->column);
        fputs(": ", stderr);
    }
    fputs(label, stderr);
    print_escaped(stderr, message->message);
    fputc('\n', stderr);
    funlockfile(stderr);
}

void log_message(const char *file, const char *format, ...) {
    xmlenrich_error error = {0};
    snprintf(error.file, sizeof error.file, "%s", file ? file : "");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    log_error(&error);
}

void log_error(const xmlenrich_error *error) {
    log_line(error, "");
}

void log_warning(void *context, const xmlenrich_error *warning) {
    (void)context;
    if (!batch_hold_warning(warning))
        log_line(warning, "warning: ");
}

void log_status(const char *text) {
    flockfile(stderr);
    if (text || status_shown) {
        fputc('\r', stderr);
        print_escaped(stderr, text ? text : "");
        fputs("\033[K", stderr);
        fflush(stderr);
    }
    status_shown = text != NULL;
    funlockfile(stderr);
}

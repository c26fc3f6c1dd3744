#include "message.h"

#include "quit.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local Array *kept;
static bool status_shown; /* under the lock of stderr */

/* The length of the printable UTF-8 character at `text`, or 0 if there is none. */
static size_t printable_length(const unsigned char *text) {
    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7F;
    if (text[0] < 0xC0 || text[0] > 0xF4)
        return 0;
    size_t length = text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
    uint32_t character = text[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        character = character << 6 | (text[i] & 0x3FU);
    }
    /* Below these lie overlong forms and, for two bytes, the C1 controls. */
    static const uint32_t least[] = {[2] = 0xA0, [3] = 0x800, [4] = 0x10000};
    bool surrogate = character >= 0xD800 && character <= 0xDFFF;
    return character >= least[length] && character <= 0x10FFFF && !surrogate ? length : 0;
}

static void print_escape(FILE *stream, unsigned char byte) {
    static const char controls[] = "\t\n\r", letters[] = "tnr";
    const char *control = strchr(controls, byte);
    if (control)
        fprintf(stream, "\\%c", letters[control - controls]);
    else
        fprintf(stream, "\\x%02X", byte);
}

void print_escaped(FILE *stream, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = printable_length(at);
        if (length)
            fwrite(at, 1, length, stream);
        else
            print_escape(stream, *at);
        at += length ? length : 1;
    }
}

static void print_line(FILE *stream, const xmlenrich_error *message, const char *label) {
    fputs("xmlenrich: ", stream);
    if (*message->file) {
        print_escaped(stream, message->file);
        if (message->line)
            fprintf(stream, ":%zu", message->line);
        if (message->line && message->column)
            fprintf(stream, ":%zu", message->column);
        fputs(": ", stream);
    }
    fputs(label, stream);
    print_escaped(stream, message->message);
    fputc('\n', stream);
}

static void keep_line(const xmlenrich_error *message, const char *label) {
    char *line = NULL;
    size_t size = 0;
    FILE *stream = allocated(open_memstream(&line, &size));
    print_line(stream, message, label);
    fclose(stream);
    array_add(kept, allocated(line), size);
    free(line);
}

static void say_line(const xmlenrich_error *message, const char *label) {
    if (kept) {
        keep_line(message, label);
        return;
    }
    flockfile(stderr);
    say_status(NULL);
    print_line(stderr, message, label);
    funlockfile(stderr);
}

void say(const char *file, const char *format, ...) {
    xmlenrich_error error = {0};
    snprintf(error.file, sizeof error.file, "%s", file ? file : "");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    say_error(&error);
}

void say_error(const xmlenrich_error *error) {
    say_line(error, "");
}

void say_warning(void *context, const xmlenrich_error *warning) {
    (void)context;
    say_line(warning, "warning: ");
}

Array *say_into(Array *lines) {
    Array *before = kept;
    kept = lines;
    return before;
}

void say_kept(const char *lines, size_t size) {
    flockfile(stderr);
    say_status(NULL);
    fwrite(lines, 1, size, stderr);
    funlockfile(stderr);
}

void say_status(const char *text) {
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

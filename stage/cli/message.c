#include "message.h"

#include <stdarg.h>
#include <stdint.h>
#include <string.h>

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

static void print_line(const xmlenrich_error *message, const char *label) {
    flockfile(stderr);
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
    print_line(error, "");
}

void say_warning(void *context, const xmlenrich_error *warning) {
    (void)context;
    print_line(warning, "warning: ");
}

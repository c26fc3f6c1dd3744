#include "cli/messages.h"

#include "batch/batch.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

static bool status_shown; /* under the lock of stderr */

/* Decodes the character at `*at` and steps past it. Negative if the bytes are not UTF-8. */
static UChar32 next_character(const char *text, size_t *at) {
    const uint8_t *bytes = (const uint8_t *)text + *at;
    int32_t size = 0;
    UChar32 character;
    U8_NEXT(bytes, size, -1, character);
    *at += (size_t)size;
    return character;
}

static bool is_control(UChar32 character) {
    return character < 0 || u_charType(character) == U_CONTROL_CHAR;
}

/* Whether a joiner beside it has work to do, as in emoji and in Persian and Indic words. */
static bool takes_joiner(UChar32 character) {
    enum { FIRST_ARABIC = 0x600 };
    return character >= FIRST_ARABIC && u_isgraph(character);
}

/* Whether a reader could not tell that `character` stands between the other two. */
static bool is_invisible(UChar32 before, UChar32 character, UChar32 after) {
    enum { FIRST_TAG = 0xE0000 }; /* tags spell the flags of regions */
    if (u_hasBinaryProperty(character, UCHAR_JOIN_CONTROL))
        return !takes_joiner(before) || !takes_joiner(after);
    return character < FIRST_TAG && u_charType(character) == U_FORMAT_CHAR &&
           u_hasBinaryProperty(character, UCHAR_DEFAULT_IGNORABLE_CODE_POINT);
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
    UChar32 before = 0;
    for (size_t at = 0; text[at];) {
        size_t start = at;
        UChar32 character = next_character(text, &at);
        size_t next = at;
        if (is_control(character))
            for (size_t i = start; i < at; i++)
                print_escape(stream, (unsigned char)text[i]);
        else if (is_invisible(before, character, next_character(text, &next)))
            fprintf(stream, "<U+%04X>", (unsigned)character);
        else
            fwrite(text + start, 1, at - start, stream);
        before = character;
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

static void log_line(const xmlenrich_error *message, const char *label) {
    flockfile(stderr);
    log_status(NULL);
    print_line(stderr, message, label);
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

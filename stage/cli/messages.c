#include "cli/messages.h"

#include "base/text.h"
#include "batch/batch.h"

#include <stdarg.h>
#include <unicode/uchar.h>

static bool status_shown; /* under the lock of stderr */

static bool is_control(UChar32 character) {
    return character < 0 || u_charType(character) == U_CONTROL_CHAR;
}

/* Whether a zero-width joiner changes how `character` looks, as in emoji, Persian and Indic text.
 */
static bool takes_joiner(UChar32 character) {
    enum { FIRST_ARABIC = 0x600 };
    return character >= FIRST_ARABIC && u_isgraph(character);
}

/* Whether a reader could not tell that `character` stands between `before` and `after`. */
static bool is_invisible(UChar32 before, UChar32 character, UChar32 after) {
    if (u_hasBinaryProperty(character, UCHAR_JOIN_CONTROL))
        return !takes_joiner(before) || !takes_joiner(after);
    return character_is_invisible(character);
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
    Slice with_nul = {text, strlen(text) + 1}; /* so that a character always follows */
    UChar32 before = 0;
    for (size_t at = 0; text[at];) {
        size_t start = at;
        UChar32 character = text_next(with_nul, &at);
        size_t next = at;
        if (is_control(character))
            for (size_t i = start; i < at; i++)
                print_escape(stream, (unsigned char)text[i]);
        else if (is_invisible(before, character, text_next(with_nul, &next)))
            fprintf(stream, "<U+%04X>", (unsigned)character);
        else
            fwrite(text + start, 1, at - start, stream);
        before = character;
    }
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

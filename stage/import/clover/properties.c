#include "import/clover/properties.h"

#include "base/text.h"
#include "import/job_files.h"

/* Decodes one \uXXXX, or two that are a surrogate pair, and returns their end; NULL if invalid. */
static const char *add_units(Buffer *out, const char *text) {
    uint16_t units[2];
    size_t count = 0;
    do {
        char digits[5] = {0};
        if (!starts(text, "\\u") || strspn(text + 2, "0123456789ABCDEFabcdef") < 4)
            break;
        units[count++] = (uint16_t)strtol(memcpy(digits, text + 2, 4), NULL, 16);
        text += 6;
    } while (count == 1 && (units[0] & 0xFC00) == 0xD800);
    return count && units[0] && text_add_utf16(out, units, count) ? text : NULL;
}

const char *properties_unescape(ImportContext *import, const char *text, bool keep_others) {
    static const char letters[] = "ntrf\\", meanings[] = "\n\t\r\f\\";
    Buffer *out = import_buffer(import);
    while (*text) {
        const char *letter = *text == '\\' && text[1] ? strchr(letters, text[1]) : NULL, *end;
        if (letter) {
            buffer_add_byte(out, meanings[letter - letters]);
            text += 2;
        } else if (starts(text, "\\u") && (end = add_units(out, text))) {
            text = end;
        } else {
            if (*text != '\\' || keep_others)
                buffer_add_byte(out, *text);
            text++;
        }
    }
    return import_text(import, out);
}

static bool is_continued(Slice line) {
    size_t count = 0;
    while (count < line.size && line.data[line.size - 1 - count] == '\\')
        count++;
    return count % 2;
}

static const char *take_entry(ImportContext *import, const char **text, Place *place,
                              bool is_saved) {
    Buffer *entry = import_buffer(import);
    for (;;) {
        *text += strspn(*text, " \t\f");
        Slice line = take_line(text);
        place->line++;
        if (entry->size == 0 && line.size && strchr("#!", *line.data))
            return "";
        buffer_add(entry, slice_head(line, line.size - is_continued(line)));
        /* CloverETL starts its files with a comment, and ends each line. */
        if (is_saved && line.size && slice_end(line) == *text &&
            (slice_starts(line, SLICE("data=")) || slice_starts(line, SLICE("sqlQuery="))))
            REFUSE(import, *place, "the file is cut short: its last line has no end");
        if (!is_continued(line))
            return import_text(import, entry);
        if (!**text)
            REFUSE(import, *place, "the file is cut short: its last line is to be continued");
    }
}

Pairs properties_parse(ImportContext *import, const char *text, const char *path) {
    Pairs pairs = {0};
    bool is_saved = *text == '#';
    for (Place place = {.file = path}; *text;) {
        const char *entry = take_entry(import, &text, &place, is_saved), *end = entry;
        while (*end && !strchr("=: \t\f", *end))
            end += 1 + (*end == '\\' && end[1]);
        const char *value = end + strspn(end, " \t\f");
        value += *value == '=' || *value == ':';
        if (*entry)
            ADD(import, pairs,
                (Pair){properties_unescape(import, import_copy(import, slice_between(entry, end)),
                                           false),
                       properties_unescape(import, value + strspn(value, " \t\f"), false), place});
    }
    return pairs;
}

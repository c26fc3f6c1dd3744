#include "api/key_reader.h"

#include "base/text.h"

/* A line is as hit_log.c writes it, so its syntax is not checked:
 * {"document":"a","url":"b","line":1,"lookup":"c","key":["d"],"values":{"e":"f"}} */
typedef struct {
    const char *at;
    Buffer *texts; /* has room for all of the line's strings, so they do not move */
} LineCursor;

static bool pass_over(LineCursor *cursor, const char *literal) {
    size_t size = strlen(literal);
    bool is_there = strncmp(cursor->at, literal, size) == 0;
    cursor->at += is_there ? size : 0;
    return is_there;
}

static void read_escape(LineCursor *cursor) {
    char digits[sizeof "0000"] = "";
    if (!pass_over(cursor, "u")) {
        buffer_add_byte(cursor->texts, *cursor->at++);
        return;
    }
    memcpy(digits, cursor->at, sizeof digits - 1);
    cursor->at += sizeof digits - 1;
    text_add_character(cursor->texts, (int32_t)strtol(digits, NULL, 16));
}

/* Reads the next string, and the punctuation before it. */
static const char *read_string(LineCursor *cursor) {
    const char *text = cursor->texts->data + cursor->texts->size;
    cursor->at = strchr(cursor->at, '"') + 1;
    for (;;) {
        size_t size = strcspn(cursor->at, "\"\\");
        buffer_add(cursor->texts, (Slice){cursor->at, size});
        cursor->at += size;
        if (*cursor->at++ == '"')
            break;
        read_escape(cursor);
    }
    buffer_add_byte(cursor->texts, '\0');
    return text;
}

static size_t read_number(LineCursor *cursor) {
    char *end;
    size_t number = strtoul(cursor->at, &end, 10);
    cursor->at = end;
    return number;
}

/* False if memory ran out. */
static bool read_member(KeyReader *reader, LineCursor *cursor, xmlenrich_key *key) {
    Slice name = slice_of(read_string(cursor));
    pass_over(cursor, ":");
    if (pass_over(cursor, "[")) {
        while (!pass_over(cursor, "]"))
            if (!VECTOR_ADD(reader->parts, read_string(cursor)))
                return false;
    } else if (pass_over(cursor, "{")) {
        key->is_hit = true;
        while (!pass_over(cursor, "}"))
            if (!VECTOR_ADD(reader->names, read_string(cursor)) ||
                !VECTOR_ADD(reader->values, read_string(cursor)))
                return false;
    } else if (*cursor->at == '"') {
        const char *text = read_string(cursor);
        key->document = slice_is(name, "document") ? text : key->document;
        key->url = slice_is(name, "url") ? text : key->url;
        key->lookup = slice_is(name, "lookup") ? text : key->lookup;
    } else {
        size_t number = read_number(cursor);
        key->line = slice_is(name, "line") ? number : key->line;
    }
    return true;
}

/* False if memory ran out. */
static bool read_key(KeyReader *reader, xmlenrich_key *key) {
    LineCursor cursor = {buffer_text(&reader->line), &reader->texts};
    buffer_clear(&reader->texts);
    if (reader->line.failed || !buffer_room(&reader->texts, reader->line.size))
        return false;
    reader->parts.count = reader->names.count = reader->values.count = 0;
    *key = (xmlenrich_key){0};
    while (!pass_over(&cursor, "}"))
        if (!read_member(reader, &cursor, key))
            return false;
    key->part_count = reader->parts.count;
    key->parts = reader->parts.items;
    key->value_count = reader->values.count;
    key->names = reader->names.items;
    key->values = reader->values.items;
    return true;
}

static bool send_key(KeyReader *reader) {
    xmlenrich_key key;
    bool is_read = read_key(reader, &key);
    buffer_clear(&reader->line);
    if (!is_read)
        return FAIL_MEMORY(reader->error);
    return reader->callback(reader->context, &key) ||
           FAIL(reader->error, XMLENRICH_ERROR_OUTPUT, NOWHERE, "the callback for %s failed",
                key.is_hit ? "hits" : "misses");
}

void key_reader_aim(KeyReader *reader, xmlenrich_key_fn *callback, void *context, Error *error) {
    reader->callback = callback;
    reader->context = context;
    reader->error = error;
}

bool key_reader_write(void *context, Slice lines) {
    KeyReader *reader = context;
    for (const char *end; (end = memchr(lines.data, '\n', lines.size));) {
        buffer_add(&reader->line, slice_between(lines.data, end));
        lines = slice_between(end + 1, slice_end(lines));
        if (!send_key(reader))
            return false;
    }
    buffer_add(&reader->line, lines);
    return true;
}

void key_reader_free(KeyReader *reader) {
    buffer_free(&reader->line);
    buffer_free(&reader->texts);
    free(reader->parts.items);
    free(reader->names.items);
    free(reader->values.items);
}

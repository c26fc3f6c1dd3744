#include "import/clover/transform.h"

#include "base/text.h"

enum { PORT_INPUT, PORT_TABLE, PORT_NONE };

typedef struct {
    size_t port;
    const char *field; /* "*" for all */
} Reference;

typedef struct {
    Job *job;
    JobLookup *lookup;
    const Transform *transform;
    JobStream result;
    size_t depth;     /* of braces */
    bool in_function; /* the outermost braces are those of transform() */
} Reader;

static const char *without_comments(ImportContext *import, const char *code) {
    Buffer *out = import_buffer(import);
    for (bool quoted = false; *code;) {
        const char *end;
        if (!quoted && starts(code, "//")) {
            code += strcspn(code, "\n");
        } else if (!quoted && starts(code, "/*") && (end = strstr(code + 2, "*/"))) {
            code = end + 2;
        } else {
            size_t size = quoted && *code == '\\' && code[1] ? 2 : 1;
            quoted ^= *code == '"';
            buffer_add(out, (Slice){code, size});
            code += size;
        }
    }
    return import_text(import, out);
}

/* The size of `code` up to a ; or a brace that is neither in a string nor part of ${...}. */
static size_t statement_size(const char *code) {
    const char *at = code;
    for (bool quoted = false; *at && (quoted || !strchr(";{}", *at)); at++) {
        if (!quoted && starts(at, "${") && strchr(at, '}'))
            at = strchr(at, '}');
        quoted ^= *at == '"';
        at += quoted && *at == '\\' && at[1];
    }
    return (size_t)(at - code);
}

/* Takes $in.1.name, ${in.1.name}, $1.name, $record.name and $name; `side` is "in" or "out". */
static Reference read_reference(const Reader *reader, Slice text, const char *side) {
    ImportContext *import = reader->job->import;
    text = text_trim(text);
    if (!slice_starts(text, SLICE("$")))
        return (Reference){.port = PORT_NONE};
    bool braced = slice_starts(text, SLICE("${")) && slice_end(text)[-1] == '}';
    const char *path =
        import_copy(import, (Slice){text.data + 1 + braced, text.size - 1 - (braced ? 2 : 0)});
    Names parts = import_split(import, path, ".");
    size_t first = parts.count == 3 && same(parts.items[0], side);
    const char *field = parts.count ? VECTOR_LAST(parts) : "";
    if (parts.count == 0 || parts.count - first > 2 ||
        strpbrk(path, " \t\n()[]+-/%\"'$?:<>=!&|,") || (strchr(path, '*') && !same(field, "*")))
        return (Reference){.port = PORT_NONE};
    const char *port = parts.count == 1 ? "0" : parts.items[first];
    const char *const *names = reader->transform->record_names;
    if (same(port, "0") || (same(side, "out") ? !is_digit(*port) : same(port, names[PORT_INPUT])))
        return (Reference){PORT_INPUT, field};
    return (Reference){same(port, "1") || same(port, names[PORT_TABLE]) ? PORT_TABLE : PORT_NONE,
                       field};
}

static void assign(Reader *reader, const char *name, JobColumn *column) {
    column = job_renamed(reader->job, column, name);
    FOR_EACH (earlier, reader->result.columns)
        if (same((*earlier)->name, name)) {
            *earlier = column;
            return;
        }
    ADD(reader->job->import, reader->result.columns, column);
}

static bool is_in_output(const Reader *reader, const char *name) {
    return reader->transform->output.count == 0 || fields_find(reader->transform->output, name);
}

static bool repeats_a_key(const JobLookup *lookup, const Field *field) {
    FOR_EACH (key, lookup->keys)
        if (!key->end.name && same(key->field.name, field->name) &&
            same(key->from->name, field->name))
            return true;
    return false;
}

static void assign_all(Reader *reader, size_t port) {
    Job *job = reader->job;
    JobLookup *lookup = reader->lookup;
    if (port == PORT_INPUT) {
        reader->result.open |= job->stream.open;
        FOR_EACH (column, job->stream.columns)
            if (is_in_output(reader, (*column)->name))
                assign(reader, (*column)->name, *column);
        return;
    }
    lookup->takes_all = lookup->feed.fields.count == 0;
    FOR_EACH (field, lookup->feed.fields)
        if (is_in_output(reader, field->name))
            assign(reader, field->name,
                   repeats_a_key(lookup, field) ? job_column(job, field->name)
                                                : job_new_column(job, lookup->number, *field));
}

static bool take_mapping(Reader *reader, Slice statement) {
    Job *job = reader->job;
    const char *equals = memchr(statement.data, '=', statement.size);
    if (!equals || equals == statement.data)
        return false;
    Reference to =
        read_reference(reader, slice_between(statement.data, equals - (equals[-1] == ':')), "out");
    Reference from = read_reference(reader, slice_between(equals + 1, slice_end(statement)), "in");
    if (to.port != PORT_INPUT || from.port == PORT_NONE ||
        same(to.field, "*") != same(from.field, "*"))
        return false;
    if (same(from.field, "*"))
        assign_all(reader, from.port);
    else if (from.port == PORT_INPUT)
        assign(reader, to.field, job_column(job, from.field));
    else
        assign(reader, to.field,
               job_new_column(job, reader->lookup->number,
                              feed_field(job->import, &reader->lookup->feed, from.field,
                                         reader->transform->place)));
    return true;
}

static bool is_plain_return(const Reader *reader, Slice statement) {
    Names words =
        import_split(reader->job->import, import_copy(reader->job->import, statement), " \t\n()");
    return words.count == 2 && same(words.items[0], "return") &&
           is_one_of(words.items[1], "ALL OK 0 true");
}

static void take_statement(Reader *reader, Slice statement, char end) {
    bool function = end == '{' && reader->depth == 0 && slice_starts(statement, SLICE("function"));
    if (function)
        reader->in_function = slice_find(statement, SLICE(" transform(")) ||
                              slice_find(statement, SLICE(" transform ("));
    bool always_runs = reader->depth == 0 || (reader->depth == 1 && reader->in_function);
    if (statement.size && !function && !is_plain_return(reader, statement) &&
        !(always_runs && take_mapping(reader, statement)))
        NOTE(reader->job->import, reader->transform->place,
             "the transform of '%s' is more than plain mappings; this is not carried over: %.*s",
             reader->lookup->name, SHOWN(statement));
    if (end == '{')
        reader->depth++;
    if (end == '}' && reader->depth && --reader->depth == 0)
        reader->in_function = false;
}

bool clover_apply_transform(Job *job, JobLookup *lookup, const Transform *transform) {
    const char *code = without_comments(job->import, transform->code);
    if (!strstr(code, "function") && (strstr(code, "class ") || strstr(code, "import ")))
        return false;
    Reader reader = {job, lookup, .transform = transform};
    while (*code) {
        size_t size = statement_size(code);
        take_statement(&reader, text_trim((Slice){code, size}), code[size]);
        code += size + (code[size] != '\0');
    }
    job->stream = reader.result;
    return true;
}

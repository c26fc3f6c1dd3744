#include "import/datastage/dsx.h"

#include "base/convert.h"
#include "base/text.h"
#include "import/job_files.h"

#define LONG_MARK "=+=+=+="

/* BEGIN and END enclose a job, in which they enclose records, and in those subrecords. */
enum { IN_JOB = 1, IN_RECORD, IN_SUBRECORD };

typedef struct {
    ImportContext *import;
    const char *text;
    Place place;
    bool in_job;
    DsxJobs jobs;
    Pairs record, subrecord; /* the settings read so far of the open record and subrecord */
    const char *list;        /* the record's last setting, which says what its subrecords are */
    Pairs stage_names;       /* by identifier */
    LinkColumns link;        /* what the open record lists */
    Names blocks;            /* the kinds of the open blocks */
} Reader;

static const char *unescape(ImportContext *import, Slice text) {
    Buffer *out = import_buffer(import);
    for (const char *at = text.data; at < slice_end(text); at++) {
        char *end = NULL;
        long character = starts(at, "\\(") ? strtol(at + 2, &end, 16) : 0;
        if (character > 0 && character <= 0x10FFFF && end < slice_end(text) && *end == ')') {
            text_add_character(out, (int32_t)character);
            at = end;
            continue;
        }
        at += at + 1 < slice_end(text) && (starts(at, "\\\\") || starts(at, "\\\""));
        buffer_add_byte(out, *at);
    }
    return import_text(import, out);
}

static const char *take_value(Reader *reader, Slice rest) {
    if (!slice_is(rest, LONG_MARK)) {
        bool quoted = rest.size >= 2 && *rest.data == '"';
        return unescape(reader->import, quoted ? (Slice){rest.data + 1, rest.size - 2} : rest);
    }
    Place start = reader->place;
    for (const char *first = reader->text; *reader->text;) {
        Slice line = take_line(&reader->text);
        reader->place.line++;
        if (slice_is(text_trim(line), LONG_MARK))
            return unescape(reader->import, slice_between(first, line.data));
    }
    REFUSE(reader->import, start, "the export is cut short: this " LONG_MARK " is never closed");
}

static const char *get(const Pairs *pairs, const char *name) {
    return pairs_find(pairs, slice_of(name));
}

/* The types are ODBC's numbers. */
static Field column_of(const Pairs *column) {
    const char *type = get(column, "SqlType");
    Field field = {.name = or_else(get(column, "Name"), ""), .trimmed = is_one_of(type, "1 -8")};
    if (is_one_of(type, "2 3 4 5 6 7 8 -5 -6"))
        field.type = "number";
    else
        field.type = is_one_of(type, "9 11 91 93") ? "date" : "string";
    return field;
}

/* A plain copy's derivation is LINK.NAME. */
static void add_column(Reader *reader, const Pairs *column) {
    Field field = column_of(column);
    const char *derivation = or_else(get(column, "Derivation"), ""), *dot = strchr(derivation, '.');
    ADD(reader->import, reader->link.fields, field);
    if (same(get(column, "Nullable"), "0"))
        ADD(reader->import, reader->link.required, field.name);
    if (!dot || !same(dot + 1, field.name) || strpbrk(derivation, " \n():+-*/'\""))
        ADD(reader->import, reader->link.derived, field.name);
}

static void end_subrecord(Reader *reader, DsxJob *job) {
    ImportContext *import = reader->import;
    const Pairs *own = &reader->subrecord;
    Pair parameter = {get(own, "Name"), .value = get(own, "Default")};
    if (same(reader->list, "Columns"))
        add_column(reader, own);
    if (!same(reader->list, "Parameters") || !parameter.name || !filled(parameter.value))
        return;
    if (same(get(own, "ParamType"), "1") || starts(parameter.value, "{iisenc}"))
        ADD(import, job->secrets, parameter.name);
    else if (!is_one_of(parameter.value, "$PROJDEF $ENV $UNSET"))
        ADD(import, job->defaults,
            (Pair){parameter.name, .value = template_quote(import, parameter.value)});
}

/* A link's identifier is its stage's, then P and a number. */
static void end_record(Reader *reader, DsxJob *job) {
    ImportContext *import = reader->import;
    const char *id = or_else(get(&reader->record, "Identifier"), "");
    const char *name = or_else(get(&reader->record, "Name"), ""), *pin = strrchr(id, 'P');
    if (pin && reader->link.fields.count) {
        reader->link.stage = pairs_find(&reader->stage_names, slice_between(id, pin));
        reader->link.name = name;
        reader->link.has_constraint = filled(get(&reader->record, "Constraint"));
        ADD(import, job->links, reader->link);
    }
    ADD(import, reader->stage_names, (Pair){id, .value = name});
    if (same(id, "ROOT"))
        job->charset = get(&reader->record, "NLSMapName");
}

static void end_job(Reader *reader) {
    DsxJob job = reader->jobs.items[--reader->jobs.count];
    FOR_EACH (earlier, reader->jobs)
        if (same(earlier->name, job.name)) {
            job.has_variant =
                earlier->has_variant || (earlier->text && !same(earlier->text, job.text));
            if (job.text || !earlier->text)
                *earlier = job;
            return;
        }
    ADD(reader->import, reader->jobs, job);
}

static void end_block(Reader *reader, Slice kind) {
    size_t depth = reader->blocks.count;
    if (depth == 0 || !slice_is(kind, VECTOR_LAST(reader->blocks)))
        REFUSE(reader->import, reader->place,
               "the export is cut short or malformed: this END has no BEGIN");
    DsxJob *job = reader->in_job ? &VECTOR_LAST(reader->jobs) : NULL;
    if (job && depth == IN_SUBRECORD)
        end_subrecord(reader, job);
    else if (job && depth == IN_RECORD)
        end_record(reader, job);
    else if (job && depth == IN_JOB)
        end_job(reader);
    reader->in_job &= --reader->blocks.count > 0;
}

static void begin_block(Reader *reader, Slice kind) {
    if (reader->blocks.count && (slice_is(kind, "DSJOB") || slice_is(kind, "HEADER")))
        REFUSE(reader->import, reader->place, "the export is cut short before this BEGIN");
    ADD(reader->import, reader->blocks, import_copy(reader->import, kind));
    if (slice_is(kind, "DSJOB")) {
        ADD(reader->import, reader->jobs, (DsxJob){0});
        reader->in_job = true;
        reader->stage_names.count = 0;
    } else if (reader->blocks.count == IN_RECORD) {
        reader->record.count = 0;
        reader->link = (LinkColumns){0};
    }
    reader->subrecord.count = 0;
}

static void take_setting(Reader *reader, Slice name, Slice rest) {
    ImportContext *import = reader->import;
    Place start = {reader->place.file, reader->place.line + 1, 0};
    Pair setting = {import_copy(import, name), .value = take_value(reader, rest)};
    if (reader->blocks.count == 0 && slice_starts(SLICE("BEGIN"), name))
        REFUSE(import, reader->place, "the export is cut short in this line");
    if (!reader->in_job)
        return;
    DsxJob *job = &VECTOR_LAST(reader->jobs);
    if (slice_is(name, "OrchestrateCode")) {
        job->text = setting.value;
        job->stages = osh_parse(import, setting.value, start);
    } else if (reader->blocks.count == IN_JOB && slice_is(name, "Identifier")) {
        job->name = setting.value;
    } else if (reader->blocks.count == IN_RECORD) {
        ADD(import, reader->record, setting);
        reader->list = setting.name;
        if (slice_is(name, "StageType") && same(setting.value, "PxLookup"))
            job->lookup = reader->place;
    } else {
        ADD(import, reader->subrecord, setting);
    }
}

/* Old exports name a language, such as ENGLISH, in place of the client's code page. */
static const char *charset_of(ImportContext *import, Slice bytes) {
    const char *name = slice_find(slice_head(bytes, 1000), SLICE("CharacterSet \""));
    if (name) {
        name += strlen("CharacterSet \"");
        name = import_copy(import, (Slice){name, strcspn(name, "\"\n")});
    }
    return filled(name) && encoding_is_known(name) ? name : "windows-1252";
}

DsxJobs dsx_parse(ImportContext *import, Slice bytes, const char *path) {
    Reader reader = {import, files_decode(import, bytes, charset_of(import, bytes), path),
                     .place.file = path};
    while (*reader.text) {
        Slice line = text_trim(take_line(&reader.text));
        Slice name = slice_head(line, strcspn(line.data, " \t\n"));
        Slice rest = text_trim(slice_from(line, name.size));
        reader.place.line++;
        if (slice_is(name, "BEGIN"))
            begin_block(&reader, rest);
        else if (slice_is(name, "END"))
            end_block(&reader, rest);
        else if (name.size)
            take_setting(&reader, name, rest);
    }
    if (reader.blocks.count)
        REFUSE(import, reader.place, "the export is cut short: a BEGIN has no END");
    return reader.jobs;
}
